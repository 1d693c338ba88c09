"""Finds where reading a manifest would lose pages, or load them twice.

A manifest holds the results of one run of a step, and the step's next run begins another.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.language.model import Playbook, Step, Task
from etlantic.playbooks.language.templates import Reading, Template
from etlantic.playbooks.language.walking import OUTCOMES, assignments_in, referent_of, templates_in


def lost_pages(playbook: Playbook) -> Iterator[EtlanticError]:
    # The steps that replace each key of `ctx` with a manifest.
    keepers: dict[str, list[Step]] = defaultdict(list)
    steps = playbook.steps.values()
    for step in steps:
        for each in assignments_in(step):
            is_added_to = any(reading.path[:2] == ("ctx", each.name) for reading in each.value.readings)
            if each.scope == "ctx" and not is_added_to and any(_manifests(each.value, step, playbook)):
                keepers[each.name].append(step)
    for step in steps:
        for template in templates_in(step):
            for reading, owner in _manifests(template, step, playbook):
                yield from _replaced(owner, step.name, reading, playbook)
            for reading in template.readings if keepers else ():
                root, *keys = reading.path
                if root == "ctx" and keys and (len(keys) == 1 or {"manifest", "parts"} & {*keys}):
                    for keeper in keepers.get(keys[0], ()):
                        yield from _replaced(keeper, step.name, reading, playbook)
        for arc in step.arcs:
            for template in templates_in(arc.args, tuple(each for each in arc.set if each.scope == "step")):
                for reading, _ in _manifests(template, step, playbook):
                    yield from _replaced(step, arc.step, reading, playbook)
        for task in step.tasks:
            yield from _doubled(task, step, playbook)


def _manifests(template: Template, step: Step, playbook: Playbook) -> Iterator[tuple[Reading, Step]]:
    """Each reading of a manifest, or of a whole outcome that has one, with the step that gathered it."""
    for reading in template.readings:
        if not (found := referent_of(reading.path, step, playbook)):
            continue
        is_whole = not (found.keys or reading.is_guarded)
        if is_whole and reading.path[0] in OUTCOMES:
            is_whole = template in templates_in(step.set, step.arcs)
        if is_whole or found.keys[:1] == ("manifest",):
            yield reading, found.step


def _replaced(owner: Step, reader: str, reading: Reading, playbook: Playbook) -> Iterator[EtlanticError]:
    if owner.name == reader:
        return
    arrivals = sum(arc.step == owner.name for step in playbook.steps.values() for arc in step.arcs)
    if owner.name in playbook.reachable_from(owner.name, avoiding=reader) or (
        owner.join.mode == "each" and arrivals > 1
    ):
        message = (
            f"The step {owner.name!r} may run again before {reader!r} reads its manifest, which would then lack the "
            f"earlier pages. Get all pages in one run, with `until` or `do: jump`, or go through {reader!r} after "
            "each run. For the last result alone, read `result`."
        )
        yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=reading.origin)


def _doubled(task: Task, step: Step, playbook: Playbook) -> Iterator[EtlanticError]:
    outputs = task.written.get("outputs")
    places = [outputs, *outputs.values()] if task.kind == "transform" and isinstance(outputs, dict) else []
    if "inputs" not in task.options or not any(isinstance(p, dict) and p.get("kind") == "append" for p in places):
        return
    inputs = task.options["inputs"]
    if _is_repeated(task, step) and not _has_cursor(inputs.source):
        for reading in (reading for reading, owner in _manifests(inputs, step, playbook) if owner is step):
            message = (
                "This task appends, and may run again while the manifest still holds the pages that it has loaded. "
                "Give it the page's `result`, or load the manifest in the next step."
            )
            yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=reading.origin)


def _has_cursor(place: object) -> bool:
    return isinstance(place, dict) and any(
        key in ("cursor", "incremental") or _has_cursor(inner) for key, inner in place.items()
    )


def _is_repeated(task: Task, step: Step) -> bool:
    labels, position = [each.label for each in step.tasks], step.tasks.index(task)
    targets = (
        labels.index(rule.to) if rule.to in labels else at - 1
        for at, each in enumerate(step.tasks[position:], position)
        for rule in each.rules
        if rule.do == "jump"
    )
    return bool(step.while_ or step.until) or any(target < position for target in targets)
