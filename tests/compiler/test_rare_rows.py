"""Many columns that are read from text share one formula for their rare spellings, and each keeps its own values."""

import datetime as dt
import math
import random
from decimal import Decimal

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.pyspark import functions as F
from tests.conftest import require

NAMES = [f"c{number}" for number in range(10)]
DAY = dt.datetime(2024, 1, 5)
NO_VALUE = dict.fromkeys([None, "", "n/a", "1_0"])
TIMES = {"2024-01-05 10:00:00": DAY.replace(hour=10), " 2024-1-5T1:2": DAY.replace(hour=1, minute=2), "2024-01-05": DAY}
# For each type, what Spark reads in some usual and rare spellings.
READINGS = {
    "double": {"1.5": 1.5, "-2": -2.0, " 3d": 3.0, "0x1p3": 8.0, "-Infinity": -math.inf, "1e400": math.inf},
    "float": {"1.5": 1.5, "2.5f": 2.5, "inf": math.inf},
    "decimal(9,2)": {"1.50": Decimal("1.5"), "0.125": Decimal("0.13"), "1e2": 100, " 7 ": 7, "1e9": None},
    "decimal(38,18)": {"1.50": Decimal("1.5"), "-25e-19": Decimal("-3e-18"), "٣": 3},
    "date": {"2024-01-05": DAY.date(), "2024-1-5 x": DAY.date(), "2024": dt.date(2024, 1, 1), "2023-02-29": None},
    "timestamp_ntz": TIMES,
    "timestamp": {text: wall.replace(tzinfo=dt.UTC) for text, wall in (TIMES | {"2024-1-5 2:0:0+2": DAY}).items()},
}


@pytest.fixture(params=["duckdb", "polars"])
def name(request):
    require(request.param)
    return request.param


def frame_of(rows, engine):
    return et.frame(pa.Table.from_pylist(rows, pa.schema((name, pa.string()) for name in NAMES)), engine=engine)


@pytest.mark.parametrize("rewrites", ["on", "off"])
@pytest.mark.parametrize("kind", READINGS)
def test_each_column_gives_its_own_values(name, kind, rewrites, monkeypatch):
    monkeypatch.setenv("ETLANTIC_REWRITES", rewrites)
    draw, readings = random.Random(kind), READINGS[kind] | NO_VALUE
    texts = list(readings)
    shares = (0, 0.1, 1) * 30
    rows = [{each: draw.choice(texts) if draw.random() < share else texts[0] for each in NAMES} for share in shares]
    frame = frame_of(rows, name)
    for each in NAMES:
        frame = frame.withColumn(each, F.col(each).try_cast(kind))
    assert frame.toArrow().to_pylist() == [{each: readings[text] for each, text in row.items()} for row in rows]


@pytest.mark.parametrize("kind", ["double", "decimal(9,2)", "date", "timestamp"])
def test_the_formula_is_written_once(kind, capsys):
    sizes = []
    for count in (1, len(NAMES)):
        frame_of([], "duckdb").select([F.col(each).cast(kind) for each in NAMES[:count]]).explain()
        sizes.append(capsys.readouterr().out.count("regexp_extract"))
    assert 0 < sizes[1] <= sizes[0]


def test_a_bad_text_fails_only_where_its_column_and_row_are_read(name):
    rows = [dict.fromkeys(NAMES, " 1"), dict.fromkeys(NAMES, "2d") | {"c9": "n/a"}]
    frame, casts = frame_of(rows, name), [F.col(each).cast("double") for each in NAMES]
    typed = frame.select(casts)
    assert sorted(typed.drop("c9").collect()) == [(1.0,) * 9, (2.0,) * 9]
    assert frame.filter(F.col("c0") != "2d").select(casts).collect() == [(1.0,) * 10]
    with pytest.raises(et.EtlanticError, match="PMXFORM503"):
        typed.collect()


def test_a_named_zone_is_refused_in_any_column_unless_a_branch_avoids_it(name):
    frame = frame_of([dict.fromkeys(NAMES, "2024-1-5") | {"c7": "2024-01-05 10:00:00 Europe/Paris"}], name)
    with pytest.raises(et.EtlanticError) as raised:
        frame.select([F.col(each).try_cast("timestamp") for each in NAMES]).collect()
    assert raised.value.code == et.errors.Code.NAMED_ZONE
    short = [F.when(F.length(each) < 11, F.col(each).cast("timestamp")).isNull() for each in NAMES]
    assert frame.select(short).first() == tuple(each == "c7" for each in NAMES)


def test_a_cast_may_read_another_or_stand_in_a_lambda(name):
    frame = frame_of([{each: f"{number}d" for number, each in enumerate(NAMES)}], name)
    twice = [F.concat(F.col(each).cast("double").cast("string"), F.lit("e1f")).cast("double") for each in NAMES]
    one = F.col("c1").cast("double")
    inside = [F.transform(F.array(each), lambda text: text.cast("double") + one)[0] for each in NAMES]
    assert frame.select(*twice, *inside).first() == (*range(0, 100, 10), *range(1, 11))
