"""A run's events, read from the records of its workflows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import attrs
from dbos import DBOSClient, WorkflowStatus

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.journal import PART, Event
from etlantic.playbooks.engine.state import ENDED, State

_PAGE = 2000


@attrs.define
class _Cursor:
    records: int = 0
    written: int = 0
    given: int = 0


class Log:
    """Each `read` gives the events that no earlier one gave, and costs no more than those."""

    def __init__(self, state: State, run: str) -> None:
        self._state, self._run = state, run
        self._open = {run: _Cursor()}

    @property
    def has_ended(self) -> bool:
        return not self._open

    def read(self) -> list[Event]:
        return sorted(self._state.ask(lambda client: list(self._read(client))), key=lambda event: event["at"])

    def _read(self, client: DBOSClient) -> Iterator[Event]:
        unread = list(self._open)
        while page := unread[:_PAGE]:
            del unread[:_PAGE]
            for workflow in client.list_workflows(workflow_ids=page, load_input=False):
                yield from self._of_workflow(client, workflow, unread)

    def _of_workflow(self, client: DBOSClient, workflow: WorkflowStatus, unread: list[str]) -> Iterator[Event]:
        id, cursor = workflow.workflow_id, self._open[workflow.workflow_id]

        def new(first: int, events: list[Event]) -> Iterator[Event]:
            for number, event in enumerate(events, first):
                if number >= cursor.given:
                    cursor.given = number + 1
                    yield {"id": f"{id}:{number + 1}", **event}

        def written(record: Any) -> Iterator[Event]:
            if not isinstance(record, dict):
                raise EtlanticError(Code.STATE_FAILED, "The log holds a record that is not ETLantic's JSON.")
            for event in record["events"]:
                # An outcome is stored once, as the record's answer.
                if event.get("outcome") is True:
                    event["outcome"] = record["answer"]
            yield from new(cursor.written, record["events"])
            cursor.written += len(record["events"])

        while steps := client.list_workflow_steps(id, offset=cursor.records, limit=_PAGE):
            cursor.records += len(steps)
            for step in steps:
                if step["function_name"] == PART and (child := step["child_workflow_id"]):
                    self._open[child] = _Cursor()
                    unread.append(child)
                elif step["output"] is not None:
                    yield from written(step["output"])
            if len(steps) < _PAGE:
                break
        if workflow.status == "SUCCESS":
            yield from written(workflow.output)
        elif workflow.attributes:
            yield from new(workflow.attributes["first"], workflow.attributes["events"])
        if workflow.status in ENDED:
            if workflow.status != "SUCCESS" and id == self._run:
                yield {"id": f"{id}:end", **_cut_short(workflow)}
            del self._open[id]


def _cut_short(workflow: WorkflowStatus) -> Event:
    """The last event of a run that could not log its own end."""
    # SQLite may keep whole seconds, and this must come after all others.
    at = ((workflow.completed_at or 0) // 1000) + 1.0
    return {
        "name": "playbook.finished",
        "at": at,
        "status": "cancelled" if workflow.status == "CANCELLED" else "failed",
    }
