import json
import uuid

import pytest

from tests.conftest import require


@pytest.fixture(autouse=True)
def _requires_dbos():
    require("dbos")


@pytest.fixture(params=["sqlite", "postgres"])
def state(request, tmp_path):
    """An empty state of each kind in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return str(tmp_path / "state.sqlite")


@pytest.fixture
def written(tmp_path):
    """Puts a playbook, given as YAML or as a dict, into a file."""

    def write(playbook, name=None):
        path = tmp_path / f"{name or uuid.uuid4().hex}.yaml"
        path.write_text(playbook if isinstance(playbook, str) else json.dumps(playbook))
        return path

    return write


@pytest.fixture
def play(written, tmp_path):
    """Runs a playbook on SQLite, and gives the run and its events."""
    from etlantic import playbooks

    def run(playbook, **workload):
        events = []
        return playbooks.run(written(playbook), workload, state=tmp_path / "state", on_event=events.append), events

    return run
