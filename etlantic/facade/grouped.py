"""A frame with grouping keys, waiting for its aggregates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from etlantic.analysis import relations
from etlantic.analysis import syntax as s
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import as_column, flatten
from etlantic.facade.column import Column
from etlantic.facade.frame_base import step
from etlantic.facade.lacking import Lacks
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

    @step
    def agg(self, *exprs: Column | dict[str, str]) -> Frame:
        """One row per group: the keys, then these columns. A dict maps column names to the names of aggregates."""
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            exprs = tuple(_aggregate(function, name) for name, function in exprs[0].items())
        if not exprs:
            raise EtlanticError(Code.BAD_ARGUMENT, "`agg` needs at least one aggregate.")
        scope = self._frame._scope()
        columns = scope.bind_columns(map(as_column, flatten(exprs)))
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
