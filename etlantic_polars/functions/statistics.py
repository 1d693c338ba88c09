from __future__ import annotations

from collections.abc import Callable

import polars as pl

from etlantic.backend import Lowering, shared
from etlantic_polars.expressions import PolarsOp, direct
from etlantic_polars.functions.aggregates import rows_of
from etlantic_polars.reducers import NAN
from etlantic_polars.sliding import Sliding


def _moment(op: PolarsOp) -> pl.Expr:
    x, y, lost_degrees, rows = op.args[0], op.args[-2], op.constant(-1), rows_of(op)
    count = rows.count(x)
    if isinstance(rows, Sliding):
        moment = rows.comoment(*op.args[:-1]) / (count - lost_degrees)
    elif len(op.args) == 2:
        # Polars can give a constant a tiny variance, and a spread that overflows none at all.
        spread = x.nan_max() - x.min()
        moment = pl.when(spread == 0).then(0.0).when(spread.is_finite()).then(x.var(lost_degrees)).otherwise(NAN)
    else:
        moment = pl.cov(x, y, ddof=lost_degrees)
    return pl.when(count > lost_degrees).then(moment)


def _shape(formula: Callable[[pl.Expr, pl.Expr, pl.Expr], pl.Expr]) -> Lowering:
    """`formula` takes the count, the deviations from the mean times that count, and the sum of their squares."""

    def lower(x: pl.Expr) -> pl.Expr:
        # Measured from the least value, a constant is exactly zero and a large mean costs no precision.
        offsets = x - x.min()
        count = x.count().cast(pl.Float64)
        gaps = offsets * count - offsets.sum()
        spread = gaps.pow(2).sum()
        return pl.when(spread != 0).then(formula(count, gaps, spread))

    return direct(lower)


def _weighted(x: pl.Expr, weight: pl.Expr, fraction: pl.Expr) -> pl.Expr:
    values = x.drop_nulls().sort()
    weights = weight.filter(x.is_not_null()).sort_by(x.drop_nulls()).cast(pl.Int128)
    place = fraction * (weights.sum() - 1).cast(pl.Float64)
    low, high = (values.filter(weights.cum_sum() > rank).first() for rank in (place.floor(), place.ceil()))
    return pl.when(low == high).then(low).otherwise(low + (place - place.floor()) * (high - low))


def _interpolated(op: PolarsOp) -> pl.Expr:
    x, fraction = op.args[0], op.constant(1)
    if op.window is None:
        return x.quantile(fraction, "linear")
    # The rolling function gives NaN between two equal infinities. A partition without any is quicker to do as zeros.
    between, suspect = rows_of(op).quantile(x, fraction, "linear"), pl.when(x.is_infinite().any()).then(x).otherwise(0)
    low, high = (rows_of(op).quantile(suspect, fraction, method) for method in ("lower", "higher"))
    return pl.when(low.is_infinite() & (low == high)).then(low).otherwise(between)


def _nearest_rank(op: PolarsOp) -> pl.Expr:
    x, fraction = op.args
    if op.window:
        return rows_of(op).quantile(x, op.constant(1), "equiprobable")
    rank = (fraction * x.count()).ceil().cast(pl.Int64).clip(1)
    return x.sort(nulls_last=True).get(rank - 1, null_on_oob=True)


LOWERINGS: dict[str, Lowering] = {
    "internal:variance": _moment,
    "internal:covariance": _moment,
    "internal:interpolated": _interpolated,
    "internal:weighted_interpolated": direct(_weighted),
    "internal:nearest_rank": _nearest_rank,
    "internal:least_mode": direct(lambda x: x.drop_nulls().mode().sort().first()),
    "internal:greatest_mode": direct(lambda x: x.drop_nulls().mode().sort().last()),
    "etlantic:skewness": _shape(lambda count, gaps, spread: count.sqrt() * gaps.pow(3).sum() / spread.pow(3).sqrt()),
    "etlantic:kurtosis": _shape(lambda count, gaps, spread: count * gaps.pow(4).sum() / spread.pow(2) - 3),
    **shared("dtcs", "variance stddev covariance correlation median quantile"),
    **shared("etlantic", "var_pop stddev_pop covar_pop percentile percentiles nearest_rank mode greatest_mode"),
}
