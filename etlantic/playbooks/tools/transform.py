"""`transform`: `et.materialize`, under the task's key, so that it takes effect once."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

import etlantic as et
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.io.entrance import as_source
from etlantic.playbooks.keychain import hidden
from etlantic.playbooks.shapes import ANY, FLAG, MAPPING, TEXT, Shape, departures, has_template, is_template
from etlantic.playbooks.tool import Context, Outcome, Problem, Tool
from etlantic.playbooks.tools import places
from etlantic.playbooks.tools.artifact import is_artifact, verified
from etlantic.playbooks.tools.rows import write_rows
from etlantic.playbooks.tools.targets import find
from etlantic.scratch.work_folders import WorkFolder, remove_abandoned

if TYPE_CHECKING:
    from etlantic.ir.definition import InputPort
    from etlantic.ir.schema import Schema

_SCRATCH = "etlantic-rows-"
_COUNTS = ("rows", "inserted", "updated", "deleted")


class TransformTool(Tool):
    options = {
        "job": TEXT,
        "inputs": ANY,
        "outputs": ANY,
        "params": MAPPING,
        "engine": TEXT,
        "timezone": TEXT,
        "backfill": FLAG,
    }
    required = (("job",), ("outputs",))

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        from etlantic.loads.materializing import observed
        from etlantic.runtime.stages import COMMITTING

        plan = plan_named(options["job"], context.folder)
        is_written = isinstance(written := context.written.get("inputs"), dict)
        given = places.by_name(options.get("inputs", {}), plan, "inputs", is_written=is_written)
        written = places.by_name(written, plan, "inputs") if is_written else {}
        outputs = places.by_name(options["outputs"], plan, "outputs")
        ports = {port.name: port for port in plan._definition.inputs}
        with closing(_Inputs(context, written)) as inputs:
            report = observed(
                lambda stage, _: context.begin_commit() if stage == COMMITTING else context.stop_if_late(),
                plan,
                {name: inputs.source(place, ports[name]) if name in ports else place for name, place in given.items()},
                {name: _destination(name, place, context.folder) for name, place in outputs.items()},
                params=_parameters(plan, options.get("params", {}), options.get("timezone", "UTC")),
                engine=options.get("engine"),
                timezone=options.get("timezone"),
                backfill=options.get("backfill", False),
                run_id=context.key,
            )
        return Outcome(_summary(report))

    def check(self, options: Mapping[str, Any], folder: Path) -> Iterator[Problem]:
        if is_template(job := options.get("job", "{{")):
            return
        try:
            plan = plan_named(job, folder)
            if not has_template(engine := options.get("engine")) and engine:
                et.compile(plan, engine)
        except EtlanticError as failure:
            yield ("job" if failure.code != Code.UNKNOWN_ENGINE else "engine",), failure.message
            return
        for side in places.SIDES:
            if not is_template(options.get(side)):
                yield from _side_problems(side, options.get(side, {}), plan, folder)
        if isinstance(params := options.get("params", {}), dict):
            yield from _parameter_problems(plan, params)


def plan_named(job: str, folder: Path) -> et.Plan:
    from etlantic.authoring.running import plan_of
    from etlantic.loads.materializing import copying

    if not job.lower().endswith(".json"):
        return plan_of(copying(found) if isinstance(found := find(job, folder), type) else found)
    if not (folder / job).is_file():
        raise EtlanticError(Code.BAD_TARGET, f"There is no file {job} in {folder}.")
    return et.load_plan(folder / job)


class _Inputs:
    """Makes sources, and keeps the files that hold the rows of results until the run is over."""

    def __init__(self, context: Context, written: Mapping[str, Any]) -> None:
        self._context, self._written = context, written
        self._scratch: WorkFolder | None = None

    def close(self) -> None:
        if self._scratch:
            self._scratch.remove()

    def source(self, given: Any, port: InputPort) -> Any:
        context, place = self._context, self._place(given, port.name)
        form = _checked_form(place, port.name, places.INPUTS)
        # Earlier runs are known by what the playbook says, so that its folder may move.
        origin = None
        if form == "table":
            source: Any = places.table_at(place, context.folder)
        elif form == "fetch":
            source = places.called(place["fetch"], place.get("args"), context.folder)
        elif form == "path":
            paths = place["path"] if isinstance(place["path"], list) else [place["path"]]
            listed = ([places.file_at(path, place, at) for path in paths] for at in (context.folder, None))
            source, spelled = (files[0] if len(files) == 1 else files for files in listed)
            origin = as_source(spelled).origin
        else:
            source, origin = self._rows(place, port), "rows"
        if (increment := places.increment_of(place)) is None:
            return source
        if form == "rows" and "cursor" not in increment:
            raise EtlanticError(Code.BAD_INCREMENT, f"The rows of {port.name!r} need a `cursor` to be incremental.")
        return et.Incremental(source, **{"name": origin, **increment})

    def _place(self, given: Any, name: str) -> dict[str, Any]:
        """What a template gave may be data, which must not choose a function to call."""
        if isinstance(self._written.get(name), dict):
            return dict(given)
        if isinstance(given, str) or (isinstance(given, list) and given and isinstance(given[0], str)):
            return {"path": given}
        form = places.form_of(given, ("path", "table"))
        is_place = form and not any(departures(given, places.INPUTS[form], ()))
        return given if is_place else {"rows": given}

    def _rows(self, place: Mapping[str, Any], port: InputPort) -> Any:
        if self._scratch is None:
            remove_abandoned(Path(tempfile.gettempdir()), _SCRATCH)
            self._scratch = WorkFolder.create(Path(tempfile.gettempdir()), _SCRATCH)
        folder, rows = Path(tempfile.mkdtemp(dir=self._scratch.path)), place["rows"]
        if is_artifact(rows) and not rows["ref"].lower().endswith(".json"):
            (file := folder / os.path.basename(rows["ref"])).write_bytes(verified(rows, self._context))
            return places.file_at(str(file), place, None)
        has_rows = write_rows(rows, place.get("at"), port, self._context, file := folder / "rows.jsonl")
        return places.file_at(str(file), place, None) if has_rows else []


def _checked_form(place: Any, name: str, forms: Mapping[str, Shape]) -> str:
    for _, problem in _place_departures(place, (name,), forms, templates=False):
        raise EtlanticError(Code.BAD_OPTION, problem)
    return places.form_of(place, forms) or ""


def _place_departures(
    place: Any, path: tuple[str, ...], forms: Mapping[str, Shape], *, templates: bool
) -> Iterator[Problem]:
    if form := places.form_of(place, forms):
        yield from departures(place, forms[form], path, templates=templates)
        if place[form] is None and form != "rows":
            yield path, f"`{form}` has no value."
    else:
        yield path, f"`{path[-1]}` is a path, or a mapping with one of the keys {', '.join(forms)}."


def _destination(name: str, given: Any, folder: Path) -> Any:
    place = {"path": given} if isinstance(given, str) else given
    if _checked_form(place, name, places.OUTPUTS) == "table":
        return places.table_at(place, folder)
    return places.file_at(place["path"], place, folder)


def _parameters(plan: et.Plan, given: Mapping[str, Any], zone: str) -> dict[str, Any]:
    """JSON has no dates and no decimals, so each value is read as it would be from a file."""
    from etlantic.io.files.text.cells import parse_json, read_value
    from etlantic.io.files.text.spelling import Spelling
    from etlantic.types.values import Misfit

    values = dict(given)
    for port in (port for port in plan._definition.parameters if port.name in given):
        declared, value = port.ref.type, given[port.name]
        is_zoned = any(getattr(part, "zone", None) for part in declared.parts())
        try:
            spelling = Spelling(et.File("-", time_zone=zone if is_zoned else None))
            typed = read_value(parse_json(json.dumps(value)), declared, spelling)
        except Misfit as misfit:
            message = f"The value of parameter {port.name!r} is not a {declared}: {misfit}."
            raise EtlanticError(Code.BAD_PARAMETER, message) from None
        values[port.name] = typed if hidden(value) == value else et.SecretValue(typed)
    return values


def _summary(report: et.RunReport) -> dict[str, Any]:
    """It has no times, so a task that is run again after a crash gives what it would have given."""
    outputs = {name: attrs.asdict(output) for name, output in report.outputs.items()}
    return {
        **{count: sum(output[count] or 0 for output in outputs.values()) for count in _COUNTS},
        "outputs": outputs,
        "checks": list(map(attrs.asdict, report.checks)),
        **{name: getattr(report, name) for name in ("run_type", "changed", "warnings", "pushed", "queued", "rejected")},
    }


def _side_problems(side: str, written: Any, plan: et.Plan, folder: Path) -> Iterator[Problem]:
    schemas, noun = getattr(plan, side), side.removesuffix("s")
    try:
        given = places.by_name(written, plan, side)
    except EtlanticError as failure:
        yield (side,), failure.message
        return
    for name in (name for name in places.required_inputs(plan) if side == "inputs" and name not in given):
        yield (side,), f"The job {plan.name} also needs the input {name!r}."
    for name, place in given.items():
        path = (side, name) if given is written else (side,)
        if name not in schemas:
            yield path, f"The job {plan.name} has no {noun} {name!r}. {suggest(name, schemas, side)}"
        elif not (isinstance(place, str) or (side == "inputs" and isinstance(place, list))):
            problems = list(_place_departures(place, path, places.SIDES[side], templates=True))
            yield from problems or _place_problems(place, path, schemas[name], folder)


def _place_problems(place: dict[str, Any], path: tuple[str, ...], schema: Schema, folder: Path) -> Iterator[Problem]:
    """Builds as much of a place as has no template in it, and holds the columns that it names against the contract."""
    from etlantic.interface.store import HISTORY
    from etlantic.ir.states import flattened

    columns = schema.names
    increment = place["incremental"] if isinstance(place.get("incremental"), dict) else {}
    for key in ("key", "latest_by", "deleted_when", "partition_by", "cursor", "incremental"):
        said = increment.get("cursor") if key == "incremental" and increment else place.get(key)
        for column in said if isinstance(said, list) else [said]:
            if isinstance(column, str) and not is_template(column) and column.lower() not in map(str.lower, columns):
                yield (*path, key), f"The contract has no column {column!r}. {suggest(column, columns)}"
    audits = listed if isinstance(listed := place.get("audits"), list) else []
    history = HISTORY if place.get("kind") == "scd2" or is_template(place.get("kind")) else ()
    stored = {field.name.lower() for field in (*schema, *flattened(schema), *history)}
    for index, audit in enumerate(audits):
        if isinstance(audit, dict) and has_template(audit.get("that")):
            yield (*path, "audits", index), "`that` is SQL, and takes no template. Use `between` or `one_of`."
        for column in _audited_columns(audit):
            if column.strip("`").partition(".")[0].lower() not in stored and column.strip("`").lower() not in stored:
                yield (*path, "audits", index), f"The table has no column {column!r}. {suggest(column, columns)}"
    known = {key: value for key, value in place.items() if not has_template(value)}
    try:
        places.increment_of(known)
        if "fetch" in known:
            places.called(known["fetch"], known.get("args"), folder) if known == place else find(known["fetch"], folder)
        elif "table" in place and place.keys() - known.keys() <= {"table", "store", "audits", "push"}:
            spelled = known.get("audits", [audit for audit in audits if not has_template(audit)])
            places.table_at({"table": "table", "store": "store", **known, "audits": spelled}, folder)
        elif "table" not in place:
            places.file_at("-", known, None)
    except EtlanticError as failure:
        yield path, failure.message
    except TypeError as failure:
        yield path, f"{failure}."


def _audited_columns(audit: Any) -> Iterator[str]:
    for said in audit.values() if isinstance(audit, dict) else ():
        named = said.get("column") if isinstance(said, dict) else said
        listed = named if isinstance(named, list) else [named]
        yield from (column for column in listed if isinstance(column, str) and not is_template(column))


def _parameter_problems(plan: et.Plan, params: Mapping[str, Any]) -> Iterator[Problem]:
    ports = {port.name: port for port in plan._definition.parameters}
    for name in (name for name, port in ports.items() if port.default is None and name not in params):
        yield ("params",), f"The job {plan.name} also needs the parameter {name!r}."
    for name, value in params.items():
        if name not in ports:
            yield ("params", name), f"The job has no parameter {name!r}. {suggest(name, ports, 'parameters')}"
        elif not has_template(value):
            try:
                _parameters(plan, {name: value}, "UTC")
            except EtlanticError as failure:
                yield ("params", name), failure.message
