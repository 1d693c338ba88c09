"""Takes JSON text apart without parsing its numbers, so that no digit is lost. `raw` is the text of one value."""

from __future__ import annotations

from etlantic.catalog.nested_terms import each, unchecked
from etlantic.catalog.registry import call, cast, type_literal
from etlantic.catalog.terms import all_of, any_of, case, fail_if, negate
from etlantic.errors import Code
from etlantic.ir.expressions import Expr
from etlantic.patterns import json as grammar
from etlantic.types import model as t

_ASTRAL = r"\x{10000}-\x{10ffff}"


def is_all(text: Expr, pattern: str) -> Expr:
    return call("internal:native_test", text, rf"\A(?:{pattern})\z")


def starts(text: Expr, prefix: Expr | str) -> Expr:
    return call("dtcs:starts_with", text, prefix)


def is_string(raw: Expr) -> Expr:
    return any_of([starts(raw, '"'), starts(raw, "'")])


def concat(*pieces: Expr | str) -> Expr:
    return call("dtcs:concat", *pieces)


def leading(text: Expr, pattern: str) -> Expr:
    return call("internal:native_first", text, rf"\A{pattern}", 0)


def matches(text: Expr, pattern: str) -> Expr:
    return call("internal:native_all", text, pattern, 0)


def replaced(text: Expr, pattern: str, replacement: str = "") -> Expr:
    return call("internal:native_replace", text, pattern, replacement)


def _inside(raw: Expr) -> Expr:
    return call("internal:slice", raw, 1, unchecked("subtract", call("dtcs:length", raw), 2))


def document(text: Expr, *, typed: bool, controls: bool = False) -> Expr:
    """The first value in `text`, or null if it is malformed. Spark ignores whatever follows it.

    When `typed`, as for `from_json`, Spark allows NaN and infinities; otherwise, or with `controls`, control
    characters in strings.
    """
    first = leading(call("dtcs:ltrim", text, grammar.WHITESPACE), grammar.VALUE)
    found = call("dtcs:not_eq", first, "")
    standard = call("internal:is_standard_json", case(found, first))
    # With its strings and numbers blanked, whatever else Spark allows is standard too.
    odd = case(negate(standard), first)
    outline = replaced(odd, grammar.STRING, '""')
    outline = replaced(outline, f"{grammar.NUMBER}|null{f'|{grammar.NOT_FINITE}' if typed else ''}", " 0 ")
    quoted = call("internal:native_test", odd, grammar.well_quoted(control_characters=controls or not typed))
    valid = any_of([standard, all_of([quoted, call("internal:is_standard_json", outline)])])
    too_deep = call("internal:is_standard_json", replaced(case(negate(found), text), grammar.STRING, '""'))
    return fail_if(too_deep, Code.BAD_VALUE, case(valid, first))


def elements(raw: Expr) -> Expr:
    """The values in an array, or null for anything else."""
    return matches(_inside(case(starts(raw, "["), raw)), grammar.VALUE)


def members(raw: Expr) -> tuple[Expr, Expr]:
    """The keys and the values in an object, or nulls for anything else."""
    found = matches(case(starts(raw, "{"), raw), grammar.MEMBER)
    keys = each(found, lambda member: unquoted(leading(member, grammar.STRING)))
    return keys, each(found, lambda member: replaced(member, rf"\A{grammar.KEY}"))


def first_value(keys: Expr, values: Expr, key: Expr | str) -> Expr:
    return call("etlantic:get", values, call("dtcs:list_position", keys, key))


def unquoted(raw: Expr) -> Expr:
    """The text that a string stands for."""
    body = _inside(raw)
    # The escapes are first put in a form that the engine's parser takes. From here on, each backslash starts one.
    text = _with(case(call("dtcs:contains", body, "\\"), body), "\\\\", "\\u005c")
    text = _with(_with(text, '\\"', '"'), "\\'", "'")
    # Half a surrogate pair is not text, and Spark writes a question mark for it.
    text = call("dtcs:regex_replace", text, rf"({grammar.SURROGATE_PAIR})|\\u[dD][89a-fA-F]..", "$1?")
    text = call("dtcs:regex_replace", text, rf"({grammar.SURROGATE_PAIR})\?", "$1")
    standard = _with(call("internal:json_quote", text), "\\\\", "\\")
    return call("dtcs:coalesce", call("internal:json_string", standard), body)


def _with(text: Expr, old: str, new: str) -> Expr:
    return call("internal:replace", text, old, new)


def as_float(raw: Expr, target: t.DataType) -> Expr:
    """A number, or one of the words for NaN and the infinities."""
    spelled = case(call("dtcs:eq", raw, "-0"), "0", call("dtcs:replace", raw, "INF", "Infinity"))
    return call("internal:json_number", spelled, type_literal(target))


def float_text(value: Expr) -> Expr:
    text = cast(value, t.String)
    finite = call("dtcs:lt", call("dtcs:abs", value), float("inf"))
    return case(finite, text, concat('"', text, '"'))


def as_text(raw: Expr) -> Expr:
    """A string's text, or any other value as Spark writes it again."""
    settled = is_all(raw, "true|false|null|0|-?[1-9][0-9]*")
    other = case(all_of([negate(is_string(raw)), negate(settled)]), raw)
    return call("dtcs:coalesce", unquoted(case(is_string(raw), raw)), _with_surrogates(rewritten(other)), raw)


def rewritten(raw: Expr) -> Expr:
    """Without spaces, with fractions as doubles, and with Spark's choice of escapes."""

    def written(token: Expr) -> Expr:
        string = call("internal:json_quote", unquoted(case(is_string(token), token)))
        fraction = is_all(token, f"{grammar.INTEGER}[.eE].*|{grammar.NOT_FINITE}")
        number = float_text(as_float(case(fraction, token), t.Float64))
        return call("dtcs:coalesce", string, number, case(call("dtcs:eq", token, "-0"), "0", token))

    return call("internal:join", each(matches(raw, grammar.TOKEN), written), "")


def _with_surrogates(text: Expr) -> Expr:
    """Except under a wildcard, Spark writes a character past U+FFFF as two escapes."""

    def surrogates(piece: Expr) -> Expr:
        point = unchecked("subtract", call("etlantic:ascii", piece), 0x10000)
        halves = ((unchecked("divide", point, 0x400), 0xD800), (unchecked("modulo", point, 0x400), 0xDC00))
        high, low = (call("etlantic:hex", unchecked("add", half, base)) for half, base in halves)
        return case(call("dtcs:lt", point, 0), piece, concat("\\u", high, "\\u", low))

    pieces = matches(case(call("internal:native_test", text, f"[{_ASTRAL}]"), text), f"[{_ASTRAL}]|[^{_ASTRAL}]+")
    return call("dtcs:coalesce", call("internal:join", each(pieces, surrogates), ""), text)
