"""Window specifications."""

from __future__ import annotations

import attrs

from etlantic.analysis import syntax as s
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import ColumnOrName, as_column, flatten
from etlantic.ir.relations import WindowFrame
from etlantic.types.model import Int64


@attrs.frozen(repr=False)
class WindowSpec:
    """The rows that `Column.over` sees for each row."""

    _partition: tuple[s.Syntax, ...] = ()
    _order: tuple[s.Syntax, ...] = ()
    _frame: WindowFrame | None = None

    def partitionBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> WindowSpec:
        return WindowSpec(tuple(map(as_column, flatten(cols))), self._order, self._frame)

    def orderBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> WindowSpec:
        return WindowSpec(self._partition, tuple(map(as_column, flatten(cols))), self._frame)

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """A frame counted in rows from the current one; negative offsets precede it."""
        return self._between("rows", start, end)

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """A frame measured from the current row's sort key."""
        return self._between("range", start, end)

    def _between(self, kind: str, start: int, end: int) -> WindowSpec:
        if type(start) is not int or type(end) is not int:
            raise EtlanticError(
                Code.BAD_ARGUMENT, "A frame's bounds are ints, such as Window.unboundedPreceding and 0."
            )
        if start >= Int64.max or end <= -Int64.max:
            raise EtlanticError(Code.BAD_ARGUMENT, "A window frame must not end before it starts.")
        frame = WindowFrame(kind, None if start <= -Int64.max else start, None if end >= Int64.max else end)
        return WindowSpec(self._partition, self._order, frame)


class Window:
    """Starts a window specification."""

    unboundedPreceding = Int64.min
    unboundedFollowing = Int64.max
    currentRow = 0

    partitionBy = WindowSpec().partitionBy
    orderBy = WindowSpec().orderBy
    rowsBetween = WindowSpec().rowsBetween
    rangeBetween = WindowSpec().rangeBetween
