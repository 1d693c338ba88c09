from __future__ import annotations

from etlantic.backend import Lowering, shared

_NATIVE = "contains position remove min max distinct union except intersect"

LOWERINGS: dict[str, Lowering] = {
    **{f"etlantic:array_{name}": f"array_{name}({{args}})" for name in _NATIVE.split()},
    "etlantic:arrays_overlap": "arrays_overlap({args})",
    "dtcs:list_contains": "(array_position({0}, {1}) > 0)",
    "etlantic:sort_array": lambda op: f"sort_array({op.args[0]}, {'true' if op.constant(1) else 'false'})",
    "dtcs:list_sort": "array_sort({0})",
    "internal:distinct": "array_distinct({0})",
    "internal:count_distinct": "array_size(array_except({0}, array(NULL)))",
    **shared("internal", "sort_key"),
    **shared("dtcs", "list_position"),
}
