"""`key=value` folders, as each tool writes them."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pydantic
import pytest

import etlantic as et
from etlantic.interface.discovery import get_compiler
from etlantic.io.files import hive
from etlantic.io.files.source import FileSource
from etlantic.io.session import Session
from etlantic.io.source import ReadRequest
from etlantic.pyspark import SparkSession

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def put(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns or {"v": [1]}), path)


def records(frame):
    return sorted(frame.toArrow().to_pylist(), key=lambda row: row["v"])


TEXTS = [
    None,
    "",
    "NULL",
    "null",
    "Köln 東京",
    "50%",
    "%41",
    "a+b",
    "YQ==",
    "a/b",
    " a ",
    "007",
    "true",
    "[*]",
    "a:b#?",
]
KEYS = {
    "string": TEXTS,
    "boolean": [True, False, None],
    "long": [-1, 0, 2**63 - 1, None],
    "double": [1.0, -2.5, 1e20, 1e-7, float("-inf"), None],
    "decimal(6,3)": [Decimal("1.500"), Decimal("-999.001"), None],
    "date": [dt.date(2024, 2, 29), dt.date(1500, 1, 1), None],
    "timestamp_ntz": [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 1, 2, 3, 456), None],
    "timestamp": [dt.datetime(2024, 1, 1, 7, tzinfo=dt.UTC), None],
}
WRITERS = {
    "duckdb": lambda table: duckdb.from_arrow(table).write_parquet("t", partition_by=["_k"]),
    "polars": lambda table: pl.from_arrow(table).write_parquet("t", partition_by="_k"),
    "pyarrow": lambda table: pyarrow.dataset.write_dataset(
        table, "t", format="parquet", partitioning=["_k"], partitioning_flavor="hive"
    ),
}


@pytest.mark.parametrize("local_engine", ["duckdb", "polars"])
@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("kind", KEYS)
def test_keys_come_back_as_they_were_written(kind, writer, local_engine):
    table = pa.table({"v": range(len(KEYS[kind])), "_k": KEYS[kind]})
    WRITERS[writer](table)
    assert records(et.frame("t", f"v long, _k {kind}", engine=local_engine)) == table.to_pylist()
    if kind != "decimal(6,3)":
        assert records(et.frame("t", engine=local_engine)) == table.to_pylist()


def test_odd_texts_on_every_engine(engine):
    texts = [*TEXTS, hive.NULL]
    for number, text in enumerate(texts):
        put(f"day=9/t/{hive.folder_name('day', text)}/a.parquet", v=[number])
    assert [row["day"] for row in records(et.frame("day=9/t", engine=engine))] == texts


@pytest.mark.parametrize(
    "texts",
    [["01", "2"], ["1.1", "1.10"], ["1,5"], ["+1"], ["12e3"], ["Nan"], ["1", " 2"], ["1", ""], ["1", "NULL"], ["5%de"],
     ["9223372036854775808"], ["0.12345678901234567891"]],
)  # fmt: skip
def test_key_is_text_where_another_type_would_lose_something(texts):
    for number, text in enumerate(texts):
        put(f"t/k={text}/a.parquet", v=[number])
    assert [row["k"] for row in records(et.frame("t"))] == texts


def test_contract_decides_the_type():
    put("t/Month=01/at=2024-05-06 07%3A00%3A00/a.parquet")
    put("t/Month=NULL/at=/a.parquet", v=[2])
    frame = et.frame("t", "v long, month int, at timestamp", timezone="Europe/Berlin")
    assert [(row["month"], row["at"]) for row in records(frame)] == [
        (1, dt.datetime(2024, 5, 6, 5, tzinfo=dt.UTC)),
        (None, None),
    ]
    with pytest.raises(et.EtlanticError, match="a folder for column 'at'"):
        et.frame("t", "v long, at int")


def test_keys_in_another_order_depth_or_case(engine):
    for number, folder in enumerate(("a=1/b=2", "b=3/a=4", "A=5", "", "x/b=6/y")):
        put(f"t/{folder}/p.parquet", v=[number])
    frame = et.frame("t", "v long, a long, b long", engine=engine)
    assert [(row["a"], row["b"]) for row in records(frame)] == [(1, 2), (4, 3), (5, None), (None, None), (None, 6)]


def test_key_with_two_values_is_refused():
    put("t/a=1/a=2/p.parquet")
    with pytest.raises(et.EtlanticError, match="two values for 'a'"):
        et.frame("t")


def test_key_that_only_some_files_store(engine):
    put("t/k=01/a.parquet", v=[1], k=["01"])
    put("t/k=02/a.parquet", v=[2])
    assert records(et.frame("t", engine=engine)) == [{"v": 1, "k": "01"}, {"v": 2, "k": "02"}]


def test_key_beside_a_column_of_another_case(engine):
    put("t/K=1/a.parquet", v=[1], k=["x"])
    assert records(et.frame("t", engine=engine)) == [{"v": 1, "k": "x", "K": 1}]


@pytest.mark.parametrize("contract", [None, "v long, k long"])
def test_key_that_text_files_store_too(contract, engine):
    Path("t/k=1").mkdir(parents=True)
    Path("t/k=1/a.csv").write_text("k,v\n1,5\n")
    assert records(et.frame("t", contract, engine=engine)) == [{"v": 5, "k": 1}]
    Path("t/k=1/b.csv").write_text("k,v\n7,5\n")
    with pytest.raises(et.EtlanticError, match=r"b\.csv: its column 'k' and its folder disagree"):
        et.frame("t", contract, engine=engine)


@pytest.mark.parametrize(
    ("folder", "stored"),
    [("1", [7]), ("1", [1, 7]), ("1", [1, None]), ("a", ["b"]), ("1.5", [2.5]), ("__HIVE_DEFAULT_PARTITION__", [1])],
)
def test_stored_key_that_contradicts_its_folder(folder, stored):
    put(f"t/k={folder}/a.parquet", v=[5] * len(stored), k=stored)
    with pytest.raises(et.EtlanticError, match="its column 'k' and its folder disagree"):
        et.frame("t")
    assert et.frame("t", "v long").count() == len(stored)


@pytest.mark.parametrize(
    ("folder", "stored"),
    [("01", 1), ("Jan", 1), ("", ""), ("true", True), ("2024-01-31", dt.datetime(2024, 1, 31, 7))],
)
def test_stored_key_that_its_folder_spells_otherwise(folder, stored):
    put(f"t/k={folder}/a.parquet", v=[5], k=[stored])
    assert records(et.frame("t")) == [{"v": 5, "k": stored}]


def test_key_beside_a_text_column_of_another_case():
    Path("t/K=1").mkdir(parents=True)
    Path("t/K=1/a.csv").write_text("k\nx\n")
    assert et.frame("t", "k string, K int").toArrow().to_pylist() == [{"k": "x", "K": 1}]


def test_stored_key_of_nulls_comes_from_the_folder():
    put("t/k=1/a.parquet", v=[5], k=pa.nulls(1, pa.int64()))
    assert records(et.frame("t")) == [{"v": 5, "k": 1}]


def test_inferences_are_recorded():
    put("t/day=2024-01-01/a.parquet")
    request = ReadRequest(Session(get_compiler("polars"), None, "UTC"), None, "The input")
    FileSource((et.File("t"),)).open(request)
    assert request.inferred.items() >= {"format": "parquet", "partition day": "date"}.items()


class Strict(pydantic.BaseModel, extra="forbid"):
    v: int
    region: str = "none"


class Aliased(pydantic.BaseModel):
    v: int
    region: str = pydantic.Field("none", validation_alias=pydantic.AliasChoices("area", "zone"))


class Optional(pydantic.BaseModel):
    v: int
    region: str | None


def put_as(kind, folder, v):
    path = Path("t", folder, f"a.{kind}")
    put(path, v=[v])
    if kind != "parquet":
        path.write_text(f"v\n{v}\n" if kind == "csv" else f'{{"v": {v}}}\n')


@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl"])
@pytest.mark.parametrize(("contract", "key"), [(Strict, "region"), (Aliased, "area"), (Aliased, "zone")])
def test_key_fills_its_field_and_the_default_fills_the_rest(contract, key, kind):
    put_as(kind, f"{key}=east", 1)
    assert records(et.frame("t", contract)) == [{"v": 1, "region": "east"}]
    put_as(kind, "", 2)
    assert records(et.frame("t", contract)) == [{"v": 1, "region": "east"}, {"v": 2, "region": "none"}]


@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl"])
@pytest.mark.parametrize(
    ("contract", "folder", "problem"),
    [(Strict, "region=a/day=1", "forbid"), (Optional, "regoin=a", "no column 'region'")],
)
def test_keys_count_as_columns(contract, folder, problem, kind):
    put_as(kind, folder, 1)
    with pytest.raises(et.EtlanticError, match=problem):
        et.frame("t", contract).collect()


SPARK_KEYS = {
    "int": ["01", "+2"], "long": ["2147483648", "1"], "wide": ["12345678901234567890123", "1"],
    "double": ["1.50", "NaN"], "clash": ["1.5", "3000000000"], "exponent": ["1.0E10", "1"], "flag": ["true", "false"],
    "day": ["2024-01-05", hive.NULL], "no_day": ["2024-02-30", "2024-01-05"], "none": [hive.NULL, hive.NULL],
    "hour": ["2024-01-05 10%3A00%3A00", "2024-01-06"], "fine": ["2024-01-05 10%3A00%3A00.123456", "x"],
    "text": ["a+b%2F%25", "NULL"],
}  # fmt: skip
SPARK_READS = {
    "types": ("types", {}),
    "declared": ("g", {"schema": "B string, v long"}),
    "stored too": ("stored", {}),
    "one partition": ("g/a=1", {}),
    "glob of files": ("g/*/*/*.parquet", {}),
    "braces": ("g/a={1,3}/b=[^9]", {}),
    "base": ("g/a=1", {"basePath": "g"}),
    "recursive": ("g", {"recursiveFileLookup": True, "pathGlobFilter": "p1*"}),
    "subfolder": ("nested", {}),
    "beside partitions": ("beside", {}),
}


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    root = tmp_path_factory.mktemp("layouts")
    for at in range(2):
        put(root.joinpath("types", *(f"{key}={texts[at]}" for key, texts in SPARK_KEYS.items()), "p.parquet"), v=[at])
    for number, folder in enumerate(("nested", "g/a=1/b=2", "g/a=2/b=3", "nested/old", "beside", "beside/a=1")):
        put(root / folder / f"p{number}.parquet", v=[number])
    put(root / "stored/k=1/p.parquet", K=["x"], v=[1])
    return root


@pytest.mark.filterwarnings("ignore:.*is left out")
@pytest.mark.parametrize("case", SPARK_READS)
def test_spark_read_follows_spark(case, layouts, spark):
    path, options = SPARK_READS[case]
    options = {name: str(layouts / value) if name == "basePath" else value for name, value in options.items()}
    theirs = spark.read.load(str(layouts / path), "parquet", **options)
    expected = theirs.dtypes, sorted(repr(tuple(row)) for row in theirs.collect())
    # The other cases differ only in the listing, which no engine takes part in.
    for engine in ("duckdb", "polars", "spark") if case in ("types", "stored too", "base") else ("duckdb",):
        with SparkSession(engine=engine) as session:
            session.conf.set("spark.sql.session.timeZone", spark.conf.get("spark.sql.session.timeZone"))
            ours = session.read.load(layouts / path, "parquet", **options)
            assert (ours.dtypes, sorted(repr(tuple(row)) for row in ours.collect())) == expected


@pytest.mark.parametrize("folders", [("a=1/b=2", "b=3/a=4"), ("a=1", "a=2/b=1"), ("x/a=1", "y/a=2"), ("", "x/a=1")])
def test_spark_read_refuses_what_spark_does(folders):
    for folder in folders:
        put(f"t/{folder}/p.parquet")
    with SparkSession() as session, pytest.raises(et.EtlanticError, match="which Spark refuses"):
        session.read.parquet("t")


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_spark_read_takes_a_time_in_the_sessions_zone(kind):
    with SparkSession() as session:
        session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        hour = dt.datetime(2024, 5, 6, 7, tzinfo=dt.UTC)
        session.createDataFrame([(1, hour)], "v long, hour timestamp").write.partitionBy("hour").save("t", kind)
        assert Path("t/hour=2024-05-06 16%3A00%3A00").is_dir()
        assert records(session.read.load("t", kind, "v long")) == [{"v": 1, "hour": hour}]
