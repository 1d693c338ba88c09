from __future__ import annotations

from functools import partial

from etlantic import types as t
from etlantic.backend import Lowering, SqlOp, fill, formulas, numbers
from etlantic_duckdb.formulas import NARROW_DIGITS, to_float32, translate

_IS_AS_PRINTED = "CAST({n} AS VARCHAR) = {text}"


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


def _parse_number(op: SqlOp) -> str:
    target = op.type
    text = op.operand(0)
    native = fill(op, "TRY_CAST({0} AS {type})")
    formula: formulas.Formula
    # DuckDB's parser takes more forms than Spark's, so it is trusted only with the usual ones.
    if isinstance(target, t.Integer):
        usual, formula = _IS_AS_PRINTED, partial(formulas.numerals.parse_integer, target=target)
    elif isinstance(target, t.Decimal):
        usual = "{n} IS NOT NULL AND NOT (contains({text}, 'e') OR contains({text}, 'E') OR contains({text}, '_'))"
        # Amounts of money are mostly written with just their places, and to print one is quicker than three searches.
        if target.scale in (0, 2) and target.precision <= NARROW_DIGITS:
            usual = f"{_IS_AS_PRINTED} OR {usual}"
        formula = partial(formulas.numerals.parse_decimal, target=target)
    else:
        assert isinstance(target, t.Float)
        usual = "isfinite({n}) AND NOT contains({text}, '_') AND NOT contains({text}, '+-')"
        formula = partial(formulas.numerals.parse_float, target=target)
    # Inside a lambda, the formula's patterns would be compiled anew for each batch of rows.
    n = op.bind(native)
    return f"CASE WHEN {usual.format(n=n, text=text)} OR {text} IS NULL THEN {n} ELSE {translate(formula, text)} END"


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_CASTS,
    "internal:convert_number": _convert_number,
    "internal:format_number": _format_number,
    "internal:parse_number": _parse_number,
    "internal:parse_boolean": lambda op: translate(formulas.numerals.parse_boolean, op.args[0]),
    "internal:to_utf8": "encode({0})",
    "internal:from_utf8": "try(decode({0}))",
}
