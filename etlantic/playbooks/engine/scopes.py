"""The names that a template can read, and what `set` does to them."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from etlantic.playbooks.engine.execution import Execution
from etlantic.playbooks.engine.views import STANDS_IN, CtxView, Envelope, EventName, OutcomeView, result_of
from etlantic.playbooks.json_data import as_json
from etlantic.playbooks.language.model import Assignment
from etlantic.playbooks.language.templates import Template

# One `set`. Each entry has the `assignment`'s number, and its `value` or else the `inputs` to work that out again.
Write = list[dict[str, Any]]
_SHARED = frozenset(("ctx", "step"))


class Scope(Mapping[str, Any]):
    """Of one run of a step. `shared` has `ctx`, `step`, `input`, `event`, and earlier `steps` by name."""

    def __init__(self, execution: Execution, shared: dict[str, Any], writes: list[Write] | None = None) -> None:
        self.execution, self.shared = execution, shared
        # Where `ctx` is a copy, the writes that its owner must repeat.
        self.writes = writes
        self.iter: dict[str, Any] = {"parent": parent} if (parent := execution.origin["parent"]) else {}
        self.iterator: str | None = None
        self.tasks: dict[str, Envelope] = {}
        self.parts: dict[str, list[Any]] = {}
        self.outcome: Envelope | None = None
        # The task that `outcome` is of, unless it is the step's.
        self.ended_task: str | None = None
        self.previous: Envelope = {}
        self.task: str | None = None
        self.attempt = 1

    def __getitem__(self, name: str) -> Any:
        execution, results = self.execution, self.execution.results
        match name:
            case "iter":
                return self.iter
            case "ctx":
                return CtxView(self.shared["ctx"], results)
            case "outcome" | "output" if self.outcome:
                return OutcomeView(self.outcome, self.parts.get(self.ended_task or ""), results, is_attempt=True)
            case "workload":
                return execution.workload
            case "input" | "args":
                return self.shared["input"]
            case "step":
                return self.shared["step"]
            case "event":
                event = {**self.shared["event"], "name": EventName(self.shared["event"]["name"])}
                return ChainMap(event, self["outcome"]) if self.outcome and not self.task else event
            case "_prev":
                return result_of(self.previous, results)
            case "_task":
                return self.task
            case "_attempt":
                return self.attempt
            case "execution_id":
                return execution.origin["id"]
        if name == self.iterator:
            return self.iter[name]
        if name in self.tasks:
            return OutcomeView(self.tasks[name], self.parts.get(name, []), results)
        if name in self.shared["steps"]:
            return OutcomeView(self.shared["steps"][name], None, results)
        return execution.workload[name]

    def __iter__(self) -> Iterator[str]:
        fixed = ("workload", "ctx", "iter", "step", "input", "event")
        return iter(dict.fromkeys((*fixed, *self.tasks, *self.shared["steps"], *self.execution.workload)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def assign(self, assignments: Sequence[Assignment]) -> None:
        """All of one `set` see the values from before it."""
        values = [self._kept(each, each.value.render(self)) for each in assignments]
        if self.writes is not None:
            pairs = zip(assignments, values, strict=True)
            if write := [self._entry(each, value) for each, value in pairs if each.scope != "iter"]:
                self.writes.append(write)
        self._store(assignments, values)

    def repeat(self, writes: Iterable[Write]) -> None:
        """Makes the writes of an iteration or a branch here. A sum or an append builds on what is here now."""
        for write in writes:
            assignments = [self.execution.program.assignments[entry["assignment"]] for entry in write]
            now = {name: self[name] for name in _SHARED}
            values = [
                each.value.render({**entry["inputs"], **now}) if "inputs" in entry else entry["value"]
                for each, entry in zip(assignments, write, strict=True)
            ]
            if self.writes is not None:
                self.writes.append(write)
            self._store(assignments, values)

    def _store(self, assignments: Sequence[Assignment], values: Sequence[Any]) -> None:
        for each, value in zip(assignments, values, strict=True):
            (self.iter if each.scope == "iter" else self.shared[each.scope])[each.name] = value

    def _kept(self, assignment: Assignment, value: Any) -> Any:
        """`ctx` keeps a whole large result as its reference."""
        reference = self.outcome and self.outcome.get("ref")
        if reference and assignment.scope == "ctx" and value == self.execution.results.shared(reference):
            return {**reference, STANDS_IN: True}
        return value

    def _entry(self, assignment: Assignment, value: Any) -> dict[str, Any]:
        number = self.execution.program.numbers[assignment]
        if assignment.value.names & _SHARED:
            return {"assignment": number, "inputs": self._inputs(assignment.value)}
        return {"assignment": number, "value": value}

    def _inputs(self, template: Template) -> dict[str, Any]:
        """As much of this scope as the template reads."""
        inputs: dict[str, Any] = {}
        paths = {reading.path for reading in template.readings if reading.path[0] not in _SHARED}
        for path in sorted(paths, key=len):
            source: Any = self
            target = inputs
            for depth, key in enumerate(path, 1):
                try:
                    source = source[key]
                except (LookupError, TypeError):
                    break
                if depth == len(path):
                    target[key] = as_json(source)
                elif not isinstance(target := target.setdefault(key, {}), dict):
                    break
        return inputs
