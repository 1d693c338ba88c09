"""A kill, a second run, a full disk or a stopped server loses and doubles nothing."""

import random
from itertools import count

import pyarrow as pa
import pytest

import etlantic as et
from tests.loads import mishaps
from tests.loads.mishaps import ending, load, start, verify

pytestmark = pytest.mark.slow
BUSY, FAILED = 104, 105


def test_a_kill_at_each_step_of_the_commit(store, request):
    stride = 1 if request.config.getoption("long") else 3
    load(store, 0)
    for night in count(1):
        ended = ending(start(store, night, mishaps.at_step_of_commit, night * stride))
        assert ended in (0, -9)
        load(store, night)
        verify(store, night)
        if ended == 0:
            break
    assert night > 2


def test_kills_at_random_moments(store, request):
    mishaps.kill_at_random(store, random.Random(0), 200 if request.config.getoption("long") else 1)


def test_of_two_runs_at_once_one_waits(store):
    assert list(map(ending, [start(store, 0), start(store, 0)])) == [0, 0]
    verify(store, 0)


def test_a_run_that_cannot_wait_fails_with_a_code(store, monkeypatch):
    monkeypatch.setenv("ETLANTIC_STORE_WAIT", "0")
    table = mishaps.tables(store)["log"]
    with table._store.transaction([table._name]):
        assert ending(start(store, 0)) == BUSY
        with pytest.raises(et.EtlanticError, match="PMXFORM604"):
            load(store, 0)


def test_in_a_bucket_the_later_of_two_commits_fails(bucket):
    store = f"delta:{bucket}/lake"

    class Overtaken(et.Source):
        def open(self, request):
            load(store, 0)
            return request.table(mishaps.readings(0))

    with pytest.raises(et.EtlanticError, match="PMXFORM604"):
        et.materialize(mishaps.nightly, et.Incremental(Overtaken(), "night"), mishaps.tables(store))
    verify(store, 0)


@pytest.mark.parametrize("store", ["duckdb", "delta"], indirect=True)
def test_a_full_disk(store):
    load(store, 0)
    assert ending(start(store, 1, mishaps.files_limited_to, 300)) == FAILED
    verify(store, 0)
    load(store, 1)
    verify(store, 1)


def test_a_server_that_stops_in_the_middle(postgres):
    store = postgres.new_database()
    load(store, 0)

    def stop(rows):
        postgres.stop()
        return rows.limit(0)

    tables = mishaps.tables(store)
    tables["log"] = et.Table("log", store=store, kind="append", audits=[et.checks.no_rows("stop", stop)])
    try:
        with pytest.raises(et.EtlanticError, match=r"PMXFORM605.*stopped"):
            et.materialize(mishaps.nightly, et.Incremental(mishaps.readings(1), "night", lag=1), tables)
    finally:
        postgres.start()
    verify(store, 0)
    load(store, 1)
    verify(store, 1)


def test_a_server_whose_disk_is_full(postgres):
    store = postgres.new_database()
    load(store, 0)
    postgres.stop()
    postgres.start(file_bytes=17 << 20)
    # Files may be as large as a segment of the log, but the table outgrows that.
    night = pa.table({"id": pa.arange(0, 500_000), "night": pa.arange(2, 500_002)})
    try:
        with pytest.raises(et.EtlanticError, match="PMXFORM605"):
            et.materialize(mishaps.nightly, et.Incremental(night, "night", lag=1), mishaps.tables(store))
    finally:
        postgres.stop()
        postgres.start()
    verify(store, 0)
    load(store, 1)
    verify(store, 1)
