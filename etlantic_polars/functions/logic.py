from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import polars as pl

from etlantic.backend import Lowering, Rewrite, ir, numbers, shared, terms
from etlantic_polars.checks import raising
from etlantic_polars.expressions import PolarsOp, direct, repeating
from etlantic_polars.types import dtype, nested_series

_MOST_BRANCHES = 64


def _equality(plain: Callable[..., pl.Expr], null_safe: Callable[..., pl.Expr]) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        if op.types[0].kind != "object":
            return plain(*op.args)
        # Polars' own comparison panics on a constant struct that is null.
        a, b = op.bound
        return pl.when(a.is_not_null() & b.is_not_null()).then(null_safe(a, b))

    return lower


def _in_shorter_chains(node: ir.Call) -> ir.Expr | None:
    """Polars builds and plans a chain of branches in time that grows with its square."""
    size, args = 2 * _MOST_BRANCHES, node.args
    if len(args) <= size + 1:
        return None
    *starts, last = range(0, len(args) - 1, size)
    rest = terms.call("dtcs:case_when", *args[last:])
    for start in reversed(starts):
        rest = terms.call("dtcs:case_when", *args[start : start + size], rest)
    return rest


def _case_when(op: PolarsOp) -> pl.Expr:
    args = op.args
    chain: Any = pl
    for index in range(0, len(args) - 1, 2):
        chain = chain.when(args[index]).then(args[index + 1])
    result: pl.Expr = chain.otherwise(args[-1] if len(args) % 2 else None)
    return result


def _in_constants(op: PolarsOp) -> pl.Expr:
    candidates = pl.Series([op.constant(index) for index in range(1, len(op.args))], dtype=dtype(op.types[0]))
    return op.args[0].is_in(candidates.implode())


def _item(op: PolarsOp) -> pl.Expr:
    items, index = op.args
    if not (op.is_constant(0) and op.type.is_nested):
        return items.list.get(index, null_on_oob=True)
    # A constant list of nested values would be copied into every row.
    values = nested_series(op.constant(0), op.type)
    return index.replace_strict(range(len(values)), values, default=None, return_dtype=values.dtype)


def _check(op: PolarsOp) -> pl.Expr:
    # A constant would be tested, and raise, even when there are no rows.
    bad = op.args[1] if op.call.args[1].traits & ir.READS_ROW else op.operand(1, as_column=True)
    return raising(bad, op.failure_marker(), op.args[0])


def _extreme(horizontal: Callable[..., pl.Expr], nan_wins: bool) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        if op.type.is_nested:
            return pl.list(*op.args).list.max() if nan_wins else pl.list(*op.args).list.min()
        if op.type.kind != "float" or not nan_wins:
            return horizontal(op.args)
        # Polars skips NaN, which is the greatest float everywhere else.
        args = op.bound
        nan = op.literal(float("nan"), op.type)
        return pl.when(pl.any_horizontal(arg.is_nan() for arg in args)).then(nan).otherwise(horizontal(args))

    return lower


def _ordering(compare: Callable[[Any, Any], Any]) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        if not op.types[0].is_nested:
            return compare(*op.args)  # type: ignore[no-any-return]
        # Polars sorts lists and structs, but has no `<` for them.
        a, b = op.bound
        sign = pl.when(a == b).then(0).when(pl.list(a, b).list.min() == a).then(-1).otherwise(1)
        return pl.when(a.is_not_null() & b.is_not_null()).then(compare(sign, 0))

    return lower


LOWERINGS: dict[str, Lowering] = {
    "dtcs:eq": _equality(operator.eq, pl.Expr.eq_missing),
    "dtcs:not_eq": _equality(operator.ne, pl.Expr.ne_missing),
    "dtcs:lt": _ordering(operator.lt),
    "dtcs:lte": _ordering(operator.le),
    "dtcs:gt": _ordering(operator.gt),
    "dtcs:gte": _ordering(operator.ge),
    "dtcs:null_safe_eq": direct(pl.Expr.eq_missing),
    "dtcs:and": direct(operator.and_),
    "dtcs:or": direct(operator.or_),
    "dtcs:not": direct(pl.Expr.not_),
    "dtcs:is_null": direct(pl.Expr.is_null),
    "dtcs:case_when": Rewrite(lambda node: terms.as_search(node, fewest=32) or _in_shorter_chains(node), _case_when),
    "dtcs:coalesce": direct(pl.coalesce),
    "etlantic:greatest": Rewrite(numbers.first_of_equals, _extreme(pl.max_horizontal, nan_wins=True)),
    "etlantic:least": Rewrite(numbers.first_of_equals, _extreme(pl.min_horizontal, nan_wins=False)),
    "internal:in_constants": _in_constants,
    "dtcs:in": Rewrite(terms.in_one_list),
    "internal:in_list": direct(pl.Expr.is_in),
    "internal:item": _item,
    "internal:check": _check,
    # Adding zero would be optimised away.
    "internal:group_key": repeating(lambda x: pl.when(x == 0).then(x.abs()).otherwise(x)),
    **shared("dtcs", "between if_null null_if"),
    **shared("etlantic", "assert_not_null run_zone"),
    **shared("internal", "or_fail"),
}
