"""Starts runs, looks at them, signals and cancels them."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dbos import WorkflowStatus

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine import driving, signals
from etlantic.playbooks.engine.host import QUEUE_PREFIX
from etlantic.playbooks.engine.journal import RUN, Event, stored_error
from etlantic.playbooks.engine.liveness import is_alive
from etlantic.playbooks.engine.log import Log
from etlantic.playbooks.engine.results import Results, encoded
from etlantic.playbooks.engine.serializing import require_format
from etlantic.playbooks.engine.state import ENDED, Location, State
from etlantic.playbooks.engine.workflows import enqueue, prepared
from etlantic.playbooks.json_data import as_json
from etlantic.playbooks.language.loading import PlaybookOrPath, as_playbook
from etlantic.playbooks.language.model import Playbook
from etlantic.playbooks.language.reading import from_document
from etlantic.playbooks.summaries import Run, Summary

_LONGEST_ID = 200
_LARGEST_SIGNAL = 1024 * 1024


def run(
    playbook: PlaybookOrPath,
    workload: Mapping[str, Any] | None = None,
    *,
    id: str | None = None,
    state: Location = None,
    on_event: Callable[[Event], None] | None = None,
) -> Run:
    """Runs a playbook to its end, with `workload` over its own. A run that fails is returned, not raised.

    An `id` that has not ended is resumed, and one that has is only reported. `on_event` gets each event in turn.
    """
    playbook, id = loaded(playbook, workload), checked_id(id)
    with State(state, create=True) as opened:
        log, summary = Log(opened, id), Summary()

        def read() -> None:
            summary.add(found := log.read())
            for event in found if on_event else ():
                on_event(event)  # type: ignore[misc]

        existing = _existing(opened, id, playbook, workload)
        if not existing or existing.status not in ENDED:
            given = None if existing else prepared(opened, id, playbook, checked_workload(workload))
            driving.execute(opened, id, given, read if on_event else lambda: None)
        read()
        # Another command may have begun the same id a moment before this one.
        return _described(opened, _existing(opened, id, playbook, workload) or _found(opened, id), summary)


def submit(
    playbook: PlaybookOrPath,
    workload: Mapping[str, Any] | None = None,
    *,
    id: str | None = None,
    state: Location = None,
) -> str:
    """Leaves a run to the workers, and gives its id at once."""
    playbook, id = loaded(playbook, workload), checked_id(id)
    with State(state, create=True) as opened:
        if not _existing(opened, id, playbook, workload):
            enqueue(opened, id, prepared(opened, id, playbook, checked_workload(workload)))
    return id


def worker(*, state: Location = None, stop: threading.Event | None = None) -> None:
    """Executes the state's runs and schedules until `stop` is set, and then until its running tasks have ended."""
    with State(state, create=True) as opened:
        driving.serve(opened, stop or threading.Event())


def status(id: str, *, state: Location = None) -> Run:
    """A run as it stands. Until it has ended, a value of `ctx` over 1 KiB is shown as three dots."""
    with State(state, create=False) as opened:
        workflow, summary = _found(opened, id), Summary()
        summary.add(Log(opened, id).read())
        return _described(opened, workflow, summary)


def list_runs(*, state: Location = None, last: int = 50) -> list[Run]:
    """The latest runs, oldest first, without their `ctx` and `steps`."""
    if last < 1:
        raise EtlanticError(Code.BAD_ARGUMENT, "The number of runs to list is 1 or more.")
    with State(state, create=False) as opened:
        options: Any = {"name": RUN, "has_parent": False, "sort_desc": True, "limit": min(last, 2**31)}
        found = opened.ask(lambda client: client.list_workflows(**options)) if opened.exists else []
        return [_described(opened, workflow, None) for workflow in reversed(found)]


def events(id: str, *, state: Location = None) -> list[Event]:
    """A run's events so far, in the order of their times."""
    with State(state, create=False) as opened:
        return Log(opened, _found(opened, id).workflow_id).read()


def follow(id: str, *, state: Location = None) -> Iterator[Event]:
    """A run's events as they are logged, until it ends."""
    with State(state, create=False) as opened:
        log = Log(opened, _found(opened, id).workflow_id)
        while not log.has_ended:
            yield from log.read()
            time.sleep(0 if log.has_ended else 0.2)


def playbook_of(id: str, *, state: Location = None) -> Playbook:
    """The playbook as it was when the run began."""
    with State(state, create=False) as opened:
        return from_document(_origin(opened, _found(opened, id))["document"])


def result(reference: Mapping[str, Any], *, state: Location = None) -> Any:
    """The value behind a ResultRef, after a test of its checksum."""
    with State(state, create=False) as opened, opened.coded_failures():
        return Results(opened, "").resolve(reference)


def signal(id: str, name: str, data: Any = None, *, state: Location = None) -> None:
    """Gives `data` to the run's next `await` of that name. It is kept until one takes it."""
    if not (isinstance(name, str) and name and name.isprintable()):
        raise EtlanticError(Code.BAD_ARGUMENT, "A signal's name is a line of text.")
    if len(encoded(data := as_json(data))) > _LARGEST_SIGNAL:
        raise EtlanticError(Code.LIMIT_EXCEEDED, "A signal's data is at most 1 MiB. Send the path of a file.")
    with State(state, create=False) as opened:
        signals.send(opened, _given(_unended(opened, id))["run"], name, data)


def cancel(id: str, *, state: Location = None) -> None:
    """No further task of the run starts. One that is running goes on to its end, and its outcome is dropped."""
    with State(state, create=False) as opened:
        if _found(opened, checked_id(id)).status != "CANCELLED":
            _unended(opened, id)
        opened.ask(lambda client: client.cancel_workflow(id, cancel_children=True))
        opened.ask(lambda client: client.delete_queue(QUEUE_PREFIX + id))


def loaded(playbook: PlaybookOrPath, workload: Mapping[str, Any] | None) -> Playbook:
    return as_playbook(playbook, checked_workload(workload))


def checked_id(id: str | None) -> str:
    if id is None:
        return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"
    if not (isinstance(id, str) and id.strip() and id.isprintable() and "#" not in id and len(id) <= _LONGEST_ID):
        raise EtlanticError(Code.BAD_RUN, f"A run's id is one line of at most {_LONGEST_ID} characters, without #.")
    return id


def checked_workload(workload: Mapping[str, Any] | None) -> dict[str, Any]:
    if not isinstance(workload, Mapping | None):
        raise EtlanticError(Code.BAD_ARGUMENT, "The workload is a dict from names to values.")
    try:
        return dict(as_json(workload or {}))
    except EtlanticError as failure:
        raise EtlanticError(Code.BAD_ARGUMENT, failure.message.replace("result", "workload")) from None


def _existing(state: State, id: str, playbook: Playbook, workload: Mapping[str, Any] | None) -> WorkflowStatus | None:
    if (workflow := state.workflow(id)) is None:
        return None
    if (name := _given(workflow)["name"]) != playbook.name:
        raise EtlanticError(Code.BAD_RUN, f"The id {id!r} belongs to a run of {name!r}. Choose another.")
    origin = _origin(state, workflow)
    begun = {**(origin["document"]["content"].get("workload") or {}), **origin["workload"]}
    for key, value in checked_workload(workload).items():
        if begun.get(key, ...) != value:
            message = f"The run {id!r} began with another value of {key!r}. Leave that out, or choose another id."
            raise EtlanticError(Code.BAD_RUN, message)
    return workflow


def _found(state: State, id: str) -> WorkflowStatus:
    workflow = state.workflow(id) if isinstance(id, str) and id.isprintable() else None
    if workflow is None or workflow.name != RUN:
        raise EtlanticError(Code.BAD_RUN, f"There is no run {id!r} in {state.shown}.")
    return workflow


def _unended(state: State, id: str) -> WorkflowStatus:
    if (workflow := _found(state, id)).status in ENDED:
        raise EtlanticError(Code.BAD_RUN, f"The run {id!r} has ended.")
    return workflow


def _given(workflow: WorkflowStatus) -> dict[str, Any]:
    if not isinstance(workflow.input, dict) or isinstance(workflow.output, str) or workflow.name != RUN:
        raise EtlanticError(Code.STATE_FAILED, f"The run {workflow.workflow_id!r} is not stored as ETLantic's JSON.")
    given: dict[str, Any] = workflow.input["args"][0]
    require_format(given["format"], "The run")
    return given


def _origin(state: State, workflow: WorkflowStatus) -> Any:
    return Results(state, "").unpack(_given(workflow)["origin"])


def _described(state: State, workflow: WorkflowStatus, summary: Summary | None) -> Run:
    given, error, ctx = _given(workflow), None, summary.ctx if summary else {}
    ended = workflow.completed_at / 1000 if workflow.completed_at else None
    match workflow.status:
        case "SUCCESS":
            output: Any = workflow.output
            answer, ended = output["answer"], output["clock"]
            status, error = answer["status"], answer["error"]
            ctx = Results(state, "").unpack(answer["ctx"]) if summary else ctx
        case "CANCELLED":
            status = "cancelled"
        case "PENDING":
            status = "running" if is_alive(state, str(workflow.executor_id)) else "interrupted"
        case "ENQUEUED":
            status = "queued"
        case _:
            failure = stored_error(workflow.error)
            status, error = "failed", {"kind": "state", "code": failure.code, "message": failure.message, "step": None}
    steps = summary.steps if summary else {}
    for step in steps.values():
        if not step["ended"] and status in ("cancelled", "interrupted", "failed"):
            step["status"] = status
    return Run(
        id=workflow.workflow_id,
        playbook=given["name"],
        status=status,
        started=given["clock"],
        ended=ended,
        error=error,
        ctx=ctx,
        steps=steps,
    )
