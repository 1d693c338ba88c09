from __future__ import annotations

from functools import partial

from etlantic.backend import Lowering, Rewrite, fill, shared, terms

_ASCENDING, _DESCENDING = "list_sort({0}, 'ASC', 'NULLS FIRST')", "list_sort({0}, 'DESC', 'NULLS LAST')"
_searched = partial(terms.in_constant_list, uses_in=False)

LOWERINGS: dict[str, Lowering] = {
    # DuckDB would turn list_contains of a constant list into a join, which loses the order of the rows.
    "dtcs:list_contains": Rewrite(
        _searched,
        "CASE WHEN {1} IS NOT NULL AND {0} IS NOT NULL THEN list_position({0}, {1}) IS NOT NULL END",
    ),
    # `list_position` finds a null, and gives null for "absent".
    "etlantic:array_position": Rewrite(
        _searched,
        "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN CAST(coalesce(list_position({0}, {1}), 0) AS BIGINT) END",
    ),
    "etlantic:sort_array": lambda op: fill(op, _ASCENDING if op.constant(1) else _DESCENDING),
    "dtcs:list_sort": "list_sort({0}, 'ASC', 'NULLS LAST')",
    "etlantic:array_min": "list_min({0})",
    "etlantic:array_max": "list_max({0})",
    # `list_distinct` drops null, and loses the order.
    "internal:distinct": "list_filter({0}, lambda item, place: list_position({0}, item) = place)",
    "internal:count_distinct": "CAST(list_unique({0}) AS INTEGER)",
    **shared("dtcs", "list_position"),
    **shared("etlantic", "array_contains array_remove array_distinct array_union"),
    **dict.fromkeys(
        ("etlantic:array_except", "etlantic:array_intersect", "etlantic:arrays_overlap"),
        Rewrite(terms.against_constant_list),
    ),
}
