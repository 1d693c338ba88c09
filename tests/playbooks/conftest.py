import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.playbooks.web import Web


@pytest.fixture
def web():
    with Web() as server:
        yield server


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A state with a worker in this process, which saves each test the launch of DBOS."""
    from etlantic import playbooks

    state, stop = str(tmp_path_factory.mktemp("served") / "state.sqlite"), threading.Event()

    def serve():
        try:
            playbooks.worker(state=state, stop=stop)
        finally:
            # If the worker has died, a test that follows its run would wait for ever.
            while not stop.wait(0.1):
                for run in playbooks.list_runs(state=state):
                    if run.status in ("queued", "running", "interrupted"):
                        playbooks.cancel(run.id, state=state)

    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(serve)
        yield state
        stop.set()
        worker.result()
