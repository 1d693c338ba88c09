r"""`\b` beside letters of any script, against Python's `re`. Set ETLANTIC_PATTERNS to try more patterns."""

import os
import random
import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import etlantic as et
from etlantic.patterns.parser import parse
from etlantic.patterns.search import Use, plan_search
from etlantic.pyspark import functions as F
from tests.conftest import require

PATTERNS = int(os.environ.get("ETLANTIC_PATTERNS", "5"))
ALPHABET = [*"aaabb   üüя٣_1«\n\x01\x02\x03\u0301~<"]
ATOMS = ["a", "a", "b", "ü", " ", "[aü]", "[^a]", "[^ ü]", r"\w", r"\W", ".", r"\n", r"[\x01\x02]", "(?:a|üb)"]
# For Python, a mark that belongs to a word is written as this letter, which the atoms treat as they do the mark.
MARK, ATTACHED = "\u0301", "ж"
WORD = f"[abüя٣_1{ATTACHED}]"
EDGE = f"(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"


def random_pattern(draw):
    def run():
        return "".join(
            draw.choice(["", "", "", r"\b"]) + draw.choice(ATOMS) + draw.choice(["", "", "+", "+?"])
            for _ in range(draw.randint(1, 2))
        )

    shapes = [r"\b({})\b", r"\b({}){}", r"({})\b", r"(\b{}|{}\b)", r"(?:\b({}) ?)+", r"\A({})\b", r"({})\B{}"]
    return draw.choice(shapes).format(run(), run())


def expected(pattern, text):
    found = re.compile(pattern.replace(r"\b", EDGE).replace(r"\B", f"(?!{EDGE})"), re.ASCII)
    text = re.sub(f"(?<=[abüя٣1]){MARK}+", lambda marks: ATTACHED * len(marks[0]), text)
    first = found.search(text)
    texts = [first[1] if first else "", found.sub("<\n\\1\x02>", text), found.sub("\x01\n", text)]
    lists = [found.findall(text), found.split(text)[::2]]
    return (
        bool(first),
        *(each.replace(ATTACHED, MARK) for each in texts),
        *([each.replace(ATTACHED, MARK) for each in items] for items in lists),
    )


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
@pytest.mark.parametrize("seed", range(PATTERNS))
def test_random_patterns_with_word_edges(engine, seed):
    require(engine)
    draw = random.Random(seed)
    pattern = random_pattern(draw)
    texts = ["".join(draw.choices(ALPHABET, k=draw.randint(0, 8))) for _ in range(1500)]
    frame = et.frame(pa.table({"s": texts, "other": ["\x01\n"] * len(texts)}), engine=engine).select(
        "s",
        F.col("s").rlike(pattern),
        F.regexp_extract("s", pattern, 1),
        F.regexp_replace("s", pattern, "<\n$1\x02>"),
        F.regexp_replace("s", F.lit(pattern), F.col("other")),
        F.regexp_extract_all("s", F.lit(pattern), 1),
        F.split("s", pattern),
    )
    for text, *found in frame.collect():
        assert tuple(found) == expected(pattern, text), (pattern, text)


@pytest.mark.parametrize(
    ("text", "detours"), [("Jürgen: error", False), ("«error»", False), ("errorü", True), ("ßrefund", True)]
)
def test_only_a_foreign_letter_beside_a_match_takes_the_detour(text, detours):
    from etlantic_duckdb.functions.regex import _RE2

    hazard = plan_search(parse(r"\b(error|refund)\b").root, Use.FIRST).hazard
    assert pc.match_substring_regex(text, _RE2.pattern(hazard)).as_py() is detours


@pytest.mark.parametrize("pattern", [r"\bx", r"\bx$", r"\Ba|\bx"])
def test_a_letter_keeps_thirty_marks(engine, pattern):
    frame = et.frame([(count, f"a{MARK * count}x") for count in (30, 31)], "n int, s string", engine=engine)
    assert [row[0] for row in frame.orderBy("n").select(F.col("s").rlike(pattern)).collect()] == [False, True]


def test_a_large_pattern_with_word_edges_runs(engine):
    texts = ["ü" * 150, "ü" * 151, "é " + "a" * 900]
    frame = et.frame(list(enumerate(texts)), "n int, s string", engine=engine).orderBy("n")
    found = frame.select(F.col("s").rlike(r"\b\p{L}{150}\b"), F.col("s").rlike(r"\b.{900}\b"))
    assert [tuple(row) for row in found.collect()] == [(True, False), (False, False), (False, True)]
