from __future__ import annotations

import json
import sys
from argparse import Namespace

from etlantic.cli.arguments import Subparsers, add_command, add_target
from etlantic.cli.targets import load_target


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "plan", _plan, "print the plan as DTCS JSON", "job.py:normalize > plan.json")
    add_target(parser)
    parser.add_argument("--contract", action="store_true", help="print only its ports, as a DTCS contract")


def _plan(arguments: Namespace) -> None:
    plan = load_target(arguments.target)
    text = json.dumps(plan.to_contract(), indent=2, ensure_ascii=False) if arguments.contract else plan.to_json()
    # JSON is UTF-8 whatever the terminal's encoding.
    sys.stdout.buffer.write(f"{text}\n".encode())
