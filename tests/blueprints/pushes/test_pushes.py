"""What the functions of a push get, and what becomes of the changes for each thing that they may return."""

import json
import threading
from datetime import date
from decimal import Decimal
from typing import Annotated

import attrs
import duckdb
import httpx
import pytest

import etlantic as et
from etlantic.blueprints import Blueprint, bearer
from etlantic.cli import main

TOKEN = "push-token-4711"


@attrs.define
class Sale:
    id: int
    on: date
    price: Annotated[Decimal, et.types.Decimal(5, 2)]


@pytest.fixture
def api():
    """It answers each request with the status that its path names."""
    api = Blueprint("crm", base_url="http://crm.invalid", auth=bearer(et.SecretValue(TOKEN)), retry=1, backoff=0)
    api.service.transport = httpx.MockTransport(lambda request: httpx.Response(int(request.url.path[1:]), json={}))
    return api


@pytest.fixture
def outbox(tmp_path):
    return et.Outbox(et.Table("t", store=tmp_path / "w.duckdb"))


@pytest.fixture
def load(tmp_path):
    def load(push, count=2):
        table = et.Table("t", store=tmp_path / "w.duckdb", kind="merge", key="id", push=push)
        return et.materialize(Sale, [Sale(id, date(2024, 1, 2), Decimal("0.10")) for id in range(count)], table)

    # Opening the file is most of a small run's time.
    with duckdb.connect(tmp_path / "w.duckdb"):
        yield load


def states(outbox):
    return [(row["_state"], row["_reason"]) for row in outbox.rows()]


def test_a_function_gets_what_it_declares(api, load):
    calls = []

    @api.push(batch_size=2, batch_mode="atomic", supported_kinds=["merge"])
    def sales(http, rows, batch_number, kind, key_columns, columns, region, tier="gold"):
        http.post("/200", json=rows)
        calls.append((batch_number, len(rows), kind, key_columns, region, tier))
        assert [column["type"] for column in columns] == ["BIGINT", "DATE", "DECIMAL(5,2)"]
        assert (rows[0]["on"], rows[0]["price"], rows[0]["_change"]) == (date(2024, 1, 2), Decimal("0.10"), "insert")

    report = load(sales(region="eu"), 3)
    assert calls == [(1, 2, "merge", ["id"], "eu", "gold"), (2, 1, "merge", ["id"], "eu", "gold")]
    assert (report.pushed, report.queued, report.requests, report.warnings) == (3, 0, 2, ())


def test_each_status_of_a_sync_push(api, load, outbox, caplog):
    @api.push(batch_size=10)
    def sales(http, rows):
        http.post("/200")
        words = ["ok", "warn: late", "error: busy\0", f"reject: {TOKEN} may not", "OK!"]
        return dict(zip((row["_id"] for row in rows), words, strict=False))

    report = load(sales(), 6)
    assert (report.pushed, report.queued, report.rejected) == (2, 3, 1)
    assert states(outbox) == [
        ("queued", "busy\\0"),
        ("rejected", "*** may not"),
        ("queued", "The status starts with none of ok, warn, error, reject: OK!"),
        ("queued", "The push gave no status for this _id."),
    ]
    assert "late" in caplog.text and "late" not in repr(report) and len(report.warnings) == 3


def test_a_batch_that_fails_stays_queued_under_its_ids(api, load, outbox):
    ids = []

    @api.push(batch_size=10)
    def sales(http, rows, status):
        ids.append([row.pop("_id") for row in rows])
        if status is None:
            raise ValueError(rows)
        http.post(f"/{status}")

    report = load(sales(503))
    assert (report.outputs["result"].inserted, report.queued, report.requests, report.retries) == (2, 2, 2, 1)
    assert "got 503" in report.warnings[0]
    (warning,) = outbox.drain(sales(None)).warnings
    assert "`sales` raised ValueError" in warning and "2024" not in warning
    assert "batch_mode='atomic'" in outbox.drain(sales(200)).warnings[0]
    assert ids == [[row["_id"] for row in outbox.rows()]] * 3


def test_an_atomic_push_is_delivered_only_if_nothing_says_otherwise(api, load, outbox):
    sales = api.push(lambda http, send: send(http), batch_size=10, batch_mode="atomic")
    assert "got 302" in load(sales(lambda http: http.post("/302"))).warnings[0]
    for answer in (False, ["ok", "error"], {0: "error"}, "error: busy"):
        assert outbox.drain(sales(lambda http, answer=answer: answer)).queued == 2
    assert outbox.drain(sales(lambda http: http.post("/200"))).pushed == 2


def test_a_job_is_polled_by_later_drains_until_it_ends(api, load, outbox):
    jobs = []

    @api.push(batch_size=10, batch_mode="async", poll_timeout=0)
    def sales(rows):
        jobs.append([row["id"] for row in rows])
        return {"number": len(jobs)}

    @sales.poll
    def ask(http, job_ref, rows, answer):
        # A kill from here on would find the job stored.
        assert job_ref == {"number": len(jobs)} and outbox.counts()["submitted"] == len(rows)
        return http.get(f"/{answer}") if isinstance(answer, int) else answer(rows)

    assert "poll_timeout" in load(sales(lambda rows: {"done": False})).warnings[0]
    for unknown in (503, lambda rows: {"done": True, "perrow": {}}):
        assert outbox.drain(sales(unknown)).queued == 2
    assert jobs == [[0, 1]] and states(outbox) == [("submitted", None)] * 2
    with pytest.raises(et.EtlanticError, match=r"PMXFORM620.*has not ended"):
        outbox.requeue()
    # The first job has gone, and so has the one that takes its place.
    assert outbox.drain(sales(404)).queued == 2 and len(jobs) == 2
    outbox.drain(sales(lambda rows: None))
    assert outbox.requeue(jobs=True) == 2
    assert outbox.drain(sales(lambda rows: {"done": True, "per_row": {rows[0]["_id"]: "ok"}})).pushed == 1
    assert outbox.drain(sales(lambda rows: {"done": True})).pushed == 1 and jobs[-1] == [1]


def test_finalize_runs_when_nothing_is_left_and_until_it_succeeds(api, load, outbox):
    calls = []

    @api.push(batch_size=10)
    def sales(rows, words):
        return {row["_id"]: words[row["id"]] for row in rows}

    @sales.finalize
    def finish(http, succeeded, failed, status=200):
        calls.append((succeeded, failed))
        http.post(f"/{status}")

    load(sales(["ok", "reject: no", "error: later"]), 3)
    assert calls == []
    assert "not finalized" in outbox.drain(sales(["ok"] * 3, status=400)).warnings[0]
    for _ in range(2):
        assert outbox.drain(sales([])).warnings == ()
    assert calls == [(2, 1), (2, 1)]


def test_max_concurrent_batches_are_on_their_way_at_once(api, load):
    together, threads = threading.Barrier(3, timeout=60), set()

    @api.push(batch_mode="atomic", max_concurrent=3)
    def sales():
        threads.add(threading.get_ident())
        together.wait()

    assert load(sales, 6).pushed == 6 and len(threads) == 3


def test_an_interrupt_keeps_what_was_delivered(api, load, outbox):
    @api.push(batch_mode="atomic")
    def sales(batch_number):
        if batch_number == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(sales())
    assert [row["id"] for row in outbox.rows()] == [1]


def _generator(rows):
    yield rows


@pytest.mark.parametrize(
    ("options", "function", "problem"),
    [
        ({"batch_size": 0}, lambda: {}, "batch_size="),
        ({"batch_mode": "bulk"}, id, "batch_mode="),
        ({"batchsize": 1}, id, "no option 'batchsize'"),
        ({"supported_kinds": ["upsert"]}, id, "supported_kinds="),
        ({"supported_kinds": ["merge"]}, lambda: {}, "takes only the kinds 'merge'"),
        ({"batch_mode": "async"}, lambda: {}, "needs a function under"),
        ({"poll": lambda: {}}, lambda: {}, "no jobs to poll"),
        ({}, lambda region: {}, "needs a value for 'region'"),
        ({}, _generator, "has `yield`"),
    ],
)
def test_a_wrong_push_is_refused_before_any_run(api, options, function, problem):
    with pytest.raises(et.EtlanticError, match=problem):
        et.Table("t", push=api.push(**options)(function))


JOB = """
import attrs
import etlantic as et
from etlantic.blueprints import Blueprint

@attrs.define
class Row:
    id: int

@et.transformation
def copy(rows: et.Input[Row]) -> et.Output[Row]:
    return rows

@Blueprint("crm").push(batch_size=10)
def picky(rows, words=("ok", "error: later", "reject: \\x1b[2J")):
    return {row["_id"]: words[row["id"]] for row in rows}

print("loading job.py")
easy = picky(["ok"] * 3)
"""


def test_the_command(tmp_path, monkeypatch, capsys):
    def command(line, status=0):
        assert main(line.split()) == status
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "in.csv").write_text("id\n0\n1\n2\n")
    run = "run job.py --input rows=in.csv --output result=table:t --store w.duckdb --option result.push=job.py:picky"
    said = command(run)
    assert "1 pushed, 1 queued, 1 rejected" in said and said.count("loading job.py") == 1
    assert command("outbox list w.duckdb").splitlines()[1].split() == ["t", "crm.picky", "1", "0", "1", "0"]
    assert command("outbox list w.duckdb t --state rejected").endswith("rejected         1  \\x1b[2J\n")
    queued, rejected = json.loads(command("outbox list w.duckdb t --json"))
    assert (queued["row"], queued["reason"], rejected["state"]) == ({"id": 1}, "later", "rejected")
    assert "0 pushed, 1 queued" in command("outbox drain w.duckdb t --push job.py:picky", 1)
    assert "push= is one push" in command("outbox drain w.duckdb t --push job.py:Row", 1)
    assert command(f"outbox discard w.duckdb t --id {queued['id']}") == "1 discarded\n"
    assert command("outbox requeue w.duckdb t") == "1 requeued\n"
    assert command("outbox drain w.duckdb t --push job.py:easy").startswith("1 pushed, 0 queued, 0 rejected\n")
    command("outbox remove w.duckdb t")
    assert json.loads(command("outbox list w.duckdb --json")) == []
    assert "no such DuckDB file" in command("outbox requeue absent.duckdb t", 1)
