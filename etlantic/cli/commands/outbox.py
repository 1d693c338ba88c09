from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from etlantic.cli.arguments import Subparsers, add_command
from etlantic.cli.interrupts import interruptible
from etlantic.cli.progress import Progress
from etlantic.cli.tables import print_table
from etlantic.cli.targets import load_object
from etlantic.cli.text import visible
from etlantic.errors import Code, EtlanticError

if TYPE_CHECKING:
    from etlantic.stores.outbox.entries import Entry
    from etlantic.stores.outbox.outbox import Outbox


def add_parser(subparsers: Subparsers) -> None:
    summary = "list, drain and requeue the changes that wait to be pushed"
    parser = add_command(subparsers, "outbox", _list, summary, "list warehouse.duckdb orders --state rejected")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, handler: Callable[[Namespace], int | None], purpose: str) -> ArgumentParser:
        action = actions.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        action.set_defaults(handler=handler)
        action.add_argument("store", metavar="STORE", help="a DuckDB file, delta:FOLDER or postgresql://...")
        action.add_argument("table", metavar="TABLE", nargs="?" if handler is _list else None, help="the table's name")
        return action

    listing = add("list", _list, "count the changes of each table, or list those of one")
    listing.add_argument("--state", help="only those that are queued, submitted, rejected or superseded")
    listing.add_argument("--first", type=int, metavar="N", help="how many (default: 50, or all with --json)")
    listing.add_argument("--json", action="store_true", help="print JSON, with each change's row")
    drain = add("drain", _drain, "send the queued changes; the exit code is 1 if some stay queued")
    drain.add_argument("--push", required=True, metavar="TARGET", help="file.py:name or module:name")
    requeue = add("requeue", _requeue, "queue the rejected changes again")
    requeue.add_argument("--jobs", action="store_true", help="also give up the jobs that have not ended")
    for action in (requeue, add("discard", _discard, "delete the rejected and superseded changes")):
        action.add_argument("--id", action="append", metavar="ID", help="only this change; it may be repeated")
    add("remove", _remove, "delete the outbox with all its changes, and keep no more")


def _outbox(arguments: Namespace) -> Outbox:
    from etlantic.stores.outbox.outbox import Outbox
    from etlantic.stores.table import Table

    return Outbox(Table(arguments.table, store=arguments.store))


def _list(arguments: Namespace) -> None:
    (_list_tables if arguments.table is None else _list_changes)(arguments)


def _list_changes(arguments: Namespace) -> None:
    if arguments.first is not None and arguments.first < 1:
        raise EtlanticError(Code.BAD_ARGUMENT, "--first is 1 or more.")
    entries = _outbox(arguments)._entries(arguments.state)
    if arguments.json:
        print("[", end="")
        for number, entry in enumerate(islice(entries, arguments.first)):
            print("," if number else "", _as_json(entry), sep="\n", end="")
        print("\n]")
        return
    lines = [
        [e.id, e.change, visible(e.key), e.state, f"{e.attempts:,}", visible(e.reason or "")]
        for e in islice(entries, arguments.first or 50)
    ]
    print_table(["id", "change", "key", "state", "attempts", "reason"], lines, ["attempts"])
    if next(entries, None):
        print("There are more. Pass --first N, or --json for all.", file=sys.stderr)


def _as_json(entry: Entry) -> str:
    """The rows stay as they are stored, so that no decimal passes through a float."""
    own = {name: json.dumps(getattr(entry, name)) for name in ("id", "change", "state", "attempts", "reason")}
    members = own | {"key": entry.key, "row": entry.row, "before": entry.before or "null"}
    return "{" + ", ".join(f'"{name}": {text}' for name, text in members.items()) + "}"


def _list_tables(arguments: Namespace) -> None:
    from etlantic.stores.outbox.entries import STATES
    from etlantic.stores.outbox.outbox import outboxes_in

    if arguments.state or arguments.first is not None:
        raise EtlanticError(Code.BAD_ARGUMENT, "--state and --first choose among the changes of one table. Name it.")
    queues = outboxes_in(arguments.store)
    if arguments.json:
        tables = [{"table": q.identity, "push": q.push, **{state: q.counts[state] for state in STATES}} for q in queues]
        print(json.dumps(tables, indent=2))
    else:
        lines = [[visible(q.identity), visible(q.push), *(f"{q.counts[state]:,}" for state in STATES)] for q in queues]
        print_table(["table", "push", *STATES], lines, STATES)


def _drain(arguments: Namespace) -> int:
    push = load_object(arguments.push)
    with interruptible(), Progress(True):
        drained = _outbox(arguments).drain(push)  # type: ignore[arg-type]
    print(f"{drained.pushed:,} pushed, {drained.queued:,} queued, {drained.rejected:,} rejected")
    for warning in drained.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return int(drained.queued > 0)


def _requeue(arguments: Namespace) -> None:
    outbox = _outbox(arguments)
    print(f"{outbox.requeue(arguments.id, jobs=arguments.jobs):,} requeued")
    if not arguments.id and (count := outbox.counts()["superseded"]):
        print(f"{count:,} superseded, and not requeued: a later change of the same key was delivered")


def _discard(arguments: Namespace) -> None:
    print(f"{_outbox(arguments).discard(arguments.id):,} discarded")


def _remove(arguments: Namespace) -> None:
    print(f"The outbox is removed, and {_outbox(arguments).remove():,} changes with it.")
