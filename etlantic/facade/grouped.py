"""A frame with grouping keys, waiting for its aggregates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from etlantic.analysis import relations, reshape
from etlantic.analysis import syntax as s
from etlantic.analysis.naming import default_name
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import as_column, flatten
from etlantic.facade.column import Column
from etlantic.facade.frame_base import step
from etlantic.facade.lacking import Lacks
from etlantic.ir.expressions import Expr, Literal
from etlantic.ir.relations import Assignment

if TYPE_CHECKING:
    from etlantic.facade.frame import Frame


def _aggregate(name: str, column: Column | str) -> Column:
    from etlantic import functions

    name = {"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}.get(name.lower(), name.lower())
    if name not in functions.__all__:
        raise EtlanticError(Code.UNSUPPORTED_NAME, f"There is no aggregate {name!r}. Pass a column such as F.sum('x').")
    aggregate: Column = getattr(functions, name)(column)
    return aggregate


class GroupedData(Lacks):
    def __init__(self, frame: Frame, keys: Sequence[Assignment]) -> None:
        self._frame, self._keys = frame, keys
        self._sets: reshape.GroupingSets | None = None
        self._pivot: tuple[Expr, list[tuple[str, Literal]]] | None = None

    def _with_subtotals(self, *, cube: bool) -> GroupedData:
        self._sets = reshape.GroupingSets.of(self._frame._relation, self._keys, cube=cube)
        return self

    @step
    def pivot(self, pivot_col: str, values: Sequence[object] | None = None) -> GroupedData:
        """Gives each value of a column its own output columns. A frame that has data can find the values itself."""
        if self._sets or self._pivot:
            raise EtlanticError(Code.BAD_ARGUMENT, "`pivot` follows a plain groupBy, once.")
        by = self._frame._scope().bind(as_column(pivot_col))
        if values is not None:
            categories = [literal(value) for value in values]
        elif self._frame._is_symbolic():
            raise EtlanticError(Code.NO_DATA, "A plan's columns cannot depend on data. List the pivot's values.")
        else:
            distinct = self._frame.select(pivot_col).distinct().orderBy(1).limit(reshape.MAX_PIVOT_COLUMNS + 1)
            categories = [literal(value, by.type) for value in distinct.toArrow()[0].to_pylist()]
        pivoted = GroupedData(self._frame, self._keys)
        pivoted._pivot = (
            by,
            [("null" if item.value is None else default_name(s.Constant(item)), item) for item in categories],
        )
        return pivoted

    @step
    def agg(self, *exprs: Column | dict[str, str]) -> Frame:
        """One row per group: the keys, then these columns. A dict maps column names to the names of aggregates."""
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            exprs = tuple(_aggregate(function, name) for name, function in exprs[0].items())
        if not exprs:
            raise EtlanticError(Code.BAD_ARGUMENT, "`agg` needs at least one aggregate.")
        scope = self._frame._scope()
        if self._sets:
            scope.relation, scope.grouping_sets = self._sets.relation, self._sets
        columns = scope.bind_columns(map(as_column, flatten(exprs)))
        if self._sets:
            return self._frame._with(self._sets.aggregate(scope.relation, columns))
        if self._pivot:
            return self._frame._with(reshape.pivot(scope.relation, self._keys, *self._pivot, columns))
        return self._frame._with(relations.aggregate(scope.relation, self._keys, columns))

    @step
    def count(self) -> Frame:
        """The number of rows in each group, as `count`."""
        return self.agg(_aggregate("count", "*").alias("count"))

    @step
    def sum(self, *cols: str) -> Frame:
        return self._each("sum", cols)

    @step
    def avg(self, *cols: str) -> Frame:
        return self._each("avg", cols)

    mean = avg

    @step
    def min(self, *cols: str) -> Frame:
        return self._each("min", cols)

    @step
    def max(self, *cols: str) -> Frame:
        return self._each("max", cols)

    def _each(self, function: str, names: Sequence[str]) -> Frame:
        """Aggregates the named numeric columns, or all of them."""
        frame = self._frame
        fields = map(frame._field, names) if names else (f for f in frame._relation.schema if f.type.is_numeric)
        columns = []
        for field in fields:
            if not field.type.is_numeric:
                raise EtlanticError(
                    Code.WRONG_TYPE, f"{field.name!r} is not numeric. Write .agg(F.{function}({field.name!r})) instead."
                )
            columns.append(_aggregate(function, Column(s.Bound(field.id, field.name))))
        return self.agg(*columns)

    def __repr__(self) -> str:
        return f"GroupedData[{', '.join(field.name for field, _ in self._keys)}]"
