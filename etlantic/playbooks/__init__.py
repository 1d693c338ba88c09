"""Durable workflows, written in YAML. Installed with `etlantic[playbooks]`."""

from importlib import import_module
from typing import TYPE_CHECKING

from etlantic.interface.discovery import missing_engine

if TYPE_CHECKING:
    from etlantic.playbooks.language.loading import check, load
    from etlantic.playbooks.runs import (
        cancel,
        events,
        follow,
        list_runs,
        playbook_of,
        result,
        run,
        signal,
        status,
        submit,
        worker,
    )
    from etlantic.playbooks.schedules import Scheduled, list_schedules, schedule, unschedule
    from etlantic.playbooks.summaries import Run
    from etlantic.playbooks.views.graph import graph
    from etlantic.playbooks.views.page import page

# Checking a playbook does not wait for DBOS.
_WHEN_USED = {
    "language.loading": "check load",
    "runs": "cancel events follow list_runs playbook_of result run signal status submit worker",
    "schedules": "Scheduled list_schedules schedule unschedule",
    "summaries": "Run",
    "views.graph": "graph",
    "views.page": "page",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _WHEN_USED.items():
            if name in names.split():
                try:
                    return getattr(import_module(f"{__name__}.{module}"), name)
                except ModuleNotFoundError as missing:
                    needed = "dbos", "jinja2", "sqlalchemy", "yaml", "croniter"
                    raise missing_engine("playbooks", missing, *needed, kind="package") from None
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Run",
    "Scheduled",
    "cancel",
    "check",
    "events",
    "follow",
    "graph",
    "list_runs",
    "list_schedules",
    "load",
    "page",
    "playbook_of",
    "result",
    "run",
    "schedule",
    "signal",
    "status",
    "submit",
    "unschedule",
    "worker",
]
