"""`et.Outbox`: a table's outbox between runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.interface.discovery import get_compiler
from etlantic.interface.store import Store
from etlantic.stores import ledger
from etlantic.stores.discovery import DEFAULT_STORE, store_at
from etlantic.stores.outbox.draining import Drain, Drained
from etlantic.stores.outbox.entries import QUEUED, REJECTED, STATES, SUBMITTED, SUPERSEDED, Entry
from etlantic.stores.outbox.pushing import Push
from etlantic.stores.outbox.queue import Queue
from etlantic.stores.table import Table


class Outbox:
    """The changes of a `Table` that have not been delivered. For a table without a store, pass its `connection`."""

    def __init__(self, table: Table, *, connection: Any = None) -> None:
        if not isinstance(table, Table):
            raise EtlanticError(Code.BAD_ARGUMENT, "An outbox belongs to a table, as in et.Outbox(et.Table(...)).")
        store = table._store or (None if connection is None else get_compiler(DEFAULT_STORE).files.store(connection))
        if store is None:
            raise table._bad("its outbox is where the table is. Give it store=, or pass connection=")
        self._table = table
        self._store: Store = store

    def __repr__(self) -> str:
        return f"Outbox({self._table!r})"

    def counts(self) -> dict[str, int]:
        """How many changes are `queued`, `submitted`, `rejected` and `superseded`."""
        counts = self._seen().counts
        return {state: counts[state] for state in STATES}

    def rows(self, state: str | None = None) -> Iterator[dict[str, Any]]:
        """The changes in order, each as a push gets it, and with `_state`, `_attempts` and `_reason`."""
        entries = self._entries(state)
        return (e.as_pushed() | {"_state": e.state, "_attempts": e.attempts, "_reason": e.reason} for e in entries)

    def drain(self, push: Push | None = None) -> Drained:
        """Sends the queued changes to `push`, or else to the table's own, as a run does after its commit."""
        if (push := push or self._table.push) is None:
            raise EtlanticError(Code.BAD_PUSH, f"Table {self._table.name!r} needs push= to be drained.")
        with self._held() as queue:
            # This refuses what a run would.
            Table(self._table.name, kind=queue.kind, key=queue.key, push=push)
            return Drain(queue, push).run()

    def requeue(self, ids: str | Iterable[str] | None = None, *, jobs: bool = False) -> int:
        """Queues the rejected changes again, or those with these `_id`s, and gives their number.

        With `jobs`, it gives up the jobs that have not ended, and queues their changes too.
        """
        with self._held() as queue:
            chosen, submitted = _chosen(queue, ids, [REJECTED], [REJECTED]), list(queue.entries(SUBMITTED))
            if submitted and not jobs:
                # A later change of the same key may be on its way.
                message = f"A job of table {self._table.name!r} has not ended. Drain first, or give it up with `jobs`."
                raise EtlanticError(Code.BAD_PUSH, message)
            return queue.restate((entry.position for entry in submitted), QUEUED) + queue.restate(chosen, QUEUED)

    def discard(self, ids: str | Iterable[str] | None = None) -> int:
        """Deletes the rejected and superseded changes, or those with these `_id`s, and gives their number."""
        with self._held() as queue:
            return queue.restate(_chosen(queue, ids, [REJECTED, SUPERSEDED], [QUEUED, REJECTED, SUPERSEDED]), None)

    def remove(self) -> int:
        """Deletes the outbox with all its changes, and gives their number. Runs without `push=` then keep none."""
        name = self._table._name
        with self._held() as queue:
            removed = queue.restate((entry.position for entry in queue.entries(*STATES)), None)
            with self._store.transaction([name]) as transaction:
                state = ledger.state_of(transaction, queue.identity)
                if state is None or Queue(self._store, queue.identity, transaction).counts:
                    raise EtlanticError(Code.STORE_BUSY, f"A run has just loaded {str(name)!r}. Try again.")
                entries = ledger.Entries()
                entries.state(queue.identity, attrs.evolve(state, outbox=None))
                entries.write(transaction)
                transaction.commit()
        return removed

    def _entries(self, state: str | None) -> Iterator[Entry]:
        if state is not None and state not in STATES:
            raise EtlanticError(Code.BAD_ARGUMENT, f"There is no such state. {suggest(str(state), STATES, 'states')}")
        return self._seen().entries(*([state] if state else STATES))

    def _held(self) -> AbstractContextManager[Queue]:
        return Queue.held(self._store, self._seen().identity)

    def _seen(self) -> Queue:
        return Queue.seen(self._store, self._table._name)


def outboxes_in(location: str) -> list[Queue]:
    store = store_at(location)
    with store.snapshot() as snapshot:
        names = sorted(ledger.rows_of(snapshot, ledger.STATES)["table_name"].to_pylist())
        states = {name: ledger.state_of(snapshot, name) for name in names}
        return [Queue(store, name, snapshot) for name, state in states.items() if state and state.outbox]


def _chosen(queue: Queue, ids: str | Iterable[str] | None, by_default: list[str], allowed: list[str]) -> Iterable[int]:
    """The positions of entries. Each of `ids` must name one in an `allowed` state."""
    if ids is None:
        return (entry.position for entry in queue.entries(*by_default))
    wanted = {ids} if isinstance(ids, str) else set(ids)
    found: dict[str, Entry] = {entry.id: entry for entry in queue.entries(*STATES) if entry.id in wanted}
    for name in wanted:
        if name not in found or found[name].state not in allowed:
            problem = f"is {found[name].state}, not {' or '.join(allowed)}" if name in found else "is not in the outbox"
            raise EtlanticError(Code.BAD_PUSH, f"The change {name!r} {problem}. Nothing was done.")
    return [entry.position for entry in found.values()]
