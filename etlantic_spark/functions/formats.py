"""Spark's own patterns are not used: what they mean depends on the session's zone and parser policy."""

from __future__ import annotations

import re
from collections.abc import Iterator

from etlantic import types as t
from etlantic.backend import Lowering, Op, Rewrite, fill, ir, temporal, terms

_AS_TEXT = {
    temporal.ISO_DATE: "CAST({0} AS STRING)",
    f"{temporal.ISO_DATE} {temporal.ISO_CLOCK}": "substring_index(CAST({0} AS STRING), '.', 1)",
}
_TWO_DIGITS = ",".join(f"{number:02}" for number in range(60))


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
    directives = op.constant(1)
    if temporal.has_one_width(directives, op.constant(2)):
        return fill(op, "TRY_CAST(concat({parts}) AS {type})", parts=", ".join(_in_iso_order(op, directives)))
    groups = {directive: f"${at}" for at, directive in enumerate(re.findall("%.", directives), 1)}
    iso = re.sub("%.", lambda directive: groups.get(directive[0], "0"), f"{temporal.ISO_DATE} {temporal.ISO_CLOCK}.%f")
    return fill(op, "TRY_CAST(regexp_replace({0}, {2}, {iso}) AS {type})", iso=op.literal(iso))


def _in_iso_order(op: Op[str], directives: str) -> Iterator[str]:
    """Cutting the fields out spares a second search with the regular expression."""
    text, layout = op.operand(0), directives.replace("%Y", "%Y00")
    for before, directive in re.findall("([^%]?)(%.)", f"{temporal.ISO_DATE} {temporal.ISO_CLOCK}"):
        if directive in layout:
            yield f"'{before}', substring({text}, {layout.index(directive) + 1}, {4 if directive == '%Y' else 2})"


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
