"""The forms of dates and times: a `strptime` layout, with a pattern that admits only the moments that exist."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.clock import zone_info
from etlantic.io.files.text import dates
from etlantic.io.files.text.plain import LEAP_YEAR, Form
from etlantic.io.files.text.spelling import Spelling
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type

# These years stay within the calendar in any zone.
_YEAR = r"[1-8]\d{3}"
_SHORT_LEAP_YEAR = "(?:[02468][048]|[13579][26])"
# The days that some months have in every year. A `~` is a zero that may be left out.
_DAYS = (
    (r"(?:~[1-9]|1\d|2[0-8])", range(1, 13)),
    ("(?:29|30)", (1, *range(3, 13))),
    ("31", (1, 3, 5, 7, 8, 10, 12)),
)
_CLOCK = {
    "%H": r"(?:~\d|1\d|2[0-3])",
    "%I": "(?:~[1-9]|1[0-2])",
    "%M": r"[0-5]\d",
    "%S": r"[0-5]\d",
    "%p": "[AaPp][Mm]",
}
_DIRECTIVES = re.compile("d[mbB][Yy](?:HMS?|IMS?p)?")
_EPOCHS = {"epoch_seconds": (11, "s"), "epoch_millis": (14, "ms")}
_MICROSECONDS = pa.duration("us")


def date_forms(examples: Sequence[str], target: t.DataType, spelling: Spelling) -> Iterator[Form]:
    given, zone = spelling.file.date_format, spelling.file.time_zone
    for example in examples:
        if given in _EPOCHS:
            form = _epoch_form(given, target)
        elif given:
            layout = given.removesuffix(".%f")
            rest = example[example.rfind(".") :] if layout != given else ""
            form = _form(layout, rest[:1], max(len(rest) - 1, 0), "", None, target, zone)
            form = form if layout == given or re.fullmatch(r"\.[0-9]{1,6}", rest) else None
        else:
            form = _form_like(example, target, spelling)
        if form:
            yield form


def _form_like(example: str, target: t.DataType, spelling: Spelling) -> Form | None:
    found = dates.matched(example)
    if not found or found.string != example.lower() or not example.isascii() or len(found["y"]) < 4:
        return None
    parts = found.groupdict("")
    directives = {"y": "%Y", "m": "%m", "d": "%d", "H": "%I" if parts["half"] else "%H", "M": "%M", "S": "%S"}
    directives["name"] = "%b" if len(parts.get("name", "")) == 3 else "%B"
    if "first" in parts:
        order = spelling.order() or ("dmy" if parts["gap"] == "." else None)
        if order not in ("dmy", "mdy"):
            return None
        directives["first"], directives["second"] = f"%{order[0]}", f"%{order[1]}"
    spans = [(*found.span(name), directive) for name, directive in directives.items() if parts.get(name)]
    if parts["half"]:
        if parts["f"] or example[found.end("half")] == ".":
            return None
        spans.append((found.start("half"), found.end("half") + 1, "%p"))
    layout, at = "", 0
    for start, end, directive in sorted(spans):
        layout, at = layout + example[at:start] + directive, end
    mark, digits = example[at : at + bool(parts["f"])], len(parts["f"])
    if digits > 6 or int(parts["oh"] or 0) > 23:
        return None
    ending = example[at + len(mark) + digits :]
    return _form(layout, mark, digits, ending, dates.offset(parts), target, spelling.file.time_zone)


@lru_cache(maxsize=256)
def _form(
    layout: str, mark: str, digits: int, ending: str, offset: dt.tzinfo | None, target: t.DataType, zone: str | None
) -> Form | None:
    """After the `layout` come a `mark` with the `digits` of a fraction, and an `ending` that gives the `offset`."""
    tokens = re.findall("(?s)%.?|[^%]+", layout)
    letters = "".join(sorted((token[-1] for token in tokens if token[0] == "%"), key="dmbBYyHIMSp".find))
    if not _DIRECTIVES.fullmatch(letters) or layout != layout.strip() or re.search(r'[\d"\r\n\0]', layout):
        return None
    is_zoned = isinstance(target, t.Datetime) and bool(target.zone)
    if (is_zoned and not (offset or zone)) or (offset and not is_zoned) or (target is t.Date and letters[3:] + mark):
        return None
    # Numbers that touch need all their digits.
    zero = "0" if re.search("%[dmYyHIMS]%[dmYyHIMS]", layout) else "0?"

    def spelled(tokens: list[str], meanings: dict[str, str]) -> str:
        return "".join(meanings[token].replace("~", zero) if token[0] == "%" else re.escape(token) for token in tokens)

    cut = max(at for at, token in enumerate(tokens) if token[0] == "%" and token not in _CLOCK) + 1
    days = [spelled(tokens[:cut], _meanings(day, months, _YEAR, r"\d\d")) for day, months in _DAYS]
    days.append(spelled(tokens[:cut], _meanings("29", (2,), LEAP_YEAR, _SHORT_LEAP_YEAR)))
    fraction = rf"{re.escape(mark)}\d{{{digits}}}" if digits else ""
    pattern = f"(?:{'|'.join(days)}){spelled(tokens[cut:], _CLOCK)}{fraction}{re.escape(ending)}"
    return Form(pattern, partial(_read, layout, digits, len(ending), offset or (zone if is_zoned else None), target))


def _meanings(day: str, months: Sequence[int], year: str, short_year: str) -> dict[str, str]:
    def names(size: int) -> str:
        words = (dates.MONTH_NAMES[month - 1][:size] for month in months)
        return f"(?:{'|'.join(f'{word}|{word.title()}|{word.upper()}' for word in words)})"

    numbers = f"(?:~[{''.join(str(n) for n in months if n < 10)}]{''.join(f'|{n}' for n in months if n > 9)})"
    return _CLOCK | {"%d": day, "%m": numbers, "%b": names(3), "%B": names(9), "%Y": year, "%y": short_year}


def _read(
    layout: str, digits: int, ending: int, zone: dt.tzinfo | str | None, target: t.DataType, texts: pa.Array
) -> pa.Array:
    if ending:
        texts = pc.utf8_slice_codeunits(texts, 0, -ending)
    whole = pc.utf8_slice_codeunits(texts, 0, -digits - 1) if digits else texts
    # Few dates are distinct. A platform's `strptime` may not know a name, and then the cell is left unread.
    coded = whole.dictionary_encode() if target is t.Date else None
    moments = pc.strptime(coded.dictionary if coded is not None else whole, layout, "us", error_is_null=True)
    if digits:
        fractions = pc.multiply(pc.utf8_slice_codeunits(texts, -digits).cast(pa.int64()), 10 ** (6 - digits))
        moments = pc.add(moments, fractions.cast(_MICROSECONDS))
    if isinstance(zone, str):
        moments = pc.subtract(moments, _offsets(moments, zone_info(zone)))
    elif zone:
        moments = pc.subtract(moments, pa.scalar(zone.utcoffset(None), _MICROSECONDS))
    values = moments.cast(to_arrow_type(target))
    return values if coded is None else values.take(coded.indices)


def _offsets(moments: pa.Array, zone: dt.tzinfo) -> pa.Array:
    """By Python's rules for the zone, as Arrow's may differ. They are null on a day when the clocks change."""
    days = moments.cast(pa.date32()).dictionary_encode()
    ends = (
        [zone.utcoffset(dt.datetime.combine(day, time)) for time in (dt.time.min, dt.time.max)]
        for day in days.dictionary.to_pylist()
    )
    return pa.array([first if first == last else None for first, last in ends], _MICROSECONDS).take(days.indices)


@lru_cache
def _epoch_form(name: str, target: t.DataType) -> Form | None:
    if not (isinstance(target, t.Datetime) and target.zone):
        return None
    digits, unit = _EPOCHS[name]
    arrow = to_arrow_type(target)
    return Form(rf"\d{{1,{digits}}}", lambda texts: texts.cast(pa.int64()).cast(pa.timestamp(unit, "UTC")).cast(arrow))
