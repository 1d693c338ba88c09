"""DELETE, UPDATE and MERGE, as frames of the rows that a table has afterwards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from etlantic import functions as F
from etlantic.errors import Code
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.pyspark.delta_lake.errors import refused, unsupported
from etlantic.spark_errors.classes import UnsupportedOperationException
from etlantic.spark_errors.conversion import spark_error
from etlantic.spark_sql.statement_text import dotted_name
from etlantic.types.model import quote_name
from etlantic.types.spark import StructType

Expression = str | Column
MATCHED, NOT_MATCHED, NOT_MATCHED_BY_SOURCE = "MATCHED", "NOT_MATCHED", "NOT_MATCHED_BY_SOURCE"


class Clause(NamedTuple):
    # "Deleted", "Updated" or "Inserted".
    effect: str
    condition: Expression | None = None
    # None for all the source's columns.
    values: Mapping[str, Expression] | None = None


def as_column(given: Expression) -> Column:
    return F.expr(given) if isinstance(given, str) else given


class Outcome:
    """Collects the table's rows. `columns` are the table's, and then any that are added to it."""

    def __init__(self, target: Frame, alias: str | None, columns: StructType) -> None:
        self._target, self._alias, self._columns = target, alias, columns
        self._parts: list[Frame] = []
        self.counts = Counter[str]()

    @property
    def rows(self) -> Frame:
        return reduce(Frame.union, self._parts)

    def apply(
        self, rows: Frame, clauses: Sequence[Clause], source: Frame | None = None, *, are_new: bool = False
    ) -> None:
        """Each row follows the first clause that it meets. Stored rows that meet none stay."""
        own = {} if are_new else _by_name(self._target)
        for clause in clauses:
            is_met = F.lit(True) if clause.condition is None else as_column(clause.condition).eqNullSafe(True)
            met, rows = rows.filter(is_met), rows.filter(~is_met)
            if clause.effect != "Deleted":
                self._add(met, own | self._assigned(clause, source))
            self.counts[clause.effect] += met.count()
        if not are_new:
            self._add(rows, own)

    def _assigned(self, clause: Clause, source: Frame | None) -> dict[str, Column]:
        if clause.values is None:
            return _by_name(source) if source else {}
        known, assigned = {name.lower() for name in self._columns.names}, {}
        for text, value in clause.values.items():
            parts = [part.lower() for part in dotted_name(text)]
            name, *inner = parts[1:] if len(parts) > 1 and parts[0] == str(self._alias).lower() else parts
            if name not in known:
                message = f"Cannot resolve {text[:200]!r} among the table's columns. Name one of them."
                raise refused("DELTA_MERGE_UNRESOLVED_EXPRESSION", message, Code.UNKNOWN_COLUMN)
            if inner:
                raise unsupported("setting a field of a struct", "Set the column, with withField.")
            if name in assigned:
                raise refused("DELTA_CONFLICT_SET_COLUMN", f"There is a conflict from these SET columns: {name!r}.")
            assigned[name] = as_column(value)
        return assigned

    def _add(self, rows: Frame, values: Mapping[str, Column]) -> None:
        columns = []
        for field in self._columns:
            value = values.get(field.name.lower())
            # A cast would match the fields of a struct by position.
            if value is None or "struct<" not in field.dataType.simpleString():
                value = (F.lit(None) if value is None else value).cast(field.dataType)
            columns.append(value.alias(field.name))
        self._parts.append(rows.select(*columns).to(self._columns))


def _by_name(frame: Frame) -> dict[str, Column]:
    return {name.lower(): frame[quote_name(name)] for name in frame.columns}


def merged(
    target: Frame, alias: str | None, source: Frame, on: Column, clauses: Mapping[str, Sequence[Clause]], evolves: bool
) -> Outcome:
    columns = _columns_after(target, source, clauses, evolves)
    outcome, matched = Outcome(target, alias, columns), target.join(source, on, "left_semi")
    if (first := clauses[MATCHED][:1]) and not (first[0].effect == "Deleted" and first[0].condition is None):
        once, matched = matched.count(), target.join(source, on)
        if matched.count() > once:
            raise spark_error(
                UnsupportedOperationException,
                Code.BAD_KEY,
                "Cannot perform Merge as multiple source rows matched and attempted to modify the same target row in "
                "the Delta table in possibly conflicting ways. Keep one source row for each.",
                "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
            )
    outcome.apply(matched, clauses[MATCHED], source)
    outcome.apply(target.join(source, on, "left_anti"), clauses[NOT_MATCHED_BY_SOURCE])
    outcome.apply(source.join(target, on, "left_anti"), clauses[NOT_MATCHED], source, are_new=True)
    return outcome


def _columns_after(target: Frame, source: Frame, clauses: Mapping[str, Sequence[Clause]], evolves: bool) -> StructType:
    if not any(clauses.values()):
        raise refused("DELTA_MERGE_MISSING_WHEN", "There must be at least one WHEN clause in a MERGE statement.")
    for group, own in clauses.items():
        if any(clause.condition is None for clause in own[:-1]):
            message = "Of several clauses of one sort in a MERGE statement, only the last can omit the condition."
            raise refused(f"DELTA_NON_LAST_{group}_CLAUSE_OMIT_CONDITION", message)
    setting = [clause for own in clauses.values() for clause in own if clause.effect != "Deleted"]
    takes_all, columns = any(clause.values is None for clause in setting), target._struct_type().toNullable()
    stored, given = _by_name(target).keys(), _by_name(source).keys()
    if not evolves:
        if takes_all and (absent := sorted(stored - given)):
            message = f"Cannot resolve {absent[0]} in a clause that sets all columns. Add it to the source."
            raise refused("DELTA_MERGE_UNRESOLVED_EXPRESSION", message, Code.UNKNOWN_COLUMN)
        return columns
    named = {dotted_name(text)[-1].lower() for clause in setting for text in clause.values or ()}
    added = (given if takes_all else given & named) - stored
    theirs = {field.name.lower(): field for field in source._struct_type().toNullable()}
    for field in columns:
        if (
            other := theirs.get(field.name.lower(), field)
        ).dataType != field.dataType and "struct<" in other.dataType.simpleString():
            raise unsupported("changing a struct's fields in a merge", "Append no rows with mergeSchema first.")
    return StructType([*columns, *(field for name, field in theirs.items() if name in added)])
