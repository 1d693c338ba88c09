"""Places the boxes of a graph in rows from the top down, and gives each edge a lane that crosses no box."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

import attrs

_GAP_X, _GAP_Y, _SWEEPS = 22, 26, 6


@attrs.define(eq=False)
class Box:
    """A step, an edge's label, or with no size a place that an edge passes through."""

    width: float = 0
    height: float = 0
    # The middle of its top.
    x: float = 0
    y: float = 0
    row: int = 0
    # The height of its row.
    room: float = 0
    above: list[Box] = attrs.field(factory=list, repr=False)
    below: list[Box] = attrs.field(factory=list, repr=False)


@attrs.define(eq=False)
class Edge:
    source: Box
    target: Box
    label: Box
    # Whether it leads back up. `route` always runs down, and has both ends in it.
    returns: bool = False
    route: list[Box] = attrs.field(factory=list)


def arrange(boxes: Sequence[Box], edges: Sequence[Edge]) -> tuple[float, float]:
    """Gives the width and the height of the whole. The first box comes at the top. No edge ends where it starts."""
    _mark_returns(boxes, edges)
    rows = _rows(boxes, edges)
    for sweep in range(_SWEEPS):
        is_downward = sweep % 2 == 0
        for row in rows if is_downward else rows[::-1]:
            wanted = {box: fmean(each.x for each in (box.above if is_downward else box.below) or [box]) for box in row}
            row.sort(key=wanted.__getitem__)
            _spread(row, [wanted[box] for box in row])
    for row in rows:
        _spread(row, [fmean(each.x for each in box.above or [box]) for box in row])
    # An edge bends once: where it leaves a fork, or else where it arrives.
    ends = {box: edge.route[-1 if len(edge.route[0].below) > 1 else 0] for edge in edges for box in edge.route[1:-1]}
    for row in rows:
        _spread(row, [ends.get(box, box).x for box in row])
    placed = [box for row in rows for box in row]
    left, top = min(box.x - box.width / 2 for box in placed), 0.0
    for row in rows:
        room = max(box.height for box in row)
        for box in row:
            box.x, box.y, box.room = box.x - left, top, room
        top += room + _GAP_Y
    return max(box.x + box.width / 2 for box in placed), top - _GAP_Y


def _mark_returns(boxes: Sequence[Box], edges: Sequence[Edge]) -> None:
    leaving: dict[Box, list[Edge]] = defaultdict(list)
    for each in edges:
        leaving[each.source].append(each)
    seen: set[Box] = set()
    for root in (box for box in boxes if box not in seen):
        seen.add(root)
        path: dict[Box, Iterator[Edge]] = {root: iter(leaving[root])}
        while path:
            if (edge := next(path[next(reversed(path))], None)) is None:
                path.popitem()
            elif edge.target in path:
                edge.returns = True
            elif edge.target not in seen:
                seen.add(edge.target)
                path[edge.target] = iter(leaving[edge.target])


def _rows(boxes: Sequence[Box], edges: Sequence[Edge]) -> list[list[Box]]:
    """Labels have rows of their own, between those of the boxes."""
    ends = {edge: (edge.target, edge.source) if edge.returns else (edge.source, edge.target) for edge in edges}
    before: dict[Box, list[Box]] = {box: [] for box in boxes}
    for upper, lower in ends.values():
        before[lower].append(upper)
    for box in TopologicalSorter(before).static_order():
        box.row = max((each.row + 2 for each in before[box]), default=0)
    rows: dict[int, list[Box]] = defaultdict(list)
    for box in boxes:
        rows[box.row].append(box)
    for edge, (upper, lower) in ends.items():
        passed = [Box() for _ in range(upper.row + 2, lower.row)]
        edge.route = [upper, *([*passed, edge.label] if edge.returns else [edge.label, *passed]), lower]
        for row, box in enumerate(edge.route[1:-1], upper.row + 1):
            rows[row].append(box)
        for first, second in pairwise(edge.route):
            first.below.append(second)
            second.above.append(first)
    return [rows[row] for row in sorted(rows)]


def _spread(row: Sequence[Box], wanted: Sequence[float]) -> None:
    """As near to where they are wanted as they can be without touching: neighbours that would touch move as one."""
    offsets = [0.0]
    for first, second in pairwise(row):
        offsets.append(offsets[-1] + (first.width + second.width) / 2 + _GAP_X)
    groups: list[tuple[float, int]] = []
    for place, offset in zip(wanted, offsets, strict=True):
        total, count = place - offset, 1
        while groups and groups[-1][0] / groups[-1][1] > total / count:
            earlier_total, earlier_count = groups.pop()
            total, count = total + earlier_total, count + earlier_count
        groups.append((total, count))
    starts = [total / count for total, count in groups for _ in range(count)]
    for box, start, offset in zip(row, starts, offsets, strict=True):
        box.x = start + offset
