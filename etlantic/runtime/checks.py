"""Judges a plan's checks before any of its outputs is handed out."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import attrs

from etlantic.analysis import relations
from etlantic.catalog.registry import call
from etlantic.catalog.terms import TRUE, any_of, case, fail_if
from etlantic.errors import Code, EtlanticError, Origin, located
from etlantic.io.check_report import CheckReport
from etlantic.io.session import Dataset
from etlantic.ir import relations as r
from etlantic.ir.checks import OUTCOMES, is_check
from etlantic.ir.definition import Definition, OutputPort
from etlantic.ir.expressions import VOLATILE, Call, Expr, Literal, is_call

# Through these, every row of a step reaches the one above it.
_KEEPS_ROWS = (r.Project, r.WithColumns, r.Drop, r.Relabel, r.Sort)
_MOST_IN_ONE_TEST = 32


class _Count(NamedTuple):
    name: str
    on_failure: str
    # The output and the column that give the number of offending rows. None if such a row fails the plan itself.
    place: tuple[str, int] | None


@attrs.frozen
class Checks:
    # Without the checks, and with outputs of one row that count for them.
    definition: Definition
    counts: Sequence[_Count]

    def judge(self, datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
        """The plan's own outputs, each with the reports, unless a check fails."""
        rows = {name: datasets[name].to_arrow() for name in {count.place[0] for count in self.counts if count.place}}
        reports = []
        for name, on_failure, place in self.counts:
            offending = rows[place[0]][place[1]][0].as_py() if place else 0
            reports.append(CheckReport(name, OUTCOMES[on_failure] if offending else "passed", offending))
        if failed := [report for report in reports if report.outcome == "failed"]:
            raise EtlanticError(Code.CHECK_FAILED, f"The rows fail {'; '.join(map(str, failed))}.")
        for report in (report for report in reports if report.outcome == "warned"):
            warnings.warn(f"The rows fail {report}.", stacklevel=2)
        judged = tuple(reports)
        return {name: attrs.evolve(dataset, checks=judged) for name, dataset in datasets.items() if name not in rows}


_known: WeakKeyDictionary[Definition, dict[frozenset[str], Checks | None]] = WeakKeyDictionary()


def checks_of(definition: Definition, whole: Collection[str] = ()) -> Checks | None:
    """`whole` names the outputs whose every row will be computed. A check on their way needs no pass of its own."""
    known, key = _known.setdefault(definition, {}), frozenset(whole)
    if key not in known:
        steps = list(r.steps(port.relation for port in definition.outputs))
        known[key] = _separated(definition, steps, key) if any(map(is_check, steps)) else None
    return known[key]


def _separated(definition: Definition, steps: Sequence[r.Relation], whole: Collection[str]) -> Checks:
    # A failure in passing is counted afterwards, which takes the same rows again.
    is_volatile = any(value.traits & VOLATILE for step in steps for value in step.expressions)
    in_passing = set() if is_volatile else _on_the_way(definition, whole)
    done: dict[r.Relation, r.Relation] = {}
    counts: list[_Count] = []
    measures: defaultdict[r.Relation, list[Call]] = defaultdict(list)
    numbers: dict[r.Relation, int] = {}
    tested: dict[r.Relation, tuple[r.Relation, list[Expr]]] = {}
    for step in steps:
        if not is_check(step):
            done[step] = step.with_inputs([done[source] for source in step.inputs])
            continue
        name, on_failure = step.parameters["name"], step.parameters["onFailure"]
        rows, offending = step.input.inputs
        done[step], place = done[rows], None
        if step in in_passing and on_failure == "fail" and (is_bad := _row_test(rows, offending)) is not None:
            # One test for checks that follow each other costs an engine half as much as one each.
            below, tests = tested.get(rows, (done[rows], []))
            if len(tests := [*tests, _as_condition(is_bad)]) < _MOST_IN_ONE_TEST:
                tested[step] = below, tests
            with located(Origin(f"checks/{name if len(tests) == 1 else '*'}")):
                done[step] = r.Filter(rows.schema, below, fail_if(any_of(tests), Code.CHECK_FAILED, TRUE))
        else:
            counted, measure = _measure(done[offending])
            place = f"$checks {numbers.setdefault(counted, len(numbers))}", len(measures[counted])
            measures[counted].append(measure)
        counts.append(_Count(name, on_failure, place))
    outputs = [attrs.evolve(port, relation=done[port.relation]) for port in definition.outputs]
    for counted, number in numbers.items():
        columns = [(f"n{position}", measure) for position, measure in enumerate(measures[counted])]
        outputs.append(OutputPort(f"$checks {number}", relations.group(counted, [], columns)))
    return Checks(attrs.evolve(definition, outputs=tuple(outputs)), counts)


def _measure(offending: r.Relation) -> tuple[r.Relation, Call]:
    """Checks that filter the same rows are counted in one pass."""
    if isinstance(offending, r.Filter) and not offending.predicate.states:
        return offending.input, call("dtcs:count", case(offending.predicate, TRUE))
    return offending, call("dtcs:count_all")


def _row_test(rows: r.Relation, offending: r.Relation) -> Expr | None:
    """What a row of `rows` offends by, if that is all there is to the check."""
    if not isinstance(offending, r.Filter) or offending.predicate.states:
        return None
    while rows is not offending.input and is_check(rows):
        rows = rows.input.inputs[0]
    return offending.predicate if rows is offending.input else None


def _as_condition(is_bad: Expr) -> Expr:
    """True for the same rows, without the step that lets a null pass."""
    if is_call(is_bad, "dtcs:not") and is_call(passes := is_bad.args[0], "dtcs:coalesce") and len(passes.args) == 2:
        holds, otherwise = passes.args
        if isinstance(otherwise, Literal) and otherwise.value is True:
            return call("dtcs:not", holds)
    return is_bad


def _on_the_way(definition: Definition, whole: Collection[str]) -> set[r.Relation]:
    found: set[r.Relation] = set()
    for step in (port.relation for port in definition.outputs if port.name in whole):
        while isinstance(step, _KEEPS_ROWS):
            found.add(step)
            step = step.input.inputs[0] if is_check(step) else step.input
    return found
