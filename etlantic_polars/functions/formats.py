from __future__ import annotations

from collections.abc import Callable

import polars as pl

from etlantic import types as t
from etlantic.backend import Lowering, temporal
from etlantic_polars.expressions import PolarsOp, direct
from etlantic_polars.nested import evaluated


def _position(op: PolarsOp) -> pl.Expr:
    words = op.constant(1).split(",")
    return op.args[0].replace_strict(words, range(1, len(words) + 1), default=None, return_dtype=pl.Int64)


def _strptime(op: PolarsOp) -> pl.Expr:
    # Only `%#z` takes a `Z`, and an offset without minutes.
    directives = op.constant(1).replace("%-", "%").replace(".%f", "%.f").replace("%z", "%#z")
    if op.type is t.Date:
        return op.args[0].str.to_date(directives, strict=False)
    return op.args[0].str.to_datetime(directives, time_unit="us", strict=False)


def _read_iso(op: PolarsOp) -> pl.Expr:
    text: pl.Expr = pl.when(op.operand(0).str.contains(op.constant(1))).then(op.operand(0))
    if op.type is t.Date:
        return text.str.to_date(temporal.ISO_DATE, strict=False)
    # Polars parses one spelling at a time, and quickly only one of fixed width. It skips a branch that no row takes.
    text = op.bind(text)

    def byte(index: int) -> pl.Expr:
        return text.cast(pl.Binary).bin.get(index, null_on_oob=True)

    def where(condition: pl.Expr, parse: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
        return pl.when(condition).then(parse(pl.when(condition).then(text)))

    def parser(spelling: str) -> Callable[[pl.Expr], pl.Expr]:
        return lambda text: text.str.head(19).str.to_datetime(spelling, time_unit="us", strict=False, cache=False)

    def micros(text: pl.Expr) -> pl.Expr:
        digits = text.str.slice(20).str.strip_suffix("Z")
        digits = pl.when(digits.str.len_bytes() > 6).then(digits.str.head(-6)).otherwise(digits)
        return digits.cast(pl.Int64, strict=False) * pl.lit(10, pl.Int64).pow(6 - digits.str.len_bytes())

    seconds = pl.coalesce(
        *(
            where(byte(10) == ord(between), parser(f"{temporal.ISO_DATE}{between}{temporal.ISO_CLOCK}"))
            for between in " T"
        ),
        where(text.str.len_bytes() == 10, parser(temporal.ISO_DATE)),
    )
    return seconds + where(byte(19) == ord("."), micros).fill_null(0).cast(pl.Duration("us"))


def _rarely(op: PolarsOp) -> pl.Expr:
    text = op.operand(0, as_column=True)
    results = evaluated(pl.concat_list(text).list.drop_nulls(), op.closure(1))
    return pl.when(text.is_not_null()).then(results.list.first().struct.field("result"))


LOWERINGS: dict[str, Lowering] = {
    **temporal.SHARED_FORMATS,
    "internal:text_matches": lambda op: op.args[0].str.contains(op.constant(1)),
    "internal:text_capture": lambda op: op.args[0].str.extract(op.constant(1), op.constant(2)),
    "internal:text_number": direct(lambda text: text.cast(pl.Int64, strict=False)),
    "internal:text_position": _position,
    "internal:text_padded": lambda op: op.args[0].cast(pl.String).str.zfill(op.constant(1)),
    "internal:strftime": lambda op: op.args[0].dt.strftime(op.constant(1)),
    "internal:strptime": _strptime,
    "internal:read_iso": _read_iso,
    "internal:rarely": _rarely,
}
