"""Relations as LazyFrame calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from etlantic.backend import ir
from etlantic.types import Null
from etlantic_polars.expressions import PolarsEmitter
from etlantic_polars.reducers import Group

# A translated step: from the frames of its inputs to its own. Translating first lets a refusal come before any data.
Step = Callable[..., pl.LazyFrame]


def staged(emitter: PolarsEmitter, values: Sequence[ir.Expr], keep: Iterable[str] = ()) -> tuple[Step, list[pl.Expr]]:
    """The step that adds the temporary columns which `values` need, and `values` over its result."""
    result = emitter.stage(values, keep)

    def prepare(frame: pl.LazyFrame) -> pl.LazyFrame:
        for index, layer in enumerate(result.layers, 1):
            frame = frame.with_columns(**layer.computed)
            if index % 32 == 0:
                # Each step resolves its whole schema, so spent temporaries would make a long chain quadratic.
                frame = frame.select(*layer.keep, *layer.computed)
        return frame

    return prepare, result.values


def sorted_by(emitter: PolarsEmitter, keys: Sequence[ir.SortKey]) -> Step:
    if not keys:
        return lambda frame: frame
    names = [emitter.name(key.value) for key in keys]
    descending, nulls_last = [key.descending for key in keys], [not key.nulls_first for key in keys]
    return lambda frame: frame.sort(names, descending=descending, nulls_last=nulls_last)


def translate_source(emitter: PolarsEmitter, step: ir.Source) -> Step:
    return lambda frame: frame


def translate_project(emitter: PolarsEmitter, step: ir.Project) -> Step:
    prepare, values = staged(emitter, step.values)
    columns = dict(zip(step.schema.names, values, strict=True))
    if all(value.traits & ir.READS_ROW for value in step.values):
        return lambda frame: prepare(frame).select(**columns)
    # On its own, `select` would give constants one row. The names are fresh because the optimiser may move an
    # overwrite ahead of a sibling expression that reads the old column.
    fresh = {f"new_{name}": value for name, value in columns.items()}
    renamed = dict(zip(columns, fresh, strict=True))
    return lambda frame: prepare(frame).with_columns(**fresh).select(**renamed)


def translate_filter(emitter: PolarsEmitter, step: ir.Filter) -> Step:
    prepare, (predicate,) = staged(emitter, [step.predicate], step.schema.names)
    return lambda frame: prepare(frame).filter(predicate)


def translate_sort(emitter: PolarsEmitter, step: ir.Sort) -> Step:
    return sorted_by(emitter, step.keys)


def translate_limit(emitter: PolarsEmitter, step: ir.Limit) -> Step:
    # Polars counts rows in 32 bits, so a larger count keeps them all.
    count = step.count if step.count is not None and step.count < 2**32 - 1 else None
    return lambda frame: frame.slice(step.offset, count)


def translate_union(step: ir.Union, parts: Sequence[tuple[str, ...]]) -> Step:
    """`parts` has the names of the columns in each frame. Many frames often have the same."""
    selections = {
        names: [pl.col(old).alias(new) for old, new in zip(names, step.schema.names, strict=True)]
        for names in set(parts)
    }
    return lambda *frames: pl.concat(
        [frame.select(selections[names]) for frame, names in zip(frames, parts, strict=True)]
    )


def translate_aggregate(emitter: PolarsEmitter, step: ir.Aggregate) -> Step:
    keys = [pl.col(emitter.name(key)).alias(field.name) for field, key in step.keys]
    measures = {field.name: emitter.inline(measure, step.order) for field, measure in step.measures}
    if not measures:
        return lambda frame: frame.select(keys).unique()
    sort = sorted_by(emitter, step.order)
    if not keys:
        return lambda frame: sort(frame).select(**measures)
    return lambda frame: sort(frame).group_by(keys).agg(**measures)


def translate_deduplicate(emitter: PolarsEmitter, step: ir.Deduplicate) -> Step:
    keys, sort = [emitter.name(key) for key in step.keys], sorted_by(emitter, step.order)
    if not step.order:
        return lambda frame: frame.unique(keys, keep="any")
    leading = step.order[0]
    if leading.value.type.is_nested or leading.value.type is Null:
        return lambda frame: sort(frame).unique(keys, keep="first")
    # Only the rows that hold their group's best leading key need sorting.
    value = pl.col(emitter.name(leading.value))
    best = Group().extreme(value, leading.value.type, greatest=leading.descending)
    best = pl.when(value.null_count() == 0).then(best) if leading.nulls_first and leading.value.nullable else best
    break_ties = sorted_by(emitter, step.order[1:])
    return lambda frame: break_ties(frame.filter(value.eq_missing(best.over(keys)))).unique(keys, keep="first")


def translate_explode(emitter: PolarsEmitter, step: ir.Explode) -> Step:
    items = pl.col(emitter.name(step.items))
    lists = {step.item.name: items}
    if step.position:
        lists[step.position.name] = pl.int_ranges(items.list.len(), dtype=pl.Int32)
    return lambda frame: frame.with_columns(**lists).explode(
        list(lists), empty_as_null=step.outer, keep_nulls=step.outer
    )
