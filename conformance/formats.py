"""Dates and times from text, and as text."""

from datetime import UTC, date, datetime, time, timedelta

from etlantic import functions as F
from etlantic.testing.cases import Code, rows, scalar, table

NEW_YORK = "America/New_York"
SPAN = "interval day to second"
DAY = date(2024, 1, 5)
BACK = -timedelta(days=1, hours=1, milliseconds=500)


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def cast(source, target, *rows, **options):
    return scalar(f"{source} to {target}", lambda value: value.cast(target), f"{source} -> {target}", *rows, **options)


def texts(name, build, result, readable, unreadable=(), **options):
    """Many spellings in one column. As literals they would cost a parser each."""
    pairs = [*readable.items(), *((text, None) for text in (*unreadable, None))]
    return table(
        name,
        lambda frame: frame.select("text", build(frame.text).alias("value")),
        rows("text string", *(text for text, _ in pairs)),
        expect=rows(f"text string, value {result}", *pairs),
        **options,
    )


def reads(pattern, readable, *unreadable, **options):
    return texts(
        f"reading {pattern}",
        lambda text: F.try_to_timestamp(text, F.lit(pattern)),
        "timestamp",
        readable,
        unreadable,
        **options,
    )


def writes(pattern, source, *rows, **options):
    return scalar(
        f"writing {pattern}", lambda value: F.date_format(value, pattern), f"{source} -> string", *rows, **options
    )


def refused(pattern):
    return table(
        f"{pattern} cannot be read",
        lambda frame: frame.select(F.to_date("text", pattern)),
        rows("text string"),
        expect=Code.BAD_PATTERN,
    )


CASES = [
    cast("string", "date", ("2024-01-05", DAY), ("2024-1-5", DAY), (None, None), ("today", Code.BAD_CAST)),
    texts(
        "spellings of a date",
        lambda text: text.try_cast("date"),
        "date",
        {
            **dict.fromkeys(("\t2024-01-05\n", "+2024-1-05", "02024-01-05", "2024-01-05T", "2024-01-05 anything"), DAY),
            **dict.fromkeys(("2024", "2024-1", "2024-01"), date(2024, 1, 1)),
            "0001-01-01": date.min,
        },
        (
            *("", "epoch", "infinity", "24-01-05", "2024/01/05", "2024 01 05", "20240105", "2024-01-05x", "2024-01 x"),
            *("2023-02-29", "2024-13-01", "2024-00-10", "2024-001-05", "2024- 1-05", " 024-01-05", "２０２４-01-05"),
        ),
    ),
    cast(
        "string",
        "timestamp_ntz",
        ("2024-03-10 02:30:00", datetime(2024, 3, 10, 2, 30)),
        ("2024-01-05 24:00:00", Code.BAD_CAST),
        zone=NEW_YORK,
    ),
    texts(
        "spellings of a naive datetime",
        lambda text: text.try_cast("timestamp_ntz"),
        "timestamp_ntz",
        {
            "2024-01-05": datetime(2024, 1, 5),
            "2024-01-05T01:02:03.5": datetime(2024, 1, 5, 1, 2, 3, 500000),
            "2024-01-05 01:02:03+02:00": datetime(2024, 1, 5, 1, 2, 3),
            " 2024-1-5 1:2 ": datetime(2024, 1, 5, 1, 2),
            "2024-01-05 1": datetime(2024, 1, 5, 1),
            "1969-12-31 23:59:59.9999999": datetime(1969, 12, 31, 23, 59, 59, 999999),
        },
        (
            *("2024-01-05 23:59:60", "2023-02-29 00:00:00", "2024-01-05T", "2024-01-05  01:02:03", "01:02:03", "now"),
            *("2024-01-05 01:02Z", "2024-01-05 01:02:03+18:01", "2024-01-05t01:02:03", "2024-01-05 01:02:03 x"),
        ),
    ),
    texts(
        "spellings of an instant",
        lambda text: F.try_to_timestamp(text),
        "timestamp",
        {
            "2024-01-05": utc(2024, 1, 5, 5),
            "2024-03-10 02:30:00": utc(2024, 3, 10, 7, 30),
            "2024-11-03 01:30:00": utc(2024, 11, 3, 5, 30),
            "2024-01-05T01:02:03.123Z": utc(2024, 1, 5, 1, 2, 3, 123000),
            "2024-01-05T01:02:03-01:30": utc(2024, 1, 5, 2, 32, 3),
            "2024-01-05 1:2:3 UTC": utc(2024, 1, 5, 1, 2, 3),
            "2024-01-05 01:02:03.+0100": utc(2024, 1, 5, 0, 2, 3),
            "2024-01-05 01:02:03GMT+1": utc(2024, 1, 5, 0, 2, 3),
        },
        ("2024-01-05 01:02:03+130", "2024-01-05 01:02:03+01:60", "2024-01-05Z", "2024-13-05 01:02:03", "12", "25:00"),
        zone=NEW_YORK,
    ),
    texts(
        "a time of day alone is today's",
        lambda text: F.hour(text) * 100 + F.datediff(text.cast("timestamp"), F.current_date()),
        "int",
        {"13:02:03": 1300, "T1": 100},
        dialect="pyspark",
    ),
    texts(
        "spellings of a time",
        lambda text: text.try_cast("time"),
        "time",
        {"01:02": time(1, 2), " 1:2:3.5 ": time(1, 2, 3, 500000)},
        ("24:00:00", "1", "2024-01-05 01:02:03"),
    ),
    texts(
        "spellings of a duration",
        lambda text: text.try_cast(SPAN),
        SPAN,
        {
            "-1 01:00:00.5": BACK,
            "interval -'1 1:0:0.5' day to second": BACK,
            "INTERVAL -'-1 0:0:0' DAY TO SECOND": timedelta(1),
        },
        ("1", "1 24:00:00", "106751992 00:00:00"),
    ),
    cast("date", "string", (DAY, "2024-01-05"), (date.min, "0001-01-01"), (None, None)),
    cast(
        "timestamp_ntz",
        "string",
        (datetime(2024, 3, 10, 2, 30), "2024-03-10 02:30:00"),
        (datetime(1969, 12, 31, 23, 59, 0, 120000), "1969-12-31 23:59:00.12"),
        (datetime(1, 1, 1, 0, 0, 0, 1), "0001-01-01 00:00:00.000001"),
        (None, None),
        zone=NEW_YORK,
    ),
    cast("timestamp", "string", (utc(2024, 7, 1, 12), "2024-07-01 08:00:00"), (None, None), zone=NEW_YORK),
    cast("time", "string", (time(1, 2), "01:02:00"), (time(1, 2, 3, 500000), "01:02:03.5"), (None, None)),
    cast(SPAN, "string", (BACK, "INTERVAL '-1 01:00:00.5' DAY TO SECOND"), (None, None)),
    scalar(
        "whole days to string",
        lambda days: days.cast("interval day").cast("string"),
        "string -> string",
        ("-4", "INTERVAL '-4' DAY"),
    ),
    texts(
        "years outside 1 to 9999 have a sign",
        lambda text: text.cast("date").cast("string"),
        "string",
        {"12024-01-05": "+12024-01-05", "-0001-12-31": "-0001-12-31", "0000-02-29": "0000-02-29"},
    ),
    scalar(
        "to_date with a pattern",
        lambda text: F.to_date(text, "dd/MM/yyyy"),
        "string -> date",
        ("05/01/2024", DAY),
        (None, None),
        ("5/1/2024", Code.BAD_CAST),
    ),
    scalar(
        "to_date takes the date in the run's zone",
        lambda text: F.to_date(text, "yyyy-MM-dd HH:mm Z"),
        "string -> date",
        ("2024-01-04 23:00 -1000", DAY),
    ),
    scalar(
        "to_timestamp_ntz ignores an offset",
        lambda text: F.to_timestamp_ntz(text, F.lit("yyyy-MM-dd HH:mmXXX")),
        "string -> timestamp_ntz",
        ("2024-01-04 23:00-10:00", datetime(2024, 1, 4, 23)),
    ),
    scalar(
        "to_date of a number", lambda n: F.to_date(n, "yyyyMMdd"), "int -> date", (20240105, DAY), dialect="pyspark"
    ),
    reads(
        "yyyy-MM-dd HH:mm:ss.SSS",
        {
            "2024-03-10 02:30:00.5": utc(2024, 3, 10, 7, 30, 0, 500000),
            "0987-01-01 00:00:00.000": utc(987, 1, 1, 4, 56, 2),
        },
        *("2024-01-05 00:00:60.0", "2024-01-05 24:00:00.0", "2024-01-05 00:00:00.1234", "2024-01-05 00:00:00"),
        *("2023-02-29 00:00:00.0", " 2024-01-05 00:00:00.0", "2024-01-05 00:00:00.0\n", "2024-1-05 00:00:00.0"),
        zone=NEW_YORK,
    ),
    reads(
        "M/d/yyyy", dict.fromkeys(("1/5/2024", "01/005/+02024"), utc(2024, 1, 5)), "1/5/24", "1/5/02024", "13/1/2024"
    ),
    reads(
        "d MMM yy h:mm a",
        {"5 JAN 99 12:30 am": utc(2099, 1, 5, 0, 30), "5 Sep 00 1:00 PM": utc(2000, 9, 5, 13)},
        *("5 January 99 12:30 am", "5 Jan 99 0:30 am", "5 Jan 99 13:30 pm"),
    ),
    reads(
        "yyyy-DDD['T'kk[:mm]][XXX]",
        {"2024-366": utc(2024, 12, 31), "2024-001t24": utc(2024, 1, 1), "2024-001T01:30+01:00": utc(2024, 1, 1, 0, 30)},
        *("2023-366", "2024-001T00", "2024-001+19:00"),
    ),
    reads("Hmm", {"930": utc(1970, 1, 1, 9, 30)}, "30"),
    *map(refused, ("YYYY-MM-dd", "EEE, d MMM yyyy", "yyyyMd", "yyyy-mm-dd HH:mm", "HH:mm z", "%Y-%m-%d")),
    writes(
        "yyyy-MM-dd HH:mm:ss.SSS",
        "timestamp_ntz",
        (datetime(2024, 3, 10, 2, 30, 0, 999999), "2024-03-10 02:30:00.999"),
        (datetime(987, 1, 1), "0987-01-01 00:00:00.000"),
        (None, None),
        zone=NEW_YORK,
    ),
    writes(
        "EEEE, d MMMM y G 'week''s' E MMM yy D QQQ F",
        "date",
        (date(987, 1, 15), "Monday, 15 January 987 AD week's Mon Jan 87 15 Q1 1"),
        (None, None),
    ),
    writes(
        "h K k H:m a SSSSSSS",
        "timestamp_ntz",
        (datetime(2024, 1, 1, 0, 4, 5, 12345), "12 0 24 0:4 AM 0123450"),
        (datetime(1969, 1, 1, 13), "1 1 13 13:0 PM 0000000"),
    ),
    writes(
        "HH:mm X xxx XXXXX O VV",
        "timestamp",
        (utc(2024, 7, 1, 12), "08:00 -04 -04:00 -04:00 GMT-4 America/New_York"),
        (utc(1800, 1, 1, 12), "07:03 -0456 -04:56 -04:56:02 GMT-4:56:02 America/New_York"),
        zone=NEW_YORK,
    ),
    writes("X x Z O", "timestamp", (utc(2024, 7, 1), "Z +00 +0000 GMT"), (None, None)),
    writes("'100%d'", "date", (DAY, "100%d"), (None, None)),
    scalar(
        "from_unixtime",
        F.from_unixtime,
        "bigint -> string",
        (-1, "1969-12-31 18:59:59"),
        (1_700_000_000_000, "+55840-11-08 17:13:20"),
        zone=NEW_YORK,
    ),
    scalar(
        "unix_timestamp of text",
        F.unix_timestamp,
        "string -> bigint",
        ("2024-01-01 00:00:00", 1_704_067_200),
        ("2024-01-01", Code.BAD_CAST),
    ),
    scalar(
        "parse_date", F.parse_date, "string -> date", ("2024-1-5", DAY), (None, None), ("2024-02-30", Code.BAD_CAST)
    ),
    scalar("parse_time", F.parse_time, "string -> time", ("01:02:03", time(1, 2, 3)), (None, None)),
    scalar(
        "parse_datetime",
        lambda text: F.parse_datetime(text, "%Y%m%d%H%M%S%f"),
        "string -> timestamp_ntz",
        ("20240105010203123456789", datetime(2024, 1, 5, 1, 2, 3, 123456)),
        ("202401050102035", datetime(2024, 1, 5, 1, 2, 3, 500000)),
    ),
    scalar("format_date", lambda day: F.format_date(day, "%d.%m.%Y %%"), "date -> string", (DAY, "05.01.2024 %")),
    scalar(
        "format_datetime writes nine digits",
        lambda value: F.format_datetime(value, "%H:%M:%S.%f"),
        "timestamp_ntz -> string",
        (datetime(2024, 1, 5, 1, 2, 3, 120000), "01:02:03.120000000"),
        (None, None),
    ),
]
