"""The tables of one run, from the lock that it takes to the commit that also records it."""

from __future__ import annotations

import datetime as dt
import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.interface.store import Store, Transaction
from etlantic.io.check_report import CheckReport
from etlantic.io.session import Session
from etlantic.ir.schema import Schema
from etlantic.runtime.report import RunReport
from etlantic.stores import ledger
from etlantic.stores.destination import Judge, TableDestination, check_table, run_type_of
from etlantic.stores.repeats import recorded_report
from etlantic.stores.table import Table


@attrs.frozen
class Subject:
    """What is being run, for the record."""

    job: str | None
    fingerprint: str | None
    engine: str
    # The id that the caller chose, under which the run takes effect once.
    run_id: str | None = None


def store_of(tables: Mapping[str, Table], session: Session) -> Store:
    """The one store of a run's tables."""
    stores = [table._store or _connections_store(table, session) for table in tables.values()]
    if other := next((store for store in stores if not store.is_same(stores[0])), None):
        message = f"A run's tables commit together, so they cannot be in both {stores[0].shown} and {other.shown}."
        raise EtlanticError(Code.BAD_TABLE, message)
    return stores[0]


def _connections_store(table: Table, session: Session) -> Store:
    if not session.has_users_connection or (store := session.compiler.files.store(session.connection)) is None:
        raise table._bad('it has nowhere to be kept. Give it a store, such as store="warehouse.duckdb"')
    return store


class Loading:
    def __init__(self, store: Store, transaction: Transaction, subject: Subject) -> None:
        self._store = store
        self.transaction, self.entries = transaction, ledger.Entries()
        self.tables: dict[str, TableDestination] = {}
        # Gives the results of the plan's own checks.
        self.checks: Callable[[], Sequence[CheckReport]] = tuple
        self._subject, self._run_id, self._is_committed = subject, subject.run_id or str(uuid.uuid4()), False
        self._started, self._clock = dt.datetime.now(dt.UTC), time.monotonic()

    @classmethod
    @contextmanager
    def opened(
        cls,
        store: Store,
        tables: Mapping[str, Table],
        outputs: Mapping[str, Schema],
        subject: Subject,
        judge: Judge,
        *,
        backfill: bool,
    ) -> Iterator[Loading]:
        held = {name: check_table(table, store, outputs[name]) for name, table in tables.items()}
        with store.transaction([table._name for table in tables.values()]) as transaction:
            loading = cls(store, transaction, subject)
            for name, table in tables.items():
                loading.tables[name] = TableDestination(
                    table,
                    store,
                    transaction,
                    held[name],
                    subject.fingerprint,
                    loading._commit,
                    judge,
                    backfill=backfill,
                )
            yield loading

    def repeated(self) -> RunReport | None:
        """The report of the run that has committed under this id, if there is one."""
        subject = self._subject
        return recorded_report(self.transaction, subject.run_id, subject.job, self.tables) if subject.run_id else None

    def _commit(self) -> None:
        """Each table asks for it, and the first commits all."""
        if self._is_committed:
            return
        for place in self.tables.values():
            for stream in (place.recorded.streams.keys() if place.recorded else set()) - place.state.streams.keys():
                marks = ledger.marks_of(self.transaction, place.identity, stream)
                self.entries.marks(place.identity, stream, marks, marks.slice(0, 0))
            place.enqueue()
            if place.state != place.recorded:
                self.entries.state(place.identity, place.state)
            self.entries.run(
                table_name=place.identity,
                started=self._started,
                seconds=time.monotonic() - self._clock,
                run_type=place.run_type,
                kind=place.table.kind,
                changed=place.changed,
                checks=json.dumps([attrs.asdict(check) for check in (*self.checks(), *place.audits)]),
                **attrs.asdict(attrs.evolve(self._subject, run_id=self._run_id)),
                **place.counts._asdict(),
            )
        self.entries.write(self.transaction)
        self.transaction.commit()
        self._is_committed = True

    def pushed(self, report: RunReport) -> RunReport:
        """Drains the tables' outboxes, once the store is free. Gives `report` with what became of the changes."""
        if not (places := {name: place for name, place in self.tables.items() if place.has_outbox}):
            return report
        from etlantic.stores.outbox.aftermath import pushed

        return pushed(report, self._store, places)

    def completed(self, report: RunReport) -> RunReport:
        """`report`, with what the run did to its tables."""
        places, outputs = self.tables.values(), dict(report.outputs)
        for name, place in self.tables.items():
            outputs[name] = attrs.evolve(outputs[name], run_type=place.run_type, **place.counts._asdict())
        has_files = any(output.path for name, output in outputs.items() if name not in self.tables)
        return attrs.evolve(
            report,
            outputs=outputs,
            run_id=self._run_id,
            run_type=run_type_of(place.run_type for place in places),
            changed=has_files or any(place.changed for place in places),
            checks=(*report.checks, *(audit for place in places for audit in place.audits)),
            warnings=(*report.warnings, *(warning for place in places for warning in place.warnings)),
        )
