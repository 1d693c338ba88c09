"""The window step. Polars' `over` has no frames, so each call takes the cheapest of three routes.

1. `over`, for ranks, offsets, whole partitions, running aggregates, and Polars' rolling ones where they are exact.
2. `Sliding`, over the sorted table, for the other frames.
3. A join of each row to its frame's rows, for aggregates that need all of the values, such as a moving mode.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import polars as pl

from etlantic import types as t
from etlantic.backend import aggregates, ir
from etlantic_polars.expressions import PolarsEmitter
from etlantic_polars.functions.aggregates import combination
from etlantic_polars.reducers import Group, Over, Rolling, Running, last_peer
from etlantic_polars.relations import Step, sorted_by
from etlantic_polars.sliding import Sliding, has_blocks
from etlantic_polars.types import dtype

_PICKS = {"dtcs:first", "dtcs:last", "etlantic:first_present", "etlantic:last_present"}
_COUNTS = {"dtcs:count_all", "dtcs:count"}
_EXTREMES = {"etlantic:min", "etlantic:max"}
_NTH = {"dtcs:nth_value", "etlantic:nth_present"}
_BITS = {"etlantic:bit_and", "etlantic:bit_or", "etlantic:bit_xor"}
_SUMS = {"dtcs:sum", "internal:sum_as_double"}
# Those that any `Reducer` can compute, and those for which `Sliding` needs its blocks.
_REDUCED = {*_PICKS, *_COUNTS, *_EXTREMES, *_SUMS}
_MOMENTS = {"internal:variance", "internal:covariance"}
_NEED_BLOCKS = {*_EXTREMES, *_MOMENTS, "etlantic:min_by", "etlantic:max_by", "etlantic:product"}
_WHOLE_LISTS = {"dtcs:collect_list", "etlantic:collect_sorted"}
_IGNORE_REPEATS = {"etlantic:count_distinct", "internal:sorted_set"}
_QUANTILES = {"internal:interpolated", "internal:nearest_rank"}
# A rolling function has a buffer as wide as its frame, and pads each partition by the rows that it looks ahead.
_WIDEST, _FURTHEST_AHEAD = 10_000, 100
# A float sum reads its whole frame for each row, which up to here is faster than sorting the table.
_WIDEST_FLOAT_SUM = 1_000


def _spans_partition(measure: ir.Call, frame: ir.WindowFrame) -> bool:
    whole = frame.start is None and frame.end is None and measure.function not in _NTH
    return whole or measure.function in aggregates.FRAMELESS


def _runs(measure: ir.Call, frame: ir.WindowFrame) -> bool:
    scans = measure.function in _REDUCED and not (measure.function in _EXTREMES and measure.type.is_nested)
    return scans and (frame.start, frame.end) == (None, 0)


def _rolls(measure: ir.Call, frame: ir.WindowFrame) -> bool:
    if frame.kind != "rows" or frame.start is None or frame.end is None or frame.start > frame.end:
        return False
    function, width = measure.function, frame.end - frame.start + 1
    if width > _WIDEST or frame.end > _FURTHEST_AHEAD:
        return False
    if function in _SUMS:
        return measure.args[0].type.kind != "float" or width <= _WIDEST_FLOAT_SUM
    if function in _EXTREMES:
        return measure.type.kind in ("integer", "float")
    return function in _COUNTS or (function in _QUANTILES and measure.type == t.Float64)


def _needs_no_sort(measure: ir.Call, frame: ir.WindowFrame) -> bool:
    return _spans_partition(measure, frame) or _runs(measure, frame) or _rolls(measure, frame)


def _slides(measure: ir.Call, spec: ir.WindowSpec) -> bool:
    if measure.function in _NEED_BLOCKS or (measure.function in _SUMS and measure.args[0].type.kind == "float"):
        return has_blocks(spec.frame, spec.order)
    if measure.function == "etlantic:count_distinct":
        return spec.frame.start is None
    return measure.function in (*_REDUCED, *_NTH, *_BITS)


def rereads_frame(measure: ir.Call, spec: ir.WindowSpec) -> bool:
    """Whether the third route lists more than the result itself holds."""
    if measure.function in _WHOLE_LISTS or (spec.frame.start is None and measure.function in _IGNORE_REPEATS):
        return False
    return not (_needs_no_sort(measure, spec.frame) or _slides(measure, spec))


def _sorts_first(step: ir.Window) -> bool:
    """`over` takes one direction and one place for nulls, for all of its keys."""
    directions = {key.descending for key in step.spec.order}
    placements = {key.nulls_first for key in step.spec.order if key.value.nullable}
    is_framed = not all(_needs_no_sort(call, step.spec.frame) for _, call in step.measures)
    return is_framed or len(directions) > 1 or len(placements) > 1


def runs_beside(step: ir.Window, earlier: Sequence[ir.Window]) -> bool:
    """Whether one `with_columns` can hold these steps, in which Polars groups and sorts the rows once."""
    first, made = earlier[0], {field.id for each in earlier for field, _ in each.measures}
    if (step.spec.partition, step.spec.order) != (first.spec.partition, first.spec.order):
        return False
    return not (_sorts_first(step) or _sorts_first(first)) and made.isdisjoint(ir.columns_read(*step.expressions))


def translate_side_by_side(emitter: PolarsEmitter, steps: Sequence[ir.Window]) -> Step:
    columns = {name: value for step in steps for name, value in _by_over(emitter, step).items()}
    return lambda table: table.with_columns(**columns)


def translate_window(emitter: PolarsEmitter, step: ir.Window) -> Step:
    spec, columns = step.spec, _by_over(emitter, step)
    framed = {field.name: measure for field, measure in step.measures if field.name not in columns}
    order = [*map(ir.SortKey, spec.partition if framed else ()), *spec.order]
    sort = sorted_by(emitter, order if _sorts_first(step) else ())
    if not framed:
        return lambda table: sort(table).with_columns(**columns)
    partition, keys = [emitter.name(key) for key in spec.partition], [emitter.name(key.value) for key in spec.order]
    limits = [emitter.name(limit) if limit else None for limit in spec.limits]
    slide = _framed(emitter, step, framed, Sliding(partition, keys, spec.order, spec.frame, limits, emitter.temporary))
    return lambda table: slide(sort(table).with_columns(**columns)).select(step.schema.names)


def _by_over(emitter: PolarsEmitter, step: ir.Window) -> dict[str, pl.Expr]:
    """The columns that take the first route."""
    spec, frame, sorts_first = step.spec, step.spec.frame, _sorts_first(step)
    partition = [emitter.name(key) for key in spec.partition]
    keys = [emitter.name(key.value) for key in spec.order]
    descending = any(key.descending for key in spec.order)
    nulls_last = not all(key.nulls_first for key in spec.order if key.value.nullable)

    def over(value: pl.Expr) -> pl.Expr:
        return value.over(partition) if partition else value

    def in_order(value: pl.Expr) -> pl.Expr:
        if sorts_first or not keys:
            return over(value)
        return value.over(partition or None, order_by=keys, descending=descending, nulls_last=nulls_last)

    def up_to_peers(value: pl.Expr) -> pl.Expr:
        return in_order(value.gather(last_peer([pl.col(key) for key in keys])))

    def lower(measure: ir.Call) -> pl.Expr:
        if _rolls(measure, frame):
            assert frame.start is not None and frame.end is not None
            return emitter.inline(measure, window=Over(Rolling(frame.start, frame.end), in_order))
        if not _spans_partition(measure, frame):
            return emitter.inline(measure, window=Over(Running(), up_to_peers if frame.kind == "range" else in_order))
        place = in_order if ir.FUNCTIONS[measure.function].determinism is ir.Determinism.NONDETERMINISTIC else over
        if measure.function in _REDUCED:
            return emitter.inline(measure, window=Over(Group(), place))
        return place(emitter.inline(measure, spec.order))

    return {field.name: lower(measure) for field, measure in step.measures if _needs_no_sort(measure, frame)}


def _framed(emitter: PolarsEmitter, step: ir.Window, measures: dict[str, ir.Call], rows: Sliding) -> Step:
    sliding = {name: emitter.inline(call, window=rows) for name, call in measures.items() if _slides(call, step.spec)}
    joins = [_joined(emitter, name, call, step.spec, rows) for name, call in measures.items() if name not in sliding]

    def run(table: pl.LazyFrame) -> pl.LazyFrame:
        for layer in (*rows.layers, sliding):
            table = table.with_columns(**layer)
        if not joins:
            return table
        # Sorting twice could put tied rows in two different orders.
        table = result = table.cache()
        for join in joins:
            result = join(table, result)
        return result

    return run


def _joined(
    emitter: PolarsEmitter, name: str, measure: ir.Call, spec: ir.WindowSpec, rows: Sliding
) -> Callable[[pl.LazyFrame, pl.LazyFrame], pl.LazyFrame]:
    """Adds the column `name`: the ordinary aggregate of each row's frame, listed out."""
    operands = list({emitter.name(arg): None for arg in measure.args if arg.traits & ir.READS_ROW})
    members, (start, stop) = pl.lit(True), (rows.start, rows.stop)
    if spec.frame.start is None and measure.function in _IGNORE_REPEATS:
        members = rows.first_seen(combination([pl.col(operand) for operand in operands]))
        start, stop = rows.before(members.cast(pl.Int64))
    aggregate, result = emitter.inline(measure), pl.col(name)
    if ir.FUNCTIONS[measure.function].nulls is ir.Nulls.NEVER:
        result = result.fill_null(pl.lit([] if measure.type.kind == "list" else 0, dtype(measure.type)))

    def join(table: pl.LazyFrame, onto: pl.LazyFrame) -> pl.LazyFrame:
        values = table.filter(members).select(*operands, member=pl.int_range(pl.len()))
        pairs = table.select(rows.row, member=pl.int_ranges(start, stop)).explode("member", empty_as_null=False)
        frames = pairs.join(values, on="member", maintain_order="left").group_by(rows.row).agg(aggregate.alias(name))
        return onto.join(frames, on=rows.row.meta.output_name(), how="left").with_columns(result)

    return join
