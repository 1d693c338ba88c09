from __future__ import annotations

import polars as pl

from etlantic.backend import Lowering, shared
from etlantic_polars.expressions import PolarsOp, direct
from etlantic_polars.nested import ITEM, evaluated


def _transform(op: PolarsOp) -> pl.Expr:
    return evaluated(op.operand(0), op.closure(1)).list.eval(ITEM.struct.field("result"))


def _filter(op: PolarsOp) -> pl.Expr:
    closure = op.closure(1)
    kept = evaluated(op.operand(0), closure).list.filter(ITEM.struct.field("result"))
    return kept.list.eval(ITEM.struct.field(closure.parameters[0]))


LOWERINGS: dict[str, Lowering] = {
    "dtcs:transform": _transform,
    "dtcs:filter_values": _filter,
    "internal:any": direct(lambda flags: flags.list.any(ignore_nulls=False)),
    **shared("dtcs", "exists forall zip_with map_filter transform_keys transform_values"),
    **shared("etlantic", "array_sort"),
}
