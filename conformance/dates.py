"""Fields, calendar arithmetic and truncation."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from etlantic import functions as F
from etlantic.testing.cases import INF, MAX, NAN, Code, direct, rows, scalar, table

NEW_YORK = "America/New_York"


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def one_clock(found):
    """Every row and function shows the same instant, which lies in a plausible year."""
    instants = {instant for row in found for instant in row[:2]}
    (now,) = instants
    dates_agree = all(today == (now + timedelta(hours=14)).date() for _, _, today, _ in found)
    return len(found) == 3 and now.year >= 2025 and dates_agree and found[0][3] == int(now.timestamp())


DATES = (date(2024, 2, 29), date(2023, 12, 31), date(2021, 1, 3), date(1969, 12, 31), date(1, 1, 1), date.max, None)


def field(function, *expected):
    return scalar(function.__name__, function, "date -> int", *zip(DATES, (*expected, None), strict=True))


CASES = [
    table(
        "one clock for the whole run, and its date in the run's zone",
        lambda frame: frame.select(F.current_timestamp(), F.run_timestamp(), F.current_date(), F.unix_timestamp()),
        rows("id int", 1, 2, 3),
        expect=one_clock,
        zone="Pacific/Kiritimati",
    ),
    field(F.year, 2024, 2023, 2021, 1969, 1, 9999),
    field(F.quarter, 1, 4, 1, 4, 1, 4),
    field(F.month, 2, 12, 1, 12, 1, 12),
    field(F.dayofmonth, 29, 31, 3, 31, 1, 31),
    field(F.dayofweek, 5, 1, 1, 4, 2, 6),
    field(F.weekday, 3, 6, 6, 2, 0, 4),
    field(F.dayofyear, 60, 365, 3, 365, 1, 365),
    field(F.weekofyear, 9, 52, 53, 1, 1, 52),
    scalar(
        "day of a naive datetime", F.day, "timestamp_ntz -> int", (datetime(1969, 12, 31, 23, 59), 31), (None, None)
    ),
    scalar(
        "hour of a naive datetime ignores the zone's gap",
        F.hour,
        "timestamp_ntz -> int",
        (datetime(2024, 3, 10, 2, 30), 2),
        (datetime(1969, 12, 31, 23, 59, 59, 999999), 23),
        zone=NEW_YORK,
    ),
    scalar("minute", F.minute, "timestamp -> int", (utc(1969, 12, 31, 23, 59, 1), 59), (None, None)),
    scalar("second", F.second, "timestamp_ntz -> int", (datetime(1969, 12, 31, 23, 59, 58, 999999), 58)),
    scalar("hour of a date", F.hour, "date -> int", (date(2024, 1, 1), 0), (None, None)),
    scalar("minute of a time", F.minute, "time -> int", (time(1, 2, 3), 2), (None, None)),
    scalar(
        "hour goes by the run's zone, whatever the type's",
        F.hour,
        "timestamp(`Asia/Tokyo`) -> int",
        (utc(2024, 7, 1, 12), 8),
        zone=NEW_YORK,
    ),
    scalar("year goes by the run's zone", F.year, "timestamp -> int", (utc(2024, 1, 1, 4, 59), 2023), zone=NEW_YORK),
    scalar("year of text", F.year, "string -> int", ("2024-03-10 23:30:00-10:00", 2024), dialect="pyspark"),
    scalar(
        "extract goes by the zone that the type names",
        lambda value: F.extract("hour", value),
        "timestamp(`Asia/Tokyo`) -> int",
        (utc(2024, 7, 1, 12), 21),
    ),
    scalar(
        "extract keeps the fraction of a second",
        lambda value: F.extract("SECONDS", value),
        "timestamp_ntz -> decimal(8,6)",
        (datetime(1969, 12, 31, 23, 59, 1, 500000), Decimal("1.5")),
    ),
    scalar(
        "the year of the ISO week",
        lambda value: F.date_part("yearofweek", value),
        "date -> int",
        (date(2021, 1, 3), 2020),
        (date(2024, 12, 30), 2025),
    ),
    scalar("ISO day of the week", lambda value: F.extract("dow_iso", value), "date -> int", (date(2021, 1, 3), 7)),
    scalar(
        "dtcs:date_part gives whole seconds",
        lambda value: direct("dtcs:date_part", "second", value),
        "timestamp -> int",
        (utc(2024, 1, 1, 0, 0, 1, 500000), 1),
        (None, None),
    ),
    scalar(
        "date_add",
        F.date_add,
        "date, bigint -> date",
        (date(2024, 2, 28), 2, date(2024, 3, 1)),
        (date(1582, 10, 15), -1, date(1582, 10, 14)),
        (date(1, 1, 1), 3_652_058, date.max),
        (None, MAX, None),
        (date(2024, 1, 1), None, None),
        (date(2024, 1, 1), MAX, Code.OVERFLOW),
    ),
    scalar("date_sub", F.date_sub, "timestamp_ntz, int -> date", (datetime(2024, 3, 1, 23), 1, date(2024, 2, 29))),
    scalar(
        "a date may pass the year 9999",
        lambda start, days: F.year(start + days),
        "date, int -> int",
        (date.max, 1, 10_000),
        (date.min, -367, -1),
    ),
    scalar(
        "date minus days", lambda start, days: start - days, "date, tinyint -> date", (date.min, -128, date(1, 5, 9))
    ),
    scalar(
        "datediff counts dates, not elapsed days",
        F.datediff,
        "timestamp_ntz, timestamp_ntz -> int",
        (datetime(2024, 1, 2, 0, 1), datetime(2024, 1, 1, 23, 59), 1),
        (datetime.min, datetime.max, -3_652_058),
        (None, datetime.min, None),
    ),
    scalar(
        "add_months stops at the month's end",
        F.add_months,
        "date, bigint -> date",
        (date(2024, 1, 31), 1, date(2024, 2, 29)),
        (date(2024, 2, 29), 1, date(2024, 3, 29)),
        (date(2024, 2, 29), -12, date(2023, 2, 28)),
        (date(2000, 3, 31), -1201, date(1900, 2, 28)),
        (date(1, 1, 1), 119_987, date(9999, 12, 1)),
        (None, 1, None),
        (date(2024, 1, 1), 2**31, Code.OVERFLOW),
    ),
    scalar(
        "dtcs:date_add of years keeps the time",
        lambda start, years: direct("dtcs:date_add", start, years, "year"),
        "timestamp_ntz, int -> timestamp_ntz",
        (datetime(2024, 2, 29, 10), 1, datetime(2025, 2, 28, 10)),
    ),
    scalar(
        "dtcs:date_add of days keeps the clock in the type's zone",
        lambda start: direct("dtcs:date_add", start, 1),
        "timestamp(`America/New_York`) -> timestamp(`America/New_York`)",
        (utc(2024, 3, 9, 17), utc(2024, 3, 10, 16)),
    ),
    scalar(
        "dtcs:date_add of hours is elapsed time",
        lambda start, hours: direct("dtcs:date_add", start, hours, "hour"),
        "timestamp(`America/New_York`), bigint -> timestamp(`America/New_York`)",
        (utc(2024, 3, 9, 17), 24, utc(2024, 3, 10, 17)),
    ),
    scalar(
        "dtcs:date_diff counts whole hours",
        lambda end, start: direct("dtcs:date_diff", end, start, "hour"),
        "timestamp_ntz, timestamp_ntz -> bigint",
        (datetime(2024, 1, 1, 1, 1), datetime(2024, 1, 1, 0, 59), 0),
        (datetime(2024, 1, 1, 0, 59), datetime(2024, 1, 1, 2, 1), -1),
        (datetime(2024, 1, 2), datetime(2024, 1, 1), 24),
    ),
    scalar(
        "dtcs:date_diff counts month boundaries",
        lambda end, start: direct("dtcs:date_diff", end, start, "month"),
        "date, date -> int",
        (date(2024, 2, 1), date(2024, 1, 31), 1),
        (date(2023, 12, 1), date(2024, 1, 31), -1),
    ),
    scalar(
        "months_between",
        F.months_between,
        "timestamp_ntz, timestamp_ntz -> double",
        (datetime(2024, 3, 15, 23), datetime(2024, 1, 15), 2.0),
        (datetime(2024, 2, 29), datetime(2024, 1, 31, 12), 1.0),
        (datetime(2024, 2, 1), datetime(2024, 1, 31), 0.03225806),
        (datetime(2024, 1, 31), datetime(2024, 2, 1, 12), -0.0483871),
        (None, datetime.min, None),
    ),
    scalar(
        "months_between, unrounded",
        lambda end, start: F.months_between(end, start, False),
        "date, date -> double",
        (date(2024, 2, 1), date(2024, 1, 31), 1 - 30 / 31),
    ),
    scalar(
        "months_between counts elapsed seconds on a short day",
        F.months_between,
        "string, string -> double",
        ("2024-03-10 12:30:00", "2024-01-31", 1.33803763),
        dialect="pyspark",
        zone=NEW_YORK,
    ),
    scalar(
        "last_day",
        F.last_day,
        "date -> date",
        (date(2024, 2, 1), date(2024, 2, 29)),
        (date(1900, 2, 28), date(1900, 2, 28)),
        (date(9999, 12, 1), date.max),
        (None, None),
    ),
    scalar(
        "next_day is always later",
        lambda start: F.next_day(start, "mon"),
        "date -> date",
        (date(2024, 1, 1), date(2024, 1, 8)),
        (date(1969, 12, 28), date(1969, 12, 29)),
        (None, None),
    ),
    *(
        scalar(
            f"trunc to the {unit}",
            lambda value, unit=unit: F.trunc(value, unit),
            "date -> date",
            (date(1969, 8, 3), first),
            (None, None),
        )
        for unit, first in {
            "YYYY": date(1969, 1, 1),
            "quarter": date(1969, 7, 1),
            "mm": date(1969, 8, 1),
            "week": date(1969, 7, 28),
            "day": None,
        }.items()
    ),
    scalar(
        "date_trunc keeps a naive time in the zone's gap",
        lambda value: F.date_trunc("hour", value),
        "timestamp_ntz -> timestamp_ntz",
        (datetime(2024, 3, 10, 2, 30), datetime(2024, 3, 10, 2)),
        (datetime(1969, 12, 31, 23, 59), datetime(1969, 12, 31, 23)),
        (None, None),
        zone=NEW_YORK,
    ),
    scalar(
        "date_trunc stays in its own half of an overlap",
        lambda value: F.date_trunc("hour", value),
        "timestamp -> timestamp",
        (utc(2024, 11, 3, 5, 30), utc(2024, 11, 3, 5)),
        (utc(2024, 11, 3, 6, 30), utc(2024, 11, 3, 6)),
        zone=NEW_YORK,
    ),
    scalar(
        "date_trunc to a month that begins twice",
        lambda value: F.date_trunc("month", value),
        "timestamp -> timestamp",
        (utc(2020, 11, 1, 4, 30), utc(2020, 11, 1, 4)),
        (utc(2020, 11, 15), utc(2020, 11, 1, 5)),
        zone="America/Havana",
    ),
    scalar(
        "date_trunc of a date is an instant",
        lambda value: F.date_trunc("week", value),
        "date -> timestamp",
        (date(2024, 3, 10), utc(2024, 3, 4, 5)),
        zone=NEW_YORK,
    ),
    scalar(
        "date_trunc to the millisecond",
        lambda value: F.date_trunc("millisecond", value),
        "timestamp -> timestamp",
        (utc(1969, 12, 31, 23, 59, 59, 999999), utc(1969, 12, 31, 23, 59, 59, 999000)),
    ),
    scalar(
        "dtcs:date_trunc goes by the type's zone",
        lambda value: direct("dtcs:date_trunc", value, "day"),
        "timestamp(`Asia/Kolkata`) -> timestamp(`Asia/Kolkata`)",
        (utc(2024, 1, 1, 19), utc(2024, 1, 1, 18, 30)),
    ),
    scalar(
        "make_date",
        F.make_date,
        "bigint, int, int -> date",
        (2024, 2, 29, date(2024, 2, 29)),
        (1, 1, 1, date.min),
        (2024, None, 99, None),
        (2023, 2, 29, Code.BAD_VALUE),
        (2024, 13, 1, Code.BAD_VALUE),
    ),
    scalar(
        "timestamp_seconds of a float",
        F.timestamp_seconds,
        "double -> timestamp",
        (-1.9999999, utc(1969, 12, 31, 23, 59, 58, 1)),
        (NAN, None),
        (-INF, None),
        (1e18, Code.OVERFLOW),
    ),
    scalar(
        "timestamp_seconds of a decimal",
        F.timestamp_seconds,
        "decimal(38,18) -> timestamp",
        (Decimal("1700000000.000001"), utc(2023, 11, 14, 22, 13, 20, 1)),
        (Decimal("1.1234567"), Code.BAD_VALUE),
    ),
    scalar(
        "timestamp_millis",
        F.timestamp_millis,
        "bigint -> timestamp",
        (-1, utc(1969, 12, 31, 23, 59, 59, 999000)),
        (None, None),
        (MAX, Code.OVERFLOW),
    ),
    scalar(
        "a date compares as its midnight",
        lambda day, moment: day == moment,
        "date, timestamp -> boolean",
        (date(2024, 7, 1), utc(2024, 7, 1, 4), True),
        (date(2024, 7, 1), utc(2024, 7, 1), False),
        zone=NEW_YORK,
    ),
]
