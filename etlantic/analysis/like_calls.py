"""Types one call for all the columns of a type. A wide select does the same to each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from etlantic.catalog.registry import call
from etlantic.errors import current_origin
from etlantic.ir.expressions import Call, FieldRef, Literal


class LikeCalls:
    """Only a call of one column and then literals is remembered. Its type rule never asks which column that is."""

    def __init__(self) -> None:
        self._typed: dict[object, Call] = {}

    def call(self, function: str, args: Sequence[Any], *, lenient: bool, ansi: bool) -> Call:
        if not (args and type(column := args[0]) is FieldRef and _are_literals(args[1:])) or column.type.is_nested:
            return call(function, *args, lenient=lenient, ansi=ansi)
        key = function, lenient, ansi, column.type, column.nullable, column.states, *args[1:]
        if like := self._typed.get(key):
            typed, origin = (column, *like.args[1:]), like.origin and current_origin()
            return Call(function, typed, like.type, like.nullable, like.own_traits, like.mode, origin)
        node = call(function, *args, lenient=lenient, ansi=ansi)
        if node.args[0] is column and _are_literals(node.args[1:]):
            self._typed[key] = node
        return node


def _are_literals(args: Sequence[Any]) -> bool:
    return {Literal}.issuperset(map(type, args))
