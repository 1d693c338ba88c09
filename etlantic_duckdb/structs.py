"""Struct and lambda syntax, and moving between users' field names and the stored ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

from etlantic import types as t
from etlantic.backend import Code, EtlanticError, sql, tables


def pack(fields: Mapping[str, str]) -> str:
    return f"struct_pack({', '.join(f'{tables.quote(name)} := {value}' for name, value in fields.items())})"


LAMBDAS = sql.LambdaSyntax(
    function=lambda names, body: f"lambda {', '.join(names)}: {body}",
    to_struct=pack,
    field=lambda struct, name: f"struct_extract({struct}, '{name}')",
    apply="invoke({function}, {value})",
    each="list_transform({value}, {function})",
    position="CAST({position} - 1 AS INTEGER)",
)


def with_stored_names(value: str, of: t.DataType) -> str:
    return _renamed(value, of, t.stored_names)


def with_user_names(value: str, of: t.DataType) -> str:
    return _renamed(value, of, _writable_names)


def _writable_names(struct: t.Struct) -> Iterable[str]:
    names = struct.names
    # DuckDB folds the case of ASCII letters only.
    if len({name.encode().lower() for name in names}) < len(names) or not all(n and "\0" not in n for n in names):
        raise EtlanticError(
            Code.UNSUPPORTED,
            "A DuckDB struct cannot have a field whose name is empty, or two that differ only in case. "
            "Rename the field, or use toArrow().",
        )
    return names


def _renamed(value: str, of: t.DataType, names: Callable[[t.Struct], Iterable[str]]) -> str:
    """DuckDB casts a struct by name, so a renamed one has to be built again."""
    return _rebuilt(value, of, lambda part: t.stored_type(part) != part, names)


def _rebuilt(
    value: str,
    of: t.DataType,
    changes: Callable[[t.DataType], bool],
    names: Callable[[t.Struct], Iterable[str]],
    leaf: str = "{}",
) -> str:
    def build(value: str, of: t.DataType, depth: int) -> str:
        if not changes(of):
            return value
        if isinstance(of, t.Struct):
            values = (
                build(f"struct_extract_at({value}, {at})", child, depth) for at, child in enumerate(of.children, 1)
            )
            return f"CASE WHEN {value} IS NOT NULL THEN {pack(dict(zip(names(of), values, strict=True)))} END"
        if isinstance(of, t.Map):
            keys = build(f"map_keys({value})", t.List(of.key), depth)
            return f"map({keys}, {build(f'map_values({value})', t.List(of.value), depth)})"
        if isinstance(of, t.List):
            return f"list_transform({value}, lambda item{depth}: {build(f'item{depth}', of.element, depth + 1)})"
        return leaf.format(value)

    return build(value, of, 0)


def has_durations(of: t.DataType) -> bool:
    return any(part.kind == "duration" for part in of.parts())


def durations_as_microseconds(value: str, of: t.DataType) -> str:
    return with_each_duration(value, of, "epoch_us({})")


def with_each_duration(value: str, of: t.DataType, template: str) -> str:
    return _rebuilt(value, of, has_durations, t.stored_names, template)


def with_each_time(value: str, of: t.DataType, template: str) -> str:
    return _rebuilt(value, of, lambda part: t.Time in part.parts(), t.stored_names, template)


def with_each_string(value: str, of: t.DataType, template: str) -> str:
    return _rebuilt(value, of, lambda part: t.String in part.parts(), t.stored_names, template)


def strings_in(value: str, of: t.DataType) -> Iterator[str]:
    """One sample from each place in the value that holds text."""
    if of is t.String:
        yield value
    for at, child in enumerate(of.children):
        if isinstance(of, t.Map):
            yield from strings_in(f"map_{'values' if at else 'keys'}({value})[1]", child)
        else:
            yield from strings_in(
                f"{value}[1]" if isinstance(of, t.List) else f"struct_extract_at({value}, {at + 1})", child
            )
