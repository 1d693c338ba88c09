"""Casts between booleans, numbers, strings and binary."""

from decimal import Decimal as D

from etlantic import functions as F
from etlantic.testing.cases import INF, MAX, MIN, NAN, Code, scalar

OVERFLOW, BAD = Code.OVERFLOW, Code.BAD_CAST


def cast(source, target, *rows):
    return scalar(f"cast {source} to {target}", lambda value: value.cast(target), f"{source} -> {target}", *rows)


def try_cast(source, target, *rows):
    return scalar(
        f"try_cast {source} to {target}", lambda value: value.try_cast(target), f"{source} -> {target}", *rows
    )


def invalid(*values):
    return [(value, None) for value in values]


FROM_TEXT = [
    cast("string", "int", (" 41 ", 41), ("+007", 7), ("\t-1\x00\x7f", -1), (None, None), ("1.5", BAD)),
    try_cast(
        "string", "tinyint", ("-128", -128), *invalid("128", "17.6", "1.", "1e2", "0x1F", "1_0", "", "-", "\xa01", "١")
    ),
    try_cast("string", "bigint", (str(MIN), MIN), ("0" * 30 + "1", 1), *invalid(str(MAX + 1), "0b1", "1 1")),
    cast("string", "double", (" 1.5\n", 1.5), ("-.5e1", -5.0), ("5.", 5.0), ("-0", -0.0), ("1e400", INF), ("one", BAD)),
    try_cast(
        "string",
        "double",
        ("1d", 1.0),
        ("2.5F", 2.5),
        ("0x1p3", 8.0),
        ("-0x1.8p-1074", -1e-323),
        ("nan", NAN),
        ("-NaN", NAN),
        ("+inf", INF),
        (" -INFINITY ", -INF),
        ("9007199254740993.0000000001", 2.0**53 + 2),
        *invalid("-nan", "1_0", "1,5", "1e", ".", "0x10", "", "infinit", "nan(1)", "+-1"),
    ),
    try_cast("string", "float", ("1e40", INF), ("16777217.0000000001", 16777218.0), ("1e-50", 0.0)),
    cast("string", "decimal(10,2)", ("1.125", D("1.13")), ("-1.125", D("-1.13")), (" 12 ", D(12)), ("1e8", BAD)),
    try_cast(
        "string",
        "decimal(4,2)",
        ("5e-3", D("0.01")),
        ("+.5", D("0.5")),
        ("1.00" + "4" + "9" * 45, D(1)),
        ("12345678901234567890e-18", D("12.35")),
        ("0." + "0" * 44 + "1e45", D(1)),
        ("0e50", D(0)),
        ("١٢", D(12)),
        *invalid("99.995", "100", "NaN", "1d", "1_0", "", "."),
    ),
    try_cast("string", "decimal(38,0)", ("9" * 38 + ".4", D("9" * 38)), *invalid("9" * 38 + ".5", "1" + "0" * 38)),
    cast("string", "boolean", (" TRUE ", True), ("n", False), (None, None), ("on", BAD)),
    try_cast(
        "string",
        "boolean",
        *((word, True) for word in ("t", "Y", "yes", "1")),
        *((word, False) for word in ("F", "false", "No", "0")),
        *invalid("", "2", "tru", "yeſ"),
    ),
]

TO_TEXT = [
    cast("boolean", "string", (True, "true"), (False, "false"), (None, None)),
    cast("bigint", "string", (MIN, "-9223372036854775808"), (None, None)),
    cast("decimal(2,2)", "string", (D("0.5"), "0.50"), (D("-0.05"), "-0.05"), (D(0), "0.00")),
    cast("decimal(38,12)", "string", (D("1e-10"), "0.000000000100"), (D(0), "0.000000000000")),
    cast(
        "double",
        "string",
        (100.0, "100.0"),
        (0.1 + 0.2, "0.30000000000000004"),
        (0.001, "0.001"),
        (9999999.0, "9999999.0"),
        (1e7, "1.0E7"),
        (-12345678.9, "-1.23456789E7"),
        (1e-5, "1.0E-5"),
        (-0.0, "-0.0"),
        (NAN, "NaN"),
        (-INF, "-Infinity"),
        (None, None),
        # Java before 19 prints these with surplus digits.
        (2e23, "2.0E23"),
        (2.0**60, "1.152921504606847E18"),
        (2.0**-44, "5.684341886080802E-14"),
        (5e-324, "4.9E-324"),
        (1e-323, "9.9E-324"),
    ),
    cast(
        "float",
        "string",
        (0.10000000149011612, "0.1"),
        (1710242.75, "1710242.8"),
        (123456792.0, "1.2345679E8"),
        (4300000256.0, "4.3E9"),
        (2.0**-149, "1.4E-45"),
        (INF, "Infinity"),
    ),
    cast("string", "binary", ("é\x00", b"\xc3\xa9\x00"), ("\\xFF", b"\\xFF"), ("", b""), (None, None)),
    cast("binary", "string", (b"\xf0\x9f\x98\x80\x00", "😀\x00"), (b"", ""), (None, None), (b"\xff", BAD)),
    try_cast(
        "binary",
        "string",
        (b"\xed\x9f\xbf", "\ud7ff"),
        *invalid(b"\xc3", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"),
    ),
]

BETWEEN_NUMBERS = [
    cast("bigint", "int", (-(2**31), -(2**31)), (None, None), (2**31, OVERFLOW)),
    cast("tinyint", "bigint", (-128, -128)),
    cast("bigint", "double", (2**53 + 1, 2.0**53), (MAX, 2.0**63)),
    cast("bigint", "float", (2**60 + 2**36 + 1, 2.0**60 + 2.0**37)),
    try_cast("int", "decimal(4,2)", (-99, D(-99)), (100, None)),
    cast("bigint", "decimal(38,18)", (MIN, D(MIN))),
    cast("double", "int", (-1.7, -1), (2147483647.9, 2**31 - 1), (None, None), (NAN, OVERFLOW)),
    try_cast("double", "bigint", (2.0**63, MAX), (-(2.0**63), MIN), *invalid(1e19, -INF, NAN)),
    try_cast("float", "tinyint", (-128.5, -128), (2.5, 2), (128.0, None)),
    cast("double", "float", (1e300, INF), (-1e300, -INF), (1e-300, 0.0), (0.1, 0.10000000149011612), (NAN, NAN)),
    cast("float", "double", (0.10000000149011612, 0.10000000149011612)),
    cast("double", "decimal(10,2)", (0.125, D("0.13")), (1.005, D("1.01")), (-2.675, D("-2.68")), (NAN, OVERFLOW)),
    try_cast("double", "decimal(4,2)", (99.994, D("99.99")), (1e-300, D(0)), *invalid(99.995, 1e300, INF)),
    cast("double", "decimal(38,18)", (0.1, D("0.1")), (1e-7, D("1e-7")), (2.0**60, D(1152921504606847000))),
    cast("double", "decimal(38,0)", (2e23, D("2e23"))),
    cast("float", "decimal(20,18)", (0.10000000149011612, D("0.10000000149011612"))),
    cast("decimal(4,3)", "decimal(3,2)", (D("0.125"), D("0.13")), (D("-0.125"), D("-0.13")), (D("9.995"), OVERFLOW)),
    try_cast("decimal(38,0)", "decimal(38,2)", (D("9" * 36), D("9" * 36)), (D("1e36"), None)),
    try_cast("decimal(10,2)", "decimal(4,2)", (D("99.99"), D("99.99")), (D(100), None)),
    try_cast("decimal(38,18)", "tinyint", (D("-1.7"), -1), (D("127." + "9" * 18), 127), (D(128), None)),
    cast("decimal(15,2)", "double", (D("0.07"), 0.07), (D("1234567890123.45"), 1234567890123.45)),
    cast(
        "decimal(38,18)",
        "double",
        (D("0.3"), 0.3),
        (D("9007199254740993.000000000000000001"), 2.0**53 + 2),
        (D("1e-18"), 1e-18),
    ),
    cast("decimal(20,10)", "float", (D("16777217.0000000001"), 16777218.0), (D("0.5"), 0.5)),
    cast("boolean", "int", (True, 1), (False, 0), (None, None)),
    cast("boolean", "double", (True, 1.0), (False, 0.0)),
    cast("boolean", "decimal(1,1)", (False, D(0)), (True, OVERFLOW)),
    cast("double", "boolean", (-0.0, False), (5e-324, True), (NAN, True), (None, None)),
    cast("decimal(38,38)", "boolean", (D("1e-38"), True), (D(0), False)),
    cast("bigint", "boolean", (-1, True), (0, False)),
]

REGISTRY = [
    scalar("to_string", F.to_string, "decimal(3,1) -> string", (D("-1.5"), "-1.5"), (None, None)),
    scalar("to_integer of text", F.to_integer, "string -> bigint", ("12", 12), (None, None), ("x", BAD)),
    scalar("to_integer of a decimal", F.to_integer, "decimal(3,1) -> bigint", (D("-2.7"), -2)),
    scalar("to_decimal of an integer", F.to_decimal, "bigint -> decimal(38,18)", (MAX, D(MAX)), (None, None)),
    scalar("to_decimal of a decimal", F.to_decimal, "decimal(3,1) -> decimal(3,1)", (D("1.5"), D("1.5"))),
    scalar(
        "parse_decimal", F.parse_decimal, "string -> decimal(38,18)", ("1e-18", D("1e-18")), (None, None), ("", BAD)
    ),
    scalar("parse_boolean", F.parse_boolean, "string -> boolean", ("Yes", True), ("0", False), (None, None)),
]

CASES = [*FROM_TEXT, *TO_TEXT, *BETWEEN_NUMBERS, *REGISTRY]
