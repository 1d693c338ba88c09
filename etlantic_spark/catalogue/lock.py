"""A lock in a catalogue, where nothing tells that its holder has died. It lapses unless it is renewed.

It is the view `lock_N` with the highest number, which states when it ends. Only one run can create the next.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pyspark.sql import SparkSession

from etlantic.backend import tables
from etlantic_spark.catalogue.names import SHOWN, own, own_names

_SECONDS = 30.0
_PREFIX = "lock_"


class _Lock:
    def __init__(self, session: SparkSession) -> None:
        self._session, self._number, self._end = session, 0, 0.0

    def _numbers(self) -> list[int]:
        return [int(name.removeprefix(_PREFIX)) for name in own_names(self._session, _PREFIX)]

    def take(self) -> bool:
        session, earlier = self._session, self._numbers()
        last, end = max(earlier, default=0), time.time() + _SECONDS
        try:
            if last and float(session.sql(f"SHOW TBLPROPERTIES {_view(last)} ('ends')").collect()[0][-1]) > time.time():
                return False
            session.sql(f"CREATE VIEW {_view(last + 1)} TBLPROPERTIES ('ends' = '{end}') AS SELECT 1 AS nothing")
        except Exception:
            if self._numbers() == earlier:
                raise
            return False
        # Others may have taken and dropped this number meanwhile.
        if max(self._numbers()) > last + 1:
            return False
        self._number, self._end = last + 1, end
        for number in earlier:
            session.sql(f"DROP VIEW IF EXISTS {_view(number)}")
        return True

    def extend(self, seconds: float) -> None:
        # A failure only lets the lock lapse, which `require` then tells.
        with suppress(Exception):
            end = time.time() + seconds
            self._session.sql(f"ALTER VIEW {_view(self._number)} SET TBLPROPERTIES ('ends' = '{end}')")
            self._end = end if time.time() < self._end else 0.0

    def require(self) -> None:
        if time.time() >= self._end:
            raise tables.overtaken(SHOWN)


def _view(number: int) -> str:
    return own(f"{_PREFIX}{number}")


@contextmanager
def locked(session: SparkSession) -> Iterator[Callable[[], None]]:
    """Gives a function that raises if the lock has been lost."""
    lock, is_over = _Lock(session), threading.Event()
    if not any(lock.take() for _ in tables.attempts()):
        raise tables.busy(SHOWN)

    def renew() -> None:
        while not is_over.wait(_SECONDS / 6):
            lock.extend(_SECONDS)

    (renewing := threading.Thread(target=renew, daemon=True)).start()
    try:
        yield lock.require
    finally:
        is_over.set()
        renewing.join()
        lock.extend(-_SECONDS)
