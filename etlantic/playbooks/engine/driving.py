"""Executes one run, or serves all as a worker. Where this process's DBOS is taken, a helper process does it."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.host import QUEUE_PREFIX, Host, claim_dbos, open_queue
from etlantic.playbooks.engine.journal import Pauses
from etlantic.playbooks.engine.state import State
from etlantic.playbooks.engine.workflows import WORKFLOWS, enqueue


def execute(state: State, id: str, given: dict[str, Any] | None, watch: Callable[[], None]) -> None:
    """Until the run ends. One that exists is resumed, or followed while another process has it."""
    with _executing(state, id) as (host, check_helper):
        if given and host:
            host.begin(given)
        elif given:
            enqueue(state, id, given)
        pauses = Pauses(host.progressed if host else threading.Event())
        while not state.ended([id]):
            watch()
            check_helper()
            pauses.take()
        state.ask(lambda client: client.delete_queue(QUEUE_PREFIX + id))
        watch()


def serve(state: State, stop: threading.Event) -> None:
    with _executing(state, None) as (_, check_helper):
        while not stop.wait(1):
            check_helper()


@contextlib.contextmanager
def _executing(state: State, run: str | None) -> Iterator[tuple[Host | None, Callable[[], None]]]:
    if run:
        # Before DBOS is launched, which otherwise takes a second to find it.
        open_queue(state, QUEUE_PREFIX + run)
    with claim_dbos() as is_ours:
        if is_ours:
            with Host(state, WORKFLOWS, run) as host:
                yield host, lambda: None
            return
    command = [sys.executable, "-c", f"from {__name__} import help_parent; help_parent()"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBOS_")}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, text=True) as helper:
        # Not as an argument, where other users would see the password.
        print(json.dumps([state.url, run]), file=helper.stdin, flush=True)

        def check() -> None:
            if (code := helper.poll()) is not None:
                message = f"The process that ran the tasks ended with the code {code}. Run again to resume."
                raise EtlanticError(Code.BAD_RUN, message)

        yield None, check


def help_parent() -> None:
    """Until the parent closes this process's input, or dies."""
    with open(os.dup(0)) as orders, open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
        url, run = json.loads(orders.readline())
        with State(url, create=False) as state, Host(state, WORKFLOWS, run), contextlib.suppress(KeyboardInterrupt):
            orders.read()
