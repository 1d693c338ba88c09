from __future__ import annotations

import polars as pl

from etlantic.backend import Lowering, numbers, shared
from etlantic_polars.expressions import PolarsOp, direct, repeating
from etlantic_polars.formulas import translate


def _round(op: PolarsOp) -> pl.Expr:
    return translate(numbers.rounding(op), op.args[0])


def _power(op: PolarsOp) -> pl.Expr:
    base, exponent = op.bound
    if op.is_constant(1) and op.constant(1) != 0.5:
        return base.pow(exponent)
    # Polars may take a square root instead, which differs at -0.0 and at minus infinity.
    differs = (exponent == 0.5) & ((base == 0) | base.is_infinite())
    return pl.when(differs).then(base.abs()).otherwise(base.pow(exponent))


def _power_of_two(exponent: pl.Expr) -> pl.Expr:
    """Adding 2**52 puts the biased exponent in a double's last bits, from where a product shifts it into place."""
    return ((exponent + (2.0**52 + 1023)).reinterpret(dtype=pl.Int64) * 2**52).reinterpret(dtype=pl.Float64)


def _log10(op: PolarsOp) -> pl.Expr:
    """Polars divides two logarithms, which misses the powers of ten."""
    x = op.operand(0)
    rough = op.bind(pl.when(x > 0).then(x.log10()))
    return pl.when(pl.lit(10.0).pow(rough.round()) == x).then(rough.round()).otherwise(rough)


def _unsigned_zero(x: pl.Expr) -> pl.Expr:
    return pl.when(x == 0).then(0.0).otherwise(x)


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_MATH,
    **shared("etlantic", "strict_exp strict_cosh strict_ln strict_log strict_log2 strict_log10"),
    **shared("etlantic", "sign pow cbrt log log2"),
    **{f"etlantic:{name}": direct(getattr(pl.Expr, name)) for name in ("sqrt", "exp", "sin", "cos", "tan")},
    "etlantic:asin": direct(pl.Expr.arcsin),
    "etlantic:acos": direct(pl.Expr.arccos),
    "etlantic:atan": direct(pl.Expr.arctan),
    # Spark reads -0.0 as 0.0 here.
    "etlantic:atan2": repeating(lambda y, x: pl.arctan2(_unsigned_zero(y), _unsigned_zero(x))),
    "etlantic:ln": repeating(lambda x: pl.when(x > 0).then(x.log())),
    "etlantic:log10": _log10,
    "etlantic:log1p": repeating(lambda x: pl.when(x > -1).then(x.log1p())),
    "internal:c_pow": _power,
    "internal:power_of_two": direct(_power_of_two),
    "internal:c_cbrt": direct(pl.Expr.cbrt),
    "internal:floor": direct(pl.Expr.floor),
    "internal:ceiling": direct(pl.Expr.ceil),
    "internal:round_decimal": _round,
    "internal:round_float": _round,
}
