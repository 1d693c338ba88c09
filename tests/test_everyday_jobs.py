"""Each everyday job of the benchmarks gives what the engine's plain code gives."""

import pytest

from benchmarks.everyday import JOBS
from tests.conftest import require


@pytest.mark.parametrize("name", JOBS)
def test_a_small_job_agrees_with_plain_code(name, tmp_path):
    require("polars")
    job = JOBS[name](tmp_path, max(20, JOBS[name].size // 500))
    job.prepare()
    job.load()
    for engine in ("duckdb", "polars"):
        job.require_same(job.ours(engine), getattr(job, engine)())
