"""`delta.tables.DeltaTable`. It can be imported without `deltalake`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.facade.lacking import Lacks, lacking_class
from etlantic.facade.origins import step
from etlantic.pyspark.delta_lake import clauses
from etlantic.pyspark.delta_lake.clauses import Clause, Expression, Outcome, as_column
from etlantic.pyspark.delta_lake.errors import not_a_table
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.spark_sql.statement_text import dotted_name

if TYPE_CHECKING:
    from etlantic.pyspark.delta_lake.edits import Edit

Values = Mapping[str, Expression]


@attrs.frozen
class DeltaTable(Lacks):
    """A change to some rows writes the whole table anew, unless it deletes whole partitions."""

    _spark: Any
    _stored: StoredTable
    _alias: str | None = None

    create, createIfNotExists, createOrReplace, replace, convertToDelta = (
        lacking_class("delta.DeltaTable.", name)
        for name in ("create", "createIfNotExists", "createOrReplace", "replace", "convertToDelta")
    )

    @classmethod
    def forPath(cls, sparkSession: Any, path: str) -> DeltaTable:
        if not cls.isDeltaTable(sparkSession, path):
            raise not_a_table(StoredTable.delta_at(path).location)
        return cls(sparkSession, StoredTable.delta_at(path))

    @classmethod
    def forName(cls, sparkSession: Any, tableOrViewName: str) -> DeltaTable:
        found = sparkSession._catalogue.find(dotted_name(tableOrViewName))
        if not (isinstance(found, StoredTable) and found.is_delta):
            raise not_a_table(tableOrViewName)
        return cls(sparkSession, found)

    @classmethod
    def isDeltaTable(cls, sparkSession: Any, identifier: str) -> bool:
        """Whether there is one at this path."""
        return bool(StoredTable.delta_at(identifier).definition.columns)

    def alias(self, aliasName: str) -> DeltaTable:
        return DeltaTable(self._spark, self._stored, aliasName)

    @step
    def toDF(self) -> Frame:
        self._stored.follow_log()
        frame = self._stored.frame(self._spark)
        return frame.alias(self._alias) if self._alias else frame

    @step
    def history(self, limit: int | None = None) -> Frame:
        """One row for each commit, the latest first."""
        from etlantic.pyspark.delta_lake.log import history

        return history(self._spark, self._stored.location, limit)

    @step
    def delete(self, condition: Expression | None = None) -> None:
        self._delete(condition)

    @step
    def update(self, condition: Expression | None = None, set: Values | None = None) -> None:
        self._apply("UPDATE", Clause("Updated", condition, _required(set, "set")))

    def merge(self, source: Frame, condition: Expression) -> DeltaMergeBuilder:
        if not isinstance(source, Frame):
            raise EtlanticError(Code.BAD_ARGUMENT, "The source of a merge is a DataFrame.")
        return DeltaMergeBuilder(self, source, condition)

    def _delete(self, condition: Expression | None) -> Mapping[str, int]:
        from etlantic.pyspark.delta_lake.edits import editing

        with editing(self._spark, self._stored.location) as edit:
            edit.draft.require_plain()
            if (files := edit.old_files if condition is None else edit.files_where(as_column(condition))) is not None:
                count = edit.draft.count(files)
                edit.draft.remove(files)
                edit.commit("DELETE", {}, {"numDeletedRows": count})
                return {"Deleted": count}
        return self._apply("DELETE", Clause("Deleted", condition))

    def _apply(self, operation: str, clause: Clause) -> Mapping[str, int]:
        def outcome_of(target: Frame) -> Outcome:
            (outcome := Outcome(target, self._alias, target._struct_type().toNullable())).apply(target, [clause])
            return outcome

        return self._rewrite(operation, outcome_of, "num{}Rows")

    def _rewrite(self, operation: str, outcome_of: Callable[[Frame], Outcome], metric: str) -> Mapping[str, int]:
        """Gives how many rows were deleted, updated and inserted."""
        from etlantic.pyspark.delta_lake.edits import editing

        # The commit fails if the table has changed since this.
        with editing(self._spark, self._stored.location) as edit:
            edit.draft.require_plain()
            if (outcome := outcome_of(self.toDF())).counts.total():
                _replace_rows(edit, outcome.rows)
                effects = ("Deleted", "Updated", "Inserted") if operation == "MERGE" else outcome.counts
                edit.commit(operation, {}, {metric.format(effect): outcome.counts[effect] for effect in effects})
        return outcome.counts


def _replace_rows(edit: Edit, rows: Frame) -> None:
    edit.define(rows._relation.schema, rows._struct_type().toNullable(), edit.draft.keys, anew=False)
    edit.add(rows)
    edit.draft.remove(edit.old_files)


def _required(values: Values | None, name: str) -> Values:
    if not (isinstance(values, Mapping) and all(isinstance(key, str) for key in values)):
        raise EtlanticError(Code.BAD_ARGUMENT, f"{name}= is a dict from the names of columns to their values.")
    return values


@attrs.frozen
class DeltaMergeBuilder(Lacks):
    _table: DeltaTable
    _source: Frame
    _on: Expression
    _clauses: Sequence[tuple[str, Clause]] = ()
    _evolves: bool = False

    def _when(self, group: str, clause: Clause) -> DeltaMergeBuilder:
        return attrs.evolve(self, clauses=[*self._clauses, (group, clause)])

    def whenMatchedUpdate(self, condition: Expression | None = None, set: Values | None = None) -> DeltaMergeBuilder:
        return self._when(clauses.MATCHED, Clause("Updated", condition, _required(set, "set")))

    def whenMatchedUpdateAll(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        return self._when(clauses.MATCHED, Clause("Updated", condition))

    def whenMatchedDelete(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        return self._when(clauses.MATCHED, Clause("Deleted", condition))

    def whenNotMatchedInsert(
        self, condition: Expression | None = None, values: Values | None = None
    ) -> DeltaMergeBuilder:
        return self._when(clauses.NOT_MATCHED, Clause("Inserted", condition, _required(values, "values")))

    def whenNotMatchedInsertAll(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        return self._when(clauses.NOT_MATCHED, Clause("Inserted", condition))

    def whenNotMatchedBySourceUpdate(
        self, condition: Expression | None = None, set: Values | None = None
    ) -> DeltaMergeBuilder:
        return self._when(clauses.NOT_MATCHED_BY_SOURCE, Clause("Updated", condition, _required(set, "set")))

    def whenNotMatchedBySourceDelete(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        return self._when(clauses.NOT_MATCHED_BY_SOURCE, Clause("Deleted", condition))

    def withSchemaEvolution(self) -> DeltaMergeBuilder:
        return attrs.evolve(self, evolves=True)

    @step
    def execute(self) -> Frame:
        """Gives one row, with the numbers of rows that were affected, updated, deleted and inserted."""
        from etlantic.pyspark.delta_lake.edits import merges_schemas

        table, groups = self._table, (clauses.MATCHED, clauses.NOT_MATCHED, clauses.NOT_MATCHED_BY_SOURCE)
        given = {group: [clause for own, clause in self._clauses if own == group] for group in groups}
        evolves = self._evolves or merges_schemas(table._spark)
        # It is read several times, and must give the same rows each time.
        source = self._source.localCheckpoint()

        def outcome_of(target: Frame) -> Outcome:
            return clauses.merged(target, table._alias, source, as_column(self._on), given, evolves)

        found = table._rewrite("MERGE", outcome_of, "numTargetRows{}")
        counts = [found[effect] for effect in ("Updated", "Deleted", "Inserted")]
        columns = ", ".join(f"num_{name}_rows bigint" for name in ("affected", "updated", "deleted", "inserted"))
        return table._spark.createDataFrame([(sum(counts), *counts)], columns)  # type: ignore[no-any-return]
