"""A number's decimal digits as text, which can be rounded and laid out whatever its size."""

from __future__ import annotations

import math
from collections.abc import Callable

import attrs

from etlantic.catalog.families._searching import captured, concat, copies, replaced, same, substituted, zero_padded
from etlantic.catalog.families._text import backwards, length, minus, part, plus
from etlantic.catalog.nested_terms import unchecked
from etlantic.catalog.registry import call, cast
from etlantic.catalog.temporal.text import number
from etlantic.catalog.temporal.ticks import Ticks, choose
from etlantic.catalog.terms import TRUE, all_of, any_of, case, is_null
from etlantic.ir.expressions import Expr, Literal
from etlantic.types import model as t

# A greater power of ten leaves few doubles short enough.
_MOST_QUICK_PLACES = 15


@attrs.frozen
class Numeral:
    """The number 0.`digits` times 10**`point`. The digits neither start nor end with a zero, and zero has none."""

    digits: Expr
    point: Ticks

    @classmethod
    def of(cls, value: Expr) -> Numeral:
        """Of a float, the shortest digits."""
        text = cast(value, t.String)
        significant = call("internal:ltrim", substituted(text, "E.*|[^0-9]"), "0")
        point = Ticks(length(significant)) - Ticks(length(captured(text, r"\.([0-9]*)")))
        if value.type.kind == "float":
            point += number(captured(text, "E(.*)")).or_else(0)
        return cls(call("internal:rtrim", significant, "0"), choose(same(significant, ""), 1, point))

    def rounded(self, count: Ticks, tie_goes_up: Callable[[Expr], Expr] = lambda kept: TRUE) -> Expr:
        """The first `count` digits as a whole number without leading zeros, rounded by the rest."""
        taken = count.at_least(0).expr
        kept = concat("0", part(concat(self.digits, copies("0", taken)), 0, taken))
        rest = case(count >= 0, part(self.digits, taken), "")
        goes_up = any_of([call("dtcs:gt", rest, "5"), all_of([same(rest, "5"), tie_goes_up(kept)])])
        # Adding one turns the last nines into zeros, and raises the digit before them.
        stem = call("internal:rtrim", kept, "9")
        last = minus(length(stem), 1)
        raised = call("dtcs:translate", part(stem, last), "012345678", "123456789")
        following = concat(part(stem, 0, last), raised, copies("0", minus(length(kept), plus(last, 1))))
        return call("internal:ltrim", case(goes_up, following, kept), "0")


def is_negative(value: Expr) -> Expr:
    """True for -0.0 too."""
    if value.type.kind != "float":
        # A zero of another type could make the comparison round a decimal.
        return call("dtcs:lt", value, cast(Literal(0, t.Int32), value.type, mode="null"))
    zero = cast(case(same(value, 0.0), value), t.String)
    return call("dtcs:coalesce", call("dtcs:starts_with", zero, "-"), call("dtcs:lt", value, 0.0))


def is_finite(double: Expr) -> Expr:
    return call("dtcs:lt", call("dtcs:abs", double), math.inf)


def is_nan(double: Expr) -> Expr:
    return call("dtcs:gt", double, math.inf)


def exact_units(value: Expr, places: int) -> Expr:
    """As `Numeral.rounded`, for an integer or a decimal in units of 10**-`places`. Ties go to the even digit."""
    if (scale := value.type.scale if isinstance(value.type, t.Decimal) else 0) > places:
        value = call("etlantic:round", value, places, "half_even", mode="null")
    digits = replaced(cast(value, t.String), ".", "")
    return call("internal:ltrim", concat(digits, "0" * max(places - scale, 0)), "-0")


def float_units(double: Expr, places: int, by_digits: Callable[[Expr], Expr]) -> Expr:
    """The same for a double. Only one that is long or near a tie is left to `by_digits`."""
    if places > _MOST_QUICK_PLACES:
        return by_digits(double)
    scaled = unchecked("multiply", call("dtcs:abs", double), float(10**places))
    # Below this size, the product is within a thousandth of both the double's exact value and its shortest digits.
    nearest = cast(case(call("dtcs:lt", scaled, 1e12), unchecked("add", scaled, 0.5)), t.Int64, mode="null")
    gap = call("dtcs:abs", unchecked("subtract", scaled, cast(nearest, t.Float64)))
    whole = case(call("dtcs:lt", gap, 0.499), nearest)
    usual = call("internal:ltrim", cast(whole, t.String), "0")
    return call("dtcs:coalesce", usual, by_digits(case(is_null(whole), double)))


def around_point(units: Expr, places: int, whole_digits: int = 1) -> tuple[Expr, Expr]:
    """The digits before and after the point, of a whole number of 10**-`places`."""
    padded = zero_padded(units, places + whole_digits)
    point = minus(length(padded), places)
    return part(padded, 0, point), part(padded, point)


def grouped(digits: Expr, size: int = 3) -> Expr:
    return backwards(call("internal:rtrim", substituted(backwards(digits), f".{{{size}}}", "$0,"), ","))
