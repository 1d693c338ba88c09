from __future__ import annotations

from argparse import Namespace

from etlantic.cli.arguments import Subparsers, add_command, add_engine


def add_parser(subparsers: Subparsers) -> None:
    summary = "run the conformance cases for everything that an engine claims"
    parser = add_command(subparsers, "conformance", _conformance, summary, "--engine polars --family strings")
    add_engine(parser)
    parser.add_argument("--family", action="append", help="only this family of cases; may be repeated")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the cases whose names contain TEXT")


def _conformance(arguments: Namespace) -> int:
    from etlantic.testing import run_conformance

    report = run_conformance(arguments.engine, families=arguments.family, matching=arguments.match)
    print(report)
    return 0 if report.ok else 1
