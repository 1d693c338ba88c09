"""LIKE and ILIKE."""

from etlantic import functions as F
from etlantic.testing.cases import Code, rows, scalar, table

CASES = [
    scalar(
        "like",
        F.like,
        "string, string -> boolean",
        ("abc", "abc", True),
        ("abc", "ABC", False),
        ("abc", "ab%", True),
        ("abc", "%ab", False),
        ("abc", "%%b%", True),
        ("a\nb\nc\n", "a%b_c_", True),
        ("abc\n", "a_c", False),
        ("xaybz", "%a%b%", True),
        ("😀", "_", True),
        ("a.c", "_.*", False),
        ("a%", r"_\%", True),
        ("ab", r"a\_", False),
        ("a\\b", r"_\\%", True),
        ("", "", True),
        ("", "%", True),
        (None, "%", None),
        ("a", None, None),
    ),
    scalar(
        "like with another escape",
        lambda text, pattern: F.like(text, pattern, F.lit("/")),
        "string, string -> boolean",
        ("a%/", "_/%//", True),
        ("a\\/b", "a\\//_", True),
        ("\\x", "\\%", True),
        ("ab", "a/_", False),
    ),
    scalar(
        "like with a wildcard as its escape",
        lambda text, pattern: F.like(text, pattern, F.lit("%")),
        "string, string -> boolean",
        ("%a", "%%_", True),
        ("ab", "%%", False),
    ),
    scalar(
        "ilike compares small letters",
        F.ilike,
        "string, string -> boolean",
        ("École", "éC%E", True),
        ("İ", "i", False),
        ("İ", "__", True),
        ("ß", "SS", False),
        (None, "a", None),
    ),
    table(
        "a stray escape in a pattern from the data fails",
        lambda frame: frame.select(F.like("text", "pattern")),
        rows("text string, pattern string", ("a", "a"), ("a", r"\a")),
        expect=Code.BAD_VALUE,
    ),
]
