"""Lines up the fields of structs, at any depth, for a union by name."""

from __future__ import annotations

from etlantic.analysis.dialect import Dialect
from etlantic.catalog.nested_terms import struct_of, unless_null
from etlantic.catalog.registry import OpenLambda, call
from etlantic.catalog.terms import null
from etlantic.ir.expressions import Expr
from etlantic.types import model as t


def shared_shape(left: t.DataType, right: t.DataType, dialect: Dialect, allow_missing: bool) -> t.DataType:
    """`left`, with the struct fields that only `right` has added at the end if `allow_missing`."""
    if isinstance(left, t.List) and isinstance(right, t.List):
        return t.List(shared_shape(left.element, right.element, dialect, allow_missing))
    if not (isinstance(left, t.Struct) and isinstance(right, t.Struct)):
        return left
    fields = [
        (
            name,
            shared_shape(child, found[1], dialect, allow_missing) if (found := _field(right, name, dialect)) else child,
        )
        for name, child in left.fields
    ]
    extra = [field for field in right.fields if allow_missing and not _field(left, field[0], dialect)]
    return t.Struct([*fields, *extra])


def in_shape(value: Expr, shape: t.DataType, dialect: Dialect, allow_missing: bool) -> Expr:
    """`value` with its struct fields named and ordered as in `shape`, or as it is if they cannot be matched."""
    own = value.type
    if own == shape or not any(isinstance(part, t.Struct) for part in own.parts()):
        return value
    if isinstance(own, t.List) and isinstance(shape, t.List):
        each = OpenLambda(1, lambda items: in_shape(items[0], shape.element, dialect, allow_missing))
        return call("dtcs:transform", value, each)
    if not (isinstance(own, t.Struct) and isinstance(shape, t.Struct)):
        return value
    sources = [_field(own, name, dialect) for name in shape.names]
    if sum(map(bool, sources)) < len(own.fields) or not (allow_missing or all(sources)):
        return value
    fields = (
        (name, in_shape(call("dtcs:field", value, source[0]), child, dialect, allow_missing) if source else null(child))
        for (name, child), source in zip(shape.fields, sources, strict=True)
    )
    return unless_null([value], struct_of(fields))


def same_field_names(left: t.DataType, right: t.DataType) -> bool:
    if isinstance(left, t.Struct) and isinstance(right, t.Struct) and left.names != right.names:
        return False
    return left.kind != right.kind or all(map(same_field_names, left.children, right.children))


def _field(struct: t.Struct, name: str, dialect: Dialect) -> tuple[str, t.DataType] | None:
    return next((field for field in struct.fields if dialect.same_name(field[0], name)), None)
