"""What a playbook costs beside bare DBOS: `python -m benchmarks.playbooks [tasks] [command] [growth] [--states ...]`.

Times are by the clock, and the least of some rounds that take turns. Bare DBOS has the same kind of state, and on
SQLite the same write-ahead log, without which it is slower.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path

from etlantic import playbooks

ROUNDS = 5
BARE = """
import sys, time
from dbos import DBOS

DBOS(config={"name": "bare", "system_database_url": sys.argv[1], "log_level": "ERROR"})

@DBOS.step()
def step(number):
    return number

@DBOS.workflow()
def workflow(steps):
    for number in range(steps):
        step(number)

DBOS.launch()
started = time.perf_counter()
steps, at_once = map(int, sys.argv[2:])
if at_once == 1:
    workflow(steps)
else:
    for handle in [DBOS.start_workflow(workflow, steps // at_once) for _ in range(at_once)]:
        handle.get_result()
print(time.perf_counter() - started)
"""


def looping(items, mode="sequential", result="{{ iter.n }}"):
    loop = {"in": f"{{{{ range({items}) }}}}", "iterator": "n", "spec": {"mode": mode}}
    return [{"step": "each", "loop": loop, "tool": {"kind": "noop", "result": result}}]


def jumping(tasks):
    again = {"do": "jump", "to": "count", "set_iter": {"n": "{{ outcome.result }}"}}
    policy = {"rules": [{"when": f"{{{{ outcome.result < {tasks} }}}}", "then": again}]}
    count = {"kind": "noop", "result": "{{ iter.n | default(0) + 1 }}", "spec": {"policy": policy}}
    return [{"step": "page", "tool": [{"count": count}]}]


def chained(steps):
    arcs = [{"next": f"s{number + 1}"} for number in range(steps - 1)]
    return [{"step": f"s{number}", "tool": {"kind": "noop"}, **arc} for number, arc in enumerate([*arcs, {}])]


class Bench:
    def __init__(self, stack):
        self._stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def _postgres(self):
        from tests.loads.servers import Postgres

        server = Postgres()
        self._stack.callback(server.remove)
        return server

    def new_state(self, kind):
        if kind == "postgres":
            return self._postgres.new_database()
        with closing(sqlite3.connect(path := self.folder / f"{uuid.uuid4().hex}.sqlite")) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
        return f"sqlite:///{path}"

    def file(self, workflow):
        (path := self.folder / f"{uuid.uuid4().hex}.yaml").write_text(json.dumps({"workflow": workflow}))
        return path

    def seconds(self, workflow, state):
        """From the run's beginning to its end, as for bare DBOS."""
        run = playbooks.run(self.file(workflow), state=state)
        assert run.status == "done", run.error
        return run.ended - run.started


def output_of(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True).stdout


def least(measures, rounds=ROUNDS):
    return [min(times) for times in zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)]


def tasks(bench, kinds, count=1000):
    def bare(state, at_once):
        return float(output_of("-c", BARE, state, count, at_once))

    shapes = {"Loop": looping(count), "Jumps": jumping(count), "Chain of steps": chained(count)}
    shapes["Parallel loop"] = looping(count, "parallel")
    print(f"| State | Bare step, ms | {' | '.join(shapes)} | The same, over ten bare workflows at once |")
    print(f"|---|{'--:|' * (len(shapes) + 2)}")
    for kind in kinds:
        theirs, ours = bench.new_state(kind), bench.new_state(kind)
        runs = [partial(bench.seconds, workflow, ours) for workflow in shapes.values()]
        alone, together, *seconds = least([partial(bare, theirs, 1), partial(bare, theirs, 10), *runs])
        ratios = [*(each / alone for each in seconds), seconds[-1] / together]
        print(f"| {kind} | {alone / count * 1000:.2f} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


def command(bench, kinds):
    def timed(state, *arguments):
        started = time.perf_counter()
        output_of(*(state if argument is ... else argument for argument in arguments))
        return time.perf_counter() - started

    print("| State | One-step script, s | One-task playbook |\n|---|--:|--:|")
    commands = ("-c", BARE, ..., 1, 1), ("-m", "etlantic", "playbook", "run", bench.file(looping(1)), "--state", ...)
    for kind in kinds:
        bare, ours = least([partial(timed, bench.new_state(kind), *each) for each in commands], ROUNDS)
        print(f"| {kind} | {bare:.2f} | {ours / bare:.2f} |")


def growth(bench, kinds):
    print("| State | Loop | 1,000 iterations, s | 10,000 |\n|---|---|--:|--:|")
    for kind in kinds:
        for mode in ("sequential", "parallel"):
            state = bench.new_state(kind)
            few, many = least([partial(bench.seconds, looping(items, mode), state) for items in (1000, 10_000)], 1)
            print(f"| {kind} | {mode} | {few:.2f} | {many / few:.1f} |", flush=True)
    path = bench.new_state("sqlite").removeprefix("sqlite:///")
    bench.seconds(looping(100, "parallel", "{{ (iter.n ~ 'x') * 500000 }}"), path)
    stored = sum(file.stat().st_size for file in Path(f"{path}-results").iterdir())
    print(f"\n100 results of {stored / 1e6:.0f} MB in all leave {os.path.getsize(path) / 1e6:.1f} MB in the state.")


PARTS = {"tasks": tasks, "command": command, "growth": growth}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(PARTS))
    parser.add_argument("--states", default="sqlite,postgres")
    arguments = parser.parse_args()
    for part in arguments.parts:
        with ExitStack() as stack:
            PARTS[part](Bench(stack), arguments.states.split(","))
        print()


if __name__ == "__main__":
    main()
