"""Unicode's default casing. DuckDB maps one character to one, without context, by the tables of Unicode 15."""

from __future__ import annotations

from functools import cache

from etlantic.backend import SqlOp, fill, strings

IS_ASCII = "(strlen({0}) = length({0}))"


def joined(texts: str, separator: str = "") -> str:
    """A list that is never empty, as one text. array_to_string() is a macro, and slower to plan."""
    return f"list_aggregate({texts}, 'string_agg', '{separator}')"


# A sigma is final after a cased letter and not before one. Both searches pass over the ignorable characters.
_FINAL_SIGMA = r"([{cased}][{ignorable}]*)Σ([{ignorable}]*(?:[^{cased}{ignorable}]|\z))"
_ANY_FINAL_SIGMA = _FINAL_SIGMA.format(cased=strings.CASED, ignorable=strings.CASE_IGNORABLE)

# Compiling that takes milliseconds, so it waits for a row that needs it. Ordinary Greek needs only these.
_USUAL_CASED, _USUAL_IGNORABLE = "A-Za-zΆΈ-ΊΌΎ-ΡΣ-ώ", "'.:`^\xb7’\u0301"
_USUAL_FINAL_SIGMA = _FINAL_SIGMA.format(cased=_USUAL_CASED, ignorable=_USUAL_IGNORABLE)
_UNUSUAL = rf"[^\x00-\x7f\xa0«»–—…{_USUAL_CASED}{_USUAL_IGNORABLE}]"
_RARE_FOR_LOWER = f"{_UNUSUAL}[{_USUAL_IGNORABLE}]*Σ|Σ[{_USUAL_IGNORABLE}]*{_UNUSUAL}|[{strings.NEW_CAPITALS}]"


def _is_known_ascii(op: SqlOp) -> bool:
    """The exact forms take a few milliseconds to plan, which a small job would notice."""
    return bool(op.emitter.program.ranges.is_ascii(op.call.args[0]))


def lower(op: SqlOp) -> str:
    if _is_known_ascii(op):
        return fill(op, "lower({0})")

    def undotted(pattern: str) -> str:
        return rf"replace(regexp_replace({{0}}, {pattern}, '\1ς\2', 'g'), 'İ', 'i' || chr(775))"

    on_demand = "CASE WHEN contains({0}, 'Σ') THEN {any_sigma} ELSE '()Σ()' END"
    return fill(
        op,
        f"lower(CASE WHEN {IS_ASCII} OR NOT regexp_matches({{0}}, {{irregular}}) THEN {{0}} "
        f"WHEN regexp_matches({{0}}, {{rare}}) THEN translate({undotted(on_demand)}, {{capitals}}, {{smalls}}) "
        f"ELSE {undotted('{usual_sigma}')} END)",
        irregular=op.literal(f"[Σİ{strings.NEW_CAPITALS}]"),
        rare=op.literal(_RARE_FOR_LOWER),
        any_sigma=op.literal(_ANY_FINAL_SIGMA),
        usual_sigma=op.literal(_USUAL_FINAL_SIGMA),
        capitals=op.literal(strings.NEW_CAPITALS),
        smalls=op.literal(strings.NEW_SMALLS),
    )


@cache
def _capitals() -> tuple[str, str]:
    expanding = {letter: letter.upper() for letter in strings.irregular_letters() if len(letter.upper()) > 1}
    return strings.lookup_table(expanding | dict(zip(strings.NEW_SMALLS, strings.NEW_CAPITALS, strict=True)))


def upper(op: SqlOp) -> str:
    if _is_known_ascii(op):
        return fill(op, "upper({0})")
    letters, forms = _capitals()
    listed = "rtrim(substring({forms}, 3 * instr({letters}, letter) - 2, 3), ' ')"
    each = f"lambda letter: CASE WHEN contains({{letters}}, letter) THEN {listed} ELSE letter END"
    expanded = joined(f"list_transform(string_split({{0}}, ''), {each})")
    return fill(
        op,
        f"upper(CASE WHEN {IS_ASCII} THEN {{0}} "
        f"WHEN regexp_matches({{0}}, {{rare}}) THEN {expanded} "
        "ELSE replace({0}, 'ß', 'SS') END)",
        rare=op.literal(f"[{letters.replace('ß', '')}]"),
        letters=op.literal(letters),
        forms=op.literal(forms),
    )
