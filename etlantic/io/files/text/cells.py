"""From text to typed values, one cell or one column at a time."""

from __future__ import annotations

import base64
import decimal
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.io import names
from etlantic.io.files.text import dates
from etlantic.io.files.text.forms import EXAMPLES, form_of_most
from etlantic.io.files.text.numbers import exact_number, read_number
from etlantic.io.files.text.plain import all_match, plain_pattern
from etlantic.io.files.text.spelling import Spelling
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type
from etlantic.types.states import tag_of
from etlantic.types.values import Misfit, conform

_TRUE = "true t yes y on 1 1.0 wahr ja vrai oui verdadero verdadeiro vero waar sí si"
_FALSE = "false f no n off 0 0.0 falsch nein faux non falso onwaar nee"
# Fewer distinct cells than this are not worth the search for a form, and a column is tried with that many forms.
FEW_CELLS, _MOST_FORMS = 100, 8
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


class Cells(NamedTuple):
    """A typed column. It is null in the rows that have a note: why the cell is bad, or its state's tag."""

    values: pa.Array
    notes: dict[int, Misfit | str]


class JsonFraction(str):
    """A JSON number with a point or an exponent, kept as written so that a decimal loses nothing."""


class _Repeated:
    """In place of the value of a key that an object has twice, with different values."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members |= {key: _Repeated() for key, value in pairs if value != members[key]}
    return members


def json_decoder(pairs: Callable[[list[tuple[str, Any]]], Any] | None = None) -> json.JSONDecoder:
    return json.JSONDecoder(
        parse_float=JsonFraction, parse_constant=JsonFraction, strict=False, object_pairs_hook=pairs
    )


JSON = json_decoder(_object)
_REPEATED_KEY = "its key is there twice, with different values"
_JSON_KINDS = (int, bool, JsonFraction, list, dict)
# Changes a parsed JSON value before it is typed.
Reshape = Callable[[Any], Any]


def parse_json(text: str) -> Any:
    try:
        return JSON.decode(text)
    except (ValueError, RecursionError):
        raise Misfit("it is not valid JSON") from None


def read_cell(text: str, target: t.DataType, spelling: Spelling, reshape: Reshape | None = None) -> Any:
    """The value that `text` spells, in a form that Arrow takes. Raises `Misfit` if there is none."""
    if target is t.String:
        return conform(text, target)
    if target is t.Binary and not text:
        return b""
    word = text.strip()
    if not word or word in spelling.file.null:
        return None
    if target.is_numeric:
        return read_number(word, target, spelling.mark() if re.search("[.,．，]", word) else ".", spelling.usual_mark)
    if target.kind in ("date", "datetime"):
        moment = dates.read_moment(word, spelling.order, spelling.file.date_format)
        return dates.as_type(moment, target, spelling.file.time_zone)
    if target.is_nested:
        value = parse_json(word)
        if isinstance(value, str):
            raise Misfit(f"it is not {target} written as JSON")
        try:
            return read_value(reshape(value) if reshape else value, target, spelling)
        except RecursionError:
            raise Misfit("it nests too deeply") from None
    return _READERS[target.kind](word)


def _read_boolean(word: str) -> bool:
    if (value := _BOOLEANS.get(word.lower())) is None:
        raise Misfit("it is not true or false")
    return value


def _read_binary(word: str) -> bytes:
    try:
        return base64.b64decode(word, validate=True)
    except ValueError:
        raise Misfit("it is not Base64") from None


def _read_nothing(word: str) -> None:
    raise Misfit("it is not empty")


_READERS: dict[str, Callable[[str], Any]] = {
    "boolean": _read_boolean,
    "binary": _read_binary,
    "time": dates.read_time,
    "duration": dates.read_duration,
    "null": _read_nothing,
}


def read_value(value: Any, target: t.DataType, spelling: Spelling) -> Any:
    """As `read_cell`, for a parsed JSON value."""
    kind = type(value)
    if value is None:
        return None
    if kind is str:
        if value in spelling.file.null:
            return None
        return value if target is t.String and value.isascii() else read_cell(value, target, spelling)
    if kind is int and isinstance(target, t.Integer) and target.min <= value <= target.max:
        return value
    if kind is bool and target is t.Boolean:
        return value
    if kind is _Repeated:
        raise Misfit(_REPEATED_KEY)
    if kind not in _JSON_KINDS:
        # A contract's default.
        return conform(value, target)
    if tag := tag_of(value):
        raise Misfit(f"it is marked {tag.partition(':')[0]}, which the contract does not allow there")
    if target is t.String:
        return conform(as_json(value), target)
    if kind is list or kind is dict:
        return _read_nested(value, target, spelling)
    if target.is_numeric and kind is not bool:
        if kind is JsonFraction and value[-1].isalpha():
            return read_number(value, target, ".")
        return exact_number(str(value), target)
    return read_cell(as_json(value), target, spelling)


def _read_nested(value: Any, target: t.DataType, spelling: Spelling) -> Any:
    match target:
        case t.List() if isinstance(value, list):
            return [read_value(item, target.element, spelling) for item in value]
        case t.Struct() if isinstance(value, dict):
            found = values_named(target.names, value)
            return tuple(read_value(found.get(name), child, spelling) for name, child in target.fields)
        case t.Map() if isinstance(value, dict):
            # The separator around a cell says nothing of the JSON inside it.
            in_json = spelling if spelling.usual_mark else attrs.evolve(spelling, usual_mark=".")
            keys = [read_cell(key, target.key, in_json) for key in value]
            if None in keys or len(set(map(_identity, keys))) < len(keys):
                raise Misfit("a map key is null or repeated")
            return list(zip(keys, (read_value(item, target.value, spelling) for item in value.values()), strict=True))
    raise Misfit(f"it is a JSON {'array' if isinstance(value, list) else 'object'}, not {target}")


def _identity(key: Any) -> Any:
    return key if isinstance(key, int | float | decimal.Decimal | str) else repr(key)


def values_named(wanted: tuple[str, ...], record: dict[str, Any]) -> dict[str, Any]:
    """`record`, with keys that differ from a wanted name only in case or spacing put under that name."""
    if all(map(record.__contains__, wanted)):
        return record
    renamed = {
        name: record[keys[0]] if all(record[key] == record[keys[0]] for key in keys) else _Repeated()
        for name, keys in names.other_spellings(wanted, tuple(record))
    }
    return record | renamed if renamed else record


def as_json(value: Any) -> str:
    if isinstance(value, _Repeated):
        raise Misfit(_REPEATED_KEY)
    if isinstance(value, list):
        return f"[{','.join(map(as_json, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{as_json(key)}:{as_json(item)}' for key, item in value.items())}}}"
    return str(value) if isinstance(value, JsonFraction) else json.dumps(value, ensure_ascii=False)


def read_column(
    texts: pa.Array,
    target: t.DataType,
    spelling: Spelling,
    reshape: Reshape | None = None,
    *,
    stop_at_misfit: bool = False,
) -> Cells:
    """Arrow parses the cells that are plain or share a form, and `read_cell` each other spelling once."""
    if target is t.String:
        return Cells(texts, {})
    if spelling.file.null:
        texts = pc.if_else(pc.is_in(texts, pa.array(spelling.file.null)), None, texts)
    arrow_type = to_arrow_type(target)
    plain = _plainly_spelled(texts, target, spelling)
    values = plain.cast(arrow_type) if plain.null_count < len(plain) else pa.nulls(len(texts), arrow_type)
    if plain.null_count == texts.null_count:
        return Cells(values, {})
    others = pc.if_else(plain.is_null(), texts, None).dictionary_encode()
    known, unread = _read_by_forms(others.dictionary, target, spelling)
    parsed: list[Any] = []
    misfits: dict[int, Misfit] = {}
    for at, text in zip(unread.to_pylist(), others.dictionary.take(unread).to_pylist(), strict=True):
        try:
            parsed.append(read_cell(text, target, spelling, reshape))
        except Misfit as misfit:
            if stop_at_misfit:
                raise
            parsed.append(None)
            misfits[at] = misfit.with_traceback(None)
    rest = pa.array(parsed, arrow_type)
    if len(rest) < len(known):
        rest = pc.replace_with_mask(known, known.is_null(), rest)
    rest = rest.take(others.indices)
    notes: dict[int, Misfit | str] = {}
    if misfits:
        rows = pc.indices_nonzero(pc.is_in(others.indices, pa.array(misfits, others.indices.type)))
        notes = dict(
            zip(rows.to_pylist(), map(misfits.__getitem__, others.indices.take(rows).to_pylist()), strict=True)
        )
    return Cells(rest if values.null_count == len(values) else pc.coalesce(values, rest), notes)


def _read_by_forms(texts: pa.Array, target: t.DataType, spelling: Spelling) -> tuple[pa.Array, pa.Array]:
    """The values of the cells that have a common form, and the positions of the others."""
    values, unread = pa.nulls(len(texts), to_arrow_type(target)), pa.arange(0, len(texts))
    for _ in range(_MOST_FORMS if plain_pattern(target) else 0):
        if len(unread) < FEW_CELLS:
            break
        words = pc.ascii_trim(texts.take(unread), " ")
        if spelling.file.null:
            words = pc.if_else(pc.is_in(words, pa.array(spelling.file.null)), "", words)
        if not (form := form_of_most(words[:: len(words) // EXAMPLES + 1].to_pylist(), target, spelling)):
            break
        found = form.read(pc.if_else(pc.match_substring_regex(words, f"^(?:{form.pattern})$"), words, None))
        if found.null_count == len(found):
            break
        values, unread = pc.replace_with_mask(values, values.is_null(), found), unread.filter(found.is_null())
    return values, unread


def _plainly_spelled(texts: pa.Array, target: t.DataType, spelling: Spelling) -> pa.Array:
    """`texts` where Arrow can parse them, and null elsewhere."""
    pattern = plain_pattern(target)
    if pattern is None or (spelling.file.date_format and target.kind in ("date", "datetime")):
        return pa.nulls(len(texts), pa.string())
    if target.is_numeric and pc.any(pc.match_substring_regex(texts, "[.,]")).as_py():
        mark = spelling.mark() or spelling.usual_mark
        if mark != ".":
            texts = pc.if_else(pc.match_substring(texts, "."), None, texts)
        if mark == ",":
            texts = pc.replace_substring(texts, ",", ".")
    if len(texts) >= FEW_CELLS and all_match([texts], pattern):
        return texts
    return pc.if_else(pc.match_substring_regex(texts, f"^{pattern}$"), texts, None)
