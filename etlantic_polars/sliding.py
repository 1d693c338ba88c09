"""Reductions over any window frame, in time and memory that do not grow with the frame's width.

The table is sorted once, so each frame is a run of rows, from `start` up to but not including `stop`. Polars' own
rolling sums subtract the values that leave, and after 1e17 has left, 0.1 + 0.2 comes out as 0.2. So rows are cut into
blocks as wide as the frame. A frame is then the tail of one block and the head of the next, and neither needs more
than a cumulative function.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce

import polars as pl

from etlantic.ir.relations import SortKey, WindowFrame
from etlantic.types import model as t
from etlantic_polars.reducers import Scanning, position, running_extreme

# Up to this many rows, adding shifted columns is faster than scanning blocks.
_SHORT_FRAME = 16


def has_blocks(frame: WindowFrame, order: Sequence[SortKey]) -> bool:
    """Rounding would blur the edges of blocks that are measured in floats."""
    bounded = frame.start is not None and frame.end is not None and frame.start != frame.end
    return not (bounded and frame.kind == "range" and order[0].value.type.kind == "float")


class Sliding(Scanning):
    """Over a table that is sorted by partition and order. `layers` are the columns that its results need."""

    def __init__(
        self,
        partition: Sequence[str],
        keys: Sequence[str],
        order: Sequence[SortKey],
        frame: WindowFrame,
        temporary: Callable[[], str],
    ) -> None:
        self.layers: list[dict[str, pl.Expr]] = []
        self._keys, self._order, self._frame, self._temporary = keys, order, frame, temporary
        self.row, self._partition = self._bind(position(), _run_number(partition))
        self.start, self.stop = self._bind(self._bound(frame.start, False), self._bound(frame.end, True))

    def _bind(self, *values: pl.Expr) -> Iterator[pl.Expr]:
        self.layers.append({self._temporary(): value for value in values})
        return map(pl.col, self.layers[-1])

    def _edge(self, run: pl.Expr, after: bool) -> pl.Expr:
        """The first row of the current row's run, or the first after it."""
        if after:
            return pl.when(run.ne_missing(run.shift(-1))).then(self.row + 1).backward_fill()
        return pl.when(run.ne_missing(run.shift())).then(self.row).forward_fill()

    @cached_property
    def _partition_edges(self) -> tuple[pl.Expr, ...]:
        return tuple(self._bind(self._edge(self._partition, False), self._edge(self._partition, True)))

    @cached_property
    def _peers(self) -> pl.Expr:
        return next(self._bind(pl.struct(self._partition, *self._keys).rle_id()))

    def _bound(self, offset: int | None, after: bool) -> pl.Expr:
        if offset is None:
            return self._partition_edges[after]
        if self._frame.kind == "rows":
            return (self.row + (offset + after)).clip(*self._partition_edges)
        if not offset:
            return self._edge(self._peers, after)
        (key,), value = self._order, pl.col(self._keys[0])
        target = self._measure + (offset * self._unit)
        if key.value.type.kind == "float":
            # The sign that turns a descending key around leaves NaN the greatest, so it sorts with the nulls.
            odd = value.is_nan().fill_null(False).cast(pl.Int8) * (-1 if key.descending else 1)
        else:
            odd = pl.lit(0, pl.Int8)
        section = pl.when(value.is_null()).then(-2 if key.nulls_first else 2).otherwise(odd)
        rows, wanted = (pl.struct(p=self._partition, s=section, k=number) for number in (self._measure, target))
        return rows.search_sorted(wanted, "right" if after else "left").cast(pl.Int64)

    @property
    def _unit(self) -> int:
        of = self._order[0].value.type
        return 10**of.scale if isinstance(of, t.Decimal) else 1

    @cached_property
    def _measure(self) -> pl.Expr:
        """The one sort key, as a number that ascends."""
        key, value = self._order[0], pl.col(self._keys[0])
        if key.value.type.kind != "float":
            value = value.to_physical().cast(pl.Int128)
        return next(self._bind(0 - value if key.descending else value))

    @cached_property
    def _block(self) -> pl.Expr:
        kind, start, end = self._frame.kind, self._frame.start, self._frame.end
        if start is None or end is None:
            return self._partition
        if kind == "range" and start == end:
            return self._peers
        along, width = (self.row, end - start) if kind == "rows" else (self._measure, (end - start) * self._unit)
        return next(self._bind(pl.struct(p=self._partition, b=along // (width + 1)).rle_id()))

    @cached_property
    def _ends(self) -> tuple[pl.Expr, ...]:
        """Where to read the tail of the frame's first block and the head of its last; null if it has no such part."""
        first, last = self._rows_at_ends
        block = self._block
        spans_two = block.gather(first) != block.gather(last)
        opens_block = block.ne_missing(block.shift()).gather(first)
        return tuple(
            self._bind(pl.when(spans_two | ~opens_block).then(first), pl.when(spans_two | opens_block).then(last))
        )

    @property
    def _rows_at_ends(self) -> tuple[pl.Expr, pl.Expr]:
        filled = pl.when(self.stop > self.start)
        return filled.then(self.start), filled.then(self.stop - 1)

    def _parts(self, scan: Callable[..., pl.Expr], *columns: pl.Expr) -> list[pl.Expr]:
        """The reductions of the frame's parts, from a cumulative function. A part that it lacks is null."""
        head = scan(*columns).over(self._block)
        if self._frame.start is None:
            return list(self._bind(head.gather(self._rows_at_ends[1])))
        tail = scan(*(column.reverse() for column in columns)).reverse().over(self._block)
        if self._frame.end is None:
            return list(self._bind(tail.gather(self._rows_at_ends[0])))
        return list(self._bind(tail.gather(self._ends[0]), head.gather(self._ends[1])))

    def _short_or_parts(self, scan: Callable[[pl.Expr], pl.Expr], x: pl.Expr) -> list[pl.Expr]:
        kind, start, end = self._frame.kind, self._frame.start, self._frame.end
        if kind != "rows" or start is None or end is None or end - start >= _SHORT_FRAME:
            return self._parts(scan, x)
        inside = (pl.when((self.row + at).is_between(self.start, self.stop, "left")) for at in range(start, end + 1))
        return [condition.then(x.shift(-at)) for at, condition in enumerate(inside, start)]

    def before(self, x: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """The total of the integers `x` on all the rows before `start`, and before `stop`."""
        (totals,) = self._bind(x.cum_sum())
        low, high = (totals.gather(pl.when(edge > 0).then(edge - 1)).fill_null(0) for edge in (self.start, self.stop))
        return low, high

    def size(self) -> pl.Expr:
        return self.stop - self.start

    def count(self, x: pl.Expr) -> pl.Expr:
        return self.integer_total(x.is_not_null().cast(pl.Int64))

    def integer_total(self, x: pl.Expr) -> pl.Expr:
        low, high = self.before(x.fill_null(0))
        return next(self._bind(high - low))

    def float_total(self, x: pl.Expr) -> pl.Expr:
        parts = self._short_or_parts(lambda values: values.fill_null(0).cum_sum(), x)
        return next(self._bind(reduce(operator.add, (part.fill_null(0) for part in parts))))

    def plain_extreme(self, x: pl.Expr, greatest: bool) -> pl.Expr:
        parts = self._short_or_parts(lambda values: running_extreme(values, greatest), x)
        return next(self._bind((pl.max_horizontal if greatest else pl.min_horizontal)(parts)))

    def extreme(self, x: pl.Expr, of: t.DataType, greatest: bool) -> pl.Expr:
        if of.is_numeric or of.kind in ("date", "datetime"):
            return super().extreme(x, of, greatest)
        return self.extreme_by(x, x, greatest)

    def extreme_by(self, x: pl.Expr, key: pl.Expr, greatest: bool) -> pl.Expr:
        (rank,) = self._bind(pl.when(key.is_not_null()).then(key.arg_sort(nulls_last=True).arg_sort()))
        return x.gather(rank.arg_sort(nulls_last=True).gather(self.plain_extreme(rank, greatest)))

    def pick(self, x: pl.Expr, last: bool, skips_nulls: bool) -> pl.Expr:
        return self.nth(x, -1 if last else 0, skips_nulls)

    def nth(self, x: pl.Expr, index: int, skips_nulls: bool) -> pl.Expr:
        """The frame's value at `index`, which counts from the end if it is negative."""
        low, high = self.before(x.is_not_null().cast(pl.Int64)) if skips_nulls else (self.start, self.stop)
        at = (high if index < 0 else low) + index
        (at,) = self._bind(pl.when(at.is_between(low, high, "left")).then(at))
        return (x.drop_nulls() if skips_nulls else x).gather(at)

    def comoment(self, x: pl.Expr, y: pl.Expr) -> pl.Expr:
        """The sum of the products of the deviations from the means. Both sides have the same nulls."""
        parts = self._parts(_running_moments, x, y)
        within = reduce(operator.add, (part.struct["product"].fill_null(0) for part in parts))
        if len(parts) == 1:
            return within
        a, b = (part.struct for part in parts)
        gaps = [(a[f"{side}_origin"] - b[f"{side}_origin"]) + (a[side] - b[side]) for side in "xy"]
        between = gaps[0] * gaps[1] * (a["count"] * b["count"] / (a["count"] + b["count"]))
        return within + pl.when((a["count"] > 0) & (b["count"] > 0)).then(between).otherwise(0)

    def first_seen(self, x: pl.Expr) -> pl.Expr:
        """Whether the row has a value that no earlier row of its partition has."""
        return next(self._bind(x.is_not_null() & pl.struct(p=self._partition, x=x).is_first_distinct()))


def _run_number(names: Sequence[str]) -> pl.Expr:
    if not names:
        return pl.repeat(0, pl.len())
    return (pl.struct(*names) if len(names) > 1 else pl.col(names[0])).rle_id()


def _running_moments(x: pl.Expr, y: pl.Expr) -> pl.Expr:
    """Welford's method. Means are measured from the first value, so that a large one costs no precision."""
    count = x.cum_count().cast(pl.Float64)
    x_origin, y_origin = x.first(ignore_nulls=True), y.first(ignore_nulls=True)
    dx, dy = x - x_origin, y - y_origin
    x_mean, y_mean = (pl.when(count > 0).then(side.fill_null(0).cum_sum() / count) for side in (dx, dy))
    product = ((dx - x_mean.shift().fill_null(0)) * (dy - y_mean)).fill_null(0).cum_sum()
    return pl.struct(count=count, x=x_mean, y=y_mean, x_origin=x_origin, y_origin=y_origin, product=product)
