"""Waits for a job that an API runs in its own time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import attrs

from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.options import Duration, seconds
from etlantic.errors import Code, EtlanticError
from etlantic.io.traffic import Traffic

Result = TypeVar("Result")
_LONGEST_WAIT = 30.0


@attrs.frozen
class Polling:
    interval: float
    timeout: float
    # Each wait is this many times the one before.
    backoff: float

    @classmethod
    def of(cls, interval: Duration, timeout: Duration, backoff: float = 1) -> Polling:
        if not isinstance(backoff, int | float) or not backoff >= 1:
            raise bad_blueprint("poll_backoff= is a number, 1 or more.")
        return cls(seconds(interval, "poll_interval="), seconds(timeout, "poll_timeout="), backoff)

    def until_done(self, check: Callable[[], Result | None], traffic: Traffic) -> Result:
        """Asks at once, and then until `check` gives something other than None."""
        deadline, wait = traffic.now() + self.timeout, self.interval
        while (result := check()) is None:
            if (left := deadline - traffic.now()) <= 0:
                raise EtlanticError(Code.JOB_TIMED_OUT, f"It was not done within poll_timeout={self.timeout:g} s.")
            traffic.sleep(min(wait, left), "for the job")
            wait = min(wait * self.backoff, max(_LONGEST_WAIT, self.interval))
        return result
