"""Order is kept over inputs that engines split among threads, and costs nothing where it is not observed."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from etlantic.pyspark import SparkSession, Window
from etlantic.pyspark import functions as F

ROWS = 300_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two files that count up, and are too large to be ordered as local rows are."""
    path = tmp_path_factory.mktemp("large")
    for part, start in enumerate((0, ROWS // 2)):
        table = pa.table({"id": pa.arange(start, start + ROWS // 2)})
        pq.write_table(table, path / f"part-{part}.parquet", row_group_size=20_000)
    return str(path)


@pytest.fixture(params=["duckdb", "polars"])
def large(request, folder):
    with SparkSession(engine=request.param) as session:
        yield session.read.parquet(folder).withColumn("k", F.col("id") % 1000)


def values(frame):
    return frame.toArrow()[0].to_pylist()


@pytest.mark.parametrize("count", [3, 9, 100])
def test_a_scan_keeps_its_order_through_lookups(large, count):
    wanted = [n for n in range(ROWS) if n % 1000 < count or n > 250_000]
    listed, mapping = F.lit(list(range(count))), F.create_map(*(F.lit(n) for n in range(count) for _ in range(2)))
    for test in (large.k.isin(*range(count)), F.array_contains(listed, large.k), F.map_contains_key(mapping, large.k)):
        assert values(large.where(test | (large.id > 250_000))) == wanted


def test_steps_over_large_files_see_the_rows_in_their_order(large):
    assert values(large.orderBy("k")) == sorted(range(ROWS), key=lambda n: n % 1000)
    assert sorted(values(large.dropDuplicates(["k"]))) == list(range(1000))
    assert sorted(values(large.groupBy("k").agg(F.last("id")).drop("k"))) == list(range(ROWS - 1000, ROWS))
    numbered = large.withColumn("n", F.row_number().over(Window.partitionBy("k").orderBy(large.id % 2)))
    assert numbered.where("n <> id DIV 1000 + 1").isEmpty()
    assert large.withColumn("n", F.monotonically_increasing_id()).where("n <> id").isEmpty()


def test_ids_after_a_large_join_are_the_same_for_each_use(large):
    numbered = large.join(large.groupBy("k").count(), "k").select("id", F.monotonically_increasing_id().alias("n"))
    assert numbered.join(numbered, ["id", "n"]).count() == ROWS


def test_a_plan_that_does_not_observe_order_has_no_step_for_it(folder, capsys):
    session = SparkSession(engine="duckdb")
    files, local = session.read.parquet(folder), session.createDataFrame([(1,)], "id long")
    for frame in (
        files.where("id > 1").union(files).limit(5),
        files.join(local, "id").groupBy("id").count(),
        local.join(local, "id").distinct().agg(F.max("id")),
    ):
        frame.explain()
        plan = capsys.readouterr().out
        assert ("OVER" in plan, "ORDER BY" in plan) == (False, False)


@pytest.mark.parametrize(
    ("partitions", "inner"), [(200, [("a", 1), ("b", 0), ("b", 2)]), (1, [("b", 0), ("a", 1), ("b", 2)])]
)
def test_a_join_of_local_rows_is_ordered_as_classic_spark_plans_it(partitions, inner):
    with SparkSession() as session:
        session.conf.set("spark.sql.shuffle.partitions", partitions)
        left, right = (
            session.createDataFrame(zip("bab", range(3), strict=True)),
            session.createDataFrame([("b",), ("a",)]),
        )
        assert left.join(right, "_1").collect() == inner


def test_a_window_in_random_order_gives_its_rows_in_that_order(large):
    rows = large.limit(200).orderBy(F.desc("id")).withColumn("n", F.row_number().over(Window.orderBy(F.rand(1))))
    drawn = rows.collect()
    assert [row.n for row in drawn] == list(range(1, 201))
    assert rows.agg(F.sum(rows.n * rows.id)).first()[0] == sum(row.n * row.id for row in drawn)


def test_hidden_keys_do_not_pile_up(capsys):
    frame, sizes = SparkSession(engine="duckdb").range(3), []
    for turn in range(1, 61):
        frame = frame.withColumn("id", F.lag("id").over(Window.partitionBy(F.col("id") % 2).orderBy("id")))
        if turn % 30 == 0:
            frame.explain()
            sizes.append(len(capsys.readouterr().out))
    assert sizes[1] < 2.5 * sizes[0]
