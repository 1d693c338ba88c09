"""The one walk that the rules of `rules.py` share. It expands each distinct call once for each guard."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from etlantic.analysis.ranges import Ranges
from etlantic.catalog.branches import Guard, GuardedValues
from etlantic.catalog.registry import FUNCTIONS, Failure, Function
from etlantic.catalog.terms import any_of, is_null, is_present
from etlantic.compiler.expansion.constancy import Constancy
from etlantic.compiler.expansion.like_columns import LikeColumns
from etlantic.compiler.expansion.null_sources import NullSources
from etlantic.errors import Origin
from etlantic.interface.compiler import Compiler
from etlantic.ir.expressions import CAN_FAIL, Call, ColumnId, Expr, FieldRef, Lambda
from etlantic.ir.properties import is_constant
from etlantic.ir.walk import Recursion, unwind

_MANY_COLUMNS = 50


@attrs.define
class Walk:
    """One walk: over the user's expression if it has `columns`, otherwise over one decomposition."""

    columns: Mapping[ColumnId, Expr] | None = None
    # Whether failing calls give null here, because an enclosing call does the checking.
    total: bool = False
    origin: Origin | None = None
    # The call that a `Rewrite` was given, which it may use again.
    native: Call | None = None
    # Whether an operand is read before the others, as a constant is.
    reads_first: Callable[[Expr], bool] = is_constant
    unguarded: dict[Expr, Expr] = attrs.field(factory=dict)
    guarded: GuardedValues = attrs.field(factory=GuardedValues)

    def leaf(self, node: Expr) -> Expr:
        return self.columns[node.id] if self.columns is not None and type(node) is FieldRef else node


class Site:
    """One call on its way through the rules."""

    __slots__ = (
        "args",
        "bare",
        "entry",
        "failing",
        "failures",
        "is_higher_order",
        "live",
        "node",
        "nullable",
        "origin",
        "value",
        "walk",
    )
    # These are filled in by the rules, in this order: the expanded arguments, whether the result may be null,
    args: list[Expr]
    nullable: bool
    # the ways in which the call is checked, the call that gives null where it fails, and that in the engine's calls.
    failures: Sequence[Failure]
    bare: Call
    value: Expr

    def __init__(self, node: Call, walk: Walk, live: Guard | None) -> None:
        self.node, self.walk, self.live = node, walk, live
        self.entry: Function = FUNCTIONS[node.function]
        self.origin = walk.origin or (node.origin and _origin_of(node, node.origin))
        self.failing = bool(node.own_traits & CAN_FAIL)
        self.is_higher_order = bool(node.args) and type(node.args[-1]) is Lambda

    @property
    def total(self) -> bool:
        """Whether a row that fails gives null instead of an error."""
        return self.walk.total or self.node.mode != "fail"


# A rule gives the call's final value, or None to pass it on. One that expands other expressions does so as a Recursion.
Rule = Callable[["Expander", Site], "Expr | Recursion[Expr | None] | None"]


class Expander:
    def __init__(self, rules: Sequence[Rule], compiler: Compiler[Any], zone: str, ranges: Ranges | None) -> None:
        """Without `ranges`, every check that the types allow to fire is kept."""
        self._rules, self.compiler, self.zone, self.ranges = rules, compiler, zone, ranges
        # The values that are already in the engine's calls.
        self.finished: set[Expr] = set()
        self.nulls = NullSources()
        # Decompositions give many calls the same lambda. One that cannot fail is expanded once.
        self._lambdas: dict[Expr, Expr] = {}
        # How many checks have been written or reused. A value that adds none holds under every guard.
        self.checks = 0
        # While a call's failures are being listed instead of raised: each condition, then its tag.
        self.caught: list[Expr] | None = None

    def expand(self, roots: Sequence[Expr], columns: Mapping[ColumnId, Expr]) -> list[Expr]:
        """`roots` in the engine's calls, with each column replaced by its already expanded value."""
        if all(type(root) is FieldRef for root in roots):
            return [columns[root.id] for root in roots]  # type: ignore[attr-defined]
        walk = Walk(columns, reads_first=Constancy(columns).may_be_constant)

        def expanded(root: Expr) -> Expr:
            return columns[root.id] if type(root) is FieldRef else unwind(self.visit(walk, root, None))

        if not self.ranges or len(roots) < _MANY_COLUMNS:
            return list(map(expanded, roots))
        like = LikeColumns(self.ranges, self.nulls, expanded)
        self.finished.update(values := [like.expand(root, walk.leaf) for root in roots])
        return values

    def expand_built(self, root: Expr) -> Expr:
        """Expands calls that the planner has put around expanded values."""
        return unwind(self.visit(Walk(), root, None))

    def visit(self, walk: Walk, node: Expr, live: Guard | None) -> Recursion[Expr]:
        """`node` expanded, for the rows that `live` lets through."""
        if not isinstance(node, (Call, Lambda)):
            return walk.leaf(node)
        if walk.columns is None and node in self.finished:
            return node
        if (value := walk.unguarded.get(node)) is not None:
            return value
        if walk.guarded and (value := walk.guarded.covering(node, live)) is not None:
            self.checks += 1
            return value
        checks_before = self.checks
        if isinstance(node, Lambda):
            value = self._lambdas.get(node) or (yield from self._visit_lambda(walk, node, live))
        else:
            site = Site(node, walk, live)
            for rule in self._rules:
                if (found := rule(self, site)) is not None:
                    value = found if isinstance(found, Expr) else (yield from found)
                    if value is not None:
                        break
            else:
                value = site.value
        self.finished.add(value)
        if self.checks == checks_before:
            walk.unguarded[node] = value
        else:
            walk.guarded.add(node, live, value)
        return value

    def _visit_lambda(self, walk: Walk, node: Lambda, live: Guard | None) -> Recursion[Expr]:
        # Reading a parameter keeps each check inside the lambda, so an empty list never raises.
        item, checks_before = node.parameters[0], self.checks
        inside = Guard(live, lambda: any_of([is_null(item), is_present(item)]))
        value = node.with_args([(yield self.visit(walk, node.body, inside))])
        if walk.columns is None and self.checks == checks_before and not (node.variables or node.traits & CAN_FAIL):
            self._lambdas[node] = value
        return value


def _origin_of(node: Call, origin: Origin) -> Origin:
    """Names the outermost call, as those inside its decomposition mean nothing to the user."""
    if origin.operation:
        return origin
    return Origin(*origin[:3], f"{node.function} {node.type.kind if node.type.is_nested else node.type!s}")
