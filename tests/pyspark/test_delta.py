"""The format `delta`, and `DeltaTable`. `deltalake` is the other reader and writer."""

import datetime as dt
import os

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.pyspark import SparkSession
from etlantic.pyspark import functions as F
from etlantic.pyspark.delta_lake.table import DeltaTable
from etlantic.pyspark.errors import AnalysisException, PySparkException
from tests.conftest import require
from tests.loads.test_delta_tables import KEYS, rows_at

COLUMNS = "region string, id int"


@pytest.fixture
def session():
    require("deltalake")
    with SparkSession() as session:
        yield session


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "sales 100%")


def writer(session, rows, columns=COLUMNS, mode="append", **options):
    return session.createDataFrame(rows, columns).write.format("delta").mode(mode).options(**options)


def rows_in(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def fails(condition):
    return pytest.raises(PySparkException, match=rf"\[{condition}\].*PMXFORM")


@pytest.mark.long_on_spark
def test_each_engine_writes_and_reads_a_table(engine, path):
    require("deltalake")
    with SparkSession(engine=engine) as session:
        writer(session, [("a/é", 1), (None, 2), ("", 3)], mode="error").partitionBy("REGION").save(path)
        early = session.read.format("delta").load(path)
        writer(session, [(4, "b", 0.5)], "ID int, region string, more double", mergeSchema=True).save(path)
        wanted = [("a/é", 1, None), ("b", 4, 0.5), (None, 2, None), (None, 3, None)]
        assert rows_at(path) == rows_in(session.sql(f"SELECT * FROM delta.`{path}`")) == wanted
        assert rows_in(early) == [row[:2] for row in wanted]
        assert session.read.format("delta").option("versionAsOf", 0).load(path).columns == ["region", "id"]
    assert os.listdir(os.path.dirname(path)) == [os.path.basename(path)]


def test_what_deltalake_writes_is_read(session, path):
    import deltalake

    rows = pa.table({**KEYS, "id": [1, 2], "s": [{"x": [1]}, None]})
    deltalake.write_deltalake(path, rows, partition_by=list(KEYS))
    session.conf.set("spark.sql.session.timeZone", "UTC")
    assert session.read.load(path, "delta").orderBy("id").toArrow().to_pylist() == rows.to_pylist()
    deltalake.DeltaTable(path).alter.add_constraint({"positive": "id > 0"})
    assert session.read.load(path, "delta").count() == 2
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*constraints"):
        DeltaTable.forPath(session, path).delete()


def test_the_modes(session, path):
    writer(session, [("a", 1)], mode="ignore").save(path)
    writer(session, [("b", 2)], mode="ignore").save(path)
    with fails("DELTA_PATH_EXISTS"):
        writer(session, [("b", 2)], mode="error").save(path)
    for _ in range(2):
        writer(session, [(3,)], "id smallint", txnAppId="job", txnVersion=1).save(path)
    assert rows_at(path) == [("a", 1), (None, 3)]
    session.read.load(path, "delta").where("id > 1").write.save(path, "delta", "overwrite")
    assert rows_at(path) == [(None, 3)]
    writer(session, [("x", "y")], "id string, k string", "overwrite", overwriteSchema=True).partitionBy("k").save(path)
    assert rows_at(path) == [("x", "y")]
    assert rows_in(session.read.load(path, "delta", versionAsOf=1)) == [("a", 1), (None, 3)]


def test_an_overwrite_of_some_rows(session, path):
    writer(session, [("a", 1), ("a", 2), ("b", 3), ("c", 4), (None, 5)]).partitionBy("region").save(path)
    writer(session, [("b", 6)], mode="overwrite", replaceWhere="region >= 'b'").save(path)
    assert rows_at(path) == [("a", 1), ("a", 2), ("b", 6), (None, 5)]
    writer(session, [("z", 0)], mode="overwrite", replaceWhere="id < 2").save(path)
    writer(session, [("b", 7), (None, 8)], mode="overwrite", partitionOverwriteMode="dynamic").save(path)
    assert rows_at(path) == [("a", 2), ("b", 7), ("z", 0), (None, 8)]


def test_a_refused_write_changes_nothing(session, path, tmp_path):
    writer(session, [("a", 1)]).partitionBy("region").save(path)
    files, row = {*tmp_path.rglob("*.*")}, [("b", 2)]
    for condition, refused in {
        "DELTA_METADATA_MISMATCH": writer(session, row, "other string, id int", "overwrite"),
        "DELTA_FAILED_TO_MERGE_FIELDS": writer(session, row, "region string, id bigint", mergeSchema=True),
        "DELTA_REPLACE_WHERE_MISMATCH": writer(session, row, mode="overwrite", replaceWhere="region = 'a'"),
        "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES": writer(session, row, "`a b` string, id int", mergeSchema=True),
        "DELTA_DUPLICATE_COLUMNS_FOUND": session.range(1).select("id", "id").write.format("delta").mode("append"),
        "DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION": writer(session, row).partitionBy("region", "id"),
    }.items():
        with fails(condition):
            refused.save(path)
    with pytest.raises(AnalysisException, match="Partition columns do not match"):
        writer(session, row).partitionBy("id").save(path)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM112.*enablechangedatafeed"):
        writer(session, row).option("delta.enableChangeDataFeed", True).save(path)
    with fails("DIVIDE_BY_ZERO"):
        session.range(2).select(1 / F.col("id")).toDF("x").write.save(tmp_path / "new", "delta")
    assert {*tmp_path.rglob("*.*")} == files
    assert len(os.listdir(tmp_path)) == 1


def test_time_travel(session, path, tmp_path):
    session.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
    for version in range(2):
        writer(session, [("a", version)]).save(path)
        noon = dt.datetime(2024, 1, 1 + version, 11, tzinfo=dt.UTC).timestamp()
        os.utime(f"{path}/_delta_log/{version:020}.json", (noon, noon))
    moments = "2024-01-01 12:00:00", "2024-01-02", "2024-01-02 12:00:00"
    assert [session.read.load(path, "delta", timestampAsOf=moment).count() for moment in moments] == [1, 1, 2]
    for condition, options in {
        "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION": {"timestampAsOf": "2024-01-01"},
        "DELTA_TIMESTAMP_GREATER_THAN_COMMIT": {"timestampAsOf": "2024-01-03"},
        "DELTA_VERSION_NOT_FOUND": {"versionAsOf": 2},
    }.items():
        with fails(condition):
            session.read.load(path, "delta", **options)
    for condition, place in {"DELTA_MISSING_DELTA_TABLE": tmp_path, "PATH_NOT_FOUND": tmp_path / "none"}.items():
        with fails(condition):
            session.read.load(place, "delta")


def test_tables_of_the_catalogue(session, path):
    session.sql("CREATE TABLE t (region VARCHAR(3), id INT NOT NULL) USING delta PARTITIONED BY (region)")
    session.sql("INSERT INTO t VALUES ('a', 1), ('b', 2)")
    session.sql("INSERT OVERWRITE t PARTITION (region = 'a') VALUES (3)")
    session.sql("ALTER TABLE t ADD COLUMNS (x INT)")
    writer(session, [("c", 4, 5)], f"{COLUMNS}, y int", mergeSchema=True).saveAsTable("t")
    assert rows_in(session.table("t")) == [("a", 3, None, None), ("b", 2, None, None), ("c", 4, None, 5)]
    assert rows_in(session.read.option("versionAsOf", 1).table("t")) == [("a", 1), ("b", 2)]
    for condition, row in {
        "DELTA_NOT_NULL_CONSTRAINT_VIOLATED": ("a", None),
        "EXCEED_LIMIT_LENGTH": ("long", 1),
    }.items():
        with fails(condition):
            writer(session, [row]).saveAsTable("t")
    session.sql("CREATE OR REPLACE TABLE t USING delta AS SELECT 'new' AS only")
    assert rows_in(session.table("t")) == [("new",)]
    assert session.sql("DESCRIBE HISTORY t").count() == 6
    session.sql("TRUNCATE TABLE t")
    assert session.table("t").isEmpty()

    writer(session, [("a", 1)], mode="overwrite", path=path).saveAsTable("outside")
    session.sql("DROP TABLE outside")
    session.sql(f"CREATE TABLE again USING delta LOCATION '{path}'")
    session.sql(f"INSERT INTO delta.`{path}` VALUES ('b', 2)")
    session.createDataFrame([(3, "c")], "id int, region string").writeTo("again").append()
    assert rows_at(path) == rows_in(session.table("again")) == [("a", 1), ("b", 2), ("c", 3)]


def test_delete_update_and_history(session, path):
    assert not DeltaTable.isDeltaTable(session, path)
    writer(session, [("a", 1), ("a", 2), ("b", 3), (None, 4)], userMetadata="first").partitionBy("region").save(path)
    table = DeltaTable.forPath(session, path)
    table.delete("region = 'b'")
    table.delete(table.toDF().id == 1)
    table.delete("id = 99")
    table.update(F.col("region") == "a", {"id": "id * 10", "region": F.lit("c")})
    assert rows_at(path) == rows_in(table.toDF()) == [("c", 20), (None, 4)]
    history = table.history().select("version", "operation", "userMetadata").collect()
    assert history == [(3, "UPDATE", None), (2, "DELETE", None), (1, "DELETE", None), (0, "WRITE", "first")]
    assert session.sql(f"UPDATE delta.`{path}` t SET t.id = id + 1 WHERE region IS NULL").collect() == [(1,)]
    assert session.sql(f"DELETE FROM delta.`{path}` WHERE id > 5").collect() == [(1,)]
    assert rows_at(path) == [(None, 5)]


def test_merge(session, path):
    session.sql(f"CREATE TABLE delta.`{path}` ({COLUMNS}) USING delta")
    writer(session, [("old", id) for id in (1, 2, 3, 4, 5)]).save(path)
    source = session.createDataFrame([("new", 1), ("gone", 2), (None, 3), ("new", 6), ("gone", 7)], COLUMNS)
    table = DeltaTable.forPath(session, path).alias("t")
    merge = table.merge(source.alias("s"), "t.id = s.id").whenMatchedDelete("s.region = 'gone'")
    merge = merge.whenMatchedUpdateAll("s.region IS NOT NULL").whenNotMatchedInsertAll("s.region = 'new'")
    assert merge.whenNotMatchedBySourceUpdate("t.id = 4", {"region": "'left'"}).execute().collect() == [(4, 2, 1, 1)]
    assert rows_at(path) == [("left", 4), ("new", 1), ("new", 6), ("old", 3), ("old", 5)]
    with fails("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE"):
        table.merge(source, F.col("t.region") == source.region).whenMatchedUpdate(set={"id": source.id}).execute()
    session.sql(f"""
        MERGE WITH SCHEMA EVOLUTION INTO delta.`{path}` AS t USING (SELECT * FROM VALUES (1, 7), (8, 9) v(id, x)) s
        ON t.id = s.id
        WHEN MATCHED AND CASE WHEN s.x > 0 THEN true END THEN UPDATE SET x = s.x, region = CASE WHEN true THEN 'set' END
        WHEN NOT MATCHED THEN INSERT (id, x) VALUES (s.id, s.x)
        WHEN NOT MATCHED BY SOURCE THEN DELETE""")
    assert rows_at(path) == [("set", 1, 7), (None, 8, 9)]


@pytest.mark.slow
def test_of_two_writes_at_once_in_a_bucket_only_an_append_goes_ahead(session, bucket, monkeypatch):
    from etlantic.pyspark.delta_lake.edits import Edit

    writer(session, [("a", 1)]).partitionBy("region").save(path := f"{bucket}/sales")

    def overtaken(edit, *arguments, commit=Edit.commit):
        monkeypatch.setattr(Edit, "commit", commit)
        writer(session, [("b", 2)]).save(path)
        commit(edit, *arguments)

    monkeypatch.setattr(Edit, "commit", overtaken)
    writer(session, [("c", 3)]).save(path)
    monkeypatch.setattr(Edit, "commit", overtaken)
    with pytest.raises(et.EtlanticError, match="PMXFORM604"):
        writer(session, [("d", 4)], mode="overwrite").save(path)
    assert rows_in(session.read.load(path, "delta")) == [("a", 1), ("b", 2), ("b", 2), ("c", 3)]
