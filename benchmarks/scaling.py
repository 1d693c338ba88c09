"""Time and peak memory of a Parquet-to-Parquet job, on some rows and on ten times as many.

    python benchmarks/scaling.py [--rows 10000000] [--engine duckdb polars]

Each run is a process of its own. Exits with 1 if time grows more than 12-fold or memory more than 1.5-fold.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import attrs

import etlantic as et
from etlantic import functions as F

LIMITS = {"seconds": 12.0, "cpu seconds": 12.0, "megabytes": 1.5}


@attrs.define
class Order:
    id: int
    quantity: int
    price: Annotated[Decimal, et.types.Decimal(12, 2)]
    status: str


@attrs.define
class Sale:
    id: int
    total: Annotated[Decimal, et.types.Decimal(33, 2)]
    status: str


@et.transformation
def sales(orders: et.Input[Order]) -> et.Output[Sale]:
    kept = orders.filter(orders.quantity > 10)
    return kept.select("id", (kept.price * kept.quantity).alias("total"), F.upper("status").alias("status"))


def generate(rows: str, path: str) -> None:
    import duckdb

    columns = "i id, i * 7 % 50 quantity, (hash(i) % 100000 / 100)::DECIMAL(12, 2) price, 'state ' || i % 9 status"
    duckdb.sql(f"SELECT {columns} FROM range({int(rows)}) t(i)").write_parquet(path)


def job(engine: str, source: str, target: str) -> None:
    et.compile(sales, engine)
    start = time.perf_counter()
    et.write(et.run(sales, {"orders": source}, engine=engine), {"result": target})
    print(json.dumps(time.perf_counter() - start))


def in_child(*arguments: object) -> dict[str, float]:
    with subprocess.Popen([sys.executable, __file__, "--child", *map(str, arguments)], stdout=subprocess.PIPE) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    # macOS counts bytes, and Linux kibibytes.
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "seconds": json.loads(printed or "0"),
        "cpu seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": peak / 1e6,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--engine", nargs="+", default=["duckdb", "polars"])
    parser.add_argument("--repeats", type=int, default=3, help="the best of these counts")
    arguments = parser.parse_args()
    sizes, within_limits = (arguments.rows, arguments.rows * 10), True
    with tempfile.TemporaryDirectory() as folder:
        for rows in sizes:
            in_child("generate", rows, Path(folder, f"{rows}.parquet"))
        for engine in arguments.engine:
            small, large = (
                [
                    in_child("job", engine, Path(folder, f"{rows}.parquet"), Path(folder, "out.parquet"))
                    for _ in range(arguments.repeats)
                ]
                for rows in sizes
            )
            for measure, limit in LIMITS.items():
                before, after = (min(run[measure] for run in runs) for runs in (small, large))
                within_limits &= after <= before * limit
                print(
                    f"{engine:8}{measure:12}{before:9.2f} ->{after:9.2f}{after / before:7.2f}x (limit {limit})",
                    flush=True,
                )
    return 0 if within_limits else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        {"generate": generate, "job": job}[sys.argv[2]](*sys.argv[3:])
    else:
        sys.exit(main())
