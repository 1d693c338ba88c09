"""What a column asks of its reader, in the words of an engine's `Abilities`."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from etlantic.io.files.tables import are_plain
from etlantic.types.arrow import extension_name, is_list

TEXT = frozenset({"string", "large_string", "string_view"})
# A column with one of these can hold a value that its type of ours cannot.
HAZARDS = TEXT | {
    "decimal128",
    "uint64",
    "map",
    "timestamp[ns]",
    "duration[ns]",
    "time64[ns]",
    "time64[us]",
    "time32[ms]",
}


def children(arrow: pa.DataType) -> list[pa.Field]:
    arrow = getattr(arrow, "storage_type", arrow)
    if pa.types.is_map(arrow):
        return [arrow.key_field, arrow.item_field]
    return [arrow.field(position) for position in range(arrow.num_fields)]


def type_traits(field: pa.Field) -> Iterator[str]:
    arrow = field.type
    if name := extension_name(field):
        yield f"extension {name}"
        arrow = getattr(arrow, "storage_type", arrow)
    if type(arrow) is pa.DataType:
        yield _family_or_unit(str(arrow))
        return
    if pa.types.is_dictionary(arrow):
        yield "dictionary" if str(arrow.value_type) in TEXT else "dictionary of other values"
        yield from type_traits(pa.field("", arrow.value_type))
    elif pa.types.is_timestamp(arrow):
        yield f"timestamp[{arrow.unit}]"
        if arrow.tz not in (None, "UTC"):
            yield "zone name" if "/" in arrow.tz else "zone offset"
    elif pa.types.is_struct(arrow):
        yield "struct" if are_plain(arrow.names) else "odd names"
    elif pa.types.is_decimal(arrow) and not 0 <= arrow.scale <= arrow.precision:
        yield "odd scale"
    else:
        yield _family_or_unit(str(arrow))
    for child in children(arrow):
        yield from type_traits(child)


def _family_or_unit(spelled: str) -> str:
    if spelled.startswith(("time", "date", "duration")):
        return spelled
    return spelled.partition("<")[0].partition("(")[0].partition("[")[0]


def leaves(arrow: pa.DataType, lists: int = 0, maps: int = 0) -> Iterator[tuple[int, int]]:
    """For each column that Parquet stores of this type, how many lists and maps it lies in."""
    arrow = getattr(arrow, "storage_type", arrow)
    if not arrow.num_fields:
        yield lists, maps
    for child in children(arrow):
        yield from leaves(child.type, lists + is_list(arrow), maps + pa.types.is_map(arrow))
