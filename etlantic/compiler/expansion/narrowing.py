"""The optional rules that use value ranges: narrower types, and no check that cannot fire."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction

from etlantic.analysis.ranges import CONVERSION, fits, is_exact, scale_of
from etlantic.catalog.registry import literal
from etlantic.compiler.expansion.expander import Expander, Site
from etlantic.ir.expressions import Expr, Literal, is_call
from etlantic.types.promotion import widens
from etlantic.types.values import EXACT

# Which way a constant on the right can be rounded to the column's scale without changing the answer.
_ROUNDING = {"dtcs:lt": math.ceil, "dtcs:gte": math.ceil, "dtcs:lte": math.floor, "dtcs:gt": math.floor}
_COMPARISONS = frozenset([*_ROUNDING, "dtcs:eq", "dtcs:not_eq", "internal:in_constants"])


def compare_without_widening(expander: Expander, site: Site) -> None:
    """Compares a number with constants in its own type, which an engine can push into a scan."""
    if expander.ranges and site.node.function in _COMPARISONS:
        site.args = _in_own_type(site.node.function, *site.args) or site.args


def narrow_decimals(expander: Expander, site: Site) -> None:
    """Computes in the decimals that the engine is fast with, where the result is sure to fit."""
    digits = expander.compiler.fast_decimal_digits
    if not (digits and expander.ranges and is_exact(site.node.type)):
        return
    if site.node.type.kind != "decimal" and site.node.function != "dtcs:sum":
        return
    site.node = site.node.with_args(site.args)
    if narrowed := expander.ranges.narrowed(site.node, digits):
        site.node, site.args = narrowed, list(narrowed.args)


def drop_idle_checks(expander: Expander, site: Site) -> None:
    if site.failing and expander.ranges and is_exact(site.node.type):
        site.failing = not expander.ranges.cannot_fail(site.node.with_args(site.args))


def _in_own_type(comparison: str, wide: Expr, *constants: Expr) -> list[Expr] | None:
    if not (is_call(wide, CONVERSION) and is_exact(wide.type) and is_exact((value := wide.args[0]).type)):
        return None
    if not widens(value.type, wide.type):
        return None
    scale, args = scale_of(value.type), [value]
    for constant in constants:
        if not isinstance(constant, Literal) or constant.value is None:
            return None
        units = Fraction(constant.value) * 10**scale
        if comparison in _ROUNDING:
            units = Fraction(_ROUNDING[comparison](units))
        if units.denominator != 1 or not fits((units / 10**scale,) * 2, value.type):
            return None
        whole = value.type.kind == "integer"
        args.append(literal(int(units) if whole else Decimal(int(units)).scaleb(-scale, EXACT), value.type))
    return args
