"""The options of the reader and the writer on small files. The expected values are those that Spark 4.3 gave."""

import bz2
import datetime as dt
from decimal import Decimal
from math import inf, nan

import pytest

import etlantic as et
from etlantic.errors import Code
from etlantic.pyspark import SparkSession
from etlantic.pyspark import functions as F

DAY = dt.date(2020, 1, 5)


@pytest.fixture(params=["duckdb", "polars"])
def session(request):
    with SparkSession(engine=request.param) as made:
        yield made


@pytest.fixture
def read(session, tmp_path):
    def read(format, text, **options):
        (tmp_path / "data").write_text(text, encoding="utf-8", newline="")
        return session.read.load(tmp_path / "data", format, **options)

    return read


def types_of(frame):
    return " ".join(kind for _, kind in frame.dtypes)


ALONE = {
    "timestamp": ["2020-01", "2020-1-5", "10:30", "2020-01-05T10", "2020-01-05 10:00", "2020-01-05 "],
    "int": ["20200105", "+1", "-0"],
    "double": ["1d", "1e3", ".5", "Inf", "-Inf", "NaN", "Infinity", "1E400", " 1.5", "1 "],
    "decimal(1,0)": ["1."],
    "string": ["2020/01/05", "0x10", "1_0", "inf", "nan", "T", "2020-01-05Z", "12-34", "2020-13-01", "1-2-3", " true"],
}
PAIRS = {
    "string": [("1", "2020-01-05"), ("2020-01-05", "1"), ("1", "true"), ("2020", "2020-01-05 10:00:00")],
    "double": [("1.5", "12345678901234567890123"), ("12345678901234567890", "1.5"), ("1", "NaN"), ("1e2", "1")],
    "decimal(20,0)": [("12345678901234567890", "3000000000")],
    "timestamp": [("2020-01-05", "2020-01-05 10:00:00"), ("2020-01-05", "2020"), ("2020-01-05", "2020-1-5")],
}


def test_inferred_types(read):
    columns = [(kind, (cell, cell)) for kind, cells in ALONE.items() for cell in cells]
    columns += [(kind, pair) for kind, pairs in PAIRS.items() for pair in pairs]
    text = "".join(",".join(cells[at] for _, cells in columns) + "\n" for at in (0, 1))
    found = types_of(read("csv", text, inferSchema=True)).split()
    assert [(kind, cells) for kind, (_, cells) in zip(found, columns, strict=True)] == columns


INFER = {"inferSchema": True}
LENIENT = "allowComments allowUnquotedFieldNames allowNumericLeadingZeros allowBackslashEscapingAnyCharacter"
READS = [
    ("csv", "2020-01-05,05/01/2020\n", INFER | {"preferDate": False}, "timestamp string", None),
    ("csv", "2020-01-05,05/01/2020\n", INFER | {"dateFormat": "dd/MM/yyyy"}, "timestamp date", None),
    ("csv", "2020-01-05,05/01/2020 10:00\n", INFER | {"timestampFormat": "dd/MM/yyyy HH:mm"}, "date timestamp", None),
    (
        "csv",
        "nn,pi,ni,NaN,Inf\n",
        INFER | {"nanValue": "nn", "positiveInf": "pi", "negativeInf": "ni"},
        "double double double double string",
        [(nan, inf, -inf, nan, "Inf")],
    ),
    ("csv", "inf,+Inf,1d\n", {"schema": "a double, b double, c double"}, "double double double", [(None, None, 1.0)]),
    ("csv", '"",,"NA"\n', {"nullValue": "NA", "emptyValue": "E"}, "string string string", [("E", None, None)]),
    ("csv", "a,b\n1,2\na,b\n5\n", INFER | {"header": True}, "int int", [(1, 2), (None, None), (5, None)]),
    ("csv", "a,b|1,2|3,4\n|", {"header": True, "lineSep": "|"}, "string string", [("1", "2"), ("3", "4\n")]),
    ("csv", "a,b\n1,2\n", {"header": True, "schema": "A int, b int", "enforceSchema": False}, "int int", [(1, 2)]),
    ("csv", "", {}, "", []),
    ("csv", "", {"schema": "a int"}, "int", []),
    (
        "json",
        '{"a":1,"b":1.50,"c":[true]}',
        {"primitivesAsString": True},
        "string string array<string>",
        [("1", "1.50", ["true"])],
    ),
    ("json", '{"b":1.50}', {"prefersDecimal": True}, "decimal(3,2)", [(Decimal("1.50"),)]),
    ("json", '{"a":1}\n{"a":[1]}\n{"a":{"b": 1.50}}', {}, "string", [("1",), ("[1]",), ('{"b": 1.50}',)]),
    ("json", '{"a":null,"b":[],"c":{"x":null},"d":1,"e":""}', {"dropFieldIfAllNull": True}, "bigint", [(1,)]),
    (
        "json",
        '{a:1, /* c */ "b":007, "c":"\\q"}',
        dict.fromkeys(LENIENT.split(), True),
        "bigint bigint string",
        [(1, 7, "q")],
    ),
    ("json", "{'a':1}\n{\"a\":2}", {"allowSingleQuotes": False}, "string bigint", [("{'a':1}", None), (None, 2)]),
    ("json", '{"a":1}\nbad', {"mode": "DROPMALFORMED"}, "bigint", [(1,)]),
    ("json", '{"a":1}|{"a":2}', {"lineSep": "|", "header": True}, "bigint", [(1,), (2,)]),
    (
        "json",
        '{"l":["05/01/2020"]}',
        {"schema": "l array<date>", "dateFormat": "dd/MM/yyyy"},
        "array<date>",
        [([DAY],)],
    ),
    ("text", "\ufeffa\r\n\nb\rc\n\n", {}, "string", [("a",), ("",), ("b",), ("c",), ("",)]),
    ("text", "a\r\nb\n", {"wholetext": True}, "string", [("a\r\nb\n",)]),
    ("text", "a|b\n||", {"lineSep": "|"}, "string", [("a",), ("b\n",), ("",)]),
]


@pytest.mark.parametrize(("format", "text", "options", "types", "rows"), READS)
def test_read(read, format, text, options, types, rows):
    frame = read(format, text, **options)
    assert types_of(frame) == types
    assert rows is None or repr(list(map(tuple, frame.collect()))) == repr(rows)


@pytest.mark.parametrize(
    ("format", "options", "code"),
    [
        ("csv", {"header": True, "schema": "a int, c int", "enforceSchema": False}, Code.BAD_FILE),
        ("csv", {"maxColumns": 1}, Code.BAD_FILE),
        ("csv", {"schema": "a int, b int", "mode": "FAILFAST"}, Code.RAISED),
        ("csv", {"schema": "a timestamp", "timeZone": "Pacific/Chatham"}, Code.UNSUPPORTED_NAME),
        ("csv", {"locale": "de-DE"}, Code.UNSUPPORTED_NAME),
        ("csv", {"modifiedAfter": "2020-01-01T00:00:00"}, Code.UNSUPPORTED_NAME),
        ("json", {"mode": "FAILFAST"}, Code.BAD_INPUT),
        ("orc", {}, Code.BAD_FILE),
        ("avro", {}, Code.UNSUPPORTED_NAME),
    ],
)
def test_failures(read, format, options, code):
    with pytest.raises(et.EtlanticError) as caught:
        read(format, "a,b\n1,2\n", **options).collect()
    assert caught.value.code == code


def test_a_compression_that_is_not_read_is_refused(session, tmp_path):
    (path := tmp_path / "a.csv.bz2").write_bytes(bz2.compress(b"1\n"))
    with pytest.raises(et.EtlanticError, match="compression"):
        session.read.csv(path)


def test_a_frame_of_strings_is_read_as_records(session):
    def texts(*values):
        return session.createDataFrame([(value,) for value in values], "value string")

    assert session.read.json(texts('{\n"a": 1}', '[{"a": 2}]')).collect() == [(1,), (2,)]
    assert session.read.csv(texts("n", "1", "n", "2"), header=True, inferSchema=True).collect() == [(1,), (2,)]


def test_an_rdd_of_documents_is_read(session):
    documents = session.sparkContext.parallelize(['{"a": 1}', {"a": 2}])
    assert session.read.json(documents).collect() == [(1,), (2,)]


def test_schemas_are_merged_only_when_asked(session, tmp_path):
    session.range(1).write.parquet(tmp_path / "k=1")
    session.range(1).selectExpr("id", "2 b").write.parquet(tmp_path / "k=2")
    assert session.read.parquet(tmp_path).columns == ["id", "k"]
    session.conf.set("spark.sql.parquet.mergeSchema", True)
    assert session.read.parquet(tmp_path).orderBy("k").collect() == [(0, None, 1), (0, 2, 2)]


def test_an_empty_folder_needs_a_schema(session, tmp_path):
    assert session.read.schema("a int").parquet(tmp_path).collect() == []
    with pytest.raises(et.EtlanticError, match="UNABLE_TO_INFER_SCHEMA"):
        session.read.parquet(tmp_path)


def test_rows_name_their_files(session, tmp_path):
    for name in ("a b", "c"):
        (tmp_path / f"{name}.csv").write_text(f"{name}\n")
    rows = session.read.csv([tmp_path / "a b.csv", tmp_path / "c.csv"]).toDF("n").filter("n <> ''")
    named = rows.withColumn("uri", F.input_file_name()).select("*", "_metadata.file_name", "_metadata.file_size")
    assert sorted(named.collect()) == [
        ("a b", f"file://{tmp_path}/a%20b.csv", "a%20b.csv", 4),
        ("c", f"file://{tmp_path}/c.csv", "c.csv", 2),
    ]
    assert rows.filter(F.input_file_name().endswith("c.csv")).collect() == [("c",)]
    assert rows.groupBy(F.input_file_name()).count().count() == 2
    with pytest.raises(et.EtlanticError, match="after a join"):
        rows.distinct().select(F.input_file_name())


@pytest.mark.parametrize(
    ("format", "columns", "options", "files"),
    [
        ("text", "explode(array('x', NULL))", {"lineSep": "|"}, [b"x||"]),
        (
            "csv",
            "'a\"b', '', 'x,y', \"it's\"",
            {"quote": "'", "emptyValue": "E", "lineSep": "\r\n"},
            [b"a\"b,E,'x,y','it\\'s'\r\n"],
        ),
        ("csv", "'a\"b', 'x,\"y'", {"escapeQuotes": False}, [b'a"b,"x,\\"y"\n']),
        ("csv", "'#a', '', 'é'", {"emptyValue": "", "encoding": "ISO-8859-1", "sep": "||"}, [b'"#a"||||\xe9\n']),
        ("csv", "explode(array(0, 1, 2)) n", {"maxRecordsPerFile": 2, "header": True}, [b"n\n0\n1\n", b"n\n2\n"]),
        ("csv", "explode(array('x', NULL, ''))", {}, [b'x\n""\n']),
        ("csv", "int(NULL) n", {"header": True}, [b"n\n"]),
        ("json", "1e7 a, named_struct('x', int(NULL), 'y', 1) s", {}, [b'{"a":1.0E7,"s":{"y":1}}\n']),
    ],
)
def test_write(session, tmp_path, format, columns, options, files):
    session.sql(f"SELECT {columns}").write.save(tmp_path / "out", format, **options)
    assert [part.read_bytes() for part in sorted(tmp_path.glob("out/part-*"))] == files


@pytest.mark.parametrize(
    ("format", "options", "suffix"),
    [
        ("csv", {"codec": "org.apache.hadoop.io.compress.GzipCodec", "inferschema": True, "heder": 1}, ".csv.gz"),
        ("csv", {"compression": "none", "codec": "gzip"}, ".csv"),
        ("json", {"codec": "bzip2", "mapreduce.fileoutputcommitter.marksuccessfuljobs": False}, ".json"),
        ("parquet", {"parquet.block.size": 1 << 20, "header": True, "overwriteSchema": True}, ".parquet"),
    ],
)
def test_options_that_change_no_row(session, tmp_path, format, options, suffix):
    session.sql("SELECT 'x'").write.save(tmp_path / "out", format, **options)
    assert next(tmp_path.glob("out/part-*")).name.endswith(suffix)
    assert session.read.load(tmp_path / "out", format, **options).collect() == [("x",)]


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("parquet", {"parquet.encryption.footer.key": "k"}, "is not supported"),
        ("json", {"pretty": True}, "is not supported"),
        ("csv", {"compression": "bzip2"}, r"one of none, gzip\."),
    ],
)
def test_options_that_would_change_the_files_are_refused(session, tmp_path, format, options, message):
    with pytest.raises(et.EtlanticError, match=message):
        session.range(1).write.save(tmp_path / "out", format, **options)


@pytest.mark.parametrize(
    ("format", "options"), [("csv", {}), ("json", {"dateFormat": "dd/MM/yyyy", "timestampFormat": "yyyyMMdd HH:mm"})]
)
def test_plain_times_are_written_and_read_under_the_legacy_parser(session, tmp_path, format, options):
    rows, schema = [(DAY, dt.datetime(2020, 1, 5, 10, 30)), (None, None)], "d date, t timestamp"
    for policy in ("CORRECTED", "LEGACY"):
        session.conf.set("spark.sql.legacy.timeParserPolicy", policy)
        session.createDataFrame(rows, schema).write.save(tmp_path / policy, format, **options)
    assert len({part.read_text() for part in tmp_path.glob("*/part-*")}) == 1
    assert session.read.load(tmp_path / "LEGACY", format, schema, **options).collect() == rows


def test_times_that_the_legacy_parser_could_change_fail(session, read, tmp_path):
    session.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
    assert read("csv", "2020-1-5\nN/A\n", schema="d date").collect() == [(DAY,), (None,)]
    for use in (
        lambda: read("csv", "2020-02-30", schema="d date").collect(),
        lambda: read("csv", "2020-01-05T10:00:00.5Z", schema="t timestamp").collect(),
        lambda: read("csv", "05/01/20", schema="d date", dateFormat="dd/MM/yy"),
        lambda: read("csv", "2020-01-05", inferSchema=True),
        lambda: session.sql("SELECT DATE '1582-10-10' d").write.csv(tmp_path / "out"),
    ):
        with pytest.raises(et.EtlanticError, match="timeParserPolicy"):
            use()
