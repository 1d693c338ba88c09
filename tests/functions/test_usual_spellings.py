"""An engine's own parser reads the usual spellings of a format, and gives what reading field by field gives."""

import datetime as dt
import random
import re

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.catalog.temporal import reading
from etlantic.patterns.datetime_formats import spark_format
from etlantic.patterns.datetime_spellings import usual_spellings
from etlantic.pyspark import functions as F

COMMON = {
    "dd-MMM-yyyy": "%d-%b-%Y",
    "dd-MMM-yy": "%d-%b-%y",
    "MMMM d, yyyy": "%B %-d, %Y",
    "yyyy-MM": "%Y-%m",
    "HH:mm": "%H:%M",
    "yyyyMMddHH": "%Y%m%d%H",
    "yyyy-MM-dd'T'HH:mm:ss'Z'": "%Y-%m-%dT%H:%M:%SZ",
    "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]": "%Y-%m-%dT%H:%M:%S.120-03:30",
    "yyyy-MM-dd HH:mm:ss,SSS": "%Y-%m-%d %H:%M:%S,012",
    "yyyy-MM-dd HH:mm:ss.SSSSSSSX": "%Y-%m-%d %H:%M:%S.1234569+05",
    "MM/dd/yyyy hh:mm:ss a": "%m/%d/%Y %I:%M:%S %p",
    "M/d/yy h:mm a": "%-m/%-d/%y %-I:%M %p",
    "dd/MMM/yyyy:HH:mm:ss Z": "%d/%b/%Y:%H:%M:%S +0200",
    "yyyy年M月d日": "%Y年%-m月%-d日",
}
DATES = ["yyyy-MM-dd", "d/M/y", "ddMMMyyyy", "MMM d, yy", "MMMM yyyy", "MM/yyyy", "yyyy", "dd.MM", "yyMMdd", "d", ""]
DATES += ["yyyy[-MM[-dd]]", "d MMMM yyyy", "yyyy-MM-dd[ G]", "MMM"]
CLOCKS = ["", "HH:mm", "H:m:s", "HH", "hh:mm a", "h a", "a h:mm:ss", "HHmmss", "mm:ss", "HH:mm[:ss]", "hh:mm[ a]"]
CLOCKS += [f"HH:mm:ss{fraction}" for fraction in (".S", ".SSS", "[.SSSSSS]", ".SSSSSSSSS", ",SSS", ":SSSSSS")]
ENDINGS = ["", "", "", "X", "XX", "XXX", "XXXX", "XXXXX", " Z", "x", "xxx", "[XXX]", "'Z'", "' UTC'"]


def test_common_formats_need_no_formula():
    assert [pattern for pattern in COMMON if not usual_spellings(spark_format(pattern))] == []


def test_common_formats_give_the_times_that_were_written(engine):
    draw = random.Random(1)
    moments = [dt.datetime(2000, 1, 1) + dt.timedelta(seconds=draw.randrange(3 * 10**9)) for _ in range(100)]
    moments += [dt.datetime(2068, 12, 31, 12), dt.datetime(2069, 1, 1), dt.datetime(2024, 2, 29, 23, 59, 59)]
    texts = {f"c{at}": [moment.strftime(written) for moment in moments] for at, written in enumerate(COMMON.values())}
    frame = et.frame(pa.table({"id": range(len(moments)), **texts}), engine=engine)
    found = frame.orderBy("id").select(*map(F.to_timestamp, texts, COMMON)).toArrow()
    # For each format with a fixed ending: what that adds to the time.
    added = {
        ".120-03:30": dt.timedelta(hours=3.5, milliseconds=120),
        ",012": dt.timedelta(milliseconds=12),
        ".1234569+05": dt.timedelta(hours=-5, microseconds=123456),
        "+0200": dt.timedelta(hours=-2),
    }
    for written, column in zip(COMMON.values(), found.columns, strict=True):
        letters = {"year": "Yy", "month": "mbB", "day": "d", "hour": "HI", "minute": "M", "second": "S"}
        shown = [field for field, own in letters.items() if re.search(f"%-?[{own}]", written)]
        extra = next((span for ending, span in added.items() if written.endswith(ending)), dt.timedelta())
        start = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
        wanted = [start.replace(**{field: getattr(moment, field) for field in shown}) + extra for moment in moments]
        assert column.to_pylist() == wanted, written


def generated_pattern(draw):
    while True:
        date, clock = draw.choice(DATES), draw.choice(CLOCKS)
        between = draw.choice([" ", "'T'", "' at '", "_"]) if date and clock else ""
        pattern = date + between + clock + draw.choice(ENDINGS)
        try:
            et.frame([("",)], "s string").select(F.try_to_timestamp("s", F.lit(pattern)))
        except et.EtlanticError:
            continue
        if date or clock:
            return pattern


def generated_text(draw, pattern):
    """Mostly in the format, with values at and past the ends of each field, and now and then a wrong character."""
    months = ["January", "February", "May", "September", "December", "Mai", "Sept"]
    offsets = ["Z", "z", "+00", "-03", "+0000", "-0000", "+0530", "+05:30", "-00:00", "-17:59", "+18:00", "+18:01"]
    limits = {"M": 13, "d": 32, "H": 24, "h": 13, "m": 60, "s": 60}

    def field(run):
        letter, width = run[0][0], len(run[0])
        if letter == "'":
            return run[0][1:-1]
        if letter == "y":
            year = draw.choice([1, 999, 1000, 1582, 1900, 1969, 2000, 2024, 2068, 2069, 2070, 9999])
            return f"{year % 100:02}" if width == 2 else f"{year:04}"
        if letter == "M" and width > 2:
            return draw.choice([str, str, str.upper, str.lower])(draw.choice(months)[: 3 if width == 3 else 9])
        if letter == "S":
            return "".join(draw.choices("0159", k=draw.choice([width, width, draw.randint(1, width + 1)])))
        if letter in limits:
            number = draw.choice([0, 1, 2, 12, *(draw.randint(1, limits[letter]) for _ in range(12))])
            return f"{number:0{draw.choice([width, width, width, 2])}}"
        return draw.choice({"a": ["AM", "PM", "am", "pM"], "G": ["AD", "BC"]}.get(letter, offsets))

    while "[" in pattern:
        pattern = re.sub(r"\[([^][]*)]", lambda section: draw.choice([section[1], ""]), pattern)
    text = list(re.sub(r"'[^']*'|([A-Za-z])\1*", field, pattern))
    if text and draw.random() < 0.15:
        text[draw.randrange(len(text))] = draw.choice([*"019 +-:.xſ٣", "", "  "])
    return "".join(text)


def readings(engine, pattern, texts, zone):
    frame = et.frame(pa.table({"id": range(len(texts)), "s": texts}), engine=engine, timezone=zone)
    instant = F.unix_micros(F.try_to_timestamp("s", F.lit(pattern)))
    wall = F.when(instant.isNotNull(), F.to_timestamp_ntz("s", F.lit(pattern))).cast("string")
    return frame.orderBy("id").select("s", instant, F.unix_date(F.try_to_date("s", pattern)), wall)


def require_agreement(engine, seed, monkeypatch):
    draw = random.Random(seed)
    pattern, zone = generated_pattern(draw), draw.choice(["UTC", "UTC", "Europe/Berlin"])
    texts = [None, "", *(generated_text(draw, pattern) for _ in range(600))]
    found = readings(engine, pattern, texts, zone).collect()
    with monkeypatch.context() as patch:
        patch.setattr(reading, "usual_spellings", lambda tokens: ())
        wanted = readings("duckdb", pattern, texts, zone).collect()
    assert [pair for pair in zip(found, wanted, strict=True) if pair[0] != pair[1]] == [], pattern


@pytest.mark.parametrize("seed", range(6))
def test_generated_formats_read_as_they_do_field_by_field(engine, seed, monkeypatch):
    require_agreement(engine, seed, monkeypatch)


@pytest.mark.parametrize("name", ["duckdb", "polars"])
@pytest.mark.parametrize("seed", range(6, 46))
def test_more_generated_formats_on_the_embedded_engines(name, seed, monkeypatch):
    require_agreement(name, seed, monkeypatch)


def test_the_oracle_of_these_tests_uses_no_parser_of_the_engine(monkeypatch, capsys):
    readings("duckdb", "dd-MMM-yyyy", ["01-Jan-2020"], "UTC").explain()
    assert "strptime" in capsys.readouterr().out
    monkeypatch.setattr(reading, "usual_spellings", lambda tokens: ())
    readings("duckdb", "dd-MMM-yyyy", ["01-Jan-2020"], "UTC").explain()
    assert "strptime" not in capsys.readouterr().out
