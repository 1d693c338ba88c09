"""`etlantic.checks` in a frame, in a plan, and as a table's audits."""

import datetime as dt
from typing import TypedDict

import attrs
import pytest

import etlantic as et
from etlantic import Input, InvalidOutput, Output, checks
from etlantic import functions as F
from etlantic.errors import Code
from etlantic.review.comparison import compare

NOW = dt.datetime.now(dt.UTC)


@attrs.define
class Order:
    id: int | None
    status: str | None
    amount: float | None
    shop: int | None


@attrs.define
class Reading:
    n: int | None


@attrs.define
class Shop:
    id: int | None


@attrs.define
class Rejected:
    id: int | None
    reason: str | None


class Routed(TypedDict):
    good: Output[Order]
    bad: InvalidOutput[Rejected]


ORDERS = [
    Order(1, "paid", 5.0, 1),
    Order(2, "lost", 500.0, 1),
    Order(2, "open", 0.0, 9),
    Order(None, None, None, None),
    Order(None, "Paid", float("nan"), 2),
]
INPUTS = {"orders": ORDERS, "shops": [Shop(1), Shop(1), Shop(2), Shop(None)]}


def row_checks(shops):
    return [
        checks.one_of("status", ["open", "paid", None]),
        checks.between("amount", 0, 100),
        checks.unique("id"),
        checks.references("shop", shops, "id"),
        checks.matches("status", "^[a-z]+$"),
        checks.that("has an id", F.col("id").isNotNull()),
        checks.that("positive", "id > 0"),
    ]


OFFENDING = {
    "one_of(status)": 2,
    "between(amount)": 2,
    "unique(id)": 2,
    "references(shop)": 1,
    "matches(status)": 1,
    "has an id": 2,
    "positive": 0,
}


@et.transformation
def warning(orders: Input[Order], shops: Input[Shop]) -> Output[Order]:
    whole = [
        checks.row_count(at_least=6),
        checks.row_count(at_most=5),
        checks.no_rows("one order a shop", lambda rows: rows.groupBy("shop").count().filter("count > 1")),
    ]
    return orders.orderBy(F.desc("amount")).check(*row_checks(shops), *whole, on_failure="warn")


@et.transformation
def routing(orders: Input[Order], shops: Input[Shop]) -> Routed:
    good = orders.check(row_checks(shops), on_failure="route")
    return {"good": good, "bad": good.routed("id")}


@et.transformation
def failing(orders: Input[Order]) -> Output[Order]:
    return orders.check(
        checks.between("amount", 0, 100), checks.that("positive", "id > 0"), checks.matches("status", "a")
    )


def saved(job):
    return et.load_plan(job.plan.to_json())


def test_a_warning_counts_the_offending_rows_and_keeps_them_in_order(engine, tmp_path):
    with pytest.warns(UserWarning, match="The rows fail"):
        report = et.materialize(saved(warning), INPUTS, tmp_path / "out.parquet", engine=engine)
    wanted = [*OFFENDING.items(), ("row_count", 1), ("row_count", 0), ("one order a shop", 1)]
    assert [attrs.astuple(check) for check in report.checks] == [(n, "warned" if k else "passed", k) for n, k in wanted]
    assert [row.status for row in et.frame(tmp_path / "out.parquet").collect()] == [
        "Paid",
        "lost",
        "paid",
        "open",
        None,
    ]


@pytest.mark.parametrize("local", ["duckdb", "polars"])
def test_a_routed_row_comes_out_once_with_its_first_reason(local):
    outputs = et.run(saved(routing), INPUTS, engine=local)
    assert [row.id for row in outputs["good"].collect()] == [1]
    reasons = sorted(row.reason.removeprefix("PMXFORM530 ") for row in outputs["bad"].collect())
    assert reasons == ["has an id", "one_of(status)", "one_of(status)", "unique(id)"]
    report = et.materialize(routing, INPUTS, {}, engine=local)
    assert {check.name: check.offending_rows for check in report.checks} == OFFENDING
    assert {check.outcome for check in report.checks} == {"routed", "passed"}


@pytest.mark.parametrize("local", ["duckdb", "polars"])
def test_a_failure_names_every_check_and_writes_nothing(local, tmp_path):
    wanted = r"fail between\(amount\) \(2 offending rows\); matches\(status\) \(2 offending rows\)\."
    for place in (tmp_path / "out.csv", et.Table("out", store=tmp_path / "w.duckdb")):
        with pytest.raises(et.EtlanticError, match=wanted) as raised:
            et.materialize(failing, ORDERS, place, engine=local)
        assert raised.value.code == Code.CHECK_FAILED
    assert not (tmp_path / "out.csv").exists()
    report = et.materialize(failing, ORDERS[:1], tmp_path / "out.csv", engine=local)
    assert [check.outcome for check in report.checks] == ["passed"] * 3


@pytest.mark.parametrize("later", [lambda f: f.limit(1), lambda f: f.filter("id = 1"), lambda f: f.select(F.lit(1))])
def test_no_later_step_spares_a_row_from_a_check(later):
    with pytest.raises(et.EtlanticError, match="PMXFORM530"):
        later(failing(ORDERS[:1]).union(et.frame(ORDERS, Order)).check(checks.between("amount", high=100))).collect()


@pytest.mark.parametrize("local", ["duckdb", "polars"])
@pytest.mark.parametrize("bad", [None, 0, 31, 32, 39])
def test_of_many_checks_on_the_way_to_a_file_each_can_fail_and_null_passes(bad, local, tmp_path):
    @et.transformation
    def job(rows: Input[Reading]) -> Output[Reading]:
        return rows.check(*(checks.that(f"not {n}", F.col("n") != n) for n in range(40)))

    rows, path = [Reading(None), Reading(-1), Reading(bad)], tmp_path / "out.parquet"
    if bad is None:
        assert et.materialize(job, rows, path, engine=local).outputs["result"].rows == 3
    else:
        with pytest.raises(et.EtlanticError, match=rf"The rows fail not {bad} \(1 offending row\)\."):
            et.materialize(job, rows, path, engine=local)


def test_a_check_judges_the_very_rows_that_are_drawn():
    drawn = et.frame({"n": list(range(2000))}).filter(F.rand() < 0.5)
    with pytest.warns(UserWarning) as caught:
        kept = drawn.check(checks.that("never", "false"), on_failure="warn").count()
    assert f"({kept:,} offending rows)" in str(caught[0].message)


@pytest.mark.parametrize(
    ("values", "of", "is_fresh"),
    [
        ([NOW - dt.timedelta(days=9), NOW - dt.timedelta(hours=1), None], "timestamp", True),
        ([NOW - dt.timedelta(hours=3)], "timestamp", False),
        ([NOW.replace(tzinfo=None)], "timestamp_ntz", True),
        ([NOW.date()], "date", True),
        ([NOW.date() - dt.timedelta(days=2)], "date", False),
        ([], "date", False),
    ],
)
def test_fresh(values, of, is_fresh):
    rows = et.frame({"at": values}, f"at {of}")
    assert checks.fresh("at", dt.timedelta(hours=2)).offending(rows).count() == (not is_fresh)


def test_checks_are_part_of_the_plan():
    @et.transformation
    def looser(orders: Input[Order]) -> Output[Order]:
        return orders.check(
            checks.between("amount", 0, 999), checks.that("positive", "id > 0"), checks.matches("status", "a")
        )

    assert saved(failing).fingerprint == failing.plan.fingerprint
    assert compare(saved(failing)._definition, saved(looser)._definition)
    assert not compare(saved(failing)._definition, saved(failing)._definition)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda rows: rows.check(),
        lambda rows: rows.check(F.col("id") > 0),
        lambda rows: rows.check(checks.unique("id"), on_failure="drop"),
        lambda rows: rows.check(checks.row_count(at_least=1), on_failure="route"),
        lambda rows: rows.check(checks.fresh("id", dt.timedelta(days=1))),
        lambda rows: rows.check(checks.no_rows("x", lambda _: None)),
    ],
)
def test_a_mistake_is_a_coded_error(mistake):
    with pytest.raises(et.EtlanticError, match=Code.BAD_ARGUMENT):
        mistake(et.frame(ORDERS, Order))
