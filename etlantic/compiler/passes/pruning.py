"""Removes the columns that no output needs from a compiled plan, so that every engine skips the same work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import is_

import attrs

from etlantic.catalog.terms import TRUE
from etlantic.compiler.compilation import Compilation, Outputs
from etlantic.ir import relations as r
from etlantic.ir.expressions import ColumnId, columns_read
from etlantic.ir.properties import appended, passed_through, reads_order
from etlantic.ir.schema import Field, Schema


def prune_columns(outputs: Outputs, compilation: Compilation) -> Outputs:
    steps = list(r.steps(outputs.values()))
    wanted: dict[r.Relation, set[ColumnId]] = defaultdict(set)
    for root in outputs.values():
        wanted[root].update(field.id for field in root.schema)
    trimmed: dict[r.Relation, r.Relation] = {}
    for step in reversed(steps):
        trimmed[step] = kept = _trim(step, wanted[step])
        if isinstance(step, r.Union):
            ids = {field.id for field in kept.schema}
            positions = [position for position, field in enumerate(step.schema) if field.id in ids]
            for side in step.inputs:
                wanted[side].update(side.schema.fields[position].id for position in positions)
            continue
        reads = columns_read(*kept.expressions)
        if passed_through(step):
            reads |= wanted[step]
        for source in step.inputs:
            wanted[source] |= reads if len(step.inputs) == 1 else reads & {field.id for field in source.schema}
    rebuilt: dict[r.Relation, r.Relation] = {}
    for step in steps:
        rebuilt[step] = _attach(trimmed[step], [rebuilt[source] for source in step.inputs])
    return {name: rebuilt[root] for name, root in outputs.items()}


def _trim(step: r.Relation, wanted: set[ColumnId]) -> r.Relation:
    """`step` without the columns that it makes and nobody reads. Rows need at least one column to exist in."""
    match step:
        case r.Project():
            kept = [(field, value) for field, value in zip(step.schema, step.values, strict=True) if field.id in wanted]
            if len(kept) == len(step.values) and kept:
                return step
            kept = kept or [(Field.of(step.schema.fields[0].name if step.values else "f0", TRUE), TRUE)]
            return r.Project(Schema(field for field, _ in kept), step.input, tuple(value for _, value in kept))
        case r.Aggregate():
            measures = tuple(measure for measure in step.measures if measure[0].id in wanted)
            measures = measures if measures or step.keys else step.measures[:1]
            order = step.order if any(reads_order(measure) for _, measure in measures) else ()
            schema = Schema(field for field, _ in (*step.keys, *measures))
            return attrs.evolve(step, schema=schema, measures=measures, order=order)
        case r.Window():
            measures = tuple(measure for measure in step.measures if measure[0].id in wanted)
            return attrs.evolve(step, measures=measures) if measures else r.Drop(step.schema, step.input)
        case r.Source() | r.Union():
            fields = [field for field in step.schema if field.id in wanted] or step.schema.fields[:1]
            return step if len(fields) == len(step.schema) else attrs.evolve(step, schema=Schema(fields))
    return step


def _attach(step: r.Relation, inputs: Sequence[r.Relation]) -> r.Relation:
    """`step` over its pruned inputs. A step that passes columns through has those that they still have."""
    if isinstance(step, r.Drop):
        return inputs[0]
    step = step.with_inputs(inputs)
    if not (sides := passed_through(step)):
        return step
    fields = (*chain.from_iterable([side.schema.fields for side in sides]), *appended(step))
    is_same = len(fields) == len(step.schema.fields) and all(map(is_, fields, step.schema.fields))
    return step if is_same else attrs.evolve(step, schema=Schema(fields))
