"""A playbook's steps and arcs, for a terminal, for Mermaid, for Graphviz, or as a picture."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.language.loading import PlaybookOrPath, as_playbook
from etlantic.playbooks.language.model import Playbook
from etlantic.playbooks.views.captions import condition_of, handles_failure, notes_of, printable, task_line
from etlantic.playbooks.views.picture import picture


def graph(playbook: PlaybookOrPath, format: str = "text") -> str:
    """Draws a playbook. The formats are `text`, `mermaid`, `dot` and `svg`."""
    if format not in _FORMATS:
        raise EtlanticError(Code.BAD_ARGUMENT, f"A graph's format is one of {', '.join(_FORMATS)}.")
    return "".join(f"{line}\n" for line in _FORMATS[format](as_playbook(playbook)))


def _text(playbook: Playbook) -> Iterator[str]:
    yield printable(f"{playbook.name}, from {playbook.entry_step}")
    for step in playbook.steps.values():
        notes = notes_of(step, playbook)
        yield ""
        yield printable(step.name) + (f"  ({'; '.join(notes)})" if notes else "")
        yield from (f"  | {task_line(task)}" for task in step.tasks)
        width = max((len(printable(arc.step)) for arc in step.arcs), default=0)
        arrow = "=>" if step.mode == "inclusive" else "->"
        yield from (f"  {arrow} {printable(arc.step):{width}}  {condition_of(arc, step)}".rstrip() for arc in step.arcs)


def _captions(playbook: Playbook) -> Iterator[tuple[str, list[str]]]:
    for number, step in enumerate(playbook.steps.values()):
        yield f"s{number}", [printable(step.name), *notes_of(step, playbook), *map(task_line, step.tasks)]


def _arcs(playbook: Playbook) -> Iterator[tuple[str, str, str, bool]]:
    ids = {name: f"s{number}" for number, name in enumerate(playbook.steps)}
    for step in playbook.steps.values():
        yield from ((ids[step.name], ids[arc.step], condition_of(arc, step), handles_failure(arc)) for arc in step.arcs)


def _mermaid(playbook: Playbook) -> Iterator[str]:
    def escaped(text: str) -> str:
        return re.sub(r"""["#&<>`$%\\]""", lambda found: f"#{ord(found[0])};", text)

    yield "flowchart TD"
    for id, (name, *lines) in _captions(playbook):
        yield f'  {id}["{"<br>".join((f"<b>{escaped(name)}</b>", *map(escaped, lines)))}"]'
    for source, target, condition, on_failure in _arcs(playbook):
        label = f'|"{escaped(condition)}"|' if condition else ""
        yield f"  {source} {'-.->' if on_failure else '-->'}{label} {target}"


def _dot(playbook: Playbook) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        return '"' + "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in lines) + '"'

    yield f"digraph {quoted(printable(playbook.name))} {{"
    yield '  node [shape=box, style=rounded, fontname="sans-serif"]; edge [fontname="sans-serif", fontsize=11];'
    yield from (f"  {id} [label={quoted(*lines)}];" for id, lines in _captions(playbook))
    for source, target, condition, on_failure in _arcs(playbook):
        yield f"  {source} -> {target} [label={quoted(condition)}{', style=dashed, color=red' * on_failure}];"
    yield "}"


_FORMATS: dict[str, Callable[[Playbook], Iterator[str]]] = {
    "text": _text,
    "mermaid": _mermaid,
    "dot": _dot,
    "svg": lambda playbook: iter([picture(playbook)]),
}
