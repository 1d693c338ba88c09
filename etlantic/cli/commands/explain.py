from __future__ import annotations

from argparse import Namespace

from etlantic.authoring.running import compile
from etlantic.cli.arguments import Subparsers, add_command, add_engine, add_target, add_timezone
from etlantic.cli.targets import load_target


def add_parser(subparsers: Subparsers) -> None:
    summary = "print the SQL or engine plan, without reading data"
    parser = add_command(subparsers, "explain", _explain, summary, "job.py:normalize --engine spark")
    add_target(parser)
    add_engine(parser)
    add_timezone(parser)


def _explain(arguments: Namespace) -> None:
    print(compile(load_target(arguments.target), arguments.engine, timezone=arguments.timezone).explain())
