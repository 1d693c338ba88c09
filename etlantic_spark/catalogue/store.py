"""The store of a run whose connection is a `SparkSession`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from etlantic import types as t
from etlantic.backend import Code, Compiler, EtlanticError, Schema, Table, tables
from etlantic_spark.catalogue.drafts import Draft
from etlantic_spark.catalogue.lock import locked
from etlantic_spark.catalogue.names import SHOWN, coded
from etlantic_spark.catalogue.steps import Steps, lacking
from etlantic_spark.storage import is_storable
from etlantic_spark.types import quoted
from etlantic_spark.versions import client


class CatalogueSnapshot(tables.Snapshot):
    def __init__(self, session: SparkSession) -> None:
        self._session, self._drafts = session, dict[str, Draft]()
        self._database = session.catalog.currentDatabase()

    def identity(self, table: tables.TableName) -> str:
        return f"{table.schema or self._database}.{table.table}".lower().removeprefix("default.")

    def _draft(self, table: tables.TableName) -> Draft:
        if (identity := self.identity(table)) not in self._drafts:
            with coded():
                self._drafts[identity] = Draft(self._session, table.schema or self._database, table.table)
        return self._drafts[identity]

    def describe(self, table: tables.TableName) -> tables.Description | None:
        draft = self._draft(table)
        return None if draft.schema is None else tables.Description(draft.schema, draft.unreadable)

    def read(self, table: tables.TableName, selection: tables.Selection) -> Iterator[pa.Table]:
        with coded():
            rows = self._draft(table).rows()
            for name, value in selection.equal.items():
                rows = rows.where(F.col(quoted(name)) == value)
            yield client.to_arrow(rows.select(*map(quoted, selection.columns.names)))


class CatalogueTransaction(CatalogueSnapshot, tables.EngineTransaction):
    def __init__(self, session: SparkSession, steps: Steps) -> None:
        super().__init__(session)
        self._steps = steps

    def shape(self, table: tables.TableName, schema: Schema) -> None:
        self._draft(table).schema = schema

    def drop(self, table: tables.TableName) -> None:
        self._draft(table).take(None, overwrites=True)

    def scan(self, table: tables.TableName, compiler: Compiler[Any], connection: Any) -> Table:
        with coded():
            return compiler.adopt(self._draft(table).rows(), connection)

    def load_in_engine(self, load: tables.Load, rows: Table, compiler: Compiler[Any], connection: Any) -> tables.Counts:
        return self._load(load, compiler.export(rows, connection))

    def load(self, load: tables.Load, pieces: Iterable[pa.Table]) -> tables.Counts:
        """Only the ledger's rows come this way, and only its tables have keys."""
        given = list(pieces)
        with coded():
            if not given:
                return self._load(load, self._draft(load.table).rows().limit(0))
            rows = client.from_arrow(self._session, arriving := pa.concat_tables(given)).coalesce(1)
            if not load.key:
                return self._load(load, rows)
            draft = self._draft(load.table)
            others = draft.rows().join(rows, list(load.key), "left_anti")
            rows = rows.where(~F.col(load.deleted_when)) if load.deleted_when else rows
            draft.take(draft.staged(others.unionByName(rows), self._steps), overwrites=True)
        return tables.Counts(len(arriving), updated=len(arriving))

    def _load(self, load: tables.Load, rows: DataFrame) -> tables.Counts:
        draft, replaces = self._draft(load.table), load.kind == "table"
        with coded():
            draft.require_plain(load.kind)
        # A failure here may be the plan's own, which the caller explains.
        staged = draft.staged(rows, self._steps)
        with coded():
            count, stored = (new := self._session.table(staged)).count(), draft.rows().count() if replaces else 0
            if count == stored and (not count or lacking(new, draft.rows()).isEmpty()):
                return tables.Counts(count)
        draft.take(staged, overwrites=replaces)
        return tables.Counts(count, inserted=count, deleted=stored)

    def commit(self) -> None:
        with coded():
            self._steps.commit([step for draft in self._drafts.values() if (step := draft.step(self._steps))])


class CatalogueStore(tables.Store):
    kinds = ("table", "append")

    def __init__(self, session: SparkSession) -> None:
        self._session = session

    @property
    def shown(self) -> str:
        return SHOWN

    def check(self, table: tables.TableName, schema: Schema) -> Schema:
        if not all(re.fullmatch(r"\w{1,128}", part, re.ASCII) for part in table if part is not None):
            message = f"{SHOWN} cannot have a table {str(table)!r}. Use letters, digits and `_`, or name a store=."
            raise EtlanticError(Code.BAD_TABLE, message)
        if any("${" in name for name in schema.names):
            raise EtlanticError(Code.BAD_TABLE, f"{SHOWN} cannot have a column with `${{` in its name. Rename it.")
        return tables.held_columns(schema, f"A table in {SHOWN}", lambda of: is_storable(t.Struct([("value", of)])))

    @contextmanager
    def snapshot(self) -> Iterator[CatalogueSnapshot]:
        yield CatalogueSnapshot(self._session)

    @contextmanager
    def transaction(self, names: Sequence[tables.TableName]) -> Iterator[CatalogueTransaction]:
        session = self._session
        with ExitStack() as stack:
            with coded():
                session.sql(f"CREATE DATABASE IF NOT EXISTS {quoted(tables.LEDGER)}")
                (steps := Steps(session, stack.enter_context(locked(session)))).recover()
                transaction = CatalogueTransaction(session, steps)
            try:
                yield transaction
            finally:
                # The next run clears up what this one cannot.
                with suppress(Exception):
                    steps.clear()
