"""The rate limit."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.options import Duration, count, seconds
from etlantic.io.traffic import Traffic

Rate = tuple[int, Duration] | Mapping[str, Any]
_shared: dict[Hashable, RateLimit] = {}


class RateLimit:
    """At most `requests` in any span of `per` seconds, as the server sees them, from all threads together.

    A request reaches the server at some time before its answer comes. So it takes one of `requests` places, which is
    free again only `per` seconds after that answer, and no delay on the way can bunch requests up.
    """

    def __init__(self, requests: int, per: float) -> None:
        self._per, self._unused = per, requests
        self._free_from: deque[float] = deque()
        self._places = threading.Semaphore(requests)
        self._lock = threading.Lock()

    @classmethod
    def of(cls, rate: Rate | None) -> RateLimit | None:
        if rate is None:
            return None
        pair = (rate.get("requests"), rate.get("per")) if isinstance(rate, Mapping) else rate
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise bad_blueprint("rate_limit= is a number of requests and a span of time, as in (10, '1s').")
        requests: Any = pair[0]
        per: Any = pair[1]
        return cls(count(requests, "rate_limit's count", 1), seconds(per, "rate_limit's span", may_be_zero=False))

    @classmethod
    def shared(cls, api: Hashable, rate: Rate | None) -> RateLimit | None:
        """A blueprint's file may be loaded twice in one process, as for a fetch and a push on the command line."""
        limit = cls.of(rate)
        return limit and _shared.setdefault((api, limit._unused, limit._per), limit)

    @contextmanager
    def turn(self, traffic: Traffic) -> Iterator[None]:
        with self._places:
            with self._lock:
                is_new = self._unused and not (self._free_from and self._free_from[0] <= time.monotonic())
                self._unused -= bool(is_new)
                free_from = 0.0 if is_new else self._free_from.popleft()
            try:
                if (wait := free_from - time.monotonic()) > 0:
                    traffic.sleep(wait, "for the rate limit")
                yield
            finally:
                with self._lock:
                    self._free_from.append(time.monotonic() + self._per)
