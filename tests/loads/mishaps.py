"""A nightly job in a process of its own, and what can befall it."""

import multiprocessing
import os
import resource
import signal
import threading
import time
from collections import Counter
from typing import TypedDict

import attrs

import etlantic as et
from etlantic import Input, Output, SideOutput
from etlantic.stores.history import past_runs

# A child of this server has imported everything, and has started no engine.
PROCESSES = multiprocessing.get_context("forkserver")
PRELOADED = [__name__, "etlantic.loads.feeding", "etlantic.compiler.driver", "etlantic_duckdb"]
PROCESSES.set_forkserver_preload(PRELOADED)
KINDS = {"log": {"kind": "append"}, "latest": {"kind": "merge"}, "history": {"kind": "scd2"}}


@attrs.define
class Reading:
    id: int
    night: int


class Three(TypedDict):
    log: Output[Reading]
    latest: SideOutput[Reading]
    history: SideOutput[Reading]


@et.transformation
def nightly(readings: Input[Reading]) -> Three:
    return dict.fromkeys(KINDS, readings)


def tables(store):
    keyed = {"key": "id", "latest_by": "night"}
    return {
        name: et.Table(name, store=store, **kind, **({} if name == "log" else keyed)) for name, kind in KINDS.items()
    }


def readings(night):
    """All that the source has by then. Each night brings two rows, and one that is late."""
    return [Reading(id, max(at - (id == 0), 0)) for at in range(night + 1) for id in (0, 1, at + 2)]


def load(store, night):
    return et.materialize(nightly, et.Incremental(readings(night), "night", lag=1), tables(store))


def verify(store, night):
    """After one run that ends for each night so far."""
    found = {name: et.frame(table).collect() for name, table in tables(store).items()}
    rows = list(map(attrs.astuple, readings(night)))
    assert Counter(map(tuple, found["log"])) == Counter(rows)
    assert sorted(map(tuple, found["latest"])) == sorted(dict(rows).items())
    assert sorted(row[:2] for row in found["history"]) == sorted(set(rows))
    assert sorted(row[:2] for row in found["history"] if row.is_current) == sorted(dict(rows).items())
    assert sum(run["inserted"] for run in past_runs(store, "log")) == len(rows)


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def _child(store, night, environment, before, argument):
    os.environ.update(environment)
    before(argument)
    try:
        load(store, night)
    except et.EtlanticError as error:
        os._exit(int(error.code[-3:]) - 500)


def start(store, night, before=id, argument=None):
    """Its exit code is 0, -9, or the number of its error less 500."""
    process = PROCESSES.Process(target=_child, args=(store, night, dict(os.environ), before, argument))
    process.start()
    return process


def ending(process):
    process.join()
    return process.exitcode


def killed_after(seconds):
    timer = threading.Timer(seconds, _die)
    timer.daemon = True
    timer.start()


def at_step_of_commit(step, action=_die):
    """Each statement, note and table's commit is a step, from the first entry in the ledger on."""
    from etlantic.stores import ledger
    from etlantic.stores.delta.journal import Journal
    from etlantic.stores.delta.lake import Lake

    steps = iter(range(10**6))

    def counted(method):
        def call(*arguments):
            if next(steps) == step:
                action()
            return method(*arguments)

        return call

    def write(entries, transaction, original=ledger.Entries.write):
        for owner, names in {
            type(transaction): ["shape", "load", "commit"],
            Journal: ["_write", "_apply"],
            Lake: ["remove"],
        }.items():
            for name in names:
                setattr(owner, name, counted(getattr(owner, name)))
        original(entries, transaction)

    ledger.Entries.write = write
    from etlantic.stores.loading import Loading

    Loading.completed = counted(Loading.completed)


def files_limited_to(size):
    """To the process, that is a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    at_step_of_commit(0, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))


def kill_at_random(store, draw, kills):
    """Gives how many runs it took."""
    started = time.monotonic()
    assert ending(start(store, 0)) == 0
    seconds, night = time.monotonic() - started, 0
    while kills:
        night, started = night + 1, time.monotonic()
        if ending(start(store, night, killed_after, draw.uniform(0, seconds))) == -signal.SIGKILL:
            # Moments drift later until a run escapes, so that they reach its very end however busy the machine is.
            kills, seconds = kills - 1, seconds * 1.05
        else:
            seconds = time.monotonic() - started
        load(store, night)
        verify(store, night)
    return night
