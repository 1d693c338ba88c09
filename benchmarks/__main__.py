"""Runs every benchmark and prints the ratios as Markdown: python -m benchmarks"""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import etlantic as et
from benchmarks import chart, data, overhead, peers
from benchmarks.contenders import JOBS, by_hand, same_result, through_etlantic

PARTS = ["jobs", "memory", "overhead", "peers"]


def fastest(functions, repeats):
    """The least wall time of each function, called in turn so that they share any disturbance."""
    best = [float("inf")] * len(functions)
    for _ in range(repeats):
        for position, function in enumerate(functions):
            started = time.perf_counter()
            function()
            best[position] = min(best[position], time.perf_counter() - started)
    return best


def ratio(ours, theirs, repeats):
    a, b = fastest([ours, theirs], repeats)
    return a / b


def job_ratios(engine, folder, jobs, repeats):
    ours, theirs = through_etlantic(engine, folder), by_hand(engine, folder)
    ratios = {}
    for job in jobs:
        # Hand-written Polars rounds each product to two places.
        if not same_result(ours(job), theirs(job), 1e-5 if engine == "polars" else 0):
            raise SystemExit(f"{job} on {engine} differs from the hand-written result")
        ratios[job] = ratio(partial(ours, job), partial(theirs, job), repeats)
        print(f"{engine} {job} {ratios[job]:.2f}", file=sys.stderr)
    return ratios


def peak_memory(side, engine, folder, job):
    """Of a process that runs only this job."""
    code = "import pathlib, benchmarks.contenders as c; "
    code += f"c.{side.__name__}({engine!r}, pathlib.Path({str(folder)!r}))({job!r})"
    # The child reports for itself: what the system tells its parent includes the parent's own size.
    code += "; print(next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1])"
    return int(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split()[-1])


def memory_ratios(engine, folder, jobs):
    return {
        job: peak_memory(through_etlantic, engine, folder, job) / peak_memory(by_hand, engine, folder, job)
        for job in jobs
    }


def overhead_ratios(engines):
    for engine in engines:
        if engine != "spark":
            assert overhead.ten_steps(engine).to_pylist() == overhead.one_query().to_pylist()
            yield (
                f"Ten steps on five rows, {engine}, over one DuckDB query",
                ratio(partial(overhead.ten_steps, engine), overhead.one_query, 200),
            )
        for adding, words in ((True, "adding columns"), (False, "overwriting one")):
            long, short = (partial(overhead.build_and_compile, engine, steps, adding) for steps in (1000, 100))
            yield f"1,000 steps over 100, {words}, {engine}", ratio(long, short, 15)
    if "spark" in engines:
        from pyspark.sql import SparkSession, functions

        numbers = SparkSession.active().range(5)
        for adding, words in ((True, "adding columns"), (False, "overwriting one")):

            def ours(adding=adding):
                return overhead.chain(et.frame(numbers), et.functions, 200, adding).toArrow()

            def theirs(adding=adding):
                return overhead.chain(numbers, functions, 200, adding).toArrow()

            assert same_result(ours(), theirs())
            yield f"Plain PySpark over ETLantic, 200 steps, {words}", ratio(theirs, ours, 5)
    yield (
        "`import etlantic` over `import polars`",
        ratio(partial(overhead.importing, "etlantic"), partial(overhead.importing, "polars"), 7),
    )


def peer_ratios(folder, repeats):
    hand, ratios = by_hand("duckdb", folder), {}
    for name, start in {
        "etlantic": partial(through_etlantic, "duckdb"),
        **{peer.__name__: peer for peer in peers.installed()},
    }.items():
        try:
            run = start(folder)
            assert all(same_result(run(job), hand(job), 1e-5) for job in peers.JOBS), "its result differs"
            ratios[name] = {job: ratio(partial(run, job), partial(hand, job), repeats) for job in peers.JOBS}
        except Exception as failure:
            print(f"{name} is left out: {type(failure).__name__}: {str(failure)[:200]}\n")
    return ratios


def print_table(title, columns):
    rows = {job: [column[job] for column in columns.values()] for job in next(iter(columns.values()))}
    rows["**Geometric mean**"] = [geometric_mean(column.values()) for column in columns.values()]
    rows["**Worst**"] = [max(column.values()) for column in columns.values()]
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    print(
        *(f"| {job} | {' | '.join(f'{value:.2f}' for value in values)} |" for job, values in rows.items()),
        "",
        sep="\n",
        flush=True,
    )


def main():
    def names(text):
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the TPC-H scale factor")
    parser.add_argument("--engines", type=names, default=["duckdb", "polars", "spark"])
    parser.add_argument("--jobs", type=names, default=list(JOBS))
    parser.add_argument("--parts", type=names, default=PARTS, help=f"some of {','.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each side; Spark gets four at most")
    parser.add_argument("--data", type=Path, default=Path(__file__).with_name("data"))
    parser.add_argument("--chart", type=Path, help="where to draw the jobs' ratios, as SVG or PNG")
    chosen = parser.parse_args()
    folder, engines = data.generate(chosen.data, chosen.scale), chosen.engines
    if "spark" in engines:
        os.environ.setdefault("PYSPARK_SUBMIT_ARGS", "--driver-memory 6g pyspark-shell")
        et.frame([{"start": True}], engine="spark")
    if "overhead" in chosen.parts:
        print(
            "| Overhead | Ratio |\n|---|--:|",
            *(f"| {work} | {value:.2f} |" for work, value in overhead_ratios(engines)),
            "",
            sep="\n",
            flush=True,
        )
    if "jobs" in chosen.parts:
        ratios = {
            engine: job_ratios(
                engine, folder, chosen.jobs, min(chosen.repeats, 4) if engine == "spark" else chosen.repeats
            )
            for engine in engines
        }
        print_table("Time", ratios)
        if chosen.chart:
            chart.draw(ratios, chosen.chart)
    if "memory" in chosen.parts and (embedded := [engine for engine in engines if engine != "spark"]):
        print_table("Peak memory", {engine: memory_ratios(engine, folder, chosen.jobs) for engine in embedded})
    if "peers" in chosen.parts:
        print_table("Time on DuckDB", peer_ratios(folder, chosen.repeats))


if __name__ == "__main__":
    main()
