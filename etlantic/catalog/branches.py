"""Which rows each argument of a call is evaluated on, so that a guarded row never raises.

As in Spark: `case_when`, `coalesce`, `and` and `or` stop at the argument that decides them, and a function that
passes nulls stops at its first null argument. Engines fold a call that a constant decides, so constants are read first.

| `evaluation` | An argument is evaluated |
|---|---|
| `in_order` | on every row; as under `until_null` if the function passes nulls |
| `until_null`, `until_present`, `until_true`, `until_false` | where no earlier argument was that |
| `if_first_present` | where the first argument is not null |
| `branches` | where its branch is taken |
| `divisor_first` | after the divisor, and where that is neither null nor a tolerated zero |
| `decomposed` | as in the function's decomposition |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from etlantic.catalog.registry import FUNCTIONS, Function, literal
from etlantic.catalog.terms import all_of, is_null, is_true, negate
from etlantic.ir.expressions import CAN_FAIL, READS_ROW, Call, ColumnId, Expr, FieldRef, Lambda, subexpressions
from etlantic.ir.walk import Recursion
from etlantic.types.model import Boolean


class Guard:
    """The condition under which a branch is live. It is built only if a check inside the branch asks for it."""

    __slots__ = ("_condition", "_narrow", "parent")

    def __init__(self, parent: Guard | None, narrow: Callable[[], Expr]) -> None:
        self.parent, self._narrow = parent, narrow
        self._condition: Expr | None = None

    def condition(self) -> Expr:
        unbuilt = []
        for guard in enclosing(self):
            if guard is None or guard._condition is not None:
                break
            unbuilt.append(guard)
        for guard in reversed(unbuilt):
            outer = [guard.parent._condition] if guard.parent and guard.parent._condition else []
            guard._condition = all_of([*outer, guard._narrow()])
        assert self._condition is not None
        return self._condition


def enclosing(guard: Guard | None) -> Iterator[Guard | None]:
    """`guard` and each weaker guard around it, ending with None, which stands for every row."""
    while guard is not None:
        yield guard
        guard = guard.parent
    yield None


def _is_not_true(condition: Expr) -> Expr:
    return negate(is_true(condition))


def _is_not_zero(number: Expr) -> Expr:
    return is_true(Call("dtcs:not_eq", (number, literal(0, number.type)), Boolean, number.nullable))


def _stops_at_null(entry: Function) -> bool:
    return entry.passes_nulls or entry.evaluation == "until_null"


_LOGIC = ("until_true", "until_false")
_UNDECIDED: dict[str, Callable[[Expr], Expr]] = {
    "until_present": is_null,
    "until_true": _is_not_true,
    "until_false": lambda condition: _is_not_true(negate(condition)),
}


def visit_arguments(
    node: Call,
    live: Guard | None,
    visit: Callable[[Expr, Guard | None], Recursion[Expr]],
    present: Callable[[Expr], Expr],
    columns: Mapping[ColumnId, Expr] | None = None,
) -> Recursion[list[Expr]]:
    """Visits each argument under its own guard, which is written in terms of the arguments visited before it.

    `columns` holds the values that the visit will put in place of columns.
    """
    entry = FUNCTIONS[node.function]
    evaluation = entry.evaluation
    positions = _reading_order(node, entry, columns)
    done: list[Expr] = []
    for index, position in enumerate(positions):
        guard = live
        if evaluation == "branches":
            if index % 2:
                guard = Guard(live, partial(is_true, done[-1]))
            elif index:
                guard = live = Guard(live, partial(_is_not_true, done[-2]))
        elif index and evaluation in _UNDECIDED:
            guard = live = Guard(live, partial(_UNDECIDED[evaluation], done[-1]))
        elif index and evaluation == "divisor_first" and (node.mode != "fail" or not entry.failures):
            guard = Guard(live, partial(_is_not_zero, done[-1]))
        elif index and done[-1].nullable and (_stops_at_null(entry) or (evaluation, index) == ("if_first_present", 1)):
            guard = live = Guard(live, partial(present, done[-1]))
        done.append((yield visit(node.args[position], guard)))
    return done if positions == range(len(done)) else [done[positions.index(at)] for at in range(len(done))]


def _reading_order(node: Call, entry: Function, columns: Mapping[ColumnId, Expr] | None) -> Sequence[int]:
    positions = range(len(node.args))[:: -1 if entry.evaluation == "divisor_first" else 1]
    is_logic = entry.evaluation in _LOGIC
    if not (node.traits & CAN_FAIL and (is_logic or _stops_at_null(entry))):
        return positions

    def may_decide(position: int) -> bool:
        arg = node.args[position]
        return (is_logic or arg.nullable) and not arg.traits & ~READS_ROW and _may_be_folded(arg, columns)

    return sorted(positions, key=may_decide, reverse=True)


def _may_be_folded(root: Expr, columns: Mapping[ColumnId, Expr] | None) -> bool:
    """Whether an engine may find that `root` is the same on every row. In a decomposition, only a constant is."""
    if columns is None or type(root) is Lambda or root.variables:
        return not root.traits and type(root) is not Lambda
    folded: set[Expr] = set()
    for node in subexpressions(root):
        if not isinstance(node, Call):
            is_folded = not (columns[node.id] if type(node) is FieldRef else node).traits
        elif node.function == "dtcs:case_when":
            nulls = (value in folded and value.nullable for value in (*node.args[1::2], node.args[-1]))
            is_folded = not folded.isdisjoint(node.args[:-1:2]) or all(nulls)
        elif (entry := FUNCTIONS[node.function]).evaluation in _LOGIC:
            is_folded = not folded.isdisjoint(node.args)
        else:
            beside_null = entry.passes_nulls and any(arg.nullable and arg in folded for arg in node.args)
            is_folded = beside_null or not node.traits or folded.issuperset(node.args)
        if is_folded:
            folded.add(node)
    return root in folded
