"""A playbook as an SVG picture, which may show how far a run has come."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from html import escape
from itertools import pairwise

from etlantic.playbooks.language.model import Arc, Playbook, Step
from etlantic.playbooks.views.captions import condition_of, handles_failure, notes_of, printable, task_line
from etlantic.playbooks.views.layout import Box, Edge, arrange

_MARGIN, _HEAD, _LINE, _PADDING, _LETTER = 12, 28, 17, 11, 6.7
_LONGEST_LINE, _MOST_TASKS, _TIP = 38, 8, 7
_INK, _FAINT, _EDGE, _FAILURE = "#111827", "#4b5563", "#6b7280", "#dc2626"
# The fill of a step's heading, and its outline. Each box brings its own colours, so it reads on any page.
_COLOURS = {
    "": ("#e0e7ff", "#818cf8"),
    "done": ("#dcfce7", "#16a34a"),
    "failed": ("#fee2e2", _FAILURE),
    "running": ("#dbeafe", "#2563eb"),
    "waiting": ("#fef3c7", "#d97706"),
}
_IDLE = ("#f3f4f6", "#c4c9d2")


def picture(
    playbook: Playbook, statuses: Mapping[str, str] | None = None, taken: Collection[tuple[str, str]] = ()
) -> str:
    """With `statuses`, the steps that it lacks and the arcs that are not `taken` are pale."""
    steps = sorted(playbook.steps.values(), key=lambda step: step.name != playbook.entry_step)
    states = {step.name: "" if statuses is None else statuses.get(step.name, "not run") for step in steps}
    lines = {step.name: _lines(step, playbook) for step in steps}
    boxes = {name: _box(name, states[name], lines[name]) for name in lines}
    arcs = {
        Edge(boxes[step.name], boxes[arc.step], _label_box(condition_of(arc, step))): (step, arc)
        for step in steps
        for arc in step.arcs
        if arc.step != step.name
    }
    width, height = (size + 2 * _MARGIN for size in arrange(list(boxes.values()), [*arcs, *_to_final(playbook, boxes)]))
    drawn = [
        *(_edge(edge, *each, statuses is None or (each[0].name, each[1].step) in taken) for edge, each in arcs.items()),
        *(_step(step, boxes[step.name], states[step.name], lines[step.name]) for step in steps),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" role="img" '
        f'viewBox="{-_MARGIN} {-_MARGIN} {width:.0f} {height:.0f}" font-family="system-ui, sans-serif" font-size="12">'
        f"<title>{_text(playbook.name)}</title>{''.join(drawn)}</svg>"
    )


def _to_final(playbook: Playbook, boxes: Mapping[str, Box]) -> list[Edge]:
    """Edges that are not drawn, and put the final step below the others."""
    if (final := playbook.final_step) is None:
        return []
    after = {final, *playbook.reachable_from(final)}
    ends = [name for name, step in playbook.steps.items() if not step.arcs and name not in after]
    return [Edge(boxes[name], boxes[final], Box()) for name in ends]


def _lines(step: Step, playbook: Playbook) -> list[tuple[str, bool]]:
    """Each with whether it is a note."""
    tasks = list(map(task_line, step.tasks))
    tasks = (
        tasks if len(tasks) <= _MOST_TASKS else [*tasks[: _MOST_TASKS - 1], f"and {len(tasks) - _MOST_TASKS + 1} more"]
    )
    again = [f"↻ again: {condition_of(arc, step) or 'always'}" for arc in step.arcs if arc.step == step.name]
    notes = notes_of(step, playbook)
    return [*((note, True) for note in notes), *((task, False) for task in tasks), *((note, True) for note in again)]


def _width(text: str) -> float:
    # East Asian letters are about twice as wide.
    return sum(1.9 if char >= "\u2e80" else 1 for char in printable(text, _LONGEST_LINE)) * _LETTER


def _box(name: str, status: str, lines: list[tuple[str, bool]]) -> Box:
    widest = max(110, _width(name) * 1.2 + _width(status) + 12, *(_width(line) for line, _ in lines))
    return Box(widest + 2 * _PADDING, _HEAD + (len(lines) * _LINE + 10 if lines else 0))


def _label_box(text: str) -> Box:
    return Box(_width(text) + 8, 18) if text else Box()


def _step(step: Step, box: Box, status: str, lines: list[tuple[str, bool]]) -> str:
    fill, outline = _COLOURS.get(status, _IDLE)
    size = f'width="{box.width:.1f}" rx="7"'
    texts = (
        f'<text x="{_PADDING}" y="{_HEAD + 17 + number * _LINE}" '
        + (f'fill="{_FAINT}" font-style="italic"' if is_note else f'fill="{_INK}"')
        + f">{_text(line, _LONGEST_LINE)}</text>"
        for number, (line, is_note) in enumerate(lines)
    )
    tip = "\n".join(_text(line) for line in (step.name, step.description, *(line for line, _ in lines)) if line)
    return (
        f'<g transform="translate({box.x - box.width / 2:.1f} {box.y:.1f})"><title>{tip}</title>'
        f'<rect {size} height="{box.height}" fill="{fill}"/>'
        + (f'<path d="M0 {_HEAD}H{box.width:.1f}V{box.height - 7}q0 7-7 7H7q-7 0-7-7z" fill="#fff"/>' if lines else "")
        + f'<rect {size} height="{box.height}" fill="none" stroke="{outline}" stroke-width="1.3"/>'
        f'<text x="{_PADDING}" y="19" fill="{_INK}" font-size="13" font-weight="600">'
        f"{_text(step.name, _LONGEST_LINE)}</text>"
        f'<text x="{box.width - _PADDING:.1f}" y="19" fill="{_FAINT}" font-size="11" text-anchor="end">'
        f"{_text(status)}</text>{''.join(texts)}</g>"
    )


def _port(box: Box, neighbour: Box, others: list[Box]) -> float:
    """Edges meet a box side by side, in the order of where they come from."""
    order = sorted(others, key=lambda each: each.x)
    return box.x + (order.index(neighbour) - (len(order) - 1) / 2) * min(box.width / len(order), 26)


def _edge(edge: Edge, step: Step, arc: Arc, is_taken: bool) -> str:
    upper, *between, lower = edge.route
    start, end = _port(upper, between[0], upper.below), _port(lower, between[-1], lower.above)
    # Each stretch is straight, and curves join them in the gaps between rows.
    stretches = [
        (start, upper.y, upper.room + _TIP * edge.returns),
        *((box.x, box.y, box.room) for box in between),
        (end, lower.y - _TIP, 0),
    ]
    path = f"M{start:.1f} {upper.y + upper.height:.1f}"
    for (x, top, room), (next_x, next_top, _) in pairwise(stretches):
        middle = (top + room + next_top) / 2
        path += f"V{top + room:.1f}C{x:.1f} {middle:.1f} {next_x:.1f} {middle:.1f} {next_x:.1f} {next_top:.1f}"
    tip = f"M{start:.1f} {upper.y + upper.height:.1f}l-4 7h8z" if edge.returns else f"M{end:.1f} {lower.y:.1f}l-4-7h8z"
    colour = _FAILURE if handles_failure(arc) else _EDGE
    dashes = ' stroke-dasharray="5 3"' * handles_failure(arc)
    drawn = f'<path d="{path}V{lower.y:.1f}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'
    drawn += f'<path d="{tip}" fill="{colour}"/>'
    drawn = drawn if is_taken else f'<g opacity=".3">{drawn}</g>'
    if text := condition_of(arc, step):
        box = edge.label
        drawn += (
            f'<g><title>{_text(text)}</title><rect x="{box.x - box.width / 2:.1f}" y="{box.y:.1f}" '
            f'width="{box.width:.1f}" height="18" rx="9" fill="#f3f4f6"/><text x="{box.x:.1f}" y="{box.y + 13:.1f}" '
            f'font-size="11" fill="{_FAINT}" text-anchor="middle">{_text(text, _LONGEST_LINE)}</text></g>'
        )
    return drawn


def _text(text: str, limit: int = 500) -> str:
    return escape(printable(text, limit))
