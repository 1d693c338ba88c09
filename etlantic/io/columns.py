"""Which columns an input may lack, and which others it may have. Every format follows these rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs

from etlantic.analysis.outside import has_others, lacks, outside_type, tracks_absence
from etlantic.errors import Code, EtlanticError
from etlantic.io.names import fold, like_name
from etlantic.ir.provenance import REJECT_COLUMNS
from etlantic.ir.rules import NO_TERMS, Terms
from etlantic.ir.schema import Field, Schema
from etlantic.ir.state_rules import ONLY_MISSING
from etlantic.ir.states import state_column
from etlantic.types import model as t
from etlantic.types.states import Invalid, Missing, tag_of
from etlantic.types.values import Misfit

# The kinds of type that each kind of JSON value may have. Any other value is a number with a fraction.
_READ_STRICTLY_AS: dict[type, tuple[str, ...]] = {
    bool: ("boolean",),
    int: ("integer", "float", "decimal"),
    str: ("string", "binary", "decimal", "date", "time", "datetime", "duration"),
    list: ("list",),
    dict: ("map", "object"),
}


@attrs.frozen
class ColumnRules:
    # The Python value of each field that has a default, for an absent column or key.
    defaults: Mapping[str, Any] = attrs.field(factory=dict)
    forbids_others: bool = False
    # For a column with aliases, defaults or `extra="forbid"` inside it: what each of its Python values goes through.
    nested: Mapping[str, Callable[[Any], Any]] = attrs.field(factory=dict)
    # The contract's own field behind each name that the data may have.
    origins: Mapping[str, tuple[Field, Terms]] = attrs.field(factory=dict)
    # For a column that is strict, or has such a part: what raises `Misfit` for a JSON value of another kind.
    strict: Mapping[str, Callable[[Any], None]] = attrs.field(factory=dict)
    # Is told of a file that holds rejected rows.
    note_rejects: Callable[[], object] = attrs.field(default=object, eq=False)

    def own_name(self, name: str) -> str:
        return self.origins[name][0].name if name in self.origins else name

    def in_order(self, names: Iterable[str]) -> list[str]:
        """One name for each field, for data that goes by position."""
        return [name for name in names if name not in self.origins or name not in self.origins[name][1].aliases[1:]]

    def check(self, place: str, contract: Iterable[Field], absent: Sequence[Field], unused: Sequence[str]) -> None:
        """For one whole file or table: `absent` are the fields that it lacks, `unused` its columns that fit none."""
        known = {state_column(field.name) for field in contract}
        # Rejected rows are fed back with these.
        if {*REJECT_COLUMNS} <= {*unused}:
            known.update(REJECT_COLUMNS)
            self.note_rejects()
        unused = [name for name in unused if name not in known]
        lacking = {field.name for field in absent}
        for field in absent:
            own, terms = self.origins.get(field.name, (field, NO_TERMS))
            if not lacking.issuperset(terms.aliases):
                continue
            has_default = bool(terms.default) if terms else field.name in self.defaults
            has_fallback = has_default or "missing" in own.states
            other = like_name(field.name, unused)
            if other is not None and (not has_fallback or fold(other) == fold(field.name)):
                message = f"{place} has no column {field.name!r}. Did you mean {other!r}? Rename it, or the field."
                raise EtlanticError(Code.BAD_INPUT, message)
            if terms.has_computed_default or (terms.aliases and not (has_fallback or own.nullable)):
                raise lacks(place, own.name, terms)
        if self.forbids_others and unused:
            raise has_others(place, len(unused))


def outside_view(contract: Schema, terms: Terms, subject: str) -> tuple[Schema, ColumnRules]:
    """What a source is asked for: each field under its first name, and then under any others that it may have."""
    first: list[Field] = []
    others: list[Field] = []
    defaults, nested, origins, strict = {}, {}, {}, {}
    for field, said in terms.of_fields(contract):
        names, tracked = said.names(field.name), tracks_absence(field, said)
        states = field.states | ONLY_MISSING if tracked else field.states
        for position, name in enumerate(names):
            outside = Field(name, outside_type(field.type, said), field.nullable or len(names) > 1, states)
            (others if position else first).append(outside)
            origins[name] = field, said
            if not tracked and (said.default or len(names) > 1):
                defaults[name] = said.default and said.default.value
            if said.shapes_members:
                nested[name] = partial(completed, field.type, said, f"{subject}, column {name!r},")
            if said.has_strict_values:
                strict[name] = partial(_check_strictly, field.type, said)
    return Schema([*first, *others]), ColumnRules(defaults, terms.forbids_others, nested, origins, strict)


def _check_strictly(of: t.DataType, terms: Terms, value: Any) -> None:
    """Holds a parsed JSON value to the kinds that Pydantic's strict mode takes."""
    if value is None:
        return
    if terms.is_strict and of.kind not in _READ_STRICTLY_AS.get(type(value), ("float", "decimal")):
        raise Misfit(f"it is another kind of JSON value than {of}, against strict=True")
    for position, (part, child) in enumerate(zip(terms.parts, of.children, strict=False)):
        items: Iterable[Any] = ()
        if isinstance(of, t.Struct) and isinstance(value, dict):
            names = set(map(fold, part.names(of.names[position])))
            items = (item for key, item in value.items() if fold(key) in names)
        elif isinstance(of, t.Map) and isinstance(value, dict) and position:
            items = value.values()
        elif isinstance(of, t.List) and isinstance(value, list):
            items = value
        for item in items if part.has_strict_values else ():
            _check_strictly(child, part, item)


def completed(of: t.DataType, terms: Terms, place: str, value: Any) -> Any:
    """A Python value with every member of every record in it, each under its first name."""
    if not terms.shapes_members or value is None or isinstance(value, Missing | Invalid) or tag_of(value):
        return value
    if isinstance(of, t.Struct):
        return _completed_record(of, terms, place, value)
    last = partial(completed, of.children[-1], terms.parts[-1], place)
    if isinstance(of, t.Map) and isinstance(value, Mapping):
        return {key: last(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if isinstance(of, t.List):
        return list(map(last, value))
    return [(pair[0], last(pair[1])) if isinstance(pair, list | tuple) and len(pair) == 2 else pair for pair in value]


def _completed_record(of: t.Struct, terms: Terms, place: str, value: Any) -> Any:
    names = [terms.part(position).names(name) for position, name in enumerate(of.names)]
    if isinstance(value, list | tuple) and len(value) == len(names):
        value = {aliases[0]: item for aliases, item in zip(names, value, strict=True)}
    elif not isinstance(value, Mapping):
        if not all(hasattr(value, name) for name in of.names):
            return value
        value = {aliases[0]: getattr(value, name) for aliases, name in zip(names, of.names, strict=True)}
    if terms.forbids_others and (unused := set(value).difference(*names)):
        raise has_others(place, len(unused))
    record = {}
    for position, (aliases, (name, child)) in enumerate(zip(names, of.fields, strict=True)):
        said, present = terms.part(position), [alias for alias in aliases if alias in value]
        if not present and (said.has_computed_default or (name in value and not said.default)):
            raise lacks(place, name, said)
        fallback = said.default and said.default.value
        record[aliases[0]] = completed(child, said, place, value[present[0]]) if present else fallback
    return record
