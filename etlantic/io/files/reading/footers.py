"""Whether the rows that `skip_footer` drops are footers. One option serves many files, and some may have none."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from etlantic.io.files.options import file_error
from etlantic.io.files.text.cells import Cells
from etlantic.io.files.text.numbers import Ambiguous
from etlantic.io.files.text.shapes import TOTAL
from etlantic.ir.schema import Field
from etlantic.types.values import Misfit


class Footer(NamedTuple):
    """The rows that were skipped at the end of one file."""

    path: str
    asked: int
    # The places of those that look like data.
    ordinary: list[str]


def is_ordinary(rows: pa.Table, row: int, width: int, read: Sequence[tuple[Field, Cells]]) -> bool:
    """Data may have a bad or an empty cell too, so it takes more than one to make a footer."""
    filled = [text for at in range(width) if (text := (rows[at][row].as_py() or "").strip())]
    if rows["fault"][row].is_valid or not filled or TOTAL.fullmatch(filled[0]):
        return False
    if width > 2 and len(filled) == 1 and len(filled[0].split()) > 2:
        return False
    lacking, is_readable = [], True
    for field, (values, notes) in read:
        note = notes.get(row)
        is_bad = isinstance(note, Misfit) and not isinstance(note, Ambiguous)
        is_empty = note is None and not values[row].is_valid
        lacking.append(is_bad or is_empty)
        is_readable &= not is_bad and (field.nullable or not is_empty)
    # A label stands first, so that cell breaks a tie.
    return (is_readable and not lacking[0]) or 2 * sum(lacking) + lacking[0] <= len(lacking)


class Footers:
    def __init__(self, *, are_all_files: bool) -> None:
        """If some of the input's files are not read, nothing shows that its footers always look like data."""
        self._are_all_files = are_all_files
        self._first: dict[int, Footer] = {}

    def add(self, footer: Footer) -> None:
        first = self._first.setdefault(footer.asked, footer)
        fewer, more = sorted((first, footer), key=lambda each: len(each.ordinary))
        if len(fewer.ordinary) < len(more.ordinary):
            cause = f"unlike what it drops from {fewer.path}"
        elif more.ordinary and not self._are_all_files:
            cause = "and a new file need not end as earlier ones did"
        else:
            return
        raise file_error(
            more.ordinary[0],
            f"`skip_footer` would drop this row, which looks like data, {cause}. Pass a list in which only the files "
            "that have a footer have that option, or set it to 0 and filter the footers out",
        )
