"""One class per relational action. Nodes compare by identity; build them with `analysis.relations`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from operator import attrgetter
from typing import Any, ClassVar

import attrs

from etlantic.ir.expressions import Call, Expr, FieldRef, subexpressions
from etlantic.ir.nodes import plan_node
from etlantic.ir.schema import Field, Schema
from etlantic.ir.walk import post_order
from etlantic.types.model import DataType

JOIN_KINDS = ("inner", "left", "right", "full", "semi", "anti", "cross")
# A union of up to this many frames is left as it was written.
SHORT_UNION = 8

Assignment = tuple[Field, Expr]


@attrs.frozen
class SortKey:
    value: Expr
    descending: bool = False
    nulls_first: bool = True


@attrs.frozen
class WindowFrame:
    """Offsets from the current row (`rows`) or its sort key (`range`); negative precedes, None is unbounded."""

    kind: str
    start: int | None
    end: int | None
    # What the offsets of a range over times count: "microsecond" or "month". A compiled plan counts its key in
    # microseconds, and keeps a unit only beside `limits`: "month" on a wall clock, or "zoned" where clocks change.
    unit: str = ""
    # For offsets with a fraction: how many of their last digits come after the point.
    places: int = 0

    def distance(self, offset: int) -> int | Decimal:
        return Decimal(f"{offset}e-{self.places}") if self.places else offset

    def spelled(self, offset: int) -> str:
        return f"{self.distance(offset)} {self.unit}".rstrip()

    @property
    def has_range_offsets(self) -> bool:
        return self.kind == "range" and bool(self.start or self.end)


@attrs.frozen
class WindowSpec:
    partition: tuple[Expr, ...]
    order: tuple[SortKey, ...]
    frame: WindowFrame
    # Only in a compiled plan, where an offset varies by row: the sort keys at which the row's frame starts and ends.
    limits: tuple[Expr | None, ...] = (None, None)


@plan_node(eq=False, repr=False)
class Relation:
    # The DTCS action that an engine must claim to run this node.
    action: ClassVar[str] = ""
    schema: Schema

    @property
    def inputs(self) -> tuple[Relation, ...]:
        return ()

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return ()

    def with_inputs(self, inputs: Sequence[Relation]) -> Relation:
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.schema.names}>"


@plan_node(eq=False, repr=False)
class Unary(Relation):
    input: Relation

    @property
    def inputs(self) -> tuple[Relation, ...]:
        return (self.input,)

    def with_inputs(self, inputs: Sequence[Relation]) -> Relation:
        return self if inputs[0] is self.input else attrs.evolve(self, input=inputs[0])


@plan_node(eq=False, repr=False)
class Binary(Relation):
    left: Relation
    right: Relation

    @property
    def inputs(self) -> tuple[Relation, ...]:
        return (self.left, self.right)

    def with_inputs(self, inputs: Sequence[Relation]) -> Relation:
        left, right = inputs
        return self if left is self.left and right is self.right else attrs.evolve(self, left=left, right=right)


@plan_node(eq=False, repr=False)
class Source(Relation):
    """An input port."""

    port: str


@plan_node(eq=False, repr=False)
class Project(Unary):
    """Exactly these columns, each computed from the input row."""

    action: ClassVar[str] = "dtcs:project"
    values: tuple[Expr, ...]
    # After a join on names: how many columns it shows. The input's others are its hidden keys.
    shown: int | None = None

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return self.values


@plan_node(eq=False, repr=False)
class WithColumns(Unary):
    """Adds or replaces columns, all computed from the input row."""

    action: ClassVar[str] = "dtcs:with_fields"
    assignments: tuple[Assignment, ...]

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return tuple(value for _, value in self.assignments)


@plan_node(eq=False, repr=False)
class Relabel(Unary):
    """The input's columns, by position, under other names, qualifiers or ids."""

    action: ClassVar[str] = "dtcs:rename_fields"


@plan_node(eq=False, repr=False)
class Drop(Unary):
    action: ClassVar[str] = "dtcs:drop_fields"


@plan_node(eq=False, repr=False)
class Filter(Unary):
    action: ClassVar[str] = "dtcs:filter"
    predicate: Expr

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.predicate,)


@attrs.frozen
class JoinKey:
    left: FieldRef
    right: FieldRef
    null_safe: bool = False


@plan_node(eq=False, repr=False)
class Join(Binary):
    """Rows match where all `keys` are equal and `predicate` is true. Only a compiled plan has `keys`."""

    action: ClassVar[str] = "dtcs:join"
    kind: str
    predicate: Expr | None
    keys: tuple[JoinKey, ...] = ()

    @property
    def expressions(self) -> tuple[Expr, ...]:
        keys = tuple(side for key in self.keys for side in (key.left, key.right))
        return keys if self.predicate is None else (*keys, self.predicate)


@plan_node(eq=False, repr=False)
class Union(Binary):
    """All rows of both sides, whose columns have the same types by position."""

    action: ClassVar[str] = "dtcs:union"


@plan_node(eq=False, repr=False)
class Aggregate(Unary):
    """One row per group: the keys, then one aggregate call per measure. Only a compiled plan has `order`."""

    action: ClassVar[str] = "dtcs:aggregate"
    keys: tuple[Assignment, ...]
    measures: tuple[tuple[Field, Call], ...]
    order: tuple[SortKey, ...] = ()

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (*(value for _, value in (*self.keys, *self.measures)), *(key.value for key in self.order))


@plan_node(eq=False, repr=False)
class Window(Unary):
    """Appends one column per window or aggregate call, all over one window."""

    action: ClassVar[str] = "dtcs:window"
    spec: WindowSpec
    measures: tuple[tuple[Field, Call], ...]

    @property
    def expressions(self) -> tuple[Expr, ...]:
        order = (key.value for key in self.spec.order)
        return (*self.spec.partition, *order, *filter(None, self.spec.limits), *(value for _, value in self.measures))


@plan_node(eq=False, repr=False)
class Distinct(Unary):
    action: ClassVar[str] = "dtcs:distinct"


@plan_node(eq=False, repr=False)
class Deduplicate(Unary):
    """One whole row per key: the first in the input's order, if it has one. Only a compiled plan has `order`."""

    action: ClassVar[str] = "dtcs:deduplicate"
    keys: tuple[FieldRef, ...]
    order: tuple[SortKey, ...] = ()

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (*self.keys, *(key.value for key in self.order))


@plan_node(eq=False, repr=False)
class Sort(Unary):
    action: ClassVar[str] = "dtcs:sort"
    keys: tuple[SortKey, ...]

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return tuple(key.value for key in self.keys)


@plan_node(eq=False, repr=False)
class Limit(Unary):
    """Skips `offset` rows and keeps `count`, or all the rest if that is None."""

    action: ClassVar[str] = "dtcs:limit"
    count: int | None
    offset: int = 0


@plan_node(eq=False, repr=False)
class Explode(Unary):
    """One row per item of a list column. Appends the item and, if asked for, its position from 0."""

    action: ClassVar[str] = "dtcs:explode"
    items: FieldRef
    item: Field
    position: Field | None
    # Whether an empty or null list gives one row of nulls instead of none.
    outer: bool

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.items,)


@plan_node(eq=False, repr=False)
class Composite(Relabel):
    """A DTCS action that is defined by other steps. Its `input` is those steps, so only the wire need know of it."""

    recorded_as: str
    operands: tuple[Relation, ...]
    # The action's parameters; a column among them is a `FieldRef` of the first operand.
    parameters: Mapping[str, Any]


def steps(roots: Iterable[Relation]) -> Iterator[Relation]:
    """Every relation that `roots` depend on, once, inputs first."""
    return post_order(roots, attrgetter("inputs"))


def with_expressions(part: Any, changes: Mapping[Expr, Expr]) -> Any:
    """A step, or a part of one, with other expressions."""
    if isinstance(part, Expr):
        return changes.get(part, part)
    if type(part) is tuple:
        return tuple(with_expressions(item, changes) for item in part)
    if not isinstance(part, Relation | SortKey | WindowSpec):
        return part
    own = {name: value for name, value in attrs.asdict(part, recurse=False).items() if not isinstance(value, Relation)}
    return attrs.evolve(part, **{name: with_expressions(value, changes) for name, value in own.items()})


def types_in(relations: Sequence[Relation]) -> list[DataType]:
    """Every type of a column or expression of `relations`, and every type inside those."""
    nodes = subexpressions(*(value for step in relations for value in step.expressions))
    found = dict.fromkeys(
        [*(field.type for step in relations for field in step.schema), *(node.type for node in nodes)]
    )
    return list(dict.fromkeys(part for whole in found for part in whole.parts()))
