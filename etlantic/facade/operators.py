"""What each of `Column`'s operators records, given the types of its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from etlantic.analysis import syntax as s
from etlantic.analysis.naming import CastLabel
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import call, cast, type_literal
from etlantic.catalog.terms import negate
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import Symbol, apply, text, wrap
from etlantic.facade.temporal import temporal_arithmetic
from etlantic.ir.expressions import Expr, Literal
from etlantic.types import model as t

if TYPE_CHECKING:
    from etlantic.facade.column import Column

Build = Callable[..., Expr]


def _arithmetic(function: str) -> Build:
    def build(scope: Scope, left: Expr, right: Expr) -> Expr:
        return temporal_arithmetic(scope, function, left, right) or scope.call(function, left, right)

    return build


def _divide(scope: Scope, left: Expr, right: Expr) -> Expr:
    quotient = _arithmetic("dtcs:divide")(scope, left, right)
    if quotient.type.kind != "integer":
        return quotient
    # The DTCS operator would drop the fraction. Only a string needs its cast to the integer type.
    operands = (
        given if given.type.is_numeric else typed for given, typed in zip((left, right), quotient.args, strict=True)
    )
    return call("dtcs:divide", *(cast(operand, t.Float64) for operand in operands))


# The default name and the builder of each binary operator.
BINARY: dict[str, tuple[str, str | Build]] = {
    "==": ("({0} = {1})", "dtcs:eq"),
    "!=": ("(NOT ({0} = {1}))", "dtcs:not_eq"),
    "<": ("({0} < {1})", "dtcs:lt"),
    "<=": ("({0} <= {1})", "dtcs:lte"),
    ">": ("({0} > {1})", "dtcs:gt"),
    ">=": ("({0} >= {1})", "dtcs:gte"),
    "<=>": ("({0} <=> {1})", "dtcs:null_safe_eq"),
    "&": ("({0} AND {1})", "dtcs:and"),
    "|": ("({0} OR {1})", "dtcs:or"),
    "+": ("({0} + {1})", _arithmetic("dtcs:add")),
    "-": ("({0} - {1})", _arithmetic("dtcs:subtract")),
    "*": ("({0} * {1})", _arithmetic("dtcs:multiply")),
    "/": ("({0} / {1})", _divide),
    "%": ("({0} % {1})", _arithmetic("dtcs:modulo")),
}


def conversion(column: Column, target: t.DataType, *, tolerant: bool) -> Column:
    def build(scope: Scope, value: Expr) -> Expr:
        # Beside a decimal, a bare integer literal counts only its own digits, and one that was cast does not.
        if tolerant or (isinstance(value, Literal) and value.type.kind == target.kind == "integer"):
            return call("dtcs:try_cast" if tolerant else "dtcs:cast", value, type_literal(target))
        return cast(value, target)

    return apply(CastLabel("TRY_CAST" if tolerant else "CAST", target), build, column)


def between(scope: Scope, value: Expr, low: Expr, high: Expr) -> Expr:
    if not low.nullable and not high.nullable and low.type == high.type:
        return scope.call("dtcs:between", value, low, high)
    # The DTCS operator gives null for a null bound, where SQL may give false.
    return call("dtcs:and", scope.call("dtcs:gte", value, low), scope.call("dtcs:lte", value, high))


def in_stable_order(items: list[object], given: Sequence[object]) -> list[object]:
    """A set's order differs between processes, and would change the plan's fingerprint."""
    return sorted(items, key=repr) if any(isinstance(arg, set | frozenset) for arg in given) else items


def is_not_null(scope: Scope, value: Expr) -> Expr:
    return negate(call("dtcs:is_null", value))


def item(scope: Scope, value: Expr, key: Expr) -> Expr:
    if isinstance(key, Literal) and key.type is t.String:
        return scope.field_of(value, key.value)
    return scope.call("dtcs:index", value, key)


def _case_label(*names: str) -> str:
    cases = "".join(f" WHEN {names[index]} THEN {names[index + 1]}" for index in range(0, len(names) - 1, 2))
    return f"CASE{cases}{f' ELSE {names[-1]}' if len(names) % 2 else ''} END"


def branches(*args: object) -> Column:
    """Conditions and values in turn, then perhaps the value for all other rows."""
    if len(args) % 2 == 0 and not isinstance(args[-2], Symbol):
        raise EtlanticError(Code.BAD_ARGUMENT, "The condition of `when` must be a column, such as F.col('a') > 1.")
    return apply(_case_label, "dtcs:case_when", *map(text, args))


def open_branches(column: Column, method: str) -> list[Column]:
    node = column._syntax
    if not (isinstance(node, s.Apply) and node.build == "dtcs:case_when" and len(node.args) % 2 == 0):
        raise EtlanticError(Code.BAD_ARGUMENT, f"`{method}` must follow F.when(...), and come before `otherwise`.")
    return [wrap(arg) for arg in node.args]
