"""The corners of Parquet and Arrow files: writers, footers, calendars, folders of unlike files, and damage."""

import datetime as dt
import gzip
import json
import struct
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import attrs
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import etlantic as et
from etlantic import functions as F
from etlantic.interface.discovery import get_compiler
from etlantic.io.files import tables

pytestmark = pytest.mark.usefixtures("in_tmp_path")

MOMENT = dt.datetime(2024, 1, 1, 12)
INSTANT = MOMENT.replace(tzinfo=dt.UTC)
INT96 = {"use_deprecated_int96_timestamps": True, "store_schema": False}
local_engines = pytest.mark.parametrize("local_engine", ["duckdb", "polars"])


def rows(frame):
    return sorted((tuple(row) for row in frame.collect()), key=repr)


def save(path, columns, notes=None, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(columns)
    with pq.ParquetWriter(path, table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(notes or {})
    return path


def patch(path, old, new):
    data = Path(path).read_bytes()
    assert old in data
    Path(path).write_bytes(data.replace(old, new, 1))


@pytest.fixture
def by_arrow(monkeypatch):
    """The scans that an engine was not given, or declined."""
    from etlantic.io.files.reading.columnar import ColumnarFiles

    read, original = [], ColumnarFiles.pieces
    monkeypatch.setattr(ColumnarFiles, "pieces", lambda self, at: read.append(at) or original(self, at))
    return read


def test_everyday_parquet_of_common_writers_is_scanned_by_the_engine(engine, by_arrow):
    import duckdb
    import polars as pl

    row = {"n": 1, "s": "é", "d": MOMENT.date(), "x": Decimal("1.50"), "t": INSTANT, "l": [1.5], "o": {"a b": True}}
    table = pa.Table.from_pylist([row])
    pq.write_table(table, "arrow.parquet")
    pl.DataFrame(table).write_parquet("polars.parquet")
    duckdb.from_arrow(table).write_parquet("duckdb.parquet")
    for name in ("arrow", "polars", "duckdb"):
        assert et.frame(f"{name}.parquet", engine=engine).toArrow().to_pylist() == [row]
    assert not by_arrow


@pytest.mark.parametrize("codec", ["none", "gzip", "brotli", "lz4", "zstd"])
def test_codecs_and_encodings(codec, engine):
    columns = {"i": [1, -5], "s": ["ab", "abc"], "b": [b"a", b""], "f": [1.5, None], "k": [7, 8]}
    names = ["DELTA_BINARY_PACKED", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]
    encodings = dict(zip(columns, [*names, "BYTE_STREAM_SPLIT" if codec == "none" else "PLAIN"], strict=True))
    options = {"column_encoding": encodings, "use_dictionary": False, "data_page_version": "2.0"}
    path = save("t.parquet", columns, compression=codec, **options)
    assert et.frame(path, engine=engine).toArrow().to_pydict() == columns


def test_row_groups_outrank_the_footers_count(engine):
    # Thrift: the field that holds 3 rows, followed by the list of one row group.
    patch(save("t.parquet", {"v": [4, 5, 6]}), b"\x16\x06\x19\x1c", b"\x16\x02\x19\x1c")
    assert pq.read_metadata("t.parquet").num_rows == 1
    frame = et.frame("t.parquet", engine=engine)
    assert (frame.count(), rows(frame)) == (3, [(4,), (5,), (6,)])


def test_the_statistics_of_an_unknown_writer_skip_no_rows(engine):
    path = save("t.parquet", {"s": ["kk", "zz"]}, compression="none")
    data = Path(path).read_bytes()
    start = -8 - int.from_bytes(data[-8:-4], "little")
    footer = data[start:].replace(b"\x02zz", b"\x02kk").replace(b"parquet-cpp-arrow", b"parquet-home-made")
    Path(path).write_bytes(data[:start] + footer)
    assert rows(et.frame(path, engine=engine).filter(F.col("s") == "zz")) == [("zz",)]


def test_int96(engine):
    far = dt.datetime(9999, 12, 31, 23, 59, 59, 999_999)
    path = save("t.parquet", {"t": [far], "o": [{"old": [MOMENT]}]}, **INT96)
    assert et.frame(path, engine=engine).toArrow().to_pylist() == [
        {"t": far.replace(tzinfo=dt.UTC), "o": {"old": [INSTANT]}}
    ]
    assert rows(et.frame(path, "t timestamp_ntz", engine=engine)) == [(far,)]
    save("both/1.parquet", {"t": [INSTANT]})
    save("both/2.parquet", {"t": [INSTANT]}, **INT96)
    assert rows(et.frame("both", engine=engine)) == [(INSTANT,)] * 2
    with pytest.raises(et.EtlanticError, match=r"PMXFORM508.*fine.parquet.*'t'"):
        et.frame(save("fine.parquet", {"t": pa.array([[1]], pa.list_(pa.timestamp("ns")))}, **INT96), engine=engine)


def test_types_that_only_duckdb_writes(engine):
    import duckdb

    duckdb.sql("SELECT [INTERVAL '2 days 5 ms', NULL] AS i, TIME '24:00' AS t, INTERVAL 1 MONTH AS m").write_parquet(
        "t.parquet"
    )
    frame = et.frame("t.parquet", "i array<interval day to second>", engine=engine)
    assert rows(frame) == [([dt.timedelta(2, 0, 5000), None],)]
    for contract in ("t time", "m interval day to second"):
        with pytest.raises(et.EtlanticError, match=f"PMXFORM508.*'{contract[0]}'"):
            et.frame("t.parquet", contract, engine=engine).collect()


class Geometry(pa.ExtensionType):
    def __init__(self):
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls()


def test_geometry_is_its_bytes(engine):
    point = struct.pack("<BI2d", 1, 1, 3.0, 4.0)
    path = save("t.parquet", {"id": [1], "g": Geometry().wrap_array(pa.array([point]))}, store_schema=False)
    assert rows(et.frame(path, engine=engine)) == [(1, point)]
    assert rows(et.frame(path, "id bigint", engine=engine)) == [(1,)]


@local_engines
def test_the_legacy_calendar(local_engine):
    # In the Julian calendar: 1 January of the year 1, 29 February 1500, and its last day; then two Gregorian days.
    days = pa.array([-719_164, -171_596, -141_428, -141_427, 0, None], pa.date32())
    meant = [dt.date(1, 1, 1), dt.date(1500, 3, 1), dt.date(1582, 10, 4), dt.date(1582, 10, 15), dt.date(1970, 1, 1)]
    path = save("d.parquet", {"d": days}, {"org.apache.spark.version": "2.4.8"})
    assert et.frame(path, engine=local_engine).toArrow()["d"].to_pylist() == [*meant, None]
    notes = {"org.apache.spark.version": "3.0.1"}
    assert rows(et.frame(save("new.parquet", {"t": [INSTANT]}, notes, **INT96), engine=local_engine)) == [(INSTANT,)]
    with pytest.raises(et.EtlanticError, match=r"PMXFORM508.*legacy calendar.*'t'"):
        et.frame(save("old.parquet", {"t": [INSTANT.replace(year=1850)]}, notes, **INT96), engine=local_engine)


@pytest.mark.parametrize("stored_as", ["INT96", "TIMESTAMP_MICROS"])
def test_what_spark_wrote_in_its_legacy_calendar(stored_as, spark, engines, tmp_path):
    texts = ["-0044-03-15", "0001-01-01", "1000-02-28", "1000-03-01", "1582-10-04", "1582-10-15", "2024-02-29"]
    settings = {"datetimeRebaseModeInWrite": "LEGACY", "int96RebaseModeInWrite": "LEGACY", "writeLegacyFormat": "true"}
    settings = {f"spark.sql.parquet.{name}": value for name, value in settings.items()}
    settings |= {"spark.sql.parquet.outputTimestampType": stored_as, "spark.sql.session.timeZone": "UTC"}
    earlier = {name: spark.conf.get(name) for name in settings}
    try:
        for name, value in settings.items():
            spark.conf.set(name, value)
        written = spark.sql("SELECT explode(:texts) AS s", {"texts": texts}).selectExpr(
            "date(s) AS d", "array(timestamp(s || ' 23:59:01')) AS t", "CAST(s AS TIMESTAMP_NTZ) AS n"
        )
        written.coalesce(1).write.parquet(str(tmp_path / "out"))
        meant = written.toArrow()
    finally:
        for name, value in earlier.items():
            spark.conf.set(name, value)
    for engine in engines:
        read = et.frame("out", engine=engine).toArrow()
        assert read.equals(meant.cast(read.schema)), engine


def test_sparks_int96_in_its_last_years(spark, tmp_path):
    counts = [9 * 10**18 + 10**17 + 1, 105_300_000 * 86_400_000_000]
    frame = spark.sql("SELECT explode(:counts) AS n", {"counts": counts}).selectExpr("timestamp_micros(n) AS t")
    frame.coalesce(1).write.parquet(str(tmp_path / "out"))
    assert et.frame("out", engine="polars").toArrow()["t"].cast(pa.int64()).to_pylist() == counts


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_a_pandas_index_is_a_column_and_a_period_is_refused(suffix, engine):
    import pandas as pd

    frame = pd.DataFrame({"v": [1, 2], "m": pd.period_range("2024-01", periods=2, freq="M")})
    getattr(frame.set_index(pd.RangeIndex(20, 0, -10, name="id")), f"to_{suffix}")(path := f"t.{suffix}")
    assert rows(et.frame(path, "id bigint, v bigint", engine=engine)) == [(10, 2), (20, 1)]
    assert rows(et.frame(path, "id bigint", engine=engine)) == [(10,), (20,)]
    with pytest.raises(et.EtlanticError, match=r"'m'.*pandas.period"):
        et.frame(path, engine=engine)


def test_a_period_is_refused_where_pandas_has_not_been_imported():
    marked = pa.field("item", pa.int64(), metadata={"ARROW:extension:name": "pandas.period"})
    with pytest.raises(et.EtlanticError, match=r"'m'.*pandas.period"):
        et.frame(pa.table({"m": pa.array([[648]], pa.list_(marked))}))
    notes = {"pandas": json.dumps({"columns": [{"name": "m", "numpy_type": "period[M]"}]})}
    with pytest.raises(et.EtlanticError, match=r"'m'.*pandas.period"):
        et.frame(save("t.parquet", {"m": [648]}, notes, store_schema=False))


@pytest.mark.parametrize("names", [("id", "ID"), ("", "x")])
def test_odd_field_names_in_json(names, engine):
    value = dict(zip(names, (1, 2), strict=True))
    Path("t.jsonl").write_text(json.dumps({"s": [value]}) + "\n")
    assert et.frame("t.jsonl", engine=engine).toArrow().to_pylist() == [{"s": [value]}]


def test_rows_that_spill_keep_their_names_and_zones(engine, monkeypatch):
    monkeypatch.setattr(tables, "MEMORY_BYTES", 0)
    columns = {"s": [{"a": 1, "A": 2}], "t": pa.array([INSTANT], pa.timestamp("us", "+05:30")), "n": [None]}
    for names in (["s", "t"], ["s", "t", "n"]):
        table = pa.table(columns).select(names)
        assert et.frame(save("t.parquet", table), engine=engine).toArrow().equals(table)


@attrs.define
class Sale:
    id: int
    amount: int | None
    unit: str = "EUR"


def test_a_file_that_lacks_a_column(engine):
    save("t/1.parquet", {"id": [1], "amount": [5], "unit": ["USD"]})
    save("t/2.parquet", {"id": [2], "remark": ["new"]})
    assert rows(et.frame("t", Sale, engine=engine)) == [(1, 5, "USD"), (2, None, "EUR")]
    assert rows(et.frame("t", engine=engine)) == [(1, 5, "USD", None), (2, None, None, "new")]


@pytest.mark.parametrize(("name", "contract"), [("amt", Sale), ("Amount", Sale), ("AMOUNT", None), ("amount_", None)])
def test_a_renamed_column_is_not_read_as_null(name, contract):
    save("t/1.parquet", {"id": [1], "amount": [5]})
    save("t/2.parquet", {"id": [2], name: [6]})
    with pytest.raises(et.EtlanticError, match=f"PMXFORM401.*2.parquet.*'{name}'"):
        et.frame("t", contract)


@pytest.mark.parametrize(
    ("base", "texts"),
    [
        ("plain", ["New York", "a/b", " 7"]),
        ("k=above/in", ["x"]),
        ("odd [1]", ["Köln", "YQ==", "50%25", "a+b", "null"]),
    ],
)
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_scan_gives_the_partition_values_whatever_the_folders_are_called(base, texts, suffix, engine, by_arrow):
    for number, text in enumerate([*texts, None]):
        folder = Path(base, f"k={quote(text, safe='') if text else '__HIVE_DEFAULT_PARTITION__'}", "month=01")
        folder.mkdir(parents=True)
        if suffix == "csv":
            (folder / "p.csv").write_text(f"n\n{number}\n")
        else:
            save(folder / "p.parquet", {"n": [number]})
    frame = et.frame(base, "n bigint, k string, month int", engine=engine)
    assert rows(frame) == [(number, text, 1) for number, text in enumerate([*texts, None])]
    assert rows(frame.filter(F.col("k") == texts[0])) == [(0, texts[0], 1)]
    assert not by_arrow


def test_partition_values_of_other_types(engine):
    save("t/at=2024-01-01 12%3A00%3A00/x=1.50/f=0.1/ok=true/p.parquet", {"n": [1]})
    frame = et.frame("t", "at timestamp, x decimal(4,2), f double, ok boolean, n bigint", engine=engine)
    assert rows(frame) == [(INSTANT, Decimal("1.50"), 0.1, True, 1)]


def test_damaged_pages_are_blamed_on_their_file(engine):
    for name in ("good", "bad"):
        save(f"t/{name}.parquet", {"n": range(70_000)}, compression="gzip", use_dictionary=False)
    patch("t/bad.parquet", b"\x1f\x8b\x08", b"\0\0\0")
    with pytest.raises(et.EtlanticError, match=r"PMXFORM403.*bad.parquet.*damaged"):
        et.frame("t", engine=engine).agg(F.sum("n")).collect()


@local_engines
def test_an_engine_that_cannot_open_a_file_is_fed_by_arrow(local_engine, monkeypatch):
    def refuse(*_):
        raise ValueError("too strict")

    monkeypatch.setattr(type(get_compiler(local_engine).files), "scan", refuse)
    assert rows(et.frame(save("t.parquet", {"n": [1]}), engine=local_engine)) == [(1,)]


@pytest.mark.parametrize("has_statistics", [True, False])
@pytest.mark.parametrize("options", [{}, {"store_decimal_as_integer": True}], ids=["bytes", "integers"])
@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_decimal_beyond_its_precision_in_a_large_file(engine, options, has_statistics, tmp_path):
    values = pa.array([1] * 70_000 + [-1000], pa.decimal128(9, 0)).view(pa.decimal128(3, 0))
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"d": values, "n": range(70_001)}), path, write_statistics=has_statistics, **options)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM508.*'d'"):
        et.frame(path, engine=engine)
    assert et.frame(path, "n long", engine=engine).count() == 70_001


@local_engines
def test_the_last_of_many_small_files_is_checked_as_the_first_is(local_engine, by_arrow):
    def columns(number, cents=1):
        return {"n": [number], "d": pa.array([cents], pa.decimal128(9, 0)).view(pa.decimal128(3, 0))}

    for number in range(300):
        save(f"many/{number:03}.parquet", columns(number))
    wanted = [(number, Decimal(1)) for number in range(300)]
    assert rows(et.frame("many", engine=local_engine)) == sorted(wanted, key=repr) and not by_arrow

    save("many/300.parquet", columns(2**63 - 1))
    with pytest.raises(et.EtlanticError, match="PMXFORM501"):
        et.frame("many", engine=local_engine).select(F.col("n") + 1).collect()

    patch(save("many/300.parquet", columns(300)), b"parquet-cpp-arrow", b"parquet-cpp-other")
    assert rows(et.frame("many", engine=local_engine)) == sorted([*wanted, (300, Decimal(1))], key=repr) and by_arrow

    save("many/300.parquet", columns(300, 1000))
    with pytest.raises(et.EtlanticError, match=r"PMXFORM508.*300.parquet.*'d'"):
        et.frame("many", engine=local_engine)


@local_engines
@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_many_small_files_may_be_gzipped_or_have_another_column(local_engine, format):
    Path("many").mkdir()
    for number in range(300):
        table, sink = pa.table({"n": [number]} | ({"late": ["x"]} if number == 280 else {})), pa.BufferOutputStream()
        if format == "parquet":
            pq.write_table(table, sink)
        else:
            with pa.ipc.new_file(sink, table.schema) as writer:
                writer.write_table(table)
        data, is_packed = sink.getvalue().to_pybytes(), number % 7 == 0
        Path(f"many/{number:03}.{format}{'.gz' * is_packed}").write_bytes(gzip.compress(data) if is_packed else data)
    assert sorted(et.frame("many", engine=local_engine).collect()) == [
        (n, "x" if n == 280 else None) for n in range(300)
    ]
    assert sorted(et.frame("many/[01]*", engine=local_engine).collect()) == [(n,) for n in range(200)]
