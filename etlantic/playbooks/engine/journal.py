"""One workflow's view of DBOS: its durable writes, with the events since the last one, and its children.

Only what the world answers is recorded. What follows from an answer is worked out again when the workflow is replayed.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Collection
from typing import Any, Protocol, TypeVar

from dbos import DBOS, SetWorkflowID

from etlantic.errors import Code, EtlanticError, code_named
from etlantic.playbooks.engine.state import State

T = TypeVar("T")
Event = dict[str, Any]

RUN, PART, TICK = "etlantic.run", "etlantic.part", "etlantic.tick"
_SHORTEST_POLL, _LONGEST_POLL = 0.004, 0.2
_MOST_UNWRITTEN = 1000


class Halted(BaseException):
    """Leaves a workflow unfinished, because it was cancelled or its process is stopping. DBOS records nothing."""


class Pauses:
    """Between looks at the database. They grow, until something in this process says that a look is worth it."""

    def __init__(self, woken: threading.Event, longest: float = _LONGEST_POLL) -> None:
        self._woken, self._longest, self._seconds = woken, longest, _SHORTEST_POLL

    def take(self, at_most: float = math.inf) -> None:
        if self._woken.wait(min(self._seconds, at_most)):
            self._woken.clear()
            # A workflow says so just before DBOS writes its end.
            time.sleep(_SHORTEST_POLL)
            self._seconds = _SHORTEST_POLL
        else:
            self._seconds = min(self._seconds * 2, self._longest)


class Dispatcher(Protocol):
    state: State

    def dispatch(self, workflow: str, given: dict[str, Any], *, is_local: bool) -> None: ...


class Journal:
    def __init__(self, dispatcher: Dispatcher, id: str, clock: float) -> None:
        self.id, self.clock = id, clock
        self.is_halted = False
        self.woken = threading.Event()
        # While an answer is awaited: since when, the number of the first unwritten event, and those events.
        self.unwritten: tuple[float, int, list[Event]] | None = None
        self._dispatcher = dispatcher
        self._events: list[Event] = []
        self._written = self._records = self._children = 0

    @property
    def position(self) -> str:
        """Names the record being made, the same in each replay."""
        return f"{self.id}:{self._records}"

    def emit(self, name: str, where: dict[str, Any] | None = None, **data: Any) -> None:
        # The clock never runs back, and passes between parent and child, so times order events across machines.
        self.clock = max(time.time(), self.clock + 1e-6)
        self._events.append({"name": name, "at": round(self.clock, 6), **(where or {}), **data})

    def record(self, kind: str, ask: Callable[[], Any], conclude: Callable[[Any], T]) -> T:
        """One durable write. It holds the answer, and the events up to the end of `conclude`."""
        concluded: list[T] = []

        def step() -> dict[str, Any]:
            self.unwritten = time.monotonic(), self._written, self._events[:]
            try:
                answer = ask()
            finally:
                self.unwritten = None
            concluded.append(conclude(answer))
            return {"answer": answer, "events": self._events}

        if self.is_halted:
            raise Halted
        record = DBOS.run_step({"name": kind}, step)
        if not concluded:
            self.clock = max([self.clock, *(event["at"] for event in record["events"][-1:])])
            concluded.append(conclude(record["answer"]))
        self._written += len(record["events"])
        self._records += 1
        self._events = []
        return concluded[0]

    def end(self, answer: Any) -> dict[str, Any]:
        """What the workflow returns, which is its last write."""
        return {"answer": answer, "events": self._events, "clock": self.clock}

    def write_if_many(self) -> None:
        """For steps and iterations that run no task, and would otherwise never write, or hear of a cancellation."""
        if len(self._events) > _MOST_UNWRITTEN:
            self._write_events()

    def _write_events(self) -> None:
        if self._events:
            self.record("events", type(None), str)

    def wait(self, deadline: float | None, look: Callable[[], T] | None = None) -> T | None:
        """Until `look` finds something or the time has come."""
        pauses = Pauses(self.woken, _LONGEST_POLL if look else 3600)
        while not self.is_halted:
            left = math.inf if deadline is None else deadline - time.time()
            if look and (found := look()):
                return found
            if left <= 0:
                return None
            pauses.take(left)
        raise Halted

    @property
    def next_child(self) -> str:
        return f"{self.id}#{self._children + 1}"

    def start(self, workflow: str, given: dict[str, Any], *, is_local: bool = False) -> str:
        """Gives the child's id."""
        self._write_events()
        child = self.next_child
        self._children += 1
        with SetWorkflowID(child):
            self._dispatcher.dispatch(workflow, {**given, "clock": self.clock}, is_local=is_local)
        return child

    def collect(self, children: Collection[str]) -> dict[str, Any]:
        """Waits for at least one to end, and gives the answer of each that has."""
        answers: dict[str, Any] = self.record("children", lambda: self.wait(None, lambda: self.answers(children)), dict)
        return answers

    def answers(self, children: Collection[str]) -> dict[str, Any]:
        """Of those that have ended, in the order in which they did. This is for a record to ask."""
        if not (ended := self._dispatcher.state.ended(children)):
            return {}
        # A cancelled child has no answer. Its parent is cancelled too, or has run out of time.
        found = [
            each for each in DBOS.list_workflows(workflow_ids=ended, load_input=False) if each.status != "CANCELLED"
        ]
        for child in found:
            if child.status != "SUCCESS":
                raise stored_error(child.error)
        outputs: list[tuple[str, Any]] = [(child.workflow_id, child.output) for child in found]
        outputs.sort(key=lambda pair: pair[1]["clock"])
        self.clock = max([self.clock, *(output["clock"] for _, output in outputs)])
        return {child: output["answer"] for child, output in outputs}


def stored_error(error: Any) -> EtlanticError:
    """Of a workflow that DBOS, and not the playbook, brought to an end."""
    if isinstance(error, dict):
        return EtlanticError(code_named(error["code"]) or Code.STATE_FAILED, error["message"])
    return EtlanticError(Code.STATE_FAILED, "The run was given up: it was interrupted too often, or cannot be read.")
