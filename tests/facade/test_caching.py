"""Caches, checkpoints and observations compute their rows once, at the first action."""

import gc
import itertools

import pytest

import etlantic as et
from etlantic.pyspark import Observation, SparkSession, StorageLevel
from etlantic.pyspark import functions as F
from etlantic.runtime import caching


@pytest.fixture(params=["duckdb", "polars"])
def local(request):
    with SparkSession(engine=request.param) as session:
        yield session


def ticking(frame):
    """The frame with a column that differs each time that it is computed."""
    ticks = itertools.count()
    return frame.withColumn("tick", F.udf(lambda _: next(ticks), "long")("id"))


def ticks(frame):
    return [row.tick for row in frame.collect()]


def test_a_cache_serves_earlier_and_later_frames_until_it_is_given_up(local):
    frame = ticking(local.range(3))
    earlier = frame.where("id > 0")
    assert ticks(frame) == [0, 1, 2]
    frame.cache()
    assert (ticks(earlier), ticks(frame), ticks(frame.union(earlier))) == ([4, 5], [3, 4, 5], [3, 4, 5, 4, 5])
    assert ticks(frame.unpersist()) == [6, 7, 8]


def test_a_cache_keeps_order_and_the_identity_of_columns(engine):
    with SparkSession(engine=engine) as session:
        rows = session.createDataFrame([(2, "a"), (1, "b"), (2, "c"), (None, "d")], "n int, s string")
        frame = rows.orderBy(F.desc("n")).select("s", "n", "n").cache()
        assert frame.select(rows.s, F.monotonically_increasing_id()).collect() == list(
            zip("acbd", range(4), strict=True)
        )


def test_a_loop_compiles_only_its_last_turn(local, capsys):
    frame, sizes = local.range(3), []
    for _ in range(6):
        earlier, frame = frame, frame.union(frame).groupBy("id").agg(F.count("*").alias("n")).cache()
        frame = frame.select("id")
        assert frame.count() == 3
        frame.union(earlier).explain()
        sizes.append(len(capsys.readouterr().out))
    assert max(sizes[1:]) < 1.1 * sizes[1]


@pytest.mark.parametrize("query", ["SELECT 1 AS n WHERE false", "SELECT named_struct('a', array(1)), INTERVAL 1 DAY"])
def test_any_rows_can_be_kept(local, query):
    for frame in (local.sql(query), local.sql(query).select()):
        assert frame.collect() == frame.checkpoint().collect() == frame.cache().collect()


def test_a_cache_follows_its_table_and_a_checkpoint_does_not(local, tmp_path):
    local.sql(f"CREATE TABLE kept (n int) USING parquet LOCATION '{tmp_path}'")
    local.sql("INSERT INTO kept VALUES (1)")
    total = local.table("kept").where("n > 0").cache().agg(F.sum("n")).cache()
    fixed = total.checkpoint(eager=False)
    assert total.first() == fixed.first() == (1,)
    local.sql("INSERT INTO kept VALUES (2)")
    assert (total.first(), fixed.first()) == ((3,), (1,))
    for n in (5, 6):
        local.sql(f"INSERT OVERWRITE kept VALUES ({n})")
        assert total.first() == (n,)
    local.sql("DROP TABLE kept")


def test_cached_files_can_go(local, tmp_path):
    (path := tmp_path / "rows.csv").write_text("b\na\n")
    frame = local.read.csv(str(path)).cache()
    assert frame.count() == 2
    path.unlink()
    assert frame.collect() == [("b",), ("a",)]


@pytest.mark.parametrize(("eager", "expected"), [(True, [0, 1]), (False, [2, 3])])
def test_a_checkpoint_is_taken_now_or_at_its_first_action(local, eager, expected):
    frame = ticking(local.range(2))
    fixed = frame.localCheckpoint(eager)
    frame.collect()
    assert ticks(fixed) == ticks(fixed.unpersist()) == expected
    assert not (fixed.is_cached or frame.is_cached)


def test_statements_cache_a_view(local):
    ticking(local.range(1)).createTempView("v")
    local.sql("CACHE TABLE v")
    assert local.table("v").is_cached
    assert ticks(local.sql("FROM v")) == ticks(local.table("v")) == [0]
    local.sql("UNCACHE TABLE v")
    assert ticks(local.table("v")) == [1]
    local.sql("CACHE LAZY TABLE v")
    local.sql("CLEAR CACHE")
    assert (ticks(local.table("v")), ticks(local.table("v"))) == ([2], [3])


def test_rows_go_to_disk_once_memory_is_full_and_vanish_with_their_frame(local, monkeypatch):
    gc.collect()
    held = sum(table.size or 0 for table in caching._in_memory)
    monkeypatch.setattr(caching, "_MEMORY_BYTES", held + 1_000_000)
    frames = [
        local.range(100_000).orderBy(F.desc("id")).persist(level) for level in (StorageLevel.DISK_ONLY, None, None)
    ]
    assert [frame.take(2) for frame in frames] == [[(99_999,), (99_998,)]] * 3
    tables = [local._session.wishes[frame._relation].rows.dataset.table for frame in frames]
    assert [bool(table.leases) for table in tables] == [True, False, True]
    del frames, tables
    gc.collect()
    assert not local._session.wishes


def test_a_frame_outside_a_session_keeps_its_sort(local):
    frame = et.frame({"n": [2, 3, 1]}, engine=local._session.compiler.name).orderBy(F.desc("n")).cache()
    assert frame.agg(F.collect_list("n")).first() == ([3, 2, 1],)


def test_an_observation_measures_the_rows_of_the_first_action(local):
    seen = Observation()
    frame = ticking(local.range(3)).observe(seen, F.sum("tick").alias("total"), F.count("*"))
    with pytest.raises(et.EtlanticError, match="Run an action"):
        seen.get  # noqa: B018
    assert ticks(frame.where("id > 0")) == [1, 2]
    assert ticks(frame) == [3, 4, 5]
    assert seen.get == {"total": 3, "count(1)": 3}
    with pytest.raises(et.EtlanticError, match="serves one frame"):
        frame.observe(seen, F.count("*"))


def test_samples_and_splits_are_the_same_for_every_action(local):
    rows = local.range(400).withColumn("k", F.col("id") % 4)
    rows = rows.join(rows.groupBy("k").count(), "k").orderBy(F.desc("id"))
    strata = rows.stat.sampleBy("k", {0: 1, 1: 0.5, 2: 0.0})
    counts = dict(strata.groupBy("k").count().collect())
    assert (counts.keys(), counts[0]) == ({0, 1}, 100)
    assert 25 < counts[1] < 75
    parts = rows.sample(0.5, 1).randomSplit([1.0, 3.0])
    for frame in (strata, rows.sample(True, 0.5), *parts):
        assert sum(row.id for row in frame.collect()) == frame.agg(F.sum("id")).first()[0]
    assert sorted(parts[0].union(parts[1]).collect()) == sorted(rows.sample(fraction=0.5, seed=1).collect())


@pytest.mark.parametrize("local_engine", ["duckdb", "polars"])
def test_rows_with_maps_can_be_split(local_engine):
    rows = [(number % 7, {"a": number % 3}, [{"b": None}]) for number in range(60)]
    frame = et.frame(rows, "n int, tags map<string,int>, deep array<map<string,int>>", engine=local_engine)
    first, second = (list(map(tuple, part.collect())) for part in frame.randomSplit([1.0, 1.0], 1))
    assert first and second and sorted(first + second, key=repr) == sorted(rows, key=repr)
