from __future__ import annotations

from functools import partial

import polars as pl

from etlantic import types as t
from etlantic.backend import Lowering, Rewrite, aggregates, shared
from etlantic_polars.expressions import PolarsOp, direct
from etlantic_polars.reducers import Group, Reducer
from etlantic_polars.sliding import Sliding
from etlantic_polars.types import dtype

# A sum whose upper 64 bits stay below this has not wrapped around, and one that does not has over 38 digits.
_UPPER_HALF_LIMIT = 7 * 10**18


def rows_of(op: PolarsOp) -> Reducer:
    return op.window or Group()


def _units(op: PolarsOp, x: pl.Expr) -> pl.Expr:
    """The exact sum, in units of the last place. Polars' own decimal sum raises or wraps, depending on the query."""
    rows, summed = rows_of(op), op.types[0]
    largest = op.magnitude(0) * 10 ** getattr(summed, "scale", 0)
    # Polars counts rows in 32 bits, which bounds the sum.
    units = x.to_physical().cast(pl.Int64 if isinstance(summed, t.Integer) and largest <= 2**31 else pl.Int128)
    # Polars fuses the count and the sum into one aggregate, but not if a cast follows them directly.
    total = rows.total(units, exact=True).to_physical().cast(pl.Int128)
    if not aggregates.sum_can_overflow(summed) or largest < 10**28:
        return total
    unwrapped = rows.total(units // 2**64, exact=True).abs() < _UPPER_HALF_LIMIT
    return pl.when(unwrapped).then(total).cast(pl.Decimal(t.MAX_PRECISION, 0), strict=False).to_physical()


def _total(op: PolarsOp, x: pl.Expr) -> pl.Expr:
    if op.type.kind == "float":
        return rows_of(op).total(x, exact=False)
    return _units(op, x).reinterpret(dtype=dtype(op.type))


def _product(op: PolarsOp) -> pl.Expr:
    (x,), rows = op.args, rows_of(op)
    return rows.product(x) if isinstance(rows, Sliding) else pl.when(x.count() > 0).then(x.product())


def _extreme(greatest: bool, op: PolarsOp) -> pl.Expr:
    (x,) = op.args
    if op.type is t.Null:
        return rows_of(op).pick(x, False, False)
    return rows_of(op).extreme(x, op.type, greatest)


def combination(values: list[pl.Expr]) -> pl.Expr:
    """The values as one, which is null if any of them is."""
    if len(values) == 1:
        return values[0]
    together = pl.struct(value.alias(str(index)) for index, value in enumerate(values))
    return pl.when(pl.all_horizontal(value.is_not_null() for value in values)).then(together)


def _count_distinct(op: PolarsOp) -> pl.Expr:
    x, rows = combination(op.args), rows_of(op)
    if isinstance(rows, Sliding):
        return rows.count_true(rows.first_seen(x))
    return x.n_unique().cast(pl.Int64) - x.has_nulls().cast(pl.Int64)


def _ranked(greatest: bool, x: pl.Expr, key: pl.Expr) -> pl.Expr:
    return x.filter(key.is_not_null()).sort_by(key.drop_nulls(), descending=greatest)


def _extreme_by(greatest: bool, op: PolarsOp) -> pl.Expr:
    (x, key), rows = op.args, rows_of(op)
    if isinstance(rows, Sliding):
        return rows.extreme_by(x, key, greatest)
    # Polars' own skips NaN.
    if op.types[1].kind in ("float", "null") or op.types[1].is_nested:
        return _ranked(greatest, x, key).first()
    return x.max_by(key) if greatest else x.min_by(key)


def _top_by(greatest: bool, op: PolarsOp) -> pl.Expr:
    x, key, _ = op.args
    return pl.when(key.count() > 0).then(_ranked(greatest, x, key).head(op.constant(2)).implode())


def _pick(last: bool, skips_nulls: bool) -> Lowering:
    return lambda op: rows_of(op).pick(op.args[0], last, skips_nulls)


LOWERINGS: dict[str, Lowering] = {
    "dtcs:count_all": lambda op: rows_of(op).size().cast(pl.Int64),
    "dtcs:count": lambda op: rows_of(op).count(op.args[0]).cast(pl.Int64),
    "etlantic:count_distinct": _count_distinct,
    "dtcs:sum": Rewrite(aggregates.without_negative_zero, lambda op: _total(op, op.args[0])),
    "internal:sum_as_double": lambda op: _units(op, op.args[0]).cast(pl.Float64),
    "etlantic:sum_distinct": Rewrite(aggregates.without_negative_zero, lambda op: _total(op, op.args[0].unique())),
    "etlantic:product": _product,
    "etlantic:min": Rewrite(aggregates.without_negative_zero, partial(_extreme, False)),
    "etlantic:max": Rewrite(aggregates.without_negative_zero, partial(_extreme, True)),
    "etlantic:min_by": partial(_extreme_by, False),
    "etlantic:max_by": partial(_extreme_by, True),
    "etlantic:min_k_by": partial(_top_by, False),
    "etlantic:max_k_by": partial(_top_by, True),
    "dtcs:first": _pick(last=False, skips_nulls=False),
    "dtcs:last": _pick(last=True, skips_nulls=False),
    "etlantic:first_present": _pick(last=False, skips_nulls=True),
    "etlantic:last_present": _pick(last=True, skips_nulls=True),
    "dtcs:collect_list": direct(lambda x: x.drop_nulls().implode()),
    "internal:sorted_set": direct(lambda x: x.drop_nulls().unique().sort().implode()),
    **shared("dtcs", "count_distinct average collect_set"),
    **shared("etlantic", "count_if average bool_and bool_or try_sum try_sum_distinct try_average"),
}
