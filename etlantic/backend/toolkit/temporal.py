"""The date and time functions, all written in terms of a few that an engine lowers; see `catalog.temporal`."""

from __future__ import annotations

from etlantic.catalog.temporal.offsets import is_zoned
from etlantic.catalog.temporal.ticks import Ticks, valid_days
from etlantic.catalog.temporal.writing import ISO_CLOCK, ISO_DATE
from etlantic.interface.lowering import Lowering, Op, shared
from etlantic.patterns.datetime_formats import MONTHS
from etlantic.patterns.datetime_spellings import has_one_width

__all__ = [
    "ISO_CLOCK",
    "ISO_DATE",
    "MONTHS",
    "SHARED_DATES",
    "SHARED_DURATIONS",
    "SHARED_FORMATS",
    "SHARED_ZONES",
    "SQL_TICKS",
    "Ticks",
    "by_constant",
    "has_one_width",
    "is_zoned",
    "valid_days",
]

# These need `internal:` ticks, from_ticks, the six ticks_ operators, date_field and lookup.
SHARED_DATES: dict[str, Lowering] = {
    **shared("dtcs", "current_date current_timestamp run_timestamp extract date_part date_add date_diff date_trunc"),
    **shared("etlantic", "extract date_trunc last_day next_day months_between make_date"),
    **shared("etlantic", "make_timestamp units_between unix_count timestamp_micros interval_bucket next_named_day"),
    **shared("internal", "add_months make_date"),
}
SHARED_DURATIONS: dict[str, Lowering] = {
    **shared("etlantic", "add_duration subtract_duration duration_between"),
    **shared("etlantic", "duration_add duration_subtract duration_multiply duration_divide"),
    **shared("etlantic", "unix_timestamp timestamp_seconds timestamp_millis"),
    **shared("internal", "number_to_instant instant_to_number number_to_duration duration_to_number convert_duration"),
    **shared("etlantic", "interval_count interval_of calendar_interval interval_part add_interval"),
    **shared("internal", "convert_months"),
}
SHARED_ZONES: dict[str, Lowering] = {
    **shared("dtcs", "at_timezone to_timezone from_utc to_utc"),
    **shared("etlantic", "from_utc_timestamp to_utc_timestamp"),
    **shared("internal", "shift_zone shift_zone_near date_to_datetime convert_datetime"),
    "internal:relabel": lambda op: op.args[0],
}
# These also need `internal:` read_iso and the five text_ functions.
SHARED_FORMATS: dict[str, Lowering] = {
    **shared("dtcs", "parse_date parse_time parse_datetime format_date format_datetime"),
    **shared("etlantic", "parse_datetime date_format legacy_parse_datetime legacy_date_format legacy_datetime_doubt"),
    **shared("internal", "temporal_to_text text_to_temporal read_date datetime_text strftime strptime rarely"),
    **shared("internal", "interval_to_text text_to_interval"),
}

SQL_TICKS: dict[str, Lowering] = {
    "internal:ticks_add": "({0} + {1})",
    "internal:ticks_subtract": "({0} - {1})",
    "internal:ticks_multiply": "({0} * {1})",
}


def by_constant(template: str) -> Lowering:
    """A template over a value `{0}` and an integer `{1}` that the decomposition chose, and so may be in the text."""

    def lower(op: Op[str]) -> str:
        return template.format(op.operand(0) if template.count("{0}") > 1 else op.args[0], int(op.constant(1)))

    return lower
