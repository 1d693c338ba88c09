"""What is wrong with a cron expression."""

from __future__ import annotations

from datetime import datetime

from croniter import croniter

_FIELDS = {
    "second": "0 to 59",
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day of the month": "1 to 31",
    "month": "1 to 12, or jan to dec",
    "day of the week": "0 to 7, or sun to sat",
}


def problem_with(cron: str) -> str | None:
    if croniter.is_valid(cron, second_at_beginning=True):
        try:
            croniter(cron, datetime.now(), second_at_beginning=True).get_next()
        except ValueError:
            return f"The time of {cron!r} never comes."
        return None
    if len(fields := cron.split()) not in (5, 6):
        return f"{cron!r} is no cron expression. One has five fields, as in '30 6 * * 1-5', or six, seconds first."
    for at, (field, name) in enumerate(zip(fields, list(_FIELDS)[-len(fields) :], strict=True)):
        alone = " ".join(field if other == at else "*" for other in range(len(fields)))
        if not croniter.is_valid(alone, second_at_beginning=True):
            return f"The {name} of `cron` cannot be {field!r}. It runs from {_FIELDS[name]}."
    return f"{cron!r} is no cron expression. Each day at 06:30 is '30 6 * * *'."
