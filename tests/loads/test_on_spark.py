"""Spark with each store, and with its own catalogue."""

import contextlib
import datetime as dt
import uuid
from pathlib import Path
from urllib.parse import urlparse

import attrs
import pyarrow as pa
import pytest

import etlantic as et
from etlantic import Input, Output, checks
from etlantic.testing import store_kit
from tests.conftest import require
from tests.loads.test_delta_tables import rows_at

pytestmark = pytest.mark.spark
long = pytest.mark.long_on_spark
SECRET = "a cell"


@attrs.define
class Event:
    id: int
    text: str | None


@et.transformation
def checked(events: Input[Event]) -> Output[Event]:
    return events.check(checks.between("id", 0, 100))


@pytest.fixture
def run(spark):
    def run(table, ids, *, cursor=None, **options):
        rows = spark.range(0).selectExpr("id", "'' AS text")
        if ids:
            rows = spark.sql(
                f"SELECT bigint(explode_) AS id, '{SECRET}' AS text FROM explode(array{(*ids,)}) t(explode_)"
            )
        source = et.Incremental(rows, cursor, name="events") if cursor else rows
        output = et.materialize(checked, source, table, connection=spark, **options).outputs["result"]
        return output.inserted, output.deleted

    return run


@pytest.fixture
def no_rows_on_the_driver(spark, monkeypatch):
    """Inside the block, this process neither fetches a cell from Spark nor reads or writes one in a file."""
    from etlantic.stores.delta.parts import PartWriter
    from etlantic_spark import writing

    def without_cells(method):
        def call(*arguments):
            found = method(*arguments)
            assert SECRET not in repr(found)
            return found

        return call

    def ledgers_only(writer, pieces, write=PartWriter.write):
        assert writer.folder.startswith("_etlantic")
        return write(writer, pieces)

    @contextlib.contextmanager
    def watching():
        with monkeypatch.context() as patch:
            for name in ("collect", "toArrow"):
                if method := getattr(frames := type(spark.range(0)), name, None):
                    patch.setattr(frames, name, without_cells(method))
            patch.setattr(writing, "batches", None)
            patch.setattr("etlantic.stores.delta.drafts.Draft.read", ledgers_read)
            patch.setattr(PartWriter, "write", ledgers_only)
            yield

    from etlantic.stores.delta.drafts import Draft

    def ledgers_read(draft, *arguments, read=Draft.read, **options):
        assert draft.folder.startswith("_etlantic")
        return read(draft, *arguments, **options)

    return watching


@pytest.fixture
def name(spark):
    yield (name := f"t{uuid.uuid4().hex}")
    spark.sql(f"DROP TABLE IF EXISTS {name}")


@pytest.fixture(params=["folder", pytest.param("bucket", marks=long)])
def lake(request, tmp_path):
    require("deltalake")
    return f"{request.getfixturevalue('bucket')}/lake" if request.param == "bucket" else str(tmp_path)


def ids_in(spark, name):
    return sorted(row.id for row in spark.table(name).collect())


@long
def test_spark_reads_and_writes_each_store(spark, run, store):
    table = et.Table("events", store=store, kind="merge", key="id")
    assert (run(table, [1, 2]), run(table, [2, 3])) == ((2, 0), (1, 0))
    found = et.frame(table, engine="spark", connection=spark).collect()
    assert sorted(found) == [(1, SECRET), (2, SECRET), (3, SECRET)]


def test_executors_write_a_delta_table(run, lake, no_rows_on_the_driver):
    table = et.Table("events", store=f"delta:{lake}", audits=[checks.unique("id")])
    with no_rows_on_the_driver():
        assert (run(table, [1, 2]), run(table, [2, 1])) == ((2, 0), (0, 0))
    assert rows_at(f"{lake}/events") == [(1, SECRET), (2, SECRET)]


@long
def test_a_failed_run_leaves_no_file_and_moves_no_watermark(run, lake, no_rows_on_the_driver):
    table = et.Table("events", store=f"delta:{lake}", kind="append", audits=[checks.row_count(at_most=4)])
    with no_rows_on_the_driver():
        assert run(table, [1, 2], cursor="id") == (2, 0)
        for ids in ([3, 101], [3, 4, 5]):
            with pytest.raises(et.EtlanticError, match=r"between|row_count"):
                run(table, ids, cursor="id")
        assert run(table, [2, 3], cursor="id") == (1, 0)
    assert rows_at(f"{lake}/events", "id") == [(1,), (2,), (3,)]
    assert sum(pa.dataset.dataset(file).count_rows() for file in Path(lake).glob("events/**/*.parquet")) in (0, 3)


@long
def test_executors_follow_partitions_and_changes_of_schema(spark, lake, no_rows_on_the_driver):
    import deltalake

    day = dt.date(2024, 1, 2)
    theirs = pa.table({"k": ["a/é"], "n": pa.array([1], pa.int32()), "day": [day], "text": [SECRET]})
    deltalake.write_deltalake(f"{lake}/events", theirs, partition_by=["k", "day"])
    table = et.Table("events", store=f"delta:{lake}", kind="append")

    def append(key):
        rows = spark.sql(f"SELECT {key} AS k, 2L AS n, '{SECRET}' AS text, map('a', 1) AS more")
        with no_rows_on_the_driver():
            et.write({"rows": et.frame(rows)}, {"rows": table})

    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*empty text"):
        append("''")
    append("'b %'")
    assert rows_at(f"{lake}/events") == [("a/é", 1, day, SECRET, None), ("b %", 2, None, SECRET, [("a", 1)])]


@long
def test_executors_keep_every_type(spark, lake):
    assert store_kit.every_type(f"delta:{lake}", "spark") == ["time", "interval day to second"]


def test_the_catalogue_is_the_store_of_a_session(spark, run, name, no_rows_on_the_driver):
    with no_rows_on_the_driver():
        assert run(et.Table(name, audits=[checks.unique("id")]), [1, 2]) == (2, 0)
    assert ids_in(spark, name) == [1, 2]
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*only the kinds"):
        run(et.Table(name, kind="merge", key="id"), [1, 2])
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*nowhere to be kept"):
        et.materialize(Event, [Event(1, "")], et.Table(name), engine="spark")


@long
def test_a_failure_changes_nothing_in_the_catalogue(spark, run, name, no_rows_on_the_driver):
    table = et.Table(name, kind="append", audits=[checks.row_count(at_most=4)])
    with no_rows_on_the_driver():
        assert run(table, [1, 2], cursor="id") == (2, 0)
        for ids in ([3, 101], [3, 4, 5]):
            with pytest.raises(et.EtlanticError, match=r"between|row_count"):
                run(table, ids, cursor="id")
        assert run(table, [2, 3], cursor="id") == (1, 0)
    assert ids_in(spark, name) == [1, 2, 3]
    assert [run(et.Table(name), ids) for ids in ([3, 2, 1], [])] == [(0, 0), (0, 3)]
    assert not ids_in(spark, name) + spark.sql("SHOW TABLES IN _etlantic LIKE 'staged*'").collect()


@long
def test_the_catalogue_follows_a_change_of_schema(spark, name):
    def write(kind, columns):
        rows = et.frame(spark.sql(f"SELECT {columns}"))
        et.write({"rows": rows}, {"rows": et.Table(name, kind=kind)})
        return sorted(map(tuple, spark.table(name).collect()), key=repr)

    write("table", "1 AS `a b`, map('k', 1) AS m")
    assert write("table", "1 AS `a b`, map('k', 2) AS m") == [(1, {"k": 2})]
    assert write("append", "2 AS `a b`, named_struct('x', 1) AS s") == [(1, {"k": 2}, None), (2, None, (1,))]
    found = write("append", "3000000000 AS `a b`, named_struct('y', 2) AS s")
    assert found == [(1, {"k": 2}, None), (2, None, (1, None)), (3000000000, None, (None, 2))]


@long
@pytest.mark.parametrize("moment", ["before", "midway", "after"])
def test_the_next_run_finishes_an_interrupted_append(spark, run, name, monkeypatch, moment):
    from etlantic_spark.catalogue.steps import Steps

    spark.sql(f"CREATE TABLE {name} (id BIGINT, text STRING) USING parquet PARTITIONED BY (text)")
    table, take = et.Table(name, kind="append"), Steps._take
    run(table, [1, 2], cursor="id")

    def interrupted(steps, step, **options):
        if moment == "after":
            take(steps, step, **options)
        if moment == "midway":
            # One row is in place, and a task has finished another.
            spark.table(step.staged).where("id = 3").write.insertInto(name)
            folder = Path(urlparse(step.files[0]).path).parents[1] / "_temporary/0/task_1_0_m_0"
            spark.table(step.staged).where("id = 4").write.partitionBy("text").parquet(str(folder))
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Steps, "_take", interrupted)
        run(table, [2, 3, 4, 5], cursor="id")
    assert run(table, [2, 3, 4, 5], cursor="id") == (0, 0)
    assert ids_in(spark, name) == [1, 2, 3, 4, 5]


@long
def test_runs_on_the_catalogue_take_turns(spark, run, name, monkeypatch):
    from etlantic_spark.catalogue import lock

    monkeypatch.setenv("ETLANTIC_STORE_WAIT", "0")
    spark.sql("CREATE DATABASE IF NOT EXISTS _etlantic")
    with lock.locked(spark), pytest.raises(et.EtlanticError, match="PMXFORM604"):
        run(et.Table(name), [1, 2])
    # The lock of a run that was killed lapses.
    with monkeypatch.context() as patch:
        patch.setattr(lock, "_SECONDS", 0)
        dead = lock._Lock(spark)
        assert dead.take()
    assert run(et.Table(name), [1, 2]) == (2, 0)
    with pytest.raises(et.EtlanticError, match="PMXFORM604"):
        dead.require()
