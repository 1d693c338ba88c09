import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

import etlantic as et
from etlantic import playbooks

EXAMPLE = Path(__file__).parents[2] / "examples/playbook/daily.yaml"


@pytest.mark.slow
def test_the_example_is_killed_and_resumed(tmp_path):
    state, out = str(tmp_path / "state.sqlite"), tmp_path / "out"
    command = [sys.executable, "-m", "etlantic", "playbook", "run", EXAMPLE, "--id", "monday", "--json"]
    command += ["--state", state, "--set", f"out={out}"]

    def has_fetched():
        with suppress(et.EtlanticError):
            return "load" in playbooks.status("monday", state=state).steps

    out.mkdir()
    # While the store is open here, the run cannot get past its load.
    with duckdb.connect(out / "shop.duckdb"), subprocess.Popen(command) as first:
        while first.poll() is None and not has_fetched():
            time.sleep(0.2)
        first.kill()
    landed = {file: file.stat().st_mtime_ns for file in (out / "landing").glob("*.parquet")}
    assert first.returncode < 0 and len(landed) == 3 and not (out / "report.txt").exists()

    ended = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert {file: file.stat().st_mtime_ns for file in landed} == landed
    # Of 120 rows, each twentieth has no amount, and each other tenth replaces the one before it.
    amounts = [number + 0.5 for number in range(1, 121) if number % 20 not in (0, 9)]
    totals = [{"region": name, "orders": len(amounts), "revenue": sum(amounts)} for name in ("north", "south", "west")]
    assert (ended["status"], ended["ctx"]["totals"], ended["steps"]["fetch"]["retries"]) == ("done", totals, 3)
    assert (out / "report.txt").read_text().endswith("18 rejected\n")
    assert et.frame(et.Table("rejected", store=out / "shop.duckdb")).count() == 18
