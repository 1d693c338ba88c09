"""Joins. Polars hashes only on equality keys, so any further condition is applied to the matched pairs."""

from __future__ import annotations

from typing import Any

import polars as pl

from etlantic.ir import relations as r
from etlantic.ir.expressions import columns_read
from etlantic_polars.expressions import PolarsEmitter
from etlantic_polars.relations import Step, staged, translates


@translates(r.Join)
def _join(emitter: PolarsEmitter, step: r.Join) -> Step:
    if step.kind == "cross":
        return lambda left, right: left.join(right, how="cross")
    if step.keys and step.predicate is None:
        return _on_keys(emitter, step, step.kind)
    matches = _matches(emitter, step)
    if step.kind == "inner":
        return matches
    read = columns_read(*step.expressions)
    # Rows that agree on the columns in the condition have the same matches, so those columns identify them.
    left_ids, right_ids = ([field.name for field in side.schema if field.id in read] for side in step.inputs)
    left_names, right_names = step.left.schema.names, step.right.schema.names

    def unmatched(own: pl.LazyFrame, ids: list[str], found: pl.LazyFrame, how: Any = "anti") -> pl.LazyFrame:
        identity = [pl.col(name) for name in ids] or [pl.lit(True)]
        return own.join(found, on=identity, how=how, nulls_equal=True)

    def run(left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
        left, right = left.select(left_names), right.select(right_names)
        found = matches(left, right)
        if step.kind in ("semi", "anti"):
            return unmatched(left, left_ids, found, step.kind)
        parts = [found.select(*left_names, *right_names)]
        if step.kind in ("left", "full"):
            parts.append(unmatched(left, left_ids, found))
        if step.kind in ("right", "full"):
            parts.append(unmatched(right, right_ids, found))
        return pl.concat(parts, how="diagonal")

    return run


def _on_keys(emitter: PolarsEmitter, step: r.Join, how: Any) -> Step:
    left_on, right_on = ([pl.col(emitter.name(getattr(key, side))) for key in step.keys] for side in ("left", "right"))
    null_safe = any(key.null_safe for key in step.keys)
    if null_safe and (plain := [index for index, key in enumerate(step.keys) if not key.null_safe]):
        # One flag covers all keys, so a null in an ordinary key gets a marker that differs between the sides.
        for marker, keys in enumerate((left_on, right_on), 1):
            absent = pl.any_horizontal(keys[index].is_null() for index in plain)
            keys.append((absent.cast(pl.Int8) * marker).alias("etl_absent"))
    left_on, right_on = (
        [key.alias(f"etl_key_{i}") for i, key in enumerate(keys)] if _repeats(step) else keys
        for keys in (left_on, right_on)
    )
    return lambda left, right: left.join(
        right, left_on=left_on, right_on=right_on, how=how, nulls_equal=null_safe, coalesce=False
    )


def _repeats(step: r.Join) -> bool:
    return any(len({getattr(key, side) for key in step.keys}) < len(step.keys) for side in ("left", "right"))


def _matches(emitter: PolarsEmitter, step: r.Join) -> Step:
    """The inner join."""
    pairs: Step = _on_keys(emitter, step, "inner") if step.keys else lambda left, right: left.join(right, how="cross")
    if step.predicate is None:
        return pairs
    keep = [*step.left.schema.names, *step.right.schema.names]
    prepare, (predicate,) = staged(emitter, [step.predicate], keep)
    return lambda left, right: prepare(pairs(left, right)).filter(predicate)
