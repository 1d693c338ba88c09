"""Lists of evenly spaced values."""

from datetime import UTC, date, datetime, timedelta

from etlantic import functions as F
from etlantic.testing.cases import MAX, MIN, Code, rows, scalar, table

LEAP = [date(2024, 2, 28), date(2024, 2, 29), date(2024, 3, 1)]
MONTH_ENDS = [date(2024, 1, 31), date(2024, 2, 29), date(2024, 3, 31)]
# Noon in New York, on the days around the start of summer time.
NOONS = [datetime(2024, 3, day, hour, tzinfo=UTC) for day, hour in [(9, 17), (10, 16), (11, 16)]]

CASES = [
    scalar(
        "sequence runs up or down",
        F.sequence,
        "int, int -> array<int>",
        (1, 3, [1, 2, 3]),
        (1, -1, [1, 0, -1]),
        (2, 2, [2]),
        (None, 2, None),
    ),
    scalar(
        "sequence of bytes",
        F.sequence,
        "tinyint, tinyint, tinyint -> array<tinyint>",
        (-128, 127, 127, [-128, -1, 126]),
    ),
    scalar(
        "sequence with a step",
        F.sequence,
        "bigint, bigint, bigint -> array<bigint>",
        (1, 6, 2, [1, 3, 5]),
        (1, 1, 0, [1]),
        (1, 1, -1, [1]),
        (MAX - 1, MAX, 1, [MAX - 1, MAX]),
        (MIN, MAX, MAX, [MIN, -1, MAX - 1]),
        (1, 1, None, None),
        (1, 2, -1, Code.BAD_VALUE),
        (0, 1_000_000, 1, Code.BAD_VALUE),
    ),
    scalar(
        "sequence of days",
        F.sequence,
        "date, date -> array<date>",
        (LEAP[0], LEAP[2], LEAP),
        (LEAP[2], LEAP[0], LEAP[::-1]),
        (LEAP[0], None, None),
    ),
    scalar(
        "sequence of months",
        lambda a, b: F.sequence(a, b, F.expr("interval 1 month")),
        "date, date -> array<date>",
        (MONTH_ENDS[0], date(2024, 4, 29), MONTH_ENDS),
        (MONTH_ENDS[0], MONTH_ENDS[0], MONTH_ENDS[:1]),
        (None, LEAP[0], None),
        (LEAP[1], LEAP[0], Code.BAD_VALUE),
    ),
    table(
        "sequence of instants",
        lambda t: t.select(F.sequence("start", "stop", "step").alias("v")),
        rows(
            "start timestamp, stop timestamp, step duration",
            (NOONS[0], NOONS[2], timedelta(days=1)),
            (NOONS[2], NOONS[0], timedelta(days=-1)),
            (NOONS[0], NOONS[1], timedelta(hours=12)),
            (NOONS[0], NOONS[0], timedelta(0)),
            (NOONS[0], NOONS[0], None),
        ),
        expect=rows(
            "v array<timestamp>", NOONS, NOONS[::-1], [NOONS[0], NOONS[0] + timedelta(hours=12)], NOONS[:1], None
        ),
        zone="America/New_York",
    ),
]
