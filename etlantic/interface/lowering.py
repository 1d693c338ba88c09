"""What an engine's lowering table holds, and what a lowering is given."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, Generic, Protocol, TypeVar

import attrs

from etlantic.analysis.ranges import magnitude
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import Call, Expr, Literal
from etlantic.ir.nodes import plan_node
from etlantic.types.model import DataType

# An engine's own expression: SQL text, or an object such as a Polars expression.
Native = TypeVar("Native")


class Shared(enum.Enum):
    SHARED = "the catalogue's decomposition"


SHARED = Shared.SHARED


@attrs.frozen
class Rewrite:
    """A lowering into other catalogue calls. Where `rewrite` returns None, `otherwise` applies.

    The result may contain the original call, which then takes `otherwise` as its native lowering.
    A call that takes a lambda is rewritten before its arguments are expanded, and must not contain itself.
    """

    rewrite: Callable[[Call], Expr | None]
    otherwise: Lowering = SHARED


# A lowering never raises at run time. Where its call fails, it gives null, and the driver adds the coded error.
Lowering = str | Callable[["Op[Any]"], Any] | Shared | Rewrite


def shared(namespace: str, names: str) -> dict[str, Lowering]:
    """Table entries that opt in to the catalogue's decompositions, as in `shared("dtcs", "between if_null")`."""
    return {f"{namespace}:{name}": SHARED for name in names.split()}


def combined(*tables: Mapping[str, Lowering]) -> dict[str, Lowering]:
    """One table from several, of which no two may lower the same function."""
    whole: dict[str, Lowering] = {}
    for table in tables:
        if repeated := whole.keys() & table.keys():
            raise ValueError(f"Two tables lower {min(repeated)}.")
        whole.update(table)
    return whole


def refusal(engine: str, what: str, reason: str | None = None, at: Call | None = None) -> EtlanticError:
    detail = f": {reason.rstrip('.')}" if reason else ""
    return EtlanticError(
        Code.UNSUPPORTED,
        f"The {engine} engine cannot run {what} exactly{detail}. Choose another engine, or write it another way.",
        origin=at.origin if at else None,
    )


@plan_node
class Layer(Generic[Native]):
    """One projection: the columns that are still needed, and new ones computed from the layer below."""

    keep: list[str]
    computed: dict[str, Native]
    depth: int


@plan_node
class Staged(Generic[Native]):
    """Lowered expressions, and the layers of temporary columns below them."""

    layers: list[Layer[Native]]
    # The lowered roots, over the last layer's columns.
    values: list[Native]
    depth: int
    chains: list[int]


@attrs.frozen
class Closure(Generic[Native]):
    """A lowered lambda. Its body reads every name here as `Emitter.variable(name)`."""

    parameters: list[str]
    # Values from outside the lambda. Empty if the engine's lambdas can read those directly.
    captures: dict[str, Native]
    # Intermediate values. The parameters and captures stay readable in every layer.
    layers: list[Layer[Native]]
    value: Native


class Operands(Protocol[Native]):
    """The driver's side of an `Op`."""

    emitter: Any

    def bind_argument(self, index: int, force: bool) -> Native: ...
    def stays_constant(self, index: int) -> bool: ...
    def bind_value(self, value: Native) -> Native: ...
    def own_column(self, value: Native) -> Native | None: ...
    def closure(self, index: int) -> Closure[Native]: ...


class Op(Generic[Native]):
    """One call, with its arguments already lowered."""

    __slots__ = ("_operands", "args", "call", "order", "window")

    def __init__(self, call: Call, args: list[Native], operands: Operands[Native]) -> None:
        self.call, self._operands = call, operands
        # Use each of these at most once; `bound` has the ones that may be repeated.
        self.args = args
        # For an aggregate over sorted rows: (column, descending, nulls first) for each sort key.
        self.order: list[tuple[Native, bool, bool]] = []
        # For a call over a window: whatever the engine passed to `Emitter.inline`. In SQL, the OVER clause.
        self.window: Any = None

    @property
    def type(self) -> DataType:
        return self.call.type

    @property
    def types(self) -> list[DataType]:
        return [arg.type for arg in self.call.args]

    @property
    def emitter(self) -> Any:
        """The engine's own `Emitter`."""
        return self._operands.emitter

    @property
    def bound(self) -> list[Native]:
        """Every argument in a form that costs nothing to repeat."""
        return [self.operand(index) for index in range(len(self.args))]

    def operand(self, index: int, *, as_column: bool = False) -> Native:
        """One argument in a form that costs nothing to repeat; with `as_column`, even a constant is a column."""
        self.args[index] = self._operands.bind_argument(index, as_column)
        return self.args[index]

    def bind(self, value: Native) -> Native:
        """An intermediate value, computed once."""
        return self._operands.bind_value(value)

    def own_column(self, value: Native) -> Native | None:
        """A value that may stand inside no other call, as a temporary column. None where no column can be added."""
        return self._operands.own_column(value)

    def closure(self, index: int) -> Closure[Native]:
        """The parts of a lambda argument, for an engine whose `Emitter.function` cannot write it whole."""
        return self._operands.closure(index)

    def stays_constant(self, index: int) -> bool:
        """Whether an argument reads no column, bound or not. A large constant becomes a temporary column."""
        return self._operands.stays_constant(index)

    def magnitude(self, index: int) -> int | Fraction:
        """A bound on the absolute value of an integer or decimal argument."""
        return magnitude(self.emitter.program.ranges.of(self.call.args[index]))

    def is_constant(self, index: int) -> bool:
        return isinstance(self.call.args[index], Literal)

    def constant(self, index: int) -> Any:
        """The Python value of a literal argument. Never write it into SQL text, unless it is an integer."""
        arg = self.call.args[index]
        assert isinstance(arg, Literal)
        return arg.value

    def literal(self, value: object, declared: DataType | None = None) -> Native:
        """A Python value as the engine's constant; in SQL, a bound parameter."""
        native: Native = self.emitter.value(literal(value, declared))
        return native

    def failure_marker(self) -> str:
        """For a check: the text to raise, from which the coded error is read back. It is safe in SQL."""
        marker: str = self.emitter.failure_marker(self.call)
        return marker

    def refusal(self, reason: str) -> EtlanticError:
        """The error to raise when the engine cannot be exact for these arguments."""
        return refusal(self.emitter.engine, f"`{self.call.function}`", reason, self.call)
