from __future__ import annotations

from argparse import ArgumentParser, Namespace
from importlib import import_module

from etlantic.cli.arguments import Subparsers, add_command

_STATE = "a SQLite file or postgresql://... (default: $ETLANTIC_STATE, or else .etlantic/playbooks.sqlite)"


def add_parser(subparsers: Subparsers) -> None:
    summary = "run, check and watch durable workflows written in YAML"
    group = subparsers.add_parser("playbook", help=summary, description=f"{summary.capitalize()}.")
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, example: str, takes: str = "") -> ArgumentParser:
        def handler(arguments: Namespace) -> int | None:
            status: int | None = getattr(import_module("etlantic.cli.playbook.handlers"), f"{name}_command")(arguments)
            return status

        parser = add_command(commands, name, handler, summary, example)
        parser.epilog = f"example:\n  etlantic playbook {name} {example}"
        if "file" in takes:
            parser.add_argument("file", metavar="FILE", help="the playbook", nargs="?" if "file?" in takes else None)
        if "id" in takes:
            parser.add_argument("id", metavar="ID", help="the run")
        if "set" in takes:
            parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a workload's value")
        if "state" in takes:
            parser.add_argument("--state", metavar="URL", help=_STATE)
        if "json" in takes:
            parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    parser = command("run", "run a playbook, or resume a run", "daily.yaml --id monday", "file set state json")
    parser.add_argument("--id", help="names the run; one that has not ended is resumed")
    parser.add_argument("--detach", action="store_true", help="leave the run to the workers, and print its id")
    command("check", "find a playbook's problems, without running it", "daily.yaml", "file json")
    parser = command("graph", "draw a playbook's steps and arcs", "daily.yaml --format svg", "file")
    parser.add_argument("--format", choices=("text", "mermaid", "dot", "svg"), default="text")
    parser = command("list", "list the latest runs", "--last 10", "state json")
    parser.add_argument("--last", type=int, default=50, metavar="N", help="how many (default: 50)")
    parser = command("status", "show a run and its steps", "monday --html monday.html", "id state json")
    parser.add_argument("--html", nargs="?", const="-", metavar="FILE", help="write one page, to FILE or the output")
    parser = command("events", "print a run's event log", "monday --follow", "id state json")
    parser.add_argument("--follow", action="store_true", help="go on until the run ends; JSON is then a line each")
    command("cancel", "stop a run", "monday", "id state")
    parser = command("signal", "give a run what it awaits", """monday approval '{"by": "ana"}'""", "id state")
    parser.add_argument("name", metavar="NAME", help="the signal")
    parser.add_argument("value", metavar="DATA", nargs="?", help="JSON, or else text")
    parser.add_argument("--data", help="the same as DATA")
    command("worker", "execute runs and schedules until stopped", "--state postgresql://host/db", "state")
    summary = "have the workers run a playbook by the clock; without FILE, list the schedules"
    parser = command("schedule", summary, "daily.yaml --cron '30 6 * * *'", "file? set state json")
    parser.add_argument("--cron", help="five fields, or six with seconds first (default: the playbook's `schedule`)")
    parser.add_argument("--timezone", metavar="ZONE", help="the zone of its times (default: UTC)")
    parser.add_argument("--name", help="default: the playbook's")
    parser.add_argument("--catch-up", action="store_true", help="make up for times that pass while no worker runs")
    parser.add_argument("--remove", metavar="NAME", help="remove a schedule")
