"""Reads what a push's functions return. Whatever does not say that a row arrived leaves it queued."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

import httpx

from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.hiding import hidden
from etlantic.stores.outbox.pushing import Status

_LOG = logging.getLogger("etlantic.blueprints")
_WORDS = ("ok", "warn", "error", "reject")
_LONGEST_REASON = 4000


def statuses_in(returned: Any, ids: list[str]) -> dict[str, Status]:
    if not isinstance(returned, Mapping):
        raise bad_blueprint(
            f"It gave a {type(returned).__name__}, not a dict from each row's _id to its status. "
            "A push that returns nothing needs batch_mode='atomic'."
        )
    statuses = {name: _status(returned.get(name)) for name in ids}
    for reason in dict.fromkeys(status.reason for status in statuses.values() if status.word == "warn"):
        _LOG.warning("A change was pushed with a warning: %s", reason)
    return statuses


def atomic_statuses(returned: Any, ids: list[str]) -> dict[str, Status]:
    if returned is None or returned is True or (isinstance(returned, httpx.Response) and returned.is_success):
        return all_ok(ids)
    if isinstance(returned, Mapping) and any(name in returned for name in ids):
        return statuses_in(returned, ids)
    raise bad_blueprint(
        f"It gave {'False' if returned is False else f'a {type(returned).__name__}'}, which may say that rows failed. "
        "An atomic push returns nothing, or raises. For a status for each _id, use batch_mode='sync'."
    )


def polled(returned: Any, ids: list[str]) -> dict[str, Status] | None:
    """None while the job is not done."""
    if returned is None:
        return None
    # A misspelled `per_row` must not pass for a job without errors.
    if not (
        isinstance(returned, Mapping) and type(returned.get("done")) is bool and {*returned} <= {"done", "per_row"}
    ):
        raise bad_blueprint('It must give {"done": True or False}, and may add "per_row" with a status for each _id.')
    if not returned["done"]:
        return None
    return all_ok(ids) if returned.get("per_row") is None else statuses_in(returned["per_row"], ids)


def all_ok(ids: list[str]) -> dict[str, Status]:
    return dict.fromkeys(ids, Status("ok"))


def storable(reason: str) -> str:
    """Without credentials, and without the characters that some store cannot hold."""
    return hidden(reason)[:_LONGEST_REASON].replace("\0", "\\0").encode(errors="backslashreplace").decode()


def _status(text: Any) -> Status:
    if text is None:
        return Status("error", "The push gave no status for this _id.")
    word, _, reason = str(text).partition(":")
    if (word := word.strip()) not in _WORDS:
        return Status("error", storable(f"The status starts with none of {', '.join(_WORDS)}: {text}"))
    return Status(word, storable(reason.strip()) if reason else None)
