"""Follows every column from the inputs to the outputs. Lineage and comparison each say what to note on the way."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from etlantic.analysis.error_modes import route_reason, routes
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition
from etlantic.ir.expressions import ColumnId, Expr

Note = TypeVar("Note")


class Tracer(ABC, Generic[Note]):
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        # For each step that decides which rows there are, or their order: the values that it goes by.
        self.row_steps: dict[r.Relation, list[Note]] = {}

    @abstractmethod
    def source(self, port: str, name: str) -> Note: ...

    @abstractmethod
    def computed(self, value: Expr, columns: Mapping[ColumnId, Note]) -> Note: ...

    @abstractmethod
    def combined(self, step: r.Relation, parts: Sequence[Note]) -> Note:
        """A column that a union, window or explode makes of several values."""

    def on_the_right(self, note: Note) -> Note:
        """A column of a join's right side."""
        return note

    def trace(self) -> dict[str, dict[str, Note]]:
        """Each output's columns."""
        roots = [port.relation for port in self.definition.outputs]
        steps = list(r.steps(roots))
        readers = Counter([*roots, *(source for step in steps for source in step.inputs)])
        known: dict[r.Relation, dict[ColumnId, Note]] = {}
        for step in steps:
            readers.subtract(step.inputs)
            # The last reader takes its input's notes over, so a long chain of steps copies nothing.
            inputs = [known[source] for source in step.inputs]
            if inputs and (readers[step.inputs[0]] or len(inputs) > 1):
                inputs[0] = dict(inputs[0])
            known[step] = self._step(step, inputs)
            for source in step.inputs:
                if not readers[source]:
                    known.pop(source, None)
        return {
            port.name: {field.name: known[port.relation][field.id] for field in port.relation.schema}
            for port in self.definition.outputs
        }

    def _step(self, step: r.Relation, inputs: list[dict[ColumnId, Note]]) -> dict[ColumnId, Note]:
        if isinstance(step, r.Source):
            return {field.id: self.source(step.port, field.name) for field in step.schema}
        columns = inputs[0]
        if isinstance(step, r.Join):
            # The offending rows of a check have the very columns of its left side.
            own = {field.id for field in step.right.schema} - {field.id for field in step.left.schema}
            columns.update((column, self.on_the_right(inputs[1][column])) for column in own)
        values = [self.computed(value, columns) for value in step.expressions]
        rows = [self.computed(route_reason(step), columns)] if routes(step) else None
        match step:
            case r.Project():
                columns = dict(zip((field.id for field in step.schema), values, strict=True))
            case r.WithColumns():
                columns.update(zip((field.id for field, _ in step.assignments), values, strict=True))
            case r.Relabel():
                columns = {new.id: columns[old.id] for new, old in zip(step.schema, step.input.schema, strict=True)}
            case r.Drop():
                pass
            case r.Window():
                keys = values[: -len(step.measures) or None]
                for (field, _), value in zip(step.measures, values[len(keys) :], strict=True):
                    columns[field.id] = self.combined(step, [value, *keys])
            case r.Aggregate():
                columns = dict(zip((field.id for field in step.schema), values, strict=True))
                rows = [*(rows or ()), *values[: len(step.keys)]]
            case r.Union():
                sides = zip(step.schema, step.left.schema, step.right.schema, strict=True)
                columns = {new.id: self.combined(step, [inputs[0][a.id], inputs[1][b.id]]) for new, a, b in sides}
                rows = []
            case r.Distinct():
                rows = [columns[field.id] for field in step.schema]
            case _:
                rows = values
                if isinstance(step, r.Explode):
                    columns[step.item.id] = self.combined(step, values)
                    if step.position:
                        columns[step.position.id] = self.combined(step, values * 2)
        if rows is not None:
            self.row_steps[step] = rows
        return columns
