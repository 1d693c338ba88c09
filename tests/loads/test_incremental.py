"""What an incremental input gives each run."""

import datetime as dt
import os
import shutil
from decimal import Decimal
from pathlib import Path
from typing import Annotated, TypedDict

import attrs
import pytest

import etlantic as et
from etlantic import Input, InvalidOutput, Output, checks
from etlantic import functions as F

pytestmark = pytest.mark.usefixtures("in_tmp_path")
STORE = "warehouse.duckdb"
LOG = et.Table("log", store=STORE, kind="append")


@attrs.define
class Event:
    id: int
    at: int | None


@attrs.define
class Rejected:
    id: int
    reason: str | None


class Sorted(TypedDict):
    valid: Output[Event]
    invalid: InvalidOutput[Rejected]


@et.transformation
def sort_out(events: Input[Event]) -> Sorted:
    valid = events.check(checks.that("positive", F.col("id") > 0), on_failure="route")
    return {"valid": valid, "invalid": valid.routed("id")}


def ids(table):
    return sorted(row.id for row in et.frame(table).collect())


def events(*pairs):
    return [Event(*pair) for pair in pairs]


def write(path, *ids):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write("id,at\n" + "".join(f"{each},{each}\n" for each in ids))


def test_each_table_of_a_run_gets_what_is_new_to_it(engine):
    outputs = {"valid": et.Table("events", store=STORE, kind="merge", key="id"), "invalid": LOG}
    first = events((1, 10), (-1, 10))
    et.materialize(sort_out, et.Incremental(first, "at", lag=2), outputs, engine=engine)
    later = et.Incremental([*first, *events((2, 9), (-2, 10), (3, 7))], "at", lag=2)
    report = et.materialize(sort_out, later, outputs, engine=engine)
    assert (report.run_type, report.changed) == ("incremental", True)
    assert [(output.rows, output.inserted) for output in report.outputs.values()] == [(2, 1), (1, 1)]
    assert (ids(outputs["valid"]), ids(LOG)) == ([1, 2], [-2, -1])


def test_a_table_that_is_added_later_gets_everything_and_the_others_lose_nothing():
    et.materialize(sort_out, et.Incremental(events((1, 1), (-1, 1), (2, 5)), "at"), {"valid": LOG})
    outputs = {"valid": LOG, "invalid": et.Table("rejected", store=STORE, kind="append")}
    report = et.materialize(sort_out, et.Incremental(events((-1, 1), (2, 5), (3, 6)), "at"), outputs)
    assert [output.run_type for output in report.outputs.values()] == ["incremental", "backfill"]
    assert (ids(LOG), ids(outputs["invalid"])) == ([1, 2, 3], [-1])


@pytest.mark.parametrize(
    ("of", "values", "lag"),
    [
        (dt.date, [dt.date(2024, 1, day) for day in (1, 3, 4, 5)], dt.timedelta(hours=25)),
        (
            dt.datetime,
            [dt.datetime(2024, 1, 1, 0, 0, 0, micro) for micro in (1, 3, 4, 5)],
            dt.timedelta(microseconds=2),
        ),
        (
            Annotated[dt.datetime, et.types.Zoned],
            [dt.datetime(2024, 10, 27, 0, 0, tzinfo=dt.UTC) + dt.timedelta(minutes=m) for m in (0, 30, 60, 90)],
            dt.timedelta(hours=1),
        ),
        (Decimal, [Decimal(text) for text in ("1E-18", "0.3", "0.4", "0.5")], 0.2),
        (float, [0.25, 0.5, 0.75, 1.0], 0.5),
    ],
)
def test_each_kind_of_cursor_through_each_store(store, of, values, lag):
    contract = attrs.make_class("Row", {"id": attrs.field(type=int), "at": attrs.field(type=of)})
    source, log = et.Table("source", store=store, kind="append"), et.Table("log", store=store, kind="append")
    for arrived in ([2, 3], [0, 1, 3]):
        et.materialize(contract, [contract(at, values[at]) for at in arrived], source)
        et.materialize(contract, et.Incremental(source, "at", lag=lag), log, timezone="Europe/Paris")
    assert ids(log) == [1, 2, 3, 3]


def test_initial_is_the_lowest_value_ever_read():
    for _ in range(2):
        et.materialize(Event, et.Incremental(events((1, 4), (2, 5), (3, 6)), "at", initial=5, lag=9), LOG)
    assert ids(LOG) == [2, 3]


def test_a_longer_lag_or_another_kind_doubles_nothing():
    rows = events((1, 1), (2, 5))
    et.materialize(Event, et.Incremental(rows, "at"), attrs.evolve(LOG, kind="merge", key="id"))
    for lag in (0, 9):
        rows.append(Event(len(rows) + 1, 6 + lag))
        et.materialize(Event, et.Incremental(rows, "at", lag=lag), LOG)
    assert ids(LOG) == [1, 2, 3, 4]


def test_a_date_far_ahead_does_not_hide_later_rows():
    contract = attrs.make_class("Row", {"id": attrs.field(type=int), "at": attrs.field(type=dt.date)})
    rows = [contract(1, dt.date(2024, 1, 1)), contract(2, dt.date.max)]
    for more in ([], [contract(3, dt.date(2024, 1, 2))]):
        et.materialize(contract, et.Incremental([*rows, *more], "at"), LOG)
    assert ids(LOG) == [1, 2, 3]


def test_a_source_that_loses_a_column_is_told_apart_by_its_cursor_or_refused():
    wide = attrs.make_class("Wide", {"note": attrs.field(type=str | None)}, bases=(Event,))
    et.materialize(wide, et.Incremental([wide(1, 5, "a")], "at"), LOG)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM603.*lost a column"):
        et.materialize(Event, et.Incremental(events((1, 5), (2, 5)), "at"), LOG)
    for _ in range(2):
        et.materialize(Event, et.Incremental(events((1, 5), (3, 6)), "at"), LOG)
    assert ids(LOG) == [1, 3]


@attrs.define
class NotedEvent:
    id: int
    at: int | None
    note: str | None = None


def test_a_row_that_is_away_while_the_source_gains_a_column_is_not_doubled():
    et.materialize(Event, et.Incremental(events((1, 5), (2, 5), (2, 5)), "at", lag=3), LOG)
    for present in ([1], [1, 2], [3], [1, 2, 2, 2, 3]):
        et.materialize(NotedEvent, et.Incremental([NotedEvent(id, 5, "x") for id in present], "at", lag=3), LOG)
    assert ids(LOG) == [1, 2, 2, 2, 3]


@pytest.mark.parametrize("present", [[1, 2, 3], [3]])
def test_a_late_row_is_not_lost_when_a_column_comes_and_goes(present):
    et.materialize(Event, et.Incremental(events((1, 5), (2, 5)), "at", lag=3), LOG)
    et.materialize(NotedEvent, et.Incremental([NotedEvent(1, 5), NotedEvent(2, 5)], "at", lag=3), LOG)
    with pytest.raises(et.EtlanticError, match="lost a column"):
        et.materialize(Event, et.Incremental([Event(id, 5) for id in present], "at", lag=3), LOG)
    for late in ([], events((3, 6)), events((3, 6), (4, 5))):
        et.materialize(Event, et.Incremental([*events((1, 5), (2, 5)), *late], "at", lag=3), LOG)
    assert ids(LOG) == [1, 2, 3, 4]


def test_a_source_in_another_place_must_say_whether_it_is_the_same():
    write("eu/a.csv", 1, 5)
    write("eu/b.csv", 5, 6)
    write("us/a.csv", 2)
    for path in ("eu/a.csv", "eu/b.csv"):
        et.materialize(Event, et.Incremental(path, "at"), LOG)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM603.*name='files in eu'"):
        et.materialize(Event, et.Incremental("us/a.csv", "at"), LOG)
    et.materialize(Event, et.Incremental("us/a.csv", "at", name="us"), LOG)
    assert ids(LOG) == [1, 2, 5, 6]


def test_each_file_is_taken_once(store):
    log = et.Table("log", store=store, kind="append")

    def run(folder="landing"):
        return et.materialize(Event, et.Incremental(f"{folder}/*.csv"), log).outputs["result"].inserted

    os.mkdir("landing")
    assert run() == 0
    write("landing/b.csv", 1, 2)
    open("landing/uploading.csv", "w").close()
    assert run() == 2
    write("landing/a.csv", 1, 2)
    write("landing/b.csv", 1, 2)
    write("landing/uploading.csv", 3)
    assert (run(), run(os.path.abspath("landing"))) == (3, 0)
    shutil.move("landing", "moved")
    assert run("moved") == 0
    write("moved/a.csv", 1, 2, 4)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM603.*'a.csv' has changed"):
        run("moved")
    assert ids(log) == [1, 1, 2, 2, 3]


def test_a_changed_file_is_merged_again_also_from_a_bucket(bucket):
    table = et.Table("events", store=f"delta:{bucket}/lake", kind="merge", key="id")
    counts = []
    for rows in ([(1, 1)], None, [(1, 22), (2, 2)]):
        if rows:
            et.materialize(Event, events(*rows), f"{bucket}/landing/day.csv")
        output = et.materialize(Event, et.Incremental(f"{bucket}/landing"), table).outputs["result"]
        counts.append((output.rows, output.inserted, output.updated))
    assert counts == [(1, 1, 0), (0, 0, 0), (2, 1, 1)]


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        (et.Incremental([], "at"), et.Table("t", store=STORE), "would replace all"),
        (et.Incremental([], "at"), "out.csv", "kept with a table"),
        (et.Incremental([{"id": 1}]), LOG, "Name a cursor"),
        (et.Incremental([], "ta"), LOG, "no field 'ta'"),
        (et.Incremental([], "at", lag=dt.timedelta(1)), LOG, "lag= takes such a number"),
        (et.Incremental([], "at", lag=-1), LOG, "0 or more"),
        (et.Incremental([], "at", initial="soon"), LOG, "initial="),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(source, output, words):
    with pytest.raises(et.EtlanticError, match=f"PMXFORM603.*{words}"):
        et.materialize(Event, source, output)
    assert not os.listdir()


@attrs.define
class Count:
    id: int
    at: int
    units: int | et.Invalid


@attrs.define
class GoodCount:
    id: int
    at: int
    units: int


class Received(TypedDict):
    valid: Output[GoodCount]
    invalid: InvalidOutput[et.Rejects[Count]]


@et.transformation
def receive(counts: Input[Count]) -> Received:
    valid = counts.withColumn("units", F.on_error(counts.units, "route"))
    return {"valid": valid, "invalid": et.rejects(valid, Count)}


def deliver(name, *lines):
    Path("in").mkdir(exist_ok=True)
    Path("in", name).write_text("\n".join(["id,at,units", *lines, ""]))


def test_a_rejected_row_does_not_move_the_watermark():
    outputs = {"valid": LOG, "invalid": et.Table("rejects", store=STORE, kind="append")}
    for name, lines in {"1.csv": ["1,5,1", "2,500,bad"], "2.csv": ["3,6,1"]}.items():
        deliver(name, *lines)
        et.materialize(receive, et.Incremental("in", "at"), outputs)
    assert (ids(LOG), ids(outputs["invalid"])) == ([1, 3], ["2"])


def test_a_rerun_keeps_the_rejects_and_mending_them_ends_no_other_key():
    deliver("1.csv", "1,5,1", "2,5,bad")
    history = et.Table("history", store=STORE, kind="scd2", key="id")
    outputs = {"valid": history, "invalid": "rejects.csv"}
    assert [et.materialize(receive, et.Incremental("in"), outputs).changed for _ in range(2)] == [True, False]
    assert sorted(os.listdir()) == ["in", "rejects.csv", STORE]
    Path("mended.csv").write_text(Path("rejects.csv").read_text().replace(",bad,", ",7,"))
    et.materialize(receive, "mended.csv", outputs)
    assert sorted((row.id, row.units, row.is_current) for row in et.frame(history).collect()) == [
        (1, 1, True),
        (2, 7, True),
    ]
    groups = {"valid": et.Table("groups", store=STORE, kind="tracked", key="at")}
    et.materialize(receive, "in", groups)
    with pytest.raises(et.EtlanticError, match="whole groups"):
        et.materialize(receive, "mended.csv", groups)


def test_a_table_is_not_emptied_by_a_forgotten_kind_or_an_archived_folder():
    deliver("1.csv", "1,5,1")
    et.materialize(GoodCount, et.Incremental("in"), LOG)
    with pytest.raises(et.EtlanticError, match="kind='append'"):
        et.materialize(GoodCount, [GoodCount(2, 2, 2)], et.Table("log", store=STORE))
    os.remove("in/1.csv")
    with pytest.raises(et.EtlanticError, match="no files now"):
        et.materialize(GoodCount, et.Incremental("in"), LOG, backfill=True)
    assert ids(LOG) == [1]
