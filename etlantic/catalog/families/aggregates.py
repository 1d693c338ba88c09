"""Everyday aggregates."""

from __future__ import annotations

from etlantic.catalog.registry import Nulls, Signature, define
from etlantic.types import model as t


def _count(signature: Signature) -> t.DataType:
    return t.Int64


def _sum(signature: Signature) -> t.DataType:
    summed = signature.number(0)
    if isinstance(summed, t.Decimal):
        return t.Decimal(min(summed.precision + 10, t.MAX_PRECISION), summed.scale)
    return t.Decimal(t.MAX_PRECISION, 0) if summed.kind == "integer" else signature.coerce(0, t.Float64)


def _extreme(signature: Signature) -> t.DataType:
    return signature.orderable(signature.args[0].type)


define("dtcs:count_all", 0, _count, kind="aggregate", nulls=Nulls.NEVER)
define("dtcs:count", 1, _count, kind="aggregate", nulls=Nulls.NEVER)
define("dtcs:sum", 1, _sum, kind="aggregate", nulls=Nulls.PROPAGATE)
define("etlantic:min", 1, _extreme, kind="aggregate", nulls=Nulls.PROPAGATE)
define("etlantic:max", 1, _extreme, kind="aggregate", nulls=Nulls.PROPAGATE)
