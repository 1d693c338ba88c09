"""The form that the cells of a column share, so that Arrow reads them all at once.

A form is chosen from a few examples. Its pattern admits only cells for which it gives what `cells.read_cell` gives.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.io.files.text.blocks import with_byte
from etlantic.io.files.text.date_forms import date_forms
from etlantic.io.files.text.plain import Form, all_match, plain_pattern
from etlantic.io.files.text.spelling import Spelling
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type

Key = TypeVar("Key")

EXAMPLES = 16
_GAPS = ".,' \xa0\u202f"
# A double's printed digits are 17, of which 15 may stand before the mark.
_SHORT_WHOLE = [(whole, 17 - whole) for whole in range(1, 16)]


def form_of_all(
    examples: Sequence[str], target: t.DataType, spelling: Spelling, *, inferred: bool = False
) -> Form | None:
    """With `inferred`, the cells of the form also leave a column of that type as it is."""
    forms = _candidates(examples, target, spelling, inferred) if examples and rewrites.are_on() else ()
    return next((form for form in forms if all(map(matcher(form.pattern), examples))), None)


def form_of_most(examples: Sequence[str], target: t.DataType, spelling: Spelling) -> Form | None:
    forms = dict.fromkeys(_candidates(examples, target, spelling, False) if rewrites.are_on() else ())
    counts = {form: sum(map(bool, map(matcher(form.pattern), examples))) for form in forms}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


@lru_cache(maxsize=256)
def matcher(pattern: str) -> partial[re.Match[str] | None]:
    return partial(re.Pattern.fullmatch, re.compile(pattern, re.ASCII))


def fitting(columns: Mapping[int, pa.Array], patterns: Mapping[int, str]) -> set[int]:
    """The columns whose cells all match. Those of one pattern are tried together, as a table may have thousands."""

    def among(positions: list[int], pattern: str) -> Iterator[int]:
        if all_match([columns[at] for at in positions], pattern):
            yield from positions
        elif half := len(positions) // 2:
            yield from among(positions[:half], pattern)
            yield from among(positions[half:], pattern)

    return {at for pattern, positions in _grouped(patterns).items() for at in among(positions, pattern)}


def all_fit(columns: Sequence[pa.Array], patterns: Mapping[int, str]) -> bool:
    return all(all_match([columns[at] for at in group], pattern) for pattern, group in _grouped(patterns).items())


def _grouped(keys: Mapping[int, Key]) -> dict[Key, list[int]]:
    groups = defaultdict(list)
    for at, key in keys.items():
        groups[key].append(at)
    return groups


def read_together(columns: Mapping[int, pa.Array], forms: Mapping[int, Form]) -> dict[int, pa.Array]:
    """Columns of one height whose cells all have their forms. One is left out if its form leaves a cell unread."""
    found: dict[int, pa.Array] = {}
    for form, positions in _grouped(forms).items():
        texts = [columns[at] for at in positions]
        values, height = form.read(pa.concat_arrays(texts) if texts[1:] else texts[0]), len(texts[0])
        found |= {at: values.slice(number * height, height) for number, at in enumerate(positions)}
    return {at: values for at, values in found.items() if values.null_count == columns[at].null_count}


def _candidates(examples: Sequence[str], target: t.DataType, spelling: Spelling, inferred: bool) -> Iterator[Form]:
    if target.is_numeric:
        text = "".join(examples)
        mark = spelling.mark() if "." in text or "," in text else ""
        if mark in (".", ",", ""):
            gap = next((gap for gap in _GAPS[: 2 if inferred else None] if gap != mark and gap in text), "")
            yield from number_forms(target, mark, gap, "(" in text, inferred)
        elif mark is None and spelling.usual_mark == "." and not isinstance(target, t.Integer):
            yield from number_forms(target, ".", "", False, inferred)
        return
    is_moment = target.kind in ("date", "datetime")
    if (plain := _plain_form(target)) and not (is_moment and spelling.file.date_format):
        yield plain
    if is_moment:
        yield from date_forms(examples, target, spelling)


@lru_cache(maxsize=256)
def _plain_form(target: t.DataType) -> Form | None:
    pattern = plain_pattern(target)
    return Form(pattern, partial(pc.cast, target_type=to_arrow_type(target))) if pattern else None


@lru_cache(maxsize=256)
def number_forms(target: t.DataType, mark: str, gap: str, has_brackets: bool, inferred: bool) -> list[Form]:
    """The first has the smaller pattern. Without a `mark`, the numbers are whole."""
    point, exponent = re.escape(mark), ""
    # How many digits may stand before the mark, and what may follow it then.
    if isinstance(target, t.Integer):
        digits = min(len(str(target.max)) - 1, 15 if inferred else 18)
        choices = [[(digits, "" if inferred else "0{1,6}")]]
    elif isinstance(target, t.Decimal):
        choices = [[(target.whole_digits, rf"\d{{1,{target.scale}}}" if target.scale else "")]]
    elif inferred:
        choices = [[(whole, rf"\d{{1,{rest}}}") for whole, rest in sizes] for sizes in ([(8, 9)], _SHORT_WHOLE)]
        choices[1].append((0, r"0*\d{1,17}"))
    else:
        choices, exponent = [[(18, r"\d+")]], r"(?:[eE](?:-\d\d?|\+?[01]?\d))?"
    forms = []
    for sizes in choices:
        numbers = (
            _whole(digits, gap, inferred) + (f"(?:{point}{fraction})?" if mark and fraction else "")
            for digits, fraction in sizes
        )
        number = f"(?:{'|'.join(numbers)}){exponent}"
        pattern = rf"(?:-?{number}|\({number}\))" if has_brackets else f"-?{number}"
        forms.append(Form(pattern, partial(_read_numbers, target, mark, gap, has_brackets)))
    if isinstance(target, t.Integer) and not (mark or inferred) and (plain := _plain_form(target)):
        forms.append(plain)
    return forms


def _whole(digits: int, gap: str, inferred: bool) -> str:
    """Leading zeros make an inferred column text, and so do four groups, which may be an address."""
    if not digits:
        return "0"
    forms = [rf"0|[1-9]\d{{0,{digits - 1}}}" if inferred else rf"\d{{1,{digits}}}"]
    for groups in range(1, min((digits + 2) // 3, 3 if inferred else 5)) if gap else ():
        forms.append(rf"[1-9]\d{{0,{min(digits - 3 * groups, 3) - 1}}}(?:{re.escape(gap)}\d{{3}}){{{groups}}}")
    return f"(?:{'|'.join(forms)})"


def _read_numbers(target: t.DataType, mark: str, gap: str, has_brackets: bool, texts: pa.Array) -> pa.Array:
    if has_brackets:
        texts = pc.ascii_rtrim(pc.replace_substring(texts, "(", "-"), ")")
    if gap:
        texts = pc.replace_substring(texts, gap, "")
    if mark == ",":
        texts = with_byte(texts, b",", b".")
    if isinstance(target, t.Integer) and mark:
        texts = texts.cast(pa.decimal128(25, 6))
    return texts.cast(to_arrow_type(target))
