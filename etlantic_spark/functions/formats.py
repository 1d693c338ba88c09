"""Spark's own patterns are not used: what they mean depends on the session's zone and parser policy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from etlantic import types as t
from etlantic.backend import Lowering, Op, Rewrite, fill, ir, temporal, terms

_AS_TEXT = {
    temporal.ISO_DATE: "CAST({0} AS STRING)",
    f"{temporal.ISO_DATE} {temporal.ISO_CLOCK}": "substring_index(CAST({0} AS STRING), '.', 1)",
}
_TWO_DIGITS = ",".join(f"{number:02}" for number in range(60))
_MONTHS = ",".join(name[:3].upper() for name in temporal.MONTHS)
_ABSENT = {"d": "1", "S": "0"}
_DIRECTIVE = "%[-36]?[A-Za-z]"
# The others have two characters. An offset comes last, and may be shorter.
_WIDTHS = {"%Y": 4, "%b": 3, "%3f": 3, "%6f": 6, "%z": 6}


def _decomposed(node: ir.Call) -> ir.Expr:
    decompose = ir.FUNCTIONS[node.function].decompose
    assert decompose
    return decompose(node)


def _read_date(node: ir.Call) -> ir.Expr:
    # In a constant, and only there, Spark also reads words such as 'today'.
    return (
        temporal.valid_days(temporal.Ticks(node)).to(t.Date)
        if node.args[0].traits & ir.READS_ROW
        else _decomposed(node)
    )


def _strftime(node: ir.Call) -> ir.Expr | None:
    return None if terms.constant_argument(node.args, 1) in _AS_TEXT else _decomposed(node)


def _padded(op: Op[str]) -> str:
    """The fields of dates and times are looked up, which takes less than half the time of printing them."""
    count, width = op.operand(0), int(op.constant(1))
    printed = f"CAST({count} AS STRING)"
    if width == 2:
        return f"coalesce(get(split('{_TWO_DIGITS}', ','), TRY_CAST({count} AS INT)), {printed})"
    return f"CASE WHEN {count} >= {10 ** (width - 1)} THEN {printed} ELSE lpad({printed}, {width}, '0') END"


def _strptime(op: Op[str]) -> str:
    """Rewrites the text in ISO's order for a cast. Only a text with an offset is cast to an instant."""
    letters = [directive[-1] for directive in re.findall(_DIRECTIVE, op.constant(1))]
    if temporal.has_one_width(op.constant(1)):
        fields = dict(zip(letters, _cut_out(op), strict=True))
    elif set(letters).isdisjoint("bBp"):
        groups = {letter: f"${at}" for at, letter in enumerate(letters, 1)}
        iso = "".join(before + groups.get(letter, _ABSENT.get(letter, "")) for before, letter in _in_iso_order(letters))
        return fill(op, "TRY_CAST(regexp_replace({0}, {2}, {iso}) AS {type})", iso=op.literal(iso))
    else:
        fields = {
            letter: f"regexp_extract({op.operand(0)}, {op.args[2]}, {at})" for at, letter in enumerate(letters, 1)
        }
    if name := fields.get("b") or fields.get("B"):
        fields["m"] = f"array_position(split('{_MONTHS}', ','), upper(substring({name}, 1, 3)))"
    if "p" in fields:
        fields["H"] = f"TRY_CAST({fields['I']} AS INT) % 12 + IF(upper({fields['p']}) = 'PM', 12, 0)"
    parts = (
        f"'{before}', CAST({fields.get(letter) or _ABSENT[letter]} AS STRING)"
        for before, letter in _in_iso_order([*fields])
    )
    return fill(op, "TRY_CAST(concat({parts}) AS {type})", parts=", ".join(parts))


def _in_iso_order(letters: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The directives' letters, each with the text before it. An offset must follow the seconds."""
    yield from [("20", "y") if "y" in letters else ("", "Y"), ("-", "m"), ("-", "d")]
    if "M" in letters:
        yield from [(" ", "H"), (":", "M"), (":", "S")]
    yield from (pair for pair in ((".", "f"), ("", "z")) if pair[1] in letters)


def _cut_out(op: Op[str]) -> Iterator[str]:
    """Each field of a text of one width. That spares a second search with the regular expression."""
    start = 1
    for before, directive in re.findall(f"([^%]*)({_DIRECTIVE})", op.constant(1)):
        start, width = start + len(before), _WIDTHS.get(directive, 2)
        yield f"substring({op.operand(0)}, {start}, {width})"
        start += width


LOWERINGS: dict[str, Lowering] = {
    **temporal.SHARED_FORMATS,
    "internal:text_matches": "regexp_like({0}, {1})",
    "internal:text_capture": lambda op: fill(op, "nullif(regexp_extract({0}, {1}, {group}), '')", group=op.constant(2)),
    "internal:text_number": "TRY_CAST({0} AS BIGINT)",
    "internal:text_position": "nullif(array_position(split({1}, ','), {0}), 0L)",
    "internal:text_padded": _padded,
    "internal:strftime": Rewrite(_strftime, lambda op: fill(op, _AS_TEXT[op.constant(1)])),
    "internal:strptime": _strptime,
    "internal:datetime_text": "CAST({0} AS STRING)",
    "internal:read_date": Rewrite(_read_date, "TRY_CAST({0} AS DATE)"),
    # Only a lambda keeps the formula's shared parts from being computed for every row.
    "internal:rarely": "CASE WHEN {0} IS NOT NULL THEN get(transform(array({0}), {1}), 0) END",
    "internal:read_iso": "TRY_CAST(CASE WHEN regexp_like({0}, {1}) THEN {0} END AS {type})",
}
