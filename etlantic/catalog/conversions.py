"""Which function carries out a cast, by the kinds of its source and target. Each family adds its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from etlantic.catalog.registry import Decomposition, Failure, Failures, Signature, define
from etlantic.errors import Code
from etlantic.ir.expressions import Expr
from etlantic.types.model import DataType

_CONVERSIONS: dict[tuple[str, str], tuple[str, Callable[[DataType, DataType], bool] | None]] = {}


def define_conversion(
    function: str,
    sources: str,
    targets: str,
    *,
    accepts: Callable[[DataType, DataType], bool] | None = None,
    fails: Code | Failure | Failures | None = None,
    may_fail: bool | Callable[[Sequence[Expr], DataType], bool] = False,
    decompose: Decomposition | None = None,
) -> None:
    """Defines `function(value, type)` as the cast from each of the kinds in `sources` to each in `targets`."""
    define(function, 2, _target, fails=fails, may_fail=may_fail, decompose=decompose)
    for pair in product(sources.split(), targets.split()):
        assert pair not in _CONVERSIONS, pair
        _CONVERSIONS[pair] = function, accepts


def conversion(source: DataType, target: DataType) -> str | None:
    """The function that casts `source` to `target`, if that cast exists."""
    function, accepts = _CONVERSIONS.get((source.kind, target.kind), (None, None))
    return function if accepts is None or accepts(source, target) else None


def _target(signature: Signature) -> DataType:
    return signature.type_argument(1)
