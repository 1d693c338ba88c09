"""Whether engines agree on a generated plan."""

import re

import etlantic as et
from etlantic.backend.discovery import get_compiler
from etlantic.errors import Code
from etlantic.runtime.execution import compile_definition
from etlantic.testing.comparison import is_sorted, same_rows
from etlantic.testing.trial import Bench, WrongType


def outcome(engine, trial, zone, through=None):
    """The rows, or the error's code."""
    try:
        return Bench(get_compiler(engine), through=through).run(trial, zone)
    except et.EtlanticError as error:
        return error.code if error.code.startswith("PMXFORM5") else f"{error} {error.__cause__ or ''}"[:600]
    except WrongType as error:
        return str(error)


def _agree(outcomes, trial, zone):
    first = outcomes[0]
    if all(isinstance(found, list) for found in outcomes):
        nulls = (
            row[at] is None for row in first for at, field in enumerate(trial.relation.schema) if not field.nullable
        )
        return not any(nulls) and all(same_rows(found, first, ordered=is_sorted(trial.relation)) for found in outcomes)
    if not all(isinstance(found, str) and found in list(Code) for found in outcomes):
        return False
    # Where a plan can fail in several ways, which failure an engine meets first is unspecified.
    checks = compile_definition(trial.definition, get_compiler("duckdb"), zone).explain()
    return len(set(outcomes)) == 1 or set(outcomes) <= set(re.findall(r"PMXFORM\d+", checks))


def disagreement(plan, engines, through=None):
    """None, or the shortest prefix of the plan on which the engines differ, with what each gave."""

    def outcomes(trial):
        return [outcome(engine, trial, plan.zone, through if engine == engines[0] else None) for engine in engines]

    if _agree(whole := outcomes(plan.trials[-1]), plan.trials[-1], plan.zone):
        return None
    for length, trial in enumerate(plan.trials, 1):
        found = whole if length == len(plan.trials) else outcomes(trial)
        if not _agree(found, trial, plan.zone):
            del plan.steps[length:]
            return "\n".join(
                [str(plan), *(f"# {engine}: {gave!r}" for engine, gave in zip(engines, found, strict=True))]
            )
        if isinstance(found[0], str):
            # All fail here, and a later step discards the failing data, which leaves the result unspecified.
            return None
    raise AssertionError("unreachable: the whole plan is its own last prefix")
