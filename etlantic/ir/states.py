"""How a table holds missing and invalid: `age` is null there, and a string column `age$dtcs` says which it is."""

from __future__ import annotations

import attrs

from etlantic.ir.schema import Field, Schema
from etlantic.ir.state_rules import BOTH_STATES
from etlantic.types.model import Null, String
from etlantic.types.states import MISSING_TAG, invalid_tag

__all__ = ["MISSING_TAG", "flattened", "folded", "invalid_tag", "state_column", "state_positions"]

_SUFFIX = "$dtcs"


def state_column(name: str) -> str:
    return name + _SUFFIX


def flattened(schema: Schema) -> Schema:
    """`schema` as a table holds it: a column that has states is followed by its state column."""
    if not any(field.states for field in schema):
        return schema
    fields = []
    for field in schema:
        if field.states:
            fields += [Field(field.name, field.type), Field(state_column(field.name), String)]
        else:
            fields.append(field)
    return Schema(fields)


def state_positions(table: Schema) -> dict[int, int]:
    """For each column of a table that has a state column, where that is."""
    found: dict[int, int] = {}
    for position, field in enumerate(table):
        if field.name.endswith(_SUFFIX) and field.type in (String, Null):
            name = field.name.removesuffix(_SUFFIX)
            owners = [at for at in table.positions(name) if table[at].name == name and at not in found]
            if owners and not name.endswith(_SUFFIX):
                found[position - 1 if position - 1 in owners else owners[0]] = position
    return found


def folded(table: Schema) -> Schema:
    """A table's columns as a plan sees them, with the same ids. One that has a state column may hold both states."""
    if not (positions := state_positions(table)):
        return table
    hidden = set(positions.values())
    return Schema(
        attrs.evolve(field, states=BOTH_STATES, nullable=True) if position in positions else field
        for position, field in enumerate(table)
        if position not in hidden
    )
