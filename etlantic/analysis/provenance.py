"""Brings columns that say where a row came from up from its input, through the steps that keep rows apart."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import count

import attrs

from etlantic.analysis import relations
from etlantic.analysis.error_modes import route_reason, routes
from etlantic.catalog.terms import is_present
from etlantic.errors import Code, EtlanticError
from etlantic.ir import relations as r
from etlantic.ir.checks import checked, is_check
from etlantic.ir.provenance import CELL, FILE, LINE, REJECT_COLUMNS, REJECTED, provenance_field
from etlantic.ir.rules import NO_TERMS, Terms
from etlantic.ir.schema import Field, Schema
from etlantic.ir.walk import post_order

# Their columns start with those of their first input, or with some of them.
_KEEP_ROWS = (r.WithColumns, r.Drop, r.Filter, r.Sort, r.Limit, r.Window, r.Deduplicate, r.Explode)
_LEFT_JOINS = ("inner", "left", "cross", "semi", "anti")
_numbers = count()


def port_read(source: r.Source) -> str:
    """Its own port, or that which it reads again if it was made to ask one for its provenance."""
    return source.port.partition("$again ")[0]


def with_provenance(relation: r.Relation, names: Sequence[str]) -> r.Relation:
    """`relation`, with these columns after its own."""
    carried = _Carrier(names).carried(relation)
    fields = (*carried.schema.fields[len(names) :], *carried.schema.fields[: len(names)])
    return r.Project(Schema(fields), carried, tuple(field.ref for field in fields))


def rejected_rows(relation: r.Relation, cells: Sequence[tuple[str, str]]) -> r.Relation:
    """The rows routed on the way to `relation`. `cells` pairs each field of their input with its column here."""
    # The checks stay where they are, with the rows that passed.
    carrier = _Carrier([*(CELL + own for own, _ in cells), FILE, LINE], keeps_checks=False)
    parts = []
    for step in filter(routes, r.steps([relation])):
        reason, rows = route_reason(step, labelled=True), carrier.carried(step.inputs[0])
        *texts, file, line = ((field, field.ref) for field in rows.schema.fields[: len(cells) + 2])
        why = Field.of(REJECTED, reason)
        rows = relations.filter_rows(relations.project(rows, [*texts, (why, reason), file, line]), is_present(why.ref))
        parts.append(relations.rename(rows, [*(name for _, name in cells), *REJECT_COLUMNS]))
    if not parts:
        raise EtlanticError(Code.BAD_ARGUMENT, 'No step of this frame routes rows. Use F.on_error(column, "route").')
    return reduce(relations.union, parts)


class _Carrier:
    """Makes each step again with the columns in front, where no step's own columns come between them."""

    def __init__(self, names: Sequence[str], *, keeps_checks: bool = True) -> None:
        self._names, self._keeps_checks = names, keeps_checks
        self._done: dict[r.Relation, r.Relation] = {}

    def carried(self, relation: r.Relation) -> r.Relation:
        for step in post_order([relation], lambda step: () if step in self._done else _rows_from(step)):
            if step not in self._done:
                self._done[step] = self._from_input(step) if isinstance(step, r.Source) else self._again(step)
        return self._done[relation]

    def _from_input(self, source: r.Source) -> r.Relation:
        known = source.schema.names
        if absent := [own for name in self._names if (own := name.removeprefix(CELL)) != name and own not in known]:
            message = f"These rows come from an input that has no field {absent[0]!r}. Name that input's contract."
            raise EtlanticError(Code.UNKNOWN_COLUMN, message)
        wide = source
        if added := [provenance_field(name) for name in self._names if name not in known]:
            wide = r.Source(Schema([*source.schema, *added]), f"{port_read(source)}$again {next(_numbers)}")
        values = [wide.schema[name].ref for name in self._names]
        fields = [*map(Field.of, self._names, values), *source.schema]
        return r.Project(Schema(fields), wide, (*values, *(field.ref for field in source.schema)))

    def _again(self, step: r.Relation) -> r.Relation:
        rows, *others = (self._done[source] for source in _rows_from(step))
        added = rows.schema.fields[: len(self._names)]
        if isinstance(step, r.Union):
            return r.Union(Schema([*map(provenance_field, self._names), *step.schema]), rows, others[0])
        schema = Schema([*added, *step.schema])
        if is_check(step):
            name, on_failure = step.parameters["name"], step.parameters["onFailure"]
            return checked(rows, step.operands[1], name, on_failure) if self._keeps_checks else rows
        if isinstance(step, r.Composite):
            contract, terms = step.parameters["contract"], step.parameters["terms"]
            wider = {
                "contract": Schema([*map(provenance_field, self._names), *contract]),
                "terms": Terms(parts=[*(NO_TERMS for _ in added), *terms.parts]),
            }
            return r.Composite(schema, rows, step.recorded_as, tuple(others), {**step.parameters, **wider})
        if isinstance(step, r.Project):
            return attrs.evolve(step, schema=schema, input=rows, values=(*(f.ref for f in added), *step.values))
        return attrs.evolve(step.with_inputs([rows, *step.inputs[1:]]), schema=schema)


def _rows_from(step: r.Relation) -> Sequence[r.Relation]:
    """The steps whose rows `step` passes on."""
    if is_check(step):
        return step.operands[:1]
    if isinstance(step, r.Composite):
        # Of the others, only the step that enforces a contract is sure to keep each row.
        if "contract" in step.parameters:
            return step.input, *step.operands
    elif isinstance(step, (r.Source, r.Union, r.Project, r.Relabel, *_KEEP_ROWS)):
        return step.inputs
    elif isinstance(step, r.Join) and step.kind in _LEFT_JOINS:
        return (step.left,)
    raise EtlanticError(
        Code.UNSUPPORTED_NAME,
        "A row has no one file and line after a grouping, `distinct`, a set operation, a reshaping, or a right or full "
        "join. Take the file's name, or route the rows, before that step.",
    )
