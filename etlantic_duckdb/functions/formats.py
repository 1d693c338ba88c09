from __future__ import annotations

import re

from etlantic.backend import Lowering, Op, fill, regex, temporal


def _captured(op: Op[str]) -> str:
    # regexp_extract takes only the first nine groups.
    found = "regexp_extract({0}, {1}, {group})" if op.constant(2) < 10 else "regexp_extract_all({0}, {1}, {group})[1]"
    return fill(op, f"nullif({found}, '')", group=op.constant(2))


def _strftime(op: Op[str]) -> str:
    around_years = op.constant(1).split("%Y")
    if len(around_years) == 1:
        return fill(op, "strftime({0}, {1})")
    # DuckDB pads and signs other years in its own way.
    value = op.operand(0)
    year = f"printf(CASE WHEN year({value}) = 0 THEN '%04d' ELSE '%+05d' END, year({value}))"
    parts = (f"strftime({value}, {op.literal(part)})" if part else "''" for part in around_years)
    rare = f" || {year} || ".join(parts)
    is_iso_date = op.types[0].kind == "date" and op.constant(1) == temporal.ISO_DATE
    usual = f"CAST({value} AS VARCHAR)" if is_iso_date else f"strftime({value}, {op.args[1]})"
    return f"CASE WHEN year({value}) BETWEEN 1 AND 9999 THEN {usual} ELSE {rare} END"


def _strptime(op: Op[str]) -> str:
    directives = re.sub("%[36]f", "%f", op.constant(1))
    return fill(op, "CAST(try_strptime({0}, {directives}) AS {type})", directives=op.literal(directives))


def _matches(op: Op[str]) -> str:
    # DuckDB tests a glob only once for each value of a dictionary.
    glob = regex.as_glob(op.constant(1))
    return f"({op.args[0]} GLOB {op.literal(glob)})" if glob else fill(op, "regexp_matches({0}, {1})")


def _read_iso(op: Op[str]) -> str:
    text = op.operand(0)
    if op.type.kind == "date":
        return fill(op, "TRY_CAST(CASE WHEN {usual} THEN {0} END AS {type})", usual=_matches(op))
    # Writing the value back out is a quicker test than the regular expression, and settles the commonest spelling.
    value = op.bind(fill(op, "TRY_CAST({0} AS {type})"))
    same = f"CASE WHEN strlen({text}) = {len('2000-01-01 00:00:00')} THEN CAST({value} AS VARCHAR) = {text} END"
    return f"CASE WHEN {same} THEN {value} WHEN {_matches(op)} THEN {value} END"


def _padded(op: Op[str]) -> str:
    width = int(op.constant(1))
    return fill(op, "CAST({0} AS VARCHAR)" if width == 1 else f"printf('%0{width}d', {{0}})")


LOWERINGS: dict[str, Lowering] = {
    **temporal.SHARED_FORMATS,
    "internal:text_matches": _matches,
    "internal:text_capture": _captured,
    "internal:text_number": "TRY_CAST({0} AS BIGINT)",
    "internal:text_position": "CAST(list_position(string_split({1}, ','), {0}) AS BIGINT)",
    "internal:text_padded": _padded,
    "internal:strftime": _strftime,
    "internal:strptime": _strptime,
    "internal:read_iso": _read_iso,
    # A lambda's patterns are compiled anew for each batch of rows that reaches it.
    "internal:rarely": "CASE WHEN {0} IS NOT NULL THEN invoke({1}, {0}) END",
}
