"""Where an incremental fetch starts: for which source, for which parent, and in what spelling."""

import datetime as dt
from decimal import Decimal
from typing import Annotated

import attrs
import duckdb
import pytest

import etlantic as et
from etlantic import types as t
from etlantic.blueprints import Blueprint, fake_api
from etlantic.blueprints.since import form_of, spelled

shop = Blueprint("shop", "https://shop.example")


@attrs.define
class Item:
    id: int


@pytest.fixture
def table(tmp_path):
    def table(kind="merge"):
        return et.Table("items", store=tmp_path / "w.duckdb", kind=kind, key="id" if kind == "merge" else ())

    # Opening the file is most of a small run's time.
    with duckdb.connect(tmp_path / "w.duckdb"):
        yield table


def ids(table):
    return sorted(row.id for row in et.frame(table).collect())


@pytest.mark.parametrize("other", [{"base_url": "https://b.example"}, {"headers": {"X-Tenant": "b"}}])
def test_another_api_has_a_watermark_of_its_own(table, other):
    for options, id in (({}, 9), (other, 1)):
        api = Blueprint("shop", **{"base_url": "https://a.example"} | options)
        with fake_api(api, {"/items": [{"id": id}]}):
            et.materialize(Item, et.Incremental(api.rest("/items", since="since"), "id"), table())
    assert ids(table()) == [1, 9]


def test_a_moved_api_is_not_appended_twice_by_its_last_run(table):
    def load(url, name=None):
        items = Blueprint("shop", url).fetch(lambda last_run: {"rows": [] if last_run else [{"id": 1}]})
        et.materialize(Item, et.Incremental(items, name=name), table("append"))

    load("https://a.example")
    with pytest.raises(et.EtlanticError, match="PMXFORM603") as raised:
        load("https://b.example")
    load("https://b.example", raised.value.message.partition("name='")[2].partition("'")[0])
    assert ids(table("append")) == [1]


@pytest.mark.parametrize(("kind", "engine"), [("merge", "duckdb"), ("append", "polars")])
def test_a_parent_that_is_new_or_back_gives_its_older_rows_once(table, kind, engine):
    source = et.Incremental(shop.rest("/p/{c}", parent=shop.rest("/p"), since="since"), "id", initial=2)

    def load(**children):
        # The API gives all its rows, whatever it is asked for.
        routes = {f"/p/{name}": [{"id": id} for id in own] for name, own in children.items()}
        with fake_api(shop, routes | {"/p": [{"c": name} for name in children]}) as api:
            et.materialize(Item, source, table(kind), engine=engine)
        return [int(request.url.params["since"]) for request in api.requests[1:]]

    assert load(a=[5, 10]) == [2]
    assert load(a=[5, 10], b=[1, 2, 3, 11]) == [10, 2]
    assert load(a=[5, 10, 20]) == [11]
    assert load(a=[5, 10, 20], b=[1, 2, 3, 11, 12, 21], c=[4]) == [20, 11, 2]
    assert ids(table(kind)) == [2, 3, 4, 5, 10, 11, 12, 20, 21]


def test_a_new_parent_has_had_no_last_run(table):
    def load(numbers, **options):
        parents = shop.fetch(lambda: {"rows": [{"n": n, "of": len(numbers)} for n in numbers]}, **options)
        items = shop.fetch(lambda parent, last_run: {"rows": [] if last_run else [{"id": parent["n"]}]}, parent=parents)
        et.materialize(Item, et.Incremental(items), table("append"))

    with pytest.raises(et.EtlanticError, match=r"PMXFORM610.*key="):
        load([1])
    load([1], key="n")
    load([1, 2], key="n")
    assert ids(table("append")) == [1, 2]


def test_since_is_sent_as_the_api_spells_it(table):
    event = attrs.make_class("Event", {"at": attrs.field(type=Annotated[dt.datetime, t.Zoned])}, (Item,))
    events = shop.rest("/events", since="since", time_zone="America/New_York")
    with fake_api(shop, {"/events": [{"id": 1, "at": "2026-01-01 12:00:00"}]}) as api:
        for _ in range(2):
            et.materialize(event, et.Incremental(events, "at", lag=dt.timedelta(hours=1)), table())
    assert api.requests[1].url.params["since"] == "2026-01-01 11:00:00"


NOON, OSLO = dt.datetime(2026, 1, 1, 12, tzinfo=dt.UTC), {"time_zone": "Europe/Oslo"}


@pytest.mark.parametrize(
    ("value", "options", "sample", "sent"),
    [
        (NOON, {}, None, "2026-01-01T12:00:00Z"),
        (NOON, OSLO, None, "2026-01-01T13:00:00"),
        (NOON, OSLO, "2025-01-01T00:00:00+01:00", "2026-01-01T12:00:00Z"),
        (NOON.replace(tzinfo=None), OSLO, "2025-01-01T00:00:00.5Z", "2026-01-01T11:00:00Z"),
        (NOON.replace(tzinfo=None), {}, "2025-01-01 00:00:00", "2026-01-01 12:00:00"),
        (NOON.replace(microsecond=999999), {"date_format": "epoch_seconds"}, None, 1767268800),
        (NOON.replace(tzinfo=None), {"date_format": "epoch_millis", **OSLO}, None, 1767265200000),
        (NOON, {"date_format": "excel"}, None, Decimal("46023.5")),
        (NOON, {"date_format": "%d.%m.%Y %H:%M", **OSLO}, None, "01.01.2026 13:00"),
        (NOON.date(), {"date_format": "%Y%m%d", **OSLO}, None, "20260101"),
    ],
)
def test_the_spellings_of_a_time(value, options, sample, sent):
    assert spelled(value, et.File("-", **options), form_of([sample])) == sent
