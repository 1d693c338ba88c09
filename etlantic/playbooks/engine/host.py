"""DBOS in this process: for one run, or as a worker for all."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any

from dbos import DBOS, SetWorkflowID, _dbos
from dbos._error import DBOSWorkflowConflictIDError

from etlantic.playbooks.engine.journal import RUN, Halted, Journal, Pauses
from etlantic.playbooks.engine.liveness import Presence
from etlantic.playbooks.engine.results import remove_expired
from etlantic.playbooks.engine.serializing import FORMAT, JsonSerializer, pickles
from etlantic.playbooks.engine.state import APPLICATION, SCHEMA, State

# A queue is polled quickly only while children are being put on it, so that runs which wait cost little.
_IDLE_POLL_SECONDS, _BUSY_POLL_SECONDS, _BUSY_SECONDS = 1.0, 0.1, 30
# Each run has a queue of its own, so that a `run` command never takes a task of another run.
QUEUE_PREFIX = "run:"
# DBOS's own hash of the code would keep any other release from resuming a run.
VERSION = f"etlantic-{FORMAT}"
# Where DBOS puts what it recovers, if that was started without a queue. Every process listens there.
_RECOVERY_QUEUE = "_dbos_internal_queue"
_UPKEEP_SECONDS = 0.25
_EXPIRY_SECONDS = 60
_MOST_RECOVERIES = 1000
_ownership = threading.Lock()


@contextlib.contextmanager
def claim_dbos() -> Iterator[bool]:
    """A process has one DBOS. Gives False if another run has it, or the application has workflows of its own."""
    if not _ownership.acquire(blocking=False):
        yield False
        return
    try:
        yield _dbos._dbos_global_instance is None and _dbos._dbos_global_registry is None
    finally:
        _ownership.release()


def open_queue(state: State, queue: str, poll_seconds: float = _IDLE_POLL_SECONDS) -> None:
    state.ask(lambda client: client.register_queue(queue, polling_interval_sec=poll_seconds))


class Host:
    """With `run`, it executes that run alone. Each of `workflows` takes the host and then its stored arguments."""

    def __init__(self, state: State, workflows: Mapping[str, Callable[..., Any]], run: str | None) -> None:
        self.state = state
        self.progressed = threading.Event()
        self._functions, self._queue = workflows, run and QUEUE_PREFIX + run
        self._workflows: dict[str, Callable[..., Any]] = {}
        self._presence = Presence(state, is_worker=run is None)
        self._journals: set[Journal] = set()
        # For each busy queue, when the workers will have noticed, and when it was last used.
        self._busy: dict[str, tuple[float, float]] = {}
        self._is_halted = False
        self._next_expiry = 0.0
        self._closing = threading.Event()
        self._launched: Future[None] = Future()
        # DBOS is launched in a thread of ours, since it would adopt the event loop of a notebook.
        self._thread = threading.Thread(target=self._serve, name="etlantic-upkeep", daemon=True)

    def __enter__(self) -> Host:
        self._thread.start()
        try:
            self._launched.result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        """Starts no more tasks, and waits for those that run. Until then the others must see this process as alive."""
        self._is_halted = True
        # DBOS has no public way to stop taking work and still finish what it has.
        for taking in getattr(_dbos._dbos_global_instance, "background_thread_stop_events", ()):
            taking.set()
        pauses = Pauses(self.progressed)
        while journals := list(self._journals):
            for journal in journals:
                _halt(journal)
            pauses.take()
        self._closing.set()
        self._thread.join()

    @contextlib.contextmanager
    def journal(self, run: str, clock: float) -> Iterator[Journal]:
        journal, queue = Journal(self, str(DBOS.workflow_id), clock), QUEUE_PREFIX + run
        if self._queue not in (None, queue):
            self.state.ask(lambda client: client.resume_workflow(journal.id, queue_name=queue))
            raise Halted
        self._journals.add(journal)
        try:
            if self._is_halted:
                raise Halted
            yield journal
        except DBOSWorkflowConflictIDError:
            # It has moved to another process. DBOS would keep this thread until it ends there.
            raise Halted from None
        finally:
            self._journals.remove(journal)
            for parent in list(self._journals):
                if parent.id == journal.id.rpartition("#")[0]:
                    parent.woken.set()
            if journal.id == run or self._is_halted:
                self.progressed.set()

    def dispatch(self, workflow: str, given: dict[str, Any], *, is_local: bool) -> None:
        others, queue, now = self._presence.other_workers, QUEUE_PREFIX + given["run"], time.monotonic()
        if is_local or not others:
            DBOS.start_workflow(self._workflows[workflow], given)
            return
        if (busy := self._busy.get(queue)) is None:
            open_queue(self.state, queue, _BUSY_POLL_SECONDS)
        noticed = busy[0] if busy else now + 1.2 * _IDLE_POLL_SECONDS
        self._busy[queue] = noticed, now
        # Whoever polls first takes all that is queued, so a pause for each child spreads them over the workers.
        time.sleep(max(_BUSY_POLL_SECONDS / (others + 1), noticed - now))
        DBOS.enqueue_workflow(queue, self._workflows[workflow], given)

    def begin(self, given: dict[str, Any]) -> None:
        """Does nothing if the run exists."""

        def start(_: object) -> None:
            with SetWorkflowID(given["run"]):
                self.dispatch(RUN, given, is_local=True)

        self.state.ask(start)

    def _serve(self) -> None:
        log = logging.getLogger("dbos")
        level = log.level
        # DBOS's own handler would keep the `sys.stderr` of now, and fail each later launch once that is closed.
        borrowed = [] if log.handlers else [logging.lastResort or logging.NullHandler()]
        for handler in borrowed:
            log.addHandler(handler)
        try:
            try:
                with self.state.coded_failures():
                    self._launch()
            except BaseException as error:
                self._launched.set_exception(error)
                return
            self._launched.set_result(None)
            while not self._closing.wait(_UPKEEP_SECONDS):
                try:
                    self._upkeep()
                except Exception:
                    # As when the server is away, for which DBOS waits too.
                    log.warning("Upkeep failed", exc_info=True)
        finally:
            DBOS.destroy(destroy_registry=True)
            pickles.refused_everywhere = False
            log.setLevel(level)
            for handler in borrowed:
                log.removeHandler(handler)
            self._presence.leave()

    def _launch(self) -> None:
        pickles.refused_everywhere = True
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": self.state.url,
                "system_database_engine": self.state.engine,
                "dbos_system_schema": SCHEMA,
                "serializer": JsonSerializer(),
                "application_version": VERSION,
                "executor_id": self._presence.id,
                "log_level": "WARNING" if os.environ.get("ETLANTIC_DEBUG") else "CRITICAL",
                "notification_listener_polling_interval_sec": 0.02,
                "use_listen_notify": False,
                "scheduler_polling_interval_sec": 1.0,
            }
        )
        for name, function in self._functions.items():
            register = DBOS.workflow(name=name, max_recovery_attempts=_MOST_RECOVERIES)
            self._workflows[name] = register(self._bound(function))
        if self._queue:
            DBOS.listen_queues([self._queue, _RECOVERY_QUEUE])
        self._presence.announce()
        DBOS.launch()
        self._upkeep()
        self._wake_queues()

    def _wake_queues(self) -> None:
        for queue in filter(None, (self._queue, _RECOVERY_QUEUE)):
            DBOS.wake_queue(queue)

    def _bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def workflow(*arguments: Any) -> Any:
            return function(self, *arguments)

        return workflow

    def _upkeep(self) -> None:
        self._presence.announce()
        journals = list(self._journals)
        pending = self._presence.recover_from_the_dead()
        if self._presence.has_recovered:
            self._wake_queues()
        for journal in journals:
            if journal.id not in pending:
                _halt(journal)
            elif (unwritten := journal.unwritten) and time.monotonic() - unwritten[0] > _UPKEEP_SECONDS:
                # A slow task shows as started, and a quick one costs no second write.
                journal.unwritten = None
                if unwritten[2]:
                    DBOS.update_workflow_attributes(journal.id, {"first": unwritten[1], "events": unwritten[2]})
        self._tend_queues()
        if time.monotonic() > self._next_expiry:
            self._next_expiry = time.monotonic() + _EXPIRY_SECONDS
            remove_expired(self.state)

    def _tend_queues(self) -> None:
        for queue, (_, used) in list(self._busy.items()):
            if time.monotonic() - used > _BUSY_SECONDS:
                del self._busy[queue]
                open_queue(self.state, queue)
        if self._queue is None:
            names = (name for (name,) in self.state.execute("SELECT name FROM {}queues"))
            runs = [name.removeprefix(QUEUE_PREFIX) for name in names if name.startswith(QUEUE_PREFIX)]
            for run in self.state.ended(runs):
                DBOS.delete_queue(QUEUE_PREFIX + run)


def _halt(journal: Journal) -> None:
    journal.is_halted = True
    journal.woken.set()
