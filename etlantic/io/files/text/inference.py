"""Types for a text file that has no contract. A type is chosen only if every cell fits it."""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.errors import DataName
from etlantic.io.files.text import forms, limits
from etlantic.io.files.text.cells import JsonFraction, read_column
from etlantic.io.files.text.numbers import ADDRESS, DISPUTED, Ambiguous, mark_shown_by
from etlantic.io.files.text.plain import plain_pattern
from etlantic.io.files.text.spelling import Spelling
from etlantic.types import model as t
from etlantic.types.parsing import MAX_TYPE_DEPTH
from etlantic.types.states import tag_of
from etlantic.types.values import Misfit

_NUMBER_LIKE = r"^[-+−–\d.,'’()eE \x{a0}\x{202f}\x{2009}]+$|^\s*(?i:[-+]?(?:nan|inf|infinity))\s*$"
# Postcodes, phone numbers, addresses and long identifiers are text, though they parse as numbers.
_CODE_LIKE = rf"^\s*(?:[-+(]?0\d|\+\d{{6}}|\+?\d+(?: \d+)+\s*$|\d{{20}}|{ADDRESS}$)"
_DATE_LIKE = r"\d[-/. ]|[-/. ]\d"
# No number, date or boolean starts so.
_WORDS = re.compile(
    r"(?i)(?!true|false|nan|inf|mon|tue|wed|thu|fri|sat|sun|ja|fe|ma|ap|ju|au|se|oc|no|de)[a-z]{2}", re.ASCII
)
# A double keeps 15 digits before the point, and 17 are printed of one at most.
_WHOLE_DIGITS, _PRINTED_DIGITS = 15, 17
# Whole numbers that a double would change, until `settled` makes them bigint.
_LONG = t.Primitive("integer", "long bigint")
# The strings that stand for NaN and the infinities in JSON. They are doubles beside numbers, and otherwise text.
_NOT_FINITE = t.Primitive("float", "named double")
# An object is keyed by data if it has this many keys that are each in few objects, or that many in any case.
_SPARSE_KEYS, _MOST_KEYS = 200, 5_000


class Typing(NamedTuple):
    """Where two ways of inferring types differ."""

    # Of a JSON value that is no array or object.
    scalar: Callable[[Any], t.DataType]
    # Of two or more types, none of them null, that are not all lists or all objects.
    common: Callable[[set[t.DataType]], t.DataType]
    # Whether `$dtcs` tokens, and maps for objects keyed by data, are known.
    is_ours: bool


def _scalar(value: Any) -> t.DataType:
    """JSON has types of its own, so its strings stay strings."""
    kind = type(value)
    if kind is int and t.Int64.min <= value <= t.Int64.max:
        return t.Int64 if abs(value) < 10**_WHOLE_DIGITS else _LONG
    if kind is JsonFraction:
        whole, _, fraction = value.lstrip("-").partition(".")
        is_long = len(whole) > _WHOLE_DIGITS or len((whole + fraction).strip("0")) > _PRINTED_DIGITS
        return t.String if is_long and "e" not in value.lower() else t.Float64
    if kind is str and value in ("NaN", "Infinity", "-Infinity"):
        return _NOT_FINITE
    return t.Boolean if kind is bool else t.String


def _common(kinds: set[t.DataType]) -> t.DataType:
    if kinds <= {t.Int64, t.Float64, _NOT_FINITE}:
        return t.Float64
    for narrow, wide in ((t.Int64, _LONG), (t.Date, t.Naive)):
        if kinds == {narrow, wide}:
            return wide
    return t.String


_OURS = Typing(_scalar, _common, is_ours=True)


def merge(found: Iterable[t.DataType], typing: Typing = _OURS) -> t.DataType:
    """The type that holds the values of all. Text holds anything."""
    kinds = [kind for kind in dict.fromkeys(found) if kind is not t.Null]
    if len(kinds) < 2:
        return kinds[0] if kinds else t.Null
    if all(isinstance(kind, t.List) for kind in kinds):
        return t.List(merge((kind.children[0] for kind in kinds), typing))
    if not all(isinstance(kind, t.Struct | t.Map) for kind in kinds):
        return typing.common(set(kinds))
    structs = [kind for kind in kinds if isinstance(kind, t.Struct)]
    if len(structs) == len(kinds):
        struct = merge_columns(structs, typing)
        if not typing.is_ours or len(struct.fields) <= _MOST_KEYS:
            return struct
    values = (child for kind in kinds for child in ([kind.value] if isinstance(kind, t.Map) else kind.children))
    return t.Map(t.String, merge(values, typing))


def merge_columns(tables: Iterable[t.Struct], typing: Typing = _OURS) -> t.Struct:
    columns = _by_key(table.fields for table in tables)
    return t.Struct((name, merge(kinds, typing)) for name, kinds in columns.items())


def _by_key(objects: Iterable[Iterable[tuple[str, Any]]]) -> dict[str, list[Any]]:
    members = defaultdict(list)
    for pairs in objects:
        for key, value in pairs:
            members[key].append(value)
    return members


def settled(found: t.DataType, *, keep_null: bool = False) -> t.DataType:
    """Text for whatever showed no type: a column of nulls, or objects with no keys."""
    if found is _NOT_FINITE or (not keep_null and (found is t.Null or found == t.Struct(()))):
        return t.String
    children = (settled(child, keep_null=keep_null) for child in found.children)
    return t.Int64 if found is _LONG else t.with_children(found, children)


def _has_long_number(words: pa.Array, mark: str) -> bool:
    long = words.filter(pc.greater(pc.binary_length(words), _WHOLE_DIGITS))
    if not len(long):
        return False
    bare = pc.replace_substring_regex(
        long.filter(pc.invert(pc.match_substring_regex(long, "[eE]"))), rf"[^\d{mark}]", ""
    )
    significant = pc.ascii_trim(pc.replace_substring(bare, mark, ""), "0")
    too_long = pc.or_(
        pc.match_substring_regex(bare, rf"^\d{{{_WHOLE_DIGITS + 1}}}"),
        pc.greater(pc.binary_length(significant), _PRINTED_DIGITS),
    )
    return bool(too_long.true_count)


def evident_type(examples: Sequence[str], spelling: Spelling) -> tuple[t.DataType, str] | None:
    """The type of a column that has these cells, if its others match the pattern. Text needs none, and has ''."""
    file = spelling.file
    if not examples or not rewrites.are_on():
        return None
    for kind in (t.Int64, t.Float64, t.Boolean, t.Date, t.Naive):
        for pattern in _plain_patterns(kind):
            if all(map(forms.matcher(pattern), examples)):
                if kind == t.Float64:
                    is_sure = spelling.usual_mark == (file.decimal or ".") and any(map(mark_shown_by, examples))
                else:
                    is_sure = kind in (t.Int64, t.Boolean) or not (file.date_format or file.time_zone)
                return (kind, pattern) if is_sure else None
    is_text = any(map(_WORDS.match, examples)) and not file.date_format
    return (t.String, "") if is_text else None


@cache
def _plain_patterns(kind: t.DataType) -> list[str]:
    if kind == t.Float64:
        return [form.pattern for form in forms.number_forms(kind, ".", "", False, True)]
    return [plain_pattern(kind, inferred=True, short=True) or ""]


def type_of_examples(examples: Sequence[str], spelling: Spelling) -> t.DataType:
    """Any doubt about them is for the whole column to report."""
    return _type_and_doubt(pa.array(examples, pa.string()), spelling)[0]


def lasting_pattern(found: t.DataType, examples: Sequence[str], spelling: Spelling) -> str | None:
    """The pattern of further cells that leave a column's type as it is, given some of those that it has."""
    if found is _LONG:
        return plain_pattern(t.Int64)
    form = forms.form_of_all(examples, found, spelling, inferred=True)
    return form.pattern if form else None


def type_of_texts(texts: pa.Array, spelling: Spelling, place: str) -> t.DataType:
    found, doubt = _type_and_doubt(texts, spelling)
    if doubt:
        warnings.warn(f"{place} is read as text: {doubt}. Set the file option {doubt.option}.", stacklevel=2)
    return found


def _type_and_doubt(texts: pa.Array, spelling: Spelling) -> tuple[t.DataType, Ambiguous | None]:
    words = pc.utf8_trim_whitespace(texts.drop_null())
    words = words.filter(pc.invert(pc.is_in(words, pa.array(["", *spelling.file.null]))))
    if not len(words):
        return t.Null, None

    def every(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(words, pattern)).as_py())

    def some(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(words, pattern)).as_py())

    candidates: list[t.DataType] = []
    if every("(?i)^(?:true|false)$"):
        return t.Boolean, None
    if every(_NUMBER_LIKE) and not some(_CODE_LIKE):
        mark = (spelling.mark() or spelling.usual_mark) if some("[.,]") else "."
        is_long = _has_long_number(words, "," if mark == "," else ".")
        if some(rf"[A-Za-z{'.,' if mark in (None, DISPUTED) else mark}]"):
            candidates += [] if is_long else [t.Float64]
        else:
            candidates.append(_LONG if is_long else t.Int64)
    if every(_DATE_LIKE):
        candidates += [t.Naive, t.Zoned] if some(":") else [t.Date]
        if spelling.file.time_zone and some(":"):
            candidates.remove(t.Naive)
    for candidate in candidates:
        try:
            read_column(words, settled(candidate), spelling, stop_at_misfit=True)
        except Ambiguous as doubt:
            return t.String, doubt
        except Misfit:
            continue
        return candidate, None
    return t.String, None


def json_number_pattern(found: t.DataType) -> str | None:
    """The JSON numbers that leave a type as it is."""
    if found is _LONG:
        return plain_pattern(t.Int64)
    if found == t.Float64:
        fractions = (rf"[1-9]\d{{{whole - 1}}}(?:\.\d{{1,{_PRINTED_DIGITS - whole}}})?" for whole in range(1, 16))
        return rf"-?(?:0(?:\.0*\d{{1,17}})?|{'|'.join(fractions)}|\d(?:\.\d+)?[eE][-+]?\d\d?)"
    return plain_pattern(found, short=True) if found == t.Int64 else None


def has_few_keys(found: t.Struct) -> bool:
    """Whether it is the same however many of the records that show nothing new are left out."""
    inner = [part for child in found.children for part in child.parts()]
    return len(found.fields) <= limits.MAX_SPARSE_COLUMNS and not any(
        isinstance(part, t.Map) or len(part.children) > _SPARSE_KEYS for part in inner
    )


def type_of_groups(groups: Iterable[Sequence[dict[str, Any]]], path: str, typing: Typing = _OURS) -> t.Struct:
    """The columns of JSON records, which come a group at a time."""
    found, records, values = t.Struct(()), 0, 0
    for group in groups:
        members = _by_key(record.items() for record in group)
        records, values = records + len(group), values + sum(map(len, group))
        columns = len(members.keys() | found.names)
        if columns > limits.MAX_COLUMNS:
            raise limits.too_many_columns(path)
        if columns > limits.MAX_SPARSE_COLUMNS and values * 100 < columns * records:
            raise limits.too_sparse(path)
        found = merge_columns((found, _struct(members, len(group), typing, 0)), typing)
    return found


def _struct(members: dict[str, list[Any]], objects: int, typing: Typing, depth: int) -> t.Struct:
    """A key that does not come back in most objects may be data, such as a customer's name."""
    return t.Struct(
        (key if len(values) > max(objects // 2, 1) else DataName(key), _type_of_values(values, typing, depth + 1))
        for key, values in members.items()
    )


def _type_of_values(values: list[Any], typing: Typing, depth: int) -> t.DataType:
    kinds = {typing.scalar(value) for value in values if value is not None and not isinstance(value, list | dict)}
    lists = [value for value in values if isinstance(value, list)]
    objects = [value for value in values if isinstance(value, dict) and not (typing.is_ours and tag_of(value))]
    if (lists or objects) and depth >= MAX_TYPE_DEPTH - 1:
        return t.String
    if lists:
        kinds.add(t.List(_type_of_values([item for items in lists for item in items], typing, depth + 1)))
    if objects:
        members = _by_key(each.items() for each in objects)
        is_sparse = len(members) > _SPARSE_KEYS and sum(map(len, objects)) * 10 < len(members) * len(objects)
        if typing.is_ours and (is_sparse or len(members) > _MOST_KEYS):
            items = [item for each in objects for item in each.values()]
            kinds.add(t.Map(t.String, _type_of_values(items, typing, depth + 1)))
        else:
            kinds.add(_struct(members, len(objects), typing, depth))
    return merge(kinds, typing)
