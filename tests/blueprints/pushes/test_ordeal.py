"""Against a server that misbehaves, and with kills, a table ends equal to its source and no change is lost."""

import random
from collections import Counter
from decimal import Decimal

import attrs
import pytest

import etlantic as et
from tests.blueprints.pushes import ordeal
from tests.loads.mishaps import ending

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _files_in_one_place(tmp_path, monkeypatch):
    """So that the search for credentials meets what killed runs have left."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def test_runs_that_are_killed_at_random(shop, store, tmp_path, request):
    first = ("duckdb", "delta", "postgres").index(request.node.callspec.params["store"])
    seeds, rounds = (range(first, 51, 3), 10) if request.config.getoption("long") else ([first], 1)
    counts = Counter()
    for seed in seeds:
        counts += ordeal.endure(shop, store, tmp_path, seed, rounds)
        print(f"To seed {seed}: {dict(counts)}, {dict(shop.happened)}", flush=True)
    assert counts["changes"]


def test_two_processes_that_drain_at_once_send_each_change_once(shop, store, tmp_path):
    trial = ordeal.Ordeal(shop, store, tmp_path, 0)
    shop.fault_rate, shop.is_strict = 0, False
    for seed in range(2):
        shop.change_items(random.Random(seed))
        never = ordeal.blueprint(shop.url).push(lambda: {})
        table = attrs.evolve(trial.sync.table, push=never)
        rows = [ordeal.Item(**item | {"price": Decimal(item["price"])}) for item in shop.items.values()]
        assert et.materialize(ordeal.Item, rows, table).queued
        trial.observe()
    assert list(map(ending, [ordeal.start(trial.sync), ordeal.start(trial.sync)])) == [0, 0]
    trial.verify(is_drained=True)


@pytest.mark.parametrize("owner", ["blueprint", "push"])
def test_concurrent_pushes_keep_to_the_rate_limit(shop, tmp_path, owner):
    requests, per = limit = 5, 0.1
    api = ordeal.blueprint(shop.url, retry=20, timeout=0.3, rate_limit=limit if owner == "blueprint" else None)
    push = ordeal.push_to(api, "atomic", max_concurrent=8, rate_limit=limit if owner == "push" else None)
    shop.fault_rate = 0.15
    rows = et.frame([{"id": id} for id in range(20)])
    tables = {name: et.Table(name, store=tmp_path / "w.duckdb", push=push) for name in "ab"}
    et.write(dict.fromkeys(tables, rows), tables)
    assert len({row["_id"] for row in shop.received}) == 40
    assert all(late - early >= per for early, late in zip(shop.arrivals, shop.arrivals[requests:], strict=False))
