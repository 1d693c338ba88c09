"""Reads the durations and counts that blueprints are given."""

from __future__ import annotations

import datetime as dt
import math
import re

from etlantic.blueprints.failures import bad_blueprint

Duration = float | str | dt.timedelta
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SPELLED = re.compile(rf"(\d+(?:\.\d+)?)? ?({'|'.join(_SECONDS)})")


def seconds(given: Duration, option: str, *, may_be_zero: bool = True) -> float:
    amount: object = given
    if isinstance(given, dt.timedelta):
        amount = given.total_seconds()
    elif isinstance(given, str) and (found := _SPELLED.fullmatch(given.strip())):
        amount = float(found[1] or 1) * _SECONDS[found[2]]
    if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 <= amount < math.inf:
        raise bad_blueprint(f"{option} is a number of seconds, a timedelta, or text such as '500ms', '30s' or '5m'.")
    if not (amount or may_be_zero):
        raise bad_blueprint(f"{option} must be longer than zero.")
    return float(amount)


def count(given: object, option: str, least: int = 0) -> int:
    if type(given) is not int or given < least:
        raise bad_blueprint(f"{option} is a whole number, {least} or more.")
    return given
