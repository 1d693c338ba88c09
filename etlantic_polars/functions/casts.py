from __future__ import annotations

from functools import partial

import polars as pl

from etlantic import types as t
from etlantic.backend import Lowering, formulas, numbers
from etlantic_polars.expressions import PolarsOp, direct, repeating
from etlantic_polars.formulas import translate
from etlantic_polars.types import dtype

_TAIL = "[89ab]."
# Well-formed UTF-8, in hexadecimal.
_UTF8 = (
    f"^(?:[0-7].|(?:c[2-9a-f]|d.){_TAIL}|(?:e0[ab].|e[1-9a-cef]{_TAIL}|ed[89].){_TAIL}"
    f"|(?:f0[9ab].|f[1-3]{_TAIL}|f48.){_TAIL}{_TAIL})*$"
)


def _convert_number(op: PolarsOp) -> pl.Expr:
    source, target = op.types[0], op.type
    match source, target:
        case t.Float(), t.Decimal() as to:
            return translate(partial(formulas.numerals.float_to_decimal, target=to), op.args[0])
        case t.Integer() as whole, t.Decimal() as to:
            exact = t.Decimal(len(str(whole.max)), 0)
            return translate(partial(formulas.decimals.rescale, source=exact, target=to), op.args[0].cast(pl.Int128))
        case t.Decimal() as exact, t.Decimal() as to if exact.scale != to.scale:
            if exact.scale < to.scale and not numbers.is_checked(op):
                # The values are known to have no more whole digits than the target.
                exact = t.Decimal(max(min(exact.whole_digits, to.whole_digits) + exact.scale, 1), exact.scale)
            return translate(partial(formulas.decimals.rescale, source=exact, target=to), op.args[0])
        case t.Decimal() as exact, t.Float() as to:
            return translate(partial(formulas.numerals.decimal_to_float, source=exact, target=to), op.args[0])
        case t.Float(), t.Integer(bits=64):
            # The greatest bigint is 2**63 as a double, and Spark takes it back.
            x = op.operand(0)
            return pl.when(x == 2.0**63).then(op.literal(t.Int64.max)).otherwise(x.cast(pl.Int64, strict=False))
    return op.args[0].cast(dtype(target), strict=not numbers.is_checked(op))


def _format_number(op: PolarsOp) -> pl.Expr:
    if isinstance(op.types[0], t.Float):
        return translate(partial(formulas.numerals.format_float, source=op.types[0]), op.args[0])
    return op.args[0].cast(pl.String)


def _parsing(formula: formulas.Formula) -> Lowering:
    return lambda op: translate(partial(formula, target=op.type), op.args[0])


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_CASTS,
    "internal:convert_number": _convert_number,
    "internal:format_number": _format_number,
    "internal:parse_number": _parsing(formulas.numerals.parse_after_engine),
    "internal:parse_usual_number": _parsing(formulas.numerals.parse_by_engine),
    "internal:parse_boolean": lambda op: translate(formulas.numerals.parse_boolean, op.args[0]),
    "internal:to_utf8": direct(lambda text, _: text.cast(pl.Binary)),
    # Even a tolerant cast raises on malformed bytes.
    "internal:from_utf8": repeating(
        lambda x, _: pl.when(x.bin.encode("hex").str.contains(_UTF8)).then(x).cast(pl.String)
    ),
}
