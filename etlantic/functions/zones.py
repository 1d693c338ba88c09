"""Moving between time zones."""

from __future__ import annotations

from functools import partial

from etlantic.analysis.scope import Scope
from etlantic.facade.building import ColumnOrName, apply, text
from etlantic.facade.column import Column
from etlantic.facade.temporal import as_timestamp
from etlantic.ir.expressions import Expr

__all__ = ["at_timezone", "from_utc", "from_utc_timestamp", "to_timezone", "to_utc", "to_utc_timestamp"]


def _shift(function: str, scope: Scope, value: Expr, zone: Expr) -> Expr:
    return scope.call(function, as_timestamp(scope, value), zone)


def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """Adds the offset of `tz`, so that a time in UTC shows the clock there. The kind of datetime stays."""
    return apply("from_utc_timestamp", partial(_shift, "etlantic:from_utc_timestamp"), timestamp, text(tz))


def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """Takes away the offset of `tz`. Around a change of the clocks, that is the offset before it."""
    return apply("to_utc_timestamp", partial(_shift, "etlantic:to_utc_timestamp"), timestamp, text(tz))


def to_timezone(col: ColumnOrName, zone: str) -> Column:
    """The same instant, shown in `zone`. `extract` and `format_datetime` go by that; `hour` still by the run's zone."""
    return apply("to_timezone", "dtcs:to_timezone", col, text(zone))


def at_timezone(col: ColumnOrName, offset: str) -> Column:
    """As `to_timezone`, for a fixed offset such as `+02:00`."""
    return apply("at_timezone", "dtcs:at_timezone", col, text(offset))


def from_utc(col: ColumnOrName, zone: str) -> Column:
    """As `to_timezone`, and a naive datetime counts as UTC."""
    return apply("from_utc", "dtcs:from_utc", col, text(zone))


def to_utc(col: ColumnOrName, zone: Column | str, ambiguous: str = "error", nonexistent: str = "error") -> Column:
    """The instant at which clocks in `zone` show a naive datetime.

    One that they show twice fails the run, or is the `earlier` or `later`. One that they skip fails the run, or moves
    by the length of the gap: `shiftForward` or `shiftBackward`.
    """
    return apply("to_utc({0}, {1})", "dtcs:to_utc", col, text(zone), text(ambiguous), text(nonexistent))
