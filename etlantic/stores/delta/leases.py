"""A lock in a bucket, where nothing tells that its holder has died. It lapses unless it is renewed.

It is a Delta table without rows. Each commit states when the lock ends, and of two commits at once only one is made.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from deltalake.exceptions import CommitFailedError
from deltalake.transaction import CommitProperties, Transaction

from etlantic.backend import EtlanticError, tables
from etlantic.stores.delta.journal import NO_ROWS, created
from etlantic.stores.delta.lake import Lake

_SECONDS = 30.0
_APPLICATION = "etlantic-lease"


class _Lease:
    def __init__(self, lake: Lake, folder: str) -> None:
        self._lake, self._folder = lake, folder
        # In microseconds since the epoch.
        self._end = 0

    def extend(self, seconds: float) -> bool:
        """False if someone else has it, or has had it since this holder took it."""
        with self._lake.coded(), suppress(CommitFailedError):
            table = self._lake.table(self._folder) or created(self._lake, self._folder)
            stated, now = table.transaction_version(_APPLICATION) or 0, time.time_ns() // 1000
            if stated == self._end or (not self._end and stated < now):
                end = now + int(seconds * 10**6)
                properties = CommitProperties(app_transactions=[Transaction(_APPLICATION, end)])
                table.create_write_transaction([], "append", NO_ROWS, commit_properties=properties)
                self._end = end
                return True
        return False

    def require(self) -> None:
        if time.time_ns() // 1000 >= self._end:
            raise tables.overtaken(self._lake.shown)


@contextmanager
def leased(lake: Lake, folder: str, shown: str) -> Iterator[Callable[[], None]]:
    lease, is_over = _Lease(lake, folder), threading.Event()
    if not any(lease.extend(_SECONDS) for _ in tables.attempts()):
        raise tables.busy(shown)

    def renew() -> None:
        while not is_over.wait(_SECONDS / 4):
            with suppress(EtlanticError):
                lease.extend(_SECONDS)

    (renewing := threading.Thread(target=renew, daemon=True)).start()
    try:
        yield lease.require
    finally:
        is_over.set()
        renewing.join()
        with suppress(EtlanticError):
            lease.extend(0)
