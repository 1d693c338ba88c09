"""What the numeric lowerings of every engine share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from etlantic.backend.lowering import Lowering, Op, shared
from etlantic.types.model import Decimal, Integer
from etlantic.types.promotion import as_decimal

SHARED_ARITHMETIC = shared("etlantic", "try_add try_subtract try_multiply try_divide pmod")
SHARED_CASTS = {
    **shared("dtcs", "cast try_cast to_string to_integer to_decimal parse_decimal parse_boolean"),
    **shared("internal", "from_boolean to_boolean"),
}
SHARED_MATH = {
    **shared("dtcs", "round floor ceil least greatest min max sqrt power"),
    **shared("etlantic", "round floor ceil"),
}


def is_checked(op: Op[Any]) -> bool:
    """Whether the call can fail. If not, its types or constants prove that the engine's plain operator is safe."""
    return op.call.mode != "fail"


def by_kind(**lowerings: str | Callable[[Op[Any]], Any]) -> Lowering:
    """One lowering for each kind of first argument, as in `by_kind(integer=..., decimal=..., float=...)`."""
    return lambda op: op.emitter.apply(lowerings[op.types[0].kind], op)


def decimal_types(op: Op[Any]) -> list[Decimal]:
    """The types of a decimal operator's operands, and then of its result."""
    return [as_decimal(found) for found in (*op.types, op.type)]


def least_integer(op: Op[Any]) -> int:
    assert isinstance(op.type, Integer)
    return op.type.min
