"""A playbook as the interpreter sees it: one spelling, with specs merged and workbook entries filled in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import attrs

from etlantic.errors import Origin
from etlantic.playbooks.keychain import Entry
from etlantic.playbooks.language.templates import Scope, Template

_MOST_DOUBLINGS = 30


@attrs.frozen(kw_only=True, eq=False)
class Assignment:
    scope: Literal["ctx", "iter", "step"]
    name: str
    value: Template


@attrs.frozen(kw_only=True, eq=False)
class Rule:
    """One rule of a task's policy. An `else` has no `when`."""

    when: Template | None
    do: Literal["continue", "retry", "jump", "break", "fail"]
    # A label of the same pipeline, or `previous`.
    to: str | None
    # Counts the first.
    attempts: Template
    delay: Template
    backoff: Literal["none", "fixed", "linear", "exponential"]
    max_delay: Template | None
    set: tuple[Assignment, ...]
    # What `do: fail` says.
    message: Template | None
    origin: Origin

    def wait(self, attempt: int, scope: Scope) -> float:
        """The seconds to wait before acting, when attempt number `attempt` has just ended."""
        growth = {"linear": attempt, "exponential": 2 ** min(attempt - 1, _MOST_DOUBLINGS)}
        wait: float = self.delay.seconds(scope) * (growth.get(self.backoff, 1) if self.do == "retry" else 1)
        return min(wait, self.max_delay.seconds(scope)) if self.max_delay else wait


@attrs.frozen(kw_only=True, eq=False)
class Admission:
    when: Template | None
    allow: Template


@attrs.frozen(kw_only=True, eq=False)
class ResultSpec:
    """How a task's result is kept."""

    inline_max_bytes: int = 64 * 1024
    preview_max_bytes: int = 1024
    # The name of each extracted field, and its path in the result.
    select: Mapping[str, tuple[str | int, ...]] = attrs.field(factory=dict)
    scope: Literal["step", "execution", "workflow", "permanent"] = "execution"
    ttl: float | None = None


@attrs.frozen(kw_only=True, eq=False)
class Task:
    label: str
    kind: str
    # As they are written, for the checker and for drawings.
    written: Mapping[str, Any]
    options: Mapping[str, Template]
    args: Template | None
    # A workbook entry's own `args`, which may read those of its caller.
    default_args: Template | None
    rules: tuple[Rule, ...]
    # Applied when the task has ended well, after those of its rule.
    set: tuple[Assignment, ...]
    # These repeat the one task, as a step's repeat its pipeline.
    while_: Template | None
    until: Template | None
    timeout: Template | None
    result: ResultSpec
    is_durable: bool
    origin: Origin
    # Where an option, or a part of one, is written.
    place_of: Callable[[*tuple[str | int, ...]], Origin]


@attrs.frozen(kw_only=True, eq=False)
class Loop:
    items: Template
    iterator: str
    mode: Literal["sequential", "parallel"]
    max_in_flight: Template
    # None leaves it to the interpreter.
    exec: Literal["local", "distributed"] | None


@attrs.frozen(kw_only=True, eq=False)
class Arc:
    step: str
    when: Template | None
    # A mapping, which the next step reads as `args` or `input`.
    args: Template | None
    set: tuple[Assignment, ...]
    origin: Origin

    @property
    def heeds_failure(self) -> bool:
        """A guard that reads none of these names cannot mean to handle a failure."""
        return bool(self.when and not self.when.names.isdisjoint(("event", "outcome", "output")))


@attrs.frozen(kw_only=True, eq=False)
class Join:
    mode: Literal["all", "any", "each", "n_of_m"] = "all"
    # The steps whose tokens count. None stands for all that have an arc to this one.
    steps: tuple[str, ...] | None = None
    n: int | None = None
    origin: Origin = attrs.field(factory=Origin)


@attrs.frozen(kw_only=True, eq=False)
class Step:
    name: str
    description: str
    # A mapping, laid over the `args` of the arc that led here.
    input: Template | None
    admit: tuple[Admission, ...]
    join: Join
    loop: Loop | None
    tasks: tuple[Task, ...]
    # Tested before each pass of the pipeline, and after it. In a loop, each iteration has its own passes.
    while_: Template | None
    until: Template | None
    failure_mode: Literal["fail_fast", "best_effort"]
    set: tuple[Assignment, ...]
    arcs: tuple[Arc, ...]
    mode: Literal["exclusive", "inclusive"]
    on_no_match: Literal["complete", "quiet"]
    # The pipeline that undoes this step, if it was done and the run then fails.
    compensate: tuple[Task, ...]
    origin: Origin


@attrs.frozen(kw_only=True, eq=False)
class Schedule:
    name: str
    cron: str
    timezone: str | None
    workload: Mapping[str, Any]
    origin: Origin


@attrs.frozen(kw_only=True, eq=False)
class Limits:
    """Where something that never ends is stopped."""

    # Runs of any one step.
    visits: int = 1_000
    # Jumps and repeats in one run of a pipeline.
    jumps: int = 10_000
    # Items of one loop.
    items: int = 1_000_000
    # Playbooks inside playbooks.
    depth: int = 16


@attrs.frozen(kw_only=True, eq=False)
class Playbook:
    name: str
    description: str
    path: Path
    # Plain data, never templates.
    workload: Mapping[str, Any]
    keychain: Mapping[str, Entry]
    steps: Mapping[str, Step]
    entry_step: str
    # Runs once, when nothing else is left to run.
    final_step: str | None
    schedules: tuple[Schedule, ...]
    limits: Limits
    # The JSON that `from_document` turns into this playbook again.
    document: Mapping[str, Any]

    @property
    def folder(self) -> Path:
        return self.path.parent

    def tasks(self) -> Iterator[tuple[Step, Task]]:
        return ((step, task) for step in self.steps.values() for task in (*step.tasks, *step.compensate))

    def reachable_from(self, *names: str, avoiding: str | None = None) -> set[str]:
        """The steps that one arc or more leads to, by ways that do not enter the step `avoiding`."""
        found: set[str] = set()
        waiting = [name for name in names if name in self.steps]
        while waiting:
            fresh = {arc.step for arc in self.steps[waiting.pop()].arcs if arc.step in self.steps} - found - {avoiding}
            found |= fresh
            waiting += fresh
        return found
