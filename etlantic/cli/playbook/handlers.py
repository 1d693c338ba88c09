"""A function for each command."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import shlex
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs

from etlantic import playbooks
from etlantic.cli.interrupts import interruptible
from etlantic.cli.playbook import showing
from etlantic.cli.playbook.workloads import keys_of, workload_of
from etlantic.cli.tables import print_table
from etlantic.cli.text import visible
from etlantic.errors import Code, EtlanticError

if TYPE_CHECKING:
    from etlantic.playbooks.language.model import Playbook


def run_command(arguments: Namespace) -> int:
    try:
        with _importing():
            playbook, run = _loaded(arguments), playbooks.run
    except EtlanticError as refusal:
        if arguments.json:
            error = {"code": refusal.code, "kind": "check", "message": refusal.message}
            _print_json({"id": arguments.id, "status": "failed", "error": error, "ctx": {}, "steps": {}})
        raise
    workload = workload_of(arguments.set, playbook)
    if arguments.detach:
        id = playbooks.submit(playbook, workload, id=arguments.id, state=arguments.state)
        print(json.dumps({"id": id}) if arguments.json else id)
        return 0
    from etlantic.playbooks.runs import checked_id

    id = checked_id(arguments.id)
    if arguments.id:
        _note_changes(playbook, id, arguments.state)
    elif not (arguments.json or sys.stderr.isatty()):
        # After a crash, this is all that says what to resume.
        print(f"run {id}", file=sys.stderr)
    try:
        with interruptible(), _output_kept_clear(arguments.json), showing.live(playbook, id) as on_event:
            ended = run(playbook, workload, id=id, state=arguments.state, on_event=on_event)
    except KeyboardInterrupt:
        print(f"To resume, run the command again with --id {shlex.quote(id)}", file=sys.stderr)
        raise
    _print_json(ended) if arguments.json else showing.print_run(ended)
    return int(ended.status != "done")


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """Modules live as long as the process. Searching them for garbage would be a fifth of a short command's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _loaded(arguments: Namespace) -> Playbook:
    # Checking imports the Python files that tasks name, and those may print.
    with contextlib.redirect_stdout(sys.stderr):
        return playbooks.load(arguments.file, keys_of(getattr(arguments, "set", ())))


def _note_changes(playbook: Playbook, id: str, state: str | None) -> None:
    with contextlib.suppress(EtlanticError):
        if playbooks.playbook_of(id, state=state).document["content"] != playbook.document["content"]:
            print("note: the file has changed, but a run keeps the playbook that it began with", file=sys.stderr)


@contextlib.contextmanager
def _output_kept_clear(is_wanted: bool) -> Iterator[None]:
    """What tasks and their subprocesses print goes to standard error, so that the output is JSON alone."""
    if not is_wanted:
        yield
        return
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def check_command(arguments: Namespace) -> int:
    with contextlib.redirect_stdout(sys.stderr):
        problems = playbooks.check(arguments.file)
    if arguments.json:
        found = [{key: getattr(each, key) for key in ("file", "line", "code", "message")} for each in problems]
        _print_json({"ok": not problems, "problems": found})
    else:
        lines = [f"{each.file}:{each.line}: {each.code}: {each.message}" for each in problems]
        print("\n".join(map(visible, lines or [f"{arguments.file}: ok"])))
    return int(bool(problems))


def graph_command(arguments: Namespace) -> None:
    print(playbooks.graph(_loaded(arguments), arguments.format), end="")


def list_command(arguments: Namespace) -> None:
    runs = playbooks.list_runs(state=arguments.state, last=arguments.last)
    if arguments.json:
        _print_json([attrs.asdict(run, filter=attrs.filters.exclude("ctx", "steps")) for run in runs])
        return
    rows = [
        [
            visible(run.id),
            visible(run.playbook),
            run.status,
            showing.moment(run.started),
            showing.took(run.started, run.ended),
        ]
        for run in runs
    ]
    print_table(["id", "playbook", "status", "started (UTC)", "took"], rows, ["took"])


def status_command(arguments: Namespace) -> None:
    run = playbooks.status(arguments.id, state=arguments.state)
    if arguments.html:
        from etlantic.io.files.options import File, os_errors
        from etlantic.io.files.writing.local import text_file

        state = arguments.state
        page = playbooks.page(playbooks.playbook_of(run.id, state=state), run, playbooks.events(run.id, state=state))
        if arguments.html == "-":
            print(page, end="")
            return
        with os_errors(arguments.html, "write"), text_file(File(arguments.html)) as save:
            save(page)
    _print_json(run) if arguments.json else showing.print_run(run)


def events_command(arguments: Namespace) -> None:
    if arguments.json and not arguments.follow:
        _print_json(playbooks.events(arguments.id, state=arguments.state))
        return
    for event in (playbooks.follow if arguments.follow else playbooks.events)(arguments.id, state=arguments.state):
        print(json.dumps(event) if arguments.json else showing.event_line(event), flush=arguments.follow)


def cancel_command(arguments: Namespace) -> None:
    playbooks.cancel(arguments.id, state=arguments.state)
    print(f"cancelled {arguments.id}")


def signal_command(arguments: Namespace) -> None:
    if arguments.value is not None and arguments.data is not None:
        raise EtlanticError(Code.BAD_ARGUMENT, "Give the signal's data once.")
    data = text = arguments.data if arguments.value is None else arguments.value
    try:
        data = text and json.loads(text)
    except (ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            raise EtlanticError(Code.BAD_ARGUMENT, "The signal's data begins as JSON, but is not JSON.") from None
    playbooks.signal(arguments.id, arguments.name, data, state=arguments.state)
    print(f"sent {arguments.name} to {arguments.id}")


def worker_command(arguments: Namespace) -> None:
    serve, stop, numbers = playbooks.worker, threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def begin_to_stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        os.write(2, b"stopping when the running tasks have ended; a second signal stops at once\n")
        threading.Thread(target=stop.set).start()

    for number in numbers:
        signal.signal(number, begin_to_stop)
    print("worker started; Ctrl-C stops it", file=sys.stderr)
    serve(state=arguments.state, stop=stop)


def schedule_command(arguments: Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("cron", "timezone", "name", "catch_up")}
    if arguments.file and arguments.remove:
        raise EtlanticError(Code.BAD_ARGUMENT, "Give a FILE to schedule, or --remove, but not both.")
    if arguments.file:
        playbook = _loaded(arguments)
        found = playbooks.schedule(playbook, workload_of(arguments.set, playbook), **options, state=arguments.state)
    elif arguments.set or any(options.values()):
        raise EtlanticError(Code.BAD_ARGUMENT, "Give the FILE of the playbook to schedule.")
    else:
        if arguments.remove:
            playbooks.unschedule(arguments.remove, state=arguments.state)
        found = playbooks.list_schedules(state=arguments.state)
    rows = [attrs.asdict(each) | {"next": each.next.isoformat()} for each in found]
    if arguments.json:
        _print_json(rows)
    else:
        print_table(list(attrs.fields_dict(playbooks.Scheduled)), [list(map(visible, row.values())) for row in rows])


def _print_json(value: Any) -> None:
    print(json.dumps(attrs.asdict(value, recurse=False) if attrs.has(type(value)) else value, indent=2))
