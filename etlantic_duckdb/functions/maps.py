from functools import partial

from etlantic.backend import Lowering, Rewrite, shared, terms

_searched = partial(terms.in_constant_map, uses_in=False)

LOWERINGS: dict[str, Lowering] = {
    "internal:to_map": "map({0}, {1})",
    "internal:map_get": Rewrite(_searched, "map_extract_value({0}, {1})"),
    "internal:map_values": "map_values({0})",
    "etlantic:map_keys": "map_keys({0})",
    "dtcs:map_entries": "map_entries({0})",
    # An empty map would give false for a null key.
    "etlantic:map_contains_key": Rewrite(_searched, "CASE WHEN {1} IS NOT NULL THEN map_contains({0}, {1}) END"),
    **shared("dtcs", "map map_from_entries map_concat map_keys map_values"),
    **shared("etlantic", "map_from_arrays"),
}
