"""What `frame.check` takes, and the steps that it records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from etlantic.analysis import relations
from etlantic.analysis.error_modes import routing
from etlantic.catalog.registry import call
from etlantic.catalog.terms import TRUE, case
from etlantic.errors import Code, EtlanticError
from etlantic.ir import relations as r
from etlantic.ir.checks import OUTCOMES, checked

# The class itself imports this module.
Frame = Any


@attrs.frozen(repr=False)
class Check:
    """Something that must hold of a frame's rows. The functions of `etlantic.checks` make one."""

    name: str
    # From a frame to its offending rows.
    offending: Callable[[Frame], Frame]
    # Whether the last step of that is a filter over the frame's own rows, with any columns added.
    judges_each_row: bool

    def __repr__(self) -> str:
        return f"<check {self.name}>"


def require_checks(given: Sequence[object]) -> list[Check]:
    checks: list[Any] = [check for each in given for check in (each if isinstance(each, list | tuple) else [each])]
    if not checks or not all(isinstance(check, Check) for check in checks):
        message = "Pass checks from etlantic.checks. For a condition of your own, write checks.that(name, condition)."
        raise EtlanticError(Code.BAD_ARGUMENT, message)
    return checks


def with_checks(frame: Frame, given: Sequence[object], on_failure: str) -> Frame:
    if on_failure not in OUTCOMES:
        raise EtlanticError(Code.BAD_ARGUMENT, f"on_failure= is one of {', '.join(map(repr, OUTCOMES))}.")
    checks, result = require_checks(given), frame
    for check in checks:
        result = result._together(check.offending(frame), _recorded, check.name, on_failure)
    return _routing(result, checks) if on_failure == "route" else result


def _recorded(rows: r.Relation, offending: r.Relation, dialect: object, name: str, on_failure: str) -> r.Relation:
    return checked(rows, offending, name, on_failure)


def _routing(frame: Frame, checks: Sequence[Check]) -> Frame:
    """Every check judges all the rows. One that fails several is routed once, for the first."""
    flagged, flags = frame, []
    for number, check in enumerate(checks):
        if not check.judges_each_row:
            message = f"The check {check.name} is about the whole frame, so it has no rows to route. Fail or warn."
            raise EtlanticError(Code.BAD_ARGUMENT, message)
        offending = check.offending(flagged)
        test = offending._relation
        # A condition may have brought in a column, such as the file's name, that the filter then drops.
        test = test.input if isinstance(test, r.Drop) else test
        assert isinstance(test, r.Filter)
        marked = relations.with_columns(test.input, [(f"$fails {number}", test.predicate, None)])
        flags += [marked.schema[-1].ref, call("etlantic:invalid", f"{Code.CHECK_FAILED} {check.name}")]
        flagged = offending._with(marked)
    kept = relations.filter_rows(flagged._relation, routing(case(*flags, TRUE)))
    return flagged._with(relations.keep_only(kept, frame._relation.schema))
