"""Short builders and type checks for lists, maps, structs and lambdas."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from etlantic.catalog.registry import OpenLambda, Signature, call, literal
from etlantic.catalog.terms import all_of, case, is_present
from etlantic.ir.expressions import Expr, Lambda, Literal, substitute
from etlantic.types import model as t


def list_argument(signature: Signature, index: int = 0) -> t.DataType:
    """The element type of an argument that has to be a list."""
    untyped = signature.args[index].type is t.Null
    return signature.require(index, "list", otherwise=t.List(t.Null) if untyped else None).children[0]


def map_argument(signature: Signature, index: int = 0) -> t.Map:
    found = signature.require(index, "map")
    assert isinstance(found, t.Map)
    return found


def struct_argument(signature: Signature, index: int = 0) -> t.Struct:
    found = signature.require(index, "object")
    assert isinstance(found, t.Struct)
    return found


def first_nullable(args: Sequence[Expr]) -> bool:
    return args[0].nullable


def constant(arg: Expr) -> str:
    """A text argument that the type rule has shown to be a literal."""
    assert isinstance(arg, Literal)
    return str(arg.value)


def function(arity: int, body: Callable[..., Expr]) -> OpenLambda:
    return OpenLambda(arity, lambda variables: body(*variables), generated=True)


def applied(lambda_: Expr, *values: Expr) -> Expr:
    """The body of a lambda over `values`. Those that it has no parameter for are left out."""
    assert isinstance(lambda_, Lambda)
    return substitute(lambda_.body, dict(zip(lambda_.parameters, values, strict=False)))


def each(items: Expr, body: Callable[[Expr], Expr]) -> Expr:
    return call("dtcs:transform", items, function(1, body))


def each_indexed(items: Expr, body: Callable[[Expr, Expr], Expr]) -> Expr:
    return call("dtcs:transform", items, function(2, body))


def keep(items: Expr, test: Callable[[Expr], Expr]) -> Expr:
    return call("dtcs:filter_values", items, function(1, test))


def size(collection: Expr) -> Expr:
    return call("etlantic:size", collection)


def unchecked(operator: str, left: object, right: object) -> Expr:
    """Arithmetic on lengths and positions, which cannot overflow."""
    return call(f"dtcs:{operator}", left, right, mode="null")


def struct_of(fields: Iterable[tuple[str, Expr]]) -> Expr:
    return call("dtcs:object", *(part for pair in fields for part in pair))


def member(struct: Expr, position: int) -> Expr:
    assert isinstance(struct.type, t.Struct)
    return call("dtcs:field", struct, struct.type.names[position])


def members(struct: Expr) -> list[Expr]:
    return [member(struct, position) for position in range(len(struct.type.children))]


def unless_null(values: Iterable[Expr], result: Expr) -> Expr:
    """`result`, or null where one of `values` is."""
    conditions = [is_present(value) for value in values if value.nullable]
    return case(all_of(conditions), result) if conditions else result


def rebuilt(value: Expr, target: t.DataType, convert: Callable[[Expr, t.DataType], Expr]) -> Expr:
    """A list or struct in the shape of `target`, with each child passed through `convert`."""
    if isinstance(target, t.List):
        return each(value, lambda item: convert(item, target.element))
    assert isinstance(target, t.Struct)
    children = map(convert, members(value), target.children)
    return unless_null([value], struct_of(zip(target.names, children, strict=True)))


def positive_zeros(value: Expr) -> Expr:
    """`value` with every -0.0 in it as 0.0, which is how Spark keeps keys and set members."""
    if value.type.kind == "float":
        return call("internal:group_key", value)
    if value.type.kind == "map" or all(part.kind != "float" for part in value.type.parts()):
        return value
    return rebuilt(value, value.type, lambda child, _: positive_zeros(child))


def empty(of: t.DataType) -> Literal:
    return literal((), of)
