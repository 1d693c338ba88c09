"""`noop`, and the tools whose work the interpreter does: `sleep`, `await` and `playbook`."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.shapes import ANY, DURATION, TEXT, is_template, seconds
from etlantic.playbooks.tool import Await, Context, Outcome, Problem, Sleep, SubPlaybook, Tool

_NO_MOMENT = "`until_time` is a date and a time with its offset, as in 2030-01-31T06:00:00Z."


class NoopTool(Tool):
    """Gives its `result`, or else its `args`."""

    options = {"result": ANY}
    takes_args = True

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        return Outcome(options.get("result", options["args"] or None))


class SleepTool(Tool):
    options = {"duration": DURATION, "seconds": DURATION, "until_time": TEXT}
    required = (tuple(options),)
    is_durable = True

    def run(self, options: Mapping[str, Any], context: Context) -> Sleep:
        if "until_time" not in options:
            return Sleep(seconds(options.get("duration", options.get("seconds"))))
        if (moment := _moment(options["until_time"])) is None:
            raise EtlanticError(Code.BAD_OPTION, _NO_MOMENT)
        return Sleep(until=moment)

    def check(self, options: Mapping[str, Any], folder: Path) -> Iterator[Problem]:
        if not is_template(text := options.get("until_time", "{{")) and _moment(text) is None:
            yield ("until_time",), _NO_MOMENT


def _moment(text: str) -> float | None:
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else None


class AwaitTool(Tool):
    options = {"signal": TEXT, "event": TEXT, "timeout": DURATION}
    is_durable = True

    def run(self, options: Mapping[str, Any], context: Context) -> Await:
        return Await(options.get("signal", options.get("event")), seconds(options.get("timeout", context.timeout)))


class PlaybookTool(Tool):
    options = {"path": TEXT}
    required = (("path",),)
    takes_args = True
    is_durable = True

    def run(self, options: Mapping[str, Any], context: Context) -> SubPlaybook:
        return SubPlaybook(context.folder / options["path"], options["args"])
