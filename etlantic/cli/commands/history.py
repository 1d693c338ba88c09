from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

from etlantic.cli.arguments import Subparsers, add_command
from etlantic.cli.tables import print_table
from etlantic.cli.text import visible
from etlantic.errors import Code, EtlanticError

_COUNTS = ("rows", "inserted", "updated", "deleted")


def add_parser(subparsers: Subparsers) -> None:
    summary = "list the runs that have loaded a store's tables, with their counts and checks"
    parser = add_command(subparsers, "history", _history, summary, "warehouse.duckdb orders")
    parser.add_argument("store", metavar="STORE", help="a DuckDB file, delta:FOLDER or postgresql://...")
    parser.add_argument("table", metavar="TABLE", nargs="?", help="only this table's runs")
    parser.add_argument("--last", type=int, default=50, metavar="N", help="how many of the latest (default: 50)")
    parser.add_argument("--json", action="store_true", help="print all that is recorded, as JSON")


def _history(arguments: Namespace) -> None:
    from etlantic.stores.history import past_runs

    if arguments.last < 1:
        raise EtlanticError(Code.BAD_ARGUMENT, "--last is 1 or more.")
    runs = past_runs(arguments.store, arguments.table)[-arguments.last :]
    if arguments.json:
        print(json.dumps([run | {"started": run["started"].isoformat()} for run in runs], indent=2))
        return
    print_table(["started (UTC)", "table", "run", *_COUNTS, "checks"], list(map(_cells, runs)), _COUNTS)


def _cells(run: dict[str, Any]) -> list[str]:
    others = [
        f"{check['name']} {check['outcome']} {check['offending_rows']:,}"
        for check in run["checks"]
        if check["outcome"] != "passed"
    ]
    passed = len(run["checks"]) - len(others)
    checks = ", ".join([*([f"{passed} passed"] if passed else []), *others])
    counts = (f"{run[name]:,}" for name in _COUNTS)
    return [
        f"{run['started']:%Y-%m-%d %H:%M:%S}",
        visible(run["table_name"]),
        run["run_type"],
        *counts,
        visible(checks),
    ]
