"""Counts of what a run asks of services outside, for its report and its progress line."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_tallies: ContextVar[tuple[list[Traffic], ...]] = ContextVar("tallies", default=())


class Traffic:
    """The counts of one fetch or push, which threads may share. It joins each tally that is open where it is made."""

    def __init__(self, activity: str = "", unit: str = "page") -> None:
        self._activity, self._unit = activity, unit
        self.requests = self.retries = self.pages = self.rows = 0
        self.is_over = self.skips_waits = False
        self._skipped = 0.0
        self._wait: tuple[str, float] = ("", 0.0)
        self._lock = threading.Lock()
        for tally in _tallies.get():
            tally.append(self)

    def add(self, *, requests: int = 0, retries: int = 0, pages: int = 0, rows: int = 0) -> None:
        with self._lock:
            self.requests += requests
            self.retries += retries
            self.pages += pages
            self.rows += rows

    def sleep(self, seconds: float, reason: str) -> None:
        """`reason` ends the words "waiting 3 s"."""
        if self.skips_waits:
            self._skipped += seconds
        else:
            self._wait = reason, time.monotonic() + seconds
            self._pause(seconds)

    def _pause(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> float:
        """A clock that skipped waits move too."""
        return time.monotonic() + self._skipped

    def __str__(self) -> str:
        counts = {self._unit: self.pages, "row": self.rows}
        parts = [f"{count:,} {noun}{_plural(noun) * (count != 1)}" for noun, count in counts.items()]
        if self.retries:
            parts.append(f"{self.retries:,} retried")
        reason, until = self._wait
        if (left := until - time.monotonic()) > 0:
            parts.append(f"waiting {max(left, 1):.0f} s {reason}")
        return f"{self._activity}: {', '.join(parts)}"


@contextmanager
def tallied() -> Iterator[list[Traffic]]:
    """Gathers the traffic that starts inside the block."""
    tally: list[Traffic] = []
    token = _tallies.set((*_tallies.get(), tally))
    try:
        yield tally
    finally:
        _tallies.reset(token)


def _plural(noun: str) -> str:
    return "es" if noun.endswith("ch") else "s"
