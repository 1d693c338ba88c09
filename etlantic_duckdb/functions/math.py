from __future__ import annotations

from etlantic.backend import Lowering, SqlOp, fill, numbers, shared
from etlantic_duckdb.formulas import translate

_TO_SCALE = {"half_up": "round", "half_even": "round_even"}
_TO_WHOLE = {"floor": "floor", "ceiling": "ceil"}


def _round_decimal(op: SqlOp) -> str:
    scale, mode = op.constant(1), op.constant(2)
    if scale >= 0 and mode in _TO_SCALE:
        return fill(op, f"CAST({_TO_SCALE[mode]}({{0}}, {scale}) AS {{type}})")
    if scale == 0:
        return fill(op, f"CAST({_TO_WHOLE[mode]}({{0}}) AS {{type}})")
    return _round(op)


def _round(op: SqlOp) -> str:
    return translate(numbers.rounding(op), op.args[0])


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_MATH,
    **shared("etlantic", "strict_exp strict_cosh strict_ln strict_log strict_log2 strict_log10"),
    **shared("etlantic", "sign pow cbrt log log2 log1p"),
    **{f"etlantic:{name}": f"{name}({{0}})" for name in ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan")},
    **{f"etlantic:{name}": f"CASE WHEN {{0}} > 0 THEN {name}({{0}}) END" for name in ("ln", "log10")},
    # Spark reads -0.0 as 0.0 here.
    "etlantic:atan2": "atan2({0} + 0e0, {1} + 0e0)",
    "internal:c_pow": "pow({0}, {1})",
    **shared("internal", "power_of_two"),
    "internal:c_cbrt": "cbrt({0})",
    "internal:floor": "floor({0})",
    "internal:ceiling": "ceil({0})",
    "internal:round_decimal": _round_decimal,
    "internal:round_float": _round,
}
