from __future__ import annotations

import polars as pl

from etlantic.backend import Lowering
from etlantic.backend.temporal import SHARED_FORMATS
from etlantic.catalog.temporal.writing import ISO_CLOCK, ISO_DATE
from etlantic.types import model as t
from etlantic_polars.expressions import PolarsOp, direct


def _position(op: PolarsOp) -> pl.Expr:
    words = op.constant(1).split(",")
    return op.args[0].replace_strict(words, range(1, len(words) + 1), default=None, return_dtype=pl.Int64)


def _strptime(op: PolarsOp) -> pl.Expr:
    return op.args[0].str.to_datetime(op.constant(1).replace(".%f", "%.f"), time_unit="us", strict=False)


def _read_iso(op: PolarsOp) -> pl.Expr:
    if op.type is t.Date:
        return op.args[0].str.to_date(ISO_DATE, strict=False)
    # Polars parses one spelling at a time, and quickly only one of fixed width.
    text = op.operand(0).str
    date = text.head(10).str.to_date(ISO_DATE, strict=False).cast(pl.Datetime("us"))
    clock = text.slice(11, 8).str.to_time(ISO_CLOCK, strict=False).to_physical().fill_null(0) // 1000
    fraction = pl.when(text.len_bytes() > 20).then(op.args[0]).str.slice(20).str.pad_end(6, "0")
    return (date.to_physical() + clock + fraction.cast(pl.Int64, strict=False).fill_null(0)).cast(pl.Datetime("us"))


LOWERINGS: dict[str, Lowering] = {
    **SHARED_FORMATS,
    "internal:text_matches": lambda op: op.args[0].str.contains(op.constant(1)),
    "internal:text_capture": lambda op: op.args[0].str.extract(op.constant(1), op.constant(2)),
    "internal:text_number": direct(lambda text: text.cast(pl.Int64, strict=False)),
    "internal:text_position": _position,
    "internal:text_padded": lambda op: op.args[0].cast(pl.String).str.zfill(op.constant(1)),
    "internal:strftime": lambda op: op.args[0].dt.strftime(op.constant(1)),
    "internal:strptime": _strptime,
    "internal:read_iso": _read_iso,
}
