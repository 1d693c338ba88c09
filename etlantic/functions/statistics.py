"""Spread, correlation, quantiles and the mode. All of them leave nulls out."""

from __future__ import annotations

from collections.abc import Sequence

from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import cast, literal
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import ColumnOrName, apply, text
from etlantic.facade.column import Column
from etlantic.functions.aggregates import flag
from etlantic.ir.expressions import Expr, Literal, is_call
from etlantic.types import model as t

__all__ = [
    "corr",
    "correlation",
    "covar_pop",
    "covar_samp",
    "covariance",
    "median",
    "mode",
    "percentile",
    "quantile",
    "stddev",
    "stddev_pop",
    "stddev_samp",
    "var_pop",
    "var_samp",
    "variance",
]


def _of_doubles(label: str, function: str, *cols: ColumnOrName) -> Column:
    def build(scope: Scope, *values: Expr) -> Expr:
        return scope.call(function, *(cast(value, t.Float64) if value.type.is_numeric else value for value in values))

    return apply(label, build, *cols)


def variance(col: ColumnOrName) -> Column:
    """The same as `var_samp`."""
    return _of_doubles("variance", "dtcs:variance", col)


def var_samp(col: ColumnOrName) -> Column:
    """The sample variance, or null for fewer than two values."""
    return _of_doubles("var_samp", "dtcs:variance", col)


def var_pop(col: ColumnOrName) -> Column:
    """The population variance."""
    return _of_doubles("var_pop", "etlantic:var_pop", col)


def stddev(col: ColumnOrName) -> Column:
    """The same as `stddev_samp`."""
    return _of_doubles("stddev", "dtcs:stddev", col)


def stddev_samp(col: ColumnOrName) -> Column:
    """The sample standard deviation, or null for fewer than two values."""
    return _of_doubles("stddev_samp", "dtcs:stddev", col)


def stddev_pop(col: ColumnOrName) -> Column:
    """The population standard deviation."""
    return _of_doubles("stddev_pop", "etlantic:stddev_pop", col)


def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The sample covariance over the rows that have both values, or null for fewer than two."""
    return _of_doubles("covar_samp", "dtcs:covariance", col1, col2)


def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The population covariance over the rows that have both values."""
    return _of_doubles("covar_pop", "etlantic:covar_pop", col1, col2)


def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Pearson's correlation over the rows that have both values, or null if either side is constant."""
    return _of_doubles("corr", "dtcs:correlation", col1, col2)


def covariance(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The DTCS sample covariance. Unlike `covar_samp`, it is a decimal for integers and decimals."""
    return apply("covariance", "dtcs:covariance", col1, col2)


def correlation(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The DTCS correlation. Unlike `corr`, it is a decimal for integers and decimals."""
    return apply("correlation", "dtcs:correlation", col1, col2)


def median(col: ColumnOrName) -> Column:
    """The middle value as a double, or halfway between the middle two."""
    return apply("median", lambda scope, value: scope.call("etlantic:percentile", value, 1, 0.5), col)


def percentile(col: ColumnOrName, percentage: Column | float | Sequence[float], frequency: Column | int = 1) -> Column:
    """The exact percentile as a double, interpolated between its neighbours. A list of fractions gives a list.

    `percentage` is a constant from 0 to 1. Each value counts `frequency` times.
    """

    def build(scope: Scope, value: Expr, fractions: Expr, weight: Expr) -> Expr:
        if fractions.type.kind != "list":
            return scope.call("etlantic:percentile", value, weight, fractions)
        if isinstance(fractions, Literal) and fractions.value:
            return scope.call("etlantic:percentiles", value, weight, *map(literal, fractions.value))
        if is_call(fractions, "dtcs:list") and fractions.args:
            return scope.call("etlantic:percentiles", value, weight, *fractions.args)
        raise EtlanticError(Code.BAD_ARGUMENT, "`percentile` takes constant fractions, as in [0.25, 0.5, 0.75].")

    fractions = list(percentage) if isinstance(percentage, tuple) else percentage
    return apply("percentile", build, col, text(fractions), frequency)


def quantile(col: ColumnOrName, fraction: float) -> Column:
    """The DTCS quantile: the least value that at least `fraction` of the values do not exceed."""
    return apply("quantile", "dtcs:quantile", col, text(fraction))


def mode(col: ColumnOrName, deterministic: bool = False) -> Column:
    """The most frequent value. Of several it is the least, whether or not `deterministic` asks for that."""
    label = "mode() WITHIN GROUP (ORDER BY {0} DESC)" if flag(deterministic, "deterministic") else "mode"
    return apply(label, "etlantic:mode", col)
