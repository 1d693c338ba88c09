"""What a catalogue entry holds, and the one way to build a typed call."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

import attrs

from etlantic.catalog.constants import folded
from etlantic.errors import Advice, Code, EtlanticError, current_origin
from etlantic.ir.expressions import (
    AGGREGATES,
    CAN_FAIL,
    READS_ORDER,
    READS_ROW,
    STATEFUL,
    VOLATILE,
    WINDOWS,
    Call,
    Expr,
    Lambda,
    Literal,
    Variable,
    subexpressions,
)
from etlantic.types import model as t
from etlantic.types.parsing import parse_type
from etlantic.types.promotion import common_type
from etlantic.types.values import Misfit, conform, infer_type

_is_nullable = attrgetter("nullable")


class Nulls(enum.Enum):
    """When a call that does not fail gives null."""

    PROPAGATE = "exactly when an argument is null"
    STRICT = "when an argument is null, and sometimes otherwise"
    MAYBE = "by its own rule"
    NEVER = "never"


class Determinism(enum.IntEnum):
    DETERMINISTIC = 0
    RUN_STABLE = 1
    NONDETERMINISTIC = 2


@attrs.frozen
class Failure:
    """A null result from arguments that are all present means `code`, on the rows where `when` is true."""

    code: Code
    when: Callable[[Call], Expr] | None = None


Rule = Callable[["Signature"], t.DataType]
Failures = Callable[[Sequence[Expr], t.DataType], Sequence[Failure]]
Decomposition = Callable[[Call], Expr]


@attrs.frozen
class Function:
    id: str
    min_args: int
    max_args: int | None
    rule: Rule
    nulls: Nulls | Callable[[Sequence[Expr]], bool]
    kind: str
    determinism: Determinism
    failures: Failures | None
    may_fail: Callable[[Sequence[Expr], t.DataType], bool] | None
    decompose: Decomposition | None
    evaluation: str
    traits: int
    row_args: int | None
    without_ansi: Decomposition | None = None
    stand_ins: Mapping[int, Literal] = attrs.field(factory=dict, hash=False)
    # For a function that carries out casts: each pair of source and target kinds, and which types of those it takes.
    converts: tuple[tuple[str, str], ...] = ()
    accepts: Callable[[t.DataType, t.DataType], bool] | None = None

    @property
    def is_internal(self) -> bool:
        """Whether it only arises while compiling, and so never appears in a saved plan."""
        return self.id.startswith("internal:")

    @cached_property
    def passes_nulls(self) -> bool:
        return self.nulls is Nulls.PROPAGATE or self.nulls is Nulls.STRICT

    def is_nullable(self, args: Sequence[Expr]) -> bool:
        # These read a missing value as null.
        skips_missing = self.kind != "scalar" or self.id == "dtcs:between"
        if skips_missing and self.nulls is not Nulls.NEVER and any("missing" in arg.states for arg in args):
            return True
        if self.nulls is Nulls.PROPAGATE:
            return any(map(_is_nullable, args))
        return self.nulls(args) if callable(self.nulls) else self.nulls is not Nulls.NEVER


Key = TypeVar("Key")


class _Index(Mapping[Key, Function]):
    """The entries by the keys that each has. It is filled on first use, as the families take a while to import."""

    entries: Callable[[], Sequence[Function]]

    def __init__(self, keys_of: Callable[[Function], Sequence[Key]]) -> None:
        self._keys_of = keys_of

    @cached_property
    def _by_key(self) -> dict[Key, Function]:
        pairs = [(key, entry) for entry in self.entries() for key in self._keys_of(entry)]
        by_key = dict(pairs)
        assert len(by_key) == len(pairs), [key for key, entry in pairs if by_key[key] is not entry]
        return by_key

    def __getitem__(self, key: Key) -> Function:
        return self._by_key[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._by_key)

    def __len__(self) -> int:
        return len(self._by_key)


# The families' type rules build calls through these tables, so `catalog/__init__.py` tells them where the entries are.
FUNCTIONS: _Index[str] = _Index(lambda entry: [entry.id])
CONVERSIONS: _Index[tuple[str, str]] = _Index(lambda entry: entry.converts)


def set_catalogue(entries: Callable[[], Sequence[Function]]) -> None:
    FUNCTIONS.entries = CONVERSIONS.entries = entries


def define(
    function: str,
    arity: int | tuple[int, int | None],
    rule: Rule,
    *,
    nulls: Nulls | Callable[[Sequence[Expr]], bool] = Nulls.PROPAGATE,
    kind: str = "scalar",
    determinism: Determinism = Determinism.DETERMINISTIC,
    fails: Code | Failure | Failures | None = None,
    may_fail: bool | Callable[[Sequence[Expr], t.DataType], bool] = False,
    decompose: Decomposition | None = None,
    evaluation: str = "in_order",
    row_args: int | None = 1,
    without_ansi: Decomposition | None = None,
    stand_ins: Mapping[int, object] | None = None,
) -> Function:
    """An entry for a family's `ENTRIES`.

    `kind` is scalar, aggregate or window. With `fails`, the lowering or decomposition gives null where the call
    fails and the compile driver raises. With `may_fail`, the calls inside the decomposition raise for themselves.
    `evaluation` says which rows each argument is evaluated on; see `branches`.
    The first `row_args` arguments of an aggregate, or with None all of them, reach its lowering as columns.
    `without_ansi` gives what the `pyspark-legacy` dialect records for the call, if that differs: often `gives_null`.
    `stand_ins` has the arguments that only compile as literals but may be columns, each with a value to type it by.
    """
    low, high = (arity, arity) if isinstance(arity, int) else arity
    if isinstance(fails, Code | Failure):
        fails = _always([Failure(fails) if isinstance(fails, Code) else fails])
    traits = {"scalar": 0, "aggregate": AGGREGATES, "window": WINDOWS}[kind]
    if determinism is Determinism.NONDETERMINISTIC:
        traits |= VOLATILE if kind == "scalar" else READS_ORDER
    failing = may_fail if callable(may_fail) else _always(True) if may_fail else None
    behaviour = determinism, fails, failing, decompose, evaluation, traits, row_args, without_ansi
    samples = {index: literal(value) for index, value in (stand_ins or {}).items()}
    return Function(function, low, high, rule, nulls, kind, *behaviour, samples)


def gives_null(node: Call) -> Expr:
    """The same call, with null for each row where it would fail."""
    return call(node.function, *node.args, mode="null") if node.own_traits & CAN_FAIL else node


def _always(answer: Any) -> Callable[[Sequence[Expr], t.DataType], Any]:
    return lambda args, result: answer


def lookup(function: str) -> Function:
    try:
        return FUNCTIONS[function]
    except KeyError:
        message = f"{function[:100]!r} is not a known function or operator."
        raise EtlanticError(Code.UNKNOWN_OPERATION, message) from None


def call(function: str, *args: object, mode: str = "fail", lenient: bool = False, ansi: bool = True) -> Call:
    """A typed call, with every implicit cast made explicit. Arguments that are not expressions become literals.

    With `mode="null"` a failing row gives null. `lenient` allows Spark's implicit casts across kinds, and
    `ansi` chooses between Spark's two sets of rules for them.
    """
    entry = lookup(function)
    signature = Signature(entry, [arg if isinstance(arg, Expr) else literal(arg) for arg in args], lenient, ansi)
    if len(args) < entry.min_args or (entry.max_args is not None and len(args) > entry.max_args):
        most = "or more" if entry.max_args is None else f"to {entry.max_args}"
        wanted = entry.min_args if entry.min_args == entry.max_args else f"{entry.min_args} {most}"
        raise signature.error(f"takes {wanted} arguments, not {len(args)}.", Code.BAD_ARGUMENT)
    result = _typed_by_stand_ins(signature) if entry.stand_ins else entry.rule(signature)
    typed = tuple(signature.args)
    if OpenLambda in map(type, typed):
        raise signature.error("does not take a lambda there.")
    nullable = entry.is_nullable(typed)
    if (entry.failures and entry.failures(typed, result)) or (entry.may_fail and entry.may_fail(typed, result)):
        traits = entry.traits | CAN_FAIL if mode == "fail" else entry.traits
        node = Call(function, typed, result, nullable or mode == "null", traits, mode, current_origin())
    else:
        node = Call(function, typed, result, nullable, entry.traits)
    if node.traits & STATEFUL:
        check_states(node)
    return node


def _typed_by_stand_ins(signature: Signature) -> t.DataType:
    columns = {}
    for index, sample in signature.entry.stand_ins.items():
        found = signature.args[index]
        if found.traits & READS_ROW and sample.type.kind in ("string", found.type.kind):
            signature.coerce(index, sample.type)
            columns[index], signature.args[index] = signature.args[index], sample
    result = signature.entry.rule(signature)
    for index, column in columns.items():
        signature.args[index] = column
    return result


_CONSTRUCTORS = ("dtcs:list", "dtcs:tuple", "dtcs:map", "dtcs:object", "etlantic:with_field")


def check_states(node: Call) -> None:
    """Only a whole column holds a state, so putting one inside a list, map or struct would lose it."""
    collects = node.own_traits & AGGREGATES and node.args and node.type.is_nested and node.type != node.args[0].type
    stored = node.args if collects or node.function in _CONSTRUCTORS else ()
    if any(arg.states for arg in stored) or any(isinstance(arg, Lambda) and arg.body.states for arg in node.args):
        raise EtlanticError(
            Code.WRONG_TYPE,
            f"`{node.function.partition(':')[2]}` cannot put a missing or invalid value inside a list, map or struct. "
            "Filter those rows out, or turn the value into null with F.coalesce(value).",
        )


def literal(value: object, declared: t.DataType | None = None) -> Literal:
    """`value` as a constant of the `declared` type, or of the type that Spark would give it."""
    try:
        declared = declared or infer_type(value)
        return Literal(conform(value, declared), declared)
    except Misfit as misfit:
        raise EtlanticError(
            Code.BAD_LITERAL, f"This value cannot be a literal: {misfit}. Pass plain data, or a parameter."
        ) from None


DTCS_TYPES: dict[str, t.DataType] = {
    named.kind: named
    for named in (t.Boolean, t.Int64, t.DefaultDecimal, t.String, t.Binary, t.Date, t.Time, t.Naive, t.Duration)
}


def type_literal(named: t.DataType) -> Literal:
    """A type as an argument: its DTCS name where that says it all, and otherwise its DDL in our namespace."""
    return Literal(named.kind if DTCS_TYPES.get(named.kind) == named else f"etlantic:{named}", t.String)


def cast(value: Expr, target: t.DataType, *, mode: str = "fail") -> Expr:
    """`value` as `target`. Nulls and numeric literals that fit exactly are converted on the spot."""
    if value.type is target or value.type == target:
        return value
    if isinstance(value, Literal) and (value.value is None or (value.type.is_numeric and target.is_numeric)):
        try:
            return Literal(conform(value.value, target), target)
        except Misfit:
            pass
    return call("dtcs:cast", value, type_literal(target), mode=mode)


@attrs.frozen(eq=False, repr=False)
class OpenLambda(Expr):
    """A lambda whose parameter types the enclosing call's type rule has yet to supply."""

    arity: int
    close: Callable[[tuple[Variable, ...]], Expr]
    type: t.DataType = t.Null
    nullable: bool = True
    # Written by a decomposition, which may read a random operand inside it.
    generated: bool = False

    def _key(self) -> object:
        return id(self)


class Signature:
    """The arguments of one call, as a type rule checks and converts them."""

    def __init__(self, entry: Function, args: list[Expr], lenient: bool, ansi: bool = True) -> None:
        self.entry, self.args, self.lenient, self.ansi = entry, args, lenient, ansi

    @property
    def types(self) -> list[t.DataType]:
        return [arg.type for arg in self.args]

    def error(self, complaint: str, code: Code = Code.WRONG_TYPE, *, advice: Advice | None = None) -> EtlanticError:
        return EtlanticError(code, f"`{self.entry.id.partition(':')[2]}` {complaint}", advice=advice)

    def coerce(self, index: int, target: t.DataType) -> t.DataType:
        """Converts an argument to `target`, if that may happen implicitly."""
        source = self.args[index].type
        if source != target:
            if not self._converts(source, target):
                raise self._mistyped(index, str(target), target)
            self.args[index] = cast(self.args[index], target)
        return target

    def require(self, index: int, *kinds: str, otherwise: t.DataType | None = None) -> t.DataType:
        """The type of an argument, which is of one of `kinds` or converts implicitly to `otherwise`."""
        found = self.args[index].type
        if found.kind in kinds:
            return found
        if otherwise is None or not self._converts(found, otherwise):
            raise self._mistyped(index, " or ".join(kinds), otherwise)
        return self.coerce(index, otherwise)

    def number(self, index: int) -> t.DataType:
        return self.require(index, "integer", "decimal", "float", otherwise=t.Float64)

    def unify(self, indices: Sequence[int] | None = None) -> t.DataType:
        """Converts these arguments, or all, to their common type."""
        indices = range(len(self.args)) if indices is None else indices
        merged: t.DataType = t.Null
        # Without ANSI mode, a string unites types that have nothing else in common.
        for index in (
            indices if self.ansi else sorted(indices, key=lambda at: t.String not in self.args[at].type.parts())
        ):
            found = self.args[index].type
            if merged is t.Null or found is merged:
                merged = found
                continue
            if (both := common_type(merged, found, lenient=self.lenient, ansi=self.ansi)) is None:
                wanted = found if merged is t.String else merged
                raise self.error(f"cannot combine {merged} with {found}.", advice=Advice.cast(wanted, "one side"))
            merged = both
        for index in indices:
            self.args[index] = cast(self.args[index], merged)
        return merged

    def narrow_literals(self) -> None:
        """Beside a decimal, Spark gives an integer literal only the digits that it has."""
        if t.Decimal in map(type, self.types):
            for index, arg in enumerate(self.args):
                if isinstance(arg, Literal) and arg.type.kind == "integer" and arg.value is not None:
                    self.args[index] = cast(arg, t.Decimal(len(str(abs(arg.value))), 0))

    def orderable(self, found: t.DataType) -> t.DataType:
        if found.is_numeric or found is t.String:
            return found
        if any(part.kind == "map" for part in found.parts()):
            raise self.error(f"cannot compare values of type {found}. Compare sorted `map_entries` instead.")
        if t.Variant in found.parts():
            raise self.error("cannot compare variants. Cast them to a type, or compare their `to_json`.")
        if t.CalendarInterval in found.parts():
            raise self.error("cannot compare calendar intervals, because months and days vary in length.")
        return found

    def constant(self, index: int, declared: t.DataType) -> Any:
        """The value of an argument that has to be known when the plan is built."""
        self.coerce(index, declared)
        arg = self.args[index] = folded(self.args[index])
        if not isinstance(arg, Literal):
            raise self.error(f"needs a literal as argument {index + 1}, not a column or parameter.", Code.BAD_ARGUMENT)
        return arg.value

    def choice(self, index: int, *options: str) -> str:
        chosen: str = self.constant(index, t.String)
        if chosen not in options:
            raise self.error(f"takes one of {', '.join(options)} as argument {index + 1}.", Code.BAD_ARGUMENT)
        return chosen

    def type_argument(self, index: int) -> t.DataType:
        """The type named by an argument that `type_literal` wrote."""
        name = self.constant(index, t.String) or ""
        return DTCS_TYPES.get(name) or parse_type(name.removeprefix("etlantic:"))

    def function(self, index: int, *parameters: t.DataType, optional: int = 0) -> Lambda:
        """Types a lambda argument. It may leave out the last `optional` parameters."""
        arg = self.args[index]
        if isinstance(arg, OpenLambda) and len(parameters) - optional <= arg.arity <= len(parameters):
            variables = tuple(map(Variable, parameters[: arg.arity]))
            body = arg.close(variables)
            if body.traits & VOLATILE and not arg.generated:
                complaint = (
                    "cannot draw a random value for each element. Draw one in a column first, or explode the list."
                )
                raise self.error(complaint, Code.MISPLACED)
            measures = subexpressions(body) if body.traits & (AGGREGATES | WINDOWS) else ()
            if any(isinstance(n, Call) and n.own_traits & (AGGREGATES | WINDOWS) and n.variables for n in measures):
                raise self.error("cannot aggregate a lambda's parameter. Use `aggregate` on the list.", Code.MISPLACED)
            arg = self.args[index] = Lambda(variables, body)
        if not isinstance(arg, Lambda):
            counts = " or ".join(map(str, range(len(parameters) - optional, len(parameters) + 1)))
            raise self.error(f"needs a lambda of {counts} parameters as argument {index + 1}.")
        return arg

    def _converts(self, source: t.DataType, target: t.DataType) -> bool:
        if source.is_numeric and target.is_numeric:
            return self.lenient or target.kind in ("float", source.kind) or source.kind == "integer"
        if common_type(source, target) == target:
            return True
        if not self.lenient or source.is_nested or target.is_nested:
            return False
        if source is t.String and target is t.Boolean:
            return self.ansi
        return t.String in (source, target) or (source.kind == "datetime" and target.kind in ("date", "datetime"))

    def _mistyped(self, index: int, wanted: str, target: t.DataType | None) -> EtlanticError:
        advice = Advice.cast(target) if target else None
        return self.error(f"takes {wanted} as argument {index + 1}, not {self.args[index].type}.", advice=advice)


def takes(*parameters: t.DataType, returns: t.DataType) -> Rule:
    """The rule for fixed types. The last parameter type also covers any further arguments."""

    def rule(signature: Signature) -> t.DataType:
        for index in range(len(signature.args)):
            signature.coerce(index, parameters[min(index, len(parameters) - 1)])
        return returns

    return rule


def same_as_first(signature: Signature) -> t.DataType:
    return signature.args[0].type
