"""`format_string`, which fills in a format as Java's `Formatter` does."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from etlantic.catalog.families._numerals import (
    Numeral,
    around_point,
    float_units,
    grouped,
    is_finite,
    is_nan,
    is_negative,
)
from etlantic.catalog.families._searching import (
    ASTRAL,
    captured,
    character,
    concat,
    copies,
    same,
    substituted,
    zero_padded,
)
from etlantic.catalog.families._text import below, either, known_text, length, minus, part, reading_pattern, wide
from etlantic.catalog.json.writing import small_decimal
from etlantic.catalog.nested_terms import first_nullable
from etlantic.catalog.registry import Failure, Signature, call, cast, define, literal
from etlantic.catalog.temporal.ticks import Ticks, choose
from etlantic.catalog.terms import all_of, case, is_null, null
from etlantic.errors import Code
from etlantic.ir.expressions import Call, Expr
from etlantic.patterns.printf import Slot, parse_format
from etlantic.types import model as t

# Spark hands Java a date as its days, and a datetime or duration as its microseconds.
_COUNTS = ("integer", "date", "datetime", "duration")
_SCALARS = (*_COUNTS, "string", "boolean", "float", "decimal")
_KINDS = {"s": _SCALARS, "b": _SCALARS, **dict.fromkeys("cdox", _COUNTS), **dict.fromkeys("efg", ("float",))}


def _pieces(args: Sequence[Expr]) -> list[str | Slot]:
    return parse_format(known_text(args[0]) or "")


def _format_rule(signature: Signature) -> t.DataType:
    signature.constant(0, t.String)
    with reading_pattern(signature, "format"):
        slots = [piece for piece in _pieces(signature.args) if isinstance(piece, Slot)]
    for slot in slots:
        if slot.index + 1 >= len(signature.args):
            raise signature.error(f"has no value {slot.index + 1} for its format.", Code.BAD_ARGUMENT)
        found = signature.types[slot.index + 1]
        if found.kind not in (*_KINDS[slot.conversion], "null") or (slot.conversion == "c" and _bits(found) > 32):
            raise signature.error(f"cannot write {found} with %{slot.conversion}. Cast it, or use %s on text.")
    return t.String


def _bits(found: t.DataType) -> int:
    return found.bits if isinstance(found, t.Integer) else 32 if found in (t.Date, t.Null) else 64


def _failures(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    writes_characters = any(isinstance(piece, Slot) and piece.conversion == "c" for piece in _pieces(args))
    return [Failure(Code.BAD_VALUE)] if writes_characters else []


def _in_units(text: Expr) -> Expr:
    """Java measures text in units of UTF-16."""
    return substituted(text, ASTRAL, "$0$0")


def _cut(text: Expr, count: int) -> Expr:
    units = part(_in_units(text), 0, count)
    whole = substituted(units, f"({ASTRAL}){ASTRAL}|{ASTRAL}", "$1")
    return concat(whole, either(below(length(_in_units(whole)), length(units)), "?", ""))


def _as_text(value: Expr) -> Expr:
    text = cast(value, t.String)
    return small_decimal(text, value.type.scale) if isinstance(value.type, t.Decimal) and value.type.scale > 6 else text


def _signed(slot: Slot, has_minus: Expr, digits: Expr, zeros_fit: Expr | None = None) -> Expr:
    positive = next((flag for flag in "+ " if flag in slot.flags), "")
    before = case(has_minus, "(" if "(" in slot.flags else "-", positive)
    after = case(has_minus, ")", "") if "(" in slot.flags else ""
    if "0" not in slot.flags:
        return concat(before, digits, after)
    zeros = copies("0", minus(slot.width, length(concat(before, digits, after))))
    return concat(before, zeros if zeros_fit is None else case(zeros_fit, zeros, ""), digits, after)


def _integer(slot: Slot, value: Expr, bits: int) -> Expr:
    if slot.conversion == "d":
        digits: Expr = call("internal:ltrim", cast(value, t.String), "-")
        return _signed(slot, below(value, 0), grouped(digits) if "," in slot.flags else digits)
    unsigned = value if bits == 64 else (Ticks(value) % 2**bits).expr
    if slot.conversion == "x":
        digits = call("dtcs:lower", call("etlantic:hex", unsigned))
    else:
        places = (Ticks(call("etlantic:shift_right_unsigned", unsigned, shift)) for shift in range(0, bits, 3))
        digits = captured(concat(*(cast((place % 8).expr, t.String) for place in reversed([*places]))), "^0*(.+)")
    prefix = {"x": "0x", "o": "0"}[slot.conversion] * ("#" in slot.flags)
    return concat(prefix, zero_padded(digits, slot.width - len(prefix)) if "0" in slot.flags else digits)


def _pointed(slot: Slot, whole: Expr, fraction: Expr) -> Expr:
    point = "." if "#" in slot.flags else either(same(fraction, ""), "", ".")
    return concat(grouped(whole) if "," in slot.flags else whole, point, fraction)


def _by_digits(places: int, double: Expr) -> Expr:
    numeral = Numeral.of(double)
    return numeral.rounded(numeral.point + places)


def _finite(slot: Slot, double: Expr) -> Expr:
    precision = 6 if slot.precision is None else slot.precision
    if slot.conversion == "f":
        return _pointed(slot, *around_point(float_units(double, precision, partial(_by_digits, precision)), precision))
    numeral = Numeral.of(double)
    count = precision + 1 if slot.conversion == "e" else max(precision, 1)
    rounded = zero_padded(numeral.rounded(Ticks(count)), count)
    digits, exponent = part(rounded, 0, count), numeral.point + Ticks(length(rounded)) - (count + 1)
    written = zero_padded(cast(abs(exponent).expr, t.String), 2)
    scientific = concat(_pointed(slot, part(digits, 0, 1), part(digits, 1)), case(exponent < 0, "e-", "e+"), written)
    if slot.conversion == "e":
        return scientific
    is_plain = all_of([exponent >= -4, exponent < count])
    padded, point = concat(copies("0", (-exponent).expr), digits), choose(exponent < 0, 1, exponent + 1).expr
    return case(is_plain, _pointed(slot, part(padded, 0, point), part(padded, point)), scientific)


def _real(slot: Slot, value: Expr) -> Expr:
    double = cast(value, t.Float64)
    digits = case(is_finite(double), _finite(slot, double), "Infinity")
    return case(is_nan(double), "NaN", _signed(slot, is_negative(double), digits, is_finite(double)))


def _converted(slot: Slot, value: Expr) -> Expr:
    """What a value that is not null becomes, before it is cut and padded."""
    bits = _bits(value.type)
    if value.type.kind in _COUNTS:
        value = wide(value) if value.type.kind == "integer" else Ticks(value).expr
    match slot.conversion:
        case "s":
            return _as_text(value)
        case "b":
            return cast(value, t.String) if value.type is t.Boolean else literal("true")
        case "c":
            # Half a surrogate pair cannot be written.
            return case(call("dtcs:between", value, 0xD800, 0xDFFF), "?", character(value))
        case "d" | "o" | "x":
            return _integer(slot, value, bits)
    return _real(slot, value)


def _filled(slot: Slot, value: Expr) -> Expr:
    absent = ("false" if slot.conversion == "b" else "null")[: slot.precision]
    text: Expr = literal(absent)
    if value.type is not t.Null:
        text = _converted(slot, value)
        if slot.precision is not None and slot.conversion in "sb":
            text = _cut(text, slot.precision)
        text = case(is_null(value), absent, text) if value.nullable else text
    if slot.in_capitals:
        text = call("dtcs:upper", text)
    if not slot.width:
        return text
    spaces = copies(" ", minus(slot.width, length(_in_units(text) if slot.conversion in "sc" else text)))
    return concat(text, spaces) if "-" in slot.flags else concat(spaces, text)


def _format_string(node: Call) -> Expr:
    if known_text(node.args[0]) is None:
        return null(t.String)
    pieces = _pieces(node.args)
    return concat(
        *(piece if isinstance(piece, str) else _filled(piece, node.args[piece.index + 1]) for piece in pieces)
    )


ENTRIES = (
    # (format, values...)
    define(
        "etlantic:format_string",
        (1, None),
        _format_rule,
        nulls=first_nullable,
        fails=_failures,
        decompose=_format_string,
        stand_ins={0: ""},
    ),
)
