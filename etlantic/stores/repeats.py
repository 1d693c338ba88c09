"""A run whose id the ledger has already is not run again. Its report is made from the record."""

from __future__ import annotations

import json
from collections.abc import Mapping

from etlantic.errors import Code, EtlanticError
from etlantic.interface.store import Snapshot
from etlantic.io.check_report import CheckReport
from etlantic.runtime.report import OutputReport, RunReport
from etlantic.stores import ledger
from etlantic.stores.destination import TableDestination, run_type_of


def recorded_report(
    snapshot: Snapshot, run_id: str, job: str | None, places: Mapping[str, TableDestination]
) -> RunReport | None:
    """None if no run with this id has loaded any of these tables."""
    by_table = {run["table_name"]: run for run in ledger.rows_of(snapshot, ledger.RUNS, run_id=run_id).to_pylist()}
    runs = {name: by_table[place.identity] for name, place in places.items() if place.identity in by_table}
    if not runs:
        return None
    first = next(iter(runs.values()))
    if len(runs) < len(places) or any(run["job"] != job for run in runs.values()):
        message = f"Table {first['table_name']!r} was loaded under this run_id= by another job or with other tables."
        raise EtlanticError(Code.BAD_ARGUMENT, f"{message} Pass a new one.")
    counts = ("run_type", "inserted", "updated", "deleted")
    checks = (CheckReport(**check) for run in runs.values() for check in json.loads(run["checks"]))
    return RunReport(
        engine=first["engine"],
        engine_version="",
        started=first["started"],
        seconds=first["seconds"],
        inputs={},
        outputs={
            name: OutputReport(run["rows"], places[name].shown, **{count: run[count] for count in counts})
            for name, run in runs.items()
        },
        stages={},
        checks=tuple(dict.fromkeys(checks)),
        run_type=run_type_of(run["run_type"] for run in runs.values()),
        changed=any(run["changed"] for run in runs.values()),
        warnings=("A run with this id has committed, so nothing was read or written. This is its record.",),
        run_id=run_id,
    )
