"""Durations, the operators on times, and the casts between times and numbers."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from etlantic import functions as F
from etlantic.testing.cases import MAX, NAN, Code, rows, scalar, table

NEW_YORK = "America/New_York"
SPAN = "interval day to second"
MICROSECOND = timedelta(microseconds=1)
BACK = -timedelta(days=1, hours=1, milliseconds=500)


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def cast(source, target, *rows, **options):
    return scalar(f"{source} to {target}", lambda value: value.cast(target), f"{source} -> {target}", *rows, **options)


CASES = [
    scalar(
        "date minus date",
        lambda end, start: end - start,
        "date, date -> interval day",
        (date(2024, 3, 11), date(2024, 3, 9), timedelta(days=2)),
        (date.min, date.max, timedelta(days=-3_652_058)),
        (None, date.min, None),
        zone=NEW_YORK,
    ),
    scalar(
        "the difference of dates casts to days",
        lambda end, start: (end - start).cast("int"),
        "date, date -> int",
        (date(2024, 1, 5), date(2024, 1, 1), 4),
    ),
    scalar(
        "a date plus whole days is a date",
        lambda start, days: start + days.cast("interval day"),
        "date, int -> date",
        (date(2024, 1, 5), -5, date(2023, 12, 31)),
    ),
    scalar(
        "instants differ by their wall-clock times",
        lambda end, start: end - start,
        f"timestamp, timestamp -> {SPAN}",
        (utc(2024, 3, 10, 16), utc(2024, 3, 9, 17), timedelta(days=1)),
        (utc(2024, 1, 1), utc(2024, 1, 1, 0, 0, 0, 1), -MICROSECOND),
        zone=NEW_YORK,
    ),
    scalar(
        "naive datetime minus date",
        lambda end, start: end - start,
        f"timestamp_ntz, date -> {SPAN}",
        (datetime(2024, 3, 10, 12), date(2024, 3, 9), timedelta(hours=36)),
        zone=NEW_YORK,
    ),
    scalar(
        "whole days move the clock, and the rest is elapsed time",
        lambda start, length: start + length,
        f"timestamp, {SPAN} -> timestamp",
        (utc(2024, 3, 9, 17), timedelta(days=1), utc(2024, 3, 10, 16)),
        (utc(2024, 3, 9, 17), timedelta(hours=23), utc(2024, 3, 10, 16)),
        (utc(2024, 11, 4, 6, 30), timedelta(days=-1), utc(2024, 11, 3, 6, 30)),
        (utc(2024, 11, 2, 5, 30), timedelta(days=1), utc(2024, 11, 3, 5, 30)),
        (None, BACK, None),
        zone=NEW_YORK,
    ),
    scalar(
        "naive datetime minus a duration",
        lambda start, length: start - length,
        f"timestamp_ntz, {SPAN} -> timestamp_ntz",
        (datetime(2024, 3, 9, 1, 30), BACK, datetime(2024, 3, 10, 2, 30, 0, 500000)),
        (datetime.max, datetime.max - datetime.min, datetime.min),
        (datetime.min, None, None),
        (datetime.max, timedelta(days=-100_000_000), Code.OVERFLOW),
        zone=NEW_YORK,
    ),
    scalar(
        "a date plus a duration is an instant",
        lambda start, length: length + start,
        f"date, {SPAN} -> timestamp",
        (date(2024, 1, 5), timedelta(hours=25), utc(2024, 1, 6, 1)),
    ),
    scalar(
        "sum of durations",
        lambda a, b: a + b,
        f"{SPAN}, {SPAN} -> {SPAN}",
        (BACK, timedelta(hours=25), timedelta(milliseconds=-500)),
        (MAX * MICROSECOND, MICROSECOND, Code.OVERFLOW),
    ),
    scalar(
        "difference of durations",
        lambda a, b: a.cast("interval day") - b,
        f"int, {SPAN} -> {SPAN}",
        (1, MICROSECOND, timedelta(days=1) - MICROSECOND),
        (None, BACK, None),
    ),
    scalar(
        "durations compare by length",
        lambda a, b: a < b,
        f"{SPAN}, {SPAN} -> boolean",
        (timedelta(days=30), timedelta(days=30) + MICROSECOND, True),
        (BACK, -timedelta(hours=25), True),
    ),
    scalar("duration times an integer", lambda a, n: n * a, f"{SPAN}, int -> {SPAN}", (BACK, -2, -2 * BACK)),
    scalar(
        "duration times a float rounds half up",
        lambda a, n: a * n,
        f"{SPAN}, double -> {SPAN}",
        (5 * MICROSECOND, 0.5, 3 * MICROSECOND),
        (5 * MICROSECOND, -0.5, -3 * MICROSECOND),
        (5 * MICROSECOND, 0.25, MICROSECOND),
    ),
    scalar(
        "duration divided rounds half up",
        lambda a, n: a / n,
        f"{SPAN}, int -> {SPAN}",
        (timedelta(hours=25), 7, timedelta(hours=3, minutes=34, seconds=17, microseconds=142857)),
        (5 * MICROSECOND, -2, -3 * MICROSECOND),
        (BACK, 0, Code.DIVIDE_BY_ZERO),
    ),
    scalar("a duration negated", lambda a: -a, f"{SPAN} -> {SPAN}", (BACK, -BACK), (None, None)),
    scalar("the size of a duration", F.abs, f"{SPAN} -> {SPAN}", (BACK, -BACK), (-BACK, -BACK), (None, None)),
    scalar("try_divide of a duration", F.try_divide, f"{SPAN}, int -> {SPAN}", (BACK, 1, BACK), (BACK, 0, None)),
    table(
        "sum and mean of durations",
        lambda frame: frame.groupBy("key").agg(F.sum("span").alias("total"), F.avg("span").alias("mean")),
        rows(f"key int, span {SPAN}", (1, MICROSECOND), (1, 2 * MICROSECOND), (1, None), (2, None), (3, BACK)),
        expect=rows(
            f"key int, total {SPAN}, mean {SPAN}",
            (1, 3 * MICROSECOND, 2 * MICROSECOND),
            (2, None, None),
            (3, BACK, BACK),
        ),
    ),
    scalar(
        "unix_timestamp drops the fraction toward zero",
        F.unix_timestamp,
        "timestamp -> bigint",
        (utc(1969, 12, 31, 23, 59, 59, 500000), 0),
        (utc(2024, 1, 1), 1_704_067_200),
        (None, None),
    ),
    scalar(
        "unix_timestamp takes a naive datetime as UTC",
        F.unix_timestamp,
        "timestamp_ntz -> bigint",
        (datetime(2024, 1, 1), 1_704_067_200),
        zone=NEW_YORK,
    ),
    scalar(
        "unix_timestamp of a date", F.unix_timestamp, "date -> bigint", (date(2024, 1, 1), 1_704_085_200), zone=NEW_YORK
    ),
    cast("timestamp", "bigint", (utc(1969, 12, 31, 23, 59, 59, 500000), -1), (None, None)),
    cast("timestamp", "int", (utc(2038, 1, 19, 3, 14, 7), 2**31 - 1), (utc(2038, 1, 19, 3, 14, 8), Code.OVERFLOW)),
    cast("timestamp", "double", (utc(1969, 12, 31, 23, 59, 59, 700000), -0.3)),
    cast("timestamp", "decimal(16,6)", (utc(2023, 11, 14, 22, 13, 20, 1), Decimal("1700000000.000001"))),
    cast("timestamp", "decimal(18,6)", (utc(9999, 12, 31, 23, 59, 59, 1), Decimal("253402300799.000001"))),
    cast("bigint", "timestamp", (-1, utc(1969, 12, 31, 23, 59, 59)), (None, None), (MAX, Code.OVERFLOW)),
    cast("double", "timestamp", (1.9999999, utc(1970, 1, 1, 0, 0, 1, 999999)), (NAN, Code.BAD_CAST)),
    cast("decimal(8,7)", "timestamp", (Decimal("-1.9999999"), utc(1969, 12, 31, 23, 59, 58, 1))),
    cast(SPAN, "bigint", (BACK, -90_000), (None, None)),
    cast(SPAN, "decimal(20,3)", (BACK, Decimal("-90000.5"))),
    cast(SPAN, "interval day", (BACK, timedelta(days=-1))),
    cast("int", SPAN, (5, timedelta(seconds=5))),
    cast("int", "interval day", (5, timedelta(days=5))),
    cast("decimal(8,7)", SPAN, (Decimal("5.1234567"), timedelta(seconds=5, microseconds=123457))),
]
