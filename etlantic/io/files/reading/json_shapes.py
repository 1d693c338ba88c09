"""JSON records that are shaped like those seen before, in any order of keys: their pattern, and Arrow's reading."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import attrs
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from etlantic.io.files.reading.json_pattern import STRING
from etlantic.io.files.text import inference
from etlantic.io.files.text.blocks import whole
from etlantic.io.files.text.plain import plain_pattern
from etlantic.io.names import fold
from etlantic.types import model as t
from etlantic.types.arrow import retyped, to_arrow_type

SPACE, SPACE_IN_A_LINE = r"[ \t\r\n]*", r"[ \t]*"
_SCALAR = rf"{STRING}|true|false|-?(?:0|[1-9]\d{{0,29}})(?:\.\d+)?(?:[eE][-+]?\d\d?)?"
_BARE_KEY = re.compile(r'(?!\$dtcs\Z)[^"\\\x00-\x1f\ud800-\udfff]*')
# The values that Arrow's cast to text spells just as they were written. A double keeps 15 digits.
_SPELLED_AGAIN: dict[t.DataType, str] = {
    t.Boolean: "true|false",
    t.Int64: r"0|-?[1-9]\d{0,17}",
    t.Float64: r"0|-?[1-9]\d{0,6}(?:\.\d{0,7}[1-9])?|-?0\.0{0,2}[1-9](?:\d{0,13}[1-9])?",
}
# Each level of nesting doubles a pattern.
_LONGEST = 200_000
# Each row of a map takes room for every key while it is read.
_MOST_MAP_KEYS = 100


class _NoShape(Exception):
    pass


class Shape(NamedTuple):
    pattern: str
    # What Arrow reads it as, under the keys that the file has.
    stored: pa.DataType


@attrs.frozen
class Shapes:
    space: str = SPACE
    # Whether a key that differs from a wanted name only in case or spacing stands for it. Then a record may have only
    # keys that were seen, so that whatever is to be said about a new one still is.
    folds_keys: bool = True
    # Whether a number or a boolean is read as its text where a string is wanted.
    spells_scalars: bool = False

    def inferring(self, seen: t.Struct) -> str | None:
        """The pattern of the records that add nothing to the types that were `seen`."""
        try:
            return self._unread(seen, keeps_type=True)
        except _NoShape:
            return None

    def reading(self, wanted: t.Struct, seen: t.Struct) -> Shape | None:
        try:
            return self._read(wanted, seen, is_record=True)
        except _NoShape:
            return None

    def _keys_for(self, wanted: Sequence[str], seen: Sequence[str]) -> list[str]:
        """The key that each name is read from."""
        if not self.folds_keys:
            return list(wanted)
        spellings = defaultdict(list)
        for key in seen:
            spellings[fold(key)].append(key)
        found = [spellings.get(fold(name), [name]) for name in wanted]
        if any(keys[1:] for keys in found) or len(set(map(fold, wanted))) < len(wanted):
            raise _NoShape
        return [key for (key,) in found]

    def _column(self, wanted: t.DataType, seen: t.DataType) -> Shape:
        """Arrow reads no maps, so one with few keys is read as a struct: in one order of keys, and without nulls."""
        if not isinstance(wanted, t.Map):
            return self._read(wanted, seen)
        known = dict(seen.fields) if isinstance(seen, t.Struct) else {}
        read = {key: self._read(wanted.value, of) for key, of in known.items() if _BARE_KEY.fullmatch(key)}
        if wanted.key is not t.String or wanted.value is t.Null or not 0 < len(read) <= _MOST_MAP_KEYS:
            raise _NoShape
        space = self.space
        members = [f'"{re.escape(key)}"{space}:{space}(?:{shape.pattern}){space}' for key, shape in read.items()]
        # Arrow refuses a comma that is missing or left over.
        pattern = "".join(f"(?:{member}(?:,{space})?)?" for member in members)
        return Shape(rf"\{{{space}{pattern}\}}", pa.struct([(key, shape.stored) for key, shape in read.items()]))

    def _read(self, wanted: t.DataType, seen: t.DataType, *, is_record: bool = False) -> Shape:
        if isinstance(wanted, t.Struct) and wanted.fields:
            known = dict(seen.fields) if isinstance(seen, t.Struct) else {}
            keys = self._keys_for(wanted.names, list(known))
            member = self._column if is_record else self._read
            read = {key: member(of, known.get(key, t.Null)) for key, of in zip(keys, wanted.children, strict=True)}
            known |= {} if self.folds_keys else dict.fromkeys(read, t.Null)
            members = ((key, read[key].pattern if key in read else self._unread(of)) for key, of in known.items())
            return Shape(self._object(members), pa.struct([(key, shape.stored) for key, shape in read.items()]))
        if isinstance(wanted, t.List):
            item = self._read(wanted.element, seen.element if isinstance(seen, t.List) else t.Null)
            return Shape(self._listed(r"\[", f"(?:{item.pattern}|null)", r"\]"), pa.list_(item.stored))
        if wanted is t.String and self.spells_scalars and seen in _SPELLED_AGAIN:
            return Shape(_SPELLED_AGAIN[seen], to_arrow_type(seen))
        if fixed := {"string": STRING, "boolean": "true|false", "null": "null"}.get(wanted.kind):
            return Shape(fixed, to_arrow_type(wanted))
        if (plain := plain_pattern(wanted)) is None:
            raise _NoShape
        if wanted.is_numeric:
            return Shape(plain, pa.float64() if isinstance(wanted, t.Float) else to_arrow_type(wanted))
        return Shape(f'"{plain}"', pa.string())

    def _unread(self, seen: t.DataType, *, keeps_type: bool = False) -> str:
        if isinstance(seen, t.Struct):
            return self._object((key, self._unread(of, keeps_type=keeps_type)) for key, of in seen.fields)
        if isinstance(seen, t.List):
            return self._listed(r"\[", f"(?:{self._unread(seen.element, keeps_type=keeps_type)}|null)", r"\]")
        if isinstance(seen, t.Map) and not keeps_type:
            member = f"{STRING}{self.space}:{self.space}(?:{self._unread(seen.value)}|null)"
            return self._listed(r"\{", member, r"\}")
        if not keeps_type or seen is t.String:
            return _SCALAR
        return "true|false" if seen is t.Boolean else inference.json_number_pattern(seen) or "null"

    def _object(self, members: Iterable[tuple[str, str]]) -> str:
        """Keys with values of one pattern share it, which keeps the states of a wide record few."""
        keys = defaultdict(list)
        for key, value in members:
            if _BARE_KEY.fullmatch(key):
                keys[value].append(re.escape(key))
        space = self.space
        forms = [f'"(?:{"|".join(names)})"{space}:{space}(?:{value}|null)' for value, names in keys.items()]
        return self._listed(r"\{", f"(?:{'|'.join(forms)})", r"\}") if forms else rf"\{{{space}\}}"

    def _listed(self, opening: str, item: str, closing: str) -> str:
        if len(item) > _LONGEST:
            raise _NoShape
        space = self.space
        return f"{opening}{space}(?:{item}{space}(?:,{space}{item}{space})*)?{closing}"


def read_columns(data: bytes, stored: pa.DataType, *, has_commas: bool = False) -> list[pa.Array] | None:
    """The members of records that have the shape, with a comma after each or none. None if one repeats a key."""
    schema = pa.schema([("records", pa.list_(stored))] if has_commas else stored)
    data = b"".join((b'{"records":[', data, b"null]}")) if has_commas else data
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(schema, newlines_in_values=True, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None
    columns = list(map(whole, table.columns))
    return list(columns[0].values[:-1].flatten()) if has_commas else columns


def typed(stored: pa.Array, wanted: t.DataType) -> pa.Array:
    """A column from `read_columns` as the type whose shape it has."""
    arrow = to_arrow_type(wanted)
    if stored.type == arrow:
        return stored
    if isinstance(wanted, t.Map):
        return _as_map(stored, wanted)
    return retyped(retyped(stored, _renamed(stored.type, wanted), pa.Array.view), arrow, pa.Array.cast)


def _as_map(stored: pa.StructArray, wanted: t.Map) -> pa.Array:
    """The entries of each row are its members that are not null."""
    members, rows = [typed(member, wanted.value) for member in stored.flatten()], len(stored)
    places = pc.indices_nonzero(pa.concat_arrays([member.is_valid() for member in members])).cast(pa.int64())
    key_of = pc.divide(places, max(rows, 1))
    # The sort is stable, so each row's keys stay in order.
    order = pc.sort_indices(pc.subtract(places, pc.multiply(key_of, rows)))
    keys = pa.array(stored.type.names, pa.string()).take(key_of.take(order))
    counts = reduce(pc.add, (member.is_valid().cast(pa.int32()) for member in members))
    ends = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum(counts)])
    values = pa.concat_arrays(members).take(places.take(order))
    return pa.MapArray.from_arrays(ends, keys, values, to_arrow_type(wanted), mask=stored.is_null())


def _renamed(stored: pa.DataType, wanted: t.DataType) -> pa.DataType:
    if isinstance(wanted, t.Struct):
        return pa.struct([(name, _renamed(stored[at].type, of)) for at, (name, of) in enumerate(wanted.fields)])
    return pa.list_(_renamed(stored.value_type, wanted.element)) if isinstance(wanted, t.List) else stored
