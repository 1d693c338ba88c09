"""Calls the functions of a push for the batches of one drain."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import attrs

from etlantic.blueprints.calling import Declared, explained
from etlantic.blueprints.columns import described
from etlantic.blueprints.failures import HttpError, bad_blueprint
from etlantic.blueprints.hiding import hidden
from etlantic.blueprints.json_values import ENCODER, decoded
from etlantic.blueprints.pacing import RateLimit
from etlantic.blueprints.polling import Polling
from etlantic.blueprints.pushes.statuses import atomic_statuses, polled, statuses_in, storable
from etlantic.errors import EtlanticError
from etlantic.io.traffic import Traffic
from etlantic.stores.outbox.pushing import WHERE_REASONS_ARE, Answer, Batch, Sender, Status

_JOB_IS_GONE = (404, 410)


class Stoppable(Traffic):
    """Its waits end when the drain is interrupted, in whichever thread they are."""

    def __init__(self, activity: str, unit: str) -> None:
        super().__init__(activity, unit)
        self.stop = threading.Event()

    def _pause(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise KeyboardInterrupt


@attrs.define(repr=False)
class FunctionSender(Sender):
    _functions: Mapping[str, Declared]
    _given: Mapping[str, Any]
    _mode: str
    _polling: Polling
    _traffic: Stoppable
    _calls_limit: RateLimit | None
    # The jobs of this drain, by their batches' numbers. What is stored of them lacks any credential.
    _jobs: dict[int, str] = attrs.field(factory=dict)

    def send(self, batch: Batch) -> Answer:
        ids = batch.ids
        try:
            with self._calls_limit.turn(self._traffic) if self._calls_limit else nullcontext():
                returned = self._call("push", _arguments(batch))
            self._traffic.add(pages=1, rows=len(ids))
            if self._mode == "async":
                if returned is None or returned is False:
                    raise bad_blueprint("It is async, so it must give a job to poll.")
                self._jobs[batch.number] = job = ENCODER.encode(returned).decode()
                return Answer({}, hidden(job))
            return Answer(statuses_in(returned, ids) if self._mode == "sync" else atomic_statuses(returned, ids))
        except Exception as failure:
            return self._failed(ids, "push", failure)

    def poll(self, job: str, batch: Batch) -> Answer:
        if self._mode != "async":
            return super().poll(job, batch)
        ids = batch.ids
        arguments = _arguments(batch) | {"job_ref": decoded(self._jobs.pop(batch.number, job).encode())}
        try:
            return Answer(self._polling.until_done(lambda: polled(self._call("poll", arguments), ids), self._traffic))
        except Exception as failure:
            # Our own errors only say that the job's end is not known. The function's say that it failed.
            is_gone = isinstance(failure, HttpError) and failure.status in _JOB_IS_GONE
            if isinstance(failure, EtlanticError) and not is_gone:
                return Answer({}, job, self._explained("poll", failure))
            return self._failed(ids, "poll", failure)

    def finalize(self, succeeded: int, failed: int) -> str | None:
        try:
            self._call("finalize", {"succeeded": succeeded, "failed": failed})
        except Exception as failure:
            return self._explained("finalize", failure)
        return None

    def interrupt(self) -> None:
        self._traffic.stop.set()

    def _call(self, role: str, arguments: Mapping[str, Any]) -> Any:
        return self._functions[role]({**self._given, **arguments})

    def _failed(self, ids: list[str], role: str, failure: Exception) -> Answer:
        reason = summary = self._explained(role, failure)
        if not isinstance(failure, EtlanticError):
            # Its text may quote a row, so only the outbox gets that.
            summary = f"`{self._functions[role].name}` raised {type(failure).__name__}. {WHERE_REASONS_ARE}"
        return Answer(dict.fromkeys(ids, Status("error", reason)), failure=summary)

    def _explained(self, role: str, failure: Exception) -> str:
        return storable(str(explained(failure, f"`{self._functions[role].name}`")))


def _arguments(batch: Batch) -> dict[str, Any]:
    return {
        "rows": batch.rows,
        "batch_number": batch.number,
        "kind": batch.kind,
        "key_columns": list(batch.key),
        "columns": described(batch.columns),
    }
