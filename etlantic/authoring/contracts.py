"""Reads a schema from an attrs class, a dataclass, a TypedDict or a Pydantic model."""

from __future__ import annotations

import collections.abc
import dataclasses
import datetime as dt
import decimal
import enum
import sys
import types
import typing
from collections.abc import Collection, Mapping
from typing import Annotated, Any, get_args, get_origin

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t
from etlantic.types.parsing import MAX_TYPE_DEPTH, parse_columns, parse_type
from etlantic.types.states import STATE_OF_CLASS, Invalid, Missing

Namespace = Mapping[str, Any]

_PLAIN: dict[object, t.DataType] = {
    bool: t.Boolean,
    int: t.Int64,
    float: t.Float64,
    str: t.String,
    bytes: t.Binary,
    decimal.Decimal: t.DefaultDecimal,
    dt.datetime: t.Naive,
    dt.date: t.Date,
    dt.time: t.Time,
    dt.timedelta: t.Duration,
}
# By name, so that Pydantic need not be installed.
_PYDANTIC: dict[str, t.DataType] = {
    "AwareDatetime": t.Zoned,
    "NaiveDatetime": t.Naive,
    "PastDate": t.Date,
    "FutureDate": t.Date,
}
_ABSENT = (types.NoneType, Missing, Invalid)


def schema_of(declared: Any, namespace: Namespace | None = None) -> Schema:
    """A contract class, DDL text such as `"id bigint, name string"`, a PySpark `StructType`, or a schema."""
    if isinstance(declared, Schema):
        return Schema(Field(field.name, field.type, field.nullable, field.states) for field in declared)
    if isinstance(declared, str):
        return Schema(Field(*column) for column in parse_columns(declared))
    if not isinstance(declared, type) and hasattr(declared, "jsonValue"):
        return Schema(Field(field.name, parse_type(field.dataType), field.nullable) for field in declared.fields)
    return contract_schema(declared, namespace or {})


def contract_schema(contract: Any, namespace: Namespace, depth: int = 0) -> Schema:
    """`namespace` resolves names in string annotations that the class's own module does not have."""
    name = getattr(contract, "__name__", type(contract).__name__)
    if depth > MAX_TYPE_DEPTH:
        raise EtlanticError(Code.BAD_CONTRACT, f"Contract {name} contains itself. A column's type must be finite.")
    hints = _annotations(contract, namespace)
    if not hints:
        raise EtlanticError(
            Code.BAD_CONTRACT,
            f"{name} is not a contract. Use an attrs class, dataclass, TypedDict or Pydantic model that has fields.",
        )
    optional_keys = getattr(contract, "__optional_keys__", ())
    fields = []
    for column, hint in hints.items():
        field = field_of(column, hint, f"{name}.{column}", namespace, depth)
        fields.append(field.with_nullable(True) if _may_be_left_out(field, hint, optional_keys) else field)
    return Schema(fields)


def _may_be_left_out(field: Field, hint: Any, optional_keys: Collection[str]) -> bool:
    """Whether an absent key is allowed and reads as null."""
    return field.name in optional_keys and get_origin(hint) is not typing.Required and "missing" not in field.states


def resolve_hints(owner: Any, namespace: Namespace) -> dict[str, Any]:
    module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
    # A name that the owner's own module has keeps that meaning, unless the owner was defined in a function.
    names = {**module, **namespace} if "<locals>" in owner.__qualname__ else {**namespace, **module}
    try:
        return typing.get_type_hints(owner, localns=names, include_extras=True)
    except (NameError, TypeError, SyntaxError, AttributeError) as failure:
        raise EtlanticError(
            Code.BAD_CONTRACT,
            f"An annotation of {owner.__name__} cannot be resolved: {failure}. Import or define it where it is used.",
        ) from None


def _annotations(contract: Any, namespace: Namespace) -> dict[str, Any]:
    if not isinstance(contract, type):
        return {}
    if isinstance(pydantic := getattr(contract, "model_fields", None), dict):
        return {name: Annotated[info.annotation, None, *info.metadata] for name, info in pydantic.items()}
    if attrs.has(contract):
        hints = resolve_hints(contract, namespace)
        return {field.name: hints.get(field.name, field.type) for field in attrs.fields(contract)}
    if dataclasses.is_dataclass(contract):
        hints = resolve_hints(contract, namespace)
        return {field.name: hints[field.name] for field in dataclasses.fields(contract)}
    is_record = hasattr(contract, "__required_keys__") or (issubclass(contract, tuple) and hasattr(contract, "_fields"))
    return resolve_hints(contract, namespace) if is_record else {}


def field_of(name: str, hint: Any, subject: str, namespace: Namespace, depth: int = 0) -> Field:
    """The column that one annotation declares."""
    nullable = optional = False
    notes: list[Any] = []
    states: set[str] = set()
    while True:
        origin, args = get_origin(hint), get_args(hint)
        if origin is Annotated:
            hint, notes = args[0], [*notes, *args[1:]]
        elif origin in (typing.Required, typing.NotRequired, typing.Final):
            hint, optional = args[0], optional or origin is typing.NotRequired
        elif origin in (typing.Union, types.UnionType) and len(rest := [a for a in args if a not in _ABSENT]) == 1:
            hint, nullable = rest[0], nullable or types.NoneType in args
            states.update(STATE_OF_CLASS[arg] for arg in args if arg in (Missing, Invalid))
        elif origin is typing.Literal and None in args and len(args) > 1:
            hint, nullable = origin[tuple(arg for arg in args if arg is not None)], True
        elif hasattr(hint, "__supertype__"):
            hint = hint.__supertype__
        elif type(hint).__name__ == "TypeAliasType":
            hint = hint.__value__
        else:
            break
    declared = next((note for note in notes if isinstance(note, t.DataType)), None) or _pydantic_decimal(hint, notes)
    plain = declared if declared and hint in (Any, object, list, dict) else _type_of(hint, subject, namespace, depth)
    if declared and declared.kind != plain.kind:
        raise EtlanticError(Code.BAD_CONTRACT, f"{subject} is annotated as both {plain.kind} and {declared}. Keep one.")
    if states and depth:
        raise EtlanticError(Code.BAD_CONTRACT, f"{subject} is nested: only a whole column can be Missing or Invalid.")
    return Field(name, declared or plain, nullable or (optional and "missing" not in states), frozenset(states))


def _pydantic_decimal(hint: Any, notes: list[Any]) -> t.DataType | None:
    limits = {
        key: value
        for note in notes
        for key in ("max_digits", "decimal_places")
        if (value := getattr(note, key, None)) is not None
    }
    return (
        t.Decimal(limits["max_digits"], limits["decimal_places"])
        if hint is decimal.Decimal and len(limits) == 2
        else None
    )


def _type_of(hint: Any, subject: str, namespace: Namespace, depth: int) -> t.DataType:
    origin, args = get_origin(hint), get_args(hint)

    def inner(arg: Any) -> t.DataType:
        return field_of("", arg, subject, namespace, depth + 1).type

    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        origin, args = typing.Literal, tuple(member.value for member in hint)
    if origin is typing.Literal and len(kinds := {type(arg) for arg in args}) == 1:
        return inner(kinds.pop())
    if (origin in (list, collections.abc.Sequence) and args) or (origin is tuple and args[1:] == (...,)):
        return t.List(inner(args[0]))
    if origin in (dict, collections.abc.Mapping) and args:
        return t.Map(*map(inner, args))
    if isinstance(hint, type) and hint in _PLAIN:
        return _PLAIN[hint]
    if getattr(hint, "__module__", None) == "pydantic.types" and hint.__name__ in _PYDANTIC:
        return _PYDANTIC[hint.__name__]
    if _annotations(hint, namespace):
        return t.Struct((field.name, field.type) for field in contract_schema(hint, namespace, depth + 1))
    raise EtlanticError(
        Code.BAD_CONTRACT,
        f"{subject} is {getattr(hint, '__name__', hint)}, which has no portable type. Use bool, int, float, Decimal, "
        "str, bytes, date, time, datetime, timedelta, list[T], dict[K, V] or a contract, with `| None` if optional.",
    )
