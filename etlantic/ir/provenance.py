"""Where a row came from, as further columns of an input. A plan has only those that it uses, after the contract's."""

from __future__ import annotations

from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t

_PREFIX = "$input:"
URI, FILE, LINE, CELL = (_PREFIX + name for name in ("uri", "file", "line", "cell:"))
# The reason, in the step that picks out the rejected rows.
REJECTED = "$rejected"
# What rejected rows have beside their cells.
REJECT_COLUMNS = ("reject_reason", "reject_file", "reject_line")


def provenance_field(name: str) -> Field:
    return Field(name, t.Int64 if name == LINE else t.String, nullable=name != URI)


def provenance_of(schema: Schema) -> list[str]:
    return [name for name in schema.names if name.startswith(_PREFIX)]


def without_provenance(schema: Schema) -> Schema:
    own = [field for field in schema if not field.name.startswith(_PREFIX)]
    return schema if len(own) == len(schema) else Schema(own)
