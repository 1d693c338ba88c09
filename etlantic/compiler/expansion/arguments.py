"""Expands a call's arguments, each under the guard of the rows that evaluate it."""

from __future__ import annotations

from functools import cache, partial

from etlantic.catalog.branches import Guard, is_not_true, visit_arguments
from etlantic.catalog.registry import Nulls, call
from etlantic.catalog.terms import case
from etlantic.compiler.expansion.expander import Expander, Site, Walk
from etlantic.ir.expressions import CAN_FAIL, Call, Expr
from etlantic.ir.walk import Recursion

# With more branches than this, their guards are written by number.
_MANY_BRANCHES = 32


def expand_arguments(expander: Expander, site: Site) -> Recursion[None] | None:
    if site.node.depth > 2 or Call in map(type, site.node.args):
        return _under_guards(expander, site)
    # A column or constant needs no guard.
    _take(site, list(map(site.walk.leaf, site.node.args)))
    return None


def _under_guards(expander: Expander, site: Site) -> Recursion[None]:
    # An aggregate reads every row, whatever branch its result is used in.
    live = site.live if site.entry.kind == "scalar" else None
    _take(site, (yield from guarded_arguments(expander, site.walk, site.node, live)))


def _take(site: Site, args: list[Expr]) -> None:
    node, entry, site.args = site.node, site.entry, args
    if entry.kind != "scalar":
        site.nullable = entry.nulls is not Nulls.NEVER
        return
    site.nullable = node.nullable or (site.failing and site.total)
    if site.walk.columns is None and not site.nullable:
        # A decomposition was typed as if its own calls could not give null.
        site.nullable = entry.is_nullable(site.args)


def guarded_arguments(expander: Expander, walk: Walk, node: Call, live: Guard | None) -> Recursion[list[Expr]]:
    if len(node.args) > 2 * _MANY_BRANCHES + 1 and node.function == "dtcs:case_when" and node.traits & CAN_FAIL:
        return _numbered_branches(expander, walk, node, live)

    # Looked up when a guard is built, since `list_failures` sets aside what is known of nulls.
    def present(value: Expr) -> Expr:
        return expander.nulls.present(value)

    return visit_arguments(node, live, partial(expander.visit, walk), present, walk.reads_first)


def _numbered_branches(expander: Expander, walk: Walk, node: Call, live: Guard | None) -> Recursion[list[Expr]]:
    """Guards each value by the number of the branch taken. A chain of guards would need a layer for each branch."""
    conditions: list[Expr] = []
    undecided = live
    for condition in node.args[:-1:2]:
        conditions.append((yield expander.visit(walk, condition, undecided)))
        undecided = Guard(undecided, partial(is_not_true, conditions[-1]))

    @cache
    def taken() -> Expr:
        numbered = (part for number, condition in enumerate(conditions) for part in (condition, number))
        return expander.expand_built(case(*numbered, len(conditions)))

    def is_taken(number: int) -> Expr:
        return call("dtcs:eq", taken(), number)

    args: list[Expr] = []
    for number, value in enumerate((*node.args[1::2], *node.args[2 * len(conditions) :])):
        args += conditions[number : number + 1]
        args.append((yield expander.visit(walk, value, Guard(live, partial(is_taken, number)))))
    return args
