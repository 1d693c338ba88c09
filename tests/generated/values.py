"""Edge-heavy values of each type, as source text, so that a failing plan can be pasted into a case."""

import datetime
import decimal
import math

import etlantic as et

NAMES = {
    "F": et.functions,
    "Window": et.Window,
    "D": decimal.Decimal,
    "date": datetime.date,
    "datetime": datetime.datetime,
    "UTC": datetime.UTC,
    "nan": math.nan,
    "inf": math.inf,
}

SMALL = ["0", "1", "2", "3", "-1", "-2", "7", "10"]
TEXT = ["", " ", "a", "A", "ab", " a b ", "a,b,,c", "ß", "İ", "ΟΔΟΣ", "é", "e\u0301", "😀", "%", "_", "\\", "\t", "\n"]
TEXT += ["1", "-7", " 12 ", "1.5", "1e3", "true", "NaN", "2024-02-29", "2024-03-10 02:30:00", '{"a": 1}']

# Ordinary values, which let a plan get far, and extreme ones.
POOLS = {
    "boolean": (["True", "False"], ["True", "False"]),
    "tinyint": (SMALL, ["127", "-128"]),
    "int": (SMALL, ["2**31 - 1", "-(2**31)", "46341", "1000"]),
    "bigint": (SMALL, ["2**63 - 1", "-(2**63)", "2**53 + 1", "3037000500", "2**32"]),
    "float": (["0.0", "1.5", "-2.25", "0.1"], ["nan", "inf", "-0.0", "3e38", "1e-45"]),
    "double": (
        ["0.0", "0.5", "-1.5", "2.5", "0.1", "2.675", "3.0"],
        ["nan", "inf", "-inf", "-0.0", "1e308", "5e-324", "1e7", "2e23", "2.0**63"],
    ),
    "decimal(5,2)": (
        ["D('0')", "D('1.25')", "D('-2.50')", "D('0.05')", "D('3')"],
        ["D('999.99')", "D('-999.99')", "D('0.01')"],
    ),
    "decimal(18,4)": (["D('0')", "D('0.3333')", "D('-7.5')", "D('12')"], ["D('99999999999999.9999')", "D('-0.0001')"]),
    "decimal(38,18)": (
        ["D('0')", "D('12.5')", "D('-0.125')", "D('10')"],
        ["D('999999999999.999999999999999999')", "D('1e-18')"],
    ),
    "string": ([ascii(text) for text in TEXT[:7]], [ascii(text) for text in TEXT]),
    "date": (
        ["date(2024, 1, 31)", "date(2024, 2, 29)", "date(2023, 12, 31)"],
        ["date(1970, 1, 1)", "date(1582, 10, 10)", "date(2021, 1, 3)"],
    ),
    "timestamp_ntz": (
        ["datetime(2024, 1, 31, 12, 30)", "datetime(2024, 3, 10, 2, 30)"],
        ["datetime(1969, 12, 31, 23, 59, 59, 999999)", "datetime(2024, 11, 3, 1, 30, 0, 120000)"],
    ),
    "timestamp": (
        ["datetime(2024, 3, 10, 7, 0, tzinfo=UTC)", "datetime(2024, 11, 3, 5, 30, tzinfo=UTC)"],
        ["datetime(1969, 12, 31, 23, 59, 59, 1, tzinfo=UTC)", "datetime(2150, 7, 1, tzinfo=UTC)"],
    ),
    "array<int>": (["[1, 2, 3]", "[2]", "[3, 1, 3]"], ["[]", "[None]", "[1, None, 2**31 - 1]"]),
    "array<string>": (["['a', 'b']", "['b']"], ["[]", "['', None, '\\xe9']"]),
    "map<string,int>": (["{'a': 1}", "{'b': 2, 'a': 3}"], ["{}", "{'a': None, '': 0}"]),
    "struct<n:int,s:string>": (["(1, 'a')", "(2, 'b')"], ["(None, None)", "(1, None)"]),
}


def value(random, type_name, extreme=0.2):
    ordinary, extremes = POOLS[type_name]
    return random.choice(extremes if random.random() < extreme else ordinary)


def table(random, prefix, types):
    """The DDL and the rows of a table."""
    extreme = random.choice([0, 0.1, 0.5])
    rows = [
        f"({''.join(('None' if random.random() < 0.15 else value(random, name, extreme)) + ', ' for name in types)})"
        for _ in range(random.choice([0, 1, 3, 5, 5, 8, 8]))
    ]
    return ", ".join(f"{prefix}{index} {name}" for index, name in enumerate(types)), f"[{', '.join(rows)}]"
