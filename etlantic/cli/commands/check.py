from __future__ import annotations

from argparse import Namespace

from etlantic.authoring.running import compile
from etlantic.cli.arguments import Subparsers, add_command, add_engine, add_target
from etlantic.cli.targets import load_target


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "check", _check, "validate a transformation without reading data", "job.py:normalize"
    )
    add_target(parser)
    add_engine(parser)


def _check(arguments: Namespace) -> None:
    plan = load_target(arguments.target)
    compile(plan, arguments.engine)
    print(f"ok: {plan.name} {plan.fingerprint}")
