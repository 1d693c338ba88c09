import polars as pl

from etlantic.backend import Lowering
from etlantic_polars.expressions import direct
from etlantic_polars.types import dtype

LOWERINGS: dict[str, Lowering] = {
    "dtcs:count_all": direct(lambda: pl.len().cast(pl.Int64)),
    "dtcs:count": direct(lambda x: x.count().cast(pl.Int64)),
    "dtcs:sum": lambda op: pl.when(op.args[0].count() > 0).then(op.args[0].cast(dtype(op.type)).sum()),
    "etlantic:min": direct(pl.Expr.min),
    "etlantic:max": direct(pl.Expr.max),
}
