"""Incremental inputs whose files have bad cells, footers or options."""

from pathlib import Path
from typing import TypedDict

import attrs
import pytest

import etlantic as et
from etlantic import Input, InvalidOutput, Output
from etlantic import functions as F

pytestmark = pytest.mark.usefixtures("in_tmp_path")
LOG = et.Table("log", store="warehouse.duckdb", kind="append")


@attrs.define
class Raw:
    at: int
    units: int | et.Invalid


class Outcome(TypedDict):
    valid: Output[Raw]
    invalid: InvalidOutput[et.Rejects[Raw]]


@et.transformation
def receive(rows: Input[Raw]) -> Outcome:
    valid = rows.withColumn("units", F.on_error(rows.units, "route"))
    return {"valid": valid, "invalid": et.rejects(valid, Raw)}


def deliver(name, *rows):
    Path("in").mkdir(exist_ok=True)
    for old in Path("in").iterdir():
        old.unlink()
    Path("in", name).write_text("\n".join(["at,units", *rows, ""]))


def test_a_bad_cell_is_known_by_its_text(engine):
    for name, rows in {"a.csv": ["1,2O"], "b.csv": ["1,3O"], "c.csv": ["1,7", "1,3O", "1,2O"]}.items():
        deliver(name, *rows)
        et.materialize(receive, et.Incremental("in", cursor="at"), {"invalid": LOG}, engine=engine)
    assert sorted((row.units, row.reject_file) for row in et.frame(LOG).collect()) == [
        ("2O", "in/a.csv"),
        ("3O", "in/b.csv"),
    ]


def test_without_its_text_a_bad_cell_is_known_by_its_cause_wherever_it_stands(engine):
    taken = []
    for name, rows in {"a.csv": ["1,x"], "b.csv": ["1,1.5"], "c.csv": ["1,1.5", "1,x"]}.items():
        deliver(name, *rows)
        report = et.materialize(Raw, et.Incremental("in", cursor="at"), LOG, engine=engine)
        taken += [output.inserted for output in report.outputs.values()]
    assert taken == [1, 1, 0]


def test_a_new_file_without_a_footer_loses_no_row():
    source = et.Incremental(et.File("in", skip_footer=1))
    deliver("a.csv", "1,1", "Total,1")
    et.materialize(Raw, source, LOG)
    deliver("b.csv", "2,2", "3,3")
    with pytest.raises(et.EtlanticError, match=r"b.csv, line 3: `skip_footer`.*looks like data"):
        et.materialize(Raw, source, LOG)
    assert et.frame(LOG).count() == 1


@pytest.mark.parametrize(("option", "advice"), [("encoding", r"et.File\(path, encoding="), ("cursr", "'cursor'")])
def test_an_unknown_option_is_a_coded_error(option, advice):
    with pytest.raises(et.EtlanticError, match=advice):
        et.Incremental("in", **{option: "x"})
