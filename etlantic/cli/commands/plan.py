from __future__ import annotations

import sys
from argparse import Namespace

from etlantic.cli.arguments import Subparsers, add_command, add_target
from etlantic.cli.targets import load_target


def add_parser(subparsers: Subparsers) -> None:
    add_target(add_command(subparsers, "plan", _plan, "print the plan as DTCS JSON", "job.py:normalize > plan.json"))


def _plan(arguments: Namespace) -> None:
    # JSON is UTF-8 whatever the terminal's encoding.
    sys.stdout.buffer.write(f"{load_target(arguments.target).to_json()}\n".encode())
