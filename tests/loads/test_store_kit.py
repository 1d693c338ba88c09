"""Every store passes the kit."""

import pytest

from etlantic.testing import store_kit

REFUSED = {
    "duckdb": [],
    "delta": ["time", "interval day to second"],
    "postgres": ["array<array<int>>", "map<string,int>", "struct<`a b`:int,c:array<date>>"],
}


def test_every_type_is_kept_or_refused(store, request):
    assert store_kit.every_type(store) == REFUSED[request.node.callspec.params["store"]]


def test_hostile_names_stay_data(store):
    store_kit.hostile_names(store)


def test_a_failed_run_changes_no_table(store):
    store_kit.all_or_nothing(store)


@pytest.mark.slow
def test_random_loads_follow_the_model(store, request):
    for seed in range(2000 if request.config.getoption("long") else 10):
        store_kit.random_loads(store, seed, ["duckdb", "polars"][seed // 5 % 2])


def test_a_push_gets_every_type_exactly(store):
    store_kit.pushed_types(store)


@pytest.mark.slow
def test_a_push_gets_every_change_of_random_loads(store, request):
    # The seed decides the kind of table, and between them the stores meet every kind.
    first = 2 * list(REFUSED).index(request.node.callspec.params["store"])
    for seed in range(300) if request.config.getoption("long") else (first, first + 1):
        store_kit.random_pushes(store, seed)
