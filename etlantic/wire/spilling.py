"""Cuts expressions that JSON could not hold into temporary fields, without lifting a failure out of its branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from etlantic.catalog.branches import Guard, enclosing, visit_arguments
from etlantic.catalog.registry import call
from etlantic.catalog.terms import all_of, any_of, case, is_present
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import (
    AGGREGATES,
    CAN_FAIL,
    VOLATILE,
    WINDOWS,
    Call,
    Expr,
    Lambda,
    breadth,
    is_call,
    operands,
    subexpressions,
)
from etlantic.ir.relations import Assignment
from etlantic.ir.schema import Field
from etlantic.ir.walk import Recursion, unwind

# A call takes two of the 128 levels that a document may have.
_MAX_DEPTH, _HARD_DEPTH = 40, 56
# JSON cannot share a node, so a larger one that is used twice becomes a field.
_MAX_REPEATED, _HARD_SIZE = 100, 100_000


def spill(roots: Sequence[Expr], *, allowed: bool = True) -> tuple[list[Assignment], list[Expr]]:
    """Temporary fields, each over those before it, and `roots` over them. A join's condition allows none."""
    spiller = _Spiller(roots, allowed)
    if not any(map(spiller.must_move, spiller.uses)):
        return [], list(roots)
    values = [unwind(spiller.visit(root, None)) for root in roots]
    for value in (*values, *(value for _, value in spiller.temporaries)):
        if value.depth > _HARD_DEPTH or spiller.size(value) > _HARD_SIZE:
            raise EtlanticError(
                Code.LIMIT_EXCEEDED, "A join condition or lambda is too large. Compute its parts with withColumn first."
            )
    # A temporary from inside a branch is null outside it, which hides that the whole never is.
    hidden = any(field.nullable and is_call(value, "dtcs:case_when") for field, value in spiller.temporaries)
    return spiller.temporaries, [_still_present(value) if hidden else value for value in values]


def _still_present(value: Expr) -> Expr:
    if value.nullable or not isinstance(value, Call) or value.own_traits & (AGGREGATES | WINDOWS):
        return value
    return call("etlantic:assert_not_null", value)


class _Spiller:
    def __init__(self, roots: Sequence[Expr], allowed: bool) -> None:
        self.temporaries: list[Assignment] = []
        self.uses = Counter([*roots, *(arg for node in subexpressions(*roots) for arg in node.args)])
        self._allowed = allowed
        self._sizes: dict[Expr, int] = {}
        self._done: dict[tuple[Expr, Guard | None], Expr] = {}
        for node in subexpressions(*roots):
            self.size(node)

    def size(self, node: Expr) -> int:
        if node not in self._sizes:
            self._sizes[node] = breadth(node) + sum(map(self.size, node.args))
        return self._sizes[node]

    def must_move(self, node: Expr) -> bool:
        return node.depth > _MAX_DEPTH + 2 or self._costly_to_repeat(node, node)

    def _costly_to_repeat(self, original: Expr, node: Expr) -> bool:
        return self.uses[original] > 1 and (self.size(node) > _MAX_REPEATED or bool(node.traits & VOLATILE))

    def visit(self, node: Expr, live: Guard | None) -> Recursion[Expr]:
        if not node.args and not node.traits & VOLATILE:
            return node
        live = live if node.traits & CAN_FAIL else None
        for guard in enclosing(live):
            if (node, guard) in self._done:
                return self._done[node, guard]
        value: Expr
        if isinstance(node, Lambda):
            value = node
        else:
            value = _balanced(node)
            assert isinstance(value, Call)
            value = value.with_args((yield from visit_arguments(value, live, self.visit, is_present)))
            movable = self._allowed and not value.own_traits & (AGGREGATES | WINDOWS)
            if movable and (value.depth >= _MAX_DEPTH or self._costly_to_repeat(node, value)):
                kept = value if live is None else case((yield self.visit(live.condition(), None)), value)
                self.temporaries.append((Field.of("_part", kept), kept))
                value = self.temporaries[-1][0].ref
        self._done[node, live] = value
        return value


def _balanced(node: Expr) -> Expr:
    for function, combine in (("dtcs:and", all_of), ("dtcs:or", any_of)):
        if is_call(node, function) and node.depth > _MAX_DEPTH and len(parts := operands(node, function)) > 2:
            return combine(parts)
    return node
