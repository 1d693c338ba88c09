from __future__ import annotations

import polars as pl

from etlantic import types as t
from etlantic.backend import Lowering, Rewrite, ir, shared, terms
from etlantic_polars.expressions import PolarsOp, direct, repeating
from etlantic_polars.nested import ITEM, flattened, zipped
from etlantic_polars.types import dtype


def _list(op: PolarsOp) -> pl.Expr:
    return pl.list(*op.args) if op.args else op.literal((), op.type)


def _size(op: PolarsOp) -> pl.Expr:
    (collection,) = op.args
    return (collection.map.len() if op.types[0].kind == "map" else collection.list.len()).cast(pl.Int32)


def _from_constant(node: ir.Call) -> ir.Expr | None:
    """`internal:item` leaves a constant list as it is, where other calls would copy it into every row."""
    items, offset = node.args
    if not (isinstance(items, ir.Literal) and items.value and offset.traits & ir.READS_ROW):
        return None
    return terms.call("internal:item", items, terms.case(terms.call("dtcs:gte", offset, 0), offset))


def _get(op: PolarsOp) -> pl.Expr:
    # A negative offset would count from the end.
    offset = op.operand(1)
    if not (op.is_constant(1) and (op.constant(1) or 0) >= 0):
        offset = pl.when(offset >= 0).then(offset)
    return op.args[0].list.get(offset, null_on_oob=True)


def _series(op: PolarsOp) -> pl.Expr:
    # `int_ranges` leaves out its end, and one past the end may not fit, so count steps instead.
    start, stop, step = op.bound
    count = op.bind(((stop.cast(pl.Int128) - start) // step + 1).cast(pl.Int64))
    return (pl.int_ranges(count) * step + start).cast(dtype(op.type))


def _zip(op: PolarsOp) -> pl.Expr:
    lists = [op.operand(index, as_column=True) for index in range(1, len(op.args), 2)]
    present = pl.all_horizontal(items.is_not_null() for items in lists)
    positions = op.bind(pl.int_ranges(pl.when(present).then(pl.max_horizontal(items.list.len() for items in lists))))
    padded = (items.list.gather(positions, null_on_oob=True) for items in lists)
    names = t.stored_names(op.type.children[0])
    return pl.when(present).then(zipped(dict(zip(names, padded, strict=True))))


def _concat(*lists: pl.Expr) -> pl.Expr:
    # `list.concat` panics on a list with a null mask that turns out to be the same for all rows.
    present = pl.all_horizontal(items.is_not_null() for items in lists)
    return pl.when(present).then(pl.list(*lists).list.eval(flattened(ITEM)))


LOWERINGS: dict[str, Lowering] = {
    "dtcs:list": _list,
    "dtcs:list_concat": repeating(_concat),
    "etlantic:size": _size,
    "etlantic:get": Rewrite(_from_constant, _get),
    "etlantic:array_compact": direct(lambda items: items.list.drop_nulls()),
    "etlantic:array_reverse": direct(lambda items: items.list.reverse()),
    "etlantic:arrays_zip": _zip,
    "internal:series": _series,
    "internal:has_null": direct(lambda items: items.list.eval(ITEM.is_null()).list.any()),
    "internal:sublist": direct(lambda items, offset, count: items.list.slice(offset, count)),
    "internal:flatten": direct(lambda lists: lists.list.eval(flattened(ITEM))),
    "internal:join": direct(lambda items, separator: items.list.join(separator, ignore_nulls=True)),
    **shared("dtcs", "tuple size index element_at list_slice"),
    **shared("etlantic", "sequence sequence_of_months"),
    **shared("etlantic", "item element_at try_element_at slice array_append flatten array_join"),
}
