"""What the first rows of a delimited file look like, before any type is known."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set

from etlantic.io.files.text.records import Record

TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale):?", re.I)
_SHAPE = re.compile(
    r"(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T,][-+\d:. APMZ]*)?)"
    r"|(?P<number>[-+−(]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[-)]?)"
    r"|(?P<code>\+?\d[-\d ]{6,})|(?P<address>[^@\s]+@[^@\s.]+\.[^@\s]+)"
)
DOTTED_DATE = re.compile(r"^\s*[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}(?: |$)")
_ROWS = 20


def is_blank(line: str, separator: str) -> bool:
    """Whether a line holds only separators and spaces, or closes a Markdown code block."""
    return not line.strip(f" \t\r\n\x1a{separator}") or line.rstrip() == "```"


def shape_of_cell(cell: str) -> str | None:
    if cell.isdecimal() and len(cell) < 200:
        return "number"
    found = _SHAPE.fullmatch(cell.strip()) if len(cell) < 200 else None
    return found and found.lastgroup


def shape_of(rows: Sequence[Record], column: int) -> str | None:
    """What the first cells of a column all are, if that is something other than words."""
    shapes = {
        shape_of_cell(row.cells[column])
        for row in rows[:_ROWS]
        if column < len(row.cells) and row.cells[column].strip()
    }
    return shapes.pop() if len(shapes) == 1 else None


def has_dotted_dates(rows: Sequence[Record], quotes_mean_text: bool) -> bool:
    """As `31.01.2024`. Most who write dates so write `1.250` for a number of thousands."""
    cells = ((cell, at in row.quoted) for row in rows[:_ROWS] for at, cell in enumerate(row.cells))
    return any(DOTTED_DATE.match(cell) for cell, is_quoted in cells if not (is_quoted and quotes_mean_text))


def shows_header(cells: Sequence[str], rows: Sequence[Record]) -> bool:
    """Whether `cells` are all words, and one stands over a column of something else."""
    return not any(map(shape_of_cell, cells)) and any(cell and shape_of(rows, at) for at, cell in enumerate(cells))


def looks_like_data(cells: Sequence[str], rows: Sequence[Record], known_text: Set[int]) -> bool:
    """Whether a line has cells of the kind that are below them, and none that sets it apart."""
    # A line that stands alone would be lost as a header, so its own cells decide.
    below = []
    for at, cell in enumerate(cells):
        below.append(shape := (shape_of(rows, at) if rows else shape_of_cell(cell)) if cell.strip() else None)
        if shape and (at in known_text or shape != shape_of_cell(cell)):
            return False
    alike = [cell.strip() for cell, shape in zip(cells, below, strict=True) if shape]
    if not all(cell.isascii() and cell.isdigit() for cell in alike):
        return True
    # Columns are often named by years, or counted off.
    numbers = list(map(int, alike))
    if all(1900 <= number <= 2100 for number in numbers) and (len(numbers) != 1 or not below[0]):
        return False
    counted = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return not (counted and numbers[0] in ((0,) if below[0] else (0, 1)))
