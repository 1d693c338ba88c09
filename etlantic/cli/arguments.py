"""The arguments that several commands take."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, TypeAlias

Subparsers: TypeAlias = "argparse._SubParsersAction[Any]"


def add_command(
    subparsers: Subparsers, name: str, handler: Callable[[argparse.Namespace], int | None], summary: str, example: str
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subparsers.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  etlantic {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(handler=handler)
    return parser


def add_target(parser: argparse.ArgumentParser, name: str = "target") -> None:
    parser.add_argument(name, metavar=name.upper(), help="file.py:name, module:name or plan.json")


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", default="duckdb", help="duckdb (the default), polars, spark or a plugin's name")


def add_timezone(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timezone", default="UTC", metavar="ZONE", help="the run's time zone (default: UTC)")
