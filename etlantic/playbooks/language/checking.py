"""Checks how the parts of a playbook fit together, once each has been read."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from etlantic.errors import Code, EtlanticError, Origin, suggest
from etlantic.playbooks.language.manifests import lost_pages
from etlantic.playbooks.language.model import Playbook, Schedule, Step, Task
from etlantic.playbooks.language.names import unknown_names
from etlantic.playbooks.language.outcomes import misread_outcomes
from etlantic.playbooks.language.races import lost_writes
from etlantic.playbooks.language.walking import RESERVED, labels_of
from etlantic.playbooks.shapes import is_template
from etlantic.playbooks.tool import tool_named
from etlantic.types.model import check_zone


def problems_of(playbook: Playbook, given: Collection[str]) -> Iterator[EtlanticError]:
    scheduled = ("scheduled_at", *(key for each in playbook.schedules for key in each.workload))
    workload = [*playbook.workload, *given, *scheduled]
    yield from _routes(playbook)
    for step in playbook.steps.values():
        yield from _join(step, playbook)
        yield from _idle_arcs(step)
        for pipeline in (step.tasks, step.compensate):
            yield from _jumps(pipeline)
    for step, task in playbook.tasks():
        yield from _options(task, playbook) if task.kind else ()
        yield from _templates_in_code(task, step, playbook, workload) if task.kind == "python" else ()
    for schedule in playbook.schedules:
        yield from _schedule(schedule)
    yield from unknown_names(playbook, workload)
    yield from misread_outcomes(playbook, workload)
    yield from lost_writes(playbook)
    yield from lost_pages(playbook)
    if sum(task.kind == "transform" for _, task in playbook.tasks()) > 1:
        from etlantic.playbooks.language.contracts import unfit_contracts

        yield from unfit_contracts(playbook)


def _unknown(noun: str, name: str, known: Collection[str], origin: Origin) -> EtlanticError:
    message = f"There is no {noun} {name!r}. {suggest(name, known, noun + 's')}"
    return EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=origin)


def _routes(playbook: Playbook) -> Iterator[EtlanticError]:
    steps = playbook.steps
    for step in steps.values():
        yield from (_unknown("step", arc.step, steps, arc.origin) for arc in step.arcs if arc.step not in steps)
    if playbook.entry_step not in steps:
        return
    roots = (playbook.entry_step, playbook.final_step or playbook.entry_step)
    reached = {*roots, *playbook.reachable_from(*roots)}
    for name, step in steps.items():
        if name not in reached:
            message = f"The step {name!r} is unreachable: no arcs lead to it from {playbook.entry_step!r}."
            yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=step.origin)


def _idle_arcs(step: Step) -> Iterator[EtlanticError]:
    if step.mode == "inclusive":
        return
    # After a failure, an arc without a guard is passed over.
    may_fail = step.failure_mode == "fail_fast" or step.loop
    taken = None
    for arc in step.arcs:
        if taken and not (may_fail and arc.heeds_failure):
            message = (
                f"The arc to {arc.step!r} is never taken, since the one to {taken.step!r} comes first and always "
                "applies. To take both, write `next: {spec: {mode: inclusive}, arcs: [...]}`."
            )
            yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=arc.origin)
        elif arc.when is None or arc.when.source is True:
            taken = arc


def _join(step: Step, playbook: Playbook) -> Iterator[EtlanticError]:
    if step.join.steps is None and step.join.n is None:
        return
    origin = step.join.origin
    before = [each.name for each in playbook.steps.values() for arc in each.arcs if arc.step == step.name]
    for name in step.join.steps or ():
        if name not in playbook.steps:
            yield _unknown("step", name, playbook.steps, origin)
        elif name not in before:
            message = f"The join waits for {name!r}, which has no arc to {step.name!r}."
            yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=origin)
    if (step.join.n or 0) > (most := len(step.join.steps or before)):
        message = f"The join waits for {step.join.n} branches, and only {most} can arrive."
        yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=origin)


def _jumps(pipeline: tuple[Task, ...]) -> Iterator[EtlanticError]:
    labels = [task.label for task in pipeline]
    for task in pipeline:
        for rule in task.rules:
            if rule.to == "previous" and rule.to not in labels and task is pipeline[0]:
                message = "The first task has no previous one to jump to."
                yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=rule.origin)
            elif rule.to and rule.to not in (*labels, "previous"):
                yield _unknown("label", rule.to, labels, rule.origin)


def _options(task: Task, playbook: Playbook) -> Iterator[EtlanticError]:
    auth = task.written.get("auth")
    if isinstance(auth, str) and not is_template(auth) and auth not in playbook.keychain:
        # What stands there may be the secret itself.
        message = f"`auth` must name an entry of the keychain. {suggest(auth, playbook.keychain, 'entries')}"
        yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=task.place_of("auth"))
    tool, options = tool_named(task.kind), dict(task.written)
    args = [each.source for each in (task.default_args, task.args) if each]
    if tool.takes_args and all(isinstance(each, dict) for each in args):
        options["args"] = {name: value for each in args for name, value in each.items()}
    for path, message in tool.check(options, playbook.folder):
        yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=task.place_of(*path))


def _templates_in_code(task: Task, step: Step, playbook: Playbook, workload: list[str]) -> Iterator[EtlanticError]:
    if "{{" not in (code := task.written.get("code", "")):
        return
    from etlantic.playbooks.tools.python import lines_with_templates

    iterators = [step.loop.iterator] if step.loop else []
    names = {*RESERVED, "_prev", "_task", "_attempt", *workload, *playbook.steps, *labels_of(step), *iterators}
    for line in lines_with_templates(code, names):
        message = (
            "`code` takes no template. Pass the value in `args`, whose keys are the code's variables. "
            "If the braces are meant as text, write '{{' + '...}}'."
        )
        yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=task.place_of("code", line - 1))


def _schedule(schedule: Schedule) -> Iterator[EtlanticError]:
    from etlantic.playbooks.language.cron import problem_with

    if message := problem_with(schedule.cron):
        yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=schedule.origin)
    try:
        check_zone(schedule.timezone or "UTC")
    except EtlanticError as problem:
        yield EtlanticError(Code.BAD_PLAYBOOK, problem.message, origin=schedule.origin)
