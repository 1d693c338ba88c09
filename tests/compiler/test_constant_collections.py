"""A constant list or map is searched, and gives what the same one gives as a column."""

import datetime as dt
import random
from decimal import Decimal

import pytest

import etlantic as et
from etlantic.pyspark import functions as F
from tests.conftest import require

KEYS = {
    "string": lambda number: ["", "é", "a'b", "A", "a"][number] if number < 5 else f"k{number}",
    "bigint": lambda number: number - 5,
    "date": lambda number: dt.date(2020, 1, 1) + dt.timedelta(number),
    "decimal(6,2)": lambda number: Decimal(number) / 4,
    "double": lambda number: [0.0, -0.0, float("nan")][number] if number < 3 else number / 4,
}
VALUES = [
    lambda number: F.lit(f"v{number}"),
    lambda number: F.lit(number if number % 3 else number + 0.5),
    lambda number: F.lit(number % 2 == 0),
    lambda number: F.struct(F.lit(number).alias("n"), F.lit(str(number) if number % 4 else None).alias("s")),
    lambda number: F.array(*map(F.lit, range(number % 3 + 1))),
    lambda number: F.create_map(F.lit("inner"), F.lit(number)),
]


@pytest.fixture(params=["duckdb", "polars"])
def name(request):
    require(request.param)
    return request.param


def searches(listed, mapping):
    key, items, at = F.col("key"), F.col("items"), F.col("at")
    return [
        *(mapping[key], F.try_element_at(mapping, key), F.map_contains_key(mapping, key)),
        *(F.array_contains(listed, key), F.array_position(listed, key), F.get(listed, at)),
        *(F.array_except(items, listed), F.array_intersect(items, listed), F.array_intersect(listed, items)),
        *(F.arrays_overlap(items, listed), F.arrays_overlap(listed, items)),
        *(F.exists(listed, lambda item: item == key), F.forall(listed, lambda item: item != key)),
        *(F.transform(items, lambda item: mapping[item]), F.get(F.map_values(mapping), at)),
    ]


def require_same_as_a_column(engine, kind, seed):
    draw, count = random.Random(seed), [1, 9, 40, 140][seed % 4]

    def key():
        return None if draw.random() < 0.15 else KEYS[kind](draw.randrange(count * 2 + 2))

    rows = [
        (number, key(), draw.choice([None, [key() for _ in range(draw.randrange(4))]]), draw.randint(-2, count + 1))
        for number in range(80)
    ]
    numbers, value = draw.sample(range(2, count * 2 + 2), count), VALUES[seed % len(VALUES)]
    repeats = [0, *numbers[:2], *[None] * (seed % 3 == 0)]
    listed = F.array(*(F.lit(None if at is None else KEYS[kind](at)) for at in (*numbers, *repeats)))
    values = [F.lit(None) if at % 7 == 0 and at != numbers[0] else value(at) for at in numbers]
    mapping = F.create_map(
        *(part for pair in zip(numbers, values, strict=True) for part in (F.lit(KEYS[kind](pair[0])), pair[1]))
    )
    schema = f"id int, key {kind}, items array<{kind}>, at int"
    frame = et.frame(rows, schema, engine=engine).withColumns({"listed": listed, "mapping": mapping})
    # Read back from Arrow, the collections are columns like any other.
    stored = et.frame(frame.toArrow(), engine="duckdb")
    by_name = F.col("listed"), F.col("mapping")

    def results(source, collections):
        columns = (column.alias(f"c{at}") for at, column in enumerate(searches(*collections)))
        return source.orderBy("id").select(*columns).toArrow()

    wanted = results(stored, by_name)
    for found in (results(frame, (listed, mapping)), results(frame, by_name)):
        assert found.schema.types == wanted.schema.types
        for column in wanted.column_names:
            assert repr(found[column].to_pylist()) == repr(wanted[column].to_pylist()), column


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("seed", range(6))
def test_a_constant_gives_what_a_column_gives(name, kind, seed):
    require_same_as_a_column(name, kind, seed + len(kind))


def test_constants_give_plain_pythons_answers(engine):
    codes = {number: f"v{number}" for number in range(0, 400, 2)}
    mapping, listed = F.create_map(*(F.lit(part) for pair in codes.items() for part in pair)), F.lit(list(codes))
    frame, key = et.frame([(key,) for key in range(-1, 12)], "key bigint", engine=engine), F.col("key")
    columns = mapping[key], F.array_contains(listed, key), F.array_except(F.array(key, key + 1, key), listed)
    assert frame.orderBy("key").select(*columns).collect() == [
        (codes.get(key), key in codes, [each for each in (key, key + 1) if each not in codes]) for key in range(-1, 12)
    ]


def test_a_constant_map_with_a_bad_key_still_fails(name):
    frame = et.frame([(1,)], "key int", engine=name)
    for keys in ((1, 1), (1, None)):
        with pytest.raises(et.EtlanticError) as caught:
            frame.select(F.create_map(*(F.lit(part) for key in keys for part in (key, "v")))[F.col("key")]).collect()
        assert caught.value.code == et.errors.Code.BAD_MAP_KEY


def test_a_constant_key_of_minus_zero_becomes_zero(name):
    keys = F.map_keys(F.create_map(F.lit(-0.0), F.lit(1)))
    frame = et.frame([(1,)], "key int", engine=name).filter(keys[0].cast("string") == "0.0")
    assert repr(frame.select(keys).first()[0]) == "[0.0]"


def test_polars_copies_no_constant_into_the_rows(capsys):
    require("polars")
    words = [f"word{number}" for number in range(20)]
    frame, listed = et.frame([("a", 1)], "key string, at int", engine="polars"), F.lit(words)
    mapping = F.create_map(*(F.lit(word) for word in words for _ in range(2)))
    frame.select(mapping[F.col("key")], F.array_contains(listed, F.col("key")), listed[F.col("at")]).explain()
    plan = capsys.readouterr().out
    assert '"word19"].alias(' not in plan
    assert "to_map" not in plan
