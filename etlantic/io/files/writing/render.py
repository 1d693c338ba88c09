"""Arrow columns as CSV and JSON text, in the plain spelling that our readers take natively."""

from __future__ import annotations

import base64
import decimal
import json
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.io.files.text.blocks import with_byte
from etlantic.types import model as t
from etlantic.types.states import INVALID_PREFIX, MISSING_TAG

_PROBE = 512
_ESCAPED = b'\\"' + bytes(range(32))


def _concat(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _each_distinct(values: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    encoded = values.dictionary_encode()
    return pa.array(map(spell, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def by_distinct(values: pa.Array, spell: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """What `spell` gives, which goes value by value. Where the first values repeat often, it sees each only once."""
    if len(values) < _PROBE * 4 or len(values[:_PROBE].unique()) > _PROBE // 4:
        return spell(values)
    coded = values.dictionary_encode(null_encoding="encode")
    return spell(coded.dictionary).take(coded.indices)


def changed_where(texts: pa.Array, pattern: str, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    return changed_at(texts, pc.match_substring_regex(texts, pattern), change)


def changed_at(texts: pa.Array, mask: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if not mask.true_count:
        return texts
    return pc.replace_with_mask(texts, found := mask.fill_null(False), change(texts.filter(found)))


def may_hold(texts: pa.Array, signs: bytes) -> bytes:
    """Those of `signs` that any of `texts` has, and perhaps others. A search for one byte takes next to no time."""
    data = bytes(_data(texts))
    return bytes(sign for sign in signs if sign in data)


def _data(texts: pa.Array) -> pa.Buffer:
    _, ends, data = texts.buffers()
    if not (len(texts) and data):
        return pa.py_buffer(b"")
    offsets = pa.Array.from_buffers(pa.int32(), len(texts) + 1, [None, ends], offset=texts.offset)
    return data[offsets[0].as_py() : offsets[-1].as_py()]


def duration_text(micros: int) -> str:
    seconds, fraction = divmod(abs(micros), 1_000_000)
    return f"{'-' if micros < 0 else ''}PT{seconds}{f'.{fraction:06}'.rstrip('0').rstrip('.')}S"


def as_text(values: pa.Array, kind: t.DataType) -> pa.Array:
    if kind.is_nested:
        return pc.if_else(values.is_null(), None, as_json(values, kind))
    if kind is t.Binary:
        return _each_distinct(values, lambda data: base64.b64encode(data).decode())
    if kind.kind == "duration":
        return _each_distinct(values.cast(pa.int64()), duration_text)
    if isinstance(kind, t.Datetime) or kind is t.Time:
        texts = _time_text(values if kind is t.Time else values.cast(pa.timestamp("us")))
        return _concat(texts, "Z") if isinstance(kind, t.Datetime) and kind.zone else texts
    texts = values.cast(pa.string())
    if isinstance(kind, t.Float):
        texts = changed_at(texts, pc.equal(pc.trunc(values), values), _with_point)
        if not pc.all(pc.is_finite(values)).as_py():
            texts = pc.replace_substring(pc.replace_substring(texts, "nan", "NaN"), "inf", "Infinity")
    elif isinstance(kind, t.Decimal) and kind.scale > 6:
        texts = changed_where(
            texts, "E", lambda small: _each_distinct(small, lambda text: f"{decimal.Decimal(text):f}")
        )
    return texts


def _time_text(values: pa.Array) -> pa.Array:
    try:
        return values.cast(pa.timestamp("s") if pa.types.is_timestamp(values.type) else pa.time32("s")).cast(
            pa.string()
        )
    except pa.ArrowInvalid:
        # Some have a fraction of a second.
        return pc.replace_substring(values.cast(pa.string()), ".000000", "")


def _with_point(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-")), _concat(texts, ".0"), texts)


def _escaped(texts: pa.Array) -> pa.Array:
    for char in may_hold(texts, _ESCAPED).decode():
        texts = pc.replace_substring(texts, char, json.dumps(char)[1:-1])
    return texts


def json_string(texts: pa.Array) -> pa.Array:
    return _concat('"', _escaped(texts), '"')


def _inside_quotes(values: pa.Array, kind: t.DataType) -> pa.Array:
    texts = as_text(values, kind)
    return with_byte(texts, b" ", b"T") if isinstance(kind, t.Datetime) else _escaped(texts)


def json_pieces(values: pa.Array, kind: t.DataType) -> list[pa.Array | str]:
    """What joins to `as_json`. A column of no nulls leaves its quotes to the join of the whole row."""
    if values.null_count or kind.is_nested or kind.is_numeric or kind is t.Boolean or not len(values):
        return [as_json(values, kind)]
    return ['"', _inside_quotes(values, kind), '"']


def as_json(values: pa.Array, kind: t.DataType) -> pa.Array:
    match kind:
        case t.Struct():
            members = list(map(json_pieces, values.flatten(), kind.children))
            texts = pc.if_else(values.is_null(), None, json_objects(kind.names, members, len(values)))
        case t.List():
            texts = _concat("[", _joined(values, as_json(values.flatten(), kind.element)), "]")
        case t.Map():
            entries = values.cast(pa.list_(pa.struct([values.type.key_field, values.type.item_field])))
            keys, items = entries.flatten().flatten()
            pairs = _concat(json_string(as_text(keys, kind.key)), ":", as_json(items, kind.value))
            texts = _concat("{", _joined(entries, pairs), "}")
        case t.Float():
            texts = changed_at(as_text(values, kind), pc.invert(pc.is_finite(values)), json_string)
        case _ if kind.is_numeric or kind is t.Boolean:
            texts = as_text(values, kind)
        case _:
            texts = _concat('"', _inside_quotes(values, kind), '"')
    return filled(texts, "null")


def filled(texts: pa.Array, null: str) -> pa.Array:
    return texts.fill_null(null) if texts.null_count else texts


def _joined(lists: pa.Array, items: pa.Array) -> pa.Array:
    ends = pc.cumulative_sum(pc.list_value_length(lists).fill_null(0)).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), ends])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items, mask=lists.is_null()), ",")


def json_objects(
    names: Sequence[str], members: Sequence[Sequence[pa.Array | str]], rows: int, before: str = "", after: str = ""
) -> pa.Array:
    """One object for each row. A member comes in pieces, and is left out where it is null and not the text `null`."""
    keyed = [
        [f",{json.dumps(name, ensure_ascii=False)}:", *pieces] for name, pieces in zip(names, members, strict=True)
    ]
    keyed = [[_concat(*pieces).fill_null("")] if _has_nulls(pieces) else pieces for pieces in keyed]
    if keyed and isinstance(first := keyed[0][0], str):
        body = [first[1:], *islice(chain.from_iterable(keyed), 1, None)]
    else:
        body = [pc.binary_replace_slice(_concat(pa.repeat("", rows), *chain.from_iterable(keyed)), 0, 1, "")]
    joined: list[pa.Array | str] = []
    for piece in (before, "{", *body, "}", after):
        if isinstance(piece, str) and joined and isinstance(joined[-1], str):
            joined[-1] += piece
        else:
            joined.append(piece)
    return _concat(*joined)


def _has_nulls(pieces: Sequence[pa.Array | str]) -> bool:
    return any(not isinstance(piece, str) and piece.null_count for piece in pieces)


def as_bytes(lines: pa.Array, after: str = "") -> pa.Buffer:
    """All of `lines` in one buffer."""
    return _data(_concat(lines, after) if after else lines)


def where_present(values: pa.Array, texts: pa.Array) -> pa.Array:
    return pc.if_else(values.is_null(), None, texts)


def with_tokens(texts: pa.Array, tags: pa.Array, *, omit_missing: bool) -> pa.Array:
    """`texts`, with a `$dtcs` token wherever `tags` says missing or invalid."""

    def token(tag: str) -> str:
        reason = {"reason": tag.removeprefix(INVALID_PREFIX)} if tag.startswith(INVALID_PREFIX) else {}
        return json.dumps({"$dtcs": tag.partition(":")[0], **reason}, ensure_ascii=False, separators=(",", ":"))

    tags = tags.cast(pa.string())
    texts = pc.coalesce(_each_distinct(tags, token), texts)
    return pc.if_else(pc.equal(tags, MISSING_TAG).fill_null(False), None, texts) if omit_missing else texts
