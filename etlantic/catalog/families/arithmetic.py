"""Checked arithmetic, with Spark's result types."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial

from etlantic.catalog.families.wrapping import wraps
from etlantic.catalog.registry import (
    Failure,
    Nulls,
    Rule,
    Signature,
    call,
    cast,
    define,
    gives_null,
    literal,
    same_as_first,
)
from etlantic.catalog.terms import all_of, case
from etlantic.errors import Advice, Code
from etlantic.ir.expressions import Call, Expr, Literal, is_call
from etlantic.types import model as t
from etlantic.types.promotion import as_decimal

_MIN_CAPPED_SCALE = 6
# How far into an operand to look for a bound on its value.
_BOUND_DEPTH = 3

Digits = Callable[[t.Decimal, t.Decimal], tuple[int, int]]
Bounds = tuple[int, int]


def capped(precision: int, scale: int) -> t.Decimal:
    """Past 38 digits, Spark gives up fraction digits, but keeps six."""
    if precision <= t.MAX_PRECISION:
        return t.Decimal(precision, scale)
    return t.Decimal(t.MAX_PRECISION, max(t.MAX_PRECISION - (precision - scale), min(scale, _MIN_CAPPED_SCALE)))


def sum_digits(a: t.Decimal, b: t.Decimal) -> tuple[int, int]:
    scale = max(a.scale, b.scale)
    return max(a.whole_digits, b.whole_digits) + scale + 1, scale


def product_digits(a: t.Decimal, b: t.Decimal) -> tuple[int, int]:
    return a.precision + b.precision + 1, a.scale + b.scale


def quotient_digits(a: t.Decimal, b: t.Decimal) -> tuple[int, int]:
    scale = max(_MIN_CAPPED_SCALE, a.scale + b.precision + 1)
    return a.whole_digits + b.scale + scale, scale


def remainder_digits(a: t.Decimal, b: t.Decimal) -> tuple[int, int]:
    scale = max(a.scale, b.scale)
    return min(a.whole_digits, b.whole_digits) + scale, scale


def _binary(digits: Digits, *, divides: bool = False) -> Rule:
    def rule(signature: Signature) -> t.DataType:
        if all(type(found) is t.Integer for found in signature.types):
            return signature.unify()
        for index, found in enumerate(signature.types):
            if found is t.String and not signature.ansi:
                signature.coerce(index, t.Float64)
        signature.narrow_literals()
        if signature.types == [t.String, t.String] and signature.lenient:
            raise signature.error("takes numbers, not two strings.", advice=Advice.cast(t.Float64, "one"))
        if {found.kind for found in signature.types} & {"null", "string"}:
            signature.unify()
        kinds = {signature.number(0).kind, signature.number(1).kind}
        if divides and "float" in kinds:
            return _as_doubles(signature)
        if "decimal" not in kinds or "float" in kinds:
            return signature.unify()
        a, b = map(as_decimal, signature.types)
        signature.args[:] = cast(signature.args[0], a), cast(signature.args[1], b)
        return capped(*digits(a, b))

    return rule


def _quotient(signature: Signature) -> t.DataType:
    """Integers divide towards zero, as DTCS has it. The facade's `/` makes them doubles first."""
    return _binary(quotient_digits, divides=True)(signature)


def _true_quotient(signature: Signature) -> t.DataType:
    result = _quotient(signature)
    return result if result.kind == "decimal" else _as_doubles(signature)


def _as_doubles(signature: Signature) -> t.DataType:
    signature.coerce(0, t.Float64)
    return signature.coerce(1, t.Float64)


_OPERATORS = {"dtcs:add": operator.add, "dtcs:subtract": operator.sub, "dtcs:multiply": operator.mul}


def integer_bounds(value: Expr, depth: int = _BOUND_DEPTH) -> Bounds:
    """The least and greatest value that an integer expression can have."""
    assert isinstance(value.type, t.Integer)
    low, high = value.type.min, value.type.max
    found = low, high
    if isinstance(value, Literal) and value.value is not None:
        found = value.value, value.value
    elif isinstance(value, Call) and depth and value.args and value.args[0].type.kind == "integer":
        if is_call(value, "dtcs:cast", "dtcs:try_cast", "internal:convert_number"):
            found = integer_bounds(value.args[0], depth - 1)
        elif value.function in _OPERATORS:
            found = _result_bounds(value.function, value.args, depth - 1)
        elif value.function == "dtcs:modulo":
            size = max(map(abs, integer_bounds(value.args[1], depth - 1)))
            found = -size, size
    return max(low, found[0]), min(high, found[1])


def _result_bounds(function: str, args: Sequence[Expr], depth: int) -> Bounds:
    left, right = (integer_bounds(arg, depth) for arg in args)
    corners = [_OPERATORS[function](a, b) for a in left for b in right]
    return min(corners), max(corners)


def _overflow(function: str, digits: Digits, args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    if isinstance(result, t.Integer):
        low, high = _result_bounds(function, args, _BOUND_DEPTH)
        possible = low < result.min or high > result.max
    else:
        possible = _loses_whole_digits(digits, args, result)
    return [Failure(Code.OVERFLOW)] if possible else []


def _loses_whole_digits(digits: Digits, args: Sequence[Expr], result: t.DataType) -> bool:
    if not isinstance(result, t.Decimal):
        return False
    precision, scale = digits(*(as_decimal(arg.type) for arg in args))
    return precision - scale > result.whole_digits


def _zero(of: t.DataType) -> Expr:
    return cast(literal(0), of)


def _divisor_is_zero(node: Call) -> Expr:
    return call("dtcs:eq", node.args[1], _zero(node.args[1].type))


def _division_failures(args: Sequence[Expr], overflows: bool) -> list[Failure]:
    failures = [Failure(Code.OVERFLOW)] if overflows else []
    if isinstance(args[1], Literal) and args[1].value != 0:
        return failures
    return [Failure(Code.DIVIDE_BY_ZERO, _divisor_is_zero if overflows else None), *failures]


def _quotient_failures(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    if isinstance(result, t.Integer):
        low, high = integer_bounds(args[1])
        return _division_failures(args, low <= -1 <= high and integer_bounds(args[0])[0] == result.min)
    return _division_failures(args, _loses_whole_digits(quotient_digits, args, result))


def _whole_or_null(node: Call) -> Expr:
    overflows = any(failure.code is Code.OVERFLOW for failure in _quotient_failures(node.args, node.type))
    return wraps(node) if overflows else gives_null(node)


def _remainder_failures(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    return _division_failures(args, overflows=False)


def _pmod_failures(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    # The result has the remainder's type, which may be narrower than the divisor that is added to it.
    divisor = args[1].type
    narrower = isinstance(result, t.Decimal) and result.whole_digits < as_decimal(divisor).whole_digits
    return _division_failures(args, narrower)


def _pmod(node: Call) -> Expr:
    divisor = node.args[1]
    rest = call("dtcs:modulo", *node.args, mode="null")
    negative = call("dtcs:lt", rest, _zero(rest.type))
    if node.type.kind == "float":
        return case(negative, call("dtcs:modulo", call("dtcs:add", rest, divisor), divisor, mode="null"), rest)
    positive = call("dtcs:gt", divisor, _zero(divisor.type))
    raised = call("dtcs:add" if node.type.kind == "integer" else "internal:add_divisor", rest, divisor, mode="null")
    return case(all_of([negative, positive]), raised, rest)


def _at_minimum(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    possible = isinstance(result, t.Integer) and integer_bounds(args[0])[0] == result.min
    return [Failure(Code.OVERFLOW)] if possible else []


def _number(signature: Signature) -> t.DataType:
    return signature.number(0)


def _tolerant(function: str, node: Call) -> Expr:
    return call(function, *node.args, mode="null")


def _at_finest_scale(signature: Signature) -> t.DataType:
    scale = max(as_decimal(signature.require(index, "decimal")).scale for index in (0, 1))
    if scale <= _MIN_CAPPED_SCALE:
        raise signature.error(f"needs an operand with more than {_MIN_CAPPED_SCALE} places. Use the plain operator.")
    return t.Decimal(t.MAX_PRECISION, scale)


def _point_moved(value: Expr, places: int) -> Expr:
    """`value` times 10**places, in 38 digits, or null if it needs more. Only text is sure to keep every digit."""
    target = t.Decimal(t.MAX_PRECISION, max(as_decimal(value.type).scale - places, 0))
    if not places:
        return cast(value, target, mode="null")
    return cast(call("dtcs:concat", cast(value, t.String), f"e{places}"), target, mode="null")


def _at_six_places(function: str, node: Call) -> Expr:
    """The plain operator rounds its widest results at the sixth place, so the point moves there and back."""
    (a, b), places = node.args, as_decimal(node.type).scale - _MIN_CAPPED_SCALE
    left, right = (as_decimal(arg.type).scale for arg in node.args)
    if function == "dtcs:multiply":
        moves = (places, 0) if left >= right else (0, places)
    elif function == "dtcs:divide":
        # A dividend that the rest of the move overflows has a quotient that overflows too.
        by_divisor = min(max(places - left, 0), t.MAX_PRECISION - right)
        moves = places - by_divisor, -by_divisor
    else:
        moves = places, places
    return _point_moved(call(function, *map(_point_moved, (a, b), moves), mode="null"), -places)


ENTRIES = (
    *(
        define(f"dtcs:{name}", 2, _binary(digits), fails=partial(_overflow, f"dtcs:{name}", digits), without_ansi=wraps)
        for name, digits in (("add", sum_digits), ("subtract", sum_digits), ("multiply", product_digits))
    ),
    *(
        define(
            f"etlantic:try_{name}", 2, _binary(digits), nulls=Nulls.STRICT, decompose=partial(_tolerant, f"dtcs:{name}")
        )
        for name, digits in (("add", sum_digits), ("subtract", sum_digits), ("multiply", product_digits))
    ),
    define(
        "dtcs:divide", 2, _quotient, fails=_quotient_failures, evaluation="divisor_first", without_ansi=_whole_or_null
    ),
    define(
        "etlantic:try_divide",
        2,
        _true_quotient,
        nulls=Nulls.STRICT,
        decompose=partial(_tolerant, "dtcs:divide"),
        evaluation="divisor_first",
    ),
    # The operators of the portable dialect, where the plain ones would give fewer places than an operand has.
    *(
        define(
            f"etlantic:decimal_{name}",
            2,
            _at_finest_scale,
            fails=Code.OVERFLOW,
            decompose=partial(_at_six_places, f"dtcs:{name}"),
        )
        for name in ("add", "subtract", "multiply")
    ),
    define(
        "etlantic:decimal_divide",
        2,
        _at_finest_scale,
        fails=lambda args, result: _division_failures(args, overflows=True),
        decompose=partial(_at_six_places, "dtcs:divide"),
        evaluation="divisor_first",
    ),
    define(
        "dtcs:modulo",
        2,
        _binary(remainder_digits),
        fails=_remainder_failures,
        evaluation="divisor_first",
        without_ansi=gives_null,
    ),
    define(
        "etlantic:pmod",
        2,
        _binary(remainder_digits),
        fails=_pmod_failures,
        decompose=_pmod,
        evaluation="divisor_first",
        without_ansi=gives_null,
    ),
    # (negative remainder, positive divisor): their sum as the remainder's type. `add` would round it past 38 digits.
    define("internal:add_divisor", 2, same_as_first, fails=Code.OVERFLOW),
    define("dtcs:negate", 1, _number, fails=_at_minimum, without_ansi=wraps),
    define("dtcs:abs", 1, _number, fails=_at_minimum, without_ansi=wraps),
)
