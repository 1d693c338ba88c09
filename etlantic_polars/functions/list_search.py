from __future__ import annotations

import polars as pl

from etlantic.backend import Lowering, Rewrite, ir, shared, terms
from etlantic_polars.expressions import PolarsOp, direct, repeating


def _position(node: ir.Call) -> ir.Expr:
    items, value = node.args
    matches = terms.each(items, lambda item: terms.call("dtcs:null_safe_eq", item, value))
    return terms.unless_null([value], terms.call("internal:first_true", matches))


def _contains(op: PolarsOp) -> pl.Expr:
    value = op.operand(1)
    return pl.when(value.is_not_null()).then(op.args[0].list.contains(value))


def _greatest(op: PolarsOp) -> pl.Expr:
    # `max` skips NaN, which is the greatest float everywhere else.
    return op.args[0].list.sort().list.last() if op.type.kind == "float" else op.args[0].list.max()


LOWERINGS: dict[str, Lowering] = {
    "dtcs:list_contains": Rewrite(terms.in_constant_list, _contains),
    "etlantic:array_position": Rewrite(lambda node: terms.in_constant_list(node) or _position(node)),
    "etlantic:sort_array": lambda op: op.args[0].list.sort(
        descending=not op.constant(1), nulls_last=not op.constant(1)
    ),
    "dtcs:list_sort": direct(lambda items: items.list.sort(nulls_last=True)),
    "etlantic:array_min": direct(lambda items: items.list.min()),
    "etlantic:array_max": _greatest,
    "internal:first_true": repeating(
        lambda flags: (flags.list.arg_max().fill_null(0).cast(pl.Int64) + 1) * flags.list.any().cast(pl.Int64)
    ),
    "internal:distinct": direct(lambda items: items.list.unique(maintain_order=True)),
    "internal:count_distinct": direct(lambda items: items.list.drop_nulls().list.n_unique().cast(pl.Int32)),
    **shared("internal", "sort_key"),
    **shared("dtcs", "list_position"),
    **shared("etlantic", "array_contains array_remove array_distinct array_union"),
    **dict.fromkeys(
        ("etlantic:array_except", "etlantic:array_intersect", "etlantic:arrays_overlap"),
        Rewrite(terms.against_constant_list),
    ),
}
