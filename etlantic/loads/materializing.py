"""`et.materialize` and `et.write`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from etlantic.authoring.frame_source import source_for
from etlantic.authoring.ports import Input, Output
from etlantic.authoring.running import plan_of
from etlantic.authoring.transformation import Transformation, transformation
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.facade.frame import Frame
from etlantic.interface.discovery import Engine
from etlantic.io.destination import Destination
from etlantic.io.entrance import as_destination
from etlantic.io.files.options import File
from etlantic.stores.table import Table
from etlantic.wire.plan import Plan

if TYPE_CHECKING:
    from etlantic.runtime.report import RunReport
    from etlantic.runtime.stages import Observer

Place = str | os.PathLike[str] | File | Table | Destination


def materialize(
    job: Transformation | Plan | type,
    inputs: Any,
    outputs: Mapping[str, Place] | Place,
    *,
    params: Mapping[str, Any] | None = None,
    engine: Engine | None = None,
    connection: Any = None,
    timezone: str | None = None,
    backfill: bool = False,
    run_id: str | None = None,
) -> RunReport:
    """Runs a job to its tables and files, all of them or none. A contract in place of a job makes a typed copy.

    A lone input or output needs no dict. `backfill` reads incremental inputs from their start, and replaces the rows.
    If a run with this `run_id` has committed to these tables, nothing is run again.
    """
    return observed(None, job, inputs, outputs, params, engine, connection, timezone, backfill, run_id)


def observed(
    observer: Observer | None,
    job: Transformation | Plan | type,
    inputs: Any,
    outputs: Mapping[str, Place] | Place,
    params: Mapping[str, Any] | None = None,
    engine: Engine | None = None,
    connection: Any = None,
    timezone: str | None = None,
    backfill: bool = False,
    run_id: str | None = None,
) -> RunReport:
    """`materialize`, which tells `observer` of each stage before it begins."""
    from etlantic.loads.delivery import deliver_job
    from etlantic.runtime.run import Job

    if not isinstance(params, Mapping | None):
        raise EtlanticError(Code.BAD_PARAMETER, "params= is a dict from each parameter's name to its value.")
    if run_id is not None and not (isinstance(run_id, str) and run_id and run_id.isprintable()):
        raise EtlanticError(Code.BAD_ARGUMENT, "run_id= is printable text that is not empty.")
    plan = plan_of(copying(job) if isinstance(job, type) else job)
    required = [port.name for port in plan._definition.inputs if not port.is_optional]
    given = _by_name(inputs, required or list(plan.inputs), "inputs", Code.BAD_INPUT)
    sources = {name: source_for(data) for name, data in given.items()}
    places = _places(_by_name(outputs, list(plan.outputs), "outputs", Code.BAD_ARGUMENT), list(plan.outputs))
    whole = Job(plan._definition, sources, params or {}, engine, connection, timezone)
    return deliver_job(plan, whole, places, backfill=backfill, run_id=run_id, observer=observer)


def write(outputs: Mapping[str, Frame], destinations: Mapping[str, Place]) -> dict[str, int]:
    """Writes each named output to its path or table, and gives the number of rows in each. A file is replaced.

    Nothing appears until all of them are complete, so after a failure the old ones are as they were.
    """
    from etlantic.loads.delivery import deliver_datasets

    if not (isinstance(outputs, Mapping) and isinstance(destinations, Mapping)):
        raise EtlanticError(Code.BAD_ARGUMENT, "Pass the outputs of et.run, then a dict from their names to paths.")
    places = _places(destinations, [name for name, output in outputs.items() if isinstance(output, Frame)])
    report = deliver_datasets({name: outputs[name]._dataset() for name in places}, places)
    # There is no report to say so.
    for warning in report.warnings if report.queued or report.rejected else ():
        warnings.warn(warning, stacklevel=2)
    return {name: output.rows for name, output in report.outputs.items()}


def _places(given: Mapping[str, Place], outputs: Sequence[str]) -> dict[str, Destination | Table]:
    for name in given:
        if name not in outputs:
            advice = suggest(str(name), outputs, "outputs")
            raise EtlanticError(Code.BAD_ARGUMENT, f"There is no output {name!r}. {advice}")
    return {name: place if isinstance(place, Table) else as_destination(place) for name, place in given.items()}


def _by_name(given: Any, names: Sequence[str], what: str, code: Code) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if len(names) != 1:
        raise EtlanticError(code, f"This job's {what} are {', '.join(map(repr, names))}. Pass them in a dict, by name.")
    return {names[0]: given}


def copying(contract: type) -> Transformation:
    def copy(rows: Any) -> Any:
        return rows

    copy.__annotations__ = {"rows": Input[contract], "return": Output[contract]}  # type: ignore[valid-type]
    copy.__name__ = f"copy_{contract.__name__}"
    return transformation(copy)
