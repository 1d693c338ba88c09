"""Runs that workers start by the clock. DBOS's scheduler keeps the time."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import attrs
from croniter import croniter
from dbos import WorkflowSchedule

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.playbooks.engine.host import open_queue
from etlantic.playbooks.engine.journal import TICK
from etlantic.playbooks.engine.serializing import FORMAT
from etlantic.playbooks.engine.state import Location, State
from etlantic.playbooks.language.cron import problem_with
from etlantic.playbooks.language.loading import PlaybookOrPath
from etlantic.playbooks.runs import checked_id, checked_workload, loaded

_QUEUE = "schedules"


@attrs.frozen
class Scheduled:
    """A schedule in the state, and when it is next due."""

    name: str
    playbook: str
    cron: str
    timezone: str
    next: datetime


def schedule(
    playbook: PlaybookOrPath,
    workload: Mapping[str, Any] | None = None,
    *,
    cron: str | None = None,
    timezone: str | None = None,
    name: str | None = None,
    catch_up: bool = False,
    state: Location = None,
) -> list[Scheduled]:
    """Stores the playbook as it is now, under `cron`, or else under the schedules that it declares.

    One of the same name is replaced. With `catch_up`, the times that pass while no worker runs are made up for.
    """
    playbook, workload = loaded(playbook, workload), checked_workload(workload)
    base = name or playbook.name
    declared = {
        base if each.name == "0" else f"{base}.{each.name}": (each.cron, each.timezone, each.workload)
        for each in playbook.schedules
    }
    wanted = declared if cron is None else {base: (cron, None, {})}
    if not wanted:
        raise EtlanticError(Code.BAD_SCHEDULE, "The playbook has no `schedule`. Add one, or give a cron expression.")
    rows: list[Any] = []
    for key, (expression, zone, own) in wanted.items():
        _next_time(expression, zone := timezone or zone or "UTC")
        context = {"format": FORMAT, "name": checked_id(key), "group": base, "playbook": playbook.name}
        context |= {"document": playbook.document, "workload": {**own, **workload}}
        timing = {"schedule": expression, "cron_timezone": zone, "automatic_backfill": catch_up}
        rows.append({"schedule_name": key, "workflow_name": TICK, "queue_name": _QUEUE, "context": context, **timing})
    with State(state, create=True) as opened:
        open_queue(opened, _QUEUE)
        opened.ask(lambda client: client.apply_schedules(rows))
        for row in _rows(opened):
            if row["context"]["group"] == base and row["schedule_name"] not in wanted:
                _delete(opened, row["schedule_name"])
        return [_described(row) for row in _rows(opened) if row["schedule_name"] in wanted]


def list_schedules(*, state: Location = None) -> list[Scheduled]:
    """The state's schedules, by name."""
    with State(state, create=False) as opened:
        return list(map(_described, _rows(opened)))


def unschedule(name: str, *, state: Location = None) -> None:
    """Removes a schedule. The runs that it has started go on."""
    with State(state, create=False) as opened:
        if name not in (names := [row["schedule_name"] for row in _rows(opened)]):
            raise EtlanticError(
                Code.BAD_SCHEDULE, f"There is no schedule {name!r}. {suggest(name, names, 'schedules')}"
            )
        _delete(opened, name)


def _rows(state: State) -> list[WorkflowSchedule]:
    rows = state.ask(lambda client: client.list_schedules()) if state.exists else []
    return sorted(rows, key=lambda row: row["schedule_name"])


def _delete(state: State, name: str) -> None:
    state.ask(lambda client: client.delete_schedule(name))


def _described(row: WorkflowSchedule) -> Scheduled:
    cron, zone = row["schedule"], row["cron_timezone"] or "UTC"
    return Scheduled(row["schedule_name"], row["context"]["playbook"], cron, zone, _next_time(cron, zone))


def _next_time(cron: str, zone: str) -> datetime:
    try:
        now = datetime.now(ZoneInfo(zone))
    except (KeyError, ValueError, OSError):
        raise EtlanticError(Code.BAD_SCHEDULE, f"{zone!r} is not a time zone such as 'Europe/Paris'.") from None
    if message := problem_with(cron) if isinstance(cron, str) else "`cron` is text, as in '30 6 * * *'.":
        raise EtlanticError(Code.BAD_SCHEDULE, message)
    due: datetime = croniter(cron, now, second_at_beginning=True).get_next(datetime)
    return due
