"""What a contract says beyond its types, as data. `analysis.rules` turns it into catalogue calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from etlantic.ir.expressions import Literal
from etlantic.ir.schema import Field

BOUNDS = ("gt", "ge", "lt", "le")
# `pattern` searches in the syntax of Rust's regex crate, as Pydantic does. The others are the functions of `re`.
PATTERNS = ("pattern", "re_search", "re_match", "re_fullmatch")
COUNTS = ("min_length", "max_length", "max_digits", "decimal_places", "flags")
WITH_VALUE = ("one_of", "multiple_of", *BOUNDS, *PATTERNS, *COUNTS)
WITHOUT_VALUE = ("finite", "nan", "infinite", "past", "future", "ascii", "lowercase", "uppercase", "digits", "uuid")
WITH_RULES = ("all_of", "any_of", "not", "items", "keys", "values")


@attrs.frozen
class Rule:
    """A condition on one value. Null passes all but `NOT_NULL`."""

    kind: str
    value: Literal | None = None
    rules: tuple[Rule, ...] = ()

    def __str__(self) -> str:
        if self.value is not None:
            return f"{self.kind}={constant_text(self.value.value)}"
        return f"{self.kind}({', '.join(map(str, self.rules))})" if self.kind in WITH_RULES else self.kind


# For a list's item, a map's value or a struct's member. Whether a whole column may be null is in its schema.
NOT_NULL = Rule("not_null")
# Text that spells a UUID. Unlike any other rule, it also settles the spelling.
UUID = Rule("uuid")


def _unless_empty(parts: Sequence[Terms]) -> tuple[Terms, ...]:
    return tuple(parts) if any(parts) else ()


@attrs.frozen
class Terms:
    """What is said of a whole contract, of one of its fields, or of a part of a field's value."""

    rules: tuple[Rule, ...] = ()
    # The names that the data may have for a field, best first. Without any, it has the field's own.
    aliases: tuple[str, ...] = ()
    default: Literal | None = None
    # Whether the default is Python code, so that the data must not lack the field.
    has_computed_default: bool = False
    forbids_others: bool = False
    # One for each field of a contract, or each child of a nested type; none if all would be empty.
    parts: tuple[Terms, ...] = attrs.field(default=(), converter=_unless_empty)
    # Whether JSON must have the value as its own kind, so that "1" is no number. Typed data is always held to that.
    is_strict: bool = False

    def __bool__(self) -> bool:
        said = self.rules or self.aliases or self.default or self.parts
        return bool(said or self.has_computed_default or self.forbids_others or self.is_strict)

    def part(self, position: int) -> Terms:
        return self.parts[position] if self.parts else NO_TERMS

    def of_fields(self, fields: Iterable[Field]) -> Iterator[tuple[Field, Terms]]:
        return ((field, self.part(position)) for position, field in enumerate(fields))

    def names(self, own: str) -> tuple[str, ...]:
        return self.aliases or (own,)

    @property
    def shapes_members(self) -> bool:
        """Whether some part of the value has aliases or defaults, is strict, or forbids other members."""
        return self.forbids_others or any(
            part.aliases or part.default or part.has_computed_default or part.is_strict or part.shapes_members
            for part in self.parts
        )

    @property
    def has_strict_values(self) -> bool:
        return self.is_strict or any(part.has_strict_values for part in self.parts)

    @property
    def has_uuids(self) -> bool:
        return UUID in self.rules or any(part.has_uuids for part in self.parts)

    def only_rules(self) -> Terms:
        return Terms(self.rules, parts=[part.only_rules() for part in self.parts])

    def without_null_rules(self) -> Terms:
        rules = tuple(rule for rule in self.rules if rule != NOT_NULL)
        return attrs.evolve(self, rules=rules, parts=[part.without_null_rules() for part in self.parts])


NO_TERMS = Terms()


def constant_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(constant_text, value))}]"
    return "null" if value is None else repr(value) if isinstance(value, str) else str(value)
