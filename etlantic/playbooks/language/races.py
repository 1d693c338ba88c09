"""Finds where iterations or branches that run at once would lose each other's writes to `ctx`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import permutations

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.language.model import Playbook, Step
from etlantic.playbooks.language.templates import Reading, Template
from etlantic.playbooks.language.walking import assignments_in, templates_in

Variable = tuple[str, str]


def lost_writes(playbook: Playbook) -> Iterator[EtlanticError]:
    for step in playbook.steps.values():
        if step.loop and step.loop.mode == "parallel":
            yield from _in_iterations(step)
        if step.mode == "inclusive" and len(step.arcs) > 1:
            yield from _in_branches(step, playbook)


def _readings(templates: Iterable[Template], variable: Variable) -> Iterator[Reading]:
    return (each for template in templates for each in template.readings if each.path[:2] in (variable, variable[:1]))


def _in_iterations(step: Step) -> Iterator[EtlanticError]:
    """An iteration has its own copy. Only its assignments are worked out again, in the order of the items."""
    shared = [each for each in assignments_in(step.tasks) if each.scope != "iter"]
    repeated = {each.value for each in shared}
    others = [each for each in templates_in(step.tasks, step.while_, step.until) if each not in repeated]
    for scope, name in dict.fromkeys((each.scope, each.name) for each in shared):
        for reading in _readings(others, (scope, name)):
            message = (
                f"Parallel iterations set {scope}.{name}, so here one would not see what the others have set. Read it "
                f"only in a `set` of {scope}, keep an iteration's own value in iter.{name}, or use `mode: sequential`."
            )
            yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=reading.origin)


def _in_branches(fork: Step, playbook: Playbook) -> Iterator[EtlanticError]:
    written = {name: _written(step) for name, step in playbook.steps.items()}
    counts = Counter(variable for variables in written.values() for variable in variables)
    # A step has one run at a time, so it takes two to race.
    contested = {
        (name, variable): readings
        for variable in sorted(variable for variable, count in counts.items() if count > 1)
        for name, step in playbook.steps.items()
        if (readings := _read_apart(step, variable))
    }
    for own, beside in _branches(fork, playbook) if contested else ():
        for (name, variable), readings in contested.items():
            rival = next((other for other in sorted(beside) if variable in written[other]), None)
            if name not in own or not rival:
                continue
            if any(
                variable in written[each] for each in own & {name, *playbook.reachable_from(name, avoiding=fork.name)}
            ):
                message = (
                    f"This branch reads ctx.{variable[1]} and sets it, while the step {rival!r} may set it too, so a "
                    "write could be lost. Read it only in the `set` that assigns it, or give each branch its own key."
                )
                yield EtlanticError(Code.BAD_PLAYBOOK, message, origin=readings[0].origin)


def _written(step: Step) -> set[Variable]:
    return {("ctx", each.name) for each in assignments_in(step.tasks, step.set, step.arcs) if each.scope == "ctx"}


def _read_apart(step: Step, variable: Variable) -> list[Reading]:
    """Outside the assignments to it."""
    exempt = {each.value for each in assignments_in(step) if (each.scope, each.name) == variable}
    exempt.update(templates_in(step.compensate))
    return list(_readings((each for each in templates_in(step) if each not in exempt), variable))


def _branches(fork: Step, playbook: Playbook) -> Iterator[tuple[set[str], set[str]]]:
    """For each two arcs, the steps of one up to where it waits for the other, and those of the other alone."""
    steps = playbook.steps
    arrivals = Counter(arc.step for step in steps.values() for arc in step.arcs)
    joins = {
        name for name, step in steps.items() if arrivals[name] > 1 and step.join.mode == "all" and not step.join.steps
    }

    def onward(start: str, ends: set[str]) -> set[str]:
        found, waiting = set(), [start]
        while waiting:
            if (name := waiting.pop()) in steps and name not in found and name not in ends:
                found.add(name)
                waiting += (arc.step for arc in steps[name].arcs)
        return found

    outside = {fork.name, playbook.final_step or fork.name}
    reached = {arc.step: onward(arc.step, outside) for arc in fork.arcs}
    for one, other in permutations(reached, 2):
        ends = outside | (joins & reached[one] & reached[other])
        yield (own := onward(one, ends)), onward(other, ends) - own
