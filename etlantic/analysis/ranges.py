"""Value ranges: what an input's statistics and the arithmetic on them prove, so that idle checks can be left out."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from etlantic.catalog.registry import type_literal
from etlantic.ir.expressions import Call, Expr, Literal, is_call
from etlantic.ir.walk import post_order
from etlantic.types import model as t

Number = int | Fraction
Bounds = tuple[Number, Number]

ARITHMETIC = {"dtcs:add": operator.add, "dtcs:subtract": operator.sub, "dtcs:multiply": operator.mul}
CONVERSION = "internal:convert_number"
# The calls whose value is that of one of these arguments.
_CHOICES: dict[str, Callable[[Sequence[Expr]], Sequence[Expr]]] = {
    "internal:or_fail": lambda args: args[:1],
    "internal:check": lambda args: args[:1],
    "dtcs:coalesce": lambda args: args,
    "dtcs:case_when": lambda args: [*args[1::2], *args[len(args) - len(args) % 2 :]],
}
# The calls that give ASCII text when all their text arguments are.
_KEEP_ASCII = (
    *(f"dtcs:{name}" for name in ("lower", "upper", "concat", "concat_ws", "replace", "coalesce", "case_when")),
    *(f"internal:{name}" for name in ("trim", "ltrim", "rtrim", "slice", "native_replace", "native_first")),
)
# How many calls back a text is traced, so that a long chain of steps stays linear.
_ASCII_REACH = 30
# A sum is taken to have fewer values than this, as Spark's ten extra digits do.
_MOST_ROWS = 10**10
# No engine counts more rows than this, so a total is sure to be within that many times its values' bounds.
_COUNTABLE_ROWS = 2**63
_EXACT = (t.Integer, t.Decimal)


def is_exact(found: t.DataType) -> bool:
    return isinstance(found, _EXACT)


@cache
def type_bounds(of: t.DataType) -> Bounds:
    if isinstance(of, t.Integer):
        return of.min, of.max
    assert isinstance(of, t.Decimal)
    largest = Fraction(10**of.precision - 1, 10**of.scale)
    return -largest, largest


def magnitude(bounds: Bounds) -> Number:
    return max(-bounds[0], bounds[1])


def fits(bounds: Bounds, of: t.DataType) -> bool:
    low, high = type_bounds(of)
    return low <= bounds[0] and bounds[1] <= high


class Ranges:
    """The bounds of expanded integer and decimal expressions. Statistics are read only when a check asks."""

    def __init__(self) -> None:
        # A physical column's expression, or the way to read an input column's bounds.
        self.definitions: dict[Expr, Expr] = {}
        self.statistics: dict[Expr, Callable[[], Bounds | None]] = {}
        self.ascii: dict[Expr, Callable[[], bool]] = {}
        self._known: dict[Expr, Bounds] = {}

    def of(self, value: Expr) -> Bounds:
        if bounds := self._known.get(value):
            return bounds
        for node in post_order([value], self._unknown_operands) if self._operands(value) else [value]:
            if not (bounds := self._known.get(node)):
                least, greatest = bounds = type_bounds(node.type)
                if found := self._unclipped(node, [self._known[operand] for operand in self._operands(node)]):
                    bounds = max(least, found[0]), min(greatest, found[1])
                self._known[node] = bounds
        assert bounds
        return bounds

    def is_ascii(self, text: Expr) -> bool:
        """Whether every value of an expanded text expression is sure to be ASCII."""
        pending = [text]
        for _ in range(_ASCII_REACH):
            node = pending.pop()
            if is_call(node, *_KEEP_ASCII):
                pending += [arg for arg in node.args if arg.type is t.String]
            elif node in self.definitions:
                pending.append(self.definitions[node])
            elif isinstance(node, Literal):
                if not (node.value or "").isascii():
                    return False
            elif not (node in self.ascii and self.ascii[node]()):
                return False
            if not pending:
                return True
        return False

    def cannot_fail(self, node: Call) -> bool:
        """Whether the ranges rule out an overflow, for the calls that can fail in no other way."""
        if node.function == "dtcs:sum" and is_exact(node.args[0].type):
            return fits((0, magnitude(self.of(node.args[0])) * _MOST_ROWS), node.type)
        if not self._is_arithmetic(node) or node.function == "dtcs:modulo":
            return False
        found = self._unclipped(node, list(map(self.of, self._operands(node))))
        return found is not None and fits(found, node.type)

    @staticmethod
    def _is_arithmetic(node: Expr) -> bool:
        listed = isinstance(node, Call) and (
            node.function in ARITHMETIC or node.function in (CONVERSION, "dtcs:modulo")
        )
        return listed and is_exact(node.type) and is_exact(node.args[0].type)

    def _unknown_operands(self, node: Expr) -> Sequence[Expr]:
        return () if node in self._known else self._operands(node)

    def _operands(self, node: Expr) -> Sequence[Expr]:
        if not isinstance(node, Call):
            return [defined] if (defined := self.definitions.get(node)) else ()
        if self._is_arithmetic(node):
            return node.args[:1] if node.function == CONVERSION else node.args
        if node.function == "dtcs:sum":
            return node.args if is_exact(node.args[0].type) else ()
        return _CHOICES[node.function](node.args) if node.function in _CHOICES else ()

    def _unclipped(self, node: Expr, operands: Sequence[Bounds]) -> Bounds | None:
        if isinstance(node, Literal):
            number = node.value if isinstance(node.value, int) else Fraction(node.value or 0)
            return number, number
        if not operands:
            return read() if (read := self.statistics.get(node)) else None
        if is_call(node, "dtcs:sum"):
            return min(operands[0][0], 0) * _COUNTABLE_ROWS, max(operands[0][1], 0) * _COUNTABLE_ROWS
        if is_call(node, "dtcs:modulo"):
            size = magnitude(operands[1])
            return -size, size
        if isinstance(node, Call) and node.function in ARITHMETIC:
            ends = [ARITHMETIC[node.function](a, b) for a in operands[0] for b in operands[1]]
        else:
            ends = [end for bounds in operands for end in bounds]
        # Rounding to fewer places moves a value by less than one.
        slack = int(self._is_arithmetic(node) and _exact_scale(node) > scale_of(node.type))
        return min(ends) - slack, max(ends) + slack

    def narrowed(self, node: Call, digits: int) -> Call | None:
        """`node` computed in decimals of `digits` and then widened, if its operands and result are sure to fit."""
        args = tuple(_before_widening(arg) for arg in node.args)
        if node.function == "dtcs:sum":
            return node.with_args(args) if args != node.args else None
        if node.function not in ARITHMETIC or not isinstance(node.type, t.Decimal) or node.type.precision <= digits:
            return None
        if node.type.scale != _exact_scale(node) or node.type.scale > digits:
            return None
        narrow = t.Decimal(digits, node.type.scale)
        if not all(isinstance(arg.type, t.Decimal) and arg.type.precision <= digits for arg in args):
            return None
        computed = Call(node.function, args, narrow, node.nullable)
        if not (self.cannot_fail(computed) and all(fits(self.of(arg), narrow) for arg in args)):
            return None
        return Call(CONVERSION, (computed, type_literal(node.type)), node.type, node.nullable)


def scale_of(of: t.DataType) -> int:
    return of.scale if isinstance(of, t.Decimal) else 0


def _exact_scale(node: Expr) -> int:
    scales = [scale_of(arg.type) for arg in node.args]
    return sum(scales) if is_call(node, "dtcs:multiply") else max(scales)


def _before_widening(value: Expr) -> Expr:
    if is_call(value, CONVERSION) and isinstance(wide := value.type, t.Decimal):
        narrow = value.args[0].type
        if isinstance(narrow, t.Decimal) and narrow.scale == wide.scale and narrow.precision < wide.precision:
            return value.args[0]
    return value
