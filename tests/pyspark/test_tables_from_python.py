"""Files as tables in SQL, and a session's tables from Python."""

import duckdb
import pytest

import etlantic as et
from etlantic.pyspark import SparkSession


@pytest.fixture(params=["duckdb", "polars"])
def session(request):
    with SparkSession(engine=request.param) as made:
        made.sql("CREATE TABLE z (id INT, part STRING) USING parquet PARTITIONED BY (part)")
        yield made


@pytest.mark.parametrize(("format", "column", "value"), [("parquet", "id", 7), ("JSON", "id", 7), ("csv", "_c0", "7")])
def test_sql_reads_files_by_format_and_path(session, tmp_path, format, column, value):
    session.range(7, 8).write.save(tmp_path / "a.b", format.lower())
    assert session.sql(f"SELECT f.{column} FROM {format}.`{tmp_path}/a.b` f").collect() == [(value,)]


def test_a_view_over_files_sees_new_ones(session, tmp_path):
    session.range(1).write.parquet(tmp_path / "n")
    session.sql(f"CREATE TEMPORARY VIEW v AS SELECT * FROM parquet.`{tmp_path}/n`")
    assert session.table("v").count() == 1
    session.range(2).write.parquet(tmp_path / "n", mode="append")
    assert session.table("v").count() == 3


def test_insert_into_appends_or_overwrites_by_position(session):
    def rows(part):
        return session.range(1).selectExpr("id + 1 AS part", f"'{part}' AS id")

    rows("a").write.insertInto("z")
    rows("b").write.mode("overwrite").insertInto("default.Z", overwrite=False)
    assert sorted(session.table("z").collect()) == [(1, "a"), (1, "b")]
    rows("c").write.mode("overwrite").insertInto("z")
    assert session.table("z").collect() == [(1, "c")]
    session.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    rows("d").write.insertInto("z", overwrite=True)
    assert sorted(session.table("z").collect()) == [(1, "c"), (1, "d")]


def test_the_writer_refuses_what_it_cannot_do_to_a_table(session):
    with pytest.raises(et.EtlanticError, match="'avro' is not supported"):
        session.range(1).write.format("avro").saveAsTable("y")
    with pytest.raises(et.EtlanticError, match="no table or view 'y'"):
        session.range(1).write.insertInto("y")
    with pytest.raises(et.EtlanticError, match="partitionBy"):
        session.table("z").write.partitionBy("part").insertInto("z")
    with pytest.raises(et.EtlanticError, match="Only a SparkSession"):
        et.frame([{"id": 1}]).write.insertInto("z")


def test_table_exists_finds_tables_and_views(session):
    session.range(1).createOrReplaceTempView("v")
    exists = session.catalog.tableExists
    assert [exists("Z"), exists("default.z"), exists("z", "default"), exists("v")] == [True] * 4
    assert [exists("y"), exists("other.z"), exists("v", "default")] == [False] * 3


def test_a_table_of_the_connection_comes_before_a_file(tmp_path):
    connection = duckdb.connect()
    connection.execute("CREATE SCHEMA csv; CREATE TABLE csv.t AS SELECT 1 AS n")
    with SparkSession(connection=connection) as session:
        session.range(1).write.csv(tmp_path / "a.b-c")
        assert session.sql(f"SELECT * FROM csv.t, csv.`{tmp_path}/a.b-c`").collect() == [(1, "0")]
