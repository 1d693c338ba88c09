"""What the tests' playbooks call."""

import json
import os
import time

import attrs


@attrs.define
class Mark:
    step: str
    item: int


def note(trace, *facts):
    with open(trace, "a") as file:
        file.write(json.dumps(facts) + "\n")


def notes(trace):
    if not os.path.exists(trace):
        return []
    with open(trace) as file:
        return [tuple(json.loads(line)) for line in file if line.endswith("\n")]


def work(context, value, fails, padding, trace, step, item):
    name = f"{context.key}/{context.attempt}"
    if trace:
        note(trace, step, item, name)
    if fails:
        raise ValueError(name)
    return {"value": value, "name": name, "padding": "x" * padding}


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def meet(trace, name, count):
    """Ends only if `count` tasks are here at once."""
    note(trace, name)
    until(lambda: len(notes(trace)) >= count)
    return name


def hold(trace, name, gate):
    note(trace, name, os.getpid())
    until(lambda: os.path.exists(gate))
    return name


def occupy(trace, item, seconds):
    note(trace, "in", item, os.getpid())
    time.sleep(seconds)
    note(trace, "out", item, os.getpid())
    return item * item
