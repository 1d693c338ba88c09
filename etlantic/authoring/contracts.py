"""Reads a contract: its schema, and the rules, aliases and defaults that go with it."""

from __future__ import annotations

import collections.abc
import datetime as dt
import decimal
import enum
import types
import typing
from collections.abc import Collection
from typing import Annotated, Any, get_args, get_origin

import attrs

from etlantic.analysis.outside import check_names, record_type
from etlantic.authoring.classes import (
    COMPUTED,
    NO_DEFAULT,
    Declaration,
    Namespace,
    code_rules,
    config_of,
    declarations,
    default_in,
    serializers,
    types_other_keys,
    unaliased,
)
from etlantic.authoring.constraints import Place, flattened_notes, name_of, one_of, pydantic_name, settings_of
from etlantic.authoring.notes import WAIVERS, Alias, Unchecked
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import Literal
from etlantic.ir.rules import NO_TERMS, NOT_NULL, Rule, Terms
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t
from etlantic.types.parsing import MAX_TYPE_DEPTH, parse_columns, parse_type
from etlantic.types.states import STATE_OF_CLASS, Invalid, Missing
from etlantic.types.values import Misfit, conform, is_uuid_class
from etlantic.types.zones import zone_label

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
    "PastDatetime": t.Naive,
    "FutureDatetime": t.Naive,
}
# An alias may stand for itself, as `type Loop = Loop | None` does.
_MOST_WRAPPERS = 100
_ABSENT = (types.NoneType, Missing, Invalid)


def schema_of(declared: Any) -> Schema:
    """For a place that takes names and types and, like Spark's reader, lets any value be null."""
    schema, terms = contract_of(declared)
    if terms.without_null_rules():
        message = "This contract has rules, aliases or defaults, which a plain schema cannot hold. Pass it to et.frame."
        raise EtlanticError(Code.BAD_CONTRACT, message)
    return schema


def contract_of(declared: Any) -> tuple[Schema, Terms]:
    """A contract class, DDL text such as `"id bigint, name string"`, a PySpark `StructType`, or a schema."""
    if isinstance(declared, Schema):
        return Schema(Field(field.name, field.type, field.nullable, field.states) for field in declared), NO_TERMS
    if isinstance(declared, str):
        return Schema(Field(*column) for column in parse_columns(declared)), NO_TERMS
    if not isinstance(declared, type) and hasattr(declared, "jsonValue"):
        fields = (Field(field.name, parse_type(field.dataType), field.nullable) for field in declared.fields)
        return Schema(fields), Terms(parts=[_spark_terms(field.dataType.jsonValue()) for field in declared.fields])
    return read_contract(declared, {})


def _spark_terms(described: Any) -> Terms:
    """The nulls that a PySpark type, as JSON, forbids inside a value."""
    match described:
        case {"elementType": item, "containsNull": nullable}:
            return Terms(parts=[_inner(_spark_terms(item), nullable)])
        case {"keyType": key, "valueType": item, "valueContainsNull": nullable}:
            return Terms(parts=[_spark_terms(key), _inner(_spark_terms(item), nullable)])
        case {"fields": fields}:
            return Terms(parts=[_inner(_spark_terms(field["type"]), field["nullable"]) for field in fields])
    return NO_TERMS


def _inner(terms: Terms, nullable: bool) -> Terms:
    """The terms of a value inside another, where no schema says whether it may be null."""
    return terms if nullable else attrs.evolve(terms, rules=(NOT_NULL, *terms.rules))


def name_of_contract(contract: Any) -> str:
    plain = get_args(contract)[0] if get_origin(contract) is Annotated else contract
    return str(getattr(plain, "__name__", type(plain).__name__))


def read_contract(
    contract: Any, namespace: Namespace, outer: Place | None = None, depth: int = 0
) -> tuple[Schema, Terms]:
    """`namespace` resolves names in string annotations that the class's own module does not have."""
    outer, contract = outer or Place(""), unaliased(contract)
    if get_origin(contract) is Annotated:
        contract, *notes = get_args(contract)
        outer = _with_waivers(outer, notes)
        for note in flattened_notes(notes):
            if settings_of(note) is not None or hasattr(note, "__get_pydantic_core_schema__"):
                attrs.evolve(outer, subject=name_of(contract)).refuse(name_of(note))
    name = name_of_contract(contract := unaliased(contract))
    if depth > MAX_TYPE_DEPTH:
        raise EtlanticError(Code.BAD_CONTRACT, f"Contract {name} contains itself. A column's type must be finite.")
    if not (declared := declarations(contract, namespace)):
        raise EtlanticError(
            Code.BAD_CONTRACT,
            f"{name} is not a contract. Use an attrs class, dataclass, TypedDict or Pydantic model that has fields.",
        )
    if _is_root_model(contract := get_origin(contract) or contract):
        raise EtlanticError(
            Code.BAD_CONTRACT, f"{name} is a RootModel, which has no columns. Name the model of one row."
        )
    place = _inside(contract, attrs.evolve(outer, subject=name))
    optional_keys = getattr(contract, "__optional_keys__", ())
    fields, parts = [], []
    for column, declaration in declared.items():
        field, terms = read_field(
            column, declaration, attrs.evolve(place, subject=f"{name}.{column}"), namespace, depth
        )
        fields.append(field.with_nullable(True) if _may_be_left_out(field, declaration.hint, optional_keys) else field)
        parts.append(_inner(terms, fields[-1].nullable) if depth else terms)
    forbids_others = place.config.get("extra") == "forbid" or bool(getattr(contract, "__closed__", False))
    schema, terms = Schema(fields), Terms(forbids_others=forbids_others, parts=parts)
    try:
        check_names(terms, record_type(schema))
    except Misfit as misfit:
        raise EtlanticError(Code.BAD_CONTRACT, f"The aliases of {name} cannot be used: {misfit}.") from None
    return schema, terms


def _is_root_model(hint: Any) -> bool:
    return bool(getattr(hint, "__pydantic_root_model__", False))


def _inside(contract: type, outer: Place) -> Place:
    """The place of a class's fields. Refuses whatever the class itself says that no engine can enforce."""
    config = outer.config if (own := config_of(contract)) is None else own
    place = attrs.evolve(outer, waived=outer.waived.union(getattr(contract, WAIVERS, ())), config=config)
    for rule in code_rules(contract):
        place.refuse(rule)
    for rule in serializers(contract):
        place.refuse_in_output(rule)
    if setting := types_other_keys(contract):
        place.refuse(setting, "only the fields that a contract lists are read")
    return place


def _may_be_left_out(field: Field, hint: Any, optional_keys: Collection[str]) -> bool:
    """Whether an absent key is allowed and reads as null."""
    while get_origin(hint) is Annotated or _is_read_only(hint):
        hint = get_args(hint)[0]
    return field.name in optional_keys and get_origin(hint) is not typing.Required and "missing" not in field.states


def _is_read_only(hint: Any) -> bool:
    """By name, since Python 3.11 has it only in `typing_extensions`."""
    return getattr(get_origin(hint), "_name", None) == "ReadOnly"


def _with_waivers(place: Place, notes: list[Any]) -> Place:
    waived = place.waived.union(*(note.names for note in notes if isinstance(note, Unchecked)))
    return attrs.evolve(place, waived=waived)


def read_field(
    name: str | None, declaration: Declaration, place: Place, namespace: Namespace, depth: int = 0
) -> tuple[Field, Terms]:
    """The column that one annotation declares. Without a name it is no record's field, and has no alias or default."""
    hint, subject = declaration.hint, place.subject
    nullable = optional = False
    notes: list[Any] = [declaration.info, declaration.alias and Alias(declaration.alias)]
    states: set[str] = set()
    if depth > MAX_TYPE_DEPTH:
        raise EtlanticError(Code.BAD_CONTRACT, f"{subject} contains itself. A column's type must be finite.")
    for _ in range(_MOST_WRAPPERS):
        origin, args = get_origin(hint), get_args(hint)
        rest = [arg for arg in args if arg not in _ABSENT]
        if origin is Annotated:
            hint, notes = args[0], [*notes, *args[1:]]
        elif origin in (typing.Required, typing.NotRequired, typing.Final) or _is_read_only(hint):
            hint, optional = args[0], optional or origin is typing.NotRequired
        elif origin in (typing.Union, types.UnionType) and (merged := _one_hint(rest)):
            hint, nullable = merged, nullable or types.NoneType in args
            states.update(STATE_OF_CLASS[arg] for arg in args if arg in (Missing, Invalid))
        elif origin is typing.Literal and None in args and len(args) > 1:
            hint, nullable = origin[tuple(arg for arg in args if arg is not None)], True
        elif hasattr(hint, "__supertype__"):
            hint = hint.__supertype__
        elif (meant := unaliased(hint)) is not hint:
            hint = meant
        elif _is_root_model(hint):
            place, root = _inside(hint, place), declarations(hint, namespace)["root"]
            hint, notes = root.hint, [*notes, *root.info.metadata]
        else:
            break
    notes = list(flattened_notes([*notes, hint if pydantic_name(hint) in _PYDANTIC else None]))
    place = _with_waivers(place, notes)
    if declaration.converter:
        place.refuse(name_of(declaration.converter))
    declared = next((note for note in notes if isinstance(note, t.DataType)), None)
    declared, notes = _narrowed(hint, declared, notes, place)
    if declared and hint in (Any, object, list, dict):
        plain, terms = declared, NO_TERMS
    else:
        plain, terms = _type_of(hint, place, namespace, depth)
    if declared and (declared.kind != plain.kind or (terms and not _same_shape(declared, plain))):
        raise EtlanticError(Code.BAD_CONTRACT, f"{subject} is annotated as both {plain.kind} and {declared}. Keep one.")
    if states and depth:
        raise EtlanticError(Code.BAD_CONTRACT, f"{subject} is nested: only a whole column can be Missing or Invalid.")
    field = Field(name or "", declared or plain, nullable or (optional and "missing" not in states), frozenset(states))
    terms = terms if field.type == plain else _retyped(terms, field.type)
    rules = place.rules(hint, field.type, notes, declaration.validator)
    terms = attrs.evolve(terms, rules=rules, is_strict=place.is_strict(notes))
    if name is None:
        if any(isinstance(note, Alias) for note in notes):
            raise EtlanticError(Code.BAD_CONTRACT, f"{subject} has an et.Alias that is not on a field of a contract.")
        return field, terms
    infos = [note for note in notes if pydantic_name(note) == "FieldInfo"]
    _refuse_reshaping(name, infos, place)
    defaults = (default for default in (declaration.default, *map(default_in, infos)) if default is not NO_DEFAULT)
    terms = attrs.evolve(terms, aliases=_aliases(name, notes, infos, place))
    return field, _with_default(terms, field, next(defaults, NO_DEFAULT))


def _one_hint(members: list[Any]) -> Any:
    """What the members of a union come to, if that is one type."""
    if len(members) > 1 and all(get_origin(member) is typing.Literal for member in members):
        return get_origin(members[0])[tuple(option for member in members for option in get_args(member))]
    return members[0] if len(members) == 1 else None


def _refuse_reshaping(name: str, infos: list[Any], place: Place) -> None:
    for info in infos:
        for setting in ("exclude", "exclude_if"):
            if getattr(info, setting, None):
                place.refuse_in_output(setting)
        if place.config.get("serialize_by_alias") and info.serialization_alias not in (None, name):
            place.refuse_in_output("serialize_by_alias")


def _same_shape(one: t.DataType, other: t.DataType) -> bool:
    if isinstance(one, t.Struct) and isinstance(other, t.Struct) and one.names != other.names:
        return False
    if one.kind != other.kind or len(one.children) != len(other.children):
        return False
    return all(map(_same_shape, one.children, other.children))


def _retyped(terms: Terms, of: t.DataType) -> Terms:
    """With its options and defaults in the type that an outer annotation gives the value."""
    rules = tuple(
        one_of(rule.value.value, of) if rule.value and rule.kind == "one_of" else rule for rule in terms.rules
    )
    retyped = attrs.evolve(terms, rules=rules, default=None, parts=list(map(_retyped, terms.parts, of.children)))
    return _with_default(retyped, Field("", of), terms.default.value) if terms.default else retyped


def _narrowed(
    hint: Any, declared: t.DataType | None, notes: list[Any], place: Place
) -> tuple[t.DataType | None, list[Any]]:
    """The type that the libraries' notes settle, and the notes that it leaves to be checked."""
    settings = {key: value for note in notes for key, value in (settings_of(note) or {}).items()}
    digits, places = settings.get("max_digits"), settings.get("decimal_places")
    if hint is decimal.Decimal and digits is not None and places is not None:
        rest = [note for note in notes if {"max_digits", "decimal_places"}.isdisjoint(settings_of(note) or ())]
        if declared is None:
            return t.Decimal(digits, places), rest
        whole = 10 ** (digits - places)
        return declared, [
            *notes,
            Rule("gt", literal(decimal.Decimal(-whole))),
            Rule("lt", literal(decimal.Decimal(whole))),
        ]
    names = set(map(pydantic_name, notes))
    zone = settings.get("tz", ... if "AwareDatetime" in names else None if "NaiveDatetime" in names else NO_DEFAULT)
    if zone is NO_DEFAULT:
        return declared, notes
    if hint is dt.time:
        if zone is not None:
            place.refuse("Timezone", "a time of day has no zone")
        return declared, notes
    wanted = t.Naive if zone is None else t.Zoned if zone is ... else t.Datetime(zone_label(str(zone)))
    if isinstance(declared, t.Datetime) and bool(declared.zone) != bool(wanted.zone):
        place.refuse("Timezone", f"the field is {declared}")
    return declared or wanted, notes


def _aliases(name: str, notes: list[Any], infos: list[Any], place: Place) -> tuple[str, ...]:
    config, names = place.config, []
    alias = next((found for info in infos if (found := info.validation_alias or info.alias)), None)
    if alias is None and (generator := config.get("alias_generator")):
        generator = generator if callable(generator) else generator.validation_alias or generator.alias
        alias = generator and generator(name)
    for choice in getattr(alias, "choices", [alias]) if alias and config.get("validate_by_alias", True) else ():
        path = getattr(choice, "path", [choice])
        if len(path) > 1:
            place.refuse("AliasPath", "a field is read from one whole column")
        else:
            names.append(path[0])
    ours = [other for note in notes if isinstance(note, Alias) for other in note.names]
    if ours or config.get("populate_by_name") or config.get("validate_by_name"):
        names.append(name)
    aliases = tuple(dict.fromkeys([*ours, *names]))
    return () if aliases == (name,) else aliases


def _with_default(terms: Terms, field: Field, default: Any) -> Terms:
    if default is NO_DEFAULT or (isinstance(default, Missing) and "missing" in field.states):
        return terms
    try:
        if default is not COMPUTED and (default is not None or field.nullable):
            if field.type.kind == "decimal" and isinstance(default, float):
                default = decimal.Decimal(repr(default))
            return attrs.evolve(terms, default=Literal(conform(default, field.type), field.type))
    except Misfit:
        pass
    return attrs.evolve(terms, has_computed_default=True)


def _type_of(hint: Any, place: Place, namespace: Namespace, depth: int) -> tuple[t.DataType, Terms]:
    origin, args = get_origin(hint), get_args(hint)

    def nested(kind: Any, *hints: Any) -> tuple[t.DataType, Terms]:
        inner = [read_field(None, Declaration(arg), place, namespace, depth + 1) for arg in hints]
        # No map has a null key.
        *keys, (last, terms) = inner
        parts = [*(said for _, said in keys), _inner(terms, last.nullable)]
        return kind(*(field.type for field, _ in inner)), Terms(parts=parts)

    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        origin, args = typing.Literal, tuple(hint.__members__.values())
    if origin is typing.Literal:
        kinds = {type(arg.value if isinstance(arg, enum.Enum) else arg) for arg in args}
        if len(kinds) == 1:
            return _type_of(kinds.pop(), place, namespace, depth + 1)
    if (origin in (list, collections.abc.Sequence) and args) or (origin is tuple and args[1:] == (...,)):
        return nested(t.List, args[0])
    if origin in (dict, collections.abc.Mapping) and args:
        return nested(t.Map, *args)
    if is_uuid_class(hint):
        return t.String, NO_TERMS
    if isinstance(hint, type) and hint in _PLAIN:
        return _PLAIN[hint], NO_TERMS
    if (name := pydantic_name(hint)) in _PYDANTIC:
        return _PYDANTIC[name], NO_TERMS
    if declarations(hint, namespace):
        schema, terms = read_contract(hint, namespace, place, depth + 1)
        return record_type(schema), terms
    raise EtlanticError(
        Code.BAD_CONTRACT,
        f"{place.subject} is {getattr(hint, '__name__', hint)}, which has no portable type. Use bool, int, float, "
        "Decimal, str, bytes, date, time, datetime, timedelta, UUID, list[T], dict[K, V] or a contract, with `| None` "
        "if optional.",
    )
