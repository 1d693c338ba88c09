"""Spread, correlation, quantiles and the mode."""

from datetime import timedelta
from decimal import Decimal as D

from etlantic import functions as F
from etlantic.testing.cases import INF, MAX, NAN, Code, direct, groups, rows, table

X = F.col("x")
ROUNDING = {"tolerance": 1e-12}


def of_nothing(t):
    columns = F.stddev("x"), F.var_pop("x"), F.corr("x", "x"), F.median("x"), F.percentile("x", [0.5]), F.mode("x")
    return t.agg(*(column.alias(name) for name, column in zip("abcdef", columns, strict=True)))


CASES = [
    groups(
        "variance and deviation",
        [F.var_samp("x"), F.var_pop("x"), F.stddev_samp("x"), F.stddev_pop("x")],
        "double -> double; double; double; double",
        ([1.0, 3.0, None], 2.0, 1.0, 2**0.5, 1.0),
        ([1e9 + 1, 1e9 + 3], 2.0, 1.0, 2**0.5, 1.0),
        ([5.0], None, 0.0, None, 0.0),
        ([INF], None, NAN, None, NAN),
        ([1.0, NAN], NAN, NAN, NAN, NAN),
        ([None], None, None, None, None),
        **ROUNDING,
    ),
    groups("a constant does not vary at all", [F.stddev("x")], "double -> double", ([0.1] * 7, 0.0)),
    groups("variance of decimals is a double", [F.variance("x")], "decimal(3,1) -> double", ([1, 2], 0.5), **ROUNDING),
    groups(
        "covariance and correlation take whole pairs",
        [F.covar_samp("x", "y"), F.covar_pop("x", "y"), F.corr("x", "y")],
        "int; double -> double; double; double",
        ([(1, 6.0), (2, 4.0), (3, 2.0), (9, None), (None, 9.0)], -2.0, -4 / 3, -1.0),
        ([(1, 0.1), (2, 0.1), (3, 0.1)], 0.0, 0.0, None),
        ([(1, 1.0), (2, INF)], NAN, NAN, NAN),
        ([(1, 1.0)], None, 0.0, None),
        ([(1, None)], None, None, None),
        **ROUNDING,
    ),
    groups(
        "the DTCS moments of exact numbers are decimals",
        [direct("dtcs:variance", X), direct("dtcs:stddev", X), F.covariance("x", "y"), F.round(F.correlation(X, X), 9)],
        "int; int -> decimal(38,18); decimal(38,18); decimal(38,18); decimal(30,9)",
        ([(0, 0), (2, 1), (4, 2)], 4, 2, 2, 1),
    ),
    groups(
        "median",
        [F.median("x")],
        "double -> double",
        ([4.0, 1.0, None, 3.0, 2.0], 2.5),
        ([NAN, 1.0, 2.0], 2.0),
        ([NAN, 1.0], NAN),
        ([INF, INF], INF),
        ([-INF, 1.0], NAN),
        ([-0.0], 0.0),
        ([None], None),
    ),
    groups(
        "median of decimals", [F.median("x")], "decimal(10,2) -> double", ([D("0.01"), D("0.02")], 0.015), **ROUNDING
    ),
    groups(
        "median of durations",
        [F.median("x")],
        "interval day to second -> interval day to second",
        ([timedelta(days=1), timedelta(days=2)], timedelta(hours=36)),
    ),
    groups(
        "percentile interpolates",
        [F.percentile("x", 0.4), F.percentile("x", [1, 0.5, 0.0])],
        "int -> double; array<double>",
        ([1, 2, 3, 10], 2.2, [10.0, 2.5, 1.0]),
        ([None], None, None),
        **ROUNDING,
    ),
    groups(
        "percentile with frequencies",
        [F.percentile("x", 0.5, F.col("y")), F.percentile("x", 0.25, 2)],
        "int; bigint -> double; double",
        ([(1, 2), (5, 1), (9, 1), (100, 0), (200, None)], 3.0, 5.0),
        ([(1, 10**12), (2, 10**12 + 1)], 2.0, 1.0),
        ([(1, 0)], None, 1.0),
    ),
    groups("a negative frequency", [F.percentile("x", 0.5, X)], "int -> double", ([1, -1], Code.BAD_VALUE)),
    groups("a fraction above 1", [F.percentile("x", 95)], "int -> double", ([1], Code.BAD_ARGUMENT)),
    groups("a fraction that varies", [F.percentile("x", X)], "double -> double", ([0.5], Code.BAD_ARGUMENT)),
    groups(
        "the DTCS quantiles take the nearest rank",
        [direct("dtcs:median", X), F.quantile("x", 0), F.quantile("x", 0.51), F.quantile("x", 1)],
        "bigint -> decimal(20,0); decimal(20,0); decimal(20,0); decimal(20,0)",
        ([MAX, 3, None, 2, 1], 2, 1, 3, MAX),
        ([None], None, None, None, None),
    ),
    groups(
        "mode takes the least of a tie",
        [F.mode("x"), F.mode("x", True)],
        "double -> double; double",
        ([3.0, 2.0, 3.0, 2.0, 1.0, None, None, None], 2.0, 2.0),
        ([NAN, 1.0, NAN], NAN, NAN),
        ([-0.0, 0.0, -1.0], 0.0, 0.0),
        ([None], None, None),
    ),
    table(
        "no rows give nulls",
        of_nothing,
        rows("x int"),
        expect=rows("a double, b double, c double, d double, e array<double>, f int", (None,) * 6),
    ),
]
