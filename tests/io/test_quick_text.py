"""Arrow's reading of whole columns, lines and runs gives what our own rules give cell by cell."""

import datetime as dt
import json
import random
import re
import warnings
from itertools import accumulate

import attrs
import pyarrow as pa
import pytest

import etlantic as et
from etlantic.authoring.contracts import schema_of
from etlantic.io.files.options import File
from etlantic.io.files.reading import delimited, json_stream, opening, spark_json
from etlantic.io.files.text import blocks, cells, encoding, forms, proof, rows
from etlantic.io.files.text.spelling import Spelling
from etlantic.pyspark import SparkSession
from etlantic.types.arrow import to_arrow_type
from tests.io.test_text_inputs import saved

SEEDS = range(24)
NUMBERS = ["bigint", "tinyint", "int", "double", "decimal(9,2)", "decimal(3,3)", "decimal(38,18)", "decimal(5,0)"]
MOMENTS = ["date", "timestamp_ntz", "timestamp"]
DAYS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y-%m-%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", "T%H:%M:%S.%f", " %I:%M %p", " %H:%M:%S+05:30", "T%H:%M:%SZ", " %I:%M:%S%p UTC"]


def slipped(draw, text):
    at = draw.randrange(len(text) + 1)
    return text[:at] + draw.choice(["", *"0123456789.,- e"]) + text[at + draw.randrange(2) :]


def number_speller(draw, most=20):
    mark, gap = draw.choice([".,", ",.", ". ", ",\xa0", ".'", ".!", ",!"])
    digits, scale, brackets = draw.randint(1, most), draw.choice([0, 0, 1, 2, 3, 9, 17]), draw.random() < 0.2
    is_whole = draw.random() < 0.2

    def spell():
        text = f"{draw.randrange(10 ** draw.randint(0, digits)):,}".replace(",", gap.strip("!"))
        text += f"{mark}{0 if is_whole else draw.randrange(10**scale):0{scale}}" if scale else ""
        return text if draw.random() < 0.7 else f"({text})" if brackets else f"-{text}"

    return spell


def moment_speller(draw):
    layout, is_short = draw.choice(DAYS) + draw.choice(CLOCKS), draw.random() < 0.3

    def spell():
        year, month = draw.choice([1000, 1900, 2000, 2023, 2024, 2050, 8999, 9999]), draw.choice([2, 3, 3, 5, 10, 12])
        day = dt.datetime(year, month, 1) + dt.timedelta(
            draw.choice([0, 9, 12, 25, 26, 27, 28, 29]), draw.random() * 86e3
        )
        return re.sub(r"(?<![:\d.])0", "", day.strftime(layout)) if is_short else day.strftime(layout)

    spell.layout = layout
    return spell


@pytest.mark.parametrize("seed", SEEDS)
def test_a_form_reads_what_each_cell_does(seed):
    draw, admitted = random.Random(seed), 0
    for _ in range(30):
        is_number = draw.random() < 0.4
        kind = schema_of(f"a {draw.choice(NUMBERS if is_number else MOMENTS)}").fields[0].type
        spell = number_speller(draw) if is_number else moment_speller(draw)
        file = File(
            "-",
            decimal=draw.choice(".,"),
            date_order=draw.choice(["dmy", "mdy", None]),
            time_zone=draw.choice([None, "UTC", "Europe/Berlin", "Australia/Lord_Howe"]),
            date_format=spell.layout if not is_number and draw.random() < 0.2 else None,
        )
        texts = [spell() for _ in range(15)] + [slipped(draw, spell()) for _ in range(30)]
        if form := forms.form_of_most(texts[:3], kind, Spelling(file)):
            fit = list(filter(forms.matcher(form.pattern), texts))
            wanted = pa.array([cells.read_cell(text, kind, Spelling(file)) for text in fit], to_arrow_type(kind))
            for text, one, other in zip(fit, form.read(pa.array(fit)), wanted, strict=True):
                assert not one.is_valid or repr(one) == repr(other), text
                admitted += one.is_valid
    assert admitted


def outcome(source, schema):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            frame = et.frame(source, schema, engine="duckdb")
            return frame.dtypes, repr(frame.collect())
        except et.EtlanticError as error:
            return error.code, error.message


def require_same_both_ways(source, schema, monkeypatch):
    for module, name in ((cells, "FEW_CELLS"), (json_stream, "FIRST_RECORDS"), (json_stream, "FEWEST_RECORDS")):
        monkeypatch.setattr(module, name, 2)
    monkeypatch.setattr(json_stream, "SHORT_RUN", 64)
    quick = outcome(source, schema)
    monkeypatch.setenv("ETLANTIC_REWRITES", "off")
    monkeypatch.setattr(opening, "own_scan", lambda *_: None)
    assert quick == outcome(source, schema)


def contract_of(kinds, draw):
    """With bad cells as values, one of them does not hide the rest."""
    if draw.random() < 0.35:
        return None
    extra = draw.choice([et.Invalid | None, et.Invalid | et.Missing | None, None])
    fields = {name: attrs.field(type=hint | extra, **default) for name, (hint, default) in kinds.items()}
    return attrs.make_class("Row", fields, kw_only=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_csv_file_reads_the_same_both_ways(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    separator, ending, oddness = draw.choice(",;\t"), draw.choice(["\n", "\n", "\r\n"]), draw.choice([0, 0.01, 0.05])
    options = draw.choice([{}, {}, {}, {"trim": True}, {"null": "NA"}, {"escape": "\\"}, {"skip_footer": 2}])
    gap, quotes_all = separator + " " * (draw.random() < 0.1), draw.random() < 0.15
    spellers = {
        "n": (int, lambda: str(draw.randrange(-99, 10**6))),
        "x": (float, number_speller(draw, 9) if seed % 3 else lambda: repr(draw.random() * 1000)),
        "at": (dt.datetime, moment_speller(draw) if seed % 3 else lambda: f"2024-01-{draw.randint(10, 31)} 10:00:00"),
        "s": (str, lambda: draw.choice(["ab", " é ", "NA", "", "x,y;z", "Total", "a\\b", "7"])),
    }

    def cell(spell):
        text = "" if draw.random() < 0.05 else spell()
        if draw.random() < oddness:
            return draw.choice(
                [slipped(draw, text), '""', "NA", '"NA"', '"a\nb"', '5" x', '"a""b"', "'=1", f" {text} "]
            )
        return f'"{text}"' if quotes_all or separator in text else text

    lines = [gap.join(f'"{name}"' if quotes_all else name for name in spellers)]
    for _ in range(80):
        lines.append(gap.join(cell(spell) for _, spell in spellers.values()))
        if draw.random() < oddness:
            lines.append(draw.choice(["", separator * 3, " ", f"1{separator}2", lines[-1] + separator, "Total,1,2,"]))
    monkeypatch.setattr(encoding, "BLOCK_BYTES", draw.choice([1500, 10**6]))
    monkeypatch.setattr(blocks, "LONGEST_PATTERN", draw.choice([0, 12_000]))
    path = saved(tmp_path, "in.csv", ending.join(lines) + ending * (seed % 2))
    contract = contract_of({name: (hint, {}) for name, (hint, _) in spellers.items()}, draw)
    require_same_both_ways(et.File(path, **options), contract, monkeypatch)


@attrs.define
class Inner:
    day: dt.date | None
    sizes: list[float] | None


ODD_VALUES = ["1.0", "-0", "1e400", "1e2", "9007199254740993", "0.12345678901234567891", '"7"', '""', '"NaN"', "true"]
ODD_VALUES += [
    "[]",
    "{}",
    '"\\ud800"',
    '"\\u0000"',
    '{"$dtcs":"missing"}',
    "9223372036854775808",
    '1,"n":2',
    "01",
    "NaN",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_json_file_reads_the_same_both_ways(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    oddness, absence, moment = draw.choice([0, 0.005, 0.02]), draw.choice([0, 0.1]), moment_speller(draw)
    spellers = {
        draw.choice("nN"): lambda: draw.randrange(-99, 10 ** draw.randint(1, 15)),
        "x": lambda: draw.choice([draw.random() * 1e4, 3, 1e-7, -0.0]),
        "at": moment if seed % 2 else lambda: "2024-02-29T10:00:00",
        "s": lambda: draw.choice(["é\n", '},{"', "NA", "", "😀"] + [None] * (seed % 3 == 0)),
        "inner": lambda: {"sizes": [1.5, 2][: draw.randrange(3)], "Day": "2024-01-31", "other": [{"k": 1}]},
    }
    indent = draw.choice([None, None, 1])

    def record():
        members = [
            f'"{key}": {draw.choice(ODD_VALUES) if draw.random() < oddness else json.dumps(spell(), indent=indent)}'
            for key, spell in spellers.items()
            if draw.random() >= absence
        ]
        members += [f'"late": {draw.choice(ODD_VALUES[:12])}'] * (draw.random() < 0.03)
        return "{" + ",".join(draw.sample(members, len(members)) if seed % 4 else members) + "}"

    records = [record() for _ in range(60)]
    text = draw.choice(["\n".join(records), f"[{', '.join(records)}]", "[\n" + ",\r\n".join(records) + "\n]"])
    monkeypatch.setattr(encoding, "BLOCK_BYTES", draw.choice([1500, 10**6]))
    kinds = {"n": (int, {}), "x": (float, {}), "at": (dt.datetime, {}), "inner": (Inner, {})}
    contract = contract_of(kinds | {"s": (str, draw.choice([{}, {"default": "none"}]))}, draw)
    options = draw.choice([{}, {}, {}, {"null": "NA"}])
    require_same_both_ways(et.File(saved(tmp_path, "in.json", text), **options), contract, monkeypatch)


@pytest.mark.parametrize("seed", SEEDS)
def test_small_files_read_the_same_together_and_apart(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    if seed % 2:
        name, start, row = "jsonl", "", '{"n":1,"x":2.5,"s":"a","ss":1}\n'
        odd = ['{"n":1,"x":2,"ss":1}\n', '{"n":1.5}\n', "", row[:9], row[9:], row.strip(), '{"n":9007199254740993}\n']
    else:
        name, start, row = "csv", "n,x,s\n", "1,2.5,a\n"
        odd = [
            '1,2,""\n',
            '1,2,"a\n',
            'b"\n',
            '1,2,"a\nb"\n',
            "1.5,,\n",
            "",
            "1,2,a",
            ",,\n",
            "Total,1,2\n",
            "1,007,\n",
        ]
    (folder := tmp_path / str(seed)).mkdir(exist_ok=True)
    for number in range(8):
        saved(folder, f"{number}.{name}", start + (draw.choice(odd) if draw.random() < 0.2 else row * 2))
    require_same_both_ways(folder, draw.choice([None, "n bigint, x double, s string"]), monkeypatch)


def require_same_in_a_session(read, monkeypatch):
    def found():
        try:
            frame = read(SparkSession(engine="duckdb").read)
            return frame.dtypes, repr(frame.collect())
        except et.EtlanticError as error:
            return error.message

    quick = found()
    monkeypatch.setenv("ETLANTIC_REWRITES", "off")
    monkeypatch.setattr(opening, "own_scan", lambda *_: None)
    assert quick == found()


@pytest.mark.parametrize("seed", [*SEEDS[::2], 64])
def test_sparks_csv_reads_the_same_both_ways(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    odd = ['"a""b"', '"a\\"b"', '"a\nb"', '5" x', '"a"b', "#", "1,2", "\n", "\n \n", ' "a" ', '"a"""', "\r", '"']
    usual, oddness = (
        ["", "é", " 7\t", "NA", "a\\", *['""', '"NA"', '"x,y"'] * draw.randrange(2)],
        draw.choice([0, 0.03]),
    )
    lines = [",".join(draw.choice(odd if draw.random() < oddness else usual) for _ in "abc") for _ in range(60)]
    path = saved(tmp_path, "in.csv", draw.choice(["\n", "\r\n"]).join(["a,b,c", *lines]))
    choices = {"header": True, "escape": '"', "multiLine": True, "nullValue": "NA", "emptyValue": "-", "comment": "#"}
    choices |= {"ignoreLeadingWhiteSpace": True, "ignoreTrailingWhiteSpace": True, "mode": "DROPMALFORMED"}
    choices |= {"schema": "a string, b int, c string, _corrupt_record string"}
    options = {name: value for name, value in choices.items() if draw.random() < 0.3}
    monkeypatch.setattr(encoding, "BLOCK_BYTES", draw.choice([150, 10**6]))
    require_same_in_a_session(lambda read: read.csv(str(path), **options), monkeypatch)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_sparks_json_reads_the_same_both_ways(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    usual = {"n": "12", "x": "2.25", "s": '"é\\n"', "d": '"2024-01-31"', "inner": '{"k": [1, null], "other": {}}'}
    oddness = draw.choice([0, 0.01, 0.04])

    def line():
        keys = draw.sample(list(usual), draw.randint(3, 5))
        members = (f'"{key}":{draw.choice(ODD_VALUES) if draw.random() < oddness else usual[key]}' for key in keys)
        return draw.choice(["", "[{}, {}]", "{", "{}{}"]) if draw.random() < oddness else f"{{{','.join(members)}}}"

    path = saved(tmp_path, "in.json", draw.choice(["\n", "\r\n"]).join(line() for _ in range(60)))
    schema = "n tinyint, x decimal(4,2), d date, inner struct<k:array<float>>, _corrupt_record string"
    options = draw.choice([{}, {"schema": schema}, {"primitivesAsString": True}, {"prefersDecimal": True}])
    monkeypatch.setattr(spark_json, "FIRST_LINES", 3)
    require_same_in_a_session(lambda read: read.json(str(path), **options), monkeypatch)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_sparks_json_reads_a_number_as_text_the_same_both_ways(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)

    def fraction():
        return f"{draw.uniform(-1, 1) * 10 ** draw.randint(-5, 9):.{draw.randint(1, 17)}f}"

    def whole():
        return str(draw.randrange(-9, 10 ** draw.randint(1, 20)))

    def value(spell):
        return draw.choice([*ODD_VALUES, "null", "0", "-0.0"]) if draw.random() < seed % 3 * 0.02 else spell()

    def line():
        x, y, z = (value(spell) for spell in (whole, draw.choice([fraction, fraction, whole]), lambda: "false"))
        return f'{{"x": {x}, "y": {y}, "z": {z}, "inner": {{"x": [{y}]}}, "m": {{"x": {x}, "y": {y}, "s": "a"}}}}'

    path = saved(tmp_path, "in.json", "\n".join(line() for _ in range(400)))
    schema = "x string, y string, z string, inner struct<x:array<string>>, m map<string,string>"
    monkeypatch.setattr(spark_json, "FIRST_LINES", 5)
    require_same_in_a_session(lambda read: read.json(str(path), schema), monkeypatch)


def test_numbers_that_are_wanted_as_text_are_not_read_in_python(tmp_path, monkeypatch):
    calls = counted(monkeypatch, spark_json.SparkJsonFiles, "_rows")
    path = saved(tmp_path, "in.json", '{"n": -12, "x": 0.25, "b": true}\n{"n": 0, "x": 3, "b": false}\n' * 200)
    found = SparkSession(engine="duckdb").read.json(str(path), "n string, x string, b string").collect()
    assert (found, calls) == ([("-12", "0.25", "true"), ("0", "3", "false")] * 200, [])


def lines_with_maps(draw):
    """The type of the values, and records whose maps mostly have a few keys in one order."""
    kind, usual = draw.choice([("int", "7"), ("string", '"é\\n"'), ("array<double>", "[1.5, null]"), ("float", "0.1")])
    oddness = draw.choice([0, 0.02, 0.1])

    def line():
        keys = [key for key in ("b", "a", "A", "é .", "") if draw.random() < 0.8]
        if draw.random() < oddness:
            keys = draw.choices([*keys, "late", "\\u0062"], k=3)
        values = [draw.choice([*ODD_VALUES, "null"]) if draw.random() < oddness else usual for _ in keys]
        comma = draw.choice([",", " , "]) if draw.random() >= oddness else draw.choice([" ", ",,"])
        members = comma.join(f'"{key}": {value}' for key, value in zip(keys, values, strict=True))
        whole = f"{{{members}{',' * (draw.random() < oddness / 4)}}}"
        return f'{{"n": 1, "m": {draw.choice([whole] * 8 + ["null", "{}"])}}}' if draw.random() < 0.95 else '{"n": 2}'

    return kind, "\n".join(line() for _ in range(80))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_sparks", [True, False])
def test_a_map_in_a_json_file_reads_the_same_both_ways(seed, is_sparks, tmp_path, monkeypatch):
    kind, text = lines_with_maps(random.Random(seed))
    path, schema = saved(tmp_path, "in.jsonl", text), f"n int, m map<string,{kind}>"
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 1500 if seed % 2 else 10**6)
    if is_sparks:
        monkeypatch.setattr(spark_json, "FIRST_LINES", 3)
        require_same_in_a_session(lambda read: read.json(str(path), f"{schema}, _corrupt_record string"), monkeypatch)
    else:
        require_same_both_ways(path, schema, monkeypatch)


def test_a_map_with_few_keys_is_not_read_in_python(tmp_path, monkeypatch):
    calls = counted(monkeypatch, spark_json.SparkJsonFiles, "_rows")
    path = saved(tmp_path, "in.json", '{"m": {"b": 1, "a": 2}}\n{"m": {"a": 3}}\n' * 300 + '{"m": {"a": 4, "b": null}}')
    found = SparkSession(engine="duckdb").read.json(str(path), "m map<string,int>").toArrow()["m"].to_pylist()
    assert found == [[("b", 1), ("a", 2)], [("a", 3)]] * 300 + [[("a", 4), ("b", None)]]
    assert len(calls) == 1


def test_a_long_file_is_inferred_from_all_its_rows(tmp_path):
    rows = "31.01.2024,31.01.2024,a1,,2024-01-31T10:00:00Z\n" * 10_001 + "01.02.2024,30.02.2024,a2,01.02.2024,\n"
    reader = SparkSession(engine="duckdb").read.option("inferSchema", True)
    path = str(saved(tmp_path, "in.csv", rows))
    assert [kind for _, kind in reader.csv(path).dtypes] == [*["string"] * 4, "timestamp"]
    found = reader.csv(path, dateFormat="dd.MM.yyyy").dtypes
    assert [kind for _, kind in found] == ["date", "string", "string", "date", "timestamp"]


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or original(*given))
    return calls


def test_only_the_odd_rows_of_a_csv_file_are_read_in_python(tmp_path, monkeypatch):
    moments = [dt.datetime(2024, 1, 1) + dt.timedelta(hours=7 * n) for n in range(1000)]
    lines = [f"{at:%d.%m.%Y %H:%M};1.{n:03},5;x\n" for n, at in enumerate(moments)]
    lines[700] = f'\n{moments[700]:%d %b %Y %H:%M};1700,5;5" x\n'
    split, read = counted(monkeypatch, rows.Rows, "_cells"), counted(monkeypatch, cells, "read_cell")
    path = saved(tmp_path, "in.csv", "at;x;s\n" + "".join(lines))
    found = et.frame(path, "at timestamp_ntz, x double", engine="duckdb").collect()
    assert found == [(at, 1000.5 + n) for n, at in enumerate(moments)]
    assert len(split) + len(read) < 10


@pytest.mark.parametrize("in_array", [False, True])
def test_only_the_odd_records_of_a_json_file_are_read_in_python(in_array, tmp_path, monkeypatch):
    records = [{"n": n, "s": "text"} for n in range(10_000)] + [{"late": True, "n": -1}]
    parsed = counted(monkeypatch, json_stream.Window, "take_value")
    path = saved(tmp_path, "in.json", json.dumps(records) if in_array else "\n".join(map(json.dumps, records)))
    found = et.frame(path, engine="duckdb").toArrow().to_pylist()
    assert found == [{"s": None, "late": None} | record for record in records]
    assert len(parsed) < 2000


@pytest.mark.parametrize("place", ["late row", "later file", "wide file"])
@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_one_long_number_keeps_the_check_for_overflow(place, engine, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 50)
    monkeypatch.setattr(blocks, "LONGEST_PATTERN", 0 if place == "wide file" else 12_000)
    start, long = "s,n\n" + "a,-999999999\n" * 20, "b,2147483647\n"
    saved(tmp_path, "1.csv", start)
    assert et.frame(tmp_path, "n int", engine=engine).selectExpr("n - 1").first() == (-(10**9),)
    with pytest.raises(et.EtlanticError, match="PMXFORM501"):
        et.frame(tmp_path, "n int", engine=engine).selectExpr("n * 3").collect()
    saved(tmp_path, "2.csv" if place == "later file" else "1.csv", start + long)
    with pytest.raises(et.EtlanticError, match="PMXFORM501"):
        et.frame(tmp_path, "n int", engine=engine).selectExpr("n + 1").collect()


def test_small_files_share_one_layout(tmp_path, monkeypatch):
    for number in range(20):
        saved(tmp_path, f"{number:02}.csv", f"n,s\n{number},a\n")
    layouts = counted(monkeypatch, delimited, "find_layout")
    assert sorted(et.frame(tmp_path, engine="duckdb").collect()) == [(number, "a") for number in range(20)]
    assert len(layouts) < 3


@pytest.mark.parametrize(("prefers_date", "day"), [(True, "date"), (False, "timestamp")])
def test_a_session_infers_plain_dates_and_times(prefers_date, day, tmp_path):
    rows = "2024-01-31,2024-01-31 10:00:00,2024-01-31\n" * 9 + ",,2024-02-30\n"
    reader = SparkSession(engine="duckdb").read.option("preferDate", prefers_date)
    frame = reader.csv(str(saved(tmp_path, "in.csv", rows)), inferSchema=True)
    assert [kind for _, kind in frame.dtypes] == [day, "timestamp", "string"]


def test_a_wide_plain_file_goes_to_the_engines_own_reader(tmp_path, monkeypatch):
    table = [[f"c{at}" for at in range(600)], *([[n, n + 0.5, "ab"][at % 3] for at in range(600)] for n in range(3))]
    monkeypatch.delattr(opening, "stored")
    monkeypatch.delattr(delimited.inference, "type_of_texts")
    path = saved(tmp_path, "in.csv", "".join(",".join(map(str, row)) + "\n" for row in table))
    assert list(map(list, et.frame(path, engine="duckdb").collect())) == table[1:]


@pytest.mark.parametrize("flaw", ["", ",7", "\n1,x,2", ",", "x", ".5", "0" * 17, '\n"8",y', "\r"])
def test_a_wide_file_of_like_columns_reads_the_same_both_ways(flaw, tmp_path, monkeypatch):
    lines = [",".join([str(row), "ab", *map(str, range(row, row + 450))]) for row in range(90)]
    lines[80] += flaw
    header = ",".join(f"c{at}" for at in range(452))
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 1 << 14)
    if not flaw:
        monkeypatch.delattr(proof.RowProof, "_has_plain_columns")
    require_same_both_ways(saved(tmp_path, "in.csv", "\n".join([header, *lines, ""])), None, monkeypatch)


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_an_engine_reads_plain_times_as_python_does(name, engine, tmp_path, monkeypatch):
    draw, texts = random.Random(1), []
    for _ in range(300):
        moment = dt.datetime(1001, 1, 1) + dt.timedelta(draw.randrange(2_880_000), draw.randrange(86_400))
        naive = f"{moment.isoformat(draw.choice('T '))}.{draw.randrange(10**6):06}"[: draw.choice([19, 21, 23, 26])]
        texts.append((naive, naive + draw.choice(["Z", "+00:00", "-00:30", "+14:00", "-09:45"])))
    lines = ["a,b", *map(",".join, texts)] if name == "in.csv" else [json.dumps({"a": a, "b": b}) for a, b in texts]
    monkeypatch.delattr(opening, "stored")
    frame = et.frame(saved(tmp_path, name, "\n".join(lines)), "a timestamp_ntz, b timestamp", engine=engine)
    found = [tuple(row.values()) for row in frame.toArrow().to_pylist()]
    assert found == [tuple(map(dt.datetime.fromisoformat, pair)) for pair in texts]


@pytest.mark.parametrize("seed", range(20))
def test_blocks_end_outside_quotes(seed, tmp_path):
    draw = random.Random(seed)
    cells = ["plain", "", '""', '"a, b"', '"two\nlines"', '"""q"""', '"5"" nail\n"', '"é"', '"\n"', '"?\n?"']
    cells = draw.sample(cells, draw.randint(1, 4))
    rows = [",".join(draw.choices(cells, k=3)).encode() + b"\n" for _ in range(5000)]
    (path := tmp_path / "rows.csv").write_bytes(b"".join(rows))
    found = list(encoding.whole_lines(str(path), "utf-8", draw.choice([300, 5000]), pair_quotes=True))
    assert b"".join(found) == b"".join(rows) and len(found) > 2
    assert {*accumulate(map(len, found))} <= {*accumulate(map(len, rows))}
