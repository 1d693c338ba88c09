"""JSON records that are shaped like those seen before, in any order of keys: their pattern, and Arrow's reading."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs
import pyarrow as pa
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
# Each level of nesting doubles a pattern.
_LONGEST = 200_000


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

    def inferring(self, seen: t.Struct) -> str | None:
        """The pattern of the records that add nothing to the types that were `seen`."""
        try:
            return self._unread(seen, keeps_type=True)
        except _NoShape:
            return None

    def reading(self, wanted: t.Struct, seen: t.Struct) -> Shape | None:
        try:
            return self._read(wanted, seen)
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

    def _read(self, wanted: t.DataType, seen: t.DataType) -> Shape:
        if isinstance(wanted, t.Struct) and wanted.fields:
            known = dict(seen.fields) if isinstance(seen, t.Struct) else {}
            keys = self._keys_for(wanted.names, list(known))
            read = {key: self._read(of, known.get(key, t.Null)) for key, of in zip(keys, wanted.children, strict=True)}
            known |= {} if self.folds_keys else dict.fromkeys(read, t.Null)
            members = ((key, read[key].pattern if key in read else self._unread(of)) for key, of in known.items())
            return Shape(self._object(members), pa.struct([(key, shape.stored) for key, shape in read.items()]))
        if isinstance(wanted, t.List):
            item = self._read(wanted.element, seen.element if isinstance(seen, t.List) else t.Null)
            return Shape(self._listed(r"\[", f"(?:{item.pattern}|null)", r"\]"), pa.list_(item.stored))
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
    return retyped(retyped(stored, _renamed(stored.type, wanted), pa.Array.view), arrow, pa.Array.cast)


def _renamed(stored: pa.DataType, wanted: t.DataType) -> pa.DataType:
    if isinstance(wanted, t.Struct):
        return pa.struct([(name, _renamed(stored[at].type, of)) for at, (name, of) in enumerate(wanted.fields)])
    return pa.list_(_renamed(stored.value_type, wanted.element)) if isinstance(wanted, t.List) else stored
