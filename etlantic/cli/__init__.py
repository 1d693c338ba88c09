"""The `etlantic` command. Each command's module has `add_parser(subparsers)`, which sets a `handler`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import etlantic
from etlantic.errors import EtlanticError

_COMMANDS = (
    *("check", "conformance", "diff", "engines", "explain", "history"),
    *("lineage", "outbox", "plan", "playbook", "run", "submit"),
)
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="etlantic",
        description="Check, inspect and run transformations on DuckDB, Polars or Spark.",
        epilog="A TARGET is file.py:name, module:name or plan.json. "
        "Exit codes: 0 success, 1 a coded error or a failed check, 2 wrong usage or no comparison.",
    )
    parser.add_argument("--version", action="version", version=f"etlantic {etlantic.__version__}")
    parser.set_defaults(status_of_failure=1)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    argv = sys.argv[1:] if argv is None else argv
    # A command does not wait for the imports of the others.
    for command in argv[:1] if argv and argv[0] in _COMMANDS else _COMMANDS:
        import_module(f"etlantic.cli.commands.{command}").add_parser(subparsers)
    arguments = parser.parse_args(argv)
    try:
        status = arguments.handler(arguments) or 0
        sys.stdout.flush()
    except EtlanticError as error:
        if os.environ.get("ETLANTIC_DEBUG"):
            raise
        print(f"error: {error}", file=sys.stderr)
        return int(arguments.status_of_failure)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it closes stdout.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
