"""What a `Column` holds before a frame binds its names and types it."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import ColumnId, Expr, Literal
from etlantic.ir.relations import Relation, WindowFrame
from etlantic.types.model import Duration


class Syntax:
    """Nodes compare by identity."""

    __slots__ = ()

    @property
    def children(self) -> tuple[Syntax, ...]:
        return ()


@attrs.frozen(eq=False, repr=False)
class Name(Syntax):
    """`a`, `t.a`, `s.x`, `*`, `t.*`, or any of those with backticks."""

    text: str


@attrs.frozen(eq=False, repr=False)
class Bound(Syntax):
    """A column taken from a particular frame, as in `frame["a"]`."""

    id: ColumnId
    name: str
    # The frame that it was taken from. A star's columns have none: Spark never finds those ambiguous.
    frame: Relation | None = None


@attrs.frozen(eq=False, repr=False)
class Spread(Syntax):
    """Several columns in place of one, as in `frame["*"]`."""

    columns: tuple[Syntax, ...]


@attrs.frozen(eq=False, repr=False)
class Constant(Syntax):
    literal: Literal


@attrs.frozen(eq=False, repr=False)
class Interval(Syntax):
    """A SQL interval of `count` months, days or microseconds. Months have no type: they can only shift a time."""

    name: str
    unit: str
    count: int

    def as_duration(self) -> Literal:
        if self.unit == "month":
            raise EtlanticError(
                Code.MISPLACED, f"{self.name} can only be added to, or taken from, a date or timestamp."
            )
        return Literal(timedelta(**{f"{self.unit}s": self.count}), Duration)


@attrs.frozen(eq=False, repr=False)
class Resolved(Syntax):
    """An expression that needs no binding, such as a parameter."""

    value: Expr
    name: str


@attrs.frozen(eq=False, repr=False)
class Apply(Syntax):
    """A call. `build` is a catalogue id, or a function of the scope and the bound arguments.

    `label` gives the default column name: a function's name, a template over the arguments' names such as
    `({0} + {1})`, or a function of those names.
    """

    label: str | Callable[..., str]
    build: str | Callable[..., Expr]
    args: tuple[Syntax, ...]

    @property
    def children(self) -> tuple[Syntax, ...]:
        return self.args


@attrs.frozen(eq=False, repr=False)
class Wrapper(Syntax):
    child: Syntax

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.child,)


@attrs.frozen(eq=False, repr=False)
class Alias(Wrapper):
    names: tuple[str, ...]


@attrs.frozen(eq=False, repr=False)
class Ordering(Wrapper):
    descending: bool
    nulls_first: bool


@attrs.frozen(eq=False, repr=False)
class Over(Wrapper):
    partition: tuple[Syntax, ...]
    order: tuple[Syntax, ...]
    # None is Spark's default: up to the current row's peers if there is an order, else the whole partition.
    frame: WindowFrame | None
    # Spark spells the default name's frame differently for SQL text.
    from_sql: bool = False


@attrs.frozen(eq=False, repr=False)
class Generator(Wrapper):
    """`explode` and its variants."""

    numbered: bool
    outer: bool


@attrs.frozen(eq=False, repr=False)
class Placeholder(Syntax):
    """The symbol that a Python lambda was called with."""

    name: str


@attrs.frozen(eq=False, repr=False)
class Function(Wrapper):
    """What a Python lambda returned for its `parameters`."""

    parameters: tuple[Placeholder, ...]
