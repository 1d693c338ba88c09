from __future__ import annotations

import operator
from collections.abc import Callable

import polars as pl

from etlantic.backend import Lowering
from etlantic_polars.expressions import PolarsOp, repeating
from etlantic_polars.types import dtype


def _exact(function: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        a, b = op.args
        wide = pl.Int128 if op.type.kind == "integer" else dtype(op.type)
        return function(a.cast(wide), b).cast(dtype(op.type), strict=False)

    return lower


LOWERINGS: dict[str, Lowering] = {
    "dtcs:add": _exact(operator.add),
    "dtcs:subtract": _exact(operator.sub),
    "dtcs:multiply": _exact(operator.mul),
    "dtcs:divide": repeating(lambda a, b: pl.when(b != 0).then(a / b)),
}
