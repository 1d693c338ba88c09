"""Holds what each `transform` task reads against the contracts of the tasks that wrote it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import attrs

from etlantic.analysis.conformity import match_input, under_own_names
from etlantic.analysis.dialect import PORTABLE
from etlantic.errors import Code, EtlanticError
from etlantic.interface.store import HISTORY
from etlantic.io.files.options import format_of
from etlantic.io.names import fold
from etlantic.ir.definition import InputPort, OutputPort
from etlantic.ir.relations import Source
from etlantic.ir.schema import Field, Schema
from etlantic.playbooks.language.model import Playbook, Step, Task
from etlantic.playbooks.shapes import is_template
from etlantic.playbooks.tools import places
from etlantic.playbooks.tools.transform import plan_named
from etlantic.types import model as t

_TEMPLATE = re.compile(r"\{\{\s*(.*?)\s*\}\}")


class _Use(NamedTuple):
    """A file or a table as one task reads or writes it."""

    step: Step
    task: Task
    port: Any
    place: dict[str, Any]
    # None for a file.
    store: str | None
    address: str


def unfit_contracts(playbook: Playbook) -> Iterator[EtlanticError]:
    writes = list(_uses(playbook, "outputs"))
    for read in _uses(playbook, "inputs"):
        for write in _last_before(read, [each for each in writes if _is_read_by(each, read)], playbook):
            for problem in _mismatches(write, read.port):
                message = (
                    f"The input {read.port.name!r} of the task {read.task.label!r} does not fit the output "
                    f"{write.port.name!r} of the task {write.task.label!r} (line {write.task.origin.line}): {problem}"
                )
                origin = read.task.place_of("inputs", read.port.name)
                yield EtlanticError(Code.UNFIT_TASKS, message + "." * (not message.endswith(("?", "."))), origin=origin)


def _uses(playbook: Playbook, side: str) -> Iterator[_Use]:
    for step, task in playbook.tasks():
        if task.kind != "transform" or is_template(job := task.written.get("job", "{{")):
            continue
        # The tool's own check says what is wrong with the task itself.
        with suppress(EtlanticError):
            plan = plan_named(job, playbook.folder)
            ports = {port.name: port for port in getattr(plan._definition, side)}
            for name, given in places.by_name(task.written.get(side, {}), plan, side).items():
                place = given if isinstance(given, dict) else {"path": given}
                store = _spelled(str(place.get("store")), playbook) if "table" in place else None
                named = place.get("table", place.get("path"))
                for address in named if isinstance(named, list) else [named]:
                    if name in ports and isinstance(address, str):
                        yield _Use(step, task, ports[name], place, store, _spelled(address, playbook))


def _spelled(text: str, playbook: Playbook) -> str:
    """In one form for all the ways to write one place. A template stands for itself, or for its workload's value."""

    def filled(found: re.Match[str]) -> str:
        value = playbook.workload.get(found[1].removeprefix("workload."))
        return value if isinstance(value, str) else f"{{{{{found[1].replace(' ', '')}}}}}"

    return os.path.normpath(playbook.folder / _TEMPLATE.sub(filled, text).removeprefix("duckdb:"))


def _is_read_by(write: _Use, read: _Use) -> bool:
    if read.store or write.store:
        return (read.store, read.address.lower()) == (write.store, write.address.lower())
    # The result of a transform has the path of each output.
    names = (write.step.name, write.task.label, *(["_prev"] if _is_just_before(write, read) else []))
    spelled = re.sub(r"\.(result|data)(?=\.outputs\.)", "", read.address)
    if any(spelled.endswith(f"{{{{{name}.outputs.{write.port.name}.path}}}}") for name in names):
        return True
    parts, pattern = write.address.split(os.sep), read.address.split(os.sep)
    is_in_folder = len(parts) > len(pattern) and format_of(read.address) is None
    return (len(parts) == len(pattern) or is_in_folder) and all(
        part == wanted or fnmatchcase(part, wanted) for part, wanted in zip(parts, pattern, strict=False)
    )


def _is_just_before(write: _Use, read: _Use) -> bool:
    return (write.task, read.task) in zip(read.step.tasks, read.step.tasks[1:], strict=False)


def _last_before(read: _Use, writes: list[_Use], playbook: Playbook) -> list[_Use]:
    """The writes that may come before the read, but for those that a later one always replaces."""

    def precedes(first: _Use, second: _Use) -> bool:
        if first.step is second.step:
            order = [*first.step.tasks, *first.step.compensate]
            return order.index(first.task) < order.index(second.task)
        return second.step.name in playbook.reachable_from(first.step.name) or second.step.name == playbook.final_step

    def is_replaced(write: _Use) -> bool:
        later = (each for each in earlier if each.address == write.address and precedes(write, each))
        return any(each.place.get("kind", "table") == "table" and not precedes(each, write) for each in later)

    earlier = [write for write in writes if precedes(write, read)]
    return [write for write in earlier if not is_replaced(write)]


def _mismatches(write: _Use, port: InputPort) -> list[str]:
    written: OutputPort = write.port
    contract, fields = port.source.schema, list(written.schema)
    fields += HISTORY if write.place.get("kind") == "scd2" else ()
    if write.store is None:
        fields = _as_in_a_file(fields, port, write.place.get("format") or format_of(write.address))
    try:
        given = under_own_names(Source(Schema(fields), ""), contract, port.terms, "It", PORTABLE)
        match_input(given.schema, contract, "It", PORTABLE)
    except EtlanticError as failure:
        return failure.message.split("\n  - ")[1:] or [failure.message]
    return []


def _as_in_a_file(fields: list[Field], port: InputPort, format: str | None) -> list[Field]:
    """In a file a name may be spelled another way, any cell of text reads as a string, and JSON may leave nulls out."""
    wanted = {fold(field.name): field for field in port.source.schema}
    is_text = format in ("csv", "tsv", "json", "jsonl")
    found = []
    for field in fields:
        own = wanted.pop(fold(field.name), field)
        found.append(
            attrs.evolve(field, name=own.name, type=t.String if is_text and own.type is t.String else field.type)
        )
    return [*found, *(field for field in wanted.values() if field.nullable and format in ("json", "jsonl"))]
