"""The types that PySpark infers from Python values."""

from __future__ import annotations

import array
import datetime as dt
import decimal
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from operator import attrgetter, countOf
from typing import Any

import attrs

from etlantic.facade.variant_values import VariantVal
from etlantic.io.plain_values import MANY, classes_of, flattened, transposed
from etlantic.types import model as t
from etlantic.types.parsing import MAX_TYPE_DEPTH
from etlantic.types.row import Row
from etlantic.types.values import Misfit, infer_type

_INFERRED: dict[str, t.DataType] = {"integer": t.Int64, "decimal": t.DefaultDecimal, "datetime": t.Zoned}
_TYPE_CODES: dict[str, t.DataType] = {
    **{"b": t.Int8, "B": t.Int16, "h": t.Int16, "H": t.Int32, "i": t.Int32, "I": t.Int64, "l": t.Int64},
    **{"f": t.Float32, "d": t.Float64, "u": t.String},
}
# The classes whose values all have one type.
_ONE_TYPE = {type(None), bool, int, float, str, bytes, decimal.Decimal, dt.date, dt.datetime, dt.time, dt.timedelta}


def named_items(row: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(row, Mapping):
        if not all(isinstance(key, str) for key in row):
            raise Misfit("a row is a dict whose keys are not all names")
        return sorted(row.items())
    if isinstance(row, tuple | list):
        names = getattr(row, "__fields__", None) or getattr(row, "_fields", None)
        return zip(names or (f"_{position + 1}" for position in range(len(row))), row, strict=False)
    if hasattr(row, "__dict__"):
        return sorted(vars(row).items())
    raise Misfit(f"a {type(row).__name__} is not a row. Write each row as a tuple, as in [(1,), (2,)]")


def uniform_columns(rows: Sequence[Any]) -> dict[str, list[Any]] | None:
    """The columns of many rows that all have one class and the same distinct names, as `named_items` gives them."""
    if len(rows) < MANY or countOf(map(type, rows), kind := type(first := rows[0])) < len(rows):
        return None
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_make") and not hasattr(first, "__dict__")
    if not (kind in (tuple, list, dict, Row) or is_named_tuple) or countOf(map(len, rows), len(first)) < len(rows):
        return None
    if kind is dict and not all(isinstance(key, str) for key in first):
        return None
    if kind is Row and countOf(map(attrgetter("__dict__"), rows), vars(first)) < len(rows):
        return None
    if len(names := dict(named_items(first))) != len(first):
        return None
    try:
        # A Row's own way to get an item is slow.
        records = list(map(tuple, rows)) if kind is Row else rows
        return dict(zip(names, transposed(records, names if kind is dict else range(len(names))), strict=True))
    except KeyError:
        return None


@attrs.frozen
class Inference:
    # Whether a dict inside a row is a struct, and not a map.
    dicts_are_structs: bool = False

    def of_rows(self, rows: Sequence[Any], uniform: Mapping[str, Sequence[Any]] | None = None) -> t.Struct:
        """`uniform` is what `uniform_columns` gives for them."""
        if not rows:
            raise Misfit("no types can be inferred without rows. Pass a schema such as 'id int, name string'")
        row_type: t.DataType
        if uniform:
            row_type = t.Struct((name, self._of_all(values, 0)) for name, values in uniform.items())
        else:
            row_type = reduce(merge, dict.fromkeys(self.of_row(row) for row in rows))
        assert isinstance(row_type, t.Struct)
        for name, kind in row_type.fields:
            if t.Null in kind.parts():
                raise Misfit(f"column {name!r} has no value to infer a type from. Pass a schema such as 'id int'")
        return row_type

    def of_row(self, row: Any, depth: int = 0) -> t.DataType:
        return t.Struct((name, self.of_value(value, depth + 1)) for name, value in named_items(row))

    def of_value(self, value: Any, depth: int = 0) -> t.DataType:
        if depth > MAX_TYPE_DEPTH:
            raise Misfit(f"a value nests deeper than {MAX_TYPE_DEPTH}")
        if isinstance(value, VariantVal):
            return t.Variant
        if isinstance(value, list):
            return t.List(self._of_all(value, depth))
        if isinstance(value, Mapping) and self.dicts_are_structs:
            present = ((key, item) for key, item in value.items() if key is not None and item is not None)
            return t.Struct((str(key), self.of_value(item, depth + 1)) for key, item in present)
        if isinstance(value, Mapping):
            return t.Map(self._of_all(value, depth), self._of_all(value.values(), depth))
        if isinstance(value, array.array) and value.typecode in _TYPE_CODES:
            return t.List(_TYPE_CODES[value.typecode])
        if isinstance(value, tuple) or hasattr(type(value), "__dataclass_fields__"):
            return self.of_row(value, depth)
        try:
            found = t.DefaultDecimal if isinstance(value, decimal.Decimal) else infer_type(value)
        except Misfit:
            if not getattr(value, "__dict__", None):
                raise
            return self.of_row(value, depth)
        return _INFERRED.get(found.kind, found)

    def _of_all(self, values: Collection[Any], depth: int) -> t.DataType:
        if len(values) > 1 and (classes := set(map(type, values))) <= _ONE_TYPE:
            # The first value of each class stands for the others, and their order decides how they merge.
            firsts: dict[type, Any] = {}
            for value in values:
                firsts.setdefault(type(value), value)
                if len(firsts) == len(classes):
                    break
            values = firsts.values()
        elif len(values) >= MANY and depth < MAX_TYPE_DEPTH - 1 and (nested := self._of_like_nested(values, depth)):
            return nested
        return reduce(merge, dict.fromkeys([t.Null, *(self.of_value(value, depth + 1) for value in values)]))

    def _of_like_nested(self, values: Collection[Any], depth: int) -> t.DataType | None:
        """The type of many lists, dicts or rows of one kind, from all their parts at once."""
        classes = classes_of(values)
        if classes and all(issubclass(kind, tuple) for kind in classes):
            columns = uniform_columns([value for value in values if value is not None])
            return t.Struct((name, self._of_all(own, depth + 1)) for name, own in columns.items()) if columns else None
        if classes != {list} and (classes != {dict} or self.dicts_are_structs):
            return None
        parts = [flattened(values), *([flattened(map(dict.values, filter(None, values)))] if dict in classes else ())]
        # With several classes, the result of merging would depend on which of them share a list.
        if not all(len(own := classes_of(part)) < 2 and own <= _ONE_TYPE for part in parts):
            return None
        children = [self._of_all(part, depth + 1) for part in parts]
        return t.Map(*children) if dict in classes else t.List(*children)


def merge(a: t.DataType, b: t.DataType) -> t.DataType:
    """PySpark's rule, which is not Spark SQL's: text absorbs any plain type, and numbers never widen."""
    if a == b or t.Null in (a, b):
        return b if a is t.Null else a
    if isinstance(a, t.Struct) and isinstance(b, t.Struct):
        mine, theirs = dict(a.fields), dict(b.fields)
        return t.Struct((name, merge(mine.get(name, t.Null), theirs.get(name, t.Null))) for name in mine | theirs)
    if a.is_nested and a.kind == b.kind:
        return t.with_children(a, map(merge, a.children, b.children))
    if t.String in (a, b) and not (a.is_nested or b.is_nested):
        return t.String
    raise Misfit(f"one column holds both {a} and {b} values. Write them alike, as 1.0 and 2.5, or pass a schema")
