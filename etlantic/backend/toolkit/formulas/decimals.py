"""Exact decimal arithmetic on 128-bit integers, for results that Spark rounds to stay within 38 digits.

Each formula gives null where the result does not fit, or the divisor is zero.
"""

from __future__ import annotations

from collections.abc import Iterator

from etlantic.backend.toolkit.formulas.terms import Formula, Term, Wide, choose, only, rarely
from etlantic.types.model import MAX_PRECISION, Decimal, Float64

__all__ = ["add", "divide", "multiply", "remainder", "rescale"]

# Two numbers below this multiply within 128 bits.
_LIMB = 10**19
# A double estimates this many digits of a quotient to well within one unit.
_ESTIMATED_DIGITS = 14


def _ten_to(power: int) -> int:
    assert power >= 0
    return int(10**power)


def fitted(digits: Term, target: Decimal) -> Term:
    """The decimal with these unscaled digits, or null if there are too many."""
    return only(abs(digits) < _ten_to(target.precision), digits).scaled(target)


def shifted(digits: Term, places: int) -> Term:
    """`digits` times 10**places, or null once that is past 10**38."""
    if places == 0:
        return digits
    if places > MAX_PRECISION:
        return only(digits.equals(0), digits)
    return only(abs(digits) <= _ten_to(MAX_PRECISION - places), digits) * _ten_to(places)


def rounded(digits: Term, places: int, mode: str) -> Term:
    """`digits` divided by 10**places and rounded: `half_up`, `half_even`, `floor` or `ceiling`."""
    if places == 0:
        return digits
    if places > MAX_PRECISION:
        # The divisor is past 128 bits, and every number is less than half of it.
        return rounded(_flag(digits > 0) - _flag(digits < 0), 1, mode)
    unit = _ten_to(places)
    if mode == "half_up":
        return (digits + choose(digits < 0, -(unit // 2), unit // 2)) // unit
    whole = digits // unit
    rest = digits - whole * unit
    if mode == "floor":
        return whole - _flag(rest < 0)
    if mode == "ceiling":
        return whole + _flag(rest > 0)
    distance = abs(rest) + _flag(Term("is_odd", whole))
    return whole + choose(distance > unit // 2, choose(rest < 0, -1, 1), 0)


def rescale(value: Term, source: Decimal, target: Decimal, scale: int | None = None, mode: str = "half_up") -> Term:
    """`value` rounded to `scale` places, as the target type. The scale is the target's unless it is negative."""
    scale = min(source.scale, target.scale if scale is None else scale)
    digits = rounded(value.unscaled(source), source.scale - scale, mode)
    carry = scale < source.scale
    if max(source.whole_digits, -scale) + carry <= target.whole_digits:
        return (digits * _ten_to(target.scale - scale)).scaled(target)
    return fitted(shifted(digits, target.scale - scale), target)


def add(a: Term, b: Term, left: Decimal, right: Decimal, result: Decimal, sign: int = 1) -> Term:
    """`a + sign * b`."""
    x, y = a.unscaled(left), b.unscaled(right)
    y = y if sign > 0 else -y
    finest = max(left.scale, right.scale)

    def aligned(x: Term, y: Term) -> Term:
        return x * _ten_to(finest - left.scale) + y * _ten_to(finest - right.scale)

    whole_digits = max(left.whole_digits, right.whole_digits)
    if whole_digits + finest < MAX_PRECISION and whole_digits < result.whole_digits:
        return rounded(aligned(x, y), finest - result.scale, "half_up").scaled(result)

    def in_parts(x: Term, y: Term) -> Term:
        coarsest = min(left.scale, right.scale, result.scale)
        if coarsest == finest:
            return only(((x < 0).equals(y > 0)) | (abs(x) < -abs(y) + _ten_to(MAX_PRECISION)), x) + y
        (x, x_rest), (y, y_rest) = _split(x, left.scale - coarsest), _split(y, right.scale - coarsest)
        carry, rest = _split(aligned(x_rest, y_rest), finest - coarsest)
        whole = x + y + carry
        if dropped := finest - result.scale:
            # `rest` counts upwards from `whole`, so a negative total takes its tie downwards.
            rest = (rest - _flag(whole < 0) + _ten_to(dropped) // 2) // _ten_to(dropped)
        return shifted(whole, result.scale - coarsest) + rest

    large = _past(x, finest - left.scale) | _past(y, finest - right.scale)
    usually = rounded(aligned(only(~large, x), only(~large, y)), finest - result.scale, "half_up")
    return fitted(rarely(large, in_parts, x, y, usually=usually), result)


def multiply(a: Term, b: Term, left: Decimal, right: Decimal, result: Decimal) -> Term:
    dropped = left.scale + right.scale - result.scale
    if left.precision + right.precision <= MAX_PRECISION:
        return rounded(a.unscaled(left) * b.unscaled(right), dropped, "half_up").scaled(result)

    def in_limbs(a: Term, b: Term) -> Term:
        x, y = a.unscaled(left), b.unscaled(right)
        (x1, x0), (y1, y0) = _limbs(abs(x)), _limbs(abs(y))
        carry, limb0 = _limbs(x0 * y0)
        carry1, partial = _limbs(x1 * y0 + carry)
        carry2, limb1 = _limbs(x0 * y1 + partial)
        high, low = x1 * y1 + carry1 + carry2, limb1 * _LIMB + limb0
        if dropped > MAX_PRECISION:
            return _signed(rounded(high, dropped - MAX_PRECISION, "half_up"), x, y)
        high = only(high < _ten_to(dropped), high) * _ten_to(MAX_PRECISION - dropped)
        return _signed(high + rounded(low, dropped, "half_up"), x, y)

    if dropped:
        estimate = _roughly(a, left) * _roughly(b, right) * float(_ten_to(result.scale))
        return fitted(_from_estimate(estimate, in_limbs, a, b), result)
    # The narrower operand's type bounds it, so only the other one needs a look.
    x, y = a.unscaled(left), b.unscaled(right)
    wider, narrow = (x, right.precision) if left.precision > right.precision else (y, left.precision)
    large = abs(wider) >= _ten_to(MAX_PRECISION - narrow)

    def checked(x: Term, y: Term) -> Term:
        product = only(abs(x.to(Float64) * y.to(Float64)) < 1.5e38, x) * y
        return only(abs(product) < _ten_to(MAX_PRECISION), product)

    return rarely(large, checked, x, y, usually=x * y).scaled(result)


def divide(a: Term, b: Term, left: Decimal, right: Decimal, result: Decimal) -> Term:
    """The quotient, rounded half-up. The result's scale is at least the dividend's less the divisor's."""
    places = result.scale - left.scale + right.scale

    def exactly(a: Term, b: Term) -> Term:
        x, y = a.unscaled(left), b.unscaled(right)
        divisor = abs(only(~y.equals(0), y))
        if left.precision + places <= MAX_PRECISION:
            return _signed((abs(x) * _ten_to(places) + divisor // 2) // divisor, x, y)
        quotient, rest = _divided(abs(x), divisor)
        for step, digits, left_over in _long_division(rest, divisor, places):
            quotient, rest = shifted(quotient, step) + digits, left_over
        return _signed(quotient + _flag(rest * 2 >= divisor) - _flag(rest * -2 > divisor), x, y)

    if left.precision + places <= result.precision:
        return exactly(a, b).scaled(result)
    if left.precision + places <= MAX_PRECISION:
        return fitted(exactly(a, b), result)
    divisor = _roughly(b, right)
    estimate = _roughly(a, left) / only(~divisor.equals(0.0), divisor) * float(_ten_to(result.scale))
    return fitted(_from_estimate(estimate, exactly, a, b), result)


def remainder(a: Term, b: Term, left: Decimal, right: Decimal, result: Decimal) -> Term:
    """What is left of the dividend, with its sign."""
    x, y = a.unscaled(left), b.unscaled(right)
    divisor = abs(only(~y.equals(0), y))
    places = right.scale - left.scale
    if places <= 0:
        # A divisor too large to be aligned is larger than any dividend.
        divisor = choose(divisor >= _ten_to(MAX_PRECISION + places), _ten_to(MAX_PRECISION + places), divisor)
        return _divided(x, divisor * _ten_to(-places))[1].scaled(result)
    if left.precision + places <= MAX_PRECISION:
        return _divided(x * _ten_to(places), divisor)[1].scaled(result)
    *_, (_, _, rest) = _long_division(_divided(abs(x), divisor)[1], divisor, places)
    rest = rest + choose(rest < 0, divisor, 0)
    return choose(x < 0, -rest, rest).scaled(result)


def _long_division(rest: Term, divisor: Term, places: int) -> Iterator[tuple[int, Term, Term]]:
    """Yields how many places each step moves, its digits, and its remainder, which may be negative."""
    size = divisor.to(Float64)
    divisor1, divisor0 = _rough_limbs(divisor)
    for done in range(0, places, _ESTIMATED_DIGITS):
        step = min(_ESTIMATED_DIGITS, places - done)
        digits = (rest.to(Float64) / size * float(_ten_to(step)) + 0.5).floor().to(Wide)
        # Both products are past 128 bits but their difference is not, so it is taken limb by limb.
        rest1, rest0 = _rough_limbs(rest)
        rest = (rest1 * _ten_to(step) - digits * divisor1) * _LIMB + (rest0 * _ten_to(step) - digits * divisor0)
        yield step, digits, rest


def _from_estimate(estimate: Term, exactly: Formula, a: Term, b: Term) -> Term:
    """The integer nearest to `estimate`, unless its few units of error in the last place leave any doubt."""
    nearest = (estimate + 0.5).floor()
    doubtful = abs(estimate - nearest) + (abs(estimate) + 1.0) * 2.0**-48 >= 0.5
    return rarely(doubtful, exactly, a, b, usually=nearest.to(Wide))


def _roughly(value: Term, source: Decimal) -> Term:
    return Term("roughly", value, settings=(source,))


def _past(digits: Term, places: int) -> Term:
    """Whether a sum with `digits` times 10**places might leave 128 bits."""
    return abs(digits) > 5 * _ten_to(MAX_PRECISION - 1) // _ten_to(places)


def _flag(condition: Term) -> Term:
    return condition.to(Wide)


def _signed(magnitude: Term, x: Term, y: Term) -> Term:
    return magnitude * choose((x < 0).equals(y < 0), 1, -1)


def _divided(dividend: Term, divisor: Term | int) -> tuple[Term, Term]:
    quotient = dividend // divisor
    return quotient, dividend - quotient * divisor


def _split(digits: Term, places: int) -> tuple[Term, Term]:
    """All but the last `places` digits, rounded down, and what they leave, which is never negative."""
    whole = rounded(digits, places, "floor")
    return whole, digits - whole * _ten_to(places)


def _limbs(magnitude: Term) -> tuple[Term, Term]:
    return _divided(magnitude, _LIMB)


def _rough_limbs(digits: Term) -> tuple[Term, Term]:
    """Like `_limbs` without a slow division, at the price of a low limb of up to 23 digits."""
    high = (digits.to(Float64) * (1 / _LIMB)).floor().to(Wide)
    return high, digits - high * _LIMB
