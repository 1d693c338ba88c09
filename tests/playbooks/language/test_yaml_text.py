import pytest

import etlantic as et
from etlantic.playbooks.language.yaml_text import parse


@pytest.mark.parametrize(
    "text",
    "no yes on off y 010 0x1F 0o7 1_000 +1 12:30 1:2:3 2024-01-31 2024-01-31T10:00:00Z 1e3 .5 .inf .nan 1.2.3 "  # noqa: SIM905
    "0.12345678901234567890 1.0e999".split(),
)
def test_a_word_that_other_readers_retype_stays_text(text):
    assert parse(f"{text}: {text}", "f").value == {text: text}


def test_plain_numbers_flags_and_nulls_have_their_types():
    value = parse("[0, -7, 2.0, 1.5e3, true, False, null, ~, '1', \"true\", !!str 5, {a: }]", "f").value
    assert repr(value) == repr([0, -7, 2.0, 1500.0, True, False, None, None, "1", "true", "5", {"a": None}])


def test_anchors_and_merges_keep_their_lines():
    parsed = parse("base: &b\n  x: 1\n  y: 2\nuse:\n  <<: *b\n  y: |\n    text\n", "f")
    assert parsed.value["use"] == {"x": 1, "y": "text\n"}
    assert (parsed.lines["use"], parsed.lines["use/x"], parsed.lines["use/y"]) == (4, 2, 7)


def test_a_repeated_key_is_a_problem():
    (problem,) = parse("a: 1\nb: 2\na: 3", "f").problems
    assert (problem.line, problem.message) == (3, "The key 'a' is repeated. It is first on line 1.")


DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (DOUBLING, "PMXFORM203", "aliases"),
        ("[" * 70 + "]" * 70, "PMXFORM203", "nested"),
        ("[" * 5000, "PMXFORM701", "nesting"),
        ("a: &a [*a]", "PMXFORM701", "anchor"),
        ("a: !!python/tuple [1]", "PMXFORM701", "tag"),
        ("a: !!timestamp 2024-01-01", "PMXFORM701", "tag"),
        ("a: {{ b }}", "PMXFORM701", "in quotes"),
        ("a:\n\tb: 1", "PMXFORM701", "tabs"),
        ("a: 1\n---\nb: 2", "PMXFORM701", "second"),
        ("a: \x01", "PMXFORM701", "control"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_read(text, code, words):
    with pytest.raises(et.EtlanticError, match=words) as raised:
        parse(text, "f")
    assert (raised.value.code, raised.value.file) == (code, "f") and raised.value.line
