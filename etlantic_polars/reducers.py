"""The few reductions that aggregates are made of, over a whole group or over each row's window frame."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import polars as pl

from etlantic.types import DataType

QuantileMethod = Literal["linear", "lower", "higher", "equiprobable"]
NAN = float("nan")


class Reducer(ABC):
    """Every reduction skips nulls, unless it says otherwise. `windows` asks a reducer only for those that it has."""

    @abstractmethod
    def size(self) -> pl.Expr: ...

    @abstractmethod
    def count(self, x: pl.Expr) -> pl.Expr: ...

    @abstractmethod
    def total(self, x: pl.Expr, exact: bool) -> pl.Expr:
        """Null without values. An `exact` one is of integers, and wraps around where it overflows."""

    @abstractmethod
    def extreme(self, x: pl.Expr, of: DataType, greatest: bool) -> pl.Expr: ...

    def pick(self, x: pl.Expr, last: bool, skips_nulls: bool) -> pl.Expr:
        raise NotImplementedError

    def quantile(self, x: pl.Expr, fraction: float, method: QuantileMethod) -> pl.Expr:
        raise NotImplementedError


class Group(Reducer):
    """All the rows of a group or partition."""

    def size(self) -> pl.Expr:
        return pl.len()

    def count(self, x: pl.Expr) -> pl.Expr:
        return x.count()

    def total(self, x: pl.Expr, exact: bool) -> pl.Expr:
        return pl.when(x.count() > 0).then(x.sum())

    def extreme(self, x: pl.Expr, of: DataType, greatest: bool) -> pl.Expr:
        if of.kind == "float" and greatest:
            return x.nan_max()
        return x.max() if greatest else x.min()

    def pick(self, x: pl.Expr, last: bool, skips_nulls: bool) -> pl.Expr:
        return (x.last if last else x.first)(ignore_nulls=skips_nulls)


class Scanning(Reducer):
    """A reducer built on cumulative functions, which have no order for NaN."""

    @abstractmethod
    def plain_extreme(self, x: pl.Expr, greatest: bool) -> pl.Expr: ...

    def extreme(self, x: pl.Expr, of: DataType, greatest: bool) -> pl.Expr:
        if of.kind != "float":
            return self.plain_extreme(x, greatest)
        number = self.plain_extreme(x.fill_nan(None), greatest)
        has_nan = self.count(pl.when(x.is_nan()).then(x)) > 0
        return pl.when(has_nan if greatest else has_nan & number.is_null()).then(NAN).otherwise(number)


def running_extreme(x: pl.Expr, greatest: bool, reverse: bool = False) -> pl.Expr:
    extremes = (x.cum_max if greatest else x.cum_min)(reverse=reverse)
    return extremes.backward_fill() if reverse else extremes.forward_fill()


def position() -> pl.Expr:
    """The row's place, from 0."""
    return pl.int_range(pl.len())


class Running(Scanning):
    """The rows up to the current one, inside an ordered `over`."""

    def size(self) -> pl.Expr:
        return pl.int_range(1, pl.len() + 1)

    def count(self, x: pl.Expr) -> pl.Expr:
        return x.cum_count()

    def total(self, x: pl.Expr, exact: bool) -> pl.Expr:
        return x.cum_sum().forward_fill()

    def plain_extreme(self, x: pl.Expr, greatest: bool) -> pl.Expr:
        return running_extreme(x, greatest)

    def pick(self, x: pl.Expr, last: bool, skips_nulls: bool) -> pl.Expr:
        if last:
            return x.forward_fill() if skips_nulls else x
        return pl.when((self.count(x) if skips_nulls else self.size()) > 0).then(x.first(ignore_nulls=skips_nulls))


class Rolling(Scanning):
    """The rows from `start` to `end` around the current one, inside an ordered `over`."""

    def __init__(self, start: int, end: int) -> None:
        self._width, self._end = end - start + 1, end

    def _rolled(self, x: pl.Expr, kernel: Callable[..., pl.Expr], padding: int | None = None) -> pl.Expr:
        """Polars' windows end at the current row."""
        if self._end > 0:
            x = x.extend_constant(padding, self._end)
        result = kernel(x, window_size=self._width, min_samples=1)
        return result.slice(self._end) if self._end > 0 else result.shift(-self._end) if self._end else result

    def size(self) -> pl.Expr:
        return self.count(position())

    def count(self, x: pl.Expr) -> pl.Expr:
        return self._rolled(x.is_not_null().cast(pl.Int32), pl.Expr.rolling_sum, 0).fill_null(0)

    def total(self, x: pl.Expr, exact: bool) -> pl.Expr:
        if exact:
            return self._rolled(x, pl.Expr.rolling_sum)
        # With weights, each window is added up anew and so keeps no rounding error of the rows that have left it.
        total = self._rolled(x.fill_null(0), partial(pl.Expr.rolling_sum, weights=[1.0] * self._width), 0)
        return pl.when(self.count(x) > 0).then(total)

    def plain_extreme(self, x: pl.Expr, greatest: bool) -> pl.Expr:
        return self._rolled(x, pl.Expr.rolling_max if greatest else pl.Expr.rolling_min)

    def quantile(self, x: pl.Expr, fraction: float, method: QuantileMethod) -> pl.Expr:
        return self._rolled(x, partial(pl.Expr.rolling_quantile, quantile=fraction, interpolation=method))


class Over(Reducer):
    """Another reducer, with only its reductions inside `over`. Polars would do any other work once per partition."""

    def __init__(self, inner: Reducer, over: Callable[[pl.Expr], pl.Expr]) -> None:
        self._inner, self._over = inner, over

    def size(self) -> pl.Expr:
        return self._over(self._inner.size())

    def count(self, x: pl.Expr) -> pl.Expr:
        return self._over(self._inner.count(x))

    def total(self, x: pl.Expr, exact: bool) -> pl.Expr:
        return self._over(self._inner.total(x, exact))

    def extreme(self, x: pl.Expr, of: DataType, greatest: bool) -> pl.Expr:
        return self._over(self._inner.extreme(x, of, greatest))

    def pick(self, x: pl.Expr, last: bool, skips_nulls: bool) -> pl.Expr:
        return self._over(self._inner.pick(x, last, skips_nulls))

    def quantile(self, x: pl.Expr, fraction: float, method: QuantileMethod) -> pl.Expr:
        return self._over(self._inner.quantile(x, fraction, method))


def starts_peers(keys: Sequence[pl.Expr]) -> pl.Expr:
    """Whether the row is the first of those that tie on the sort `keys`."""
    return pl.any_horizontal(position() == 0, *(key.ne_missing(key.shift()) for key in keys))


def last_peer(keys: Sequence[pl.Expr]) -> pl.Expr:
    """The position of the last row that ties with this one on the sort `keys`."""
    if len(keys) == 1:
        return pl.when(keys[0].is_last_distinct()).then(position()).backward_fill()
    ends_peers = pl.any_horizontal(key.ne_missing(key.shift(-1)) for key in keys)
    return pl.when(ends_peers).then(position()).backward_fill().fill_null(pl.len() - 1)
