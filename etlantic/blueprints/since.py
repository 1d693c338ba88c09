"""Spells `last_value` as the API spells its own times, since it may read any other form in its own zone."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from etlantic.clock import zone_info
from etlantic.io.files.options import File
from etlantic.io.files.text.dates import COUNTS

_ISO = re.compile(r"\s*\d{4}-\d\d-\d\d([T ])[\d:.,]+ ?(\S*)\s*", re.I)


def form_of(values: Iterable[Any]) -> dict[str, Any] | None:
    """What the first ISO time among `values` has between its date and its clock, and whether it has an offset."""
    for found in filter(None, (_ISO.fullmatch(value) for value in values if isinstance(value, str))):
        return {"gap": found[1].upper(), "has_offset": bool(found[2])}
    return None


def spelled(value: Any, options: File, form: dict[str, Any] | None) -> Any:
    """What a format cannot hold is cut off, which asks for more rows and never for fewer."""
    if not isinstance(value, dt.date):
        return value
    zone = zone_info(options.time_zone) if options.time_zone else dt.UTC
    moment = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
    local = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    if options.date_format in COUNTS:
        start, unit = COUNTS[options.date_format]
        micros = ((local if start.tzinfo else local.replace(tzinfo=None)) - start) // dt.timedelta(microseconds=1)
        return micros // unit if start.tzinfo else Decimal(micros * 10**8 // unit).scaleb(-8)
    if options.date_format:
        return local.strftime(options.date_format)
    if not isinstance(value, dt.datetime):
        return value
    form = form or {"gap": "T", "has_offset": bool(value.tzinfo and not options.time_zone)}
    if form["has_offset"]:
        return local.astimezone(dt.UTC).isoformat(form["gap"]).replace("+00:00", "Z")
    return local.replace(tzinfo=None).isoformat(form["gap"])
