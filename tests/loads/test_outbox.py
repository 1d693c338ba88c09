"""What an outbox holds after each sort of run, and the order in which it is sent."""

import contextlib
import json
import subprocess
import sys
import threading
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

import etlantic as et
from etlantic.stores.outbox import queue, recording
from etlantic.stores.outbox.pushing import Answer, Push, Sender, Status
from etlantic.testing.store_kit import _contract

COLUMNS = (("id", "int"), ("v", "string"))


class Receiver(Push, Sender):
    """`judge` gives each row's word. `seen` has those that were taken, and `batches` all that came."""

    name = "receiver"

    def __init__(self, judge=lambda row: "ok", batch_size=10):
        self.judge, self.batch_size, self.seen, self.batches = judge, batch_size, [], []

    def opened(self):
        return contextlib.nullcontext(self)

    def send(self, batch):
        self.batches.append(batch)
        words = [self.judge(row) for row in batch.rows]
        self.seen += [row for row, word in zip(batch.rows, words, strict=True) if word == "ok"]
        statuses = {row["_id"]: Status(word, f"{word}ed") for row, word in zip(batch.rows, words, strict=True)}
        return Answer(statuses, failure="It is down." if set(words) == {"error"} else None)

    def taken(self):
        seen, self.seen = self.seen, []
        return [(row["_change"], row["id"], row["v"]) for row in seen]


@pytest.fixture
def file(tmp_path):
    """It is kept open, since opening it is most of a small run's time."""
    with duckdb.connect(path := str(tmp_path / "w.duckdb")):
        yield path


def load(store, rows, push, kind="merge", columns=COLUMNS, key="id", **options):
    table = et.Table("t", store=store, kind=kind, key=() if kind in ("table", "append") else key, push=push)
    records = [dict(zip(dict(columns), row, strict=True)) for row in rows]
    return et.materialize(_contract(columns), records, table, **options)


def outbox(store):
    return et.Outbox(et.Table("t", store=store))


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("table", [("delete", 1, "a"), ("delete", 2, "b"), ("insert", 2, "c"), ("insert", 3, "d")]),
        ("append", [("insert", 2, "c"), ("insert", 3, "d")]),
        ("merge", [("update", 2, "c"), ("insert", 3, "d")]),
        ("tracked", [("delete", 1, "a"), ("delete", 2, "b"), ("insert", 3, "d"), ("insert", 2, "c")]),
        ("scd2", [("delete", 1, "a"), ("update", 2, "c"), ("insert", 3, "d")]),
    ],
)
def test_each_kind_pushes_the_changes_that_it_counts(file, kind, wanted):
    push = Receiver()
    load(file, [(1, "a"), (2, "b")], push, kind)
    assert push.taken() == [("insert", 1, "a"), ("insert", 2, "b")]
    output = load(file, [(2, "c"), (3, "d")], push, kind).outputs["result"]
    assert [row.get("_before") for row in push.seen] == [
        {"id": 2, "v": "b"} if c == "update" else None for c, *_ in wanted
    ]
    assert push.taken() == wanted
    assert (output.pushed, output.queued, output.rejected) == (output.inserted + output.updated + output.deleted, 0, 0)
    assert load(file, [] if kind == "append" else [(2, "c"), (3, "d")], push, kind).pushed == 0


def test_a_table_without_a_push_has_no_outbox(file):
    assert load(file, [(1, "a")], None).outputs["result"].queued is None
    with duckdb.connect(file) as connection:
        assert "outbox" not in {name for (name,) in connection.sql("SELECT table_name FROM duckdb_tables").fetchall()}
    with pytest.raises(et.EtlanticError, match=r"PMXFORM620.*no outbox"):
        outbox(file).counts()


def test_no_change_is_missed_before_the_push_or_in_a_run_without_it(file):
    push = Receiver()
    load(file, [(1, "a")], None)
    assert "all its rows are sent" in load(file, [(1, "b")], push).warnings[0]
    assert push.taken() == [("insert", 1, "a"), ("update", 1, "b")]
    report = load(file, [(1, "c")], None)
    assert report.queued == 1 and "this run has no push=" in report.warnings[0]
    assert load(file, [], push).pushed == 1 and push.taken() == [("update", 1, "c")]
    load(file, [(1, "d")], None)
    assert outbox(file).remove() == 1
    assert load(file, [(1, "e")], None).warnings == ()
    load(file, [], push)
    assert push.taken() == [("insert", 1, "e")]


def test_a_run_that_fails_pushes_nothing(file):
    push = Receiver()
    load(file, [(1, "a")], push)
    table = et.Table("t", store=file, kind="merge", key="id", push=push, audits=et.checks.row_count(at_most=1))
    with pytest.raises(et.EtlanticError, match="PMXFORM530"):
        et.materialize(_contract(COLUMNS), [{"id": 2, "v": "b"}], table)
    load(file, [], push)
    assert push.taken() == [("insert", 1, "a")]


def test_a_repeated_run_drains(file):
    load(file, [(1, "a")], Receiver(lambda row: "error"), run_id="night")
    report = load(file, [(1, "b")], push := Receiver(), run_id="night")
    assert report.pushed == 1 and push.taken() == [("insert", 1, "a")]


def test_a_change_keeps_its_columns_and_waits_for_those_under_another_key(file):
    push = Receiver(lambda row: "error" if row["id"] == 1 else "ok")
    load(file, [(1, "a"), (2, "b")], push)
    load(file, [(2, "b", "1.5")], push, columns=(*COLUMNS, ("w", "string")))
    assert push.seen[-1]["_before"] == {"id": 2, "v": "b", "w": None}
    other = (("id", "int"), ("v", "decimal(5,2)"))
    assert load(file, [(3, Decimal("1.50"))], push, columns=other, key="v", backfill=True).queued == 3
    push.judge, push.seen = lambda row: "ok", []
    assert outbox(file).drain(push).pushed == 3
    assert push.taken() == [("insert", 1, "a"), ("delete", 1, "a"), ("insert", 3, Decimal("1.50"))]
    assert [(batch.key, batch.columns.names) for batch in push.batches[-3:]] == [
        (("id",), ["id", "v"]),
        (("id",), ["id", "v", "w"]),
        (("v",), ["id", "v", "w"]),
    ]


def test_an_error_holds_back_only_its_own_key(file):
    push = Receiver(lambda row: "error" if (row["id"], row["v"]) == (1, "a") else "ok")
    load(file, [(1, "a"), (2, "a")], push)
    report = load(file, [(1, "b"), (2, "b")], push)
    assert (report.pushed, report.queued) == (1, 2) and push.taken() == [("insert", 2, "a"), ("update", 2, "b")]
    first, second = outbox(file).rows()
    assert (first["_attempts"], first["_reason"], second["_attempts"]) == (2, "errored", 0)
    assert {batch.rows[0]["_id"] for batch in push.batches} == {first["_id"]}


@pytest.mark.parametrize(("kind", "wanted"), [("append", [("insert", 2, "b")]), ("table", [])])
def test_without_a_key_only_deletes_need_an_order(file, kind, wanted):
    push = Receiver(lambda row: "error" if row["id"] == 1 else "ok")
    load(file, [(1, "a")], push, kind)
    load(file, [(2, "b")], push, kind)
    assert push.taken() == wanted


def test_rejected_changes_are_requeued_in_order_and_never_after_a_later_one(store):
    load(store, [(1, "a"), (2, "a"), (3, "a")], Receiver(lambda row: "reject"))
    push = Receiver(lambda row: "reject" if row["id"] == 1 else "ok")
    assert load(store, [(1, "b"), (2, "b")], push).rejected == 1
    box = outbox(store)
    assert box.counts() == {"queued": 0, "submitted": 0, "rejected": 3, "superseded": 1}
    (stale,) = box.rows("superseded")
    assert (stale["id"], stale["v"], stale["_reason"]) == (2, "a", "rejected")
    with pytest.raises(et.EtlanticError, match=r"PMXFORM620.*is superseded"):
        box.requeue(stale["_id"])
    assert box.requeue() == 3
    box.drain(push := Receiver())
    assert push.taken() == [("insert", 1, "a"), ("insert", 3, "a"), ("update", 1, "b")]
    assert box.discard() == 1 and list(box.rows()) == []


def test_without_a_key_only_an_equal_row_supersedes_a_delete(file):
    load(file, [(1, "a"), (2, "a")], Receiver(), "table")
    load(file, [(2, "a"), (3, "a")], Receiver(lambda row: "reject" if row["_change"] == "delete" else "ok"), "table")
    assert sorted((row["id"], row["_state"]) for row in outbox(file).rows()) == [(1, "rejected"), (2, "superseded")]
    assert outbox(file).requeue() == 1
    outbox(file).drain(push := Receiver())
    assert push.taken() == [("delete", 1, "a")]


def test_a_receiver_that_is_down_is_left_alone_and_bad_rows_starve_no_others(file):
    push = Receiver(lambda row: "error" if row["id"] < 25 else "ok", batch_size=1)
    assert load(file, [(id, "a") for id in range(30)], push).queued == 30 and len(push.batches) == 10
    assert [outbox(file).drain(push).queued for _ in range(3)][-1] == 25


def test_an_outbox_of_many_pages(store, monkeypatch):
    monkeypatch.setattr(queue, "PAGE", 4)
    monkeypatch.setattr(recording, "_FREE_SECONDS", 0)
    load(store, [(id, "a") for id in range(10)], Receiver(lambda row: "ok" if row["id"] % 2 else "error"))
    load(store, [(id, "b") for id in range(10)], push := Receiver())
    taken = push.taken()
    assert sorted(taken) == [
        *(("insert", id, "a") for id in range(0, 10, 2)),
        *(("update", id, "b") for id in range(10)),
    ]
    assert all(taken.index(("insert", id, "a")) < taken.index(("update", id, "b")) for id in range(0, 10, 2))


def _one_drain_at_a_time(store, monkeypatch):
    reports = []

    def meanwhile(row):
        monkeypatch.setenv("ETLANTIC_STORE_WAIT", "0")
        (other := threading.Thread(target=lambda: reports.append(load(store, [(1, "b")], Receiver())))).start()
        other.join()
        return "ok"

    load(store, [(1, "a")], Receiver(meanwhile))
    assert reports[0].outputs["result"].updated == 1 and "PMXFORM604" in reports[0].warnings[0]
    assert outbox(store).drain(push := Receiver()).pushed == 1 and push.taken() == [("update", 1, "b")]


def test_a_second_run_commits_during_a_drain_but_does_not_drain_too(store, monkeypatch):
    _one_drain_at_a_time(store, monkeypatch)


@pytest.mark.slow
def test_nor_does_it_in_a_bucket(bucket, monkeypatch):
    _one_drain_at_a_time(f"delta:{bucket}/lake", monkeypatch)


@pytest.mark.slow
def test_another_program_can_open_the_file_and_read_the_outbox_during_a_push(tmp_path):
    def read(row):
        query = "SELECT change, row, state FROM _etlantic.outbox"
        code = f"import duckdb, json; print(json.dumps(duckdb.connect({file!r}).sql({query!r}).fetchall()))"
        found.extend(json.loads(subprocess.check_output([sys.executable, "-c", code])))
        return "ok"

    file, found = str(tmp_path / "w.duckdb"), []
    load(file, [(1, "a")], Receiver(read))
    assert found == [["insert", '{"id":1,"v":"a"}', "queued"]]


def test_a_table_on_the_users_connection():
    with duckdb.connect() as connection:
        assert load(None, [(1, "a")], Receiver(lambda row: "error"), connection=connection).queued == 1
        assert et.Outbox(et.Table("t", push=Receiver()), connection=connection).drain().pushed == 1


def test_write_warns_of_what_stays_queued_and_a_far_date_stays_text(file):
    rows = et.frame(pa.table({"day": pa.array([3_000_000], pa.date32())}))
    with pytest.warns(UserWarning, match="1 of the changes queued"):
        et.write({"t": rows}, {"t": et.Table("t", store=file, push=Receiver(lambda row: "error"))})
    assert [row["day"] for row in outbox(file).rows()] == ["10183-09-21"]


def test_what_cannot_be_pushed_is_refused_before_the_run(file):
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*'_id'"):
        et.write({"t": et.frame([{"_id": 1}])}, {"t": et.Table("t", store=file, push=Receiver())})
    with pytest.raises(et.EtlanticError, match=r"PMXFORM601.*push= is one push"):
        et.Table("t", push=print)
