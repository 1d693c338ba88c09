"""Types a whole column of parsed JSON at once, where that is sure to give what `read_value` gives value by value."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from itertools import accumulate
from operator import iadd, itemgetter
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.io.columns import ColumnRules
from etlantic.io.files.text.cells import JsonFraction
from etlantic.io.files.text.plain import plain_pattern
from etlantic.io.names import other_spellings
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type

# In place of the value of a key that a row lacks.
ABSENT: Any = object()
# Among the metadata of a page that `early_typed` made: one row with all the keys that its rows had, at every depth.
OUTLINE = b"etlantic.outline"


def early_typed(rows: list[dict[str, Any]], fields: Sequence[Field], rules: ColumnRules) -> pa.Table | None:
    """A page's columns while its rows are at hand, which spares writing and parsing them again. None if any is odd."""
    keys, values_for = transposed(rows)
    if not (keys and fields) or (names := sources_of(tuple(field.name for field in fields), keys)) is None:
        return None
    columns, outline = {}, dict.fromkeys(sorted(keys))
    for field, name in zip(fields, names, strict=True):
        if name in keys:
            values = values_for(name)
            if (column := quick_column(values, field, rules)) is None:
                return None
            columns[name], outline[name] = column, _outline(values, field.type)
    return pa.table(columns, metadata={OUTLINE: json.dumps(outline)}) if columns else None


def sources_of(wanted: tuple[str, ...], keys: set[Any]) -> list[str] | None:
    """The key that each wanted name is read from. None if that depends on the record, as one has two spellings."""
    if not all(type(key) is str for key in keys):
        return None
    others = dict(other_spellings(wanted, tuple(sorted(keys - {*wanted}))))
    if any(name in keys or len(found) > 1 for name, found in others.items()):
        return None
    return [others[name][0] if name in others else name for name in wanted]


def transposed(rows: list[dict[str, Any]], absent: Any = ABSENT) -> tuple[set[str], Callable[[str], list[Any]]]:
    """All the keys of `rows`, and a function that gives the values of one."""
    starts = {key: at for at, key in enumerate(rows[0] if rows else ())}
    if len(starts) > 1 and sum(map(len, rows)) == len(starts) * len(rows):
        # Where all rows have the same keys, one pass takes every value.
        with suppress(KeyError):
            values, step = _joined(map(itemgetter(*starts), rows)), len(starts)
            return {*starts}, lambda key: values[starts[key] :: step] if key in starts else [absent] * len(rows)
    return set().union(*rows), lambda key: [row.get(key, absent) for row in rows]


def _joined(parts: Iterable[Iterable[Any]]) -> list[Any]:
    """Quicker than `itertools.chain`."""
    return reduce(iadd, parts, [])


def quick_column(values: list[Any], field: Field, rules: ColumnRules) -> pa.Array | None:
    """Of the field's type, or else text. How text reads may depend on other pages, so that is left for later."""
    if field.name in rules.nested or field.name in rules.strict:
        return None
    if type(values[0]) is str and not field.type.is_nested and field.type is not t.Binary:
        with suppress(pa.ArrowTypeError, ValueError):
            return pa.array(values, pa.string())
    kinds = {*map(type, values)}
    if object in kinds and "missing" not in field.states and rules.defaults.get(field.name) is None:
        values = [None if value is ABSENT else value for value in values]
        kinds = {*map(type, values)}
    try:
        if kinds - {NoneType} == {str} and not field.type.is_nested:
            return pa.array(values, pa.string())
        return _typed(values, field.type, kinds)
    except (pa.ArrowInvalid, OverflowError, ValueError):
        return None


def _typed(values: list[Any], target: t.DataType, kinds: set[type] | None = None) -> pa.Array | None:
    kinds, arrow = kinds or {*map(type, values)}, to_arrow_type(target)
    has_nulls, kinds = NoneType in kinds, kinds - {NoneType}
    if not kinds:
        return pa.nulls(len(values), arrow)
    own = int if isinstance(target, t.Integer) else {t.Boolean: bool, t.String: str, t.Float64: float}.get(target)
    if kinds == {own}:
        return pa.array(values, arrow)
    # A narrow float is rounded twice, by way of a double.
    if kinds <= {int, float, Decimal, JsonFraction} and target.is_numeric and target != t.Float32:
        text: Callable[[Any], str] = Decimal.__str__ if kinds == {Decimal} else str
        return _cast([v if v is None else text(v) for v in values] if has_nulls else list(map(text, values)), target)
    if kinds == {str} and target.kind in ("date", "datetime"):
        return _cast(values, target)
    nulls = pa.array([value is None for value in values]) if has_nulls else None
    if kinds == {list} and isinstance(target, t.List):
        lists = [value or () for value in values] if has_nulls else values
        if (items := _typed(_joined(lists), target.element)) is not None:
            offsets = pa.array(list(accumulate(map(len, lists), initial=0)), pa.int32())
            return pa.ListArray.from_arrays(offsets, items, arrow, mask=nulls)
    if kinds == {dict} and isinstance(target, t.Struct) and target.fields:
        return _structs([value or {} for value in values] if has_nulls else values, target, nulls)
    return None


def _cast(texts: list[str | None], target: t.DataType) -> pa.Array | None:
    column = pa.array(texts, pa.string())
    if target == t.Float64:
        floats = column.cast(pa.float64())
        return floats if pc.all(pc.is_finite(floats)).as_py() else None
    is_plain = pc.all(pc.match_substring_regex(column, f"^{plain_pattern(target)}$")).as_py()
    return column.cast(to_arrow_type(target)) if is_plain else None


def _structs(records: list[dict[str, Any]], target: t.Struct, nulls: pa.Array | None) -> pa.Array | None:
    keys, values_for = transposed(records, None)
    if "$dtcs" in keys or (names := sources_of(target.names, keys)) is None:
        return None
    children = [_typed(values_for(name), of) for name, of in zip(names, target.children, strict=True)]
    if any(child is None for child in children):
        return None
    return pa.StructArray.from_arrays(children, fields=list(to_arrow_type(target)), mask=nulls)


def _outline(values: list[Any], target: t.DataType) -> Any:
    if not any(isinstance(part, t.Struct) for part in target.parts()):
        return None
    if isinstance(target, t.List):
        return [_outline([item for value in values if type(value) is list for item in value], target.element)]
    if not (isinstance(target, t.Struct) and (records := [value for value in values if type(value) is dict])):
        return None
    keys, values_for = transposed(records)
    outline = dict.fromkeys(sorted(keys))
    for name, child in zip(sources_of(target.names, keys) or (), target.children, strict=True):
        if name in keys and child.is_nested:
            outline[name] = _outline(values_for(name), child)
    return outline
