import asyncio
import base64
import logging
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr
from pathlib import Path

import pytest

from etlantic import EtlanticError, playbooks
from tests.playbooks.engine.jobs import notes

ONE = "workload: {n: 1}\nworkflow: [{step: a, tool: {kind: noop}, set: {ctx.n: '{{ n }}'}}]"
STORED = Path(__file__).with_name("format_1")


def change(state, *statements):
    with closing(sqlite3.connect(state)) as connection:
        connection.executescript(";".join(statements))


def test_a_run_begun_in_format_1_is_resumed(tmp_path, monkeypatch):
    """`format_1` is never made again. Its run was killed while `ask` awaited, with all but `end` done."""
    monkeypatch.chdir(tmp_path)
    change(state := tmp_path / "state", (STORED / "state.sql").read_text())
    shutil.copytree(STORED / "results", tmp_path / "state-results")
    assert playbooks.status("stored", state=state).status == "interrupted"
    playbooks.signal("stored", "approval", "yes", state=state)
    run = playbooks.run(playbooks.playbook_of("stored", state=state), id="stored", state=state)
    assert (run.status, run.ctx) == ("done", {"sum": 6, "pages": 3, "end": ["yes", "large", [1, 2, 3], 3]})
    assert notes("trace") == [("end",)]


class Touching:
    def __init__(self, path):
        self._path = path

    def __reduce__(self):
        return Path.touch, (self._path,)


def test_a_pickle_in_the_state_is_never_loaded(written, tmp_path):
    state, path = tmp_path / "state", written(ONE)
    playbooks.run(path, id="x", state=state)
    with closing(sqlite3.connect(state)) as connection:
        assert "py_pickle" not in "".join(connection.iterdump())
    pickled = base64.b64encode(pickle.dumps(Touching(tmp_path / "touched"))).decode()
    change(
        state,
        f"UPDATE operation_outputs SET output = '{pickled}', serialization = 'py_pickle'",
        "UPDATE workflow_status SET status = 'PENDING'",
    )
    for action in (lambda: playbooks.events("x", state=state), lambda: playbooks.run(path, id="x", state=state)):
        with pytest.raises(EtlanticError, match="PMXFORM720"):
            action()
    assert not (tmp_path / "touched").exists()


def test_an_id_names_one_run_and_a_later_format_is_refused(written, tmp_path):
    state, path = tmp_path / "100% odd?" / "state", written(ONE)

    async def in_an_event_loop():
        return playbooks.run(path, {"n": 2}, id="x", state=state)

    first = asyncio.run(in_an_event_loop())
    assert (first.ctx, playbooks.run(path, id="x", state=state)) == ({"n": 2}, first)
    for other, workload, said in ((path, {"n": 3}, "another value of 'n'"), (written(ONE), {}, "belongs to a run")):
        with pytest.raises(EtlanticError, match=f"PMXFORM721.*{said}"):
            playbooks.run(other, workload, id="x", state=state)
    change(state, "UPDATE etlantic_format SET version = 2")
    with pytest.raises(EtlanticError, match="has format 2"):
        playbooks.status("x", state=state)


def test_looking_at_a_state_makes_none(state, tmp_path):
    assert playbooks.list_runs(state=state) == playbooks.list_schedules(state=state) == []
    with pytest.raises(EtlanticError, match="PMXFORM721") as caught:
        playbooks.status("x", state=state)
    assert "s3cret" not in str(caught.value)
    assert list(tmp_path.iterdir()) == []


def test_a_state_that_cannot_be_used_is_named_without_its_password(postgres, written):
    place = f"127.0.0.1:{postgres.port}/postgres"
    for state in (
        f"postgresql://loader:hunter2@{place}",
        f"postgresql://loader@{place}?password=hunter2",
        f"postgresql://loader:x@hunter2@{place}",
        f"mysql://loader:hunter2@{place}",
        "user=loader password=hunter2",
        written("This is not a database. " * 10),
    ):
        with pytest.raises(EtlanticError, match="PMXFORM720") as caught:
            playbooks.list_runs(state=state)
        assert "hunter2" not in str(caught.value)


@pytest.mark.slow
def test_nothing_of_playbooks_is_imported_until_it_is_used():
    code = """
import sys, etlantic
assert not {"dbos", "jinja2", "yaml", "sqlalchemy", "etlantic.playbooks"} & sys.modules.keys()
sys.modules["dbos"] = None
from etlantic import playbooks
playbooks.check, playbooks.run
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'Install the "playbooks" extra' in ended.stderr.splitlines()[-2] + ended.stderr.splitlines()[-1]


def test_a_run_keeps_no_hold_on_the_standard_error_of_its_time(play, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("dbos"), "handlers", [])
    with open(tmp_path / "errors", "w") as errors, redirect_stderr(errors):
        play(ONE)
    assert play(ONE)[0].status == "done"
