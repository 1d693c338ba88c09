"""Time zone names and rules, read from the `tzdata` package.

Each engine ships another release of the IANA database, and they disagree about today's clocks in several cities. So no
engine is asked about a zone: it is handed a table of offsets made here.
"""

from __future__ import annotations

import datetime as dt
import io
import re
import struct
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

from etlantic.errors import Code, EtlanticError, suggest

DAY_SECONDS = 86_400
MAX_OFFSET_SECONDS = 18 * 3600

# From 1 March 2100 every zone follows one yearly rule, and 28 years hold every calendar that a year can have.
CYCLE_START = 47_541 * DAY_SECONDS
CYCLE_SECONDS = 10_227 * DAY_SECONDS

# One syntax for Python and for every engine.
OFFSET_SYNTAX = (
    r"(?:Z|(?:UTC|GMT|UT)|(?:UTC|GMT|UT)?[+-](?:[0-9]{1,2}(?::[0-9]{1,2}|:[0-9]{2}:[0-9]{2})?|[0-9]{4}|[0-9]{6}))"
)
# The sign, hours, minutes and seconds of such an offset.
OFFSET_FIELDS = r"([+-])([0-9]{1,2}):?([0-9]{1,2})?:?([0-9]{2})?"

# The three-letter names that Spark takes besides IANA's.
ABBREVIATIONS = {
    "ACT": "Australia/Darwin",
    "AET": "Australia/Sydney",
    "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo",
    "AST": "America/Anchorage",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare",
    "CNT": "America/St_Johns",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris",
    "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "MIT": "Pacific/Apia",
    "NET": "Asia/Yerevan",
    "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix",
    "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal",
    "VST": "Asia/Ho_Chi_Minh",
}


class Rules(NamedTuple):
    """Seconds east of UTC: `offsets[0]` at first, and `offsets[i + 1]` from the instant `changes[i]`."""

    changes: tuple[int, ...]
    offsets: tuple[int, ...]


@cache
def zone_names() -> tuple[str, ...]:
    """Every IANA name, and Spark's abbreviations."""
    return tuple(sorted({*_packaged("zones").decode().split(), *ABBREVIATIONS} - {"Factory"}))


def fixed_offset(zone: str) -> int | None:
    """The seconds east of UTC that a spelling such as `Z`, `+02:00` or `GMT-8` means; None for any other text."""
    if not re.fullmatch(OFFSET_SYNTAX, zone):
        return None
    if not (found := re.search(OFFSET_FIELDS, zone)):
        return 0
    hours, minutes, seconds = (int(part or 0) for part in found.groups()[1:])
    size = hours * 3600 + minutes * 60 + seconds
    if max(minutes, seconds) > 59 or size > MAX_OFFSET_SECONDS:
        return None
    return -size if found[1] == "-" else size


def require_zone(zone: str) -> str:
    """`zone`, if it names a zone or spells an offset."""
    if fixed_offset(zone) is None and zone not in zone_names():
        hint = suggest(zone, zone_names(), "zones")
        hint = hint if hint.endswith("?") else "Use an IANA name such as 'Europe/Paris', or an offset such as '+02:00'."
        raise EtlanticError(Code.BAD_ARGUMENT, f"{zone[:100]!r} is not a time zone. {hint}")
    return zone


def is_zone_label(zone: str) -> bool:
    """Whether a type or a run can have this zone."""
    if re.fullmatch(r"[+-]((0[0-9]|1[0-7]):[0-5][0-9]|18:00)", zone):
        return True
    return zone in zone_names() and zone not in ABBREVIATIONS


def zone_label(zone: str) -> str:
    """How a type spells this zone: as an IANA name, or as an offset such as `+02:00`."""
    offset = fixed_offset(require_zone(zone))
    if offset is None:
        return ABBREVIATIONS.get(zone, zone)
    if offset % 60:
        raise EtlanticError(Code.BAD_ARGUMENT, "A type's zone is an offset of whole minutes, such as '+05:30'.")
    return f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}:{abs(offset) // 60 % 60:02}" if offset else "UTC"


@cache
def rules_of(zone: str) -> Rules:
    """Every change of offset up to the end of the cycle."""
    if (offset := fixed_offset(zone)) is not None:
        return Rules((), (offset,))
    return _read_rules(_packaged("zoneinfo", *ABBREVIATIONS.get(zone, require_zone(zone)).split("/")))


def _packaged(*path: str) -> bytes:
    from importlib import resources

    return resources.files("tzdata").joinpath(*path).read_bytes()


@cache
def _read_rules(tzif: bytes) -> Rules:
    from zoneinfo import ZoneInfo

    zone = ZoneInfo.from_file(io.BytesIO(tzif))

    def offset_at(instant: int) -> int:
        offset = (_EPOCH + dt.timedelta(seconds=instant)).astimezone(zone).utcoffset()
        return round(offset.total_seconds()) if offset else 0

    # zoneinfo does not list a zone's changes. The file's second header is followed by those on record (RFC 9636).
    header = tzif.index(b"TZif", 4)
    (count,) = struct.unpack_from(">i", tzif, header + 32)
    recorded = [instant for instant in struct.unpack_from(f">{count}q", tzif, header + 44) if instant > _YEAR_1800]
    changes = [instant for instant in recorded if offset_at(instant - 1) != offset_at(instant)]

    # The later ones follow a yearly rule, whose seasons are longer than a stride and begin on a quarter of an hour.
    has_seasons = b"," in tzif.splitlines()[-1]
    first, last = max(recorded, default=0) // _QUARTER_HOUR + 1, (CYCLE_START + CYCLE_SECONDS) // _QUARTER_HOUR
    for low in range(first, last, _STRIDE) if has_seasons else ():
        before, high = offset_at(low * _QUARTER_HOUR), low + _STRIDE
        if offset_at(high * _QUARTER_HOUR) != before:
            steps = bisect_left(range(low, high), True, key=lambda step: offset_at(step * _QUARTER_HOUR) != before)
            changes.append((low + steps) * _QUARTER_HOUR)
    return Rules(tuple(changes), tuple(map(offset_at, (_YEAR_1800, *changes))))


_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_YEAR_1800 = -62_091 * DAY_SECONDS
_QUARTER_HOUR = 900
_STRIDE = 90 * 96
