"""Runs a playbook: admits tokens to steps, starts the steps, and follows their arcs."""

from __future__ import annotations

from collections import Counter
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.execution import Error, Execution, error_of
from etlantic.playbooks.engine.journal import PART
from etlantic.playbooks.engine.pipeline import Pipeline
from etlantic.playbooks.engine.results import encoded
from etlantic.playbooks.engine.scopes import Scope
from etlantic.playbooks.engine.steps import ending, handed_over, repeated, run_step
from etlantic.playbooks.engine.tokens import Token, Tokens
from etlantic.playbooks.engine.views import Envelope
from etlantic.playbooks.language.model import Arc, Step

_MOST_LOGGED_BYTES = 1024


class Router:
    def __init__(self, execution: Execution) -> None:
        self._execution, self._playbook, self._journal = execution, execution.playbook, execution.journal
        self._tokens = Tokens(self._playbook)
        self._ctx: dict[str, Any] = {}
        self._logged: dict[str, Any] = {}
        self._steps: dict[str, Envelope] = {}
        self._visits: Counter[str] = Counter()
        self._undoable: list[tuple[Step, Scope]] = []
        self._error: Error | None = None

    def run(self) -> dict[str, Any]:
        emit = self._journal.emit
        emit("playbook.started", playbook=self._playbook.name)
        emit("workflow.started")
        self._tokens.put(Token(self._playbook.entry_step, {"name": "workflow.started", "step": None, "error": None}))
        self._drive()
        self._compensate()
        if self._playbook.final_step:
            event = {"name": "workflow.failed" if self._error else "workflow.done", "step": None, "error": self._error}
            if scope := self._admit(token := self._tokens.start_final(event)):
                self._conclude(token, scope, run_step(self._playbook.steps[token.step], scope))
            self._drive()
            self._compensate()
        status = "failed" if self._error else "done"
        emit("workflow.finished", status=status)
        emit("playbook.finished", status=status, error=self._error)
        return {"status": status, "error": self._error, "ctx": self._execution.results.pack(self._ctx)}

    def _drive(self) -> None:
        running: dict[str, tuple[Token, Scope]] = {}
        while (ready := self._tokens.start_ready()) or running:
            self._journal.write_if_many()
            # A step that runs alone needs no workflow of its own.
            is_alone = len(ready) == 1 and not running
            for token in ready:
                if (scope := self._admit(token)) is None:
                    continue
                step = self._playbook.steps[token.step]
                if is_alone or not step.tasks:
                    self._conclude(token, scope, run_step(step, scope))
                else:
                    running[self._journal.start(PART, handed_over(step, scope))] = token, scope
            if not ready:
                for child, answer in self._journal.collect(running).items():
                    (token, scope), ended = running.pop(child), self._execution.results.unpack(answer)
                    error = repeated(scope, ended["writes"])
                    self._conclude(token, scope, ended["envelope"] | (ending(error) if error else {}))
        for name in self._tokens.remove_stranded():
            self._journal.emit("step.skipped", {"step": name}, reason="join")

    def _admit(self, token: Token) -> Scope | None:
        """The scope in which the step now runs, or None if it is over already."""
        step, where, emit = self._playbook.steps[token.step], {"step": token.step}, self._journal.emit
        shared = {"ctx": self._ctx, "steps": self._steps, "step": token.variables, "input": token.args}
        scope = Scope(self._execution, shared | {"event": token.event})
        emit("step.scheduled", where)
        self._visits[step.name] += 1
        if self._visits[step.name] > (most := self._playbook.limits.visits):
            message = f"The step has been reached {most:,} times. If it needs more, raise `limits.visits`."
            self._fail(token, error_of(EtlanticError(Code.ENDLESS, message), "limit"))
            return None
        try:
            if step.admit:
                rule = next((rule for rule in step.admit if not rule.when or rule.when.holds(scope)), None)
                is_allowed = rule is None or rule.allow.holds(scope)
                emit("policy.admit.evaluated", where, allow=is_allowed)
                if not is_allowed:
                    emit("step.skipped", where, reason="admission")
                    self._tokens.finish(token)
                    return None
            if step.input:
                scope.shared["input"] = token.args | step.input.mapping(scope)
        except EtlanticError as failure:
            self._conclude(token, scope, ending(error_of(failure)))
            return None
        emit("step.started", where)
        return scope

    def _conclude(self, token: Token, scope: Scope, envelope: Envelope) -> None:
        step, where = self._playbook.steps[token.step], {"step": token.step}
        # The same scope, whether the tasks ran here or in a child.
        scope = Scope(self._execution, scope.shared)
        scope.outcome = scope.previous = self._steps[step.name] = envelope
        scope.tasks, scope.parts = {**envelope.get("tasks", {})}, {**envelope.get("parts", {})}
        if not envelope["error"]:
            scope.shared["event"] = {"name": "loop.done" if step.loop else "step.done", **where, "error": None}
            if step.compensate:
                self._undoable.append((step, scope))
            try:
                scope.assign(step.set)
            except EtlanticError as failure:
                envelope |= ending(error_of(failure))
        if error := envelope["error"]:
            scope.shared["event"] = {"name": "step.failed", **where, "error": error}
        is_handled = not error or (step.failure_mode == "best_effort" and not step.loop)
        try:
            arcs = self._taken(step, scope, is_handled)
            tokens = [self._token(arc, scope) for arc in arcs]
        except EtlanticError as failure:
            error, is_handled, tokens = error or error_of(failure), False, []
        if not (is_handled or tokens):
            self._fail(token, error)
            return
        self._log_end(step.name, error)
        if step.arcs:
            self._journal.emit("next.evaluated", where, to=[each.step for each in tokens])
        self._tokens.finish(token)
        for each in tokens:
            self._tokens.put(each, token)

    def _taken(self, step: Step, scope: Scope, is_handled: bool) -> list[Arc]:
        taken = []
        for arc in step.arcs:
            if (is_handled or arc.heeds_failure) and self._holds(arc, scope):
                taken.append(arc)
                if step.mode == "exclusive":
                    break
        return taken

    @staticmethod
    def _holds(arc: Arc, scope: Scope) -> bool:
        try:
            return not arc.when or arc.when.holds(scope)
        except EtlanticError:
            # A guard on the result of a step that has failed, and so has none.
            if scope.shared["event"]["error"]:
                return False
            raise

    def _token(self, arc: Arc, scope: Scope) -> Token:
        """What an arc sets in `step` belongs to the step that it leads to."""
        own = scope.shared["step"]
        scope.shared["step"] = variables = {**own}
        scope.assign(arc.set)
        args = arc.args.mapping(scope) if arc.args else {}
        scope.shared["step"] = own
        given = {each.name: variables[each.name] for each in arc.set if each.scope == "step"}
        return Token(arc.step, scope.shared["event"], args, given)

    def _fail(self, token: Token, error: Error) -> None:
        self._log_end(token.step, error)
        self._tokens.finish(token, is_stuck=True)
        self._error = self._error or {**error, "step": token.step}

    def _log_end(self, step: str, error: Error | None) -> None:
        """With the small values that have changed in `ctx`, which is how a run that has not ended shows it."""
        changed = {name: value for name, value in self._ctx.items() if self._logged.get(name, ...) is not value}
        self._logged |= changed
        shown = {name: value if len(encoded(value)) <= _MOST_LOGGED_BYTES else "..." for name, value in changed.items()}
        failure = {"error": error} if error else {}
        self._journal.emit("step.failed" if error else "step.done", {"step": step}, **failure, ctx=shown)

    def _compensate(self) -> None:
        while self._error and self._undoable:
            step, scope = self._undoable.pop()
            where = {"step": step.name, "compensating": True}
            self._journal.emit("compensation.started", where)
            if error := Pipeline(step.compensate, scope, where).run():
                self._journal.emit("compensation.failed", where, error=error)
            else:
                self._journal.emit("compensation.done", where)
