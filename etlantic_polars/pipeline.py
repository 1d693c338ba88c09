"""A whole program as LazyFrame calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import polars as pl

from etlantic.backend import ir
from etlantic_polars import joins, relations, windows
from etlantic_polars.expressions import PolarsEmitter
from etlantic_polars.relations import Step

TRANSLATORS: Mapping[type[ir.Relation], Callable[[PolarsEmitter, Any], Step]] = {
    ir.Source: relations.translate_source,
    ir.Project: relations.translate_project,
    ir.Filter: relations.translate_filter,
    ir.Sort: relations.translate_sort,
    ir.Limit: relations.translate_limit,
    ir.Aggregate: relations.translate_aggregate,
    ir.Deduplicate: relations.translate_deduplicate,
    ir.Explode: relations.translate_explode,
    ir.Join: joins.translate_join,
    ir.Window: windows.translate_window,
}


@attrs.frozen
class Pipeline:
    """A program's steps, inputs first, each with the steps whose frames it takes."""

    steps: Mapping[ir.Relation, tuple[Step, Sequence[ir.Relation]]]
    outputs: Mapping[str, ir.Relation]

    @classmethod
    def of(cls, emitter: PolarsEmitter) -> Pipeline:
        outputs = emitter.program.outputs
        steps = list(ir.steps(outputs.values()))
        readers = Counter([*outputs.values(), *(source for step in steps for source in step.inputs)])
        inner, side_by_side = _inside_unions(steps, readers), _runs_of_windows(steps, readers)
        inner.update(step for run in side_by_side.values() for step in run[:-1])
        branches = joins.branches(steps)
        translated: dict[ir.Relation, tuple[Step, Sequence[ir.Relation]]] = {}
        for step in steps:
            if step in inner:
                continue
            if isinstance(step, ir.Union):
                sources, names = zip(*_parts(emitter, step, inner), strict=True)
                translated[step] = relations.translate_union(step, names), sources
            elif run := side_by_side.get(step):
                translated[step] = windows.translate_side_by_side(emitter, run), run[0].inputs
            elif isinstance(step, ir.Join) and step in branches:
                translated[step] = joins.translate_branch(emitter, step), step.inputs
            else:
                translated[step] = TRANSLATORS[type(step)](emitter, step), step.inputs
        return cls(translated, outputs)

    def __call__(self, inputs: Mapping[str, pl.LazyFrame]) -> dict[str, pl.LazyFrame]:
        frames: dict[ir.Relation, pl.LazyFrame] = {}
        for step, (run, sources) in self.steps.items():
            frames[step] = run(inputs[step.port]) if isinstance(step, ir.Source) else run(*map(frames.get, sources))
        return {name: frames[root] for name, root in self.outputs.items()}


def _inside_unions(steps: Sequence[ir.Relation], readers: Counter[ir.Relation]) -> set[ir.Relation]:
    """The unions, and the choices of columns, that only a union reads. One `concat` stands for them all."""
    sides = [side for step in steps if isinstance(step, ir.Union) for side in step.inputs]
    return {side for side in sides if readers[side] == 1 and (isinstance(side, ir.Union) or _only_chooses(side))}


def _runs_of_windows(steps: Sequence[ir.Relation], readers: Counter[ir.Relation]) -> dict[ir.Relation, list[ir.Window]]:
    """Windows in a row that do not read each other, by the last of each run."""
    runs: dict[ir.Relation, list[ir.Window]] = {}
    for step in steps:
        if isinstance(step, ir.Window):
            earlier = runs.get(step.input) if readers[step.input] == 1 else None
            runs[step] = [*runs.pop(step.input), step] if earlier and windows.runs_beside(step, earlier) else [step]
    return {last: run for last, run in runs.items() if len(run) > 1}


def _only_chooses(step: ir.Relation) -> bool:
    return isinstance(step, ir.Project) and all(type(value) is ir.FieldRef for value in step.values)


def _parts(
    emitter: PolarsEmitter, union: ir.Union, inner: set[ir.Relation]
) -> Iterator[tuple[ir.Relation, tuple[str, ...]]]:
    """The frames from left to right, each with the columns that it brings."""
    pending = [union.right, union.left]
    while pending:
        if (side := pending.pop()) not in inner:
            yield side, tuple(side.schema.names)
        elif isinstance(side, ir.Project):
            yield side.input, tuple(map(emitter.name, side.values))
        else:
            pending += reversed(side.inputs)
