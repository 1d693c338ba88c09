"""Dates, times and durations as people write them."""

from __future__ import annotations

import datetime as dt
import decimal
import re
from collections.abc import Callable

from etlantic.clock import zone_info
from etlantic.io.files.text.numbers import DISPUTED, Ambiguous, Unsettled
from etlantic.types import model as t
from etlantic.types.values import Misfit

MONTH_NAMES = re.split(" ", "january february march april may june july august september october november december")
_MONTHS = {name[:size]: n for n, name in enumerate(MONTH_NAMES, 1) for size in (3, 9)} | {"sept": 9}
_CLOCK = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:[.,](?P<f>\d+))?)?(?:\s*(?P<half>[ap])\.?m\.?)?"
_OFFSET = r"\s*(?P<offset>z|utc|gmt|(?:utc|gmt)?(?P<sign>[-+])(?P<oh>\d\d?)(?::?(?P<om>[0-5]\d))?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_DAYS = (
    r"(?P<y>\d{4})(?P<gap>[-/.])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)",
    r"(?P<first>\d\d?)(?P<gap>[-/.]) ?(?P<second>\d\d?)(?P=gap) ?(?P<y>\d{4}|\d\d)",
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<name>[a-z]{3,9})\.?,?[- /]?(?P<y>\d{4}|\d\d)",
    r"(?P<name>[a-z]{3,9})\.?[- ](?P<d>\d\d?)(?:st|nd|rd|th)?,?[- ](?P<y>\d{4}|\d\d)",
)
_MOMENTS = [re.compile(rf"{_WEEKDAY}{day}(?:(?:t|,?\s+){_CLOCK}(?:{_OFFSET})?)?", re.ASCII) for day in _DAYS]
_TIME = re.compile(_CLOCK, re.ASCII)
_DURATIONS = (
    re.compile(
        r"(?P<minus>-)?p(?=.)(?:(?P<d>\d+)d)?(?:t(?=.)(?:(?P<H>\d+)h)?(?:(?P<M>\d+)m)?(?:(?P<S>\d+)(?:\.(?P<f>\d+))?s)?)?"
    ),
    re.compile(r"(?:(?P<minus>-)|(?P<d>\d+) days?,? )?(?P<H>\d+):(?P<M>[0-5]\d):(?P<S>[0-5]\d)(?:\.(?P<f>\d+))?"),
)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
# Where each way of counting time starts, and the microseconds in its unit.
COUNTS = {
    "excel": (dt.datetime(1899, 12, 30), 86_400_000_000),
    "epoch_seconds": (_EPOCH, 1_000_000),
    "epoch_millis": (_EPOCH, 1_000),
}


def matched(text: str) -> re.Match[str] | None:
    text = " ".join(text.lower().split())
    return next((found for form in _MOMENTS if (found := form.fullmatch(text))), None)


def _parts(text: str) -> dict[str, str] | None:
    return found.groupdict("") if (found := matched(text)) else None


def order_shown_by(text: str) -> str | None:
    """Whether the day or the month comes first, if `text` can be read only one way."""
    parts = _parts(text)
    if not parts or "first" not in parts:
        return None
    first, second = int(parts["first"]), int(parts["second"])
    return "dmy" if second <= 12 < first <= 31 else "mdy" if first <= 12 < second <= 31 else None


def read_moment(text: str, order: Callable[[], str | None], date_format: str | None = None) -> dt.datetime:
    """A date, with the time and offset that follow it. `date_format` is tried before the usual spellings.

    `order` is asked only for a date that needs it, since the answer may take a pass over the file.
    """
    try:
        if date_format and (formatted := _read_formatted(text.strip(), date_format)):
            return formatted
        parts = _parts(text)
        if parts is None or ("name" in parts and parts["name"] not in _MONTHS):
            if re.fullmatch(r"\s*\d{5,}([.,]\d+)?\s*", text):
                raise Unsettled("it is a number, not a date", f"`date_format` to one of {', '.join(map(repr, COUNTS))}")
            raise Misfit("it is not a date")
        if len(parts["y"]) == 2:
            raise Ambiguous(
                "its year has two digits, so its century is open", "`date_format`, for example to '%d/%m/%y'"
            )
        month, day = _month_and_day(parts, order)
        return dt.datetime.combine(dt.date(int(parts["y"]), month, day), _clock(parts), offset(parts))
    except (ValueError, OverflowError):
        raise Misfit("no such date or time exists") from None


def _read_formatted(text: str, date_format: str) -> dt.datetime | None:
    if date_format not in COUNTS:
        try:
            return dt.datetime.strptime(text, date_format)
        except (ValueError, re.error):
            return None
    if not re.fullmatch(r"-?[0-9]{1,20}([.,][0-9]+)?", text):
        return None
    start, unit = COUNTS[date_format]
    micros = decimal.Decimal(text.replace(",", ".")) * unit
    if date_format == "excel":
        # Serial numbers count a 29 February 1900, and keep their fraction only to the millisecond.
        if micros < 61 * unit:
            raise Misfit("spreadsheets do not agree on dates before March 1900")
        micros = round(micros, -3)
    if micros % 1:
        raise Misfit("it is finer than a microsecond")
    return start + dt.timedelta(microseconds=int(micros))


def _month_and_day(parts: dict[str, str], find_order: Callable[[], str | None]) -> tuple[int, int]:
    if "first" not in parts:
        return _MONTHS[parts["name"]] if "name" in parts else int(parts["m"]), int(parts["d"])
    first, second = int(parts["first"]), int(parts["second"])
    if (order := find_order()) in (None, DISPUTED):
        if first != second and max(first, second) <= 12 and (order or parts["gap"] != "."):
            problem = "its day and month could be either way round, and the other cells leave it open"
            raise Ambiguous(problem, "`date_order` to 'dmy' or 'mdy'")
        order = "mdy" if second > 12 else "dmy"
    return (second, first) if order == "dmy" else (first, second)


def _microseconds(fraction: str) -> int:
    if fraction[6:].strip("0"):
        raise Misfit("it is finer than a microsecond")
    return int(fraction[:6].ljust(6, "0"))


def _clock(parts: dict[str, str]) -> dt.time:
    hour = int(parts["H"] or 0)
    if parts["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    return dt.time(hour, int(parts["M"] or 0), int(parts["S"] or 0), _microseconds(parts["f"]))


def offset(parts: dict[str, str]) -> dt.tzinfo | None:
    if not parts["offset"]:
        return None
    size = dt.timedelta(hours=int(parts["oh"] or 0), minutes=int(parts["om"] or 0))
    return dt.timezone(-size if parts["sign"] == "-" else size)


def as_type(moment: dt.datetime, target: t.DataType, time_zone: str | None) -> dt.date | dt.datetime:
    """`moment` as a date or datetime. No time or offset is dropped, and none is made up without `time_zone`."""
    zone = zone_info(time_zone) if time_zone else None
    try:
        if isinstance(target, t.Datetime) and target.zone:
            if moment.tzinfo is None and zone is None:
                raise Unsettled("it has no offset, but the contract declares a zone", "`time_zone`")
            return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(dt.UTC)
        if moment.tzinfo is not None and zone is not None:
            moment = moment.astimezone(zone).replace(tzinfo=None)
    except OverflowError:
        raise Misfit("it is outside the years 1 to 9999") from None
    if target is t.Date:
        if moment.time() != dt.time():
            raise Misfit("it has a time of day, but the contract declares a date")
        return moment.date()
    if moment.tzinfo is not None:
        raise Unsettled("it has an offset, but the contract declares no zone", "`time_zone`")
    return moment


def read_time(text: str) -> dt.time:
    try:
        if found := _TIME.fullmatch(text.strip().lower()):
            return _clock(found.groupdict(""))
    except ValueError:
        pass
    raise Misfit("it is not a time of day")


def read_duration(text: str) -> dt.timedelta:
    found = next(filter(None, (form.fullmatch(text.strip().lower()) for form in _DURATIONS)), None)
    if found is None:
        raise Misfit("it is not a duration such as PT1H30M or 1:30:00")
    try:
        days, hours, minutes, seconds = (int(found[unit] or 0) for unit in "dHMS")
        size = dt.timedelta(days, seconds, _microseconds(found["f"] or ""), minutes=minutes, hours=hours)
        return -size if found["minus"] else size
    except (ValueError, OverflowError):
        raise Misfit("it is outside the range of a duration") from None
