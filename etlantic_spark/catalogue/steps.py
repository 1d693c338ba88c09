"""Commits several tables as one, in a catalogue that has no transactions.

A run writes its rows to tables of its own, and then a list of steps that move them to their places. The view `pending`,
over that list, decides that the run counts. Each step can be taken again, so the next run finishes an interrupted one.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Sequence

import attrs
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from etlantic.backend import Code, EtlanticError
from etlantic_spark.catalogue.names import SHOWN, own, own_names
from etlantic_spark.types import quoted
from etlantic_spark.versions import client

_PENDING, _STAGED = own("pending"), "staged_"
# Each column's name, and its type as SQL.
Columns = Sequence[Sequence[str]]


@attrs.frozen
class Step:
    """What becomes of one table. Tables are named as in SQL."""

    table: str
    columns: Columns
    # "append", "overwrite", or "replace", which also makes the table anew.
    how: str
    # None if only columns are added.
    staged: str | None
    # For an append: the files that the table had before it.
    files: Sequence[str]


class Steps:
    def __init__(self, session: SparkSession, require_lock: Callable[[], None]) -> None:
        self._session, self._require_lock = session, require_lock
        # What goes when the run ends, unless it is left for the next to finish.
        self._made: list[str] = []

    def recover(self) -> None:
        if self._session.catalog.tableExists(_PENDING):
            steps = [Step(**step) for step in json.loads(self._session.table(_PENDING).collect()[0][0])]
            self._finish(steps, is_repeat=True)
        self._made = list(map(own, own_names(self._session, _STAGED)))
        self.clear()

    def staging(self, columns: Columns) -> str:
        self.create(name := own(f"{_STAGED}{uuid.uuid4().hex}"), columns)
        return name

    def create(self, table: str, columns: Columns) -> None:
        """It is empty at first, so a kill never leaves files that belong to no table."""
        self._session.sql(f"CREATE TABLE {table} ({_declared(columns)}) USING parquet")
        self._made.append(table)

    def commit(self, steps: Sequence[Step]) -> None:
        listed = self.staging([("steps", "STRING")])
        text = json.dumps([attrs.asdict(step) for step in steps])
        client.from_arrow(self._session, pa.table({"steps": [text]})).write.insertInto(listed)
        self._require_lock()
        # A statement that seems to fail may have been run, so from here on only the next run may clear up.
        made, self._made = self._made, []
        self._session.sql(f"CREATE VIEW {_PENDING} AS SELECT * FROM {listed}")
        self._finish(steps, is_repeat=False)
        self._made = [table for table in made if table.startswith(own(_STAGED)[:-1])]

    def clear(self) -> None:
        while self._made:
            self._session.sql(f"DROP TABLE IF EXISTS {self._made.pop()} PURGE")

    def _finish(self, steps: Sequence[Step], *, is_repeat: bool) -> None:
        for step in steps:
            self._require_lock()
            self._take(step, is_repeat=is_repeat)
        self._session.sql(f"DROP VIEW {_PENDING}")

    def _take(self, step: Step, *, is_repeat: bool) -> None:
        session = self._session
        if step.how == "replace":
            session.sql(f"DROP TABLE IF EXISTS {step.table}")
            session.sql(f"CREATE TABLE {step.table} ({_declared(step.columns)}) USING parquet")
        elif is_repeat and not session.catalog.tableExists(step.table):
            # A table that was dropped meanwhile stays so.
            return
        present = {name.lower() for name in session.table(step.table).columns}
        if added := [column for column in step.columns if column[0].lower() not in present]:
            session.sql(f"ALTER TABLE {step.table} ADD COLUMNS ({_declared(added)})")
        if step.staged:
            rows = session.table(step.staged).to(session.table(step.table).schema)
            if is_repeat and step.how == "append":
                rows = lacking(rows, self._arrived(step, rows))
            rows.write.insertInto(step.table, overwrite=step.how != "append")

    def _arrived(self, step: Step, rows: DataFrame) -> DataFrame:
        """What an interrupted append has added so far."""
        session = self._session
        # Hadoop moves in what the tasks of a killed job had finished, when the next job in that folder ends.
        rows.limit(0).write.insertInto(step.table)
        if any(column.isPartition for column in session.catalog.listColumns(step.table)):
            session.catalog.recoverPartitions(step.table)
        session.catalog.refreshTable(step.table)
        files = {*(table := session.table(step.table)).inputFiles()}
        if not files.issuperset(step.files):
            raise EtlanticError(
                Code.STORE_FAILED,
                f"{SHOWN}: another program rewrote {step.table} before an interrupted run was finished. Drop that "
                f"table, or add the rows of {step.staged} that it lacks and drop the view {_PENDING}; then backfill.",
            )
        return table.where(F.input_file_name().isin(sorted(files - {*step.files})))


def _declared(columns: Columns) -> str:
    return ", ".join(f"{quoted(name)} {spelled}" for name, spelled in columns)


def lacking(rows: DataFrame, others: DataFrame) -> DataFrame:
    """What `exceptAll` gives, though it refuses maps."""
    names = [f"c{at}" for at in range(len(rows.columns))]
    if not any("map<" in spelled for _, spelled in rows.dtypes):
        return rows.exceptAll(others)

    def numbered(frame: DataFrame) -> DataFrame:
        whole = F.struct(*names)
        # As text, ["a, b"] and ["a", "b"] look alike, and JSON drops microseconds.
        keyed = frame.toDF(*names).withColumn("key", F.concat(F.to_json(whole), whole.cast("string")))
        return keyed.withColumn("number", F.row_number().over(Window.partitionBy("key").orderBy("key")))

    return numbered(rows).join(numbered(others), ["key", "number"], "left_anti").select(names).toDF(*rows.columns)
