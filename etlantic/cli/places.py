"""From `--input`, `--output`, `--option`, `--store` and `--incremental` to what a run reads and writes."""

from __future__ import annotations

import datetime as dt
import re
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from etlantic.cli.bindings import named
from etlantic.cli.targets import load_object
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.io.files.options import File, with_typed_options
from etlantic.io.source import Source
from etlantic.ir.definition import Definition
from etlantic.loads.incremental import Incremental
from etlantic.stores.table import Table

TABLE_OPTIONS = ("store", "kind", "key", "latest_by", "deleted_when", "audits", "push", "on_change")
INCREMENT_OPTIONS = ("initial", "lag", "name")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def places(definition: Definition, arguments: Namespace) -> tuple[dict[str, Any], dict[str, File | Table]]:
    ports = [port.name for port in definition.inputs]
    sources: dict[str, list[str]] = {}
    for pair in arguments.input:
        ((name, path),) = named("--input", [pair], ports, Code.BAD_INPUT).items()
        sources.setdefault(name, []).append(path)
    targets = named("--output", arguments.output, [port.name for port in definition.outputs], Code.BAD_ARGUMENT)
    if absent := [port.name for port in definition.inputs if not port.is_optional and port.name not in sources]:
        raise EtlanticError(
            Code.BAD_INPUT, f"`{definition.name}` also needs {' '.join(f'--input {name}=PATH' for name in absent)}."
        )
    if arguments.store and not any(
        path.startswith("table:") for path in (*chain(*sources.values()), *targets.values())
    ):
        raise EtlanticError(Code.BAD_ARGUMENT, "--store is for tables. Name one, as in --output table:NAME.")
    options = _options(arguments.option, {"input": sources, "output": targets})
    cursors = named(
        "--incremental", [each if "=" in each else f"{each}=" for each in arguments.incremental], ports, Code.BAD_INPUT
    )
    inputs: dict[str, Any] = {}
    for name, paths in sources.items():
        given = options["input", name]
        own = {key: given.pop(key) for key in INCREMENT_OPTIONS if key in given}
        if own and name not in cursors:
            raise EtlanticError(Code.BAD_ARGUMENT, f"The option {next(iter(own))!r} needs --incremental {name}=CURSOR.")
        store = None if arguments.database else arguments.store
        several = [
            _fetch(path.removeprefix("fetch:"), given)
            if re.fullmatch(r"fetch:.+|.+\.py:\w+", path)
            else _place(path, given, store)
            for path in paths
        ]
        if paths[1:] and not all(isinstance(place, File) and place.path != "-" for place in several):
            raise EtlanticError(Code.BAD_INPUT, f"--input names {name!r} twice, which only files allow. Give it once.")
        inputs[name] = several if paths[1:] else several[0]
        if name in cursors:
            lag = _lag(own["lag"]) if "lag" in own else None
            inputs[name] = Incremental(
                inputs[name], cursors[name] or None, own.get("initial"), lag, name=own.get("name")
            )
    return inputs, {name: _place(path, options["output", name], arguments.store) for name, path in targets.items()}


def _options(given: Sequence[str], sides: Mapping[str, Mapping[str, object]]) -> dict[tuple[str, str], dict[str, str]]:
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for option in given:
        key, sign, value = option.partition("=")
        port, _, name = key.rpartition(".")
        side, _, port = port.rpartition(":")
        meant = [label for label, ports in sides.items() if port in ports and side in ("", label)]
        if not sign or len(meant) != 1:
            both = " If an input and an output share the name, put input: or output: before it." if meant[1:] else ""
            advice = suggest(port, [name for ports in sides.values() for name in ports], "files")
            raise EtlanticError(Code.BAD_ARGUMENT, f"Write --option NAME.OPTION=VALUE.{both or ' ' + advice}")
        found[meant[0], port][name] = value
    return found


def _place(path: str, options: Mapping[str, str], store: str | None) -> File | Table:
    if not path.startswith("table:"):
        return with_typed_options(File(path), options)
    typed: dict[str, Any] = {"store": store}
    for name, text in options.items():
        if name not in TABLE_OPTIONS:
            advice = suggest(name, TABLE_OPTIONS, "options")
            raise EtlanticError(Code.BAD_ARGUMENT, f"There is no table option {name!r}. {advice}")
        typed[name] = text.split(",") if name == "key" else load_object(text) if name in ("audits", "push") else text
    return Table(path.removeprefix("table:"), **typed)


def _fetch(target: str, options: Mapping[str, str]) -> Source:
    from etlantic.blueprints import Fetch

    if not isinstance(fetch := load_object(target), Fetch):
        raise EtlanticError(Code.BAD_TARGET, f"{target} is no fetch. Name one that `@fetch` or `rest` has made.")
    return fetch.with_texts(options)


def _lag(text: str) -> Any:
    if not (found := re.fullmatch(rf"(\d{{1,6}}|\d+(?:\.\d+)?(?=$))([{''.join(_UNITS)}]?)", text)):
        raise EtlanticError(Code.BAD_ARGUMENT, "A lag is a number, or a time such as 90s, 15m, 1h, 2d or 1w.")
    if found[2]:
        return dt.timedelta(**{_UNITS[found[2]]: int(found[1])})
    return int(text) if text.isdecimal() else Decimal(text)


def check_report_path(report: str, outputs: Iterable[File]) -> None:
    saved = Path(report).resolve()
    if any(saved.is_relative_to(Path(file.path).resolve()) for file in outputs):
        raise EtlanticError(Code.BAD_ARGUMENT, "--report would go where an output goes. Give it a path of its own.")
