"""`format_number`, which writes a number as Java's `DecimalFormat` does."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from etlantic.catalog.families._numerals import (
    Numeral,
    around_point,
    exact_units,
    float_units,
    grouped,
    is_finite,
    is_nan,
    is_negative,
)
from etlantic.catalog.families._searching import concat, has, same
from etlantic.catalog.families._text import either, known_number, known_text, part, reading_pattern
from etlantic.catalog.nested_terms import unchecked, unless_null
from etlantic.catalog.registry import Signature, call, cast, define
from etlantic.catalog.temporal.text import number
from etlantic.catalog.terms import FALSE, case, null
from etlantic.errors import Code
from etlantic.ir.expressions import Call, Expr, Literal
from etlantic.patterns.number_formats import MAX_PLACES, Layout, parse_layout
from etlantic.types import model as t

# The largest power of ten that is exact as a double.
_EXACT_POWER = 22


def _layout(option: Expr) -> Layout | None:
    if (pattern := known_text(option)) is not None:
        return parse_layout(pattern)
    places = known_number(option)
    return None if places is None or places < 0 else Layout(least_places=places, most_places=places)


def _format_rule(signature: Signature) -> t.DataType:
    untyped = t.Float64 if signature.types[0] is t.Null else None
    if is_float := signature.require(0, "integer", "decimal", "float", otherwise=untyped).kind == "float":
        signature.coerce(0, t.Float64)
    signature.constant(1, t.String if signature.types[1] is t.String else t.Int32)
    with reading_pattern(signature, "number"):
        layout = _layout(signature.args[1])
    if layout and layout.most_places > (most := _EXACT_POWER if is_float else MAX_PLACES):
        raise signature.error(f"writes at most {most} places of {signature.types[0]}.", Code.BAD_ARGUMENT)
    return t.String


def _halves(value: Expr) -> tuple[Expr, Expr]:
    """A double as the sum of two that have 26 bits each, so that their products are exact."""
    scaled = unchecked("multiply", value, 2.0**27 + 1)
    high = unchecked("subtract", scaled, unchecked("subtract", scaled, value))
    return high, unchecked("subtract", value, high)


def _beyond_tie(value: Expr, places: int, kept: Expr) -> Expr:
    """A number with the sign of `abs(value) * 10**places - (kept + 0.5)`, by Dekker's exact product."""
    size, power = call("dtcs:abs", value), Literal(float(10**places), t.Float64)
    product = unchecked("multiply", size, power)
    error: Expr = call("dtcs:negate", product)
    for left in _halves(size):
        for right in _halves(power):
            error = unchecked("add", error, unchecked("multiply", left, right))
    whole = cast(product, t.Int64, mode="null")
    excess = cast(unchecked("subtract", whole, number(kept).expr), t.Float64)
    fraction = unchecked("subtract", product, cast(whole, t.Float64))
    return unchecked("add", unchecked("add", unchecked("subtract", excess, 0.5), fraction), error)


def _tie_goes_up(value: Expr, places: int, kept: Expr) -> Expr:
    """Ties go to the even digit. A double is only a tie if its shortest digits are its exact value."""
    is_odd = has(kept, r"[13579]\z")
    beyond = _beyond_tie(value, places, kept)
    # Java 17 never rounds up a lone 5 that it writes with an exponent, as in 5.0E-4.
    is_lone = same(kept, "0") if places >= 3 else FALSE
    return case(is_lone, False, same(beyond, 0.0), is_odd, call("dtcs:gt", beyond, 0.0))


def _by_digits(places: int, double: Expr) -> Expr:
    numeral = Numeral.of(double)
    return numeral.rounded(numeral.point + places, partial(_tie_goes_up, double, places))


def _digits(units: Expr, layout: Layout) -> Expr:
    places, least = layout.most_places, layout.least_places
    whole, fraction = around_point(units, places, layout.least_whole_digits)
    if least < places:
        fraction = concat(part(fraction, 0, least), call("internal:rtrim", part(fraction, least), "0"))
    if not layout.least_whole_digits:
        whole = either(same(concat(whole, fraction), ""), "0", whole)
    point = "." if layout.always_has_point or least else either(same(fraction, ""), "", ".")
    return concat(grouped(whole, layout.group_size) if layout.group_size else whole, point, fraction)


def _format_number(node: Call) -> Expr:
    value, is_float = node.args[0], node.args[0].type.kind == "float"
    if (layout := _layout(node.args[1])) is None:
        return null(t.String)
    places = layout.most_places
    digits: Expr
    if is_float:
        value = unchecked("multiply", value, 100.0) if layout.is_percentage else value
        digits = case(
            is_finite(value), _digits(float_units(value, places, partial(_by_digits, places)), layout), "\u221e"
        )
    else:
        digits = _digits(exact_units(value, places + 2 * layout.is_percentage), layout)
    written = concat(case(is_negative(value), "-", ""), layout.prefix, digits, layout.suffix)
    return unless_null([value], case(is_nan(value), "NaN", written) if is_float else written)


def _is_nullable(args: Sequence[Expr]) -> bool:
    return args[0].nullable or not isinstance(args[1], Literal) or _layout(args[1]) is None


# (number, places or pattern)
ENTRIES = (
    define("etlantic:format_number", 2, _format_rule, nulls=_is_nullable, decompose=_format_number, stand_ins={1: 0}),
)
