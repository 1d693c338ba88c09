"""Expressions as Polars expressions, and the short forms for a lowering table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import polars as pl

from etlantic.backend import Compiler, Emitter, Lowering, Op, Program, ir, parameter_value
from etlantic_polars.types import constant

PolarsOp = Op[pl.Expr]

# Names are generated, so every plan has the same few.
_column = lru_cache(maxsize=1024)(lambda name: pl.col(name))
# These broadcast a constant first argument against a column; most string and list methods do not.
_BROADCASTING = frozenset(
    f"dtcs:{name}"
    for name in "eq not_eq lt lte gt gte null_safe_eq and or case_when coalesce add subtract multiply".split()  # noqa: SIM905
) | {"internal:check", "internal:item"}


def direct(function: Callable[..., pl.Expr]) -> Lowering:
    """A lowering that uses each argument once."""
    return lambda op: function(*op.args)


def repeating(function: Callable[..., pl.Expr]) -> Lowering:
    """A lowering that may use an argument several times."""
    return lambda op: function(*op.bound)


class PolarsEmitter(Emitter[pl.Expr]):
    # A lambda runs over a list of structs, whose fields are all that it can read.
    has_closures = False
    # `when` skips a branch that no row takes, and with it a check that other engines evaluate.
    isolates_checks = True

    def __init__(self, compiler: Compiler[None], program: Program, values: Mapping[str, Any] | None) -> None:
        """Without `values`, the expressions can be explained but not run."""
        super().__init__(compiler, program)
        self.values = values
        self.uses_parameters = False

    def column(self, name: str) -> pl.Expr:
        return _column(name)

    def variable(self, name: str) -> pl.Expr:
        return pl.element().struct.field(name)

    def value(self, node: ir.Literal | ir.ParamRef) -> pl.Expr:
        if isinstance(node, ir.ParamRef):
            self.uses_parameters = True
            if self.values is None:
                return constant(None, node.type)
        return constant(parameter_value(node, self.values or {}), node.type)

    def apply(self, lowering: Any, op: PolarsOp) -> pl.Expr:
        may_stay_short = op.call.function not in _BROADCASTING and op.args and op.stays_constant(0)
        if may_stay_short and not all(map(op.stays_constant, range(len(op.args)))):
            op.operand(0, as_column=True)
        return super().apply(lowering, op)
