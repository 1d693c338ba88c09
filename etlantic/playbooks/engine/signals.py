"""What `signal` sends and `await` takes.

DBOS delivers a message to one workflow, but a signal may come before the branch or iteration that will take it exists.
"""

from __future__ import annotations

import json
import time
from typing import Any

from etlantic.playbooks.engine.state import State

_OLDEST = "SELECT min(sent) FROM {}etlantic_signals WHERE run = :run AND name = :name AND taken_by IS NULL"


def send(state: State, run: str, name: str, data: Any) -> None:
    statement = (
        "INSERT INTO {}etlantic_signals VALUES (:run, :name, :sent, :data, NULL) ON CONFLICT DO NOTHING RETURNING 1"
    )
    while not state.execute(statement, run=run, name=name, sent=time.time_ns() // 1000, data=json.dumps(data)):
        pass


def take(state: State, run: str, name: str, taker: str, deadline: float | None) -> list[Any]:
    """The oldest signal that came in time, in a list, or nothing. A taker that asks again gets the same one."""
    rows = state.execute("SELECT data FROM {}etlantic_signals WHERE taken_by = :taker", taker=taker)
    while not rows and (sent := state.execute(_OLDEST, run=run, name=name)[0][0]) is not None:
        if deadline is not None and sent > deadline * 1e6:
            break
        rows = state.execute(
            "UPDATE {}etlantic_signals SET taken_by = :taker "
            "WHERE run = :run AND name = :name AND sent = :sent AND taken_by IS NULL RETURNING data",
            run=run,
            name=name,
            sent=sent,
            taker=taker,
        )
    return [json.loads(row[0]) for row in rows]
