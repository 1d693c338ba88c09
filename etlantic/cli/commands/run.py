from __future__ import annotations

from argparse import Namespace

from etlantic.authoring.running import run
from etlantic.cli.arguments import Subparsers, add_command, add_engine, add_target, add_timezone
from etlantic.cli.targets import load_target


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "run", _run, "run a transformation on files", "job.py:normalize --input customers=in.csv"
    )
    add_target(parser)
    parser.add_argument("--input", action="append", default=[], metavar="NAME=PATH", help="an input's file")
    add_engine(parser)
    add_timezone(parser)


def _run(arguments: Namespace) -> None:
    inputs = dict(pair.split("=", 1) for pair in arguments.input)
    for name, frame in run(load_target(arguments.target), inputs, engine=arguments.engine).items():
        print(name)
        frame.show()
