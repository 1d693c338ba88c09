"""`diff` shows every change, and judges changes of rules."""

import dataclasses
import random
from typing import Annotated as A
from typing import Literal, NamedTuple, TypedDict

import annotated_types as at
import pydantic as p
import pytest

import etlantic as et
from etlantic import Input, Output, Parameter, Window, checks
from etlantic import functions as F
from etlantic.review.comparison import compare

LONG = "x" * 300
# Each choice that the job makes: as it was, as it becomes, and the words that must then be shown.
CHOICES = {
    "operator": ("__le__", "__lt__", " < "),
    "options": (["paid", "cancelled"], ["paid"], "removed 'cancelled'"),
    "text": (f"{LONG}old", f"{LONG}new", "xnew"),
    "number": (1001, 1002, "1002"),
    "width": ("int", "bigint", "bigint"),
    "function": (F.lower, F.upper, "upper("),
    "scale": (3, 4, "4"),
    "frame": (-2, -7, "rows -7 to 0"),
    "direction": ("asc", "desc", "desc nulls last"),
    "partition": (["status"], ["status", "id"], "orders.id"),
    "join": ("inner", "left", "left join"),
    "side": ("a.id", "b.id", "right(orders.id)"),
    "mode": ("fail", "null", "else null"),
    "default": (f"{LONG}one", f"{LONG}two", "xtwo"),
    "role": (Output, et.SideOutput, "now side"),
    "limit": (50, 60, "limit 60"),
    "nulls": ("asc_nulls_first", "asc_nulls_last", "asc nulls last"),
    "filters_first": (True, False, "computed after"),
    "dialect": ("portable", "pyspark", "now pyspark"),
}


class Order(NamedTuple):
    id: int
    status: str
    amount: float


class Result(NamedTuple):
    id: int | None
    score: float | None
    running: float | None


def changes(old, new):
    return compare(*(et.load_plan(job.plan.to_json())._definition for job in (old, new)))


def long_job(changed):
    choose = {name: choice[name in changed] for name, choice in CHOICES.items()}

    def job(orders, word=choose["default"]):
        known = choose["function"](F.concat("status", F.lit(choose["text"]), word)).isin(*choose["options"])
        score = F.bround(F.col("amount") + F.lit(choose["number"]), choose["scale"])
        for step in range(12):
            score = F.when(known, score).otherwise(F.lit(step * 100.0))
        score = score + F.on_error(F.col("status").cast(choose["width"]), choose["mode"])
        window = Window.partitionBy(*choose["partition"]).orderBy(getattr(F.col("id"), choose["direction"])())
        keep = getattr(F.col("amount"), choose["operator"])(0.5)
        rows = orders.filter(keep) if choose["filters_first"] else orders
        rows = rows.select(
            "*", score.alias("score"), F.sum("amount").over(window.rowsBetween(choose["frame"], 0)).alias("running")
        )
        rows = rows if choose["filters_first"] else rows.filter(keep)
        joined = rows.alias("a").join(orders.alias("b"), F.col("a.status") == F.col("b.status"), choose["join"])
        result = joined.select(choose["side"], "score", "running")
        return result.orderBy(getattr(F.col("score"), choose["nulls"])()).limit(choose["limit"])

    job.__annotations__ = {"orders": Input[Order], "word": Parameter[str], "return": choose["role"][Result]}
    return et.transformation(dialect=choose["dialect"])(job)


SEEDED = [random.Random(seed).sample(sorted(CHOICES), 4) for seed in range(20)]


@pytest.mark.parametrize("changed", [[name] for name in CHOICES] + SEEDED, ids="+".join)
def test_every_change_is_shown(changed):
    shown = "\n".join(change.what for change in changes(long_job([]), long_job(changed)))
    assert [name for name in changed if CHOICES[name][2] not in shown] == []
    assert len(shown) < 30_000


def test_the_report_on_a_plan_that_reuses_its_columns_stays_small():
    def doubling(first):
        @et.transformation
        def job(orders: Input[Order]) -> Output[Order]:
            for step in range(60):
                orders = orders.withColumn(
                    "amount", getattr(orders.amount, first if step % 2 else "__add__")(orders.amount)
                )
            return orders

        return job

    assert 0 < sum(len(change.what) for change in changes(doubling("__mul__"), doubling("__sub__"))) < 100_000


def passing(given, made):
    def job(rows):
        return rows

    contracts = [dataclasses.make_dataclass("Row", [("x", hint)]) for hint in (given, made)]
    job.__annotations__ = {"rows": Input[contracts[0]], "return": Output[contracts[1]]}
    return et.transformation(job)


@pytest.mark.parametrize(
    ("plain", "loose", "tight"),
    [
        (int, int, p.PositiveInt),
        (int, A[int, at.Ge(0)], A[int, at.Gt(0)]),
        (int, A[int, at.Le(9)], Literal[1, 9]),
        (int, A[int, at.MultipleOf(2)], A[int, at.MultipleOf(6)]),
        (str, Literal["a", "b"], Literal["a"]),
        (str, A[str, at.MaxLen(3)], A[str, at.MaxLen(2)]),
        (str, str, p.constr(pattern="a")),
        (list[int], list[A[int, at.Lt(5)]], list[A[int, at.Le(4)]]),
    ],
)
def test_an_input_breaks_by_asking_more_and_an_output_by_promising_less(plain, loose, tight):
    def is_breaking(old, new):
        found = changes(passing(*old), passing(*new))
        assert found
        return any(change.breaking for change in found)

    assert is_breaking((loose, plain), (tight, plain))
    assert not is_breaking((tight, plain), (loose, plain))
    assert is_breaking((plain, tight), (plain, loose))
    assert not is_breaking((plain, loose), (plain, tight))


@pytest.mark.parametrize(
    ("old", "new", "words", "breaking"),
    [
        (int, A[int, et.Alias("X")], "now from ['X', 'x']", False),
        (int, A[int, p.Field(alias="X")], "now from ['X']", True),
        (int, A[int, p.Field(default=1)], "default was none, now 1", False),
        (A[int, p.Field(default=1)], int, "default was 1, now none", True),
    ],
)
def test_aliases_and_defaults_of_an_input(old, new, words, breaking):
    (change,) = changes(passing(old, int), passing(new, int))
    assert (change.where, words in change.what, change.breaking) == ("inputs/rows/x", True, breaking)


@pytest.mark.parametrize("on_failure", ["fail", "route"])
def test_a_changed_check_is_named_and_shown_once(on_failure):
    def checking(low):
        def job(orders):
            valid = orders.check(checks.between("id", low), checks.unique("status"), on_failure=on_failure)
            return {"valid": valid, "invalid": et.rejects(valid, Order)} if on_failure == "route" else valid

        both = TypedDict("both", {"valid": Output[Order], "invalid": et.InvalidOutput[et.Rejects[Order]]})  # noqa: UP013
        job.__annotations__ = {"orders": Input[Order], "return": both if on_failure == "route" else Output[Order]}
        return et.transformation(job)

    (change,) = changes(checking(0), checking(5))
    assert change.where == "checks/between(id)"
    assert change.what == "was (coalesce(orders.id) >= 0), now (coalesce(orders.id) >= 5)"
    assert len({output for output, _ in change.affects}) == 1 + (on_failure == "route")
