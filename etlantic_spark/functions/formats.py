"""Spark's own patterns are not used: what they mean depends on the session's zone and parser policy."""

from __future__ import annotations

import re

from etlantic.backend import Lowering, Op, Rewrite, fill
from etlantic.backend.temporal import SHARED_FORMATS, by_constant
from etlantic.catalog.registry import FUNCTIONS
from etlantic.catalog.temporal.rules import constant
from etlantic.catalog.temporal.ticks import Ticks, valid_days
from etlantic.catalog.temporal.writing import ISO_CLOCK, ISO_DATE
from etlantic.ir.expressions import READS_ROW, Call, Expr
from etlantic.types import model as t

_AS_TEXT = {
    ISO_DATE: "CAST({0} AS STRING)",
    f"{ISO_DATE} {ISO_CLOCK}": "substring_index(CAST({0} AS STRING), '.', 1)",
}


def _decomposed(node: Call) -> Expr:
    decompose = FUNCTIONS[node.function].decompose
    assert decompose
    return decompose(node)


def _read_date(node: Call) -> Expr:
    # In a constant, and only there, Spark also reads words such as 'today'.
    return valid_days(Ticks(node)).to(t.Date) if node.args[0].traits & READS_ROW else _decomposed(node)


def _strftime(node: Call) -> Expr | None:
    return None if constant(node.args, 1) in _AS_TEXT else _decomposed(node)


def _strptime(op: Op[str]) -> str:
    groups = {directive: f"${at}" for at, directive in enumerate(re.findall("%.", op.constant(1)), 1)}
    iso = re.sub("%.", lambda directive: groups.get(directive[0], "0"), f"{ISO_DATE} {ISO_CLOCK}.%f")
    return fill(op, "TRY_CAST(regexp_replace({0}, {2}, {iso}) AS TIMESTAMP_NTZ)", iso=op.literal(iso))


LOWERINGS: dict[str, Lowering] = {
    **SHARED_FORMATS,
    "internal:text_matches": "regexp_like({0}, {1})",
    "internal:text_capture": lambda op: fill(op, "nullif(regexp_extract({0}, {1}, {group}), '')", group=op.constant(2)),
    "internal:text_number": "TRY_CAST({0} AS BIGINT)",
    "internal:text_position": "nullif(array_position(split({1}, ','), {0}), 0L)",
    "internal:text_padded": by_constant("lpad(CAST({0} AS STRING), greatest(length(CAST({0} AS STRING)), {1}), '0')"),
    "internal:strftime": Rewrite(_strftime, lambda op: fill(op, _AS_TEXT[op.constant(1)])),
    "internal:strptime": _strptime,
    "internal:datetime_text": "CAST({0} AS STRING)",
    "internal:read_date": Rewrite(_read_date, "TRY_CAST({0} AS DATE)"),
    "internal:read_iso": "TRY_CAST(CASE WHEN regexp_like({0}, {1}) THEN {0} END AS {type})",
}
