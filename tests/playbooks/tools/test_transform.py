import json
import threading
from datetime import date
from decimal import Decimal

import pytest

import etlantic as et
from etlantic.playbooks import performing
from etlantic.playbooks.tools.targets import find
from etlantic.runtime import run

JOBS = """
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

import etlantic as et
from etlantic import checks, functions as F
from etlantic.blueprints import Blueprint

@dataclass
class Sale:
    id: int
    day: date
    amount: Annotated[Decimal, et.types.Decimal(22, 2)]

@et.transformation
def since(sales: et.Input[Sale], first: et.Parameter[date]) -> et.Output[Sale]:
    return sales.filter(F.col("day") >= first)

POSITIVE = [checks.between("amount", 0)]
shop = Blueprint("shop")

@shop.fetch()
def sales(http, url):
    return {"rows": http.get(url).json()}

@shop.push(batch_size=10)
def crm(http, rows, url):
    http.post(url, json=[row["id"] for row in rows])
    return {row["_id"]: "ok" for row in rows}
"""
ROWS = [
    {"id": 1, "day": "2024-01-01", "amount": 0.1},
    {"id": 2, "day": "2024-01-02", "amount": "12345678901234567890.12"},
]
TYPED = [(1, date(2024, 1, 1), Decimal("0.10")), (2, date(2024, 1, 2), Decimal("12345678901234567890.12"))]
TABLE = {"table": "sales", "store": "w.duckdb"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ETLANTIC_PAGES", str(tmp_path / "pages"))
    (tmp_path / "jobs.py").write_text(JOBS)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("id;day;amount\n" + "".join("{id};{day};{amount}\n".format(**r) for r in ROWS))


def copy(inputs, **table):
    return {"kind": "transform", "job": "jobs.py:Sale", "inputs": inputs, "outputs": {**TABLE, **table}}


def stored(folder):
    return sorted(map(tuple, et.frame(et.Table("sales", store=folder / "w.duckdb")).collect()))


def manifest(*pages):
    return {"kind": "manifest", "parts": [{"data": page} for page in pages]}


def test_a_task_takes_effect_once_for_its_key(do, tmp_path):
    task = copy({"path": "in/*.csv", "separator": ";"}, kind="append")
    first, again = do(task, key="one")["data"], do(task, key="one")["data"]
    assert (first["inserted"], first["outputs"], stored(tmp_path)) == (2, again["outputs"], TYPED)
    do(task, key="two")
    assert len(stored(tmp_path)) == 4


@pytest.mark.parametrize(
    ("inputs", "given"),
    [
        ("{{ input }}", ROWS),
        ("{{ input }}", manifest(ROWS[:1], [], ROWS[1:])),
        ("{{ input }}", manifest({"data": ROWS[:1], "next": 2}, {"data": ROWS[1:], "next": None})),
        ("{{ input }}", {"columns": ["id"], "rows": ROWS, "row_count": 2}),
        ("{{ input }}", {"status": "ok", "error": None, "result": None, "manifest": manifest(ROWS)}),
        ({"rows": {"rows": "{{ input }}", "at": "a.b"}}, manifest({"id": 0, "a": {"b": ROWS}})),
        ({"rows": "{{ input }}", "at": "a"}, {"a": ROWS}),
    ],
)
def test_results_are_typed_by_the_contract(do, tmp_path, inputs, given):
    assert do(copy(inputs), data=given)["error"] is None
    assert stored(tmp_path) == TYPED


@pytest.mark.parametrize("page", [{"id": 9, "data": ROWS}, {"id": 9, "data": []}, {"a": ROWS, "b": []}])
def test_rows_that_cannot_be_told_from_their_page_are_not_guessed(do, page):
    assert "`at" in do(copy("{{ input }}"), data=manifest(page))["error"]["message"]


def test_an_empty_manifest_makes_an_empty_table(do, tmp_path):
    assert (do(copy("{{ input }}"), data=manifest())["data"]["rows"], stored(tmp_path)) == (0, [])


def test_data_cannot_choose_a_fetch(do, web):
    outcome = do(copy("{{ input }}"), data={"fetch": "jobs.py:sales", "args": {"url": web.url}})
    assert (outcome["error"]["code"], web.requests) == ("PMXFORM401", [])


def test_an_artifact_is_an_input(do, tmp_path):
    do(copy("{{ input }}"), data=do({"kind": "artifact", "path": "kept/a.csv", "file": "in/a.csv"})["data"])
    assert stored(tmp_path) == TYPED


def test_a_saved_plan_takes_typed_parameters_and_a_table(do, tmp_path):
    (tmp_path / "plan.json").write_text(find("jobs:since", tmp_path).plan.to_json())
    do(copy("in/a.csv"))
    task = {"kind": "transform", "job": "plan.json", "inputs": {"sales": TABLE}, "outputs": "out.jsonl"}
    assert do({**task, "params": {"first": "{{ day }}"}, "engine": "duckdb"}, day="2024-01-02")["data"]["rows"] == 1
    assert json.loads((tmp_path / "out.jsonl").read_text())["id"] == 2
    assert do({**task, "params": {"first": "{{ day }}"}}, day="soon")["error"]["code"] == "PMXFORM402"


@pytest.mark.parametrize(
    "increment",
    [{"incremental": True}, {"incremental": {"cursor": "day", "lag": "1d"}}, {"cursor": "id", "initial": 0}],
)
def test_an_incremental_input_goes_on_from_the_last_run(do, tmp_path, increment):
    task = copy({"path": "in/*.csv", **increment}, kind="append")
    assert do(task)["data"]["inserted"] == 2
    (tmp_path / "in/b.csv").write_text("id,day,amount\n3,2024-01-03,1\n")
    summary = do(task)["data"]
    assert (summary["run_type"], summary["inserted"]) == ("incremental", 1)
    assert do({**task, "backfill": True})["data"]["run_type"] == "backfill"


def test_audits_are_written_in_the_playbook_or_beside_it(do, tmp_path):
    audits = [
        "jobs.py:POSITIVE",
        {"unique": "id"},
        {"row_count": {"at_least": 1}},
        {"one_of": {"column": "id", "values": [1, 2]}},
        {"that": {"name": "known", "condition": "id > 0"}},
        {"references": {"column": "id", "path": "in/a.csv"}},
    ]
    assert [check["outcome"] for check in do(copy("in/a.csv", audits=audits))["data"]["checks"]] == ["passed"] * 6
    stale = do(copy(ROWS[:1], audits=[{"fresh": {"column": "day", "within": "1d"}}]))
    assert (stale["error"]["code"], stored(tmp_path)) == ("PMXFORM530", TYPED)


def test_a_fetch_feeds_a_table_that_pushes(do, web, tmp_path):
    web.answer = lambda request: ROWS
    where = {"args": {"url": "{{ api }}"}}
    task = copy({"fetch": "jobs.py:sales", **where}, kind="merge", key="id", push={"call": "jobs.py:crm", **where})
    assert (do(task, api=web.url)["data"]["pushed"], stored(tmp_path)) == (2, TYPED)
    assert sorted(json.loads(web.requests[-1].body)) == [1, 2]


def test_a_page_without_rows_is_named(do):
    assert "page 2 of the 2" in do(copy("{{ input }}"), data=manifest(ROWS, {"data": None}))["error"]["message"]


@pytest.mark.parametrize("outputs", [TABLE, "out.csv"], ids=["table", "file"])
@pytest.mark.parametrize("is_committing", [False, True])
def test_a_task_either_times_out_or_commits(do, tmp_path, monkeypatch, outputs, is_committing):
    """The time runs out before the commit, or just inside it."""
    arrived, decided, threads = threading.Event(), threading.Event(), []
    owner, name = (run, "commit_all") if is_committing else (run, "run_stages")
    real, decide = getattr(owner, name), performing.Race.is_won_by

    def held(*arguments):
        threads.append(threading.current_thread())
        arrived.set()
        assert decided.wait(60)
        return real(*arguments)

    def is_won_by(race, side):
        assert side == "commit" or arrived.wait(60)
        is_won = decide(race, side)
        if side == "timeout":
            decided.set()
        return is_won

    monkeypatch.setattr(owner, name, held)
    monkeypatch.setattr(performing.Race, "is_won_by", is_won_by)
    outcome = do({**copy("in/a.csv"), "outputs": outputs, "spec": {"timeout": "1ms"}})
    threads[0].join()
    assert (outcome["error"] or {}).get("kind") == (None if is_committing else "timeout")
    if outputs == "out.csv":
        assert (tmp_path / outputs).exists() == is_committing
    else:
        do(copy(ROWS[:1], kind="append"))
        assert len(stored(tmp_path)) == 1 + 2 * is_committing
