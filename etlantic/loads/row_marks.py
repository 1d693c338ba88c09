"""Marks by which `append` knows the rows that it has loaded: a digest of each, with its cursor and how often it came.

Marks are stored, so what goes into a digest is part of the ledger's format.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import functions as F
from etlantic.authoring.running import frame
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.facade.window import Window
from etlantic.io.files.tables import arrow_schema
from etlantic.ir.provenance import CELL, without_provenance
from etlantic.ir.schema import Field
from etlantic.stores.ledger import MARKS
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type

# No contract's field can have these names.
_MARK, _TIMES, _NUMBER = "$mark", "$times", "$number"
# The name and type of each column that marks were made from. A stream lists its layouts with the latest first.
Layout = list[list[str]]
# How a reader's reason begins. A row is the same row in another file, or on another line.
_PLACE = "^.*, (line|row|record) [0-9]+[,:]"


class CannotTell(Exception):
    """The rows lack a column that the marks were made from, and their cursors alone do not say which are new."""


def plain(field: Field) -> Column:
    """A column's value, or null where it is missing or invalid."""
    column = F.col(t.quote_name(field.name))
    return F.when(~(F.is_missing(column) | F.is_invalid(column)), column) if field.states else column


def _layout_of(rows: Frame) -> Layout:
    """The text of bad cells is there only if the plan reads it, so it comes and goes as any column may."""
    fields = without_provenance(rows.schema)
    cells = {CELL + field.name for field in fields if "invalid" in field.states}
    return [[field.name, str(field.type)] for field in (*fields, *(f for f in rows.schema if f.name in cells))]


def _fits(rows: Frame, layout: Layout) -> bool:
    return {name for name, _ in layout} <= {*rows.columns}


def _prefix(layout: Layout) -> str:
    return hashlib.sha256(json.dumps(layout).encode()).hexdigest()[:8] + ":"


def _made_from(marks: pa.Table, layout: Layout) -> pa.Table:
    return marks.filter(pc.starts_with(marks["mark"], _prefix(layout)))


def _mark(rows: Frame, layout: Layout) -> Column:
    """Over the columns of `layout` in the types that they had, so that a new or wider column leaves marks valid."""
    parts, cells = [], {name for name, _ in layout if name.startswith(CELL)}
    for name, declared in layout:
        if name in cells:
            continue
        field, of = rows.schema[name], F.col(t.quote_name(name))
        value = plain(field) if str(field.type) == declared else plain(field).try_cast(declared)
        texts = [F.hex(value) if field.type is t.Binary else value.cast("string")]
        # As text, ["a, b"] and ["a", "b"] look alike, and JSON drops microseconds.
        texts += [F.to_json(value)] if field.type.is_nested else []
        absent = _absence(of, CELL + name if CELL + name in cells else None) if field.states else F.lit("n")
        parts += [F.coalesce(_counted(text), absent) for text in texts]
    return F.concat(F.lit(_prefix(layout)), F.sha2(F.concat_ws(",", *parts), 256))


def _counted(text: Column) -> Column:
    return F.concat(F.length(text).cast("string"), F.lit(":"), text)


def _absence(value: Column, cell: str | None) -> Column:
    """What stands for no value. An invalid one is known by the text in the column `cell`, or else by its reason."""
    known = [F.col(t.quote_name(cell))] if cell else []
    bad = F.coalesce(*known, F.regexp_replace(F.invalid_reason(value), _PLACE, ""), F.lit(""))
    return (
        F.when(F.is_missing(value), "m").when(F.is_invalid(value), F.concat(F.lit("i"), _counted(bad))).otherwise("n")
    )


def since(marks: pa.Table, of: t.DataType, lowest: Any) -> pa.Table:
    if lowest is None:
        return marks
    cursors = _cursors(marks, of)
    return marks.filter(pc.fill_null(pc.greater_equal(cursors, pa.scalar(lowest, cursors.type)), True))


def unseen(rows: Frame, cursor: Field, layouts: Sequence[Layout], marks: pa.Table) -> Frame:
    """The rows that have no mark. Of equal rows, as many are seen as their mark says."""
    for layout in layouts:
        rows = _unmarked(rows, cursor, layout, _made_from(marks, layout))
    return rows


def renewed(rows: Frame, cursor: Field, layouts: Sequence[Layout], marks: pa.Table) -> tuple[list[Layout], pa.Table]:
    """Marks for `rows`, and those of `marks` whose rows the source no longer has, since they may come again."""
    current = _layout_of(rows)
    found = [_of_rows(rows, cursor, current)]
    for layout in layouts:
        own = _made_from(marks, layout)
        if _fits(rows, layout):
            present = found[0] if layout == current == layouts[0] else _of_rows(rows, cursor, layout)
            left = _totals([own, present.set_column(2, "times", pc.negate(present["times"]))])
            found.append(left.filter(pc.field("times") > 0))
        else:
            present = rows.select(plain(cursor)).distinct().toArrow()[0].cast(to_arrow_type(cursor.type))
            found.append(own.filter(pc.invert(pc.is_in(_cursors(own, cursor.type), present.combine_chunks()))))
        if layout != layouts[-1]:
            rows = _unmarked(rows, cursor, layout, own)
    kept = _totals(found)
    return [current, *(layout for layout in layouts if layout != current and len(_made_from(kept, layout)))], kept


def _of_rows(rows: Frame, cursor: Field, layout: Layout) -> pa.Table:
    marked = rows.select(_mark(rows, layout).alias("mark"), plain(cursor).alias("detail"))
    return marked.groupBy("mark", "detail").agg(F.count("*").alias("times")).toArrow().cast(arrow_schema(MARKS))


def _totals(parts: Sequence[pa.Table]) -> pa.Table:
    found = pa.concat_tables(parts).group_by("mark").aggregate([("detail", "min"), ("times", "sum")])
    return found.select(["mark", "detail_min", "times_sum"]).rename_columns(MARKS.names)


def _unmarked(rows: Frame, cursor: Field, layout: Layout, marks: pa.Table) -> Frame:
    if not len(marks):
        return rows
    if not _fits(rows, layout):
        return _at_new_cursors(rows, cursor, marks)
    seen = _beside(rows, pa.table([marks["mark"], marks["times"]], [_MARK, _TIMES]))
    # Only rows in the span of the marks need a digest.
    cursors = _cursors(marks, cursor.type)
    highest = F.lit(pc.max(cursors).as_py()).cast(cursor.type)
    is_later = plain(cursor).isNotNull() & (highest.isNull() | (plain(cursor) > highest))
    marked = rows.filter(~is_later).withColumn(_MARK, _mark(rows, layout))
    # Where a column is new, rows of one mark may differ in it.
    order = Window.partitionBy(_MARK).orderBy(_MARK if layout == _layout_of(rows) else _mark(rows, _layout_of(rows)))
    numbered = marked.withColumn(_NUMBER, F.row_number().over(order)).join(seen, _MARK, "left")
    late = numbered.filter(F.col(_NUMBER) > F.coalesce(F.col(_TIMES), F.lit(0))).drop(_MARK, _TIMES, _NUMBER)
    return late.unionByName(rows.filter(is_later))


def _at_new_cursors(rows: Frame, cursor: Field, marks: pa.Table) -> Frame:
    """Without digests, the rows of one cursor value are the ones that were seen if there are just as many."""
    seen = _beside(rows, pa.table([_cursors(marks, cursor.type), marks["times"]], [_MARK, _TIMES]))
    seen = seen.groupBy(_MARK).agg(F.sum(_TIMES).alias(_TIMES))
    counted = rows.withColumn(_NUMBER, F.count("*").over(Window.partitionBy(plain(cursor))))
    joined = counted.join(seen, plain(cursor).eqNullSafe(F.col(_MARK)), "left")
    if not joined.filter(F.col(_NUMBER) != F.col(_TIMES)).isEmpty():
        raise CannotTell
    return joined.filter(F.col(_TIMES).isNull()).drop(_MARK, _TIMES, _NUMBER)


def _cursors(marks: pa.Table, of: t.DataType) -> pa.ChunkedArray:
    return marks["detail"].cast(to_arrow_type(of))


def _beside(rows: Frame, data: pa.Table) -> Frame:
    session = rows._dataset().session
    return frame(data, engine=session.compiler, connection=session.connection, timezone=session.zone)
