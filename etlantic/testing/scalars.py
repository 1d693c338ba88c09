"""Runs scalar cases, many to a query, and takes a query apart only when it goes wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from etlantic.analysis import relations
from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.facade.column import Column
from etlantic.ir import relations as r
from etlantic.ir.expressions import Expr, ParamRef
from etlantic.ir.schema import Field, Schema
from etlantic.testing.cases import ScalarCase
from etlantic.testing.comparison import same_value
from etlantic.testing.trial import Bench, Trial
from etlantic.types import model as t
from etlantic.types.values import conform

FORMS = ("column", "literal", "parameter")
_BATCH = 40


@attrs.frozen(eq=False)
class Probe:
    """One output column: a case on all its `rows` as columns, or on one row as literals or parameters."""

    case: ScalarCase
    form: str
    rows: tuple[tuple[Any, ...], ...]

    @property
    def failure(self) -> Code | None:
        return self.rows[0][-1] if isinstance(self.rows[0][-1], Code) else None


def probes_of(case: ScalarCase) -> Iterator[Probe]:
    good = tuple(row for row in case.rows if not isinstance(row[-1], Code))
    if good:
        yield Probe(case, "column", good)
    for row in case.rows:
        for form in FORMS if isinstance(row[-1], Code) else FORMS[1:]:
            if case.arguments or form == "column":
                yield Probe(case, form, (row,))


def trial_of(probes: Sequence[Probe]) -> Trial:
    """Shorter probes repeat their rows. The first column numbers the rows."""
    height = max(len(probe.rows) for probe in probes)
    number = Field("row", t.Int32)
    fields, columns = [number], [list(range(height))]
    params: dict[ParamRef, Any] = {}
    values = []
    for probe in probes:
        args: list[Expr] = []
        for position, declared in enumerate(probe.case.arguments):
            cells = [probe.rows[index % len(probe.rows)][position] for index in range(height)]
            if probe.form == "column":
                fields.append(Field(f"column_{len(fields)}", declared))
                columns.append(cells)
                args.append(fields[-1].ref)
            elif probe.form == "literal":
                args.append(literal(cells[0], declared))
            else:
                args.append(ref := ParamRef(f"parameter_{len(params)}", declared, True))
                params[ref] = cells[0]
        column = probe.case.build(*(Column(s.Resolved(arg, "argument")) for arg in args))
        values.append(Scope(r.Source(Schema(), ""), probe.case.dialect).bind(column._syntax))
    source = r.Source(Schema(fields), "rows")
    outputs = [(number, number.ref), *((Field.of(f"value_{at}", value), value) for at, value in enumerate(values))]
    return Trial(relations.project(source, outputs), {source: list(zip(*columns, strict=True))}, params)


def run_probes(bench: Bench, probes: Sequence[Probe]) -> Iterator[tuple[Probe, str | EtlanticError]]:
    """Each probe that went wrong, with what happened."""
    batches: dict[object, list[Probe]] = {}
    for probe in probes:
        batches.setdefault(probe if probe.failure else (probe.form, probe.case.zone), []).append(probe)
    for batch in batches.values():
        for start in range(0, len(batch), _BATCH):
            yield from _run(bench, batch[start : start + _BATCH])


def _run(bench: Bench, probes: Sequence[Probe]) -> Iterator[tuple[Probe, str | EtlanticError]]:
    first = probes[0]
    try:
        trial = trial_of(probes)
        result = sorted(bench.run(trial, first.case.zone), key=lambda row: row[0])
    except Exception as error:
        if len(probes) > 1:
            middle = len(probes) // 2
            yield from _run(bench, probes[:middle])
            yield from _run(bench, probes[middle:])
        elif isinstance(error, EtlanticError) and error.code == Code.UNSUPPORTED:
            yield first, error
        elif first.failure is None or getattr(error, "code", None) != first.failure:
            yield first, f"as {first.form}, {_shown(first)} raised {describe(error)}"
        return
    if len(result) != max(len(probe.rows) for probe in probes):
        yield from ((probe, f"as {probe.form}, it gave {len(result)} rows") for probe in probes)
        return
    for position, probe in enumerate(probes, 1):
        case, planned = probe.case, trial.relation.schema[position]
        if planned.type != case.result:
            yield probe, f"as {probe.form}, the type is {planned.type}, not {case.result}"
            continue
        for row, actual in zip(probe.rows, result, strict=False):
            value = actual[position]
            if probe.failure or not same_value(value, conform(row[-1], case.result), case.tolerance):
                yield probe, f"as {probe.form}, {row[:-1]!r} gave {value!r}, not {row[-1]!r}"
            elif value is None and not planned.nullable:
                yield probe, f"as {probe.form}, {row[:-1]!r} gave null, which the plan rules out"


def _shown(probe: Probe) -> str:
    return repr(probe.rows[0]) if len(probe.rows) == 1 else "a row"


def describe(error: BaseException) -> str:
    cause = f" [{str(error.__cause__)[:600]}]" if error.__cause__ else ""
    return f"{type(error).__name__}: {str(error).splitlines()[0] if str(error) else ''}{cause}"
