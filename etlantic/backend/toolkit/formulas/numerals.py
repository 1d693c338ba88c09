"""Numbers to and from text, as Java reads and writes them, and float rounding, which Spark defines on that text."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from functools import cache, partial
from typing import NamedTuple

from etlantic.backend.toolkit.formulas.decimals import fitted, rounded
from etlantic.backend.toolkit.formulas.terms import Formula, Term, Wide, choose, concat, only, rarely
from etlantic.types.model import MAX_PRECISION, Decimal, Float, Float32, Float64, Int32, Int64, Integer, String

__all__ = [
    "EXACT_DECIMALS",
    "PARSERS",
    "decimal_to_float",
    "float_to_decimal",
    "format_float",
    "parse_after_engine",
    "parse_boolean",
    "parse_by_engine",
    "parse_decimal",
    "parse_float",
    "parse_integer",
    "round_float",
]

_BLANK = r"[\x00-\x20]*"
# Integers and booleans may also be padded with the delete character.
_PADDING = r"[\x00-\x20\x7f]*"
_NUMERAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_HEXADECIMAL = r"[+-]?0[xX](?:[0-9a-fA-F]+\.?[0-9a-fA-F]*|\.[0-9a-fA-F]+)[pP][+-]?[0-9]+"
_NOT_FINITE = r"[+-]?(?:NaN|[iI][nN][fF](?:[iI][nN][iI][tT][yY])?)|[nN][aA][nN]"
# Up to here, a whole number and a half has the 15 digits that always survive a double.
_SHORT = 1e14
# The largest power of ten that is exact as a double.
_EXACT_POWER = 22
# For each float type: the digits that it always holds exactly, and the largest such power of ten.
EXACT_DECIMALS = {Float32: (7, 10), Float64: (15, _EXACT_POWER)}


class _Numeral(NamedTuple):
    """The number 0.`digits` times 10**`point`. The digits neither start nor end with a zero."""

    sign: Term
    digits: Term
    point: Term

    @classmethod
    def read(cls, text: Term) -> _Numeral:
        significant = text.remove(r"[eE].*|[+.-]").remove(r"^0+")
        exponent = text.extract(r"[eE]([+-]?[0-9]+)")
        exponent = choose(exponent.equals(""), "0", exponent).to(Int32).to(Int64)
        scale = text.extract(r"\.([0-9]*)").length() - exponent
        point = significant.length() - only(scale <= Int32.max, scale)
        return cls(text.extract("^(-)"), significant.remove("0+$"), point)

    def rounded(self, scale: int, mode: str) -> Term:
        """The signed digits up to `scale` places, rounded; null if there are more than 38."""
        kept = choose(self.digits.equals(""), self.point * 0, self.point + scale)
        count = only(kept <= MAX_PRECISION, choose(kept < 0, 0, kept))
        head = concat("0", concat(self.digits, "0" * MAX_PRECISION).slice(0, count)).to(Wide)
        tail = choose(kept < 0, "", self.digits.slice(count))
        up = tail >= "5" if mode == "half_up" else (tail > "5") | (tail.equals("5") & Term("is_odd", head))
        return (head + up.to(Wide)) * choose(self.sign.equals("-"), -1, 1)


def _trimmed(text: Term, pattern: str, padding: str = _BLANK, suffix: str = "") -> Term:
    """The part of `text` that is `pattern`, if the rest is padding. Otherwise the empty text."""
    return text.extract(f"^{padding}({pattern}){suffix}{padding}$")


def parse_boolean(text: Term) -> Term:
    true = text.matches(f"^{_PADDING}(?:[tT](?:[rR][uU][eE])?|[yY](?:[eE][sS])?|1){_PADDING}$")
    false = text.matches(f"^{_PADDING}(?:[fF](?:[aA][lL][sS][eE])?|[nN][oO]?|0){_PADDING}$")
    return only(true | false, true)


def parse_integer(text: Term, target: Integer) -> Term:
    return _trimmed(text, "[+-]?[0-9]+", _PADDING).to(target)


def parse_after_engine(text: Term, target: Integer | Float | Decimal) -> Term:
    """For an engine whose own parser takes fewer forms than Spark's, but has its own NaNs and breaks ties otherwise."""
    number, is_rare = _own_reading(text, target)
    # A long decimal was tested with the pattern that `parse_decimal` would try first.
    exact: Formula = _parse_any_decimal if _is_long_decimal(target) else PARSERS[target.kind]
    return rarely(is_rare, partial(exact, target=target), text, usually=number)


def parse_by_engine(text: Term, target: Integer | Float | Decimal) -> Term:
    """The usual case of `parse_after_engine`, and null for the rare one."""
    number, is_rare = _own_reading(text, target)
    return only(~is_rare, number)


def _own_reading(text: Term, target: Integer | Float | Decimal) -> tuple[Term, Term]:
    """The engine's number, and whether Spark's may be another."""
    if not isinstance(target, Decimal):
        number = text.to(target)
        unread = number.is_null() & ~text.is_null()
        return number, unread if isinstance(target, Integer) else unread | (number > float("inf"))
    if _is_long_decimal(target):
        return text.to(target), ~_is_plain_decimal(text, target)
    # An extra digit of zero shows that there is nothing to round, whichever way the engine came to it.
    finer = Decimal(target.precision + 1, target.scale + 1)
    digits = text.to(finer).unscaled(finer).to(Int64)
    kept = digits // 10
    return kept.scaled(target), (digits.is_null() | ~digits.equals(kept * 10)) & ~text.is_null()


def _is_long_decimal(target: Integer | Float | Decimal) -> bool:
    """Whether one digit more would not fit 64 bits."""
    return isinstance(target, Decimal) and target.precision >= 18


def parse_float(text: Term, target: Float) -> Term:
    numeral = concat(_trimmed(text, _NUMERAL, suffix="[dDfF]?"), _trimmed(text, _NOT_FINITE))
    hexadecimal = _trimmed(text, _HEXADECIMAL, suffix="[dDfF]?")
    return rarely(hexadecimal > "", partial(_parse_hexadecimal, target=target), hexadecimal, usually=numeral.to(target))


def _parse_hexadecimal(text: Term, target: Float) -> Term:
    digits = text.remove(r"^[^xX]*[xX]|\.|[pP].*").remove("^0+")
    # Fifteen digits, and one bit that stands for all the rest, are enough to round by.
    head = Term("from_hexadecimal", concat(digits, "0" * 15).slice(0, 15))
    mantissa = head * 2 + digits.slice(15).matches("[^0]").to(Int64)
    places = digits.length() - text.extract(r"\.([^pP]*)").length() - 15
    exponent = text.extract("[pP](.*)").to(Float64) + places.to(Float64) * 4.0 - 1.0
    # Round here, to the target's precision or its smallest step, so that the scaling below is exact.
    precision, smallest = (24, -149.0) if target == Float32 else (53, -1074.0)
    first = head // 2**56
    excess = ((first > 1).to(Int64) + (first > 3).to(Int64) + (first > 7).to(Int64) + (58 - precision)).to(Float64)
    excess = choose(exponent + excess < smallest, -exponent + smallest, excess)
    unit = Term("power_of_two", choose(excess > 62.0, 62.0, excess)).to(Int64)
    whole = mantissa // unit
    up = (mantissa - whole * unit) * 2 + Term("is_odd", whole).to(Int64) > unit
    whole = whole + up.to(Int64)
    size = choose(whole.equals(0), 0.0, whole.to(Float64) * Term("power_of_two", exponent + excess))
    return Term("narrow", size * choose(text.matches("^-"), -1.0, 1.0), settings=(target,))


def parse_decimal(text: Term, target: Decimal, *, foreign_digits: bool = True) -> Term:
    in_full = partial(_parse_any_decimal, target=target, foreign_digits=foreign_digits)
    return rarely(~_is_plain_decimal(text, target), in_full, text, usually=text.to(target))


def _is_plain_decimal(text: Term, target: Decimal) -> Term:
    """Engines agree on a plain numeral that needs no rounding."""
    return text.matches(rf"^-?[0-9]+(?:\.[0-9]{{0,{target.scale}}})?$")


def _parse_any_decimal(text: Term, target: Decimal, *, foreign_digits: bool = True) -> Term:
    if foreign_digits:
        text = _trimmed(text.translate(*_foreign_digits()), _NUMERAL)
        text = only(text > "", text)
    return fitted(_Numeral.read(text).rounded(target.scale, "half_up"), target)


# The exact formula for each kind of number.
PARSERS: Mapping[str, Formula] = {"integer": parse_integer, "decimal": parse_decimal, "float": parse_float}


@cache
def _foreign_digits() -> tuple[str, str]:
    """The decimal digits of other scripts, which Java reads in a decimal, and the ASCII digit for each."""
    digits = "".join(filter(str.isdecimal, map(chr, range(0x80, 0x10000))))
    return digits, "".join(str(unicodedata.decimal(digit)) for digit in digits)


def format_float(value: Term, source: Float) -> Term:
    """The shortest digits that read back as `value`: plain from 0.001 up to 10**7, otherwise as in `1.0E7`."""

    def scientific(value: Term) -> Term:
        size = abs(value).to(Float64)
        # Java always finds two digits, which only the few smallest numbers show: 4.9E-324, not 5.0E-324.
        exponent, limit = (-46, 1e-43) if source == Float32 else (-325, 1e-322)
        steps = only(size <= limit, size) * 1e25 * 10.0 ** (-exponent - 25)
        steps = choose(steps < 100.0, (steps + 0.5).floor(), (steps * 0.1 + 0.5).floor() * 10.0)
        text = choose(size <= limit, concat(steps.to(Int64).to(String), f"e{exponent}"), abs(value).shortest(source))
        _, digits, point = _Numeral.read(text)
        fraction = choose(digits.length() > 1, digits.slice(1), "0")
        finite = concat(digits.slice(0, 1), ".", fraction, "E", (point - 1).to(String))
        unsigned = choose(size.equals(float("inf")), "Infinity", finite)
        return choose(size > float("inf"), "NaN", concat(choose(value < 0.0, "-", ""), unsigned))

    size = abs(value).to(Float64)
    return rarely((size >= 1e7) | ((size < 1e-3) & (size > 0.0)), scientific, value, usually=value.shortest(source))


def round_float(value: Term, source: Float, scale: int, mode: str) -> Term:
    """Rounds the shortest digits of `value` as a double, so that 2.675 is a tie although it is stored below one."""

    def by_digits(value: Term) -> Term:
        numeral = _Numeral.read(value.shortest(Float64))
        whole = numeral.rounded(scale, mode)
        unchanged = (abs(value) >= float("inf")) | ((numeral.point + scale > 17) & ~value.equals(0.0))
        return choose(unchanged, value.to(source), concat(whole.to(String), f"e{-scale}").to(source))

    def by_decimal(value: Term) -> Term:
        """Engines plan this twice as fast. Of 17 digits, at least 14 are kept, so at most three are dropped."""
        finer, is_unchanged = Decimal(MAX_PRECISION, scale + 3), abs(value) >= 5 * 10.0 ** (16 - scale)
        whole = rounded(only(~is_unchanged, value).shortest(Float64).to(finer).unscaled(finer), 3, mode)
        return choose(is_unchanged, value.to(source), concat(whole.to(String), f"e{-scale}").to(source))

    double = value.to(Float64)
    # Past these scales, a 32-bit result could be rounded twice on its way through a double.
    if not (0 <= scale <= 12 if source == Float32 else abs(scale) <= _EXACT_POWER):
        return by_digits(double)
    whole, short = _nearest(double, scale, mode)
    return rarely(~short, by_digits if scale < 0 else by_decimal, double, usually=_times_ten(whole, -scale).to(source))


def float_to_decimal(value: Term, target: Decimal) -> Term:
    """The shortest digits of `value` as a double, rounded half-up."""

    def by_digits(value: Term) -> Term:
        return parse_decimal(only(abs(value) < 1e39, value).shortest(Float64), target, foreign_digits=False)

    double = value.to(Float64)
    if target.scale > _EXACT_POWER:
        return by_digits(double)
    whole, short = _nearest(double, target.scale, "half_up")
    fits = abs(whole) < float(10**target.precision)
    return rarely(~short, by_digits, double, usually=only(fits & short, whole).to(Int64).scaled(target))


def decimal_to_float(value: Term, source: Decimal, target: Float) -> Term:
    """The nearest float. One division finds it if both its operands are exact, and otherwise parsing does."""

    def by_text(value: Term) -> Term:
        return value.to(String).to(target)

    most_digits, finest = EXACT_DECIMALS[target]
    if source.scale > finest:
        return by_text(value)
    digits = value.unscaled(source).to(Float64)
    quotient = (digits / float(10**source.scale)).to(target)
    if source.precision <= most_digits:
        return quotient
    return rarely(abs(digits) >= float(10**most_digits), by_text, value, usually=quotient)


def _nearest(value: Term, scale: int, mode: str) -> tuple[Term, Term]:
    """`value` times 10**scale, rounded, and whether that is short enough to be right.

    A short tie is the shortest numeral of the double nearest to it, so comparing doubles compares their digits.
    """
    below = _times_ten(value, scale).floor()
    middle = below + 0.5
    tie = _times_ten(middle, -scale)
    tie_goes_up = value > 0.0 if mode == "half_up" else (below * 0.5).floor() * 2.0 < below
    # Coming from the middle, a zero has no sign.
    return middle + choose((value > tie) | (value.equals(tie) & tie_goes_up), 0.5, -0.5), abs(below) < _SHORT


def _times_ten(value: Term, power: int) -> Term:
    return value * float(10**power) if power >= 0 else value / float(10**-power)
