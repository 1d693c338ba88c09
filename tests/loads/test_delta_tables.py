"""Delta tables that other tools made, and how a load treats their files."""

import datetime as dt
import json
from decimal import Decimal

import pyarrow as pa
import pytest

import etlantic as et
from tests.conftest import require

KEYS = {
    "text": ["a b%/é:=+", None],
    "number": [-1, 2],
    "flag": [True, False],
    "day": [dt.date(2024, 1, 2), dt.date.max],
    "amount": [Decimal("-0.50"), Decimal("100.00")],
    "instant": [dt.datetime(2024, 1, 1, 1, 1, 1, 5, dt.UTC), dt.datetime(1969, 1, 1, tzinfo=dt.UTC)],
    "clock": [dt.datetime(2024, 1, 1, 1, 1, 1, 5), None],
}


@pytest.fixture
def deltalake():
    require("deltalake")
    import deltalake

    return deltalake


def rows_at(path, *columns):
    """As `deltalake` reads them."""
    import deltalake

    rows = pa.table(deltalake.DeltaTable(path).scan()).to_pylist()
    return sorted((tuple(row[name] for name in columns or row) for row in rows), key=repr)


def load(rows, folder, kind, **options):
    table = et.Table("theirs", store=f"delta:{folder}", kind=kind, key=() if kind in ("table", "append") else "id")
    return et.write({"rows": et.frame(rows, **options)}, {"rows": table})


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("table", [(2, "c", 0), (3, "a", 0)]),
        ("append", [(1, "a", 1), (2, "b", 1), (2, "c", 0), (3, "a", 0)]),
        ("merge", [(1, "a", 1), (2, "c", 0), (3, "a", 0)]),
        ("tracked", [(2, "c", 0), (3, "a", 0)]),
        ("scd2", [(1, "a", 1), (2, "b", 1), (2, "c", 0), (3, "a", 0)]),
    ],
)
def test_each_kind_loads_a_partitioned_table(deltalake, tmp_path, kind, wanted):
    theirs = {"region": ["a", "b"], "id": [1, 2], "n": [1, 1]}
    if kind == "scd2":
        times = pa.array([KEYS["instant"][1]] * 2)
        theirs |= {"valid_from": times, "valid_to": pa.nulls(2, times.type), "is_current": [True, True]}
    keys = ["region", "is_current"][: 1 + (kind == "scd2")]
    deltalake.write_deltalake(path := tmp_path / "theirs", pa.table(theirs), partition_by=keys)
    load([{"id": 2, "region": "c", "n": 0, "new": "x"}, {"id": 3, "region": "a", "n": 0, "new": "y"}], tmp_path, kind)
    assert rows_at(path, "id", "region", "n") == wanted
    assert rows_at(path, "new")[:2] == [("x",), ("y",)]
    assert (deltalake.DeltaTable(path).metadata().partition_columns, deltalake.DeltaTable(path).version()) == (keys, 1)
    if kind == "scd2":
        assert rows_at(path, "id", "is_current") == [(1, False), (2, False), (2, True), (3, True)]


def test_partition_values_of_every_type(deltalake, tmp_path):
    first = pa.table({"id": [1, 2], "n": [0, 0], **KEYS})
    deltalake.write_deltalake(path := tmp_path / "theirs", first.slice(1), partition_by=list(KEYS))
    for rows in (first, first.set_column(1, "n", pa.array([1, 2]))):
        load(rows, tmp_path, "merge")
        ours = et.frame(et.Table("theirs", store=f"delta:{tmp_path}")).orderBy("id").toArrow()
        assert ours.to_pylist() == rows.to_pylist()
        assert rows_at(path) == [tuple(row.values()) for row in rows.to_pylist()]


def test_what_a_table_declares_is_kept_and_enforced(deltalake, tmp_path):
    inner = pa.struct([pa.field("x", pa.int64(), nullable=False)])
    schema = pa.schema([pa.field("id", pa.int64(), False, {"comment": "ours"}), ("s", inner), ("k", pa.string())])
    rows = [{"id": 1, "s": {"x": 1}, "k": "a"}]
    deltalake.write_deltalake(path := tmp_path / "theirs", pa.Table.from_pylist(rows, schema), partition_by="k")
    columns = "id bigint, s struct<x:bigint>, k string, more int"
    for bad, words in [({"id": None}, "NOT NULL"), ({"s": {"x": None}}, "NOT NULL"), ({"k": ""}, "empty text")]:
        with pytest.raises(et.EtlanticError, match=words):
            load([rows[0] | {"more": 1} | bad], tmp_path, "append", schema=columns)
    assert len(list(path.rglob("*.parquet"))) == 1
    load([{"id": 2, "s": None, "k": "a", "more": 1}], tmp_path, "append", schema=columns)
    assert rows_at(path) == [(1, {"x": 1}, "a", None), (2, None, "a", 1)]
    first = deltalake.DeltaTable(path).schema().fields[0]
    assert (first.nullable, first.metadata) == (False, {"comment": "ours"})


def test_a_file_that_could_not_be_removed_is_only_added_to(deltalake, tmp_path):
    deltalake.write_deltalake(path := tmp_path / "theirs", pa.table({"id": [1], "k": ["ZZ"]}), partition_by="k")
    # As Spark spells such a path.
    (path / "k=ZZ").rename(path / "k=Zü")
    (log,) = (path / "_delta_log").glob("*.json")
    log.write_text(log.read_text().replace("ZZ", json.dumps("Zü").strip('"')))
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*only be added to"):
        load([{"id": 1, "k": "b"}], tmp_path, "merge")
    load([{"id": 2, "k": "Zü"}], tmp_path, "merge")
    assert rows_at(path) == [(1, "Zü"), (2, "Zü")]


def test_a_table_with_constraints_is_read_but_not_loaded(deltalake, tmp_path):
    deltalake.write_deltalake(tmp_path / "theirs", pa.table({"id": [1]}))
    deltalake.DeltaTable(tmp_path / "theirs").alter.add_constraint({"positive": "id > 0"})
    assert et.frame(et.Table("theirs", store=f"delta:{tmp_path}")).collect() == [(1,)]
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*constraints"):
        load([{"id": -1}], tmp_path, "append")


@pytest.mark.parametrize("listed_rows", [1, 100])
def test_a_merge_rewrites_only_the_files_that_change(deltalake, tmp_path, monkeypatch, listed_rows):
    monkeypatch.setattr("etlantic.stores.delta.keyed._LISTED_ROWS", listed_rows)
    monkeypatch.setattr("etlantic.stores.delta.keyed.GROUP_ROWS", 3)

    def merged(*rows):
        load([{"id": id, "n": n} for id, n in rows], tmp_path, "merge")
        return {*deltalake.DeltaTable(tmp_path / "theirs").file_uris()}

    low = merged((1, 0), (2, 0), (3, 0))
    both = merged((3, 0), (7, 0), (8, 0), (9, 0))
    assert low < both
    assert merged((7, 1), (9, 1)) & both == low
    assert rows_at(tmp_path / "theirs") == [(1, 0), (2, 0), (3, 0), (7, 1), (8, 0), (9, 1)]


def test_tiny_files_do_not_pile_up(deltalake, tmp_path):
    for id in range(8):
        load([{"id": id}], tmp_path, "merge")
    for table in ("theirs", "_etlantic.db/runs"):
        assert len(deltalake.DeltaTable(tmp_path / table).file_uris()) == 2
        assert len(rows_at(tmp_path / table)) == 8
