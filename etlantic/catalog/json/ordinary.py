"""Hands ordinary documents to the engine's own parser, which is many times faster and reads those exactly.

A document is ordinary if it is standard JSON, repeats no key that is read, and each value that is read fits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from etlantic.catalog.json import paths, reading
from etlantic.catalog.json.options import corrupt_field
from etlantic.catalog.json.reading import Reader
from etlantic.catalog.nested_terms import rebuilt, struct_of
from etlantic.catalog.registry import call, cast, type_literal
from etlantic.catalog.terms import all_of, any_of, case, is_null, is_present, is_true, negate, null
from etlantic.ir.expressions import Expr, Literal
from etlantic.patterns import json_shapes as shapes
from etlantic.patterns.json import Step, Wildcard
from etlantic.types import model as t

# A longer pattern takes longer to compile than it is likely to save.
_MAX_PATTERN = 100_000
_MAX_STEPS = 12
_FLOAT = r"-?[0-9]{1,18}\.[0-9]{1,25}(?:[eE][+-]?[0-9]{1,2})?|-?[1-9][eE][+-]?[0-9]{1,2}|0|-?[1-9][0-9]{0,14}"
# A double keeps 15 digits, and is not so near a tie of two floats that it would round otherwise.
_DECIMAL = r"-?[0-9]{1,9}\.[0-9]{1,6}|0|-?[1-9][0-9]{0,14}"
_SCALARS = {
    "boolean": "true|false",
    "decimal": _DECIMAL,
    "float": _DECIMAL,
    "string": f"{shapes.STRING}|true|false|{shapes.WHOLE}",
    "date": shapes.STRING,
    "datetime": shapes.STRING,
}


def read(text: Expr, target: t.DataType, options: Mapping[str, str]) -> Expr:
    """What `from_json` gives."""
    corrupt, wanted = corrupt_field(options), target
    if isinstance(target, t.Struct):
        wanted = t.Struct((name, child) for name, child in target.fields if name != corrupt)
    # Only the formulas tell a value that fails its conversion from a null.
    tells_misfits = options.get("mode") == "FAILFAST" or wanted != target
    if (tells_misfits and _carrier(wanted) != wanted) or (decoded := _decoded(text, wanted)) is None:
        return reading.read(text, target, options)
    value = _converted(decoded, wanted, Reader(options))
    if isinstance(target, t.Struct) and wanted != target:
        fields = (
            (name, null(t.String) if name == corrupt else call("dtcs:field", value, name)) for name in target.names
        )
        value = struct_of(fields)
    return case(is_present(decoded), value, reading.read(case(is_null(decoded), text), target, options))


def _decoded(text: Expr, target: t.DataType) -> Expr | None:
    """Null for a document that is not ordinary. None if the engine's parser cannot read this type."""
    shape = _shape(target, in_order=False)
    if shape is None or len(shape) > _MAX_PATTERN or t.stored_type(target) != target:
        return None
    repeats = shapes.repeats(list(_keys(target, ())), _depth(target))
    fits = all_of([_has(text, shapes.whole(shape)), *(negate(_has(text, pattern)) for pattern in repeats)])
    if len(ordered := _shape(target, in_order=True) or "") <= _MAX_PATTERN and ordered != shape:
        # This settles both questions in one pass.
        fits = case(_has(text, shapes.whole(ordered)), True, fits)
    return call("internal:decode_json", case(fits, text), type_literal(_carrier(target)))


def extract(text: Expr, steps: Sequence[Step], *, objects: bool = False) -> Expr:
    """What `get_json_object` gives. With `objects`, the engine's parser keeps every member of one, in order."""
    return _found_or(lambda others: paths.extract(others, steps), text, steps, objects)


def member_text(text: Expr, key: Expr, *, objects: bool = False) -> Expr:
    """One column of `json_tuple`, which in an ordinary document is what the path of that one key leads to."""
    steps = [key.value] if isinstance(key, Literal) and key.value is not None else []
    return _found_or(lambda others: paths.member_text(others, key), text, steps, objects)


def _found_or(formula: Callable[[Expr], Expr], text: Expr, steps: Sequence[Step], objects: bool) -> Expr:
    """What the parser finds along `steps` in an ordinary document, and what `formula` makes of any other."""
    if not (0 < len(steps) <= _MAX_STEPS and all(map(_is_simple, steps))):
        return formula(text)
    path = "$" + "".join(f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in steps)
    shaped = case(_has(text, shapes.whole(shapes.along(steps, objects=objects))), text)
    found = call("internal:json_value", shaped, path)
    is_absent = call("internal:parses_as_json", case(is_null(found), shaped))
    others = case(negate(any_of([is_present(found), is_true(is_absent)])), text)
    return call("dtcs:coalesce", found, formula(others))


def _is_simple(step: Step) -> bool:
    if isinstance(step, str):
        return shapes.is_plain_key(step) and "'" not in step and step not in ("", "*")
    return not isinstance(step, Wildcard) and step <= t.Int32.max


def _has(text: Expr, pattern: str) -> Expr:
    return call("internal:native_test", text, pattern)


def _shape(of: t.DataType, in_order: bool) -> str | None:
    if isinstance(of, t.List):
        # An element that fails its conversion would spoil the whole list.
        converted = not of.element.is_nested and of.element.kind != "float" and _carrier(of.element) != of.element
        element = None if converted else _shape(of.element, in_order)
        return element and shapes.array(f"null|{element}", of_scalars=not of.element.is_nested)
    if isinstance(of, t.Struct):
        values = {name: _shape(child, in_order) for name, child in of.fields}
        if None in values.values() or not values or not all(map(shapes.is_plain_key, values)):
            return None
        members = {name: f"null|{value}" for name, value in values.items()}
        # The ordered form has a copy of the unread values for each field, so they are kept small.
        return shapes.record(members, in_order=True, depth=2) if in_order else shapes.record(members, in_order=False)
    if isinstance(of, t.Integer):
        first, digits = int(str(of.max)[0]), len(str(of.max))
        longest = f"|-?[1-{first - 1}][0-9]{{{digits - 1}}}" if first > 1 else ""
        return f"0|-?[1-9][0-9]{{0,{digits - 2}}}{longest}"
    return _FLOAT if of == t.Float64 else _SCALARS.get(of.kind)


def _keys(of: t.DataType, way: tuple[str | None, ...]) -> Iterator[tuple[tuple[str | None, ...], str]]:
    if isinstance(of, t.List):
        yield from _keys(of.element, (*way, None))
    elif isinstance(of, t.Struct):
        yield from ((way, name) for name in of.names)
        for name, child in of.fields:
            yield from _keys(child, (*way, name))


def _depth(of: t.DataType) -> int:
    return 1 + max(map(_depth, of.children)) if of.is_nested else 0


def _carrier(of: t.DataType) -> t.DataType:
    if of.is_nested:
        return t.with_children(of, map(_carrier, of.children))
    return t.String if of.kind in ("date", "datetime") else t.Float64 if of.kind in ("decimal", "float") else of


def _converted(value: Expr, target: t.DataType, reader: Reader) -> Expr:
    if value.type == target:
        return value
    if target.is_nested:
        return rebuilt(value, target, lambda child, wanted: _converted(child, wanted, reader))
    return cast(value, target, mode="null") if target.is_numeric else reader.moment(null(t.String), value, target)
