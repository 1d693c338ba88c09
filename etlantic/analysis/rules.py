"""A contract's rules as conditions in the catalogue's calls."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from etlantic.analysis.uuids import is_canonical
from etlantic.catalog.nested_terms import function, member, size
from etlantic.catalog.registry import call, cast, literal
from etlantic.catalog.terms import FALSE, TRUE, all_of, any_of, is_null, is_present, is_true, negate
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import ColumnId, Expr, FieldRef
from etlantic.ir.rules import BOUNDS, COUNTS, NOT_NULL, PATTERNS, Rule, Terms
from etlantic.patterns.charsets import PatternError
from etlantic.types import model as t
from etlantic.types.values import EXACT, Misfit, conform

_COMPARISONS = {"gt": "dtcs:gt", "ge": "dtcs:gte", "lt": "dtcs:lt", "le": "dtcs:lte"}
# How a bound is rounded to a column's scale without changing which values meet it.
_ROUNDING = {"gt": math.floor, "ge": math.ceil, "lt": math.ceil, "le": math.floor}
# Pydantic's allowance for a float that is a multiple.
_TOLERANCE = 1e-9
_LONGEST_LABEL = 200

Test = Callable[[Expr], Expr]


def check_rule(rule: Rule, of: t.DataType) -> None:
    """Raises `Misfit` unless an engine can hold values of that type to the rule."""
    try:
        holds(rule, FieldRef(ColumnId(), of, True))
    except EtlanticError as error:
        raise Misfit(error.message.rstrip(".")) from None
    except PatternError as error:
        raise Misfit(str(error)) from None


def breaches(terms: Terms, value: Expr, path: str) -> Iterator[tuple[Code, str, Expr]]:
    """For each rule at any depth: its code, its label, and a condition, never null, that is true where it is broken."""
    for code, label, is_broken in _breaches(terms, value.type, path):
        yield code, label, is_broken(value)


def _breaches(terms: Terms, of: t.DataType, path: str) -> Iterator[tuple[Code, str, Test]]:
    for rule in (rule for rule in terms.rules if rule != NOT_NULL):
        text = str(rule)
        shown = text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}..."
        yield Code.BROKEN_RULE, f"{path} breaks the rule {shown}", _breaking(rule)
    for position, (part, child) in enumerate(zip(terms.parts, of.children, strict=False)):
        inner = part_path(path, of, position)
        if NOT_NULL in part.rules:
            yield Code.NULL_VALUE, f"{inner} is null", partial(_has_null, position)
        for code, label, is_broken in _breaches(part, child, inner):
            yield code, label, _within(position, is_broken)


def part_path(path: str, of: t.DataType, position: int) -> str:
    if isinstance(of, t.Struct):
        return f"{path}.{of.names[position]}"
    return path + ("[]" if isinstance(of, t.List) else ("[key]", "[value]")[position])


def _breaking(rule: Rule) -> Test:
    return lambda value: all_of([is_present(value), is_true(negate(holds(rule, value)))])


def _items(position: int, value: Expr) -> Expr:
    return value if value.type.kind == "list" else call(("dtcs:map_keys", "dtcs:map_values")[position], value)


def _has_null(position: int, value: Expr) -> Expr:
    if isinstance(value.type, t.Struct):
        return all_of([is_present(value), is_null(member(value, position))])
    return is_true(call("internal:has_null", _items(position, value)))


def _within(position: int, test: Test) -> Test:
    """Whether `test` is true of a struct's member, or of any item of a list or any key or value of a map."""

    def anywhere(value: Expr) -> Expr:
        if isinstance(value.type, t.Struct):
            return test(member(value, position))
        return is_true(call("dtcs:exists", _items(position, value), function(1, test)))

    return anywhere


def holds(rule: Rule, value: Expr) -> Expr:
    """Whether a value that is not null keeps the rule. It never fails a run."""
    kind, found = rule.kind, value.type.kind
    given: Any = rule.value and rule.value.value
    if kind in COUNTS and (type(given) is not int or given < 0):
        raise Misfit("it takes a whole number of 0 or more")
    match kind, found:
        case "all_of" | "not", _:
            every = all_of(holds(inner, value) for inner in rule.rules)
            return negate(every) if kind == "not" else every
        case "any_of", _:
            return any_of(holds(inner, value) for inner in rule.rules)
        case ("items", "list") | ("keys" | "values", "map"):
            return negate(_within(kind == "values", _breaking(Rule("all_of", rules=rule.rules)))(value))
        case "one_of", _ if rule.value and rule.value.type == t.List(value.type):
            options = (literal(option, value.type) for option in given if option is not None)
            return call("dtcs:in", value, *options)
        case _, _ if kind in BOUNDS:
            return _bound(kind, value, given)
        case "min_length" | "max_length", "string" | "binary" | "list" | "map":
            length = size(value) if value.type.is_nested else call("dtcs:length", value)
            return _bound("ge" if kind == "min_length" else "le", length, given)
        case "multiple_of", "integer" | "decimal" | "float":
            return _multiple(value, given)
        case "max_digits", "decimal":
            return _digits(value, given)
        case "decimal_places", "decimal":
            return _multiple(value, Fraction(1, 10 ** min(given, t.MAX_PRECISION)))
        case "flags", "integer":
            return _flags(value, given)
        case "finite" | "nan" | "infinite", "integer" | "decimal":
            return TRUE if kind == "finite" else FALSE
        case "finite" | "nan" | "infinite", "float":
            test, limit = "dtcs:lt" if kind == "finite" else "dtcs:eq", math.nan if kind == "nan" else math.inf
            return call(test, call("dtcs:abs", value), limit)
        case "past" | "future", "date" | "datetime":
            now = call("dtcs:current_date" if found == "date" else "dtcs:current_timestamp")
            return call("dtcs:lt" if kind == "past" else "dtcs:gt", value, cast(now, value.type, mode="null"))
        case _, "string" if kind in PATTERNS and isinstance(given, str):
            return call("dtcs:regex_contains", value, _pattern(kind, given))
        case "uuid", "string":
            return is_canonical(value)
        case "ascii" | "lowercase" | "uppercase" | "digits", "string":
            return _spelling(kind, value)
    raise Misfit(f"it does not apply to {value.type}")


def _scale(of: t.DataType) -> int:
    return of.scale if isinstance(of, t.Decimal) else 0


def _unit_range(of: t.DataType) -> tuple[int, int]:
    """An exact type's extremes, in units of its last digit."""
    if isinstance(of, t.Integer):
        return of.min, of.max
    assert isinstance(of, t.Decimal)
    return 1 - 10**of.precision, 10**of.precision - 1


def _from_units(units: int, of: t.DataType) -> Expr:
    return literal(units if of.kind == "integer" else Decimal(units).scaleb(-_scale(of), EXACT), of)


def _number(given: Any) -> Fraction:
    if isinstance(given, bool) or not isinstance(given, int | float | Decimal | Fraction) or given != given:
        raise Misfit("it takes a number")
    # A float stands for the digits that its author wrote, and infinity for a number past every type.
    if isinstance(given, float):
        return Fraction(repr(given if math.isfinite(given) else math.copysign(1e308, given)))
    return Fraction(given)


def _bound(kind: str, value: Expr, given: Any) -> Expr:
    of, is_lower = value.type, kind in ("gt", "ge")
    if of.kind == "float":
        _number(given)
        limit = float(given)
        with suppress(Misfit):
            # In a 32-bit column, the value that was written as 0.1 meets the bound that was written so.
            limit = conform(limit, of)
        inside = call(_COMPARISONS[kind], value, limit)
        # Here NaN is the greatest float. In Python it meets no bound.
        return all_of([inside, call("dtcs:not_eq", value, math.nan)]) if is_lower else inside
    if not of.is_numeric:
        return call(_COMPARISONS[kind], value, literal(given, of))
    units, (least, most) = _ROUNDING[kind](_number(given) * 10 ** _scale(of)), _unit_range(of)
    if not least <= units <= most:
        return TRUE if (units < least) == is_lower else FALSE
    return call(_COMPARISONS[kind], value, _from_units(units, of))


def _multiple(value: Expr, given: Any) -> Expr:
    of = value.type
    if not (step := abs(_number(given))):
        raise Misfit("nothing is a multiple of zero")
    if of.kind == "float":
        times = call("etlantic:round", call("dtcs:divide", value, float(step), mode="null"), 0, "half_up", mode="null")
        rest = call("dtcs:abs", call("dtcs:subtract", value, call("dtcs:multiply", times, float(step))))
        return any_of([call("dtcs:lte", rest, _TOLERANCE), call("dtcs:eq", rest, math.nan)])
    units, zero = (step * 10 ** _scale(of)).numerator, _from_units(0, of)
    if units == 1:
        return TRUE
    if units > _unit_range(of)[1]:
        return call("dtcs:eq", value, zero)
    return call("dtcs:eq", call("dtcs:modulo", value, _from_units(units, of), mode="null"), zero)


def _digits(value: Expr, most: int) -> Expr:
    """Zeros that end the fraction do not count."""
    most = min(most, t.MAX_PRECISION)
    return any_of(
        all_of([_bound("lt", value, limit), _bound("gt", value, -limit), _multiple(value, Fraction(1, 10**places))])
        for places in range(min(most, _scale(value.type)) + 1)
        for limit in [10 ** (most - places)]
    )


def _flags(value: Expr, mask: int) -> Expr:
    """Whether only bits of `mask` are set."""
    wide, width = cast(value, t.Int64), mask.bit_length()
    gaps = (bit for bit in range(width) if not mask >> bit & 1)
    clear = (call("dtcs:lt", call("dtcs:modulo", wide, 2 << bit, mode="null"), 1 << bit) for bit in gaps)
    return all_of([_bound("ge", value, 0), _bound("le", value, mask), *clear])


def _pattern(kind: str, pattern: str) -> str:
    # The regex parser is slow to import.
    from etlantic.patterns import foreign

    if kind == "re_fullmatch":
        return foreign.whole(pattern)
    ours = foreign.respelled(pattern, is_python=kind != "pattern")
    return rf"\A(?:{ours})" if kind == "re_match" else ours


def _spelling(kind: str, value: Expr) -> Expr:
    """As the method of `str` that has the like name."""
    from etlantic.patterns import foreign

    def has(characters: str) -> Expr:
        return call("dtcs:regex_contains", value, characters)

    if kind == "ascii":
        return negate(has(r"[^\x00-\x7f]"))
    if kind == "digits":
        return has(rf"\A{foreign.class_of(str.isdigit)}+\z")
    wanted, other = (str.islower, str.isupper) if kind == "lowercase" else (str.isupper, str.islower)
    return all_of([has(foreign.class_of(wanted)), negate(has(foreign.class_of(other, foreign.is_titlecase)))])
