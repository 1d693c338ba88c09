"""Writes what became of each change back to the outbox. Until then, a kill makes the next drain send it again."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from etlantic.interface.store import Transaction
from etlantic.io.files.tables import arrow_schema
from etlantic.stores import ledger
from etlantic.stores.outbox.entries import QUEUED, REJECTED, SUBMITTED, SUPERSEDED, TALLIES, Entry
from etlantic.stores.outbox.lanes import Lanes
from etlantic.stores.outbox.pushing import Status
from etlantic.stores.outbox.queue import PAGE, Queue

# Each batch is recorded at once until that has taken this long, and from then on within this share of the time.
_FREE_SECONDS, _SHARE = 0.25, 0.1
_MOST_UNRECORDED = 4 * PAGE
_STATE_AFTER = {"ok": None, "warn": None, "error": QUEUED, "reject": REJECTED}


class Recorder:
    def __init__(self, queue: Queue, lanes: Lanes, *, keeps_tally: bool) -> None:
        self._queue, self._lanes, self._keeps_tally = queue, lanes, keeps_tally
        self._rows: dict[int, dict[str, Any]] = {}
        self._steps: dict[str, int] = {}
        self._started, self._spent = time.monotonic(), 0.0
        # How often each word of a status has been given in this drain.
        self.words = Counter[str]()
        self._earlier = (0, 0)
        if keeps_tally:
            with queue.store.snapshot() as snapshot:
                for row in ledger.rows_of(snapshot, TALLIES, table_name=queue.identity).to_pylist():
                    self._earlier = row["succeeded"], row["failed"]

    @property
    def delivered(self) -> int:
        return self.words["ok"] + self.words["warn"]

    @property
    def tally(self) -> tuple[int, int]:
        """The changes delivered and rejected since the push was last finalized."""
        return self._earlier[0] + self.delivered, self._earlier[1] + self.words["reject"]

    def answered(self, entry: Entry, status: Status) -> None:
        self.words[status.word] += 1
        self._note(entry, _STATE_AFTER[status.word], status.reason)
        if status.word == "reject":
            self._lanes.reject([entry])
        elif status.word != "error":
            self._lanes.deliver(entry)

    def submitted(self, batch: Sequence[Entry], job: str) -> None:
        for entry in batch:
            self._note(entry, SUBMITTED, None, batch[0].position, job if entry is batch[0] else None)
        self.record()

    def before_sending(self, batch: Iterable[Entry]) -> None:
        """A key's change is on record before its next one goes, so not even a kill brings an older one again."""
        if any(self._steps.get(entry.key, entry.step) < entry.step for entry in batch):
            self.record()

    def record_if_due(self) -> None:
        allowed = _FREE_SECONDS + _SHARE * (time.monotonic() - self._started)
        if self._spent < allowed or len(self._rows) >= _MOST_UNRECORDED:
            self.record()

    def record(self) -> None:
        if self._rows:
            started = time.monotonic()
            self._queue.write(self._write)
            self._rows, self._steps = {}, {}
            self._lanes.forget_superseded()
            self._spent += time.monotonic() - started

    def finalized(self) -> None:
        self._queue.write(lambda transaction: self._write_tally(transaction, 0, 0))

    def _note(
        self, entry: Entry, state: str | None, reason: str | None, job: int | None = None, job_ref: str | None = None
    ) -> None:
        # The attempt of a job that an earlier drain submitted has been counted.
        row = {"position": entry.position, "state": state, "attempts": entry.attempts + (entry.state == QUEUED)}
        self._rows[entry.position] = row | {"reason": reason, "job": job, "job_ref": job_ref}
        self._steps.setdefault(entry.key, entry.step)

    def _write(self, transaction: Transaction) -> None:
        self._queue.update(transaction, list(self._rows.values()))
        for positions in self._lanes.superseded(_MOST_UNRECORDED):
            self._queue.update(transaction, [{"position": position, "state": SUPERSEDED} for position in positions])
        if self._keeps_tally:
            self._write_tally(transaction, *self.tally)

    def _write_tally(self, transaction: Transaction, succeeded: int, failed: int) -> None:
        row = {"table_name": self._queue.identity, "succeeded": succeeded, "failed": failed}
        if transaction.describe(TALLIES.table) is None:
            transaction.shape(TALLIES.table, TALLIES.columns)
        transaction.load(TALLIES, [pa.Table.from_pylist([row], arrow_schema(TALLIES.columns))])
