"""JSON read by Spark's rules and options. Dates stay text, for the plan to parse."""

from __future__ import annotations

import base64
import decimal
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import EtlanticError
from etlantic.io.files.reading.json_shapes import SPACE_IN_A_LINE, Shapes, read_columns, typed
from etlantic.io.files.reading.reader import Reader
from etlantic.io.files.reading.spark_lines import (
    IS_FROM_STRINGS,
    as_texts,
    bare_lines,
    lines_of,
    lines_of_block,
    marks,
    mixed_piece,
    pieces_of,
    split_lines,
)
from etlantic.io.files.reading.text_file import grouped
from etlantic.io.files.text import inference
from etlantic.io.files.text.cells import JsonFraction, as_json
from etlantic.io.files.text.encoding import whole_lines
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t
from etlantic.types.values import EXACT, Misfit, conform

# Past this length, each record of a document is not given the whole document as its text.
_SHARED_TEXT = 1 << 16
# Each group is named after the option that allows it.
_TOKEN = re.compile(
    r"""(?s)"(?:[^"\\]|\\.)*+"|(?P<allowSingleQuotes>'(?:[^'\\]|\\.)*+')"""
    r"|(?P<allowComments>/\*.*?(?:\*/|\Z)|//[^\n]*)|(?P<allowUnquotedFieldNames>[\w$@#*+-]++(?=\s*:))"
    r"|(?P<allowNumericLeadingZeros>0+(?=[0-9]))|[\w.$@#*+]++"
)
# Among the misfits of a record, it says that an object or array was read as a string.
_NEEDS_TEXT = object()
_ANY_ESCAPE = "allowBackslashEscapingAnyCharacter"
_SHAPES = Shapes(SPACE_IN_A_LINE, folds_keys=False, spells_scalars=True)
_SCALARS: dict[type, t.DataType] = {bool: t.Boolean, int: t.Int64, JsonFraction: t.Float64}
_SHAPES_ALONE = inference.Typing(
    lambda value: _SCALARS.get(type(value), t.String),
    lambda kinds: t.Float64 if all(kind.is_numeric for kind in kinds) else t.String,
    is_ours=False,
)
# So many lines of each block show what its others are likely to hold.
FIRST_LINES = 200


class _Object(dict[str, Any]):
    text: str


class _Array(list[Any]):
    text: str


@cache
def _decoder(is_strict: bool, keeps_text: bool) -> json.JSONDecoder:
    """Of a key that an object has twice, Spark takes the last value. Keeping the text needs Python's slower scanner."""

    def with_text(parse: Any, kind: Any) -> Any:
        def parse_and_keep(place: tuple[str, int], *others: Any) -> tuple[Any, int]:
            value, end = parse(place, *others)
            (kept := kind(value)).text = place[0][place[1] - 1 : end]
            return kept, end

        return parse_and_keep

    decoder: Any = json.JSONDecoder(parse_float=JsonFraction, parse_constant=JsonFraction, strict=is_strict)
    if keeps_text:
        decoder.parse_object = with_text(decoder.parse_object, _Object)
        decoder.parse_array = with_text(decoder.parse_array, _Array)
        decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder  # type: ignore[no-any-return]


@attrs.frozen
class JsonRules:
    encoding: str
    multi_line: bool
    line_end: str | None
    # The names of the `allow...` options that are on.
    allowed: frozenset[str]
    # Whether an object that is read as a string stays as it was written. Spark can do that only with a file.
    is_verbatim: bool

    def texts(self, path: str) -> Iterator[str]:
        whole = ["".join(lines_of(path, self.encoding))] if self.multi_line else None
        return filter(str.strip, whole or bare_lines(path, self.encoding, self.line_end))

    @property
    def has_usual_lines(self) -> bool:
        return not self.multi_line and self.line_end is None

    def telling_texts(self, path: str, settings: Mapping[str, Any]) -> Iterator[str]:
        """The `texts`, but for lines that show no other types than those at the start of their block."""
        if not self.has_usual_lines:
            yield from self.texts(path)
            return
        for block in whole_lines(path, self.encoding):
            lines = split_lines(block)
            seen = None if lines is None else self.seen_in(lines, _typing(settings))
            if seen is None or lines is None or not (pattern := _SHAPES.inferring(seen)):
                yield from filter(str.strip, lines_of_block(block))
                continue
            rest = lines[FIRST_LINES:]
            telling = pa.concat_arrays([lines[:FIRST_LINES], rest.filter(pc.invert(_having(rest, pattern)))])
            yield from filter(str.strip, as_texts(telling).to_pylist())

    def seen_in(self, lines: pa.Array, typing: inference.Typing) -> t.Struct | None:
        texts = filter(str.strip, as_texts(lines[:FIRST_LINES]).to_pylist())
        try:
            records = [record for text in texts for record, _ in self.records(text) if record]
            seen = inference.type_of_groups([records], "", typing)
        except EtlanticError:
            return None
        return seen if inference.has_few_keys(seen) else None

    def records(self, text: str, *, keeps_text: bool = False) -> Iterator[tuple[dict[str, Any] | None, str]]:
        """Each object with the text it came from; None where that text is not objects."""
        value = self._parsed(text, _decoder("allowUnquotedControlChars" not in self.allowed, keeps_text))
        records = value if isinstance(value, list) and all(isinstance(item, dict) for item in value) else [value]
        is_shared = len(records) == 1 or len(text) <= _SHARED_TEXT
        for record in records:
            yield record if isinstance(record, dict) else None, text if is_shared else as_json(record)

    def _parsed(self, text: str, decoder: json.JSONDecoder) -> Any:
        for attempt in range(2):
            try:
                return decoder.raw_decode((_TOKEN.sub(self._standard, text) if attempt else text).strip())[0]
            except (ValueError, RecursionError):
                continue
        return None

    def _standard(self, token: re.Match[str]) -> str:
        """The token as plain JSON, if an option allows it."""
        text, option = token[0], token.lastgroup
        if option is not None and option not in self.allowed:
            return text
        if text[0] in "\"'":
            return '"' + re.sub(r'(?s)\\.|"', self._standard_escape, text[1:-1]) + '"'
        return {"allowComments": " ", "allowUnquotedFieldNames": f'"{text}"', None: text}.get(option, "")

    def _standard_escape(self, found: re.Match[str]) -> str:
        sign = found[0][-1]
        if sign in '"\\/bfnrtu':
            return "\\" + sign
        is_allowed = _ANY_ESCAPE in self.allowed or (sign == "'" and "allowSingleQuotes" in self.allowed)
        return json.dumps(sign)[1:-1] if is_allowed else found[0]


def rules_of(settings: Mapping[str, Any]) -> JsonRules:
    allowed = frozenset(name for name, value in settings.items() if name.startswith("allow") and value is True)
    return JsonRules(
        settings["encoding"], settings["multiLine"], settings["lineSep"], allowed, IS_FROM_STRINGS not in settings
    )


def infer_json(records: Iterable[tuple[dict[str, Any], str]], settings: Mapping[str, Any]) -> t.Struct:
    groups = ([record for record, _ in group] for group in grouped(records, lambda pair: len(pair[1])))
    found = inference.type_of_groups(groups, "The JSON input", _typing(settings))
    settled = _settled(found, settings["dropFieldIfAllNull"])
    return settled if isinstance(settled, t.Struct) else t.Struct(())


def _typing(settings: Mapping[str, Any]) -> inference.Typing:
    return inference.Typing(partial(_scalar, settings=settings), _common, is_ours=False)


def _having(lines: pa.Array, pattern: str) -> pa.Array:
    try:
        return pc.match_substring_regex(lines, rf"\A{pattern}[ \t]*\r?\z")
    except pa.ArrowInvalid:
        # The pattern is too large to compile.
        return pa.repeat(False, len(lines))


def _scalar(value: Any, settings: Mapping[str, Any]) -> t.DataType:
    if value == "":
        return t.Null
    if settings["primitivesAsString"]:
        return t.String
    if type(value) is int:
        digits = len(str(abs(value)))
        return t.Int64 if t.Int64.min <= value <= t.Int64.max else t.Decimal(digits) if digits <= 38 else t.Float64
    if settings["prefersDecimal"] and isinstance(value, str) and (exact := _decimal_type(value)):
        return exact
    return t.Boolean if isinstance(value, bool) else t.Float64 if isinstance(value, JsonFraction) else t.String


def _decimal_type(text: str) -> t.DataType | None:
    if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?", text):
        return None
    _, digits, exponent = decimal.Decimal(text).as_tuple()
    precision = max(len(digits), scale := -int(exponent))
    return t.Decimal(precision, scale) if scale >= 0 and precision <= t.MAX_PRECISION else None


def _common(kinds: set[t.DataType]) -> t.DataType:
    if not all(kind.is_numeric for kind in kinds):
        return t.String
    exact = [kind if isinstance(kind, t.Decimal) else t.Decimal(20) for kind in kinds]
    scale = max(kind.scale for kind in exact)
    precision = scale + max(kind.precision - kind.scale for kind in exact)
    return t.Float64 if t.Float64 in kinds or precision > t.MAX_PRECISION else t.Decimal(precision, scale)


def _settled(found: t.DataType, drops_nulls: bool) -> t.DataType | None:
    """Keys in order of their names, and nothing left of an empty object."""
    if isinstance(found, t.Struct):
        fields = [(name, kind) for name, child in sorted(found.fields) if (kind := _settled(child, drops_nulls))]
        return t.Struct(fields) if fields else None
    if isinstance(found, t.List):
        return (element := _settled(found.element, drops_nulls)) and t.List(element)
    return found if found is not t.Null else None if drops_nulls else t.String


def dates_as_text(kind: t.DataType) -> t.DataType:
    return t.String if kind.kind in ("date", "datetime") else t.with_children(kind, map(dates_as_text, kind.children))


class SparkJsonFiles(Reader):
    def __init__(self, paths: Sequence[str], columns: t.Struct, rules: JsonRules, keeps_text: bool) -> None:
        """Without `keeps_text`, a record's text may be null."""
        self._paths, self._columns, self._rules, self._keeps_text = paths, columns, rules, keeps_text
        fields = (Field(name, dates_as_text(kind)) for name, kind in columns.fields)
        self.schema = Schema(chain(fields, marks()))
        self.unreadable: Mapping[str, str] = {}

    def native(self) -> None:
        return None

    def pieces(self, position: int) -> Iterator[tuple[list[pa.Array], int]]:
        path = self._paths[position]
        if not self._rules.has_usual_lines:
            yield from self._slow_pieces(self._rules.texts(path))
            return
        for block in whole_lines(path, self._rules.encoding):
            if piece := self._quick_piece(block):
                yield piece
            else:
                yield from self._slow_pieces(filter(str.strip, lines_of_block(block)))

    def _slow_pieces(self, texts: Iterable[str]) -> Iterator[tuple[list[pa.Array], int]]:
        return pieces_of(chain.from_iterable(map(self._rows, texts)), self.schema)

    def _quick_piece(self, block: bytes) -> tuple[list[pa.Array], int] | None:
        wanted = t.Struct((name, dates_as_text(kind)) for name, kind in self._columns.fields)
        if (lines := split_lines(block)) is None or (seen := self._rules.seen_in(lines, _SHAPES_ALONE)) is None:
            return None
        if not (shape := _SHAPES.reading(wanted, seen)):
            return None

        def read(data: bytes) -> list[pa.Array] | None:
            columns = read_columns(data, shape.stored)
            return columns and list(map(typed, columns, wanted.children))

        def rows_of(text: str) -> list[Sequence[Any]]:
            return self._rows(text) if text.strip() else []

        return mixed_piece(block, lines, _having(lines, shape.pattern), read, rows_of, self.schema, self._keeps_text)

    def _rows(self, text: str, *, keeps_text: bool = False) -> list[Sequence[Any]]:
        rows: list[Sequence[Any]] = []
        for record, own in self._rules.records(text, keeps_text=keeps_text):
            misfits: list[object] = [] if record is not None else [None]
            members = _members(record or {}, self._columns, misfits)
            if _NEEDS_TEXT in misfits and self._rules.is_verbatim and not keeps_text:
                return self._rows(text, keeps_text=True)
            rows.append((*members, len(misfits) > misfits.count(_NEEDS_TEXT), own))
        return rows


def _members(record: dict[str, Any], kind: t.Struct, misfits: list[object]) -> tuple[Any, ...]:
    """A member that does not fit is null, and is noted in `misfits`."""
    members = []
    for name, child in kind.fields:
        try:
            members.append(_value(record.get(name), child, misfits))
        except (Misfit, ValueError, ArithmeticError):
            members.append(None)
            misfits.append(name)
    return tuple(members)


def _value(value: Any, kind: t.DataType, misfits: list[object]) -> Any:
    is_number, is_text = type(value) in (int, JsonFraction), type(value) is str
    if value is None:
        return None
    match kind:
        case t.Struct() if isinstance(value, dict):
            return _members(value, kind, misfits)
        case t.List() if isinstance(value, list):
            return [_value(item, kind.element, misfits) for item in value]
        case t.Map() if isinstance(value, dict) and kind.key is t.String:
            return [(key, _value(item, kind.value, misfits)) for key, item in value.items()]
        case t.Integer() if type(value) is int:
            return conform(value, kind)
        case t.Float() if is_number or value in ("NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"):
            return float(value)
        case t.Decimal() if is_number or is_text:
            exact = decimal.Decimal(str(value).replace(",", ""))
            return conform(exact.quantize(decimal.Decimal(1).scaleb(-kind.scale), decimal.ROUND_HALF_UP, EXACT), kind)
        case t.Datetime(zone=str()) if type(value) is int:
            return f"{pa.scalar(value, pa.timestamp('s')).cast(pa.string())}Z"
    if kind is t.String or (is_text and kind.kind in ("date", "datetime")):
        if type(value) in (dict, list):
            misfits.append(_NEEDS_TEXT)
        return conform(value if is_text else getattr(value, "text", None) or as_json(value), t.String)
    if kind is t.Binary and is_text:
        return base64.b64decode(value, validate=True)
    if kind is t.Boolean and isinstance(value, bool):
        return value
    raise Misfit(f"it is not {kind}")
