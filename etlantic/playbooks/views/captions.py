"""The words that every drawing has for a step and for an arc."""

from __future__ import annotations

import re

from etlantic.playbooks.language.model import Arc, Playbook, Step, Task
from etlantic.playbooks.language.templates import Template

_EVENT_TEST = re.compile(r"""event\.name\s*==\s*['"]([\w.]+)['"]""")


def printable(text: str, limit: int = 2000) -> str:
    """One line, which no terminal obeys and XML can hold."""
    line = "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split())[: limit + 1])
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def expression(template: Template) -> str:
    return printable(str(template.source).strip().removeprefix("{{").removesuffix("}}"))


def notes_of(step: Step, playbook: Playbook) -> list[str]:
    """What decides whether, and how often, the step runs."""
    notes = ["runs last, whatever happens"] * (step.name == playbook.final_step)
    if step.join.mode != "all" or step.join.steps:
        notes.append(f"join: {f'first {step.join.n}' if step.join.n else step.join.mode}")
    notes += ["if admitted"] * bool(step.admit)
    if loop := step.loop:
        notes.append(printable(f"for {loop.iterator} in {expression(loop.items)}"))
        notes += [f"{expression(loop.max_in_flight)} at a time"] * (loop.mode == "parallel")
    notes += [f"{word} {expression(test)}" for word, test in (("while", step.while_), ("until", step.until)) if test]
    return notes + ["undone if the run fails"] * bool(step.compensate)


def task_line(task: Task) -> str:
    actions = dict.fromkeys(rule.do for rule in task.rules if rule.do in ("retry", "jump", "break"))
    kind = task.kind + "".join(f", {action}" for action in actions) + ", repeats" * bool(task.while_ or task.until)
    return printable(kind if re.fullmatch(r"task_\d+", task.label) else f"{task.label}: {kind}")


def condition_of(arc: Arc, step: Step) -> str:
    if arc.when is None:
        return "otherwise" if step.mode == "exclusive" and any(each.when for each in step.arcs) else ""
    text = expression(arc.when)
    return f"on {found[1]}" if (found := _EVENT_TEST.fullmatch(text)) else text


def handles_failure(arc: Arc) -> bool:
    return bool(arc.when and {"step.failed", "call.error"} & {*_EVENT_TEST.findall(str(arc.when.source))})
