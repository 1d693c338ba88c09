"""A wide select applies one call to many columns. What the rules made of it for one column serves those like it."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from etlantic.analysis.ranges import Ranges
from etlantic.compiler.expansion.null_sources import NullSources
from etlantic.ir.expressions import CAN_FAIL, Call, Expr, FieldRef, Literal

# Of other columns, the rules may know more than their type, their nulls and their bounds.
_NUMBERS = ("integer", "float")


class LikeColumns:
    def __init__(self, ranges: Ranges, nulls: NullSources, expand: Callable[[Expr], Expr]) -> None:
        self._ranges, self._nulls, self._expand = ranges, nulls, expand
        self._models: dict[Hashable, Call] = {}

    def expand(self, root: Expr, leaf: Callable[[Expr], Expr]) -> Expr:
        if type(root) is not Call or root.depth != 2:
            return self._expand(root)
        args = tuple(map(leaf, root.args))
        if (shape := self._shape(root, args)) is None:
            return self._expand(root)
        if model := self._models.get(shape):
            self._nulls.note_like(value := model.with_args(args), model)
            return value
        expanded = self._expand(root)
        if type(expanded) is Call and expanded.args == args and not expanded.traits & CAN_FAIL:
            self._models[shape] = expanded
        return expanded

    def _shape(self, root: Call, args: tuple[Expr, ...]) -> Hashable | None:
        """All that the rules can see of a call on one column and some constants."""
        column, constants = args[0], args[1:]
        if type(column) is not FieldRef or column.type.kind not in _NUMBERS or root.own_traits & ~CAN_FAIL:
            return None
        if not all(type(each) is Literal for each in constants):
            return None
        bounds = self._ranges.of(column) if root.own_traits and column.type.kind == "integer" else None
        return root.function, root.type, root.nullable, root.mode, column.type, column.nullable, bounds, constants
