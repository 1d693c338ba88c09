"""The graph of a run: each stage is some work, in an engine or outside, on the results of earlier stages."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import attrs

from etlantic.ir.walk import post_order

Result = TypeVar("Result")
# Told each stage's name as its turn comes, and how to ask for the bytes that it has written.
Observer = Callable[[str, Callable[[], int]], None]
# The last stage of a delivery. If the observer raises before it, no destination changes.
COMMITTING = "committing"


@attrs.define(eq=False)
class Stage(Generic[Result]):
    name: str
    # It may read the `result` of each stage that it needs.
    work: Callable[[], Result]
    needs: tuple[Stage[Any], ...] = ()
    bytes_written: Callable[[], int] = int
    result: Result = attrs.field(init=False)
    seconds: float | None = attrs.field(init=False, default=None)


def run_stages(last: Iterable[Stage[Any]], observer: Observer | None = None) -> list[Stage[Any]]:
    """Runs `last` and all that they need, each once, and gives them in that order."""
    stages = list(post_order(last, lambda stage: stage.needs))
    for stage in stages:
        if stage.seconds is None:
            if observer:
                observer(stage.name, stage.bytes_written)
            start = time.monotonic()
            stage.result = stage.work()
            stage.seconds = time.monotonic() - start
    return stages
