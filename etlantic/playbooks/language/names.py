"""Finds the names in templates that no run could define."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.playbooks.language.model import Playbook, Step, Task
from etlantic.playbooks.language.templates import Reading, Template
from etlantic.playbooks.language.walking import assignments_in

# Each name that a template may read there, with its keys where those are known beforehand.
Names = Mapping[str, Collection[str] | None]

_EVENTS = ("step.done", "step.failed", "step.exit", "loop.done", "call.done", "call.error")
_EVENT_TEST = re.compile(r"""\bevent\.name\s*(?:[=!]=\s*(['"][^'"]*['"])|in\s*[\[(]([^\])]*))""")
_PLACES = {
    "keychain": "the options and `args` of a task that is not durable",
    **dict.fromkeys(("outcome", "output"), "what follows a task: rules, `set`, `until`, later tasks and arcs"),
    **dict.fromkeys(("iter", "_prev", "_task", "_attempt"), "a step's tasks"),
}


def unknown_names(playbook: Playbook, workload: Collection[str]) -> Iterator[EtlanticError]:
    """`workload` has the keys that the run adds too."""
    assigned = assignments_in(*playbook.steps.values())
    hyphenated = [name for name in (*playbook.steps, *(t.label for _, t in playbook.tasks()), *workload) if "-" in name]
    shared: Names = {
        **dict.fromkeys((*workload, *playbook.steps, "input", "args", "event", "execution_id")),
        # A playbook that declares no workload may be given any.
        "workload": workload if playbook.workload else None,
        "ctx": {each.name for each in assigned if each.scope == "ctx"},
        "step": None,
    }
    for step in playbook.steps.values():
        for template, names in _templates(step, shared, playbook.keychain):
            yield from _problems(template, names, hyphenated) if template else ()
        for arc in step.arcs:
            tested = (each for found in _EVENT_TEST.findall(str(arc.when and arc.when.source)) for each in found)
            for event in re.findall(r"""['"]([^'"]*)['"]""", " ".join(tested)):
                if arc.when and event not in _EVENTS:
                    message = f"No step ends with the event {event!r}. {suggest(event, _EVENTS, 'events')}"
                    yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=arc.when.origin)


def _templates(step: Step, shared: Names, keychain: Collection[str]) -> Iterator[tuple[Template | None, Names]]:
    iterators = [step.loop.iterator] if step.loop else []
    labels = dict.fromkeys(task.label for task in (*step.tasks, *step.compensate))
    own = [each.name for each in assignments_in(step) if each.scope == "iter"]
    in_pipeline: Names = {
        **dict.fromkeys((*labels, *iterators, "_prev", "_task", "_attempt")),
        **shared,
        "iter": [*iterators, *own, "index", "parent"],
    }
    outcome = dict.fromkeys(("outcome", "output"))
    after_task: Names = {**in_pipeline, **outcome}
    after_step: Names = {**labels, **shared, **outcome}

    def within(names: Names, templates: Iterable[Template | None]) -> Iterator[tuple[Template | None, Names]]:
        return ((template, names) for template in templates)

    yield from within(shared, (part for rule in step.admit for part in (rule.when, rule.allow)))
    yield from within(shared, (step.input, *((step.loop.items, step.loop.max_in_flight) if step.loop else ())))
    yield from within(after_task, (step.while_, step.until))
    # It runs once for the whole step, and in no iteration.
    kept = [each.name for each in assignments_in(step.compensate) if each.scope == "iter"]
    undoing: Names = {**after_step, **dict.fromkeys(("_prev", "_task", "_attempt")), "iter": [*kept, "parent"]}
    for task in (*step.tasks, *step.compensate):
        after = undoing if task in step.compensate else after_task
        names = in_pipeline if step.tasks and task is step.tasks[0] else after
        names = names if task.is_durable else {**names, "keychain": keychain}
        yield from within(names, (*task.options.values(), task.args, task.default_args, task.timeout))
        yield from within(after, _after(task))
    yield from within(after_step, (each.value for each in chain(step.set, *(arc.set for arc in step.arcs))))
    yield from within(after_step, (part for arc in step.arcs for part in (arc.when, arc.args)))


def _after(task: Task) -> Iterator[Template | None]:
    yield from (task.while_, task.until, *(each.value for each in task.set))
    for rule in task.rules:
        yield from (rule.when, rule.attempts, rule.delay, rule.max_delay, rule.message)
        yield from (each.value for each in rule.set)


def _problems(template: Template, names: Names, hyphenated: Iterable[str]) -> Iterator[EtlanticError]:
    guarded = {(each.origin, each.path[:2]) for each in template.readings if each.is_guarded}
    guarded |= {(origin, path[:1]) for origin, path in guarded if path[0] not in names and path[0] != "keychain"}
    for reading in template.readings:
        is_asked_about = {(reading.origin, reading.path[:1]), (reading.origin, reading.path[:2])} & guarded
        if not is_asked_about and (message := _problem(reading, names)):
            for name in hyphenated:
                if name in str(template.source) and not {*reading.path}.isdisjoint(name.split("-")):
                    message = f"A template reads the hyphen in {name!r} as a minus. Rename it {name.replace('-', '_')}."
            yield EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=reading.origin)


def _problem(reading: Reading, names: Names) -> str | None:
    name, key = (*reading.path, None)[:2]
    assert name
    if name not in names:
        if name in _PLACES:
            return f"`{name}` is not defined here. It is for {_PLACES[name]}."
        return f"Nothing defines the name {name!r}. {suggest(name, names, 'names here')}"
    if name == "iter" and key and "index" not in (own := names[name] or ()) and key not in own:
        return (
            f"There is no iter.{key} in `compensate`, which runs once for the whole step. "
            "Read the step's `result`, which for a loop has that of each iteration."
        )
    if key and (keys := names[name]) is not None and key not in keys:
        lacks = {"workload": "The workload has no", "keychain": "The keychain has no"}.get(
            name, f"Nothing sets {name}'s"
        )
        return f"{lacks} {key!r}. {suggest(key, sorted(keys), 'names')}"
    return None
