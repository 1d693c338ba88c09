"""Reads the rules of one value from the notes of `annotated_types` and Pydantic, and from attrs' validators.

Their classes are known by name, so that neither library need be installed.
"""

from __future__ import annotations

import datetime as dt
import decimal
import enum
import math
import re
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import Any, get_args, get_origin

import attrs

from etlantic.analysis.rules import check_rule
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import Literal
from etlantic.ir.rules import BOUNDS, UUID, Rule
from etlantic.types import model as t
from etlantic.types.values import Misfit, conform, is_uuid_class

_VALUES = (*BOUNDS, "multiple_of", "min_length", "max_length", "max_digits", "decimal_places")
# Settings that are read elsewhere, or cannot let through a value which Pydantic would refuse or change.
_HARMLESS_SETTINGS = ("strict", "fail_fast", "union_mode", "coerce_numbers_to_str", "unit", "documentation", "tz")
_HARMLESS_NOTES = ("SerializeAsAny", "WithJsonSchema", "Examples", "FieldInfo")
_PREDICATES: dict[object, str] = {
    math.isfinite: "finite",
    math.isnan: "nan",
    math.isinf: "infinite",
    str.isascii: "ascii",
    str.islower: "lowercase",
    str.isupper: "uppercase",
    str.isdigit: "digits",
}
_MOMENTS = {"PastDate": "past", "PastDatetime": "past", "FutureDate": "future", "FutureDatetime": "future"}
_OPERATORS = {">": "gt", ">=": "ge", "<": "lt", "<=": "le"}
_FLAGS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_CLASSES: dict[str, type] = {
    **{"boolean": bool, "integer": int, "float": float, "decimal": decimal.Decimal, "string": str, "binary": bytes},
    **{"date": dt.date, "time": dt.time, "datetime": dt.datetime, "duration": dt.timedelta, "list": list, "map": dict},
}
_NEVER = Rule("any_of")


def pydantic_name(note: Any) -> str | None:
    """The name of a class of Pydantic's, or of an instance of one."""
    owner = note if isinstance(note, type) else type(note)
    return owner.__name__ if owner.__module__.partition(".")[0] == "pydantic" else None


def name_of(code: Any) -> str:
    """What a waiver calls a rule that is Python code."""
    inner = getattr(code, "func", None) or getattr(code, "converter", None)
    return name_of(inner) if inner else getattr(code, "__name__", type(code).__name__)


def flattened_notes(notes: Iterable[Any]) -> Iterator[Any]:
    for note in notes:
        if pydantic_name(note) == "FieldInfo":
            yield note
            yield from flattened_notes(note.metadata)
        elif getattr(note, "__is_annotated_types_grouped_metadata__", False) and not isinstance(note, type):
            yield from flattened_notes(note)
        elif note is not None:
            yield note


def settings_of(note: Any) -> dict[str, Any] | None:
    """What one of `annotated_types`' notes, or a constraint of Pydantic's, sets. None for any other note."""
    bases = {(base.__module__, base.__name__) for base in type(note).__mro__}
    is_known = type(note).__module__ in ("annotated_types", "pydantic.types", "pydantic._internal._fields")
    if not is_known or bases.isdisjoint(
        [("annotated_types", "BaseMetadata"), ("pydantic._internal._fields", "PydanticMetadata")]
    ):
        return None
    return {name: getattr(note, name) for name in getattr(note, "__dataclass_fields__", None) or vars(note)}


class _Unrunnable(Exception):
    """A rule's name, and why no engine can run it."""


@attrs.frozen
class Place:
    """Where in a contract a value is declared, and what is in force there."""

    subject: str
    waived: frozenset[str] = frozenset()
    config: Mapping[str, Any] = attrs.field(factory=dict)
    is_output: bool = False

    def refuse(self, name: str, reason: str = "it is Python code") -> None:
        """Raises, unless the author has waived the rule."""
        if name not in self.waived:
            raise EtlanticError(
                Code.BAD_CONTRACT,
                f"{self.subject} has the rule `{name}`, which no engine can enforce: {reason}. Write it as a "
                f"declarative rule or in the transformation, or waive it with et.Unchecked({name!r}).",
            )

    def refuse_in_output(self, name: str) -> None:
        """For what shapes a record as Pydantic writes it, and so says nothing about an input."""
        if self.is_output:
            self.refuse(name, "an output has exactly the contract's fields, under their own names")

    def rules(self, hint: Any, of: t.DataType, notes: list[Any], validator: Any) -> tuple[Rule, ...]:
        found: list[Rule] = []
        settings = self._defaults(hint)
        own = [settings_of(note) for note in notes]
        settings = {key: value for key, value in settings.items() if not any(key in (other or ()) for other in own)}
        sources = [
            self._members(hint, of),
            *(self._setting(key, value, of) for said in (settings, *own) for key, value in (said or {}).items()),
            *(self._note(note) for note, said in zip(notes, own, strict=True) if said is None),
            *(self._validator(part, hint, of) for part in _conjuncts(validator)),
        ]
        for source in sources:
            try:
                found += [_checked(rule, of) for rule in source]
            except _Unrunnable as unrunnable:
                self.refuse(*unrunnable.args)
        return tuple(sorted(dict.fromkeys(found), key=str))

    def is_strict(self, notes: list[Any]) -> bool:
        said = (strict for note in reversed(notes) if (strict := (settings_of(note) or {}).get("strict")) is not None)
        return bool(next(said, self.config.get("strict")))

    def _defaults(self, hint: Any) -> dict[str, Any]:
        """What `model_config` sets for every value of a class."""
        if hint is str:
            return {key.removeprefix("str_"): value for key, value in self.config.items() if key.startswith("str_")}
        return {"allow_inf_nan": self.config.get("allow_inf_nan", True)} if hint is float else {}

    def _members(self, hint: Any, of: t.DataType) -> Iterator[Rule]:
        if is_uuid_class(hint):
            yield UUID
        elif isinstance(hint, enum.EnumType):
            values = [member.value for member in hint.__members__.values()]  # type: ignore[var-annotated]
            if getattr(hint._missing_, "__module__", "enum") != "enum":  # type: ignore[attr-defined]
                self.refuse("_missing_")
            if not issubclass(hint, enum.Flag):
                yield one_of(values, of)
            elif hint._boundary_ is not enum.KEEP:  # type: ignore[attr-defined]
                yield _rule("flags", reduce(or_, values))
        elif getattr(get_origin(hint), "_name", None) == "Literal":
            yield one_of(get_args(hint), of)

    def _setting(self, key: str, value: Any, of: t.DataType) -> Iterator[Rule]:
        if value is None or key in _HARMLESS_SETTINGS:
            return
        if key in _VALUES:
            yield _rule(key, value)
        elif key == "pattern":
            is_python = not isinstance(value, str) or self.config.get("regex_engine") == "python-re"
            yield _pattern("re_search" if is_python else "pattern", value)
        elif key == "allow_inf_nan":
            yield from [] if value or of.kind != "float" else [Rule("finite")]
        elif key == "ascii_only":
            yield from [Rule("ascii")] * bool(value)
        elif key == "func":
            yield _predicate(value)
        elif value:
            raise _Unrunnable(key, "it would change the value")

    def _note(self, note: Any) -> Iterator[Rule]:
        name = pydantic_name(note)
        if isinstance(note, Rule):
            yield note
        elif name in ("PlainSerializer", "WrapSerializer"):
            self.refuse_in_output(name_of(note))
        elif name == "UuidVersion":
            yield _rule("pattern", f"^.{{14}}{note.uuid_version}.{{4}}[89ab]")
        elif name in _MOMENTS:
            yield Rule(_MOMENTS[name])
        elif type(note).__module__ == "annotated_types" and hasattr(note, "func"):
            yield _predicate(note.func)
        elif name not in (*_HARMLESS_NOTES, "AwareDatetime", "NaiveDatetime"):
            is_constraint = any(base.__name__ == "BaseMetadata" for base in type(note).__mro__)
            if is_constraint or hasattr(note, "__get_pydantic_core_schema__"):
                raise _Unrunnable(name_of(note))

    def _validator(self, validator: Any, hint: Any, of: t.DataType, is_negated: bool = False) -> Iterator[Rule]:
        is_negated = is_negated or type(validator).__name__ == "_NotValidator"

        def inner(part: Any, position: int | None = None) -> tuple[Rule, ...]:
            own = (hint, of) if position is None else ((*get_args(hint), Any, Any)[position], of.children[position])
            found: list[Rule] = []
            for each in _conjuncts(part):
                try:
                    found += self._validator(each, *own, is_negated)
                except _Unrunnable as unrunnable:
                    # Under `not_`, leaving out one part would refuse values that the whole accepts.
                    if is_negated:
                        raise
                    self.refuse(*unrunnable.args)
            return tuple(found)

        match type(validator).__name__ if type(validator).__module__.startswith("attr.") else None:
            case "_InValidator":
                yield from _options(validator.options, of)
            case "_NumberValidator":
                yield _rule(_OPERATORS[validator.compare_op], validator.bound)
            case "_MinLengthValidator":
                yield _rule("min_length", validator.min_length)
            case "_MaxLengthValidator":
                yield _rule("max_length", validator.max_length)
            case "_MatchesReValidator":
                yield _pattern(f"re_{validator.match_func.__name__}", validator.pattern)
            case "_InstanceOfValidator":
                yield from [] if _is_instance(hint, of, validator.type) else [_NEVER]
            case "_OrValidator":
                yield Rule("any_of", rules=tuple(_joined(inner(part)) for part in validator.validators))
            case "_NotValidator" if all(issubclass(kind, validator.exc_types) for kind in (ValueError, TypeError)):
                yield Rule("not", rules=inner(validator.validator))
            case "_DeepIterable" if of.kind in ("list", "map"):
                yield from inner(validator.iterable_validator)
                yield from _over("items" if of.kind == "list" else "keys", inner(validator.member_validator, 0))
            case "_DeepMapping" if of.kind == "map":
                yield from inner(validator.mapping_validator)
                yield from _over("keys", inner(validator.key_validator, 0))
                yield from _over("values", inner(validator.value_validator, 1))
            case _:
                raise _Unrunnable(name_of(validator))


def _conjuncts(validator: Any) -> Iterator[Any]:
    """Null passes every rule, so `optional` adds nothing."""
    if type(validator).__name__ == "_AndValidator":
        yield from (part for inner in validator._validators for part in _conjuncts(inner))
    elif type(validator).__name__ == "_OptionalValidator":
        yield from _conjuncts(validator.validator)
    elif validator is not None:
        yield validator


def _checked(rule: Rule, of: t.DataType) -> Rule:
    try:
        check_rule(rule, of)
    except Misfit as misfit:
        raise _Unrunnable(rule.kind, str(misfit)) from None
    return rule


def _rule(kind: str, value: Any) -> Rule:
    if isinstance(value, int) and not t.Int64.min <= value <= t.Int64.max:
        value = decimal.Decimal(value) if abs(value) < 10**t.MAX_PRECISION else math.inf * (1 if value > 0 else -1)
    try:
        return Rule(kind, literal(value))
    except EtlanticError:
        raise _Unrunnable(kind, "its value is not plain data") from None


def _joined(rules: tuple[Rule, ...]) -> Rule:
    return rules[0] if len(rules) == 1 else Rule("all_of", rules=rules)


def _over(kind: str, rules: tuple[Rule, ...]) -> list[Rule]:
    return [Rule(kind, rules=rules)] if rules else []


def one_of(options: Iterable[Any], of: t.DataType) -> Rule:
    """An option that the type cannot hold equals no value of it."""
    values = set()
    for option in options:
        with suppress(Misfit, ValueError, ArithmeticError):
            if of.is_numeric and isinstance(option, int | float | decimal.Decimal):
                same = _CLASSES[of.kind](option)
                option = same if same == option else None
            values.add(conform(option, of))
    ordered = sorted(values - {None}, key=repr if of.is_nested else None)
    return Rule("one_of", Literal(tuple(ordered), t.List(of)))


def _options(options: Any, of: t.DataType) -> Iterator[Rule]:
    if isinstance(options, range) and of.kind == "integer" and options and options[0] % options.step == 0:
        low, high = sorted((options[0], options[-1]))
        yield from (_rule("ge", low), _rule("le", high))
        yield from [_rule("multiple_of", abs(options.step))] * (abs(options.step) > 1)
    elif isinstance(options, str | bytes) or not isinstance(options, Iterable):
        raise _Unrunnable("in_", "its options are not a collection of values")
    else:
        yield one_of(options, of)


def _pattern(kind: str, pattern: str | re.Pattern[str]) -> Rule:
    if not isinstance(pattern, re.Pattern):
        return _rule(kind, pattern)
    flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
    return _rule(kind, f"(?{flags}){pattern.pattern}" if flags else pattern.pattern)


def _predicate(function: Any) -> Rule:
    if type(function).__module__ == "annotated_types" and type(function).__name__ == "Not":
        return Rule("not", rules=(_predicate(function.func),))
    if not (kind := next((kind for known, kind in _PREDICATES.items() if known is function), None)):
        raise _Unrunnable(name_of(function))
    return Rule(kind)


def _is_instance(hint: Any, of: t.DataType, wanted: Any) -> bool:
    """The contract's types settle this for every row at once."""
    own = get_origin(hint) or hint
    classes = (own, _CLASSES.get(of.kind))
    return any(
        isinstance(found, type) and found is not types.UnionType and issubclass(found, wanted) for found in classes
    )
