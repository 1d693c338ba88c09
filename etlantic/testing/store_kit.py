"""The kit that every store passes. It makes tables whose names start with `kit`, so give it a store of its own."""

from __future__ import annotations

import datetime as dt
import random
import uuid
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Annotated, Any

import attrs

from etlantic.authoring.running import frame
from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.interface.store import HISTORY, KINDS
from etlantic.loads.incremental import Incremental
from etlantic.loads.materializing import materialize, write
from etlantic.stores.discovery import store_at
from etlantic.stores.outbox.outbox import Outbox
from etlantic.stores.table import Table
from etlantic.testing.outbox_kit import Mirror
from etlantic.testing.table_model import Record, RefusedKey, TableModel, contents
from etlantic.types.parsing import parse_type

_NAN, _INFINITY = float("nan"), float("inf")
_TEXTS = ["", "a", "A", "a ", "é😀", "'); DROP TABLE kit; --", '"\\{,}\n', "NULL"]
_VALUES: dict[str, list[Any]] = {
    "boolean": [True, False],
    "tinyint": [-128, 127],
    "smallint": [-32768, 32767],
    "int": [-(2**31), 2**31 - 1],
    "bigint": [-(2**63), 2**63 - 1],
    "float": [1.5, -0.0, _NAN, -_INFINITY],
    "double": [0.1, 5e-324, -0.0, _NAN, _INFINITY],
    "decimal(5,2)": [Decimal(text) for text in ("-999.99", "0.00", "0.01", "100.00")],
    "decimal(38,18)": [Decimal(text) for text in ("9" * 20 + "." + "9" * 18, "-1E-18", "10000." + "0" * 17 + "1")],
    "decimal(38,0)": [Decimal(10**37), Decimal(1 - 10**38), Decimal(10000)],
    "string": _TEXTS,
    "binary": [b"", b"\0\xff"],
    "date": [dt.date.min, dt.date(1582, 10, 10), dt.date.max],
    "time": [dt.time.min, dt.time.max],
    "timestamp_ntz": [dt.datetime.min, dt.datetime(1969, 12, 31, 23, 59, 59, 999999), dt.datetime.max],
    "timestamp": [dt.datetime(2024, 3, 31, 1, 30, 0, 1, dt.UTC), dt.datetime(1, 1, 2, tzinfo=dt.UTC)],
    "interval day to second": [dt.timedelta(days=-400, microseconds=1), dt.timedelta(hours=25)],
    "array<string>": [[], [None], _TEXTS],
    "array<double>": [[_NAN, None], [1.0]],
    "array<decimal(5,2)>": [[Decimal("1.50"), None]],
    "array<array<int>>": [[[1], [], None, [2, None]]],
    "map<string,int>": [{}, {"a": 1, "b": None}],
    "struct<`a b`:int,c:array<date>>": [{"a b": None, "c": None}, {"a b": 1, "c": [dt.date.max]}],
}
_HOSTILE = ['x"; DROP TABLE kit; --', "../../x", "a.b.csv", "%41 é/?#*", "$1 `y` 'z'"]


class StoreDiffers(AssertionError):
    pass


def _require(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise StoreDiffers(f"{what}: found {found!r}, wanted {wanted!r}")


def _name() -> str:
    return f"kit_{uuid.uuid4().hex[:12]}"


def _rows(table: Table, engine: str | None) -> list[Record]:
    return list(frame(table, engine=engine).toArrow().to_pylist())


def _all_types(store: str, engine: str | None) -> tuple[Frame, list[str]]:
    """Rows with a column of each type that the store holds, and the types that it refuses."""
    held: dict[str, tuple[str, list[Any]]] = {}
    refused = []
    for declared, values in _VALUES.items():
        try:
            one = frame([], f"v {declared}")._relation.schema
            Table("kit", store=store)._store.check(Table("kit")._name, one)  # type: ignore[union-attr]
            held[f"c{len(held)}"] = declared, values
        except EtlanticError as error:
            _require(error.code, Code.BAD_TABLE, f"The refusal of {declared}")
            refused.append(declared)
    rows = [
        {"id": at} | {name: values[at] if at < len(values) else None for name, (_, values) in held.items()}
        for at in range(len(_TEXTS) + 1)
    ]
    given = frame(
        rows, ", ".join(["id bigint", *(f"{name} {declared}" for name, (declared, _) in held.items())]), engine=engine
    )
    return given, refused


def every_type(store: str, engine: str | None = None) -> list[str]:
    """Each type comes back as it went in and counts as unchanged, or is refused. Gives those that are refused."""
    given, refused = _all_types(store, engine)
    for kind in KINDS:
        table = Table(_name(), store=store, kind=kind, key=() if kind in ("table", "append") else "id")
        for _ in range(1 if kind == "append" else 2):
            write({"rows": given}, {"rows": table})
        found = frame(table, engine=engine).select(given.columns).orderBy("id")
        _require(found.dtypes, given.dtypes, f"The types of a table of kind {kind}")
        for (name, declared), ours, theirs in zip(given.dtypes, found.toArrow(), given.toArrow(), strict=True):
            _require(repr(ours.to_pylist()), repr(theirs.to_pylist()), f"The values of {name}, {declared}, in {kind}")
    return refused


def hostile_names(store: str, engine: str | None = None) -> None:
    """Names and values stay data."""
    for name in _HOSTILE:
        table = Table(f"{_name()}{name}", store=store, kind="merge", key=name)
        for value in ("a", "b"):
            rows = [{name: text, **dict.fromkeys(set(_HOSTILE) - {name}, value)} for text in _TEXTS]
            write({"rows": frame(rows, engine=engine)}, {"rows": table})
        _require(contents(_rows(table, engine), _HOSTILE), contents(rows, _HOSTILE), f"The table {name!r}")


def all_or_nothing(store: str, engine: str | None = None) -> None:
    """A run that fails at its last table leaves the earlier ones as they were, columns included."""
    old, new = Table(_name(), store=store), Table(_name(), store=store)
    write({"old": frame([{"id": 1}], engine=engine)}, {"old": old})
    twice = frame([{"id": 2, "more": "x"}] * 2, engine=engine)
    keyed = {kind: Table(_name(), store=store, kind=kind, key="id", latest_by="more") for kind in ("merge", "scd2")}
    places = {"old": old, "new": new, **keyed, "last": Table(_name(), store=store, kind="merge", key="id")}
    _require(_code_of(lambda: write(dict.fromkeys(places, twice), places)), Code.BAD_KEY, "A repeated key")
    _require(_rows(old, engine), [{"id": 1}], "A table after a failed run")
    _require(_code_of(lambda: _rows(new, engine)), Code.BAD_INPUT, "Reading what a failed run would have created")


def _code_of(action: Callable[[], object]) -> str | None:
    try:
        action()
    except EtlanticError as error:
        return error.code
    return None


@cache
def _contract(columns: tuple[tuple[str, str], ...]) -> type:
    fields = {name: attrs.field(type=Annotated[Any, parse_type(declared)] | None) for name, declared in columns}  # type: ignore[call-overload]
    return attrs.make_class("Kit", fields)


def _sources(draw: random.Random, model: TableModel) -> Iterator[tuple[dict[str, str], list[Record]]]:
    """Each run's columns and rows: new ones, late and tied ones, and those of earlier runs again."""
    columns = {"id": "int", "at": "bigint", "text": "string", "gone": "boolean", "x": "float"}
    choices: dict[str, Sequence[Any]] = {
        "text": _TEXTS[:4],
        "gone": [False, False, True],
        "x": [1.5, _NAN],
        "tags": [[], ["a", None]],
    }
    earlier: list[Record] = []
    for now in range(3, 3 + draw.randint(3, 6)):
        if (change := draw.random()) < 0.25:
            columns = columns | draw.choice([{"id": "bigint"}, {"x": "double"}, {"tags": "array<string>"}])
        elif change < 0.35 and not (model.kind == "append" and model.lag is not None):
            columns = {name: declared for name, declared in columns.items() if name != "text"}
        rows = [row for row in earlier if draw.random() < 0.6]
        for _ in range(draw.choice([0, 1, 3, 5])):
            row: Record = {"id": draw.randrange(5), "at": now - draw.choice([0, 0, 1, 2, 3])}
            row |= {name: draw.choice([None, *choices[name]]) for name in columns if name in choices}
            rows += [row | ({draw.choice(["id", "at"]): None} if draw.random() < 0.06 else {})] * draw.choice(
                [1, 1, 1, 2]
            )
        earlier = rows = [{name: row.get(name) for name in columns} for row in rows]
        if model.kind in ("merge", "scd2") and not model.latest_by and draw.random() < 0.9:
            rows = list({row["id"]: row for row in rows}.values())
        yield columns, [] if draw.random() < 0.15 else rows


def random_loads(store: str, seed: int, engine: str | None = None) -> None:
    """One seeded sequence of loads gives the model's rows and counts after each."""
    draw, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    options: dict[str, Any] = {}
    if kind in ("merge", "scd2"):
        options = {"latest_by": draw.choice([None, "at", "at"]), "deleted_when": draw.choice([None, "gone"])}
    model = TableModel(kind, **options, lag=None if kind == "table" else draw.choice([None, 0, 2]))
    table = Table(_name(), store=store, kind=kind, key=() if kind in ("table", "append") else "id", **options)
    for number, (columns, rows) in enumerate(_sources(draw, model)):
        backfill, what = draw.random() < 0.15, f"Seed {seed}, run {number} of kind {kind}"
        source = rows if model.lag is None else Incremental(rows, "at", lag=model.lag)
        try:
            wanted: object = model.load(rows, list(columns), backfill=backfill)
        except RefusedKey:
            wanted = Code.BAD_KEY
        try:
            report = materialize(_contract(tuple(columns.items())), source, table, engine=engine, backfill=backfill)
            output = report.outputs["result"]
            _require(
                (output.inserted, output.updated, output.deleted), wanted, f"{what}, inserted, updated and deleted"
            )
        except EtlanticError as error:
            if error.code != wanted:
                raise StoreDiffers(f"{what}: {error}") from error
        if model.columns:
            names = [*model.columns, *(["is_current"] if kind == "scd2" else [])]
            _require(contents(_rows(table, engine), names), contents(model.rows, names), what)


def pushed_types(store: str, engine: str | None = None) -> None:
    """A push gets each value exactly as the table has it, in inserts, updates and deletes."""
    given, mirror = _all_types(store, engine)[0], Mirror()
    table = Table(_name(), store=store, kind="scd2", key="id", push=mirror)
    shifted = given.withColumn("id", given["id"] + 1)
    for rows in (given, shifted):
        write({"rows": rows}, {"rows": table})
    old, new = (rows.orderBy("id").toArrow().to_pylist(maps_as_pydicts="strict") for rows in (given, shifted))
    wanted = [*old, old[0], *new, *old[1:]]
    received = sorted(mirror.received, key=lambda row: row["_id"])
    for found, row in zip([*received, *(r["_before"] for r in received if "_before" in r)], wanted, strict=True):
        for name, value in row.items():
            # UTC has more than one name.
            same = str if isinstance(value, dt.datetime) else repr
            _require(same(found[name]), same(value), f"The {name} of the {found.get('_change', 'old row')}")


def random_pushes(store: str, seed: int, engine: str | None = None) -> None:
    """In a seeded sequence of loads, a push is added at some point and then often left out. It misses no change."""
    draw, kind, mirror = random.Random(seed), KINDS[seed % len(KINDS)], Mirror(seed)
    options = {"latest_by": "at", "deleted_when": "gone"} if kind in ("merge", "scd2") else {}
    table = Table(_name(), store=store, kind=kind, key=() if kind in ("table", "append") else "id", **options)  # type: ignore[arg-type]
    pushed, runs = attrs.evolve(table, push=mirror), list(_sources(draw, TableModel(kind, **options)))  # type: ignore[arg-type]
    first = draw.randrange(3)
    for number, (columns, rows) in enumerate([*runs, (runs[-1][0], [{**dict.fromkeys(runs[-1][0]), "id": 0}])]):
        mirror.is_failing = number < len(runs)
        place = pushed if number in (first, len(runs)) or (number > first and draw.random() < 0.5) else table
        try:
            materialize(_contract(tuple(columns.items())), rows, place, engine=engine, backfill=draw.random() < 0.2)
        except EtlanticError as error:
            _require(error.code, Code.BAD_KEY, f"Seed {seed}, run {number}: {error}")
    current = [row for row in _rows(table, engine) if row.get("is_current", True)]
    own = [{name: value for name, value in row.items() if name not in HISTORY.names} for row in current]
    _require(mirror.difference(own, "id" if options else None), None, f"Seed {seed}, a push of kind {kind}")
    _require(list(Outbox(table).rows()), [], f"Seed {seed}, what is left in the outbox")


def check_store(store: str, *, engine: str | None = None, sequences: int = 25) -> list[str]:
    """Raises an `AssertionError` at the first difference. Gives the types that the store refuses."""
    hostile_names(store, engine)
    all_or_nothing(store, engine)
    for seed in range(sequences):
        random_loads(store, seed, engine)
    if store_at(store).has_outboxes:
        pushed_types(store, engine)
        for seed in range(sequences):
            random_pushes(store, seed, engine)
    return every_type(store, engine)
