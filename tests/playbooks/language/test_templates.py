import pytest

import etlantic as et
from etlantic.errors import Origin
from etlantic.playbooks.language.templates import of_text

SCOPE = {
    "n": 3,
    "code": "007",
    "page": {"items": [{"id": 1, "tags": ["a"]}, {"id": 2, "tags": ["b"]}], "next": None, "_id": 5},
    "sly": "{{ n }}",
    "private": "Ana Silva",
}


def render(text):
    return of_text(text, Origin("", "f.yaml", 7)).render(SCOPE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ n + 1 }}", 4),
        ("{{ n }}\n", 3),
        ("{{ n > 2 and page.next is none }}", True),
        ("{{ code }}", "007"),
        ("{{ n }}{{ n }}", "33"),
        ("{{ '[1]' }}", "[1]"),
        ("{{ n }} ", "3 "),
        ("{{ sly }}", "{{ n }}"),
        ("is {{ sly }}", "is {{ n }}"),
        ("{{ page.items | map(attribute='id') | list }}", [1, 2]),
        ("{{ page.items | selectattr('id', '>', 1) | map(attribute='tags') | first }}", ["b"]),
        ("{{ page.items | sum(attribute='tags', start=[]) }}", ["a", "b"]),
        ("{{ page.items | map(attribute='none', default=0) | sum }}", 0),
        ("{{ page.items | groupby('id') | map(attribute='grouper') }}", [1, 2]),
        ("{{ page.keys() }}", ["items", "next", "_id"]),
        ("{{ page._id }}", 5),
        ("{{ page.get('absent', n) }}", 3),
        ("{{ page.absent.deeper | default([]) + [n] }}", [3]),
        ("{{ absent is defined }}", False),
        ("{{ range(n) }}", [0, 1, 2]),
        ("{{ dict(page.items[0], id=9) }}", {"id": 9, "tags": ["a"]}),
        ("{{ {1: (n, 2)} }}", {"1": [3, 2]}),
        ("{{ code | int }}", 7),
        ("{{ '%03d' % n ~ '%s' | format('x') ~ code[1:].zfill(3) }}", "003x007"),
        ("{{ (page | tojson | fromjson) == page }}", True),
        ("{{ 'false' | bool }}", False),
        ("{% for a, b in {'k': n}.items() %}{% set c = b * 2 %}{{ loop.index }}{{ a }}{{ c }}{% endfor %}", "1k6"),
        ("{% if n %}1{% else %}2{% endif %}", "1"),
        ("{% raw %}{{ n }}{% endraw %}", "{{ n }}"),
    ],
)
def test_a_template_keeps_its_type(text, expected):
    assert repr(render(text)) == repr(expected)


def test_a_value_is_a_copy():
    render("{{ page }}")["items"].clear()
    assert len(SCOPE["page"]["items"]) == 2


@pytest.mark.parametrize(
    "expression",
    [
        # What is not there.
        "absent",
        "page.absent",
        "[page.absent]",
        "absent is none",
        "absent in []",
        "absent | length",
        "absent | items | list",
        "page.items | map(attribute='absent') | list",
        "page[private]",
        "private | int",
        "n / 0",
        "private + 1",
        # What is not data.
        "code.__class__",
        "code['__class__']",
        "code | attr('upper')",
        "[code] | map(attribute='__class__') | list",
        "code.format(n)",
        "code.upper",
        "page.items.append(1)",
        "range",
        "range ~ ''",
        "range.function",
        "self",
        "lipsum()",
        "page.items | random",
        # What costs too much.
        "'x' * 10 ** 9",
        "[[0] * 10000] * 10000",
        "9 ** (9 ** 9)",
        "range(10 ** 12) | length",
        "'%999999999d' % 1",
        "'%*d' | format(10 ** 9, 1)",
        "code.zfill(10 ** 10)",
        "('x' * 100000) | replace('x', 'y' * 100000)",
        "('x' * 100000).join('y' * 100000)",
        "[1] | batch(10 ** 10, 0) | list",
        "n | round(-(10 ** 9))",
        "(" * 2000 + "1" + ")" * 2000,
    ],
    ids=lambda text: text[:40],
)
def test_an_expression_fails_with_its_line_and_without_data(expression):
    with pytest.raises(et.EtlanticError) as raised:
        render(f"{{{{ {expression} }}}}")
    assert (raised.value.code, raised.value.line) == ("PMXFORM703", 7) and "Ana" not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        "{% include 'f.yaml' %}",
        "{% macro m() %}{{ m() }}{% endmacro %}",
        "{% for a in range(2000) %}{% for b in 'x' * 2000 %}{% endfor %}{% endfor %}",
        "{% set a = code * 1000 %}" + "{% set a = a ~ a %}" * 40,
        "{% set a = [code * 1000] %}" + "{% set a = [a, a] %}" * 40,
    ],
    ids=lambda text: text[:40],
)
def test_statements_are_few_and_bounded(text):
    with pytest.raises(et.EtlanticError, match="PMXFORM703"):
        render(text)


def test_a_template_tells_what_it_reads():
    template = of_text("{% for x in page.items %}{{ x.id ~ code.upper() ~ ctx['a'][n].b }}{% endfor %}", Origin())
    assert {reading.path for reading in template.readings} == {("page", "items"), ("code",), ("ctx", "a"), ("n",)}


@pytest.mark.parametrize("word", ["no", "False", " off", "0"])
@pytest.mark.parametrize(
    "text",
    [
        "{{ v }}",
        "{{ true and v }}",
        "{{ v and true }}",
        "{{ v or false }}",
        "{{ not v }}",
        "{{ 1 if v else 0 }}",
        "{% if false %}{% elif v %}a{% endif %}",
        "{% for each in [v] if each %}a{% endfor %}",
        "{{ [v] | select | list }}",
        "{{ [{'a': v}] | rejectattr('a') | list }}",
        "{{ v != false }}",
        "{{ false == v }}",
        "{{ v is false }}",
    ],
)
def test_text_that_says_no_is_not_a_condition(text, word):
    with pytest.raises(et.EtlanticError, match=r"PMXFORM703.*VALUE \| bool"):
        of_text(text, Origin()).holds({"v": word})


def test_other_text_is_a_condition_and_any_text_is_a_value():
    assert render("{{ [code and 1, '' or 'no', not 'off' | bool, ['', 'a', 0] | select | list] }}") == [
        1,
        "no",
        True,
        ["a"],
    ]
