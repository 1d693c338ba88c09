"""Runs a step's tasks in order, as their rules direct."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.attempts import attempt
from etlantic.playbooks.engine.execution import Error, error_of
from etlantic.playbooks.engine.scopes import Scope
from etlantic.playbooks.engine.views import Envelope, part_of
from etlantic.playbooks.language.model import Rule, Task
from etlantic.playbooks.language.templates import Template

# About what a durable write takes.
_RECORD_SECONDS = 0.002


class _Verdict(NamedTuple):
    do: str
    to: str | None = None
    # When to act, in seconds since 1970.
    due: float | None = None
    error: Error | None = None


class Pipeline:
    """`where` names the step, and the iteration, in each event."""

    def __init__(self, tasks: Sequence[Task], scope: Scope, where: dict[str, Any]) -> None:
        self._tasks, self._scope, self._where = tasks, scope, where
        self._journal = scope.execution.journal
        self._jumps = 0
        # By the recorded times, so the same in a replay.
        self.seconds = 0.0

    def run(self, while_: Template | None = None, until: Template | None = None) -> Error | None:
        try:
            while not while_ or while_.holds(self._scope):
                self._journal.write_if_many()
                verdict = self._one_pass()
                if verdict.do != "continue" or not self._repeats(while_, until):
                    return verdict.error
        except EtlanticError as failure:
            if failure.code not in (Code.BAD_TEMPLATE, Code.ENDLESS, Code.BAD_RESULT):
                raise
            return error_of(failure, "limit" if failure.code == Code.ENDLESS else "template")
        return None

    def _one_pass(self) -> _Verdict:
        position = 0
        while position < len(self._tasks):
            verdict = self._repeated(self._tasks[position])
            if verdict.do == "continue":
                position += 1
            elif verdict.do == "jump":
                self._count_jump()
                labels = [task.label for task in self._tasks]
                position = labels.index(verdict.to) if verdict.to in labels else max(position - 1, 0)
            else:
                return verdict
        return _Verdict("continue")

    def _repeated(self, task: Task) -> _Verdict:
        while not task.while_ or task.while_.holds(self._scope):
            verdict = self._task(task)
            if verdict.do != "continue" or not self._repeats(task.while_, task.until):
                return verdict
        return _Verdict("continue")

    def _repeats(self, while_: Template | None, until: Template | None) -> bool:
        if (until and until.holds(self._scope)) or not (while_.holds(self._scope) if while_ else until):
            return False
        self._count_jump()
        return True

    def _count_jump(self) -> None:
        self._jumps += 1
        if self._jumps > (most := self._scope.execution.playbook.limits.jumps):
            message = f"The pipeline has jumped or repeated {most:,} times. If it needs more, raise `limits.jumps`."
            raise EtlanticError(Code.ENDLESS, message)

    def _task(self, task: Task) -> _Verdict:
        scope, journal = self._scope, self._journal
        key = self._new_key()
        where = {**self._where, "task": task.label}
        journal.emit("task.started", where, kind=task.kind)
        scope.task, scope.attempt = task.label, 1
        while True:
            journal.emit("task.attempt.started", where, attempt=scope.attempt)
            ask = attempt(task, scope, key, where)
            verdict = journal.record("task", ask, lambda outcome: self._conclude(task, outcome, where))
            if verdict.due:
                journal.wait(verdict.due)
            if verdict.do != "retry":
                return verdict
            scope.attempt += 1
            # An attempt that failed may have taken effect, and then its key keeps the next from doing so again.
            key = key if scope.tasks[task.label]["error"] else self._new_key()

    def _new_key(self) -> str:
        return f"{self._scope.execution.origin['key']}:{self._journal.position}"

    def _conclude(self, task: Task, outcome: Envelope, where: dict[str, Any]) -> _Verdict:
        scope, emit = self._scope, self._journal.emit
        self.seconds += outcome["meta"]["duration_ms"] / 1000 + _RECORD_SECONDS
        emit(f"task.attempt.{'failed' if outcome['error'] else 'done'}", where, attempt=scope.attempt, outcome=True)
        if outcome["ref"]:
            emit("result.stored", where, ref=outcome["ref"]["ref"], **outcome["ref"]["meta"])
        scope.outcome = scope.tasks[task.label] = outcome
        scope.ended_task = task.label
        parts = scope.parts.setdefault(task.label, [])
        has_result = outcome["ref"] or outcome["data"] is not None
        if is_gathered := scope.execution.program.gathers and has_result and not outcome["error"]:
            parts.append(part_of(outcome))
        try:
            verdict = self._verdict(task, outcome, where)
        except EtlanticError as failure:
            error = error_of(failure)
            if outcome["error"]:
                error["message"] += f" The task had failed: {outcome['error']['message']}"
            verdict = _Verdict("fail", error=error)
        if verdict.do == "retry":
            if is_gathered:
                parts.pop()
            return verdict
        scope.previous = outcome
        if error := verdict.error or outcome["error"]:
            emit("task.failed", where, attempts=scope.attempt, error=error)
        else:
            emit("task.done", where, attempts=scope.attempt)
        return verdict._replace(error=verdict.error and {**verdict.error, "task": task.label})

    def _verdict(self, task: Task, outcome: Envelope, where: dict[str, Any]) -> _Verdict:
        scope = self._scope
        rule = next((rule for rule in task.rules if not rule.when or rule.when.holds(scope)), None)
        if rule:
            scope.assign(rule.set)
            verdict = self._ruling(rule, outcome)
        else:
            verdict = _Verdict("fail" if outcome["error"] else "continue", error=outcome["error"])
        if task.rules:
            number = task.rules.index(rule) if rule else None
            self._journal.emit("policy.task.evaluated", where, rule=number, do=verdict.do, to=verdict.to)
        if task.set and verdict.do not in ("retry", "fail") and not outcome["error"]:
            scope.assign(task.set)
        return verdict

    def _ruling(self, rule: Rule, outcome: Envelope) -> _Verdict:
        scope = self._scope
        if rule.do == "retry" and scope.attempt >= rule.attempts.count(scope):
            message = f"The task's rule still asks for a retry after {scope.attempt:,} attempts."
            return _Verdict("fail", error=outcome["error"] or _refusal(message))
        wait = rule.wait(scope.attempt, scope)
        self.seconds += wait
        due = datetime.fromisoformat(outcome["meta"]["ts"]).timestamp() + wait if wait else None
        if rule.do != "fail":
            return _Verdict(rule.do, rule.to, due)
        error = outcome["error"] or _refusal("A rule of the task says `do: fail`.")
        if rule.message:
            error = {**error, "message": str(rule.message.render(scope))[:4000]}
        return _Verdict("fail", None, due, error)


def _refusal(message: str) -> Error:
    return error_of(EtlanticError(Code.TASK_FAILED, message), "policy")
