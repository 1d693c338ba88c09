"""The type classes. `str()` of a type is its Spark DDL spelling, which `parse_type` reads back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from operator import itemgetter
from typing import Any, ClassVar, Self, SupportsIndex

import attrs

from etlantic.errors import Code, DataName, EtlanticError
from etlantic.types.zones import is_zone_label

MAX_PRECISION = 38


class DataType:
    """A DTCS logical type (`kind`) together with its width, precision or zone."""

    __slots__ = ()
    kind: str
    is_numeric: ClassVar[bool] = False
    is_nested: ClassVar[bool] = False

    def __call__(self) -> Self:
        # `Int32` and `Int32()` both name the type, as `Decimal(12, 2)` leads one to expect.
        return self

    def __repr__(self) -> str:
        return str(self)

    def __format__(self, spec: str) -> str:
        """For a message, which must not show a member's name that may be data. `str` is exact."""
        return format(str(_discreet(self)), spec)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        # The named types are compared by identity, so a copy of one has to be the type itself.
        name = _NAMES.get(self)
        return name if name and globals()[name] is self else super().__reduce_ex__(protocol)

    @property
    def children(self) -> tuple[DataType, ...]:
        return ()

    def parts(self) -> Iterator[DataType]:
        """This type and every type inside it."""
        yield self
        for child in self.children:
            yield from child.parts()


@attrs.frozen(repr=False, cache_hash=True)
class Primitive(DataType):
    kind: str
    spelling: str

    def __str__(self) -> str:
        return self.spelling


# The size of each field of an interval, in months or in microseconds.
INTERVAL_UNITS = {"year": 12, "month": 1, "day": 86_400_000_000, "hour": 3_600_000_000}
INTERVAL_UNITS |= {"minute": 60_000_000, "second": 1_000_000}


@attrs.frozen(repr=False, cache_hash=True)
class Interval(Primitive):
    """A count of microseconds (the kind `duration`) or of `months`. Its `fields` decide how it is cast and shown."""

    fields: tuple[str, ...]

    @property
    def start(self) -> str:
        return self.fields[0]

    @property
    def end(self) -> str:
        return self.fields[-1]

    @property
    def counter(self) -> Integer:
        """The type of its count."""
        return Int32 if self.kind == "months" else Int64


@attrs.frozen(repr=False, cache_hash=True)
class Integer(DataType):
    """A signed whole number of that many `bits`. `Int8` to `Int64` name the widths."""

    kind: ClassVar[str] = "integer"  # type: ignore[misc]
    is_numeric: ClassVar[bool] = True
    bits: int

    @property
    def min(self) -> int:
        return -(1 << (self.bits - 1))

    @property
    def max(self) -> int:
        return (1 << (self.bits - 1)) - 1

    def __str__(self) -> str:
        return {8: "tinyint", 16: "smallint", 32: "int", 64: "bigint"}[self.bits]


@attrs.frozen(repr=False, cache_hash=True)
class Float(DataType):
    """A binary floating-point number of that many `bits`. `Float32` and `Float64` name the widths."""

    kind: ClassVar[str] = "float"  # type: ignore[misc]
    is_numeric: ClassVar[bool] = True
    bits: int

    def __str__(self) -> str:
        return "float" if self.bits == 32 else "double"


@attrs.frozen(repr=False, cache_hash=True)
class Decimal(DataType):
    """An exact number of `precision` digits, `scale` of them after the point."""

    kind: ClassVar[str] = "decimal"  # type: ignore[misc]
    is_numeric: ClassVar[bool] = True
    precision: int = MAX_PRECISION
    scale: int = 0

    def __attrs_post_init__(self) -> None:
        whole = type(self.precision) is int and type(self.scale) is int
        if not (whole and 1 <= self.precision <= MAX_PRECISION and 0 <= self.scale <= self.precision):
            raise EtlanticError(Code.BAD_ARGUMENT, f"{self} needs a precision of 1 to 38 and a scale of 0 up to it.")

    @property
    def whole_digits(self) -> int:
        return self.precision - self.scale

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})"


@attrs.frozen(repr=False, cache_hash=True)
class Datetime(DataType):
    """Microseconds: a wall-clock time if `zone` is None, otherwise an instant that is shown in that zone."""

    kind: ClassVar[str] = "datetime"  # type: ignore[misc]
    zone: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.zone not in (None, "UTC"):
            check_zone(self.zone)

    def __str__(self) -> str:
        if self.zone is None:
            return "timestamp_ntz"
        return "timestamp" if self.zone == "UTC" else f"timestamp({quote_name(self.zone)})"


@attrs.frozen(repr=False, cache_hash=True)
class List(DataType):
    """Any number of values of the type `element`, in order."""

    kind: ClassVar[str] = "list"  # type: ignore[misc]
    is_nested: ClassVar[bool] = True
    element: DataType

    @property
    def children(self) -> tuple[DataType, ...]:
        return (self.element,)

    def __str__(self) -> str:
        return f"array<{self.element!s}>"


@attrs.frozen(repr=False, cache_hash=True)
class Map(DataType):
    """Entries with unique keys of the type `key`, each with a value of the type `value`."""

    kind: ClassVar[str] = "map"  # type: ignore[misc]
    is_nested: ClassVar[bool] = True
    key: DataType
    value: DataType

    @property
    def children(self) -> tuple[DataType, ...]:
        return (self.key, self.value)

    def __str__(self) -> str:
        return f"map<{self.key!s},{self.value!s}>"


def _pairs(fields: Mapping[str, DataType] | Iterable[tuple[str, DataType]]) -> tuple[tuple[str, DataType], ...]:
    return tuple(fields.items() if isinstance(fields, Mapping) else fields)


@attrs.frozen(repr=False)
class Struct(DataType):
    """A fixed sequence of `fields`, each a pair of a name and a type."""

    kind: ClassVar[str] = "object"  # type: ignore[misc]
    is_nested: ClassVar[bool] = True
    fields: tuple[tuple[str, DataType], ...] = attrs.field(converter=_pairs)
    names: tuple[str, ...] = attrs.field(init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(map(itemgetter(0), self.fields)))

    @property
    def children(self) -> tuple[DataType, ...]:
        return tuple(map(itemgetter(1), self.fields))

    @cached_property
    def by_name(self) -> dict[str, DataType]:
        return dict(self.fields)

    def with_field(self, name: str, child: DataType | None) -> Struct:
        """A copy with one field replaced, added or, for None, dropped. A long chain of these visits no other field."""
        at = self.names.index(name) if name in self.names else len(self.names)
        edited, added = object.__new__(Struct), () if child is None else ((name, child),)
        object.__setattr__(edited, "fields", self.fields[:at] + added + self.fields[at + 1 :])
        object.__setattr__(edited, "names", self.names[:at] + (name,) * len(added) + self.names[at + 1 :])
        return edited

    def __hash__(self) -> int:
        return hash((len(self.fields), self.names[:4], self.fields[-1:]))

    def __str__(self) -> str:
        return f"struct<{','.join(f'{quote_name(name)}:{child!s}' for name, child in self.fields)}>"


def _discreet(of: DataType) -> DataType:
    if isinstance(of, Struct):
        return Struct(("_" if isinstance(name, DataName) else name, _discreet(child)) for name, child in of.fields)
    return with_children(of, map(_discreet, of.children)) if of.is_nested else of


def with_children(nested: DataType, children: Iterable[DataType]) -> DataType:
    """A type of the same shape as `nested`, around other types."""
    if isinstance(nested, Struct):
        return Struct(zip(nested.names, children, strict=True))
    return type(nested)(*children) if nested.is_nested else nested


def stored_names(struct: DataType) -> tuple[str, ...]:
    """A struct's field names inside an engine. They are positional unless every engine reads them as they are."""
    assert isinstance(struct, Struct)
    names = struct.names
    plain = all(quote_name(name) == name for name in names) and len({name.lower() for name in names}) == len(names)
    return names if plain else tuple(f"f{position}" for position in range(len(names)))


def stored_type(of: DataType) -> DataType:
    """`of` with the `stored_names` of each struct in it."""
    if not of.is_nested:
        return of
    children = map(stored_type, of.children)
    return (
        Struct(zip(stored_names(of), children, strict=True)) if isinstance(of, Struct) else with_children(of, children)
    )


def with_leaves(of: DataType, replace: Callable[[DataType], DataType]) -> DataType:
    """`of` with each type in it that is not nested passed through `replace`."""
    return with_children(of, (with_leaves(child, replace) for child in of.children)) if of.is_nested else replace(of)


def held_as(leaf: DataType) -> DataType:
    """The type that an engine holds values of `leaf` in, which for most is `leaf` itself."""
    return _HELD_AS.get(leaf.kind, leaf)


def spanning(*fields: str) -> Interval:
    """The interval type that runs from the largest of these fields to the smallest. They are of one kind."""
    ordered = [field for field in INTERVAL_UNITS if field in fields]
    return INTERVALS[ordered[0], ordered[-1]]


def quote_name(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else f"`{name.replace('`', '``')}`"


def check_zone(zone: object) -> str:
    """`zone`, if it is an IANA name or a fixed offset such as `+02:00`."""
    if zone == "UTC" or (isinstance(zone, str) and is_zone_label(zone)):
        return str(zone)
    raise EtlanticError(Code.BAD_ARGUMENT, f"{zone!r} is not a time zone. Use an IANA name such as 'Europe/Paris'.")


Null = Primitive("null", "void")
Boolean = Primitive("boolean", "boolean")
String = Primitive("string", "string")
Binary = Primitive("binary", "binary")
Date = Primitive("date", "date")
Time = Primitive("time", "time")
# By their first and last field.
INTERVALS = {
    (fields[first], end): Interval(
        kind, f"interval {' to '.join(dict.fromkeys([fields[first], end]))}", fields[first:last]
    )
    for kind, fields in (("months", ("year", "month")), ("duration", ("day", "hour", "minute", "second")))
    for first in range(len(fields))
    for last, end in enumerate(fields[first:], first + 1)
}
Duration = INTERVALS["day", "second"]
# The difference of two dates. As in Spark, a cast to a number or to text counts days.
Days = INTERVALS["day", "day"]
YearMonth = INTERVALS["year", "month"]
# Months, days and microseconds side by side. Such values have no order.
CalendarInterval = Primitive("calendar", "interval")
# Any value that JSON can hold, and a few more. Each row has a type of its own.
Variant = Primitive("variant", "variant")
Int8, Int16, Int32, Int64 = Integer(8), Integer(16), Integer(32), Integer(64)
Float32, Float64 = Float(32), Float(64)
Naive, Zoned = Datetime(), Datetime("UTC")
DefaultDecimal = Decimal(38, 18)
_HELD_AS: dict[str, DataType] = {"duration": Duration, "months": Int32, "calendar": String, "variant": String}
_NAMES: dict[DataType, str] = {named: name for name, named in dict(globals()).items() if isinstance(named, DataType)}
