from __future__ import annotations

import polars as pl

from etlantic.backend import Lowering, Rewrite, shared, terms
from etlantic_polars.expressions import PolarsOp, direct
from etlantic_polars.nested import ITEM, evaluated
from etlantic_polars.types import dtype

GENERAL_FOLDS = (
    "Polars cannot carry a value along a list, so it runs only the folds that add, multiply, concatenate, "
    "or take the greatest, least, `&` or `|` of the total and a term that does not read the total"
)


def _transform(op: PolarsOp) -> pl.Expr:
    return evaluated(op.operand(0), op.closure(1)).list.eval(ITEM.struct.field("result"))


def _filter(op: PolarsOp) -> pl.Expr:
    closure = op.closure(1)
    kept = evaluated(op.operand(0), closure).list.filter(ITEM.struct.field("result"))
    return kept.list.eval(ITEM.struct.field(closure.parameters[0]))


def _running(op: PolarsOp) -> pl.Expr:
    # Up to the first total that does not fit 64 bits, none overflows 128.
    wide = ITEM.cast(pl.Int128) if op.type.children[0].kind == "integer" else ITEM
    totals = wide.cum_prod() if op.constant(1) else wide.cum_sum()
    return op.args[0].list.eval(totals.cast(dtype(op.type.children[0]), strict=False))


def _running_wrapped(op: PolarsOp) -> pl.Expr:
    totals = ITEM.cast(pl.Int64).cum_prod() if op.constant(1) else ITEM.cast(pl.Int64).cum_sum()
    return op.args[0].list.eval(totals.cast(dtype(op.type.children[0]), wrap_numerical=True))


def _general_fold(op: PolarsOp) -> pl.Expr:
    raise op.refusal(GENERAL_FOLDS)


LOWERINGS: dict[str, Lowering] = {
    "dtcs:transform": _transform,
    "dtcs:filter_values": _filter,
    "dtcs:reduce": Rewrite(terms.without_fold, _general_fold),
    "internal:running": _running,
    "internal:running_wrapped": _running_wrapped,
    "internal:any": direct(lambda flags: flags.list.any(ignore_nulls=False)),
    **dict.fromkeys(("dtcs:exists", "dtcs:forall"), Rewrite(terms.over_constant_list)),
    **shared("dtcs", "zip_with map_filter transform_keys transform_values"),
    **shared("etlantic", "array_sort map_zip_with"),
}
