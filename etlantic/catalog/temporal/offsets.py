"""Between instants and wall-clock times, through tables of offsets that are the same for every engine."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from etlantic.catalog.registry import Nulls, call, define, takes
from etlantic.catalog.temporal.rules import constant
from etlantic.catalog.temporal.text import offset_micros, position
from etlantic.catalog.temporal.ticks import DAY, SECOND, Ticks, choose, lookup
from etlantic.catalog.terms import null, run_zone
from etlantic.ir.expressions import Call, Expr, Literal
from etlantic.types import model as t
from etlantic.types.zones import CYCLE_SECONDS, CYCLE_START, DAY_SECONDS, Rules, rules_of, zone_names

# What a table is looked up by: an instant, or a wall-clock time that is read
#   BEFORE    with the offset before a change: the earlier of two instants, and later than a gap by its length
#   AFTER     with the offset after it: the later of two instants, and earlier than a gap by its length
#   MIDNIGHT  as BEFORE, but a midnight inside a gap means the gap's end
INSTANT, BEFORE, AFTER, MIDNIGHT = "instant", "before", "after", "midnight"

_FIRST_SECOND = -(1 << 32)
_LAST_SECOND = CYCLE_START + CYCLE_SECONDS
_ZONE_SPAN = 9 << 30
_SMALLEST_BUCKET, _BUCKET_FOR_ALL_ZONES = 40 * DAY_SECONDS, 3000 * DAY_SECONDS


def wall_time(instant: Ticks, zone: Expr | None = None) -> Ticks:
    """What clocks show at `instant`, in the run's zone unless another is given."""
    return Ticks(call("internal:shift_zone", instant.expr, zone or run_zone(), INSTANT))


def instant_of(wall: Ticks, zone: Expr | None = None, reading: str = BEFORE) -> Ticks:
    return Ticks(call("internal:shift_zone", wall.expr, zone or run_zone(), reading))


def instant_near(wall: Ticks, original: Ticks, zone: Expr | None = None, reading: str = BEFORE) -> Ticks:
    """As `instant_of`, but of two instants the one with the same offset as `original`."""
    return Ticks(call("internal:shift_zone_near", wall.expr, original.expr, zone or run_zone(), reading))


def local_days(value: Expr, zone: Expr | None = None) -> Ticks:
    return Ticks(value) if value.type is t.Date else local_micros(value, zone) // DAY


def local_micros(value: Expr, zone: Expr | None = None) -> Ticks:
    """The wall-clock time of a date, or of a datetime of either kind."""
    if value.type is t.Date:
        return Ticks(value) * DAY
    return wall_time(Ticks(value), zone) if is_zoned(value.type) else Ticks(value)


def is_zoned(found: t.DataType) -> bool:
    return isinstance(found, t.Datetime) and found.zone is not None


def own_zone(value: Expr) -> Expr | None:
    """The zone in the type of `value`, by which the DTCS functions go."""
    return Literal(value.type.zone, t.String) if isinstance(value.type, t.Datetime) and value.type.zone else None


class _Table(NamedTuple):
    """A step function. A search starts at the last step before the key's bucket, and takes `probes` halvings."""

    keys: str
    offsets: str
    starts: str
    bucket: int
    probes: int
    cycles: bool


def _steps(rules: Rules, reading: str) -> Iterator[tuple[int, int]]:
    """Each second from which another offset applies."""
    yield _FIRST_SECOND, rules.offsets[0]
    for change, (before, after) in zip(rules.changes, pairwise(rules.offsets), strict=True):
        if reading == INSTANT:
            yield change, after
            continue
        end = change + (min if reading == AFTER else max)(before, after)
        midnight = end - end % DAY_SECONDS
        if reading == MIDNIGHT and change + before < midnight < end:
            yield midnight, midnight - change
        yield end, after


@lru_cache(maxsize=64)
def _table(zones: tuple[Rules, ...], reading: str) -> _Table:
    steps = [
        (number * _ZONE_SPAN + second - _FIRST_SECOND, offset)
        for number, rules in enumerate(zones)
        for second, offset in _steps(rules, reading)
    ]
    keys = [key for key, _ in steps]
    # Each probe repeats the search so far, so one zone's buckets are mostly small enough to need just one.
    closest = min((b - a for a, b in pairwise(keys)), default=_ZONE_SPAN)
    bucket = max(closest, _SMALLEST_BUCKET) if len(zones) == 1 else _BUCKET_FOR_ALL_ZONES
    edges = range(0, (len(zones) - 1) * _ZONE_SPAN + _LAST_SECOND - _FIRST_SECOND + 2 * bucket, bucket)
    starts = [bisect_right(keys, edge) - 1 for edge in edges]
    probes = max(b - a for a, b in pairwise(starts)).bit_length()
    # A probe may look past the last step.
    keys += [edges[-1]] * (1 << probes)
    cycles = any(rules.changes and rules.changes[-1] > CYCLE_START for rules in zones)
    return _Table(_text(keys), _text(offset for _, offset in steps), _text(starts), bucket, probes, cycles)


def _text(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))


def _key(micros: Ticks, cycles: bool) -> Ticks:
    """Seconds since the tables begin. A late one counts as that of a year with the same calendar in their last 28."""
    second = (micros.at_least(_FIRST_SECOND * SECOND) - _FIRST_SECOND * SECOND).quotient(SECOND)
    start = CYCLE_START - _FIRST_SECOND
    if not cycles:
        return second.at_most(start + CYCLE_SECONDS)
    # Before the cycle these are meaningless, but never less than `second`.
    centuries = ((second - start).quotient(DAY_SECONDS) * 4 + 146_099).quotient(146_097)
    skipped_leap_days = (centuries * 3 - 1).quotient(4)
    # A skipped day moves the weekdays by one, and 16 years (5,844 days) move them back.
    return second.at_most((second - start + skipped_leap_days * (5845 * DAY_SECONDS)) % CYCLE_SECONDS + start)


def _search(micros: Ticks, zones: tuple[Rules, ...], number: Ticks, reading: str) -> Ticks:
    table = _table(zones, reading)
    key = _key(micros, table.cycles) + number * _ZONE_SPAN
    index = Ticks(lookup(key.quotient(table.bucket), table.starts))
    for stride in (1 << probe for probe in reversed(range(table.probes))):
        index += choose(Ticks(lookup(index + stride, table.keys)) <= key, stride, 0)
    return Ticks(lookup(index, table.offsets)) * SECOND


def constant_offset(micros: int, zone: str, reading: str = INSTANT) -> int:
    """The offset in microseconds, for a value that is known in Python."""
    if zone == "UTC":
        return 0
    key = _key(Ticks(micros), cycles=True).constant
    assert key is not None
    steps = list(_steps(rules_of(zone), reading))
    return steps[bisect_right(steps, key + _FIRST_SECOND, key=lambda step: step[0]) - 1][1] * SECOND


def _offset(micros: Ticks, zone: Expr, reading: str) -> Ticks:
    if not isinstance(zone, Literal):
        numbers: dict[Rules, int] = {}
        by_name = [numbers.setdefault(rules_of(name), len(numbers)) for name in zone_names()]
        number = Ticks(lookup(position(zone, zone_names()) - 1, _text(by_name)))
        return _search(micros, tuple(numbers), number, reading).or_else(offset_micros(zone))
    if zone.value is None:
        return Ticks(null(t.Int64))
    rules = rules_of(zone.value)
    if micros.constant is not None or not rules.changes:
        return Ticks(constant_offset(micros.constant or 0, zone.value, reading))
    return _search(micros, (rules,), Ticks(0), reading)


def _shift(node: Call) -> Expr:
    micros, zone, reading = Ticks(node.args[0]), node.args[1], constant(node.args, 2)
    offset = _offset(micros, zone, reading)
    return (micros + offset if reading == INSTANT else micros - offset).expr


def _shift_near(node: Call) -> Expr:
    wall, original, zone = Ticks(node.args[0]), Ticks(node.args[1]), node.args[2]
    earlier = wall - _offset(wall, zone, constant(node.args, 3))
    if isinstance(zone, Literal) and not rules_of(zone.value).changes:
        return earlier.expr
    offset = _offset(original, zone, INSTANT)
    return choose(_offset(wall - offset, zone, INSTANT).equals(offset), wall - offset, earlier).expr


ENTRIES = (
    # Null for a zone that does not exist.
    define("internal:shift_zone", 3, takes(t.Int64, t.String, returns=t.Int64), nulls=Nulls.STRICT, decompose=_shift),
    define("internal:shift_zone_near", 4, takes(t.Int64, t.Int64, t.String, returns=t.Int64), decompose=_shift_near),
)
