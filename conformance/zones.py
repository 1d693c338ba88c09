"""Time zones, and the casts among dates, times and the two kinds of datetime."""

from datetime import UTC, date, datetime, time

from etlantic import functions as F
from etlantic.testing.cases import Code, rows, scalar, table

NEW_YORK = "America/New_York"
IN_GAP, IN_OVERLAP = datetime(2024, 3, 10, 2, 30), datetime(2024, 11, 3, 1, 30)


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def cast(source, target, *rows, zone=NEW_YORK):
    name = f"{source} to {target} in {zone}"
    return scalar(name, lambda value: value.cast(target), f"{source} -> {target}", *rows, zone=zone)


CASES = [
    cast(
        "timestamp",
        "timestamp_ntz",
        (utc(2024, 3, 10, 6, 59, 59, 999999), datetime(2024, 3, 10, 1, 59, 59, 999999)),
        (utc(2024, 3, 10, 7), datetime(2024, 3, 10, 3)),
        (utc(2024, 11, 3, 5, 30), IN_OVERLAP),
        (utc(2024, 11, 3, 6, 30), IN_OVERLAP),
        (utc(1800, 1, 1, 12), datetime(1800, 1, 1, 7, 3, 58)),
        (utc(2040, 7, 1, 12), datetime(2040, 7, 1, 8)),
        (utc(2150, 7, 1, 12), datetime(2150, 7, 1, 8)),
        (utc(9999, 3, 14, 6, 59), datetime(9999, 3, 14, 1, 59)),
        (utc(9999, 3, 14, 7), datetime(9999, 3, 14, 3)),
        (None, None),
    ),
    cast(
        "timestamp_ntz",
        "timestamp",
        (IN_GAP, utc(2024, 3, 10, 7, 30)),
        (IN_OVERLAP, utc(2024, 11, 3, 5, 30)),
        (datetime(2024, 11, 3, 2), utc(2024, 11, 3, 7)),
        (datetime(2150, 7, 1, 8), utc(2150, 7, 1, 12)),
        (None, None),
    ),
    cast("timestamp", "date", (utc(1970, 1, 1, 4, 59), date(1969, 12, 31)), (None, None)),
    cast("timestamp_ntz", "date", (datetime(1969, 12, 31, 23, 59), date(1969, 12, 31))),
    cast("timestamp_ntz", "time", (datetime(1969, 12, 31, 23, 59, 1, 5), time(23, 59, 1, 5)), (None, None)),
    scalar("times compare", lambda a, b: a < b, "time, time -> boolean", (time(1, 2), time(1, 2, 0, 1), True)),
    cast("date", "timestamp_ntz", (date.min, datetime.min), (None, None)),
    cast("date", "timestamp", (date(2024, 7, 1), utc(2024, 7, 1, 4)), (None, None)),
    # Clocks went from 23:30 to 00:30, so this day has no midnight.
    cast("date", "timestamp", (date(1919, 3, 31), utc(1919, 3, 31, 4, 30)), zone="America/Toronto"),
    cast("timestamp", "timestamp(`Asia/Tokyo`)", (utc(2024, 1, 1), utc(2024, 1, 1))),
    table(
        "naive and zoned datetimes do not meet",
        lambda frame: frame.filter(frame.a == frame.b),
        rows("a timestamp, b timestamp_ntz"),
        expect=Code.WRONG_TYPE,
    ),
    scalar(
        "naive and zoned datetimes meet in the run's zone",
        lambda a, b: a == b,
        "timestamp, timestamp_ntz -> boolean",
        (utc(2024, 7, 1, 12), datetime(2024, 7, 1, 8), True),
        dialect="pyspark",
        zone=NEW_YORK,
    ),
    scalar(
        "from_utc_timestamp does not depend on the run's zone",
        lambda value: F.from_utc_timestamp(value, "Australia/Lord_Howe"),
        "timestamp -> timestamp",
        (utc(2024, 1, 1), utc(2024, 1, 1, 11)),
        (utc(2024, 7, 1), utc(2024, 7, 1, 10, 30)),
        (None, None),
        zone=NEW_YORK,
    ),
    scalar(
        "to_utc_timestamp takes the offset before a change",
        lambda value: F.to_utc_timestamp(value, "PST"),
        "timestamp_ntz -> timestamp_ntz",
        (IN_GAP, datetime(2024, 3, 10, 10, 30)),
        (IN_OVERLAP, datetime(2024, 11, 3, 8, 30)),
    ),
    scalar(
        "a fixed offset",
        lambda value: F.from_utc_timestamp(value, "GMT-8"),
        "timestamp_ntz -> timestamp_ntz",
        (datetime(2024, 7, 1), datetime(2024, 6, 30, 16)),
    ),
    table(
        "a zone for each row",
        lambda frame: frame.select(F.from_utc_timestamp("at", frame.zone).alias("local")),
        rows(
            "at timestamp_ntz, zone string",
            *((datetime(2150, 7, 1), zone) for zone in (NEW_YORK, "Asia/Kathmandu", "JST", "-01:30", "UTC", None)),
        ),
        expect=rows(
            "local timestamp_ntz",
            datetime(2150, 6, 30, 20),
            datetime(2150, 7, 1, 5, 45),
            datetime(2150, 7, 1, 9),
            datetime(2150, 6, 30, 22, 30),
            datetime(2150, 7, 1),
            None,
        ),
    ),
    table(
        "a row's zone does not exist",
        lambda frame: frame.select(F.to_utc_timestamp("at", frame.zone)),
        rows("at timestamp_ntz, zone string", (IN_GAP, "Mars/Olympus")),
        expect=Code.BAD_VALUE,
    ),
    scalar(
        "to_timezone keeps the instant",
        lambda value: F.to_timezone(value, NEW_YORK),
        "timestamp -> timestamp(`America/New_York`)",
        (utc(2024, 1, 1, 12), utc(2024, 1, 1, 12)),
        (None, None),
    ),
    scalar(
        "at_timezone changes what is shown",
        lambda value: F.format_datetime(F.at_timezone(value, "+05:30")),
        "timestamp -> string",
        (utc(2024, 1, 1, 12), "2024-01-01T17:30:00"),
    ),
    scalar(
        "from_utc takes a naive datetime as UTC",
        lambda value: F.from_utc(value, "-03:30"),
        "timestamp_ntz -> timestamp(`-03:30`)",
        (IN_GAP, utc(2024, 3, 10, 2, 30)),
        zone=NEW_YORK,
    ),
    scalar(
        "to_utc fails in a gap or an overlap",
        lambda value: F.to_utc(value, NEW_YORK),
        "timestamp_ntz -> timestamp",
        (datetime(2024, 3, 10, 3), utc(2024, 3, 10, 7)),
        (None, None),
        (IN_GAP, Code.BAD_VALUE),
        (IN_OVERLAP, Code.BAD_VALUE),
    ),
    scalar(
        "to_utc, later and forward",
        lambda value: F.to_utc(value, NEW_YORK, "later", "shiftForward"),
        "timestamp_ntz -> timestamp",
        (IN_GAP, utc(2024, 3, 10, 7, 30)),
        (IN_OVERLAP, utc(2024, 11, 3, 6, 30)),
    ),
    scalar(
        "to_utc, earlier and backward",
        lambda value: F.to_utc(value, NEW_YORK, "earlier", "shiftBackward"),
        "timestamp_ntz -> timestamp",
        (IN_GAP, utc(2024, 3, 10, 6, 30)),
        (IN_OVERLAP, utc(2024, 11, 3, 5, 30)),
    ),
]
