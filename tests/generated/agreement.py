"""Whether engines agree on a generated plan.

They may differ in two ways that the semantics leave open: which failure is met first, and whether a failure in
discarded data is met at all. Either is accepted only when every engine is shown to have that very failure.
"""

from functools import cache

import attrs

import etlantic as et
from etlantic.analysis import relations
from etlantic.backend import Rewrite
from etlantic.catalog.terms import all_of, case, is_present, null
from etlantic.errors import Code
from etlantic.interface.discovery import get_compiler
from etlantic.ir.expressions import CAN_FAIL, columns_read, is_call, operands
from etlantic.ir.relations import Filter, Join, Project, WithColumns
from etlantic.ir.schema import Field
from etlantic.ir.walk import post_order
from etlantic.testing.comparison import is_sorted, same_rows
from etlantic.testing.trial import Bench


def outcome(engine, trial, zone, through=None):
    """The rows, the code of a failing row, or the text of anything else that went wrong."""
    try:
        return Bench(get_compiler(engine), through=through).run(trial, zone)
    except et.EtlanticError as error:
        return Code(error.code) if error.code.startswith("PMXFORM5") else f"{error} {error.__cause__ or ''}"[:600]
    except Exception as error:
        return repr(error)


@cache
def failing_only_with(code, engine):
    """The engine, with a null in place of every other failure."""
    original = type(get_compiler(engine))

    def silenced(function, tolerate):
        lowering = original.lowerings[function]
        own = lowering if isinstance(lowering, Rewrite) else Rewrite(lambda node: None, lowering)
        return Rewrite(
            lambda node: own.rewrite(node) if node.args[2].value == code else tolerate(*node.args[:2]), own.otherwise
        )

    lowerings = {
        **original.lowerings,
        "internal:or_fail": silenced("internal:or_fail", lambda value, suspect: value),
        "internal:check": silenced("internal:check", lambda value, bad: case(bad, null(value.type), value)),
    }
    return type(original.__name__, (original,), {"lowerings": lowerings})()


def _as_columns(trial, rows, values):
    columns = [(Field.of(f"p{at}", value), value) for at, value in enumerate(values)]
    return attrs.evolve(trial, relation=relations.project(rows, columns))


def _witnesses(trial, zone, engines):
    """Plans that keep what the last step of `trial` computes and may then discard."""
    yield trial
    step = trial.relation
    values = step.expressions if isinstance(step, Project | WithColumns) else ()
    if parts := [*filter(None, map(_discarded_operand, values))]:
        yield _as_columns(trial, step.input, parts)
    if not isinstance(step, Filter | Join) or step.predicate is None:
        return
    if len(conjuncts := operands(step.predicate, "dtcs:and")) > 1:
        rows = relations.join(*step.inputs, "cross", None) if isinstance(step, Join) else step.input
        # As a column, a prefix of the conjuncts is evaluated with all its guards, and on every row.
        yield _as_columns(trial, rows, [all_of(conjuncts[:count]) for count in range(1, len(conjuncts) + 1)])
    for side, other in (step.inputs, step.inputs[::-1]) if isinstance(step, Join) else ():
        parts = _failing_parts(step.predicate, {field.id for field in side.schema})
        if parts and outcome(engines[0], attrs.evolve(trial, relation=other), zone) == []:
            yield _as_columns(trial, side, parts)


def _discarded_operand(value):
    """A struct before it loses a field, or a dividend, which `failing_only_with` spares over a zero."""
    if is_call(value, "etlantic:with_field", "etlantic:drop_field"):
        return value.args[0]
    return case(is_present(value.args[1]), value.args[0]) if is_call(value, "dtcs:divide") else None


def _failing_parts(condition, columns):
    """The largest parts of a join's condition that read only `columns`, and can fail."""

    def is_own(node):
        return columns_read(node) <= columns and not node.variables

    nodes = post_order([condition], lambda node: () if is_own(node) else node.args)
    return [node for node in nodes if is_own(node) and node.traits & CAN_FAIL]


def really_fails(code, trials, zone, engines):
    """Whether some step of `trials` has a row that fails with `code` on every engine."""
    return any(
        all(outcome(failing_only_with(code, engine), witness, zone) is code for engine in engines)
        for trial in reversed(trials)
        for witness in _witnesses(trial, zone, engines)
    )


def agree(outcomes, trials, zone, engines):
    """`outcomes` are those of the last of `trials`, and the others are its prefixes."""
    relation = trials[-1].relation
    tables = [found for found in outcomes if isinstance(found, list)]
    codes = {found for found in outcomes if isinstance(found, Code)}
    if not all(isinstance(found, list | Code) for found in outcomes):
        return False
    required = [at for at, field in enumerate(relation.schema) if not field.nullable]
    if any(row[at] is None for table in tables for row in table for at in required):
        return False
    if not all(same_rows(table, tables[0], ordered=is_sorted(relation)) for table in tables):
        return False
    return (len(codes) == 1 and not tables) or all(really_fails(code, trials, zone, engines) for code in codes)


def disagreement(plan, engines, through=None):
    """None, or the shortest prefix of the plan on which the engines differ, with what each gave."""

    def difference(length):
        trials = plan.trials[:length]
        found = [
            outcome(engine, trials[-1], plan.zone, through if engine == engines[0] else None) for engine in engines
        ]
        if agree(found, trials, plan.zone, engines):
            return None
        gave = (f"# {engine}: {result!r}" for engine, result in zip(engines, found, strict=True))
        return "\n".join([str(attrs.evolve(plan, steps=plan.steps[:length])), *gave])

    whole = difference(len(plan.trials))
    return whole and next(filter(None, map(difference, range(1, len(plan.trials)))), whole)
