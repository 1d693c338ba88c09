"""How a `transform` task spells its inputs and outputs, and the files, tables and fetches that they stand for."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etlantic.errors import Code, EtlanticError
from etlantic.io.files import options as files
from etlantic.playbooks.keychain import conceal_password
from etlantic.playbooks.shapes import ANY, DURATION, MAPPING, TEXT, TEXTS, Shape, one_of, record, seconds
from etlantic.playbooks.tool import path_from
from etlantic.playbooks.tools.targets import find

if TYPE_CHECKING:
    from etlantic.stores.table import Table
    from etlantic.wire.plan import Plan

_INCREMENT = {"cursor": TEXT, "initial": ANY, "lag": {"type": ["number", "string"]}, "name": TEXT}
_INCREMENTAL = {"incremental": record(_INCREMENT, or_else=("boolean", "string")), **_INCREMENT}
_FILE = dict.fromkeys(files.OPTIONS, ANY)
_COLUMN = {"column": TEXT}
_AUDITS = {
    "unique": TEXTS,
    "row_count": record({"at_least": {"type": "integer"}, "at_most": {"type": "integer"}}),
    "between": record({**_COLUMN, "low": ANY, "high": ANY}, "column"),
    "one_of": record({**_COLUMN, "values": {"type": "array"}}, "column", "values"),
    "matches": record({**_COLUMN, "pattern": TEXT}, "column", "pattern"),
    "fresh": record({**_COLUMN, "within": DURATION}, "column", "within"),
    "that": record({"name": TEXT, "condition": TEXT}, "name", "condition"),
    "references": record({**_COLUMN, "table": TEXT, "store": TEXT, "path": TEXT, "other_column": TEXT}, "column"),
    "no_rows": record({"name": TEXT, "call": TEXT}, "name", "call"),
}
# Each form of a place, by the key that marks it.
INPUTS: dict[str, Shape] = {
    "path": record({"path": TEXTS, **_FILE, **_INCREMENTAL}),
    "table": record({"table": TEXT, "store": TEXT, **_INCREMENTAL}, "store"),
    "fetch": record({"fetch": TEXT, "args": MAPPING, **_INCREMENTAL}),
    "rows": record({"rows": ANY, "at": TEXT, **_FILE, **_INCREMENTAL}),
}
OUTPUTS: dict[str, Shape] = {
    "path": record({"path": TEXT, **_FILE}),
    "table": record(
        {
            "table": TEXT,
            "store": TEXT,
            "kind": one_of("table", "append", "merge", "tracked", "scd2"),
            "key": TEXTS,
            "latest_by": TEXT,
            "deleted_when": TEXT,
            "audits": {"type": ["array", "string"], "items": record(_AUDITS, or_else=("string",))},
            "push": record({"call": TEXT, "args": MAPPING}, "call", or_else=("string",)),
            "on_change": one_of("warn", "backfill"),
        },
        "store",
    ),
}
SIDES = {"inputs": INPUTS, "outputs": OUTPUTS}


def required_inputs(plan: Plan) -> list[str]:
    return [port.name for port in plan._definition.inputs if not port.is_optional]


def by_name(given: Any, plan: Plan, side: str, *, is_written: bool = True) -> Mapping[str, Any]:
    """A lone input or output needs no name. What `is_written` in the playbook may have a misspelt one."""
    names, forms = list(getattr(plan, side)), SIDES[side]
    if isinstance(given, dict) and (given.keys() <= set(names) or (is_written and not form_of(given, forms))):
        return given
    names = required_inputs(plan) or names if side == "inputs" else names
    if len(names) != 1:
        raise EtlanticError(Code.BAD_OPTION, f"The job has {', '.join(map(repr, names))}. Give each by its name.")
    return {next(iter(names)): given}


def form_of(place: Any, forms: Collection[str]) -> str | None:
    return next((form for form in forms if form in place), None) if isinstance(place, dict) else None


def file_at(path: str, place: Mapping[str, Any], folder: Path | None) -> files.File:
    options = {name: value for name, value in place.items() if name in _FILE and value is not None}
    return files.File(path_from(folder, path) if folder else path, **options)


def store_from(folder: Path, store: str) -> str:
    if (found := re.match(r"(duckdb|delta):(.*)", store, re.S)) or not re.match(r"[A-Za-z][\w+.-]+:", store):
        return f"{found[1]}:{path_from(folder, found[2])}" if found else path_from(folder, store)
    return conceal_password(store)


def table_at(place: Mapping[str, Any], folder: Path) -> Table:
    from etlantic.stores.table import Table

    said = {key: place[key] for key in ("kind", "key", "latest_by", "deleted_when", "on_change") if place.get(key)}
    if push := place.get("push"):
        push = push if isinstance(push, dict) else {"call": push}
        said["push"] = called(push["call"], push.get("args"), folder)
    audits = [given] if isinstance(given := place.get("audits") or [], str) else given
    checks = [check for audit in audits for check in _checks(audit, place, folder)]
    return Table(place["table"], store=store_from(folder, place["store"]), audits=checks, **said)


def called(target: str, args: Mapping[str, Any] | None, folder: Path) -> Any:
    """A fetch or a push of a blueprint, with its arguments."""
    if not callable(found := find(target, folder)):
        raise EtlanticError(Code.BAD_TARGET, f"{target} is not a fetch or a push of a blueprint.")
    return found(**args or {})


def increment_of(place: Mapping[str, Any]) -> dict[str, Any] | None:
    """The options of `et.Incremental`, which stand beside the source or under `incremental`."""
    said = place.get("incremental")
    inner = said if isinstance(said, dict) else {"cursor": said} if isinstance(said, str) else {}
    options = {key: value for key, value in {**place, **inner}.items() if key in _INCREMENT and value is not None}
    if isinstance(lag := options.get("lag"), str):
        if (length := seconds(lag)) is None:
            raise EtlanticError(Code.BAD_OPTION, "`lag` is a number, or a duration such as 90s, 15m, 1h or 2d.")
        options["lag"] = dt.timedelta(seconds=length) if lag[-1].isalpha() else Decimal(lag)
    return options if (options or said) and said is not False else None


def _checks(audit: str | Mapping[str, Any], table: Mapping[str, Any], folder: Path) -> list[Any]:
    from etlantic import checks

    if isinstance(audit, str):
        return list(found) if isinstance(found := find(audit, folder), list | tuple) else [found]
    made = []
    for name, said in audit.items():
        match name:
            case "unique":
                made.append(checks.unique(*([said] if isinstance(said, str) else said or ())))
            case "one_of":
                made.append(checks.one_of(said["column"], said["values"]))
            case "fresh":
                made.append(checks.fresh(said["column"], dt.timedelta(seconds=seconds(said["within"]) or 0)))
            case "no_rows":
                made.append(checks.no_rows(said["name"], find(said["call"], folder)))
            case "references" if "path" in said:
                made.append(
                    checks.references(said["column"], path_from(folder, said["path"]), said.get("other_column"))
                )
            case "references":
                other = table_at({"table": said.get("table"), "store": said.get("store", table["store"])}, folder)
                made.append(checks.references(said["column"], other, said.get("other_column")))
            case _:
                made.append(getattr(checks, name)(**said or {}))
    return made
