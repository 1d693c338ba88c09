from __future__ import annotations

from collections.abc import Callable
from functools import partial

from etlantic.backend import Lowering, SqlOp, fill, formulas, numbers
from etlantic.types import MAX_PRECISION, Decimal
from etlantic_duckdb.formulas import NARROW_DIGITS, translate, unit
from etlantic_duckdb.types import type_name


def _by_formula(op: SqlOp, formula: formulas.Formula) -> str:
    return translate(numbers.on_decimals(op, formula), *op.args)


def _tried(op: SqlOp, template: str) -> str:
    return fill(op, f"try({template})" if numbers.is_checked(op) else template)


def _decimal_sum(symbol: str, op: SqlOp) -> str:
    left, right, result = numbers.decimal_types(op)
    native = f"CAST({{0}} {symbol} {{1}} AS {{type}})"
    finest = max(left.scale, right.scale)
    room = MAX_PRECISION - finest
    if max(left.whole_digits, right.whole_digits) < room or left.scale == right.scale == result.scale:
        return _tried(op, native)
    if finest > result.scale and room > 1:
        native, room = _rounded_sum(symbol, finest, result.scale), room - 1
    # DuckDB aligns the operands within 38 digits, which works until they are very large.
    large = [test for index, of in enumerate((left, right)) if (test := _is_large(op, index, of, room))]
    if not large:
        return _tried(op, native)
    exact = translate(numbers.on_decimals(op, partial(formulas.decimals.add, sign=int(f"{symbol}1"))), *op.bound)
    return f"CASE WHEN {' OR '.join(large)} THEN {exact} ELSE {_tried(op, native)} END"


def _is_large(op: SqlOp, index: int, of: Decimal, room: int) -> str | None:
    """Whether an operand is over 0.4 times 10**room, so that a sum could pass `room` whole digits. None if never."""
    if op.magnitude(index) * 10 < 4 * 10**room:
        return None
    limit = "0" if not (room or of.scale) else f"{4 * 10 ** (room - 1) - 1}" if room else ".4"
    return f"abs({op.operand(index)}) > CAST('{limit}' AS {type_name(of)})"


def _rounded_sum(symbol: str, finest: int, scale: int) -> str:
    """Half-up, by nudging the ties of a half-even division away from zero. A cast takes five times as long.

    The nudge is half a unit. Doubling the sum makes room for it more cheaply than another place would.
    """
    total, nudge = f"({{0}} {symbol} {{1}})", unit(finest)
    is_negative = "{0} < -{1}" if symbol == "+" else "{0} < {1}"
    doubled = f"{total} + {total} + CASE WHEN {is_negative} THEN -{nudge} ELSE {nudge} END"
    return f"CAST(decimal_division({doubled}, CAST(2 AS DECIMAL(1, 0)), {scale}) AS {{type}})"


def _decimal_product(op: SqlOp) -> str:
    left, right, result = numbers.decimal_types(op)
    digits, scale = left.precision + right.precision, left.scale + right.scale
    if result.precision <= NARROW_DIGITS:
        return fill(op, "CAST({0} * {1} AS {type})")
    if scale > result.scale and digits > MAX_PRECISION:
        return _by_formula(op, formulas.decimals.multiply)
    # The product of two 64-bit decimals stays in 64 bits, even when it needs more.
    widen = digits > NARROW_DIGITS >= max(left.precision, right.precision)
    first = f"CAST({{0}} AS DECIMAL({NARROW_DIGITS + 1}, {left.scale}))" if widen else "{0}"
    return _tried(op, f"CAST({first} * {{1}} AS {{type}})")


def _divisor(op: SqlOp) -> str:
    return f"nullif({{1}}, CAST(0 AS {op.emitter.type_name(op.types[1])}))" if numbers.is_checked(op) else "{1}"


def _dividing(symbol: str) -> Callable[[SqlOp], str]:
    def lower(op: SqlOp) -> str:
        if numbers.is_checked(op):
            # nullif evaluates its argument twice.
            op.operand(1)
        return fill(op, f"({{0}} {symbol} {_divisor(op)})")

    return lower


def _decimal_quotient(op: SqlOp) -> str:
    left, right, result = numbers.decimal_types(op)
    finer = result.scale + right.scale + 1
    if left.whole_digits + finer >= MAX_PRECISION or right.precision == MAX_PRECISION:
        return _by_formula(op, formulas.decimals.divide)
    # decimal_division takes a tie to even. This nudge moves a tie away from zero, and moves nothing else past one.
    op.operand(1)
    nudged = f"{{0}} + sign({{0}}) * {unit(finer)}"
    dividend = f"CAST({nudged} AS DECIMAL({left.whole_digits + finer}, {finer}))"
    return fill(op, f"TRY_CAST(decimal_division({dividend}, {_divisor(op)}, {result.scale}) AS {{type}})")


def _decimal_remainder(op: SqlOp) -> str:
    left, right, result = numbers.decimal_types(op)
    # Past 38 digits, DuckDB would use doubles.
    if max(left.whole_digits, right.whole_digits) + result.scale > MAX_PRECISION:
        return _by_formula(op, formulas.decimals.remainder)
    return f"CAST({_dividing('%')(op)} AS {op.emitter.type_name(result)})"


def _operator(symbol: str, decimal: Callable[[SqlOp], str]) -> Lowering:
    native = f"({{0}} {symbol} {{1}})"
    return numbers.by_kind(integer=partial(_tried, template=native), decimal=decimal, float=native)


def _unary(function: str) -> Lowering:
    def lower(op: SqlOp) -> str:
        operand = f"CASE WHEN {{0}} > {numbers.least_integer(op)} THEN {{0}} END" if numbers.is_checked(op) else "{0}"
        return fill(op, f"CAST({function}({operand}) AS {{type}})")

    return lower


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_ARITHMETIC,
    "dtcs:add": _operator("+", partial(_decimal_sum, "+")),
    "dtcs:subtract": _operator("-", partial(_decimal_sum, "-")),
    "dtcs:multiply": _operator("*", _decimal_product),
    "dtcs:divide": numbers.by_kind(
        integer=partial(_tried, template="({0} // {1})"), decimal=_decimal_quotient, float=_dividing("/")
    ),
    "dtcs:modulo": numbers.by_kind(integer=_dividing("%"), decimal=_decimal_remainder, float=_dividing("%")),
    "etlantic:decimal_add": partial(_decimal_sum, "+"),
    "etlantic:decimal_subtract": partial(_decimal_sum, "-"),
    "etlantic:decimal_multiply": _decimal_product,
    "etlantic:decimal_divide": _decimal_quotient,
    "internal:add_divisor": partial(_decimal_sum, "+"),
    "dtcs:negate": _unary("-"),
    "dtcs:abs": _unary("abs"),
}
