"""What a `Column` holds before a frame binds its names and types it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final, NoReturn, Self

import attrs

from etlantic.errors import Code, EtlanticTypeError
from etlantic.ir.expressions import ColumnId, Expr, Literal, Literals
from etlantic.ir.nodes import plan_node
from etlantic.ir.relations import Relation, WindowFrame

# What a node was written with, as bits. An operator has those of its operands; a frame's own column has none.
WITH_ETLANTIC: Final = 1
WITH_SPARK: Final = 2


@plan_node(eq=False, repr=False)
class Syntax:
    """Nodes compare by identity."""

    # Builders leave it open, and the front end that called them fills it in with `sign`.
    written: int | None = attrs.field(default=None, init=False)

    @property
    def children(self) -> Sequence[Syntax]:
        return ()

    @property
    def operands(self) -> Sequence[Syntax]:
        """The nodes that this one holds itself."""
        return self.children

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise EtlanticTypeError(
            Code.UNSUPPORTED_NAME,
            "A column cannot be pickled. Pass the function that makes it, or SQL text for F.expr.",
        )


def sign(root: Syntax, written: int) -> None:
    """Records what the new nodes under `root` were written with. Those of the columns passed in have theirs."""
    pending = [root]
    while pending:
        if (node := pending.pop()).written is None:
            object.__setattr__(node, "written", written)
            pending += node.operands


@plan_node(eq=False, repr=False)
class Name(Syntax):
    """`a`, `t.a`, `s.x`, `*`, `t.*`, or any of those with backticks."""

    text: str


@plan_node(eq=False, repr=False)
class NameOrValue(Name):
    """A name that stands for `otherwise` where no column has it, such as SQL's `current_date`."""

    otherwise: Syntax

    @property
    def operands(self) -> tuple[Syntax, ...]:
        return (self.otherwise,)


@plan_node(eq=False, repr=False)
class Bound(Syntax):
    """A column taken from a particular frame, as in `frame["a"]`."""

    id: ColumnId
    name: str
    # The frame that it was taken from. A star's columns have none: Spark never finds those ambiguous.
    frame: Relation | None = None


@plan_node(eq=False, repr=False)
class Spread(Syntax):
    """Several columns in place of one, as in `frame["*"]`."""

    columns: tuple[Syntax, ...]


@plan_node(eq=False, repr=False)
class Chosen(Syntax):
    """The columns that `choose` picks from a scope, as SQL's `* EXCEPT` does."""

    choose: Callable[..., Sequence[Syntax]]


@plan_node(eq=False, repr=False)
class Constant(Syntax):
    literal: Literal


@plan_node(eq=False, repr=False)
class Constants(Syntax):
    """The many plain candidates of `isin`."""

    literals: Literals


@plan_node(eq=False, repr=False)
class Resolved(Syntax):
    """An expression that needs no binding, such as a parameter."""

    value: Expr
    name: str


@plan_node(eq=False, repr=False)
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


@plan_node(eq=False, repr=False)
class Case(Syntax):
    """Conditions and values in turn, then perhaps the value for all other rows. Each `when` links to the one before."""

    earlier: Case | None
    parts: tuple[Syntax, ...]

    @property
    def children(self) -> list[Syntax]:
        links = [self]
        while links[-1].earlier:
            links.append(links[-1].earlier)
        return [part for link in reversed(links) for part in link.parts]

    @property
    def operands(self) -> tuple[Syntax, ...]:
        return self.parts


@plan_node(eq=False, repr=False)
class Subquery(Syntax):
    """A "scalar", "exists" or "in" subquery. `query` builds its plan, in which an unknown name is an outer column."""

    kind: str
    query: Callable[[], Relation]
    # What stands to the left of IN.
    args: tuple[Syntax, ...] = ()

    @property
    def children(self) -> tuple[Syntax, ...]:
        return self.args


@plan_node(eq=False, repr=False)
class Wrapper(Syntax):
    child: Syntax

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.child,)


@plan_node(eq=False, repr=False)
class Alias(Wrapper):
    names: tuple[str, ...]
    # None keeps what the child has.
    metadata: Mapping[str, Any] | None = None


@plan_node(eq=False, repr=False)
class Outer(Wrapper):
    """A column that may belong to a query which has yet to be written around this one."""


@plan_node(eq=False, repr=False)
class Ordering(Wrapper):
    descending: bool
    nulls_first: bool


@plan_node(eq=False, repr=False)
class WrittenFrame:
    """A frame whose bounds need binding. Each is None if unbounded, or else a sign and a distance from the row."""

    kind: str
    bounds: tuple[tuple[int, Syntax | None] | None, ...]

    @property
    def distances(self) -> list[Syntax]:
        return [bound[1] for bound in self.bounds if bound and bound[1]]


@plan_node(eq=False, repr=False)
class Over(Wrapper):
    partition: tuple[Syntax, ...]
    order: tuple[Syntax, ...]
    # None is Spark's default: up to the current row's peers if there is an order, else the whole partition.
    frame: WindowFrame | WrittenFrame | None
    # Spark spells the default name's frame differently for SQL text.
    from_sql: bool = False

    @property
    def operands(self) -> tuple[Syntax, ...]:
        distances = self.frame.distances if isinstance(self.frame, WrittenFrame) else ()
        return (self.child, *self.partition, *self.order, *distances)


@plan_node(eq=False, repr=False)
class Generator(Wrapper):
    """`explode` and its variants."""

    numbered: bool
    outer: bool
    # Whether the items are structs, whose fields become the columns.
    inlined: bool = False


@plan_node(eq=False, repr=False)
class Placeholder(Syntax):
    """The symbol that a Python lambda was called with."""

    name: str


@plan_node(eq=False, repr=False)
class Function(Wrapper):
    """What a Python lambda returned for its `parameters`."""

    parameters: tuple[Placeholder, ...]
