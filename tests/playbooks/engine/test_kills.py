import os
import random
import signal
from collections import Counter

import duckdb
import pytest

from etlantic import EtlanticError, playbooks
from tests.playbooks.engine import processes
from tests.playbooks.engine.generating import generated
from tests.playbooks.engine.jobs import notes
from tests.playbooks.engine.reference import Reference, assert_agrees

pytestmark = pytest.mark.slow
MOST_KILLS_OF_A_RUN = 8


def logged(id, state):
    try:
        return playbooks.events(id, state=state)
    except EtlanticError as error:
        assert "There is no run" in error.message
        return []


def survive_kills(seed, most, state, folder, written):
    """Gives the number of kills."""
    draw, playbook, id = random.Random(seed), generated(seed, transforms=True), f"seed-{seed}"
    trace, store = folder / f"{seed}.trace", folder / f"{seed}.duckdb"
    playbook["workload"] |= {"trace": str(trace), "store": str(store)}
    started = [event[3] for event in Reference(playbook).events if event[0] == "task.attempt.started"]
    if len(started) < 8:
        return 0
    # About a third of the processor time that the run needs.
    seconds = 0.1 + 0.003 * len(started) + 0.05 * started.count("load")
    command, moments = ("run", written(playbook), "--id", id, "--state", state), []
    while len(moments) < most:
        before = processes.killed_after if draw.random() < 0.15 else processes.killed_once_launched
        # Each life may last longer, as it has more to replay.
        moment = draw.uniform(0.001, seconds * (1 + len(moments) / 2))
        process = processes.start(*command, before=before, argument=moment)
        if processes.ending(process) != -signal.SIGPROF:
            break
        moments.append((len(notes(trace)), str([event.get("outcome") for event in logged(id, state)])))
    code = processes.ending(processes.start(*command))

    run, events, ran = playbooks.status(id, state=state), playbooks.events(id, state=state), notes(trace)
    assert_agrees(playbook, run, events)
    assert code == (run.status != "done")
    for count, outcomes in moments:
        # Only the last attempt of each step or iteration can have been cut short, and only if it was not logged.
        latest = {(step, item): name for step, item, name in ran[:count]}
        again = {name for *_, name in ran[:count]} & {name for *_, name in ran[count:]}
        assert again <= set(latest.values())
        assert [name for name in again if name in outcomes] == []
    loads = [event for event in events if event["name"] == "task.done" and event["task"] == "load"]
    if loads:
        with duckdb.connect(store) as connection:
            rows = connection.sql("SELECT step, item FROM marks").fetchall()
        assert Counter(rows) == Counter((event["step"], event.get("iteration", -1)) for event in loads)
    return len(moments)


def test_a_run_ends_the_same_wherever_it_is_killed(request, state, tmp_path, written):
    left, seed = int(os.environ.get("KILLS", 200 if request.config.getoption("long") else 3)), 1000 * ("://" in state)
    while left:
        left -= survive_kills(seed := seed + 1, min(left, MOST_KILLS_OF_A_RUN), state, tmp_path, written)
        print(f"seed {seed}: {left} kills to go", flush=True)
