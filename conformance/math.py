"""Rounding, powers, logarithms, trigonometry and NaN."""

import math
from decimal import Decimal as D
from functools import partial

from etlantic import functions as F
from etlantic.testing.cases import INF, MAX, MIN, NAN, Code, direct, rows, scalar, table

OVERFLOW = Code.OVERFLOW
# The relative error allowed in a transcendental function.
CLOSE = 1e-14
# What each mode makes of 0.25, 0.35, -0.25 and -0.21, in tenths.
MODES = {
    "half_even": (2, 4, -2, -2),
    "half_up": (3, 4, -3, -2),
    "floor": (2, 3, -3, -3),
    "ceiling": (3, 4, -2, -2),
    "down": (2, 3, -2, -2),
    "up": (3, 4, -3, -3),
}


def to(function, *settings):
    return lambda value: function(value, *settings)


ROUNDING = [
    *(
        scalar(
            f"round {name} {mode}",
            to(F.round, scale, mode),
            f"{name} -> {result}",
            *(
                (make(given), make(tenths * 10))
                for given, tenths in zip((25, 35, -25, -21, 30), (*wanted, 3), strict=True)
            ),
        )
        for mode, wanted in MODES.items()
        for name, result, scale, make in [
            ("double", "double", 1, lambda hundredths: hundredths / 100),
            ("decimal(3,2)", "decimal(3,1)", 1, lambda hundredths: D(hundredths) / 100),
            ("int", "int", -1, int),
        ]
    ),
    scalar(
        "round is half-even and clears the sign of zero",
        F.round,
        "double -> double",
        (2.5, 2.0),
        (-3.5, -4.0),
        (-0.4, 0.0),
        (0.49999999999999994, 0.0),
        (2.0**52 - 0.5, 2.0**52),
        (1e300, 1e300),
        (-INF, -INF),
        (NAN, NAN),
        (None, None),
    ),
    scalar(
        "round is half-up in PySpark",
        to(F.round, 2),
        "double -> double",
        (1.005, 1.01),
        (-2.345, -2.35),
        dialect="pyspark",
    ),
    scalar(
        "bround rounds the shortest digits",
        to(F.bround, 2),
        "double -> double",
        (2.675, 2.68),
        (2.345, 2.34),
        dialect="pyspark",
    ),
    scalar("round to 16 places", to(F.round, 16), "double -> double", (0.1 + 0.2, 0.3), (1e-300, 0.0), (5.5, 5.5)),
    scalar(
        "round a double to hundreds", to(F.round, -2), "double -> double", (250.0, 200.0), (49.0, 0.0), (1e20, 1e20)
    ),
    scalar("round a double past its range", to(F.round, -308), "double -> double", (1.7e308, INF), (1.0, 0.0)),
    scalar(
        "round a float as its double",
        to(F.round, 2, "half_up"),
        "float -> float",
        (2.674999952316284, 2.6700000762939453),
    ),
    scalar(
        "round a decimal", to(F.round, 2), "decimal(4,3) -> decimal(4,2)", (D("0.125"), D("0.12")), (D("9.995"), D(10))
    ),
    scalar("round a decimal to more places", to(F.round, 5), "decimal(3,2) -> decimal(4,2)", (D("1.55"), D("1.55"))),
    scalar("round a decimal past its digits", to(F.round, -3), "decimal(3,2) -> decimal(4,0)", (D("9.99"), D(0))),
    scalar(
        "round the largest decimals",
        to(F.round, -1),
        "decimal(38,0) -> decimal(38,0)",
        (D(10**38 - 6), D(10**38 - 10)),
        (D(10**38 - 5), OVERFLOW),
    ),
    scalar("round an integer to places", to(F.round, 2), "bigint -> bigint", (MAX, MAX), (None, None)),
    scalar(
        "round an integer to tens", to(F.round, -1), "tinyint -> tinyint", (125, 120), (-115, -120), (127, OVERFLOW)
    ),
    scalar("round an integer past its digits", to(F.round, -50), "bigint -> bigint", (MIN, 0)),
    scalar("round to a null scale", lambda x: F.round(x, F.lit(None)), "double -> double", (1.5, None)),
    scalar(
        "floor of a double",
        F.floor,
        "double -> bigint",
        (-1.5, -2),
        (1.5, 1),
        (-(2.0**63), MIN),
        (NAN, 0),
        (None, None),
        (2.0**63, OVERFLOW),
    ),
    scalar("ceil of a float", F.ceil, "float -> bigint", (-0.5, 0), (1.25, 2), (NAN, 0), (-INF, OVERFLOW)),
    scalar("floor of an integer is exact", F.floor, "bigint -> bigint", (2**53 + 1, 2**53 + 1)),
    scalar("ceil of an integer widens", F.ceiling, "tinyint -> bigint", (127, 127)),
    scalar("floor of a decimal", F.floor, "decimal(3,2) -> decimal(2,0)", (D("-9.01"), D(-10)), (D("9.99"), D(9))),
    scalar("ceil of a decimal", F.ceil, "decimal(38,38) -> decimal(1,0)", (D("1e-38"), D(1)), (D("-0.9"), D(0))),
    scalar("floor of a whole decimal", F.floor, "decimal(10,0) -> decimal(10,0)", (D(-3), D(-3))),
    scalar(
        "floor of a double at a scale",
        to(F.floor, 2),
        "double -> decimal(18,2)",
        (0.29, D("0.29")),
        (-1.001, D("-1.01")),
    ),
    scalar(
        "ceil of a float at a scale",
        to(F.ceil, 1),
        "float -> decimal(9,1)",
        (1.100000023841858, D("1.1")),
        (1.25, D("1.3")),
    ),
    scalar("floor of an integer at a scale", to(F.floor, -1), "int -> decimal(11,0)", (155, D(150)), (-1, D(-10))),
    scalar(
        "ceil past a decimal's digits",
        to(F.ceil, -3),
        "decimal(3,2) -> decimal(4,0)",
        (D("0.01"), D(1000)),
        (D(-1), D(0)),
    ),
]

# Arguments at which each function is compared with Python's.
SMOOTH = {
    F.exp: (math.exp, -30.5, 1e-9, 700.0),
    F.ln: (math.log, 1e-300, 1.0000001, 12345.678),
    F.log10: (math.log10, 0.3, 12345.678),
    F.log2: (math.log2, 0.3, 12345.678),
    F.log1p: (math.log1p, -0.999, 1e-10, 1e300),
    F.cbrt: (math.cbrt, -2.0, 1e-300),
    F.sin: (math.sin, -1.0, math.pi, 1e22),
    F.cos: (math.cos, -1.0, math.pi / 2, 1e22),
    F.tan: (math.tan, -1.0, math.pi / 2),
    F.asin: (math.asin, -1.0, 0.3),
    F.acos: (math.acos, -1.0, 0.999),
    F.atan: (math.atan, -INF, 0.3),
}
# Results that are the same to the last bit.
EXACT = {
    F.sqrt: [(2.0, math.sqrt(2)), (-1.0, NAN), (-0.0, -0.0), (INF, INF)],
    F.exp: [(0.0, 1.0), (1000.0, INF), (-INF, 0.0)],
    F.ln: [(1.0, 0.0), (0.0, None), (-1.0, None), (INF, INF)],
    F.log10: [(1000.0, 3.0), (1e15, 15.0), (0.001, -3.0), (0.0, None), (INF, INF)],
    F.log2: [(8.0, 3.0), (0.5, -1.0), (-0.0, None)],
    F.log1p: [(1e-20, 1e-20), (-0.0, -0.0), (-1.0, None), (-2.0, None), (INF, INF)],
    F.cbrt: [(27.0, 3.0), (-1000.0, -10.0), (-0.0, -0.0), (-INF, -INF)],
    F.sin: [(-0.0, -0.0), (INF, NAN)],
    F.cos: [(0.0, 1.0), (-INF, NAN)],
    F.tan: [(0.0, 0.0), (INF, NAN)],
    F.asin: [(2.0, NAN)],
    F.acos: [(1.0, 0.0), (-2.0, NAN)],
    F.atan: [(-0.0, -0.0)],
    F.sign: [(-5e-324, -1.0), (INF, 1.0), (0.0, 0.0), (-0.0, -0.0)],
    F.degrees: [(math.pi, 180.0), (1.0, 57.29577951308232)],
    F.radians: [(180.0, math.pi)],
}

FUNCTIONS = [
    *(
        scalar(
            f"{ours.__name__} is close", ours, "double -> double", *((x, python(x)) for x in points), tolerance=CLOSE
        )
        for ours, (python, *points) in SMOOTH.items()
    ),
    *(
        scalar(f"{function.__name__} at its edges", function, "double -> double", *values, (NAN, NAN), (None, None))
        for function, values in EXACT.items()
    ),
    scalar("sqrt of an integer", F.sqrt, "int -> double", (9, 3.0)),
    scalar("signum of a decimal", F.signum, "decimal(3,2) -> double", (D("-0.01"), -1.0), (D(0), 0.0)),
    scalar("pow of integers", F.pow, "int, int -> double", (2, 64, 2.0**64), (2, -1, 0.5), (0, 0, 1.0), (0, -1, INF)),
    scalar(
        "pow at its edges",
        lambda a, b: a**b,
        "double, double -> double",
        (1.0, NAN, NAN),
        (-1.0, INF, NAN),
        (NAN, 0.0, 1.0),
        (-8.0, 0.5, NAN),
        (-INF, 0.5, INF),
        (-0.0, 0.5, 0.0),
        (-0.0, -1.0, -INF),
        (3.0, 2.0, 9.0),
        (1.0, None, None),
        (None, 0.0, None),
    ),
    scalar(
        "pow is close",
        F.power,
        "double, double -> double",
        (1.0001, 9000.0, 1.0001**9000),
        (2.5, -1.5, 2.5**-1.5),
        tolerance=CLOSE,
    ),
    scalar("log of one argument", F.log, "int -> double", (1, 0.0), (0, None)),
    scalar(
        "log to a base",
        F.log,
        "double, double -> double",
        (2.0, 8.0, 3.0),
        (1.0, 2.0, INF),
        (1.0, 1.0, NAN),
        (0.0, 2.0, None),
        (2.0, -1.0, None),
        tolerance=CLOSE,
    ),
    scalar(
        "atan2 ignores the sign of zero",
        F.atan2,
        "double, double -> double",
        (1.0, 1.0, math.pi / 4),
        (-0.0, -1.0, math.pi),
        (0.0, -0.0, 0.0),
        (None, 1.0, None),
    ),
    scalar("pi", F.pi, "-> double", (math.pi,)),
    scalar("isnan", F.isnan, "double -> boolean", (NAN, True), (INF, False), (None, False)),
    scalar("isNaN on a float", lambda x: x.isNaN(), "float -> boolean", (NAN, True), (0.0, False)),
    scalar("isnan on an integer", F.isnan, "int -> boolean", (1, False)),
    scalar(
        "nanvl", F.nanvl, "double, int -> double", (NAN, 1, 1.0), (2.5, None, 2.5), (None, 1, None), (NAN, None, None)
    ),
    scalar("nanvl on floats", F.nanvl, "float, float -> float", (NAN, 0.5, 0.5)),
]

# The registry's functions give decimals, even for integers.
REGISTRY = [
    scalar("dtcs:round", partial(direct, "dtcs:round"), "int -> decimal(11,0)", (5, D(5)), (None, None)),
    scalar("dtcs:floor", partial(direct, "dtcs:floor"), "bigint -> decimal(20,0)", (MIN, D(MIN))),
    scalar(
        "dtcs:sqrt",
        partial(direct, "dtcs:sqrt"),
        "decimal(5,2) -> decimal(38,18)",
        (D("2.25"), D("1.5")),
        (D(2), D("1.4142135623730951")),
        (None, None),
        (D(-1), Code.BAD_VALUE),
    ),
    scalar(
        "dtcs:power",
        partial(direct, "dtcs:power"),
        "int, int -> decimal(38,18)",
        (2, 10, D(1024)),
        (2, -2, D("0.25")),
        (None, 0, None),
        (10, 20, Code.BAD_VALUE),
    ),
    *(
        scalar(
            f"dtcs:{name} gives null for a null",
            partial(direct, f"dtcs:{name}"),
            "decimal(3,1), decimal(4,2) -> decimal(4,2)",
            (D("1.5"), D("1.25"), pick(D("1.5"), D("1.25"))),
            (None, D(1), None),
        )
        for name, pick in {"least": min, "min": min, "greatest": max, "max": max}.items()
    ),
]


def worked_out(x):
    """Operations that engines build from several steps, each with a rare branch."""
    return (F.round(x % 7 / 10, 2).cast("decimal(38,18)") * x.cast("string").cast("decimal(38,18)")).cast("double")


GIVEN = rows("k int, x double", (1, 3.0), (1, 1e7), (2, 0.25), (2, None))
CONTEXTS = [
    scalar(
        "inside a lambda",
        lambda values: F.transform(values, worked_out),
        "array<double> -> array<double>",
        ([3.0, 1e7, 0.25, None], [0.9, 3e6, 0.005, None]),
    ),
    table(
        "inside and around an aggregate",
        lambda frame: frame.groupBy("k").agg(F.round(F.max(worked_out(F.col("x"))), 2).alias("top")),
        GIVEN,
        expect=rows("k int, top double", (1, 3e6), (2, 0.0)),
    ),
    table(
        "inside a join's condition",
        lambda left, right: left.join(right, F.round(F.col("x") % 7 / 10, 1) * F.col("y") == 3.0).select("x", "y"),
        GIVEN,
        rows("y double", 10.0, 1.0),
        expect=rows("x double, y double", (3.0, 10.0), (1e7, 10.0)),
    ),
]

CASES = [*ROUNDING, *FUNCTIONS, *REGISTRY, *CONTEXTS]
