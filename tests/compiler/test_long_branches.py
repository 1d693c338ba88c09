"""`when` with so many branches on one value that an engine may search among them."""

import datetime as dt
import math
import operator
import random
from decimal import Decimal

import pytest

import etlantic as et
from etlantic import functions as F
from tests.conftest import require

NUMBERS = range(-127, 127)
KEYS = {
    "tinyint": [-128, 127, *NUMBERS],
    "bigint": [-(2**63), 2**63 - 1, *NUMBERS],
    "string": ["", " ", "a\0b", "a", "é", "\uffff", "😀", *map("k{}".format, NUMBERS)],
    "date": [dt.date.min, dt.date.max, *(dt.date(1970, 1, 1) + dt.timedelta(number) for number in NUMBERS)],
    "timestamp_ntz": [dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=number) for number in NUMBERS],
    "decimal(9,2)": [Decimal(number) / 4 for number in NUMBERS],
    "double": [-math.inf, math.inf, -0.0, 5e-324, *(number / 7 for number in NUMBERS)],
}
COMPARISONS = [operator.eq, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.fixture(params=["duckdb", "polars"])
def local_engine(request):
    require(request.param)
    return request.param


def chained(value, branches):
    chain = F
    for compare, key, result in branches:
        chain = chain.when(compare(value, key), result)
    return chain


def first_result(value, branches, otherwise=None):
    def ordered(each):
        """NaN is the greatest float."""
        return (1, 0) if each != each else (0, each)

    taken = (result for compare, key, result in branches if value is not None and compare(ordered(value), ordered(key)))
    return next(taken, otherwise)


def drawn_run(draws, keys, compare):
    """Mostly in the order that lets each branch be taken, with some that an earlier one hides."""
    chosen = sorted(draws.sample(keys, draws.choice([32, 63, 128, 129, 200])), reverse=compare in COMPARISONS[3:])
    for key in draws.sample(keys, 3) * draws.randrange(3):
        chosen.insert(draws.randrange(len(chosen) // 2, len(chosen)), key)
    if compare is operator.eq:
        draws.shuffle(chosen)
    return [(compare, key, draws.choice([None, *range(20)])) for key in chosen]


@pytest.mark.parametrize("kind", KEYS)
def test_the_first_branch_that_holds_is_taken(local_engine, kind):
    draws, values = random.Random(kind), [*KEYS[kind], None, *[math.nan] * (kind == "double")]
    runs = [drawn_run(draws, KEYS[kind], compare) for compare in COMPARISONS * 2]
    chains = [*runs, [*runs[0], (operator.eq, values[0], 99), *runs[3], *runs[1]]]
    chains.append([*runs[1][:16], (operator.lt, math.nan, 98), *runs[1][16:]] if kind == "double" else runs[0][:31])
    frame, x = et.frame(list(enumerate(values)), f"id int, x {kind}", engine=local_engine), F.col("x")
    rows = frame.select("id", *(chained(x, each).otherwise(-1) for each in chains), chained(x, runs[2])).collect()
    assert sorted(rows) == [
        (at, *(first_result(value, each, -1) for each in chains), first_result(value, runs[2]))
        for at, value in enumerate(values)
    ]


BANDS = [(operator.lt, number * 10, f"band {number}") for number in range(300)]


def test_it_stands_wherever_a_value_can(local_engine):
    values = [-5, 15, 15, 2989, 2990, None]
    bands = [first_result(value, BANDS) for value in values]
    frame, x = et.frame(list(enumerate(values)), "id int, x int", engine=local_engine), F.col("x")
    in_lambda = F.transform(F.array(x), lambda item: chained(item, BANDS))[0]
    rows = frame.select("id", in_lambda, chained(F.lit(15), BANDS)).collect()
    assert sorted(rows) == [(at, band, "band 2") for at, band in enumerate(bands)]
    assert sorted(frame.groupBy("id").agg(F.max(chained(x, BANDS))).collect()) == list(enumerate(bands))
    assert frame.agg(chained(F.max(x) - 1, BANDS)).collect() == [("band 299",)]
    assert frame.filter(x > 9999).select(chained(x, BANDS)).collect() == []
    others = et.frame([(0, "band 2"), (2980, "band 298")], "shift int, band string", engine=local_engine)
    joined = frame.join(others, chained(x + F.col("shift"), BANDS) == F.col("band"), "left")
    assert sorted(joined.select("id", "shift").collect()) == list(enumerate([2980, 0, 0, None, None, None]))


def test_only_the_rows_that_reach_a_failure_fail(local_engine):
    def read(*texts):
        frame, text = et.frame(list(enumerate(texts)), "id int, text string", engine=local_engine), F.col("text")
        chain = F.when(text == "none", "unknown")
        for compare, key, band in BANDS[:140]:
            chain = chain.when(compare(text.cast("int"), key), band)
        rest = (1 / (text.cast("int") - 5) + 1 / (text.cast("int") - 5000)).cast("int").cast("string")
        return [band for _, band in sorted(frame.select("id", chain.otherwise(rest)).collect())]

    assert read("none", "5", "5001", None) == ["unknown", "band 1", "1", None]
    for text in ("five", "5000"):
        with pytest.raises(et.EtlanticError, match="PMXFORM50"):
            read("5", text)
