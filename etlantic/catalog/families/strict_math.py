"""Exponentials and logarithms with the bits of Java's `StrictMath`, which C's libraries miss in the last place.

Java specifies these by the algorithms of fdlibm. They use only IEEE arithmetic, so the order of each sum matters.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from functools import partial

import attrs

from etlantic.catalog.families.math import logarithm
from etlantic.catalog.registry import Nulls, call, define, takes
from etlantic.catalog.terms import all_of, any_of, case
from etlantic.ir.expressions import Call, Expr
from etlantic.types import model as t


@attrs.frozen(eq=False)
class Real:
    """A double, with Python's operators."""

    expr: Expr

    def __add__(self, other: Real | float) -> Real:
        return _applied("dtcs:add", self, other)

    def __sub__(self, other: Real | float) -> Real:
        return _applied("dtcs:subtract", self, other)

    def __rsub__(self, other: float) -> Real:
        return _applied("dtcs:subtract", other, self)

    def __mul__(self, other: Real | float) -> Real:
        return _applied("dtcs:multiply", self, other)

    def __truediv__(self, other: Real | float) -> Real:
        return Real(call("dtcs:divide", self.expr, _plain(other), mode="null"))

    def __rtruediv__(self, other: float) -> Real:
        return Real(call("dtcs:divide", other, self.expr, mode="null"))

    def __abs__(self) -> Real:
        return _applied("dtcs:abs", self)

    def __lt__(self, other: float) -> Expr:
        return call("dtcs:lt", self.expr, other)

    def __ge__(self, other: float) -> Expr:
        return call("dtcs:gte", self.expr, other)


def _plain(value: Real | Expr | float) -> Expr | float:
    return value.expr if isinstance(value, Real) else value


def _applied(function: str, *args: Real | float) -> Real:
    return Real(call(function, *map(_plain, args)))


def _choose(*branches: Real | Expr | float) -> Real:
    return Real(case(*map(_plain, branches)))


def _from_high_word(word: int) -> float:
    """The algorithms choose their branches by a double's first 32 bits."""
    return float(struct.unpack(">d", struct.pack(">II", word, 0))[0])


def _polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """The coefficients are those of x, x**2 and so on."""
    total = x * coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = x * (total + coefficient)
    return total


def _scaled(x: Real, k: Real) -> Real:
    """x * 2**k, rounded once. The power alone could be out of range."""
    part = _choose(k < 0.0, -64.0, 64.0)
    return x * _choose(k < 0.0, 2.0**-64, 2.0**64) * _applied("internal:power_of_two", k - part)


_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LOG10_2_HIGH, _LOG10_2_LOW = 3.01029995663611771306e-01, 3.69423907715893078616e-13
_PER_LN2, _PER_LN10 = 1.44269504088896338700e00, 4.34294481903251816668e-01
_HALF_LN2, _SQRT2 = _from_high_word(0x3FD62E43), _from_high_word(0x3FF6A09C)
_EXP = (
    1.66666666666666019037e-01,
    -2.77777777770155933842e-03,
    6.61375632143793436117e-05,
    -1.65339022054652515390e-06,
    4.13813679705723846039e-08,
)
_EXPM1 = (
    -3.33333333333331316428e-02,
    1.58730158725481460165e-03,
    -7.93650757867487942473e-05,
    4.00821782732936239552e-06,
    -2.01099218183624371326e-07,
)
_LOG_FIRST = 6.666666666666735130e-01
_LOG_EVEN = (3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01)
_LOG_ODD = (2.857142874366239149e-01, 1.818357216161805012e-01, 1.479819860511658591e-01)


def _exp(x: Real) -> Real:
    size = abs(x)
    steps = _applied("internal:floor", size * _PER_LN2 + 0.5)
    k = _choose(size < _HALF_LN2, 0.0, x < 0.0, steps * -1.0, steps)
    high, low = x - k * _LN2_HIGH, k * _LN2_LOW
    rest = high - low
    c = rest - _polynomial(rest * rest, _EXP)
    power = _scaled(1.0 - ((low - rest * c / (2.0 - c)) - high), k)
    return _choose(size < 2.0**-28, x + 1.0, size < 750.0, power, x < 0.0, 0.0, x * math.inf)


def _split(x: Real, limit: float) -> tuple[Real, Real]:
    """k and m, such that x is m * 2**k and m is at least half of `limit`, and less than it."""
    guess = _applied("internal:floor", _applied("etlantic:ln", x) * _PER_LN2 + 0.5)
    near = _scaled(x, guess * -1.0)
    is_high, is_low = near >= limit, near < limit / 2
    return guess + _choose(is_high, 1.0, is_low, -1.0, 0.0), near * _choose(is_high, 0.5, is_low, 2.0, 1.0)


def _ln_of_parts(k: Real, m: Real) -> Real:
    f, low = m - 1.0, k * _LN2_LOW
    s = f / (f + 2.0)
    z = s * s
    w = z * z
    series = z * (_polynomial(w, _LOG_ODD) + _LOG_FIRST) + _polynomial(w, _LOG_EVEN)
    half_square = f * 0.5 * f
    correction = _choose(
        all_of([f >= -(2.0**-20), f < 2.0**-20]),
        f * f * (0.5 - f * (1 / 3)) - low,
        any_of([m >= _from_high_word(0x3FF6147A), m < _from_high_word(0x3FE6B852)]),
        half_square - (s * (half_square + series) + low),
        s * (f - series) - low,
    )
    return k * _LN2_HIGH - (correction - f)


def _if_finite(x: Real, logarithm: Real) -> Expr:
    return _choose(x < math.inf, logarithm, x).expr


def _ln(node: Call) -> Expr:
    x = Real(node.args[0])
    return _if_finite(x, _ln_of_parts(*_split(x, _SQRT2)))


def _log10(node: Call) -> Expr:
    x = Real(node.args[0])
    k, m = _split(x, _SQRT2)
    # This one takes out the power of two that is next to x on the side of 1.
    step = _choose(all_of([x >= 1.0, m < 1.0]), 1.0, all_of([x < 1.0, m >= 1.0]), -1.0, 0.0)
    whole = k - step
    return _if_finite(x, whole * _LOG10_2_LOW + _ln_of_parts(step, m) * _PER_LN10 + whole * _LOG10_2_HIGH)


def _cosh(node: Call) -> Expr:
    x = abs(Real(node.args[0]))
    half = x * 0.5
    half_square = x * half
    series = _polynomial(half_square, _EXPM1) + 1.0
    rest = 3.0 - series * half
    growth = x - (x * (half_square * ((series - rest) / (6.0 - x * rest))) - half_square)
    near_zero = growth * growth / ((growth + 1.0) * 2.0) + 1.0
    in_range = x < _from_high_word(0x40862E42)
    power = _exp(_choose(in_range, x, half))
    halved = power * 0.5
    return _choose(x < _HALF_LN2, near_zero, x < 22.0, halved + 0.5 / power, in_range, halved, halved * power).expr


def _power_of_two(node: Call) -> Expr:
    return call("internal:c_pow", 2.0, *node.args)


def _log2(node: Call) -> Expr:
    return call("dtcs:divide", call("etlantic:strict_ln", *node.args), math.log(2))


_DOUBLES = takes(t.Float64, returns=t.Float64)

ENTRIES = (
    # For a whole number from -1022 to 1023. It gives anything for another, but does not fail.
    define("internal:power_of_two", 1, _DOUBLES, nulls=Nulls.STRICT, decompose=_power_of_two),
    define("etlantic:strict_exp", 1, _DOUBLES, decompose=lambda node: _exp(Real(node.args[0])).expr),
    define("etlantic:strict_cosh", 1, _DOUBLES, decompose=_cosh),
    define("etlantic:strict_ln", 1, _DOUBLES, nulls=Nulls.STRICT, decompose=_ln),
    define("etlantic:strict_log10", 1, _DOUBLES, nulls=Nulls.STRICT, decompose=_log10),
    define("etlantic:strict_log2", 1, _DOUBLES, nulls=Nulls.STRICT, decompose=_log2),
    define("etlantic:strict_log", 2, _DOUBLES, nulls=Nulls.STRICT, decompose=partial(logarithm, "etlantic:strict_ln")),
)
