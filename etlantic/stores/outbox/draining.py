"""Sends an outbox to a push: every change at least once, and those of one key in order.

The changes go in rounds. A round has at most one step of each key, so its batches may go at once and in any order.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from contextvars import copy_context
from functools import partial
from itertools import count, groupby, islice
from operator import attrgetter

import attrs

from etlantic.stores.outbox.entries import QUEUED, REJECTED, SUBMITTED, Entry
from etlantic.stores.outbox.lanes import Lanes
from etlantic.stores.outbox.pushing import WHERE_REASONS_ARE, Answer, Batch, Push, Sender
from etlantic.stores.outbox.queue import PAGE, Queue
from etlantic.stores.outbox.recording import Recorder

# After this many batches in a row have failed, the receiver may be down.
_FAILURES_IN_A_ROW = 10


@attrs.frozen
class Drained:
    """How many changes a drain `pushed` and had `rejected`, and how many are still `queued`."""

    pushed: int = 0
    queued: int = 0
    rejected: int = 0
    warnings: tuple[str, ...] = ()


class Drain:
    def __init__(self, queue: Queue, push: Push) -> None:
        self._queue, self._push = queue, push
        self._waiting = queue.waiting
        self._running: dict[Future[Answer], tuple[int, Sequence[Entry]]] = {}
        self._numbers = count(1)
        self._failure: str | None = None
        # How often each of the batches that have just failed had been tried before.
        self._failed_in_a_row: list[int] = []
        # Changes that have been tried this often are left for a later drain.
        self._too_often = float("inf")
        self._notes: list[str] = []

    def run(self) -> Drained:
        with ExitStack() as stack:
            self._lanes = stack.enter_context(closing(Lanes()))
            self._recorder = Recorder(self._queue, self._lanes, keeps_tally=self._push.has_finalize)
            if self._waiting or any(self._recorder.tally):
                self._sender: Sender = stack.enter_context(self._push.opened())
                self._send_all()
                self._finalize()
        return self._result()

    def _send_all(self) -> None:
        with ThreadPoolExecutor(self._push.max_concurrent, "etlantic-push") as self._threads:
            try:
                self._lanes.reject(self._queue.entries(REJECTED))
                self._resume_jobs()
                self._send_queued()
            finally:
                if self._running:
                    self._sender.interrupt()
                self._recorder.record()

    def _resume_jobs(self) -> None:
        jobs = defaultdict(list)
        for entry in self._queue.entries(SUBMITTED):
            jobs[entry.job].append(entry)
        for batch in jobs.values():
            self._leave_running(self._push.max_concurrent - 1)
            self._start(next(self._numbers), batch, partial(self._sender.poll, str(batch[0].job_ref)))
        self._leave_running(0)
        if jobs:
            self._recorder.record()
            with self._queue.store.snapshot() as snapshot:
                self._queue.survey(snapshot)

    def _send_queued(self) -> None:
        size, era = self._push.batch_size, None
        for layout, entries in groupby(self._queue.entries(QUEUED), attrgetter("layout")):
            if layout.era != era:
                # Under another key, any change may bear on any earlier one.
                if self._lanes.has_held:
                    return
                self._recorder.record()
                era = layout.era
            for window in _chunks(entries, size * max(PAGE // size, self._push.max_concurrent)):
                for round_ in _rounds(window):
                    for batch in _chunks(filter(self._may_go, round_), size):
                        if self._is_given_up:
                            break
                        self._send(batch)
                        self._leave_running(self._push.max_concurrent - 1)
                    self._leave_running(0)
                    if self._is_given_up:
                        return

    @property
    def _is_given_up(self) -> bool:
        return self._too_often == 0

    def _may_go(self, entry: Entry) -> bool:
        if entry.attempts >= self._too_often:
            self._lanes.hold(entry)
            return False
        return not self._lanes.must_wait(entry)

    def _send(self, batch: Sequence[Entry]) -> None:
        self._recorder.before_sending(batch)
        self._queue.require_alone()
        self._start(next(self._numbers), batch, self._sender.send)

    def _start(self, number: int, batch: Sequence[Entry], call: Callable[[Batch], Answer]) -> None:
        layout, rows = batch[0].layout, [entry.as_pushed() for entry in batch]
        whole = Batch(number, [entry.id for entry in batch], rows, layout.kind, layout.key, layout.columns)
        if self._push.max_concurrent > 1:
            future = self._threads.submit(copy_context().run, call, whole)
        else:
            # The function may use what belongs to the caller's thread.
            future = Future()
            future.set_result(call(whole))
        self._running[future] = number, batch

    def _leave_running(self, most: int) -> None:
        while len(self._running) > most:
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                self._take(*self._running.pop(future), future.result())

    def _take(self, number: int, batch: Sequence[Entry], answer: Answer) -> None:
        self._failure = answer.failure or self._failure
        if answer.job is None:
            for entry in batch:
                self._recorder.answered(entry, status := answer.statuses[entry.id])
                # What a resumed job failed to do is sent again in this drain.
                if status.word == "error" and entry.state == QUEUED:
                    self._lanes.hold(entry)
            self._recorder.record_if_due()
            self._count_failures(batch, answer)
        elif answer.failure:
            # The job may yet be carried out, so nothing else goes until a later drain has seen it end.
            self._too_often = 0
        else:
            self._recorder.submitted(batch, answer.job)
            self._start(number, batch, partial(self._sender.poll, answer.job))

    def _count_failures(self, batch: Sequence[Entry], answer: Answer) -> None:
        """Changes that always fail are tried ever more often, so they cannot keep the others back for good."""
        attempts = min(entry.attempts for entry in batch)
        self._failed_in_a_row = [*self._failed_in_a_row, attempts] if answer.failure else []
        if len(self._failed_in_a_row) == _FAILURES_IN_A_ROW:
            self._too_often = min(self._too_often, (min(self._failed_in_a_row) + 1) // 2)
            self._failed_in_a_row = []

    @property
    def _queued(self) -> int:
        return self._waiting - self._recorder.delivered - self._recorder.words["reject"]

    def _finalize(self) -> None:
        if self._push.has_finalize and not self._queued:
            if failure := self._sender.finalize(*self._recorder.tally):
                self._notes.append(f"was not finalized, and the next drain tries again. {failure}")
            else:
                self._recorder.finalized()

    def _result(self) -> Drained:
        words, notes = self._recorder.words, self._notes
        if self._queued:
            why = self._failure or WHERE_REASONS_ARE
            notes.append(f"has left {self._queued:,} of the changes queued for the next run. {why}")
        if words["reject"]:
            notes.append(f"rejected {words['reject']:,} of the changes. {WHERE_REASONS_ARE}")
        if words["warn"]:
            notes.append(f"delivered {words['warn']:,} of the changes with a warning.")
        subject = f"The push {self._push.name!r} of table {self._queue.identity!r}"
        return Drained(self._recorder.delivered, self._queued, words["reject"], tuple(f"{subject} {n}" for n in notes))


def _chunks(entries: Iterable[Entry], size: int) -> Iterator[list[Entry]]:
    rest = iter(entries)
    while chunk := list(islice(rest, size)):
        yield chunk


def _rounds(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    rounds, latest = defaultdict(list), dict[str, tuple[int, int]]()
    for entry in entries:
        step, number = latest.get(entry.key, (entry.step, 0))
        number += step != entry.step
        latest[entry.key] = entry.step, number
        rounds[number].append(entry)
    return rounds.values()
