"""One table's outbox in its store. Each read and write opens the store anew, so that it is free in between."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import Code, EtlanticError
from etlantic.interface.store import Selection, Snapshot, Store, TableName, Transaction
from etlantic.io.files.tables import arrow_schema
from etlantic.ir.schema import Schema
from etlantic.stores import ledger
from etlantic.stores.outbox.entries import ENTRIES, QUEUED, SUBMITTED, Entry, layouts_of

# Entries are read by ranges of this many positions.
PAGE = 1 << 13
_READ = Schema(ENTRIES.columns[field.name] for field in attrs.fields(Entry))
_TRIES = 3


class Queue:
    """It knows of the changes that had been committed when it was made."""

    def __init__(self, store: Store, identity: str, snapshot: Snapshot) -> None:
        self.store, self.identity = store, identity
        state = ledger.state_of(snapshot, identity)
        if state is None or state.outbox is None:
            message = f"Table {identity!r} in {store.shown} has no outbox. Load it with push= first."
            raise EtlanticError(Code.BAD_PUSH, message)
        self.kind, self.key = state.kind, state.key
        self.push: str = state.outbox["push"]
        self._layouts, self._end = layouts_of(state.outbox["layouts"]), state.outbox["next"]
        # Raises if this process no longer has the outbox to itself.
        self.require_alone: Callable[[], object] = lambda: None
        self.counts, self._pages = Counter[str](), dict[str, set[int]]()
        self.survey(snapshot)

    @property
    def waiting(self) -> int:
        return self.counts[QUEUED] + self.counts[SUBMITTED]

    @classmethod
    def seen(cls, store: Store, table: TableName) -> Queue:
        """Only to be read."""
        with store.snapshot() as snapshot:
            return cls(store, snapshot.identity(table), snapshot)

    @classmethod
    @contextmanager
    def held(cls, store: Store, identity: str) -> Iterator[Queue]:
        """No other process sends or changes the entries meanwhile, though runs may add more."""
        name = f"outbox-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        with store.exclusive(name, f"The outbox of {identity!r} in {store.shown}") as require_alone:
            # A transaction first finishes any commit that was interrupted.
            with store.transaction([]) as transaction:
                queue = cls(store, identity, transaction)
            queue.require_alone = require_alone
            yield queue

    def survey(self, snapshot: Snapshot) -> None:
        """Counts the entries in each state, and notes where they are."""
        self.counts, self._pages = Counter(), {}
        for piece in self._pieces(snapshot, Schema([_READ["position"], _READ["state"]]), 0, self._end):
            pages = pa.table({"state": piece["state"], "page": pc.divide(piece["position"], PAGE)})
            for group in pages.group_by(["state", "page"]).aggregate([([], "count_all")]).to_pylist():
                self.counts[group["state"]] += group["count_all"]
                self._pages.setdefault(group["state"], set()).add(group["page"])

    def entries(self, *states: str) -> Iterator[Entry]:
        """In the order of their positions."""
        for page in sorted({page for state in states for page in self._pages.get(state, ())}):
            with self.store.snapshot() as snapshot:
                pieces = self._pieces(snapshot, _READ, page * PAGE, min((page + 1) * PAGE, self._end))
                found = pa.concat_tables([arrow_schema(_READ).empty_table(), *pieces])
            for row in found.filter(pc.field("state").isin(states)).sort_by("position").to_pylist():
                yield Entry(**row | {"layout": self._layouts[row["layout"]]})

    def _pieces(self, snapshot: Snapshot, columns: Schema, start: int, stop: int) -> Iterator[pa.Table]:
        if snapshot.describe(ENTRIES.table):
            selection = Selection(columns, {"table_name": self.identity}, ("position", start), ("position", stop))
            for piece in map(selection.typed, snapshot.read(ENTRIES.table, selection)):
                yield piece.filter((pc.field("position") >= start) & (pc.field("position") < stop))

    def write(self, action: Callable[[Transaction], None]) -> None:
        """Commits what `action` does. In a bucket another run may commit first, and then it is done again."""
        for tries_left in reversed(range(_TRIES)):
            self.require_alone()
            is_begun = False
            try:
                with self.store.transaction([]) as transaction:
                    is_begun = True
                    action(transaction)
                    transaction.commit()
                return
            except EtlanticError as error:
                if not (error.code == Code.STORE_BUSY and is_begun and tries_left):
                    raise

    def update(self, transaction: Transaction, rows: Sequence[Mapping[str, Any]]) -> None:
        """Each row has a `position` and the same other columns. A `state` of None removes the entry."""
        if rows:
            columns = Schema(ENTRIES.columns[name] for name in (*rows[0], "table_name", "is_removed"))
            whole = [{**row, "table_name": self.identity, "is_removed": row["state"] is None} for row in rows]
            piece = pa.Table.from_pylist(whole, arrow_schema(columns))
            transaction.load(attrs.evolve(ENTRIES, columns=columns), [piece])

    def restate(self, positions: Iterable[int], state: str | None) -> int:
        """Gives entries another state, in as many commits as keep memory flat, and says how many there were."""
        rest, count = iter(positions), 0
        while rows := [{"position": position, "state": state} for position in islice(rest, 8 * PAGE)]:
            self.write(lambda transaction: self.update(transaction, rows))
            count += len(rows)
        return count
