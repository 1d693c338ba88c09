"""Finds the readings of an outcome that cannot give what was meant."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.playbooks.language.model import Playbook, Step
from etlantic.playbooks.language.templates import Reading, Template
from etlantic.playbooks.language.walking import OUTCOME_KEYS, OUTCOMES, RESERVED, labels_of, referent_of, templates_in

_STATUSES = ("ok", "error")
# The other keys are so short that many a result has one like them.
_OFTEN_MISSPELT = ("manifest", "extracted", "result", "status")


def misread_outcomes(playbook: Playbook, workload: Collection[str]) -> Iterator[EtlanticError]:
    for step in playbook.steps.values():
        for template in templates_in(step):
            asked_about = {reading.path[0] for reading in template.readings if reading.is_guarded}
            for reading in template.readings:
                name = reading.path[0]
                message = _ambiguity(reading, step, playbook, workload) or _misspelling(reading, step, playbook)
                if not (message or name in asked_about or name in OUTCOMES):
                    message = _too_early(name, template, step, playbook)
                if message:
                    yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=reading.origin)


def _ambiguity(reading: Reading, step: Step, playbook: Playbook, workload: Collection[str]) -> str | None:
    name, key = (*reading.path, None)[:2]
    if name in RESERVED:
        if name in workload and not key:
            return f"`{name}` has a meaning of its own, which hides the workload's key. Write workload.{name}."
        return None
    if step.loop and name == step.loop.iterator:
        return None
    is_label, other = name in labels_of(step), playbook.steps.get(name or "")
    if name in workload and (is_label or other):
        noun = "task" if is_label else "step"
        return (
            f"{name!r} is both a {noun} and a key of the workload. "
            f"Write workload.{name} for the key, or rename the {noun}."
        )
    if is_label and other and other is not step:
        return f"{name!r} is both a task here and another step. Write another label, or rename the step."
    if other and not is_label and key in OUTCOME_KEYS and key in labels_of(other):
        return f"{key!r} is both a task of {name!r} and a part of every outcome. Rename the task."
    return None


def _misspelling(reading: Reading, step: Step, playbook: Playbook) -> str | None:
    if not (found := referent_of(reading.path, step, playbook)) or not found.keys:
        return None
    key, *rest = found.keys
    if found.keys == ("status",):
        for value in (value for value in reading.compared_with if value not in _STATUSES):
            return f"An outcome's status is 'ok' or 'error', and never {value!r}."
    if key in OUTCOME_KEYS or reading.is_guarded:
        return None
    if rest[:1] == ["manifest"] and reading.path[:2] == (found.step.name, key):
        return f"The step {found.step.name!r} has no task {key!r}. {suggest(key, labels_of(found.step), 'labels')}"
    if reading.path[0] in OUTCOMES:
        # A tool may add parts of its own.
        close = get_close_matches(key, OUTCOME_KEYS, n=1, cutoff=0.75)
    else:
        is_plural = key.removesuffix("s") in OUTCOME_KEYS or key.removesuffix("es") in OUTCOME_KEYS
        close = [] if is_plural else get_close_matches(key, _OFTEN_MISSPELT, n=1, cutoff=0.85)
    if close:
        return f"An outcome has no {key!r}. Did you mean {close[0]!r}? For a key of its result, write result.{key}."
    return None


def _too_early(name: str, template: Template, step: Step, playbook: Playbook) -> str | None:
    if not referent_of((name,), step, playbook) or template in templates_in(step.compensate):
        return None
    if name in labels_of(step):
        noun, is_early = "task", name != step.name and _precedes_task(template, name, step)
    elif step.name in playbook.reachable_from(name):
        return None
    elif name == step.name:
        noun, is_early = "step", step.join.mode != "each" and template not in templates_in(step.set, step.arcs)
    else:
        final = playbook.final_step or ""
        is_last = step.name == final or step.name in playbook.reachable_from(final)
        noun, is_early = "step", not is_last and (name == final or name in playbook.reachable_from(step.name))
    return f"The {noun} {name!r} has no outcome yet: it can only end after this is read." if is_early else None


def _precedes_task(template: Template, label: str, step: Step) -> bool:
    rules = (rule for task in step.tasks for rule in task.rules)
    if step.while_ or step.until or any(rule.do in ("jump", "retry") for rule in rules):
        return False
    for task in step.tasks:
        if task.label == label:
            is_repeated = task.while_ or task.until
            return not is_repeated and template in (*task.options.values(), task.args, task.default_args)
        if template in templates_in(task):
            return True
    return False
