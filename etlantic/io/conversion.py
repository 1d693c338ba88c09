"""Any Arrow array in the one layout of our type, with every value checked.

Arrow's own cast is used only for flat values: it matches struct fields by name, and lacks many pairs of layouts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import repeat

import pyarrow as pa

from etlantic.errors import Code, EtlanticError
from etlantic.types import model as t
from etlantic.types.arrow import is_list, to_arrow_type

# Corrects the values of one leaf of a column before they are converted.
Repair = Callable[[pa.Array], pa.Array]

_DAY_MICROSECONDS = 86_400_000_000
# Our layout has 32-bit offsets.
_MAX_BYTES = 1 << 30
_FEW_ROWS = 10_000
_ALWAYS_VALID = ("boolean", "integer", "float", "date", "datetime")
_NO_REPAIRS: Iterator[Repair | None] = repeat(None)


class BadValue(Exception):
    """A value that its type cannot hold. The text describes it, and never quotes it."""

    code = Code.LOSSY_INPUT

    def error(self, place: str, column: str) -> EtlanticError:
        remedy = "Mend or round such values, or give a contract that leaves the column out"
        return EtlanticError(self.code, f"{place} has {self} in {column!r}. {remedy}.")


class _BadKey(BadValue):
    code = Code.BAD_MAP_KEY


def converted(column: pa.ChunkedArray, ours: t.DataType) -> pa.ChunkedArray:
    wanted = to_arrow_type(ours)
    if ours.kind in _ALWAYS_VALID and column.type == wanted:
        return column
    chunks = (column if column.type == wanted else in_small_chunks(column)).chunks
    return pa.chunked_array([exact(chunk, ours) for chunk in chunks], wanted)


def in_small_chunks(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.get_total_buffer_size() <= _MAX_BYTES:
        return column
    return pa.chunked_array([piece for chunk in column.chunks for piece in _halved(chunk)], column.type)


def _halved(array: pa.Array) -> Iterator[pa.Array]:
    if len(array) < 2 or array.get_total_buffer_size() <= _MAX_BYTES or array.nbytes <= _MAX_BYTES:
        yield array
        return
    for half in (array[: len(array) // 2], array[len(array) // 2 :]):
        yield from _halved(pa.concat_arrays([half]))


def exact(array: pa.Array, ours: t.DataType, repairs: Iterator[Repair | None] = _NO_REPAIRS) -> pa.Array:
    """`array` as `ours`, whose struct fields are matched by position. `repairs` has one item for each leaf."""
    array = _decoded(array)
    if ours.is_nested and not pa.types.is_null(array.type):
        return _struct(array, ours, repairs) if isinstance(ours, t.Struct) else _collection(array, ours, repairs)
    repair = next(repairs)
    try:
        return _flat(repair(array) if repair else array, ours)
    except pa.ArrowInvalid:
        what = "text that is not UTF-8, or is too long," if ours is t.String else f"a value that {ours} cannot hold"
        raise BadValue(what) from None


def _decoded(array: pa.Array) -> pa.Array:
    """The values that an extension type, a dictionary or runs stand for."""
    if isinstance(array, pa.ExtensionArray):
        is_flag = array.type.extension_name == "arrow.bool8"
        return array.storage.cast(pa.bool_()) if is_flag else _decoded(array.storage)
    if pa.types.is_dictionary(array.type):
        return _taken(array.dictionary, array.indices)
    if pa.types.is_run_end_encoded(array.type):
        import pyarrow.compute as pc

        runs = pa.RunEndEncodedArray.from_arrays(array.run_ends, pa.arange(0, len(array.values)))
        return _taken(array.values, pc.run_end_decode(runs.slice(array.offset, len(array))))
    return array


def _taken(values: pa.Array, positions: pa.Array) -> pa.Array:
    values = _decoded(values)
    if values.type in (pa.string_view(), pa.binary_view()):
        values = values.cast(pa.large_string() if values.type == pa.string_view() else pa.large_binary())
    return values.take(positions)


def _flat(array: pa.Array, ours: t.DataType) -> pa.Array:
    wanted = to_arrow_type(ours)
    if pa.types.is_null(array.type):
        return pa.nulls(len(array), wanted)
    if pa.types.is_interval(array.type):
        array = interval_duration(array.view(pa.binary(16)), pa.int32(), pa.duration("ns"))
    if array.type != wanted:
        array = array.cast(wanted)
    # Unlike a cast, this finds text that is not UTF-8, a time of 24:00:00, and a decimal with too many digits.
    if (ours is t.String and not _is_long_and_ascii(array)) or ours is t.Time or isinstance(ours, t.Decimal):
        array.validate(full=True)
    return array


def _is_long_and_ascii(text: pa.Array) -> bool:
    """Looking at all the bytes as one value is many times quicker than validating each."""
    if len(text) < _FEW_ROWS:
        return False
    import pyarrow.compute as pc

    _, offsets, data = text.buffers()
    ends = pa.Array.from_buffers(pa.int32(), len(text) + 1, [None, offsets], offset=text.offset)
    whole = pa.Array.from_buffers(pa.string(), 1, [None, ends.take([0, len(text)]).buffers()[1], data])
    return bool(pc.string_is_ascii(whole)[0].as_py())


def interval_duration(packed: pa.Array, count: pa.DataType, rest: pa.DataType) -> pa.Array:
    """Intervals whose bytes hold months and days, each as a `count`, and then a number of the unit of `rest`."""
    import pyarrow.compute as pc

    months, days = (pc.binary_slice(packed, at, at + 4).view(count).cast(pa.int64()) for at in (0, 4))
    if pc.any(pc.not_equal(months, 0)).as_py():
        raise BadValue("an interval of months, which have no fixed length,")
    tail = pc.binary_slice(packed, 8, packed.type.byte_width)
    tail = tail.view(pa.int64() if tail.type.byte_width == 8 else count).cast(pa.int64()).view(rest)
    whole_days = pc.multiply_checked(days, _DAY_MICROSECONDS).view(pa.duration("us"))
    return pc.add_checked(whole_days, tail.cast(whole_days.type))


def _struct(array: pa.Array, ours: t.Struct, repairs: Iterator[Repair | None]) -> pa.Array:
    wanted = to_arrow_type(ours)
    mask = array.is_null() if array.null_count else None
    if not ours.fields:
        return pa.Array.from_buffers(wanted, len(array), [array.is_valid().buffers()[1]], children=[])
    children = [_decoded(array.field(position)) for position in range(len(ours.fields))]
    # What lies under a null struct is no value, and must not be checked.
    children = pa.StructArray.from_arrays(children, list(ours.names), mask=mask).flatten()
    fields = [exact(child, kind, repairs) for child, kind in zip(children, ours.children, strict=True)]
    return pa.StructArray.from_arrays(fields, fields=list(wanted), mask=mask)


def _collection(array: pa.Array, ours: t.DataType, repairs: Iterator[Repair | None]) -> pa.Array:
    import pyarrow.compute as pc

    array, wanted = _as_list(array), to_arrow_type(ours)
    ends = pc.cumulative_sum_checked(pc.list_value_length(array).cast(pa.int32()).fill_null(0))
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), ends])
    mask = array.is_null() if array.null_count else None
    if isinstance(ours, t.List):
        return pa.ListArray.from_arrays(offsets, exact(array.flatten(), ours.element, repairs), wanted, mask=mask)
    keys, items = map(exact, array.flatten().flatten(), ours.children, repeat(repairs))
    if keys.null_count:
        raise _BadKey("a map with a null key")
    if pc.any(pc.greater(pc.list_value_length(array), 1)).as_py():
        _refuse_repeated_keys(pa.ListArray.from_arrays(offsets, keys))
    return pa.MapArray.from_arrays(offsets, keys, items, wanted, mask=mask)


def leaf_values(array: pa.Array) -> Iterator[pa.Array]:
    array = _decoded(array)
    if not array.type.num_fields:
        yield array
        return
    for child in array.flatten() if pa.types.is_struct(array.type) else [_as_list(array).flatten()]:
        yield from leaf_values(child)


def _as_list(array: pa.Array) -> pa.Array:
    """A map is laid out as a list of its entries."""
    if is_list(array.type):
        return array
    entries = pa.list_(array.values.type)
    return pa.Array.from_buffers(entries, len(array), array.buffers()[:2], offset=array.offset, children=[array.values])


def _refuse_repeated_keys(keys: pa.ListArray) -> None:
    import pyarrow.compute as pc

    values = keys.values
    if pa.types.is_floating(values.type):
        # Both zeros are one key.
        values = pc.add(values, 0.0)
    elif pa.types.is_nested(values.type):
        values = pa.array(map(repr, values.to_pylist()), pa.large_string())
    codes = values.dictionary_encode()
    pairs = pc.add(pc.multiply(keys.value_parent_indices(), len(codes.dictionary)), codes.indices)
    if len(pairs.unique()) < len(values):
        raise _BadKey("a map with a repeated key")
