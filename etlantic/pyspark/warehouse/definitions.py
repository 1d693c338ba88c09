"""What a catalogue knows about a database, a table or a view. None of it belongs to one session."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping, Sequence

import attrs

from etlantic.analysis.shapes.model import declared_shape
from etlantic.errors import Code, EtlanticError
from etlantic.facade.stored_schemas import has_metadata
from etlantic.ir.schema import Field
from etlantic.types.model import DataType
from etlantic.types.parsing import parse_type
from etlantic.types.spark import StructField, to_spark_type

HIVE_TEXT, DELTA = "textfile", "delta"
# The `key=value` folders of one partition.
Partition = tuple[str, ...]


@attrs.frozen
class DatabaseDefinition:
    # None for its usual place in the warehouse.
    location: str | None = None
    comment: str = ""
    properties: Mapping[str, str] = attrs.field(factory=dict)


@attrs.frozen
class TableColumn:
    name: str
    type: DataType
    nullable: bool = True
    comment: str | None = None
    # SQL text.
    default: str | None = None
    # For a VARCHAR or a CHAR, of which the second is padded with spaces to that length.
    max_length: int | None = None
    is_padded: bool = False
    # For a column that came with metadata: its `StructField`, as JSON.
    described: str | None = None

    @property
    def reported(self) -> StructField:
        field = (
            StructField.fromJson(json.loads(self.described))
            if self.described
            else StructField("", to_spark_type(self.type))
        )
        metadata = {key: value for key, value in field.metadata.items() if key != "comment"}
        comment = {} if self.comment is None else {"comment": self.comment}
        return StructField(self.name, field.dataType, True, metadata | comment)

    @classmethod
    def of(cls, field: StructField) -> TableColumn:
        described = field.json() if has_metadata(declared_shape(field.dataType, True, field.metadata)) else None
        return cls(field.name, parse_type(field.dataType), comment=field.metadata.get("comment"), described=described)

    @property
    def field(self) -> Field:
        return Field(self.name, self.type, width=self.max_length if self.is_padded else None)


@attrs.frozen(kw_only=True)
class TableDefinition:
    columns: Sequence[TableColumn] = ()
    format: str = "parquet"
    # Whether it was declared in Hive's terms, as with STORED AS.
    is_hive: bool = False
    # Those of the reader and the writer.
    options: Mapping[str, str] = attrs.field(factory=dict)
    # Only an external table has one of its own.
    location: str | None = None
    partitioned_by: Sequence[str] = ()
    # As in Spark, a folder that is not listed here is no part of the table.
    partitions: frozenset[Partition] = frozenset()
    bucket_count: int = 0
    bucketed_by: Sequence[str] = ()
    sorted_by: Sequence[str] = ()
    comment: str | None = None
    properties: Mapping[str, str] = attrs.field(factory=dict)
    created_at: float = attrs.field(factory=time.time)

    @property
    def storage(self) -> tuple[str, Mapping[str, str]]:
        """The format and options for the reader and the writer."""
        return ("text", {}) if self.format == HIVE_TEXT else (self.format, self.options)

    @property
    def partition_columns(self) -> Sequence[TableColumn]:
        return [column for key in self.partitioned_by for column in self.columns if column.name == key]


@attrs.frozen(kw_only=True)
class ViewDefinition:
    text: str
    # The database in which its query finds names.
    database: str
    # Names with comments, if the view lists its columns.
    columns: Sequence[tuple[str, str | None]] = ()
    # The settings that it was made under.
    settings: Mapping[str, str] = attrs.field(factory=dict)
    comment: str | None = None
    properties: Mapping[str, str] = attrs.field(factory=dict)
    created_at: float = attrs.field(factory=time.time)


def storable(name: str) -> str:
    """The name of a table or database becomes that of a folder, so it can hold nothing that leads elsewhere."""
    if not re.fullmatch(r"\w{1,250}", name, re.ASCII):
        raise EtlanticError(
            Code.BAD_ARGUMENT, f"{name[:200]!r} cannot name a table or database. Use letters, digits and `_`."
        )
    return name


def require_distinct_names(names: Sequence[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name.lower() in seen:
            raise EtlanticError(Code.DUPLICATE_COLUMN, f"The column {name[:200]!r} is there twice. Rename one.")
        seen.add(name.lower())
