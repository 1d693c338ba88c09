"""Replaces a call by the engine's `Rewrite` or the catalogue's decomposition, and refuses one that has no lowering."""

from __future__ import annotations

from etlantic.catalog.branches import Guard
from etlantic.catalog.registry import Function
from etlantic.compiler.expansion.expander import Expander, Site, Walk
from etlantic.errors import current_origin, located
from etlantic.interface.lowering import SHARED, Rewrite, refusal
from etlantic.ir.expressions import CAN_FAIL, Call, Expr, Literal
from etlantic.ir.walk import Recursion


def require_literals(expander: Expander, site: Site) -> None:
    if site.entry.stand_ins and any(type(site.node.args[index]) is not Literal for index in site.entry.stand_ins):
        reason = "in a transformation, its pattern must be a literal"
        raise refusal(expander.compiler.name, f"`{site.node.function}`", reason, site.node)


def decompose_before_arguments(expander: Expander, site: Site) -> Recursion[Expr] | None:
    """For a lambda, which can still be applied and matched, and for branches that must guard the arguments."""
    node, entry = site.node, site.entry
    if not (site.is_higher_order or (entry.evaluation == "decomposed" and node.traits & CAN_FAIL)):
        return None
    with located(site.origin or current_origin()):
        replacement = _rewritten(expander, node) or _decomposed(expander, node, entry)
    return _expanded(expander, site.walk, replacement, site.live) if replacement else None


def decompose(expander: Expander, site: Site) -> Recursion[None] | None:
    native = site.is_higher_order or site.node is site.walk.native
    site.value = site.bare
    steps = replaced(expander, site.bare, site.entry, site.total or bool(site.failures), site.live, native=native)
    return _store(site, steps) if steps else None


def replaced(
    expander: Expander, node: Call, entry: Function, total: bool, live: Guard | None, *, native: bool = False
) -> Recursion[Expr] | None:
    """The expansion of what stands in for `node`, whose arguments are expanded. None if the engine lowers it itself."""
    if not native and (replacement := _rewritten(expander, node)) is not None:
        walk = Walk(None, total, node.origin, node)
    elif (replacement := _decomposed(expander, node, entry)) is not None:
        walk = Walk(None, total, node.origin)
    elif _last_resort(expander, node) in (None, SHARED):
        raise refusal(expander.compiler.name, f"`{node.function}`", "it has no lowering for it", node)
    else:
        return None
    expander.finished.update(node.args)
    return _expanded(expander, walk, replacement, live)


def _rewritten(expander: Expander, node: Call) -> Expr | None:
    lowering = expander.compiler.lowerings.get(node.function)
    return lowering.rewrite(node) if isinstance(lowering, Rewrite) else None


def _decomposed(expander: Expander, node: Call, entry: Function) -> Expr | None:
    return entry.decompose(node) if entry.decompose and _last_resort(expander, node) is SHARED else None


def _last_resort(expander: Expander, node: Call) -> object:
    lowering = expander.compiler.lowerings.get(node.function)
    return lowering.otherwise if isinstance(lowering, Rewrite) else lowering


def _expanded(expander: Expander, walk: Walk, node: Expr, live: Guard | None) -> Recursion[Expr]:
    # Yielded, not returned, so that a chain of replacements grows the walk's own stack and not Python's.
    value: Expr = yield expander.visit(walk, node, live)
    return value


def _store(site: Site, steps: Recursion[Expr]) -> Recursion[None]:
    site.value = yield from steps
