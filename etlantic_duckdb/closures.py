"""Lambdas that have intermediate values.

DuckDB's binding time doubles with each level of nested lambdas. So instead of nesting, each layer of values hands a
struct to the next.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from etlantic.backend.lowering import Closure
from etlantic_duckdb.structs import pack

# A temporary's name. In quotes, it is a struct's field. Values are parameters, so no other text can look like one.
_NAME = re.compile(r"""(?<!["'.\w])t[0-9]+\b""")


def _reading(sql: str, values: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: values.get(name[0], name[0]), sql)


def _steps(closure: Closure[str], values: Mapping[str, str], carried: Sequence[str]) -> Iterator[str]:
    """The first layer's struct over `values`, then a lambda for each later layer and for the result."""
    struct = f"{closure.parameters[0]}_layer"
    bodies = [
        (names, pack({name: layer.computed.get(name, name) for name in names}))
        for layer in closure.layers
        for names in [[*carried, *layer.keep, *layer.computed]]
    ]
    for index, (names, body) in enumerate([*bodies, ([], closure.value)]):
        yield f"{f'lambda {struct}: ' if index else ''}{_reading(body, values)}"
        values = {name: f"struct_extract({struct}, '{name}')" for name in names}


def as_lambda(closure: Closure[str]) -> str:
    body, *later = _steps(closure, {}, ())
    for step in later:
        body = f"invoke({step}, {body})"
    return f"lambda {', '.join(closure.parameters)}: {body}"


def over_list(function: str, items: str, closure: Closure[str]) -> str:
    """`function` of `items` and the first step, then a `list_transform` for each later one."""
    # DuckDB's position is 64 bits wide and counts from 1.
    positions = {name: f"CAST({name} - 1 AS INTEGER)" for name in closure.parameters[1:]}
    first, *later = _steps(closure, positions, closure.parameters)
    result = f"{function}({items}, lambda {', '.join(closure.parameters)}: {first})"
    for step in later:
        result = f"list_transform({result}, {step})"
    return result
