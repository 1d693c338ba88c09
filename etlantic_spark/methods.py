"""Keeps the Java that Spark generates for a projection in methods that the JVM will compile.

Spark writes a run of projections as one method, and the JVM only interprets a method of over 8,000 bytes. A projection
with a call that Spark has no generated code for ends the run, and is itself written as many small methods.
"""

from __future__ import annotations

from collections.abc import Iterable

import attrs

from etlantic.backend import Staged

# In calls and operators, which `_size` counts. Each takes about 50 bytes.
_MOST_IN_A_METHOD = 130
# A smaller projection loses more by copying its rows than it may gain.
_WORTH_SPLITTING = 250
# A longer chain takes more time to compile than to run.
_MOST_LAYERS = 40
_APART = "CASE WHEN size(zip_with(array(0), array(0), (etl_a, etl_b) -> etl_a)) = 1 THEN {} END"
_DEPTH_APART = 4


def in_small_methods(staged: Staged[str]) -> Staged[str]:
    projections = [*(list(layer.computed.values()) for layer in staged.layers), list(staged.values)]
    if len(staged.layers) > _MOST_LAYERS or sum(map(_size, projections)) < _WORTH_SPLITTING:
        return staged
    depths, run = [*(layer.depth for layer in staged.layers), staged.depth], 0
    for level, values in enumerate(projections):
        run += _size(values)
        if run > _MOST_IN_A_METHOD:
            # A column that only passes through stays bare, so that a filter on it can still reach the scan.
            at = values.index(max(values, key=len))
            values[at], run = _APART.format(values[at]), 0
            depths[level] += _DEPTH_APART
    layers = [
        attrs.evolve(layer, computed=dict(zip(layer.computed, values, strict=True)), depth=depth)
        for layer, values, depth in zip(staged.layers, projections, depths, strict=False)
    ]
    return attrs.evolve(staged, layers=layers, values=projections[-1], depth=depths[-1])


def _size(values: Iterable[str]) -> int:
    return sum(value.count("(") for value in values)
