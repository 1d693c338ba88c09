from __future__ import annotations

import polars as pl

from etlantic.backend import Lowering, Rewrite, shared, terms
from etlantic_polars.expressions import PolarsOp, direct
from etlantic_polars.nested import zipped


def _to_map(op: PolarsOp) -> pl.Expr:
    keys = op.operand(0)
    return pl.when(keys.is_not_null()).then(zipped({"key": keys, "value": op.args[1]})).list.to_map()


def _contains_key(op: PolarsOp) -> pl.Expr:
    key = op.operand(1)
    return pl.when(key.is_not_null()).then(op.args[0].map.contains_key(key))


LOWERINGS: dict[str, Lowering] = {
    "internal:to_map": _to_map,
    "internal:map_get": Rewrite(terms.in_constant_map, direct(lambda mapping, key: mapping.map.get(key))),
    "internal:map_values": direct(lambda mapping: mapping.map.values()),
    "etlantic:map_keys": direct(lambda mapping: mapping.map.keys()),
    "dtcs:map_entries": direct(lambda mapping: mapping.map.entries()),
    "etlantic:map_contains_key": Rewrite(terms.in_constant_map, _contains_key),
    **shared("dtcs", "map map_from_entries map_concat map_keys map_values"),
    **shared("etlantic", "map_from_arrays"),
}
