"""A SQL query as a frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import attrs

from etlantic.analysis import relations
from etlantic.analysis import syntax as s
from etlantic.analysis.agreement import agreed
from etlantic.analysis.dialect import PORTABLE, PYSPARK, Dialect, combined
from etlantic.builders.calls import as_value
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.facade.column import unwrapped
from etlantic.facade.frame import Frame
from etlantic.facade.origins import step
from etlantic.io.entrance import as_source
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest, open_session, open_source
from etlantic.ir import relations as r
from etlantic.ir.schema import Schema
from etlantic.runtime.frames import merge

if TYPE_CHECKING:
    import pyarrow as pa

    from etlantic.spark_sql.binding.context import Loop

Lookup = Callable[[Sequence[str]], Frame]
_traced_input: ContextVar[Frame | None] = ContextVar("traced_input", default=None)


@contextmanager
def tracing(frame: Frame | None) -> Iterator[None]:
    """Inside the block, a query that is given no frame belongs to the transformation that has this input."""
    token = _traced_input.set(frame)
    try:
        yield
    finally:
        _traced_input.reset(token)


@step
def sql(text: str, /, **names: object) -> Frame:
    """A Spark SQL query. A frame among `names` is the table of that name, and anything else the value of `:name`."""
    frames = {name: value for name, value in names.items() if isinstance(value, Frame)}
    by_name = {name.lower(): frame for name, frame in frames.items()}
    if len(by_name) < len(frames):
        raise EtlanticError(Code.BAD_ARGUMENT, "Two frames have names that differ only in case. Rename one.")

    def advice(parts: Sequence[str]) -> str:
        if names_files(parts):
            return "Only a session reads files in SQL. Pass the frame that `spark.read` or `et.frame(path)` gives."
        if given := next((name for name in names if name.lower() == ".".join(parts).lower()), None):
            return f"Only a frame is a table, so pass {given}=et.frame(...)."
        return suggest(".".join(parts), frames, "tables")

    def lookup(parts: Sequence[str]) -> Frame:
        if (name := ".".join(parts)).lower() not in by_name:
            raise EtlanticError(Code.BAD_INPUT, f"There is no table {name[:200]!r}. {advice(parts)}")
        return by_name[name.lower()]

    given = list(frames.values()) or list(filter(None, [_traced_input.get()]))
    dialect = reduce(combined, (frame._dialect for frame in given)) if given else PORTABLE
    values = {name: value for name, value in names.items() if name not in frames}
    return query_frame(text, lookup, values, dialect, _home(given))


def names_files(parts: Sequence[str]) -> bool:
    """Whether a table's name is a format and a path, as in parquet.`sales/2024`."""
    return len(parts) == 2 and parts[0].lower() in ("parquet", "csv", "json", "text", "orc", "delta")


def _home(frames: Sequence[Frame]) -> Session | Frame:
    if symbolic := next((frame for frame in frames if frame._is_symbolic()), None):
        return symbolic
    sessions = (data.session for frame in frames if frame._datasets for data in frame._datasets.by_port().values())
    return next(sessions, None) or open_session([], None, None, None)


def query_frame(
    text: str, lookup: Lookup, parameters: Mapping[str, object], dialect: Dialect, home: Session | Frame
) -> Frame:
    """The query's result, in `dialect`. Its own rows live in the session `home`, or in the plan of that frame."""
    # sqlglot is slow to import.
    from etlantic.spark_sql.binding.queries import bind_query

    if not isinstance(text, str):
        raise EtlanticError(Code.BAD_ARGUMENT, f"A query is a string, not a {type(text).__name__}.")
    tables = _Tables(lookup, home)
    values = {name: as_value(unwrapped(value)) for name, value in parameters.items()}
    for value in values.values():
        s.sign(value, s.WITH_SPARK)
    readings = {reading.spark_meaning: _with_sparks_names(reading) for reading in dialect.readings or [dialect]}
    relation = agreed(list(readings.values()), lambda reading: bind_query(text, reading, tables, values), _MIXED_MODES)
    dialect.check("query", lambda: r.steps([relation]))
    return Frame(relation, dialect, reduce(merge, (frame._datasets for frame in tables.read)))


_MIXED_MODES = "The frames differ in ANSI mode, and so would this query. Give them one dialect with et.frame."


def _with_sparks_names(dialect: Dialect) -> Dialect:
    return dialect if dialect.is_spark else attrs.evolve(PYSPARK, sparks=dialect.sparks)


class _Tables:
    def __init__(self, lookup: Lookup, home: Session | Frame) -> None:
        self._lookup, self._home = lookup, home
        self.read: list[Frame] = []
        self._named: dict[tuple[str, ...], r.Relation] = {}

    def named(self, name: Sequence[str]) -> r.Relation:
        # A column that is named with its database asks again, and must meet the same relation.
        if (key := tuple(name)) not in self._named:
            self._named[key] = self._reading(self._lookup(name))
        return self._named[key]

    def one_row(self) -> r.Relation:
        return self._one_row

    @cached_property
    def _one_row(self) -> r.Relation:
        import pyarrow as pa

        if isinstance(self._home, Frame):
            # An aggregate without keys gives one row, even of none.
            row: r.Relation = relations.grouped_values(relations.limit(self._reading(self._home), 0), [], [])[0]
        else:
            row = self._held(self._home, pa.table({"_row": [True]}))
        return r.Relabel(Schema(attrs.evolve(field, is_hidden=True) for field in row.schema), row)

    def holding(self, rows: pa.Table) -> r.Relation | None:
        return None if isinstance(self._home, Frame) else self._held(self._home, rows)

    def recursion(self, anchor: r.Relation, levels: int) -> Loop:
        from etlantic.runtime.recursion import Recursion
        from etlantic.spark_sql.binding.context import Loop

        if isinstance(self._home, Frame):
            message = "A transformation's plan has no loops. Run WITH RECURSIVE on frames that have data."
            raise EtlanticError(Code.UNSUPPORTED_NAME, message)
        recursion = Recursion(anchor, self._home, levels)

        def result(step: r.Relation, wanted: int | None) -> r.Relation:
            data = reduce(merge, (frame._datasets for frame in self.read))
            return self._reading(Frame._of(recursion.result(step, data, wanted), PYSPARK))

        return Loop(self._reading(Frame._of(recursion.previous, PYSPARK)), result)

    def _held(self, session: Session, rows: pa.Table) -> r.Relation:
        table = open_source(as_source(rows), ReadRequest(session, None, "The query"))
        return self._reading(Frame._of(Dataset(session, table), PYSPARK))

    def _reading(self, frame: Frame) -> r.Relation:
        self.read.append(frame)
        return frame._relation
