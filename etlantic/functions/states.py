"""Missing and invalid values, and what becomes of a row that fails."""

from __future__ import annotations

from etlantic.analysis.error_modes import ERROR_MODES, with_error_mode
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import ColumnOrName, apply, text
from etlantic.facade.column import Column

__all__ = ["invalid", "invalid_reason", "is_invalid", "is_missing", "missing", "on_error"]


def is_missing(col: ColumnOrName) -> Column:
    """Whether the value is missing. Null is not."""
    return apply("is_missing", "dtcs:is_missing", col)


def is_invalid(col: ColumnOrName) -> Column:
    """Whether the value is invalid."""
    return apply("is_invalid", "dtcs:is_invalid", col)


def invalid_reason(col: ColumnOrName) -> Column:
    """Why the value is invalid, or null if it is not."""
    return apply("invalid_reason", "etlantic:invalid_reason", col)


def missing() -> Column:
    """The missing value. Like `F.lit(None)`, it takes the type of what it stands beside."""
    return apply("missing", "etlantic:missing")


def invalid(reason: str = "") -> Column:
    """An invalid value, as in `F.when(F.col("age") < 0, F.invalid("negative age")).otherwise(F.col("age"))`."""
    return apply("invalid", "etlantic:invalid", text(reason))


def on_error(col: ColumnOrName, mode: str) -> Column:
    """The column under its own name, with a DTCS error mode for every operation in it that can fail.

    A failure then stops the run (`fail`), gives null (`null`), gives an invalid value with its reason (`invalid`), or
    takes the row out of the frame and into `frame.routed(...)` (`route`), as any invalid result then does.
    """
    if mode not in ERROR_MODES:
        raise EtlanticError(Code.BAD_ARGUMENT, f"`on_error` takes one of {', '.join(ERROR_MODES)} as its mode.")
    return apply("{0}", lambda scope, value: with_error_mode(value, mode), col)
