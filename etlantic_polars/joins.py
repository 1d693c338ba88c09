"""Joins. Polars hashes only on equality keys, so any further condition is applied to the matched pairs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import polars as pl

from etlantic.backend import ir
from etlantic_polars.expressions import PolarsEmitter
from etlantic_polars.relations import Step, staged

_PLAIN_KINDS = ("integer", "string", "date")


def translate_join(emitter: PolarsEmitter, step: ir.Join) -> Step:
    if step.kind == "cross":
        return _all_pairs(step)
    if step.keys and step.predicate is None:
        return _on_keys(emitter, step, step.kind)
    matches = _matches(emitter, step)
    if step.kind == "inner":
        return matches
    read = ir.columns_read(*step.expressions)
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


def branches(steps: Iterable[ir.Relation]) -> set[ir.Relation]:
    """The inner joins that are the right side of another, as where a dimension is narrowed before a fact meets it."""
    found: set[ir.Relation] = set()
    for step in filter(_is_inner, steps):
        side = step.inputs[1]
        while isinstance(side, ir.Project | ir.Filter):
            side = side.input
        if isinstance(side, ir.Join) and _is_inner(side) and side.predicate is None and _has_plain_keys(side):
            found.add(side)
    return found


def translate_branch(emitter: PolarsEmitter, step: ir.Join) -> Step:
    """Polars reorders joins into one chain, which takes a branch apart, unless the join merges its keys."""
    left_on, right_on = [emitter.name(key.left) for key in step.keys], [emitter.name(key.right) for key in step.keys]
    copies = dict(zip(right_on, map(pl.col, left_on), strict=True))
    return lambda left, right: left.join(right, left_on=left_on, right_on=right_on, coalesce=True).with_columns(
        **copies
    )


def _is_inner(step: ir.Relation) -> bool:
    return isinstance(step, ir.Join) and step.kind == "inner" and bool(step.keys)


def _has_plain_keys(step: ir.Join) -> bool:
    """Whether no column is a key twice, and keys that match are the same value, so that one can stand for the other."""
    columns = {side.id for key in step.keys for side in (key.left, key.right)}
    return len(columns) == 2 * len(step.keys) and all(
        not key.null_safe and key.left.type == key.right.type and key.left.type.kind in _PLAIN_KINDS
        for key in step.keys
    )


def _all_pairs(step: ir.Join) -> Step:
    # Unless it must keep an order, Polars sorts both sides for a later comparison, even if one has a single row.
    order: Any = "left" if _is_one_row(step.right) else "right" if _is_one_row(step.left) else "none"
    return lambda left, right: left.join(right, how="cross", maintain_order=order)


def _is_one_row(step: ir.Relation) -> bool:
    while isinstance(step, ir.Project):
        step = step.input
    return isinstance(step, ir.Aggregate) and not step.keys


def _on_keys(emitter: PolarsEmitter, step: ir.Join, how: Any) -> Step:
    null_safe = any(key.null_safe for key in step.keys)

    def side(marker: int, columns: list[str]) -> tuple[list[str], dict[str, pl.Expr]]:
        """The names to join on, and those of them that must be added first."""
        # Polars refuses a key that is listed twice.
        added = {emitter.temporary(): pl.col(name) for name in columns} if len(set(columns)) < len(columns) else {}
        names = list(added) or columns
        if null_safe and (plain := [name for name, key in zip(columns, step.keys, strict=True) if not key.null_safe]):
            # One flag covers all keys, so a null in an ordinary key gets a marker that differs between the sides.
            names = [*names, emitter.temporary()]
            added[names[-1]] = pl.any_horizontal(pl.col(plain).is_null()).cast(pl.Int8) * marker
        return names, added

    left_on, left_added = side(1, [emitter.name(key.left) for key in step.keys])
    right_on, right_added = side(2, [emitter.name(key.right) for key in step.keys])

    def run(left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
        left = left.with_columns(**left_added) if left_added else left
        right = right.with_columns(**right_added) if right_added else right
        return left.join(right, left_on=left_on, right_on=right_on, how=how, nulls_equal=null_safe, coalesce=False)

    return run


def _matches(emitter: PolarsEmitter, step: ir.Join) -> Step:
    """The inner join."""
    pairs: Step = _on_keys(emitter, step, "inner") if step.keys else _all_pairs(step)
    if step.predicate is None:
        return pairs
    keep = [*step.left.schema.names, *step.right.schema.names]
    prepare, (predicate,) = staged(emitter, [step.predicate], keep)
    return lambda left, right: prepare(pairs(left, right)).filter(predicate)
