"""One table of the catalogue, as a transaction has left it so far."""

from __future__ import annotations

import re
from functools import cached_property, reduce
from itertools import takewhile

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from etlantic.backend import Code, EtlanticError, Field, Schema, conversions
from etlantic_spark import types
from etlantic_spark.catalogue.steps import Columns, Step, Steps

_OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"


class Draft:
    def __init__(self, session: SparkSession, database: str, name: str) -> None:
        self._session, self._database, self._shown = session, types.quoted(database), f"{database}.{name}"
        self._table = f"{self._database}.{types.quoted(name)}"
        self.schema: Schema | None = None
        self.unreadable: dict[str, str] = {}
        if session.catalog.tableExists(self._table):
            # Another process may have written it.
            session.catalog.refreshTable(self._table)
            self.schema = Schema(filter(None, map(self._field, session.table(self._table).schema)))
        self._stored = self.schema
        # The table that has the new rows, and whether they take the place of the stored ones.
        self._staged: str | None = None
        self._overwrites = False

    def _field(self, theirs: StructField) -> Field | None:
        try:
            return Field(theirs.name, types.read_type(theirs.dataType))
        except conversions.Misfit as misfit:
            self.unreadable[theirs.name] = str(misfit)
            return None

    @cached_property
    def _described(self) -> list[tuple[str, str]]:
        found = self._session.sql(f"DESCRIBE TABLE EXTENDED {self._table}").collect() if self._stored else []
        return [(row[0], row[1] or "") for row in found]

    @cached_property
    def _keys(self) -> list[str]:
        """The partition columns."""
        names = [name for name, _ in self._described]
        start = names.index("# col_name") + 1 if "# Partition Information" in names else len(names)
        return list(takewhile(bool, names[start:]))

    def _refusal(self, problem: str) -> EtlanticError:
        return EtlanticError(Code.BAD_TABLE, f"Table {self._shown!r} {problem}.")

    def require_plain(self, kind: str) -> None:
        """A step must neither fail nor change a value, and must be one that can be taken again."""
        if not self._stored:
            return
        facts, columns = dict(self._described), self._described[: len(self._stored) + len(self.unreadable)]
        if facts.get("Provider", "").lower() not in ("parquet", "orc"):
            raise self._refusal("is no table USING parquet or orc. Load one of another name, or name a store=")
        if sized := [name for name, spelled in columns if re.search(r"\b(var)?char\(", spelled)]:
            raise self._refusal(f"limits the length of {sized[0]!r}. Load one whose columns are STRING")
        if self._keys and kind == "table" and str(self._session.conf.get(_OVERWRITE_MODE)).lower() != "static":
            raise self._refusal(f"would keep the partitions that get no rows. Set {_OVERWRITE_MODE} to static")
        if self._is_replaced and (
            self._keys or self.unreadable or facts["Type"] != "MANAGED" or "Num Buckets" in facts
        ):
            raise self._refusal("must be made anew to change a type, which would lose its layout. Cast the output")

    @property
    def _is_replaced(self) -> bool:
        """Spark cannot change the type of a column of files."""
        return not {*(self._stored or ())} <= {*(self.schema or ())}

    @property
    def columns(self) -> Columns:
        return [(field.name, types.named(field.type)) for field in self.schema or ()]

    def _shaped(self, rows: DataFrame) -> DataFrame:
        nulls = (f"CAST(NULL AS {spelled}) AS {types.quoted(name)}" for name, spelled in self.columns)
        return rows.to(self._session.range(0).selectExpr(*nulls).schema)

    def rows(self) -> DataFrame:
        names = [self._table if self._stored and not self._overwrites else None, self._staged]
        parts = [self._session.table(name) for name in names if name] or [self._session.range(0).select()]
        return reduce(lambda one, other: one.union(other), map(self._shaped, parts))

    def staged(self, rows: DataFrame, steps: Steps) -> str:
        """Runs `rows` into a table of the run's own."""
        self._shaped(rows).write.insertInto(name := steps.staging(self.columns))
        for key in self._keys:
            if self.schema and self.schema[key].type.kind == "string":
                folded = f"{types.quoted(key)} IN ('', '__HIVE_DEFAULT_PARTITION__')"
                if not self._session.table(name).where(folded).isEmpty():
                    raise self._refusal(f"would take empty text in its partition column {key!r} for null. Replace it")
        return name

    def take(self, staged: str | None, *, overwrites: bool) -> None:
        self._staged, self._overwrites = staged, overwrites or self._overwrites

    def step(self, steps: Steps) -> Step | None:
        """What is left to commit, if anything. A new table is created now, while a failure still changes nothing."""
        session, staged = self._session, self._staged
        if self.schema is None or (self.schema == self._stored and not (staged or self._overwrites)):
            return None
        if not self._stored:
            session.sql(f"CREATE DATABASE IF NOT EXISTS {self._database}")
            steps.create(self._table, self.columns)
        if (self._is_replaced and not self._overwrites) or (self._overwrites and not staged):
            staged = self.staged(self.rows(), steps)
        how = "replace" if self._is_replaced else "overwrite" if self._overwrites else "append"
        files = list(session.table(self._table).inputFiles()) if how == "append" and staged else []
        return Step(self._table, self.columns, how, staged, files)
