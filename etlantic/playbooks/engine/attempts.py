"""What one attempt of a task asks of the world: a tool's work, a time, a signal, or another playbook."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine import signals
from etlantic.playbooks.engine.execution import beginning, error_of
from etlantic.playbooks.engine.journal import RUN
from etlantic.playbooks.engine.scopes import Scope
from etlantic.playbooks.engine.views import CtxView, Envelope
from etlantic.playbooks.json_data import as_json
from etlantic.playbooks.language.loading import load
from etlantic.playbooks.language.model import Task
from etlantic.playbooks.performing import perform
from etlantic.playbooks.tool import Await, Context, Failure, Outcome, Sleep, SubPlaybook

Asking = Callable[[], Any]


def attempt(task: Task, scope: Scope, key: str, where: dict[str, Any]) -> Callable[[], Envelope]:
    """Makes the durable writes that must come first, and gives what the task's own record asks."""
    execution = scope.execution
    context = Context(
        folder=execution.playbook.folder,
        key=key,
        keychain=execution.keychain,
        results=execution.results,
        attempt=scope.attempt,
    )

    def act() -> Any:
        try:
            return perform(task, scope, context)
        except BaseException as failure:
            # A task that raises KeyboardInterrupt, say, would end this thread and leave the run waiting for ever.
            return Outcome(error=Failure(task.kind, f"The task raised {type(failure).__name__}."))

    ask = _requested(act(), task, scope, where) if task.is_durable else act

    def envelope() -> Envelope:
        started = time.monotonic()
        outcome = ask()
        try:
            stored = execution.results.fields_for(outcome.data, task.result)
        except EtlanticError as failure:
            outcome = Outcome(error=Failure("result", failure.message, failure.code), facts=outcome.facts)
            stored = execution.results.fields_for(None, task.result)
        duration = round((time.monotonic() - started) * 1000, 3)
        meta = {"attempt": context.attempt, "duration_ms": duration, "ts": datetime.now(UTC).isoformat()}
        return {**outcome.envelope(), **stored, "meta": meta}

    return envelope


def _requested(request: Any, task: Task, scope: Scope, where: dict[str, Any]) -> Asking:
    match request:
        case Sleep():
            return _sleeping(request, scope, where)
        case Await():
            return _awaiting(request.signal or task.label, request.timeout, scope, where)
        case SubPlaybook():
            return _calling(request, task.timeout.seconds(scope) if task.timeout else None, scope, where)
    return lambda: request


def _deadline(scope: Scope, seconds: float | None, where: dict[str, Any], **awaited: Any) -> float | None:
    journal = scope.execution.journal

    def announce(deadline: float | None) -> float | None:
        journal.emit("task.waiting", where, **awaited, until=deadline)
        return deadline

    return journal.record("deadline", lambda: None if seconds is None else time.time() + seconds, announce)


def _sleeping(request: Sleep, scope: Scope, where: dict[str, Any]) -> Asking:
    seconds = request.seconds if request.until is None else request.until - time.time()
    deadline = _deadline(scope, seconds, where)
    return lambda: Outcome(scope.execution.journal.wait(deadline))


def _awaiting(name: str, timeout: float | None, scope: Scope, where: dict[str, Any]) -> Asking:
    execution, journal = scope.execution, scope.execution.journal
    deadline = _deadline(scope, timeout, where, signal=name)

    def ask() -> Outcome:
        taker = journal.position
        if found := journal.wait(deadline, lambda: signals.take(execution.state, execution.run, name, taker, deadline)):
            return Outcome(found[0])
        return _timed_out(f"The signal {name!r} did not come", timeout)

    return ask


def _calling(request: SubPlaybook, timeout: float | None, scope: Scope, where: dict[str, Any]) -> Asking:
    execution, journal = scope.execution, scope.execution.journal

    def read() -> dict[str, Any]:
        try:
            if (depth := execution.origin["depth"] + 1) > (most := execution.playbook.limits.depth):
                message = f"Playbooks call each other more than {most:,} deep. If they must, raise `limits.depth`."
                raise EtlanticError(Code.ENDLESS, message)
            playbook = load(request.path, request.workload)
        except EtlanticError as failure:
            return {"error": error_of(failure, "playbook")}
        calling = {"id": journal.next_child, "depth": depth, "parent": scope.iter}
        arguments = playbook, request.workload, execution.origin["key"]
        return {**beginning(execution.results, execution.run, *arguments, **calling), "name": playbook.name}

    given = journal.record("playbook", read, dict)
    if "error" in given:
        return lambda: Outcome(error=Failure(**given["error"]))
    deadline = _deadline(scope, timeout, where, playbook=journal.next_child)
    child = journal.start(RUN, given)

    def ask() -> Outcome:
        facts = {"playbook": {"id": child}}
        if not (ended := journal.wait(deadline, lambda: journal.answers([child]))):
            execution.state.ask(lambda client: client.cancel_workflow(child, cancel_children=True))
            return Outcome(error=_timed_out(f"The playbook {given['name']!r} did not end", timeout).error, facts=facts)
        ctx = as_json(CtxView(execution.results.unpack(ended[child]["ctx"]), execution.results))
        if error := ended[child]["error"]:
            message = f"The playbook {given['name']!r} failed in the step {error['step']!r}. {error['message']}"
            return Outcome(ctx, Failure("playbook", message, error["code"], error["retryable"]), facts)
        return Outcome(ctx, facts=facts)

    return ask


def _timed_out(what: str, seconds: float | None) -> Outcome:
    return Outcome(error=Failure("timeout", f"{what} within {seconds:g} s.", Code.TIMED_OUT.value, retryable=True))
