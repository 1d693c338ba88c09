"""Everyday jobs over each engine's plain code: `python -m benchmarks.everyday [time] [growth] [--jobs ...]`.

Times are processor times, and the least of some rounds that take turns. The results are compared first.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from benchmarks.everyday import JOBS, growing
from benchmarks.measures import apart, least_seconds


def prepared(name, data, scale):
    size = max(1, round(JOBS[name].size * scale))
    job = JOBS[name](data / f"{name}-{size}", size)
    if not (ready := data / f"{name}-{size}.ready").exists():
        job.folder.mkdir(parents=True, exist_ok=True)
        job.prepare()
        ready.touch()
    return job


def time(name, engine, data, scale, rounds):
    job = prepared(name, data, scale)
    job.load()
    sides = partial(job.ours, engine), getattr(job, engine)
    job.require_same(*(side() for side in sides))
    ours, plain = least_seconds(sides, rounds)
    return {"plain, s": plain, "over that": ours / plain}


def growth(name, engine, data, scale, rounds):
    jobs = [prepared(name, data, scale * times) for times in (1, 10)]
    places = [(str(job.folder), job.size) for job in jobs]
    ours, plain = (apart(growing.growth_and_peak, name, places, engine, side) for side in (True, False))
    return {"time at ten times the size": ours[0], "plain code's": plain[0], "memory over plain": ours[1] / plain[1]}


def print_table(measure, names, engines):
    rows = []
    for name in names:
        row = {f"{engine}: {title}": value for engine in engines for title, value in measure(name, engine).items()}
        if not rows:
            print(f"| Job | {' | '.join(row)} |\n|---|{'--:|' * len(row)}")
        rows.append(list(row.values()))
        print(f"| {JOBS[name].__doc__} | {' | '.join(f'{value:.2f}' for value in rows[-1])} |", flush=True)
    for title, summary in (("Geometric mean", geometric_mean), ("Worst", max)):
        print(f"| **{title}** | {' | '.join(f'{summary(column):.2f}' for column in zip(*rows, strict=True))} |")
    print()


def main():
    def names(text):
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=["time", "growth"])
    parser.add_argument("--jobs", type=names, default=list(JOBS), help=f"some of {', '.join(JOBS)}")
    parser.add_argument("--engines", type=names, default=["duckdb", "polars"])
    parser.add_argument("--scale", type=float, default=1, help="a factor for each job's size")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data", type=Path, help="a folder that keeps the inputs for later runs")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in chosen.parts:
            measure = {"time": time, "growth": growth}[part]
            options = {"data": chosen.data or Path(scratch), "scale": chosen.scale, "rounds": chosen.rounds}
            print_table(partial(measure, **options), chosen.jobs, chosen.engines)


if __name__ == "__main__":
    main()
