"""Columns and their identity."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from etlantic.ir.expressions import ColumnId, Expr, FieldRef
from etlantic.ir.nodes import plan_node
from etlantic.ir.state_rules import NO_STATES
from etlantic.types.model import DataType


@plan_node(repr=False, unsafe_hash=True)
class Field:
    """One column of a relation. Its `id` survives pass-through; its name is only what the user sees."""

    name: str
    type: DataType
    nullable: bool = True
    # Which of "missing" and "invalid" the column may hold.
    states: frozenset[str] = NO_STATES
    id: ColumnId = attrs.field(factory=ColumnId, eq=False)
    qualifier: str | None = attrs.field(default=None, eq=False)
    # Ids that `frame["x"]` may still hold for this column after an alias or a self-join replaced them.
    former_ids: tuple[ColumnId, ...] = attrs.field(default=(), eq=False)
    # Inside a SQL query, one side's key after a join with USING. Only a qualified name reaches it.
    is_hidden: bool = attrs.field(default=False, eq=False)
    # For a table's `char(n)` column: the length that its values are padded to, as is what they are compared with.
    width: int | None = attrs.field(default=None, eq=False)

    @classmethod
    def of(cls, name: str, value: Expr) -> Field:
        """A new column that holds `value`."""
        return cls(
            name, value.type, value.nullable, value.states, width=value.width if type(value) is FieldRef else None
        )

    @property
    def ref(self) -> FieldRef:
        return FieldRef(self.id, self.type, self.nullable, self.states, self.width)

    def with_nullable(self, nullable: bool) -> Field:
        if nullable == self.nullable:
            return self
        return Field(
            self.name,
            self.type,
            nullable,
            self.states,
            self.id,
            self.qualifier,
            self.former_ids,
            self.is_hidden,
            self.width,
        )

    def __repr__(self) -> str:
        states = "".join(f", may be {state}" for state in sorted(self.states))
        return f"{self.name}: {self.type!s}{'' if self.nullable else ' not null'}{states}"


class Schema:
    """Ordered fields. Names may repeat, as after a join; ids do not."""

    __slots__ = ("_by_name", "fields", "shapes")

    def __init__(self, fields: Iterable[Field] = ()) -> None:
        self.fields = tuple(fields)
        self._by_name: dict[str, tuple[int, ...]] | None = None
        # What `analysis.shapes` has worked out for the columns, once Spark's schema has been asked for.
        self.shapes: Mapping[ColumnId, Any] | None = None

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def positions(self, name: str) -> tuple[int, ...]:
        """Where the fields are whose name equals `name` but for case."""
        return self._index().get(name.lower(), ())

    def assigned(self, replaced: dict[int, Field], added: Iterable[Field]) -> Schema:
        """A copy with fields replaced by position and others appended, without visiting each field in Python."""
        fields, index = list(self.fields), dict(self._index())
        for position, field in replaced.items():
            assert field.name.lower() == fields[position].name.lower()
            fields[position] = field
        for field in added:
            key = field.name.lower()
            index[key] = (*index.get(key, ()), len(fields))
            fields.append(field)
        schema = Schema(fields)
        schema._by_name = index
        return schema

    def _index(self) -> dict[str, tuple[int, ...]]:
        if self._by_name is None:
            index: dict[str, tuple[int, ...]] = {}
            for position, field in enumerate(self.fields):
                key = field.name.lower()
                index[key] = (*index.get(key, ()), position)
            self._by_name = index
        return self._by_name

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: int | str) -> Field:
        if isinstance(key, int):
            return self.fields[key]
        for position in self.positions(key):
            if self.fields[position].name == key:
                return self.fields[position]
        raise KeyError(key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self.fields == other.fields

    def __hash__(self) -> int:
        return hash((len(self.fields), self.fields[:8]))

    def __repr__(self) -> str:
        return f"Schema({', '.join(map(repr, self.fields))})"
