"""Typed expression nodes. They compare by structure, without recursion, so equal subexpressions are shared."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter, is_
from typing import Any, ClassVar, Final

import attrs

from etlantic.errors import Origin
from etlantic.ir.nodes import plan_node
from etlantic.ir.state_rules import NO_STATES, STATE_FUNCTIONS, states_of
from etlantic.ir.walk import post_order
from etlantic.types.model import DataType, List

# Traits: what is true of a node or of anything below it.
READS_ROW: Final = 1
CAN_FAIL: Final = 2
AGGREGATES: Final = 4
WINDOWS: Final = 8
VOLATILE: Final = 16
# Takes, makes or tests a missing or invalid value.
STATEFUL: Final = 32
# An aggregate or window call whose result depends on the order of its rows.
READS_ORDER: Final = 64
# A subquery, and a value that it reads from the query around it. Both are gone once a step is built.
SUBQUERIES: Final = 128
OUTER: Final = 256
# A call of a user's own function, which a run takes out before it compiles.
PYTHON: Final = 512

# More constants than this in a `dtcs:in` may be one `Literals`, and reach an engine as one value.
MANY_CANDIDATES: Final = 100

_set = object.__setattr__


class ColumnId:
    """The identity of a column or lambda variable. It has no number, so none can leak into a fingerprint."""

    # For a session's column, how it was written or an expression that Spark reports alike.
    # Only `analysis.shapes` reads it.
    note: Any = None


class Expr:
    __slots__ = ("_hash",)
    _hash: int
    type: DataType
    nullable: bool
    # Defaults for leaves; the classes that differ have a field of the same name.
    args: tuple[Expr, ...] = ()
    states: frozenset[str] = NO_STATES
    traits: int = 0
    depth: int = 1
    # The lambda variables that this reads and does not itself declare.
    variables: frozenset[ColumnId] = frozenset()

    def _key(self) -> object:
        """What tells this node from another with the same arguments."""
        raise NotImplementedError

    def __attrs_post_init__(self) -> None:
        _set(self, "_hash", hash((self._key(), self.args)))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Expr) or self._hash != other._hash:
            return False
        if not self.args:
            return type(self) is type(other) and self._key() == other._key()
        pending, compared = [(self, other)], set()
        while pending:
            a, b = pending.pop()
            if a is b or (id(a), id(b)) in compared:
                continue
            if type(a) is not type(b) or a._key() != b._key() or len(a.args) != len(b.args):
                return False
            compared.add((id(a), id(b)))
            pending.extend(zip(a.args, b.args, strict=True))
        return True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {getattr(self, 'function', '')} {self.type}>"

    def with_args(self, args: Iterable[Expr]) -> Expr:
        """The same node over other arguments of the same types."""
        return self


@plan_node(eq=False, repr=False)
class Literal(Expr):
    """A constant, in the canonical form of `types.values.conform`."""

    value: Any
    type: DataType

    @property
    def nullable(self) -> bool:  # type: ignore[override]
        return self.value is None

    def _key(self) -> object:
        # repr tells -0.0 from 0.0 and makes NaN equal to itself.
        kind = self.type
        is_plain = (kind.element if type(kind) is List else kind).kind in ("integer", "string")
        return self.value if is_plain else repr(self.value), kind


@plan_node(eq=False, repr=False)
class Literals(Expr):
    """The many candidates of a `dtcs:in` as one argument, each a value of `type`. See `written_out`."""

    values: tuple[Any, ...]
    type: DataType
    nullable: bool

    def _key(self) -> object:
        return self.values, self.type


@plan_node(eq=False, repr=False)
class FieldRef(Expr):
    id: ColumnId
    type: DataType
    nullable: bool
    states: frozenset[str] = NO_STATES
    # As in `Field`.
    width: int | None = None
    traits: ClassVar[int] = READS_ROW  # type: ignore[misc]

    def __attrs_post_init__(self: Any) -> None:
        self._hash = hash(self.id)

    def __eq__(self, other: object) -> bool:
        return type(other) is FieldRef and self.id is other.id

    __hash__ = Expr.__hash__

    def _key(self) -> object:
        return self.id


@plan_node(eq=False, repr=False)
class Variable(Expr):
    """A parameter of an enclosing lambda."""

    type: DataType
    nullable: bool = True
    id: ColumnId = attrs.field(factory=ColumnId)
    traits: ClassVar[int] = READS_ROW  # type: ignore[misc]

    @property
    def variables(self) -> frozenset[ColumnId]:  # type: ignore[override]
        return frozenset((self.id,))

    def _key(self) -> object:
        return self.id


@plan_node(eq=False, repr=False)
class ParamRef(Expr):
    """A value that is bound when the plan runs."""

    name: str
    type: DataType
    nullable: bool

    def _key(self) -> object:
        return self.name, self.type


@plan_node(eq=False, repr=False)
class Call(Expr):
    """An operator or function of the catalogue. Build one with `catalog.call`, which types it."""

    function: str
    args: tuple[Expr, ...]
    type: DataType
    nullable: bool
    own_traits: int = 0
    # What a failing row becomes: "fail", "null" or "invalid".
    mode: str = "fail"
    origin: Origin | None = None
    states: frozenset[str] = attrs.field(init=False)
    traits: int = attrs.field(init=False)
    depth: int = attrs.field(init=False)
    variables: frozenset[ColumnId] = attrs.field(init=False)

    def __attrs_post_init__(self: Any) -> None:
        traits, depth, variables = self.own_traits, 0, Expr.variables
        key = [self.function, self.type, self.mode, id(self) if traits & VOLATILE else 0]
        for arg in self.args:
            key.append(arg._hash)
            traits |= arg.traits | STATEFUL if arg.states else arg.traits
            if arg.depth > depth:
                depth = arg.depth
            if arg.variables:
                variables |= arg.variables
        if self.function in STATE_FUNCTIONS or self.mode == "invalid":
            traits |= STATEFUL
        states = NO_STATES
        if traits & STATEFUL:
            states = states_of(self.function, self.args, self.mode, bool(self.own_traits & (AGGREGATES | WINDOWS)))
        self.states, self.traits, self.depth, self.variables = states, traits, depth + 1, variables
        self._hash = hash(tuple(key))

    def _key(self) -> object:
        # Two draws of a random function are different values, however alike they are written.
        return self.function, self.type, self.mode, id(self) if self.own_traits & VOLATILE else 0

    def with_args(self, args: Iterable[Expr]) -> Call:
        args = tuple(args)
        if len(args) == len(self.args) and all(map(is_, args, self.args)):
            return self
        return Call(self.function, args, self.type, self.nullable, self.own_traits, self.mode, self.origin)


@plan_node(eq=False, repr=False)
class Lambda(Expr):
    """The body of a higher-order function. Its type is its body's."""

    parameters: tuple[Variable, ...]
    body: Expr
    args: tuple[Expr, ...] = attrs.field(init=False)
    type: DataType = attrs.field(init=False)
    nullable: bool = attrs.field(init=False)
    traits: int = attrs.field(init=False)
    depth: int = attrs.field(init=False)
    variables: frozenset[ColumnId] = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        body = self.body
        _set(self, "args", (body,))
        _set(self, "type", body.type)
        _set(self, "nullable", body.nullable)
        _set(self, "traits", body.traits | STATEFUL if body.states else body.traits)
        _set(self, "depth", body.depth + 1)
        _set(self, "variables", body.variables - {parameter.id for parameter in self.parameters})
        _set(self, "_hash", hash((self._key(), self.args)))

    def _key(self) -> object:
        return self.parameters

    def with_args(self, args: Iterable[Expr]) -> Lambda:
        (body,) = args
        return self if body is self.body else Lambda(self.parameters, body)


arguments: Callable[[Expr], tuple[Expr, ...]] = attrgetter("args")


def subexpressions(*roots: Expr) -> Iterator[Expr]:
    """Every distinct node under `roots`, arguments first."""
    return post_order(roots, arguments)


def written_out(args: Iterable[Expr]) -> Iterator[Expr]:
    """A call's arguments, with a `Literal` for each value of any `Literals`."""
    for arg in args:
        yield from (Literal(value, arg.type) for value in arg.values) if isinstance(arg, Literals) else (arg,)


def breadth(node: Expr) -> int:
    """For how many arguments `node` stands."""
    return len(node.values) if isinstance(node, Literals) else 1


def columns_read(*roots: Expr) -> set[ColumnId]:
    columns, seen, pending = set(), set(), list(roots)
    while pending:
        node = pending.pop()
        if type(node) is FieldRef:
            columns.add(node.id)
        elif node.args and id(node) not in seen:
            seen.add(id(node))
            pending += node.args
    return columns


def captured(function: Lambda) -> list[Expr]:
    """The largest parts of a lambda's body that depend on the row but not on the element."""
    local = {parameter.id for parameter in function.parameters}

    def is_outside(node: Expr) -> bool:
        return type(node) is not Lambda and local.isdisjoint(node.variables)

    def inside(node: Expr) -> tuple[Expr, ...]:
        if type(node) is Lambda:
            local.update(parameter.id for parameter in node.parameters)
        return () if is_outside(node) else node.args

    return [node for node in post_order([function.body], inside) if node.traits and is_outside(node)]


def transform(root: Expr, rewrite: Callable[[Expr], Expr]) -> Expr:
    """Rebuilds `root` from the leaves up, passing each node through `rewrite`."""
    done: dict[Expr, Expr] = {}
    for node in subexpressions(root):
        done[node] = rewrite(node.with_args([done[arg] for arg in node.args]))
    return done[root]


def substitute(root: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """`root` with each outermost occurrence of a key replaced by its value."""
    if not root.args:
        return replacements.get(root, root)
    done: dict[Expr, Expr] = {}
    for node in post_order([root], lambda node: () if node in replacements else node.args):
        done[node] = replacements.get(node) or node.with_args([done[arg] for arg in node.args])
    return done[root]


def is_call(node: Expr, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def operands(root: Expr, function: str) -> list[Expr]:
    """The operands of a chain of one operator, such as the conjuncts of `a & b & c`, left to right."""
    if not is_call(root, function):
        return [root]
    nodes = post_order([root], lambda node: node.args if is_call(node, function) else ())
    return [node for node in nodes if not is_call(node, function)]
