"""Several commands and workers on one state."""

import itertools
import os
import signal
import sys
from contextlib import ExitStack, suppress

import pytest

from etlantic import EtlanticError, playbooks
from etlantic.playbooks.engine.state import State
from tests.playbooks.engine import processes
from tests.playbooks.engine.generating import JOBS
from tests.playbooks.engine.jobs import notes, until

pytestmark = pytest.mark.slow


@pytest.fixture
def start():
    """Starts commands, and kills those that are left."""
    with ExitStack() as stack:

        def started(*arguments):
            stack.callback(processes.kill, process := processes.start(*arguments))
            return process

        yield started


def step_of(id, state, name):
    with suppress(EtlanticError):
        return playbooks.status(id, state=state).steps.get(name, {})
    return {}


def ended(id, state):
    until(lambda: playbooks.list_runs(state=state)[-1].ended, 600)
    return playbooks.status(id, state=state)


def present(state):
    with State(state, create=True) as opened:
        return len(opened.execute("SELECT id FROM {}etlantic_processes"))


def holding(folder, name):
    args = {"trace": str(folder / "trace"), "name": name, "gate": str(folder / "gate")}
    return {"step": name, "tool": {"kind": "python", "call": f"{JOBS}:hold", "args": args}}


def test_three_workers_share_a_loop_and_one_dies(request, postgres, start, written, tmp_path):
    state, trace, most = postgres.new_database(), tmp_path / "trace", 6
    count = int(os.environ.get("ITEMS", 1000 if request.config.getoption("long") else 60))
    workers = {worker.pid: worker for worker in [start("worker", "--state", state) for _ in range(3)]}
    until(lambda: present(state) == 3)
    task = {
        "kind": "python",
        "call": f"{JOBS}:occupy",
        "set": {"ctx.sum": "{{ ctx.sum | default(0) + outcome.result }}"},
    }
    task["args"] = {"trace": str(trace), "item": "{{ item }}", "seconds": 0.3}
    loop = {"in": list(range(count)), "spec": {"mode": "parallel", "max_in_flight": most}}
    id = playbooks.submit(written({"workflow": [{"step": "each", "loop": loop, "tool": task}]}), state=state)

    until(lambda: len(notes(trace)) > count / 2 and {pid for *_, pid in notes(trace)} == workers.keys())
    victim = until(lambda: (last := notes(trace)[-1])[0] == "in" and last[2])
    processes.kill(workers[victim])
    run = ended(id, state)

    assert (run.status, run.ctx) == ("done", {"sum": sum(item * item for item in range(count))})
    ran = notes(trace)
    begun = [(item, pid) for what, item, pid in ran if what == "in"]
    assert {item for item, _ in begun} == set(range(count))
    assert len(by_the_living := [item for item, pid in begun if pid != victim]) == len(set(by_the_living))
    assert len(begun) - count <= most
    finished = [note for note in ran if ("out", *note[1:]) in ran]
    assert 3 <= max(itertools.accumulate(1 if what == "in" else -1 for what, *_ in finished)) <= most


def test_commands_on_one_state_keep_to_their_own_runs_and_one_id_runs_once(state, start, written, tmp_path):
    one, other = (written({"workflow": [holding(tmp_path, name)]}) for name in ("one", "other"))
    commands = [start("run", path, "--id", path.stem, "--state", state) for path in (one, one, other)]
    until(
        lambda: (
            present(state) == 3 and step_of(one.stem, state, "one").get("task") and len(notes(tmp_path / "trace")) == 2
        )
    )
    owners = dict(notes(tmp_path / "trace"))
    assert owners["other"] == commands[2].pid

    # The second command on the id takes over, and the one on another id does not.
    first, second = commands[:2] if owners["one"] == commands[0].pid else commands[1::-1]
    processes.kill(first)
    until(lambda: len(notes(tmp_path / "trace")) == 3)
    (tmp_path / "gate").touch()
    assert [processes.ending(command) for command in (second, commands[2])] == [0, 0]
    assert notes(tmp_path / "trace")[2:] == [("one", second.pid)]


def test_a_worker_that_loses_its_connections_keeps_its_task(postgres, start, written, tmp_path):
    state = postgres.new_database()
    workers = [start("worker", "--state", state) for _ in range(2)]
    id = playbooks.submit(written({"workflow": [holding(tmp_path, "long")]}), state=state)
    until(lambda: present(state) == 2 and notes(tmp_path / "trace"))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    postgres.psql(state, f"SELECT pg_terminate_backend(pid) {others}")
    until(lambda: playbooks.status(id, state=state).status == "running")

    # And one that is asked to stop ends its task first.
    (owner,) = (worker for worker in workers if worker.pid == notes(tmp_path / "trace")[0][1])
    os.kill(owner.pid, signal.SIGTERM)
    (tmp_path / "gate").touch()
    assert (processes.ending(owner), ended(id, state).status, len(notes(tmp_path / "trace"))) == (0, "done", 1)


WAITING = """
workflow:
  - {step: start, next: {spec: {mode: inclusive}, arcs: [nap, ask]}}
  - {step: nap, sleep: "{{ seconds }}"}
  - step: ask
    loop: {in: [1, 2]}
    await: approval
    set: {ctx.answers: "{{ outcome.result }}"}
workload: {seconds: 2}
"""


def test_sleeps_and_signals_outlast_a_kill(state, start, written):
    command = "run", written(WAITING), "--id", "w", "--state", state
    first = start(*command)
    until(lambda: step_of("w", state, "ask").get("status") == "waiting" and step_of("w", state, "nap")["tasks"])
    until(lambda: step_of("w", state, "nap")["status"] != "running")
    processes.kill(first)
    until(lambda: playbooks.status("w", state=state).status == "interrupted")
    before = [event for event in playbooks.events("w", state=state) if event["name"] == "task.waiting"]
    playbooks.signal("w", "approval", {"by": "first"}, state=state)
    playbooks.signal("w", "approval", state=state)

    assert processes.ending(start(*command)) == 0
    run, events = playbooks.status("w", state=state), playbooks.events("w", state=state)
    assert run.ctx == {"answers": [{"by": "first"}, None]}
    assert [event for event in events if event["name"] == "task.waiting"][:2] == before
    assert run.steps["nap"]["ended"] >= next(event["until"] for event in before if event["step"] == "nap")
    with pytest.raises(EtlanticError, match="has ended"):
        playbooks.signal("w", "approval", state=state)


def test_a_cancelled_run_stops_and_stays_so(state, start, written):
    command = start("run", path := written(WAITING), "--set", "seconds=9999", "--id", "w", "--state", state)
    until(lambda: step_of("w", state, "nap").get("status") == "waiting")
    playbooks.cancel("w", state=state)
    assert processes.ending(command) == 1
    run = playbooks.run(path, id="w", state=state)
    assert (run.status, run.steps["nap"]["status"]) == ("cancelled", "cancelled")
    assert playbooks.events("w", state=state)[-1]["status"] == "cancelled"


def test_workers_start_each_time_of_a_schedule_once(start, written, tmp_path):
    state = str(tmp_path / "state")
    path = written(
        f"""
workload: {{scheduled_at: ""}}
schedule: {{cron: "*/2 * * * * *", timezone: Asia/Tokyo}}
workflow:
  - step: tick
    tool: {{kind: python, call: "{JOBS}:meet", args: {{trace: {tmp_path}/t, name: "{{{{ scheduled_at }}}}", count: 1}}}}
""",
        "ticks",
    )
    assert [each.name for each in playbooks.schedule(path, state=state)] == ["ticks"]
    for _ in range(2):
        start("worker", "--state", state)
    until(lambda: len(notes(tmp_path / "t")) >= 2)
    playbooks.unschedule("ticks", state=state)
    times = [time for (time,) in notes(tmp_path / "t")]
    assert len(set(times)) == len(times)
    assert {f"ticks@{time}" for time in times} <= {run.id for run in playbooks.list_runs(state=state)}
    assert times[0].endswith("+09:00")
    assert playbooks.list_schedules(state=state) == []


def _application(path, folder):
    from dbos import DBOS

    DBOS(config={"name": "host", "system_database_url": f"sqlite:///{folder}/host.sqlite", "log_level": "ERROR"})

    @DBOS.workflow()
    def own():
        return {playbooks.run(path, state=f"{folder}/state").ctx["process"]}

    DBOS.launch()
    assert own() != {os.getpid()}
    (workflow,) = DBOS.list_workflows()
    # The host's own pickles are still read, and our calls were not taken for its steps.
    assert (type(workflow.output), DBOS.list_workflow_steps(workflow.workflow_id)) == (set, [])
    DBOS.destroy()
    sys.exit(7)


def test_an_application_keeps_its_own_dbos(written, tmp_path):
    path = written("""
workflow:
  - step: a
    tool: {kind: python, code: "import os; result = os.getpid()"}
    set: {ctx.process: "{{ outcome.result }}"}
""")
    (process := processes.PROCESSES.Process(target=_application, args=(path, tmp_path))).start()
    assert processes.ending(process) == 7
