"""Reads constants, and folds what they decide, so that no engine chooses whether a failure beside them is skipped."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from etlantic.catalog.constants import CASTS, folded
from etlantic.catalog.registry import call
from etlantic.catalog.temporal.ticks import Ticks
from etlantic.catalog.terms import null
from etlantic.compiler.expansion.expander import Expander, Site
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import CAN_FAIL, READS_ROW, Call, Expr, Literal, is_call
from etlantic.ir.walk import Recursion
from etlantic.types.model import Boolean, Float32, String

_FEW_CASTS = 8
_FEW_ITEMS = 8
# DuckDB takes five seconds and 600 MB to plan this many, and the cost grows with their square.
_MAX_UNREAD = 300


def bind_run_zone(expander: Expander, site: Site) -> Expr | None:
    """The zone is known when a plan is compiled, and decompositions choose their tables by it."""
    return Literal(expander.zone, String) if site.node.function == "etlantic:run_zone" else None


def read_candidates(expander: Expander, site: Site) -> Recursion[Expr | None] | None:
    """Converts the constants of a long `in` here, so that they can be looked up. Each would be a branch otherwise."""
    if site.node.function != "dtcs:in" or sum(map(_is_cast_constant, site.node.args[1:])) <= _FEW_CASTS:
        return None
    return _with_candidates_read(expander, site)


def _is_cast_constant(node: Expr) -> bool:
    # By way of Python's double, a float would be rounded twice.
    return is_call(node, *CASTS) and type(node.args[0]) is Literal and node.type != Float32


def _with_candidates_read(expander: Expander, site: Site) -> Recursion[Expr | None]:
    value, *candidates = site.node.args
    unread = 0
    for position, item in enumerate(candidates):
        if not _is_cast_constant(item):
            continue
        if type(known := folded(item)) is not Literal:
            known = yield expander.visit(site.walk, item, site.live)
        if type(known) is Literal:
            candidates[position] = known
        elif item.args[0].type is String and (unread := unread + 1) > _MAX_UNREAD:
            raise EtlanticError(
                Code.LIMIT_EXCEEDED,
                f"Over {_MAX_UNREAD} of the texts in `isin` do not plainly spell a value of type {item.type}. "
                "Give values of that type, or cast the column to string.",
            )
    if tuple(candidates) == site.node.args[1:]:
        return None
    result: Expr = yield expander.visit(site.walk, call("dtcs:in", value, *candidates), site.live)
    return result


def fold_collections(expander: Expander, site: Site) -> Expr | None:
    """A map or a long list of constants becomes one constant, which is not built for each row and can be searched."""
    node = site.node
    if not (node.type.kind in ("list", "map") and expander.ranges and node.args):
        return None
    if is_call(node, "etlantic:map_from_arrays", *CASTS):
        # An argument may be a column that has become a constant.
        node = node.with_args(
            new if type(new) is Literal else old for old, new in zip(node.args, site.args, strict=True)
        )
        is_wanted = node.type.kind == "map" or type(node.args[0]) is Literal
    else:
        is_wanted = node.function == "dtcs:map" or (node.function == "dtcs:list" and len(node.args) > _FEW_ITEMS)
    # By way of Python's double, a float would be rounded twice.
    if not is_wanted or node.traits & READS_ROW or Float32 in node.type.parts():
        return None
    return known if type(known := folded(node)) is Literal else None


def fold_casts(expander: Expander, site: Site) -> Expr | None:
    """Reads a constant here, which spares the engine a formula and a check for it."""
    if len(site.args) < 2 or type(constant := site.args[0]) is not Literal or constant.value is None:
        return None
    if site.node.function == "internal:from_ticks" and site.node.type.kind == "datetime":
        known = Ticks(constant).to(site.node.type)
    elif constant.type is String and expander.ranges and _is_cast_constant(node := site.node.with_args(site.args)):
        known = folded(node)
    else:
        return None
    return known if type(known) is Literal else None


def fold_constants(expander: Expander, site: Site) -> Expr | None:
    node, entry = site.node, site.entry
    literals = [arg for arg in site.args if type(arg) is Literal]
    # A function that the engine lacks is refused, whatever its arguments.
    if not literals or entry.kind != "scalar" or node.function not in expander.compiler.lowerings:
        return None
    if entry.passes_nulls and any(arg.value is None for arg in literals):
        return null(node.type)
    # A decomposition is left as written: it may use a branch to keep an engine from evaluating something.
    if site.walk.columns is None or (fold := _FOLDS.get(node.function)) is None:
        return None
    if isinstance(result := fold(node, site.args), Expr):
        return result
    site.args = result
    return None


def _logic(decisive: bool, node: Call, args: list[Expr]) -> Expr | list[Expr]:
    if any(_is(arg, decisive) for arg in args):
        return Literal(decisive, Boolean)
    left, right = args
    return right if _is(left, not decisive) else left if _is(right, not decisive) else args


def _branches(node: Call, args: list[Expr]) -> Expr | list[Expr]:
    kept: list[Expr] = []
    otherwise = args[-1:] if len(args) % 2 else []
    for condition, value in zip(args[::2], args[1::2], strict=False):
        if _is(condition, True):
            otherwise = [value]
            break
        if type(condition) is not Literal:
            kept += [condition, value]
    values = [*kept[1::2], *otherwise]
    if all(_is(value, None) for value in values) and not any(condition.traits & CAN_FAIL for condition in kept[::2]):
        return null(node.type)
    return [*kept, *otherwise] if kept else otherwise[0]


def _first_present(node: Call, args: list[Expr]) -> Expr | list[Expr]:
    kept: list[Expr] = []
    for arg in args:
        if not _is(arg, None):
            kept.append(arg)
            if type(arg) is Literal:
                break
    return kept if len(kept) > 1 else kept[0] if kept else null(node.type)


def _is(value: Expr, constant: bool | None) -> bool:
    return type(value) is Literal and value.value is constant


# Each is given a call that has a literal among its expanded arguments. It gives the value, or the arguments to keep.
_FOLDS: dict[str, Callable[[Call, list[Expr]], Expr | list[Expr]]] = {
    "dtcs:and": partial(_logic, False),
    "dtcs:or": partial(_logic, True),
    "dtcs:not": lambda node, args: Literal(_is(args[0], False), Boolean),
    "dtcs:is_null": lambda node, args: Literal(_is(args[0], None), Boolean),
    "dtcs:case_when": _branches,
    "dtcs:coalesce": _first_present,
}
