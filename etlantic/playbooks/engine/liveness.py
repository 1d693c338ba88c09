"""Which processes are alive. Each holds a lock that ends with it, so a slow one is never taken for dead."""

from __future__ import annotations

import contextlib
import hashlib
import os
import socket
import time
import uuid
from typing import Protocol

import sqlalchemy as sa
from dbos import DBOS
from filelock import FileLock, Timeout

from etlantic.playbooks.engine.state import State

# The time that a live process has to take its lock again after the server dropped its connection.
_RECONNECTING_SECONDS = 5.0
_MACHINE = socket.gethostname()


class _Locks(Protocol):
    def hold(self) -> bool:
        """Takes this process's lock, unless it has it. Gives whether it had to."""

    def is_held(self, process: str) -> bool: ...

    def release(self) -> None: ...


class _FileLocks:
    def __init__(self, state: State, process: str) -> None:
        self._folder = state.folder("locks")
        self._own = self._lock(process)

    def _lock(self, process: str) -> FileLock:
        return FileLock(self._folder / f"{_key(process):x}", thread_local=False)

    def hold(self) -> bool:
        return not self._own.is_locked and bool(self._own.acquire())

    def is_held(self, process: str) -> bool:
        try:
            with (lock := self._lock(process)).acquire(blocking=False):
                pass
        except Timeout:
            return True
        _remove(lock)
        return False

    def release(self) -> None:
        self._own.release()
        _remove(self._own)


def _remove(lock: FileLock) -> None:
    with contextlib.suppress(OSError):
        os.remove(lock.lock_file)


class _AdvisoryLocks:
    def __init__(self, state: State, process: str) -> None:
        self._state, self._key = state, _key(process)
        self._connection: sa.Connection | None = None

    def hold(self) -> bool:
        if self._connection is not None:
            try:
                self._connection.exec_driver_sql("SELECT 1")
                return False
            except sa.exc.DBAPIError:
                self.release()
        connection = self._state.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        # So the server notices within half a minute that a machine is gone.
        for setting, value in {"idle": 10, "interval": 5, "count": 4}.items():
            connection.exec_driver_sql(f"SET tcp_keepalives_{setting} = {value}")
        connection.exec_driver_sql("SET tcp_user_timeout = 30000")
        connection.exec_driver_sql(f"SELECT pg_advisory_lock({self._key})")
        self._connection = connection
        return True

    def is_held(self, process: str) -> bool:
        return not self._state.execute("SELECT pg_try_advisory_xact_lock_shared(:key)", key=_key(process))[0][0]

    def release(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()
            self._connection.close()
            self._connection = None


def _key(process: str) -> int:
    return int.from_bytes(hashlib.sha256(process.encode()).digest()[:8]) >> 1


def _locks(state: State, process: str) -> _Locks:
    return (_FileLocks if state.file else _AdvisoryLocks)(state, process)


def is_alive(state: State, process: str) -> bool:
    return _locks(state, process).is_held(process)


class Presence:
    """This process among the others that share a state."""

    def __init__(self, state: State, *, is_worker: bool) -> None:
        self.id = f"{_MACHINE}:{os.getpid()}:{uuid.uuid4().hex[:8]}"
        self.other_workers, self.has_recovered = 0, False
        self._state, self._is_worker = state, is_worker
        self._locks = _locks(state, self.id)
        self._unlocked_since: dict[str, float] = {}

    def announce(self) -> None:
        if self._locks.hold():
            self._unlocked_since.clear()
            statement = "INSERT INTO {}etlantic_processes VALUES (:id, :is_worker) ON CONFLICT DO NOTHING"
            self._state.execute(statement, id=self.id, is_worker=int(self._is_worker))

    def leave(self) -> None:
        with contextlib.suppress(sa.exc.DBAPIError):
            self._forget(self.id)
        self._locks.release()

    def recover_from_the_dead(self) -> set[str]:
        """Puts their work back on its queues. Gives the workflows that are still this process's to run."""
        pending = self._state.pending()
        announced = dict(self._state.execute("SELECT id, is_worker FROM {}etlantic_processes"))
        others = {*announced, *pending.values()} - {self.id}
        dead = [process for process in others if self._is_dead(process, has_left=process not in announced)]
        self.other_workers = sum(announced.get(process, 0) for process in others.difference(dead))
        self.has_recovered = bool(DBOS.recover_workflows(dead))
        for process in dead:
            self._forget(process)
        return {workflow for workflow, process in pending.items() if process == self.id}

    def _is_dead(self, process: str, *, has_left: bool) -> bool:
        if self._locks.is_held(process):
            self._unlocked_since.pop(process, None)
            return False
        if self._state.file or has_left or _has_ended_here(process):
            return True
        return time.monotonic() - self._unlocked_since.setdefault(process, time.monotonic()) > _RECONNECTING_SECONDS

    def _forget(self, process: str) -> None:
        self._unlocked_since.pop(process, None)
        self._state.execute("DELETE FROM {}etlantic_processes WHERE id = :id", id=process)


def _has_ended_here(process: str) -> bool:
    machine, number, _ = process.rsplit(":", 2)
    if machine == _MACHINE and os.name == "posix":
        try:
            os.kill(int(number), 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False
