"""The three workflows that DBOS knows, and how a run is put into the state."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from etlantic.playbooks.engine.execution import Execution, beginning
from etlantic.playbooks.engine.host import QUEUE_PREFIX, VERSION, Host, open_queue
from etlantic.playbooks.engine.journal import PART, RUN, TICK
from etlantic.playbooks.engine.results import Results
from etlantic.playbooks.engine.routing import Router
from etlantic.playbooks.engine.serializing import require_format
from etlantic.playbooks.engine.state import State
from etlantic.playbooks.engine.steps import run_part
from etlantic.playbooks.language.model import Playbook
from etlantic.playbooks.language.reading import from_document


def prepared(state: State, id: str, playbook: Playbook, workload: Mapping[str, Any]) -> dict[str, Any]:
    """What the workflow of a new run is given."""
    given = beginning(Results(state, id), id, playbook, workload, uuid.uuid4().hex)
    return {**given, "name": playbook.name, "clock": time.time()}


def enqueue(state: State, id: str, given: dict[str, Any]) -> None:
    open_queue(state, queue := QUEUE_PREFIX + id)
    options: Any = {"workflow_name": RUN, "workflow_id": id, "queue_name": queue, "app_version": VERSION}
    state.ask(lambda client: client.enqueue(options, given))


def _run(host: Host, given: dict[str, Any]) -> dict[str, Any]:
    with host.journal(given["run"], given["clock"]) as journal:
        return journal.end(Router(Execution(host.state, journal, given)).run())


def _part(host: Host, given: dict[str, Any]) -> dict[str, Any]:
    with host.journal(given["run"], given["clock"]) as journal:
        execution = Execution(host.state, journal, given)
        return journal.end(execution.results.pack(run_part(execution, given)))


def _tick(host: Host, due: str, schedule: dict[str, Any]) -> None:
    """A schedule's time has come. The run's id holds that time, so a repeat of this starts no second run."""
    require_format(schedule["format"], "The schedule")
    id, workload = f"{schedule['name']}@{due}", {**schedule["workload"], "scheduled_at": due}
    enqueue(host.state, id, prepared(host.state, id, from_document(schedule["document"]), workload))


WORKFLOWS: dict[str, Callable[..., Any]] = {RUN: _run, PART: _part, TICK: _tick}
