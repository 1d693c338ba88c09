"""The quick ways to add decimals, read text and share work, against plain Python."""

import datetime as dt
import decimal
import math
import random
import re

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.pyspark import functions as F
from etlantic.pyspark import functions as spark_functions
from tests.conftest import require


@pytest.fixture(params=["duckdb", "polars"])
def name(request):
    require(request.param)
    return request.param


@pytest.mark.parametrize("whole_digits", [0, 18, 19, 20])
@pytest.mark.parametrize("other", [(38, 18), (30, 10)])
def test_decimal_sums_round_half_up_whatever_is_known_of_their_size(name, whole_digits, other):
    draw, exact = random.Random(whole_digits), decimal.Context(prec=80, rounding=decimal.ROUND_HALF_UP)

    def numbers(scale):
        most = 10 ** (whole_digits + scale) - 1
        units = [most, -most, 0, *(draw.randint(-most, most) // 10 ** draw.choice([0, 0, scale]) for _ in range(200))]
        return [None, *(decimal.Decimal(each).scaleb(-scale, exact) for each in units)]

    data = pa.table({"a": pa.array(numbers(18), pa.decimal128(38, 18))})
    data = data.append_column("b", pa.array(numbers(other[1]), pa.decimal128(*other)))
    sums = et.frame(data, engine=name).select("a", "b", F.col("a") + F.col("b"), F.col("b") - F.col("a"))
    for a, b, *found in sums.collect():
        wanted = [] if a is None else [exact.add(a, b), exact.subtract(b, a)]
        assert found == ([exact.quantize(each, decimal.Decimal("1e-17")) for each in wanted] or [None, None])


@pytest.mark.parametrize("name", ["duckdb", "polars"])
@pytest.mark.parametrize("scale", [0, 1, 2, 6, 12, 15, 18, 22])
def test_a_double_whose_last_digits_are_dropped_rounds_as_it_prints(name, scale):
    draw, unit = random.Random(scale), decimal.Decimal(10) ** -scale
    values = [draw.choice([1, -1]) * 10 ** (draw.uniform(13.5, 17.5) - scale) for _ in range(3000)]
    values += [float(f"{draw.randrange(-(10**15), 10**15)}5e{-scale - 1}") for _ in range(1000)]
    values += [math.nextafter(float(f"{edge}e{-scale}"), way) for edge in (10**14, 5 * 10**16) for way in (0, math.inf)]
    frame = et.frame(pa.table({"x": [*values, 1e300, -math.inf]}), engine=name)
    for x, *found in frame.select("x", spark_functions.round("x", scale), spark_functions.bround("x", scale)).collect():
        modes = (decimal.ROUND_HALF_UP, decimal.ROUND_HALF_EVEN)
        assert found == [float(decimal.Decimal(repr(x)).quantize(unit, mode)) if abs(x) < 1e20 else x for mode in modes]


@pytest.mark.parametrize("pattern", ["dd/MM/yyyy", "yyyyMMdd", "HH:mm dd.MM.yyyy", "MMddyyyy_HHmmss"])
def test_a_time_of_fixed_width_is_read_only_in_that_spelling(engine, pattern):
    draw = random.Random(1)
    fields = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
    directives = re.sub("|".join(fields), lambda run: fields[run[0]], pattern)
    syntax = re.sub("|".join(fields), lambda run: f"(?P<{run[0]}>[0-9]{{{len(run[0])}}})", re.escape(pattern))

    def spoiled():
        moment = dt.datetime(1000, 1, 1) + dt.timedelta(draw.randrange(3_000_000), draw.randrange(86_400))
        text = list(moment.strftime(directives))
        text[draw.randrange(len(text))] = draw.choice([*"01239 /x٣\0", ""])
        return "".join(text)

    def read(text):
        found = re.fullmatch(syntax, text)
        try:
            return found and dt.datetime(*(int(found.groupdict().get(field, 0)) for field in fields))
        except ValueError:
            return None

    texts = [text for text in (spoiled() for _ in range(1000)) if "0000" not in text]
    read_both = F.try_to_date("s", pattern), F.try_to_timestamp("s", F.lit(pattern)).cast("timestamp_ntz")
    rows = et.frame(pa.table({"s": texts}), engine=engine).select("s", *read_both).collect()
    assert {text: (date, time) for text, date, time in rows} == {
        text: (read(text) and read(text).date(), read(text)) for text in texts
    }


@pytest.mark.parametrize("places", [0, 1, 2, 6, 12])
def test_a_double_is_laid_out_alike_near_a_tie_and_far_from_one(name, places):
    draw, unit = random.Random(places), decimal.Decimal(10) ** -places
    values = [draw.choice([1, -1]) * 10 ** (draw.uniform(-2, 14) - places) for _ in range(1500)]
    ends = ("5", "499", "4989", "501", "5011", "")
    values += [
        float(f"{draw.randrange(1, 10 ** draw.randint(1, 12))}.{draw.choice(ends)}e-{places}") for _ in range(1500)
    ]
    frame = et.frame(pa.table({"x": [*values, 0.0, -0.0]}), engine=name)
    for x, *found in frame.select("x", F.format_number("x", places), F.format_string(f"%.{places}f", "x")).collect():
        # The one rounds the double's exact value, and the other its shortest digits.
        exact = decimal.Decimal(x).quantize(unit, decimal.ROUND_HALF_EVEN)
        printed = decimal.Decimal(repr(x)).quantize(unit, decimal.ROUND_HALF_UP)
        assert found == [f"{exact:,f}", f"{printed:f}"], x


@pytest.mark.parametrize(("precision", "scale"), [(38, 18), (38, 0), (38, 38), (5, 5), (12, 2)])
def test_a_decimal_is_laid_out_with_ties_to_even(name, precision, scale):
    draw, exact = random.Random(scale), decimal.Context(prec=80, rounding=decimal.ROUND_HALF_EVEN)
    most = 10**precision - 1
    units = [most, -most, 0, 1, -1, *(draw.randint(-most, most) // 10 ** draw.randrange(precision) for _ in range(200))]
    units += [5 * (2 * draw.randrange(9) + 1) * 10**zeros for zeros in range(precision - 2)]
    values = pa.array([decimal.Decimal(each).scaleb(-scale, exact) for each in units], pa.decimal128(precision, scale))
    frame, every_places = et.frame(pa.table({"x": values}), engine=name), (0, 1, 2, 4)
    for x, *found in frame.select("x", *(F.format_number("x", places) for places in every_places)).collect():
        assert found == [f"{exact.quantize(x, decimal.Decimal(10) ** -places):,f}" for places in every_places]


def test_columns_that_get_the_same_call_keep_their_own_types_and_failures(name):
    numbers = et.frame([(1, 2, 127, 3)], "a tinyint, b tinyint, c tinyint, d bigint", engine=name)
    doubled = numbers.select(*((F.col(each) * 2).alias(each) for each in "abcd"))
    assert (doubled.first(), [of for _, of in doubled.dtypes]) == ((2, 4, 254, 6), ["int", "int", "int", "bigint"])
    large = et.frame([(1, 2**63 - 1)], "a bigint, b bigint", engine=name)
    with pytest.raises(et.EtlanticError, match=r"(?s)PMXFORM501.*second"):
        large.select((F.col("a") + 1).alias("first"), (F.col("b") + 1).alias("second")).collect()


@pytest.mark.parametrize("scale", [0, 2, 4])
def test_an_amount_reads_the_same_whether_or_not_it_is_spelled_as_printed(name, scale):
    draw, unit = random.Random(scale), decimal.Decimal(10) ** -scale
    numbers = [decimal.Decimal(draw.randrange(-(10**6), 10**6)).scaleb(-draw.randrange(6)) for _ in range(300)]
    texts = [spelling.format(number) for number in numbers for spelling in ("{:f}", "{:+f}", "{:e}", " {:f}")]
    frame = et.frame(pa.table({"text": [*texts, "1_0", "1_0.00", "0x10", "1.00.", ""]}), engine=name)
    for text, found in frame.select("text", F.col("text").try_cast(f"decimal(15,{scale})")).collect():
        assert found == (decimal.Decimal(text).quantize(unit, decimal.ROUND_HALF_UP) if text in texts else None)


def test_a_formula_that_is_written_once_serves_other_operands_and_types(name):
    a, b = decimal.Decimal("10.125"), decimal.Decimal("-3.500")
    data = pa.table({"a": pa.array([a], pa.decimal128(38, 3)), "b": pa.array([b], pa.decimal128(38, 3))})
    left, right = F.col("a"), F.col("b")
    columns = [left / right, right / left, F.round(left, 2), F.bround(left, 2), F.round(right, 0), F.round(left, 1)]
    wanted = ["-2.892857", "-0.345679", "10.13", "10.12", "-4", "10.1"]
    assert list(et.frame(data, engine=name).select(columns).first()) == list(map(decimal.Decimal, wanted))


@pytest.mark.parametrize("seed", range(6))
def test_windows_that_share_a_sort_give_what_each_gives_alone(name, seed):
    draw = random.Random(seed)
    rows = [{"id": at, "key": draw.choice([1, 2, None]), "n": draw.randrange(100)} for at in draw.sample(range(99), 40)]
    frame, wanted = et.frame(rows, engine=name), {row["id"]: dict(row) for row in rows}
    for number in range(6):
        is_descending, column = draw.random() < 0.25, draw.choice(["n", "n", f"w{number - 1}" if number else "n"])
        window = et.Window.partitionBy("key").orderBy(F.desc("id") if is_descending else "id")
        measure, by_hand = draw.choice(
            [
                (F.row_number().over(window), len),
                (F.lag(column, 1, 0).over(window), lambda values: [0, *values][-2]),
                (F.max(column).over(window.rowsBetween(et.Window.unboundedPreceding, 0)), max),
                (F.min(column).over(window.rowsBetween(-2, 0)), lambda values: min(values[-3:])),
            ]
        )
        frame, seen = frame.withColumn(f"w{number}", measure), {}
        for row in sorted(wanted.values(), key=lambda row: row["id"], reverse=is_descending):
            seen.setdefault(row["key"], []).append(row[column])
            row[f"w{number}"] = by_hand(seen[row["key"]])
    assert {row["id"]: row for row in frame.toArrow().to_pylist()} == wanted
