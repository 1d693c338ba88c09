"""What becomes of a row that fails: the DTCS error modes, and the rows that `route` sets aside."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import attrs

from etlantic.analysis import relations
from etlantic.catalog.branches import Guard, visit_arguments
from etlantic.catalog.registry import FUNCTIONS, call, check_states
from etlantic.catalog.terms import TRUE, case, is_present
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition
from etlantic.ir.expressions import (
    AGGREGATES,
    CAN_FAIL,
    STATEFUL,
    VOLATILE,
    WINDOWS,
    Call,
    Expr,
    Lambda,
    is_call,
    subexpressions,
    transform,
)
from etlantic.ir.schema import Field
from etlantic.ir.state_rules import STATE_FUNCTIONS
from etlantic.ir.walk import Recursion, post_order, unwind

ERROR_MODES = ("fail", "null", "invalid", "route")
ROUTE = "etlantic:route_invalid"


def with_error_mode(root: Expr, mode: str) -> Expr:
    """`root` with `mode` on each scalar call that could fail the run. Aggregates and windows are left as they are."""
    routed = mode == "route"
    mode = "invalid" if routed else mode

    def operands(node: Expr) -> tuple[Expr, ...]:
        scalar = isinstance(node, Lambda) or (isinstance(node, Call) and not node.own_traits & (AGGREGATES | WINDOWS))
        return node.args if scalar and mode != "fail" else ()

    done: dict[Expr, Expr] = {}
    for node in post_order([root], operands):
        args = [done[arg] for arg in operands(node)]
        if routed and isinstance(node, Call) and not FUNCTIONS[node.function].passes_nulls:
            # A condition or `coalesce` would absorb the failure before it reached the root.
            args = [routing(arg) if arg != old else arg for arg, old in zip(args, node.args, strict=False)]
        new = node.with_args(args) if args else node
        if isinstance(new, Call) and operands(node):
            nullable = new.nullable or FUNCTIONS[new.function].is_nullable(new.args)
            if new.own_traits & CAN_FAIL and new.function not in STATE_FUNCTIONS:
                traits = new.own_traits & ~CAN_FAIL
                new = attrs.evolve(new, own_traits=traits, mode=mode, nullable=nullable or mode == "null")
            elif nullable != new.nullable:
                new = attrs.evolve(new, nullable=True)
            check_states(new)
        done[node] = new
    return routing(done[root]) if routed else done[root]


def routing(value: Expr) -> Expr:
    """`value`, with the rows where it is invalid taken out of the step."""
    return call(ROUTE, value) if "invalid" in value.states else value


def routes(step: r.Relation) -> bool:
    stateful = (value for value in step.expressions if value.traits & STATEFUL)
    return any(is_call(node, ROUTE) for node in subexpressions(*stateful))


def route_reason(step: r.Relation, *, labelled: bool = False) -> Expr:
    """Over the input of a step that `routes`: why a row is set aside, or null if it is not."""
    if not isinstance(step, r.Unary):
        raise EtlanticError(Code.MISPLACED, "A join's condition cannot route rows. Compute it with withColumn first.")
    made = step.schema if isinstance(step, r.Project) else [field for field, _ in getattr(step, "assignments", ())]
    names = dict(zip(step.expressions, (field.name for field in made), strict=False)) if labelled else {}
    reasons: list[Expr] = []
    for root in dict.fromkeys(step.expressions):
        finder = _Reasons()
        unwind(finder.visit(root, None))
        if finder.found:
            reason = _first_of(finder.found)
            reasons.append(call("dtcs:concat", f"{names[root]}: ", reason) if root in names else reason)
    reason = _first_of(reasons)
    if reason.traits & VOLATILE:
        raise EtlanticError(Code.MISPLACED, "A random value cannot decide a route. Compute it with withColumn first.")
    return reason


def _first_of(values: Sequence[Expr]) -> Expr:
    return values[0] if len(values) == 1 else call("dtcs:coalesce", *values)


class _Reasons:
    """Finds each routed value, under the conditions of the branches around it."""

    def __init__(self) -> None:
        self.found: list[Expr] = []
        self._seen: set[tuple[Expr, Guard | None]] = set()
        self._unrouted: dict[Expr, Expr] = {}

    def visit(self, node: Expr, live: Guard | None) -> Recursion[Expr]:
        if node not in self._unrouted:
            self._unrouted[node] = transform(node, lambda part: part.args[0] if is_call(part, ROUTE) else part)
        unrouted = self._unrouted[node]
        if unrouted != node and (node, live) not in self._seen and (node, None) not in self._seen:
            self._seen.add((node, live))
            if not isinstance(node, Call):
                raise EtlanticError(Code.MISPLACED, "A lambda cannot route rows. Route its column in an earlier step.")
            yield from visit_arguments(node, live, self.visit, lambda value: TRUE)
            if node.function == ROUTE:
                reason = call("etlantic:invalid_reason", unrouted)
                self.found.append(
                    reason if live is None or live.condition() is TRUE else case(live.condition(), reason)
                )
        # Guards ask only whether a value is present.
        return call("dtcs:coalesce", unrouted) if unrouted.states else unrouted


def routed_rows(relation: r.Relation, names: Sequence[str], reason_name: str) -> r.Relation:
    """The rows that were set aside on the way to `relation`: `names` as they stood then, and the reason."""
    parts = []
    for step in filter(routes, r.steps([relation])):
        reason = route_reason(step, labelled=True)
        (source,) = step.inputs
        columns: list[r.Assignment] = []
        for name in names:
            if source.schema.names.count(name) != 1:
                raise EtlanticError(
                    Code.UNKNOWN_COLUMN,
                    f"A step that routes rows has no single column {name!r} to report. "
                    f"{suggest(name, source.schema.names)}",
                )
            columns.append((source.schema[name], source.schema[name].ref))
        field = Field.of(reason_name, reason)
        parts.append(
            relations.filter_rows(relations.project(source, [*columns, (field, reason)]), is_present(field.ref))
        )
    if not parts:
        raise EtlanticError(Code.BAD_ARGUMENT, 'No step of this frame routes rows. Use F.on_error(column, "route").')
    return reduce(relations.union, parts)


def invalid_output(definition: Definition) -> str | None:
    """The output that takes the routed rows, if any step routes. They may not simply vanish."""
    if not any(map(routes, r.steps(port.relation for port in definition.outputs))):
        return None
    for port in sorted(definition.outputs, key=lambda port: port.name):
        values = (value for step in r.steps([port.relation]) for value in step.expressions)
        if port.role == "invalid" and any(is_call(node, "etlantic:invalid_reason") for node in subexpressions(*values)):
            return port.name
    raise EtlanticError(
        Code.BAD_DEFINITION,
        f"`{definition.name}` routes rows, and no output takes them. Return `frame.routed(...)` as an InvalidOutput.",
    )
