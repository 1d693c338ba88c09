from __future__ import annotations

from functools import partial

from etlantic import types as t
from etlantic.backend import Lowering, SqlOp, fill, formulas, numbers
from etlantic_duckdb.formulas import NARROW_DIGITS, to_float32, translate


def _convert_number(op: SqlOp) -> str:
    source, target = op.types[0], op.type
    cast = "TRY_CAST" if numbers.is_checked(op) else "CAST"
    match source, target:
        case t.Float(), t.Decimal() as to:
            return translate(partial(formulas.numerals.float_to_decimal, target=to), op.args[0])
        case t.Decimal() as exact, t.Float() as to:
            return _decimal_to_float(op, exact, to)
        case t.Float(), t.Float(bits=32):
            return to_float32(op.operand(0))
        case t.Float(), t.Integer(bits=64):
            # The greatest bigint is 2**63 as a double, and Spark takes it back.
            return fill(
                op, f"CASE WHEN {{0}} = {2.0**63!r} THEN {t.Int64.max} ELSE TRY_CAST(trunc({{0}}) AS BIGINT) END"
            )
        case t.Float() | t.Decimal(), t.Integer():
            return fill(op, f"{cast}(trunc({{0}}) AS {{type}})")
    return fill(op, f"{cast}({{0}} AS {{type}})")


def _decimal_to_float(op: SqlOp, source: t.Decimal, target: t.Float) -> str:
    """DuckDB rounds once only if the digits and the power of ten are both exact floats. It parses text correctly."""
    digits, scale = formulas.numerals.EXACT_DECIMALS[target]
    through_text = "CAST(CAST({0} AS VARCHAR) AS {type})"
    if source.scale > min(scale, digits):
        return fill(op, through_text)
    if source.precision <= digits:
        return fill(op, "CAST({0} AS {type})")
    narrow = f"CAST({{0}} AS DECIMAL({digits}, {source.scale}))" if source.precision > NARROW_DIGITS else "{0}"
    limit = f"CAST('{'9' * (digits - source.scale)}.{'9' * source.scale}' AS {op.emitter.type_name(source)})"
    return fill(op, f"CASE WHEN abs({{0}}) <= {limit} THEN CAST({narrow} AS {{type}}) ELSE {through_text} END")


def _format_number(op: SqlOp) -> str:
    source = op.types[0]
    if isinstance(source, t.Float):
        return translate(partial(formulas.numerals.format_float, source=source), op.args[0])
    text = fill(op, "CAST({0} AS VARCHAR)")
    # With no room for a whole digit, DuckDB leaves out the zero.
    return f"replace({text}, '.', '0.')" if isinstance(source, t.Decimal) and not source.whole_digits else text


def _own_reading(op: SqlOp) -> tuple[str, str]:
    """DuckDB's number, and whether it can be trusted. Its parser takes more forms than Spark's."""
    target, text = op.type, op.operand(0)
    # Inside a lambda, the formula's patterns would be compiled anew for each batch of rows.
    number = op.bind(fill(op, "TRY_CAST({0} AS {type})"))
    is_as_printed = f"CAST({number} AS VARCHAR) = {text}"
    if isinstance(target, t.Integer):
        return number, is_as_printed
    if not isinstance(target, t.Decimal):
        return number, f"isfinite({number}) AND NOT contains({text}, '_') AND NOT contains({text}, '+-')"
    is_plain = f"{number} IS NOT NULL AND NOT (contains({text}, 'e') OR contains({text}, 'E') OR contains({text}, '_'))"
    # Amounts of money are mostly written with just their places, and to print one is quicker than three searches.
    is_money = target.scale in (0, 2) and target.precision <= NARROW_DIGITS
    return number, f"{is_as_printed} OR {is_plain}" if is_money else is_plain


def _parse_number(op: SqlOp) -> str:
    (number, is_usual), text = _own_reading(op), op.operand(0)
    exact = translate(partial(formulas.numerals.PARSERS[op.type.kind], target=op.type), text)
    return f"CASE WHEN {is_usual} OR {text} IS NULL THEN {number} ELSE {exact} END"


def _parse_usual_number(op: SqlOp) -> str:
    number, is_usual = _own_reading(op)
    return f"CASE WHEN {is_usual} THEN {number} END"


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_CASTS,
    "internal:convert_number": _convert_number,
    "internal:format_number": _format_number,
    "internal:parse_number": _parse_number,
    "internal:parse_usual_number": _parse_usual_number,
    "internal:parse_boolean": lambda op: translate(formulas.numerals.parse_boolean, op.args[0]),
    "internal:to_utf8": "encode({0})",
    "internal:from_utf8": "try(decode({0}))",
}
