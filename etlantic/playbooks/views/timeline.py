"""When each step and each attempt ran, from a run's events."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

_MOST_LANES = 8


@attrs.define
class Span:
    """One run of a step, or one attempt of a task."""

    step: str
    # None for the step itself.
    task: str | None
    iteration: int | None
    attempt: int | None
    start: float
    end: float
    # `done` or `failed`, and until then `running` or `waiting`.
    status: str = "running"
    error: Mapping[str, Any] | None = None
    # How many spans it stands for, once close ones are drawn as one.
    count: int = 1


def spans_of(events: Iterable[Mapping[str, Any]], until: float) -> list[Span]:
    """In the order in which they began. One that has not ended lasts `until` then."""
    spans: list[Span] = []
    unended: dict[tuple[Any, ...], list[Span]] = {}
    for event in events:
        subject, _, verb = event["name"].rpartition(".")
        task = event.get("task") and event["task"] + " (undo)" * bool(event.get("compensating"))
        # The same task may run in several workflows at once, and an event's id starts with its workflow's.
        key = event.get("step"), task, event.get("iteration"), task and event["id"].rpartition(":")[0]
        begun = unended.setdefault(key, [])
        if event["name"] == "task.waiting" and begun:
            begun[0].status = "waiting"
        elif subject in ("step", "task.attempt") and (verb == "started" or (verb == "failed" and not begun)):
            begun.append(Span(event["step"], task, event.get("iteration"), event.get("attempt"), event["at"], until))
            spans.append(begun[-1])
        if subject in ("step", "task.attempt") and verb in ("done", "failed") and begun:
            span = begun.pop(0)
            span.end, span.status, span.error = event["at"], verb, event.get("outcome", event).get("error")
    return spans


def lanes_of(spans: Sequence[Span], finest: float) -> list[list[Span]]:
    """Spans that overlap get lanes of their own. Those too short to tell apart, at `finest` seconds, are joined."""
    lanes: list[list[Span]] = []
    for span in spans:
        lane = next((lane for lane in lanes if lane[-1].end <= span.start), None)
        if lane is None and len(lanes) < _MOST_LANES:
            lanes.append([attrs.evolve(span)])
            continue
        lane = lane or min(lanes, key=lambda each: each[-1].end)
        last = next((each for each in lane[:-5:-1] if each.status == span.status), None)
        if last and span.start - last.start < finest:
            last.end, last.count = max(last.end, span.end), last.count + 1
        else:
            lane.append(attrs.evolve(span))
    return lanes
