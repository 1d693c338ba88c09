import json

import pytest

from etlantic.cli import main
from tests.conftest import require

PLAYBOOK = """
metadata: {name: daily}
workload: {version: "1.0", limit: 1, regions: [eu], paging: {size: 5, from: 0}}
workflow:
  - step: load
    tool: {kind: python, args: {limit: "{{ limit }}"}, code: "print('noise'); result = 6 // limit"}
    set: {ctx.given: "{{ workload }}"}
"""


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    require("dbos")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "daily.yaml").write_text(PLAYBOOK)

    def run(*arguments):
        return main(["playbook", *arguments]), *capfd.readouterr()

    return run


def test_run_prints_json_alone_and_the_other_commands_find_the_run(command, tmp_path):
    settings = ["version=1.10", "limit=3", "regions=[no, 010]", "paging.size=9", "regoins=x"]
    code, out, err = command("run", "daily.yaml", "--id", "mon", "--json", *(f"--set={each}" for each in settings))
    run = json.loads(out)
    assert (code, run["id"], run["status"], run["steps"]["load"]["status"]) == (0, "mon", "done", "done")
    given = {"version": "1.10", "limit": 3, "regions": ["no", "010"], "paging": {"size": 9, "from": 0}, "regoins": "x"}
    assert run["ctx"]["given"] == given
    assert "noise" in err
    assert "Did you mean 'regions'?" in err

    assert json.loads(command("status", "mon", "--json")[1]) == run
    assert [each["id"] for each in json.loads(command("list", "--json")[1])] == ["mon"]
    assert command("list")[1].splitlines()[1].split()[:3] == ["mon", "daily", "done"]
    events = json.loads(command("events", "mon", "--json")[1])
    assert list(map(json.loads, command("events", "mon", "--json", "--follow")[1].splitlines())) == events
    assert [line.split()[2] for line in command("events", "mon")[1].splitlines()] == [each["name"] for each in events]

    (tmp_path / "daily.yaml").write_text(PLAYBOOK.replace("6 //", "8 //"))
    code, out, err = command("run", "daily.yaml", "--id", "mon")
    assert (code, "noise" in out, "the file has changed" in err) == (0, False, True)


def test_a_failed_run_says_where_and_exits_with_1(command):
    code, out, err = command("run", "daily.yaml", "--set", "limit=0", "--id", "tue")
    assert (code, out.splitlines()[-1].startswith("daily tue: failed")) == (1, True)
    assert "PMXFORM706: ZeroDivisionError" in err
    assert "in step load, task task_0" in err


def test_a_detached_run_takes_signals_and_is_cancelled(command):
    assert command("run", "daily.yaml", "--detach", "--id", "wed")[:2] == (0, "wed\n")
    assert "queued" in command("status", "wed")[1]
    assert command("signal", "wed", "go", '{"by": 1}')[0] == 0
    assert "is not JSON" in command("signal", "wed", "go", "--data", "{by: 1}")[2]
    assert [command("cancel", "wed")[0] for _ in range(2)] == [0, 0]
    assert json.loads(command("run", "daily.yaml", "--id", "wed", "--json")[1])["status"] == "cancelled"


def test_schedules_are_stored_replaced_and_removed(command):
    for cron in ("0 5 * * *", "30 6 * * 1"):
        assert command("schedule", "daily.yaml", "--cron", cron, "--timezone", "Asia/Tokyo")[0] == 0
    (stored,) = json.loads(command("schedule", "--json")[1])
    assert (stored["name"], stored["cron"], stored["next"][10:]) == ("daily", "30 6 * * 1", "T06:30:00+09:00")
    assert len(command("schedule", "--remove", "daily")[1].splitlines()) == 1


def test_check_lists_problems_by_line(command, tmp_path):
    assert command("check", "daily.yaml")[:2] == (0, "daily.yaml: ok\n")
    (tmp_path / "daily.yaml").write_text(PLAYBOOK.replace("kind: python", "kind: pyhton"))
    code, out, _ = command("check", "daily.yaml")
    assert (code, out.startswith("daily.yaml:6: PMXFORM702")) == (1, True)
    assert json.loads(command("check", "daily.yaml", "--json")[1])["problems"][0]["line"] == 6
    assert (command("run", "daily.yaml")[0], (tmp_path / ".etlantic").exists()) == (1, False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("status nothing", "There is no run"),
        ("cancel nothing", "There is no run"),
        ("run daily.yaml --id a#1", "without #"),
        ("run daily.yaml --set limit", "KEY=VALUE"),
        ("run daily.yaml --set limit.x=1", "not a mapping"),
        ("run daily.yaml --set regions=[eu", "write a list"),
        ("list --last 0", "1 or more"),
        ("schedule daily.yaml", "has no `schedule`"),
        ("schedule daily.yaml --cron often", "no cron expression"),
        ("schedule daily.yaml --cron @daily --timezone Mars", "not a time zone"),
        ("schedule --remove nothing", "no schedule"),
    ],
)
def test_wrong_arguments_get_a_coded_error(command, arguments, said):
    code, _, err = command(*arguments.split())
    assert (code, "error: PMXFORM" in err, said in err) == (1, True, True)


def test_a_setting_for_a_playbook_without_a_workload_is_warned_of(command, tmp_path):
    (tmp_path / "bare.yaml").write_text("workflow: [{step: only}]")
    assert "never uses 'zz'. It declares no `workload`." in command("run", "bare.yaml", "--set", "zz=1", "--detach")[2]
