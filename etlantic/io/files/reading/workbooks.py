"""The sheets of an Excel workbook, and their cells as text."""

from __future__ import annotations

import datetime as dt
import enum
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from etlantic.errors import EtlanticError, suggest
from etlantic.io.files import excel
from etlantic.io.files.options import File, file_error
from etlantic.io.files.reading.zip_file import opened_zip
from etlantic.io.files.text.encoding import OLD_WORKBOOK, OLD_WORKBOOK_START
from etlantic.io.files.text.layout import EMPTY, MAX_TITLE_RECORDS
from etlantic.io.files.text.shapes import TOTAL
from etlantic.io.files.writing.render import duration_text
from etlantic.io.names import fold
from etlantic.types.values import microseconds

# How a workbook spells a character that XML cannot hold, and an underscore that would look like the start of one.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")


class Kind(enum.IntEnum):
    TEXT = 0
    # A date, a time or a boolean.
    VALUE = 1
    NUMBER = 2
    ERROR = 3
    # A formula that was saved without its value.
    UNCALCULATED = 4
    # Text whose format says what quotes do in CSV: that it is a column's name, or that it starts no row of totals.
    QUOTED = 5


class Row(NamedTuple):
    number: int
    # Up to the last that is not empty.
    texts: list[str | None]
    kinds: list[int]


@contextmanager
def _opened(path: str, *, has_formulas: bool = False) -> Iterator[Any]:
    openpyxl = excel.library("openpyxl")
    with open(path, "rb") as stream:
        if not (start := stream.read(4)):
            raise file_error(path, EMPTY)
        if start == OLD_WORKBOOK_START:
            raise file_error(path, f"it is {OLD_WORKBOOK}")
        try:
            with opened_zip(path):
                with warnings.catch_warnings():
                    # They are about styles and extensions, which hold no data.
                    warnings.simplefilter("ignore")
                    book = openpyxl.load_workbook(stream, read_only=True, data_only=not has_formulas, keep_links=False)
                with closing(book):
                    yield book
        except EtlanticError:
            raise
        except (SyntaxError, LookupError, ValueError, TypeError, AttributeError, OSError) as failure:
            if getattr(failure, "errno", None):
                raise
            raise file_error(path, "it is damaged, or is no Excel workbook. Save it again as .xlsx") from None


def sheet_names(path: str) -> list[str]:
    with _opened(path) as book:
        return list(book.sheetnames)


def sheets_to_read(path: str, file: File, wanted: Sequence[str]) -> list[str]:
    """Those that `file` names. Otherwise the only one that has cells, or the only one with the contract's names."""
    with _opened(path) as book:
        titles = [sheet.title for sheet in book.worksheets]
        if file.sheet and file.sheet != ("*",):
            return list(dict.fromkeys(_sheet_called(name, titles, path) for name in file.sheet))
        shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        starts = {sheet.title: rows for sheet in shown if (rows := _first_rows(sheet))}
    if not starts:
        raise file_error(path, EMPTY)
    if file.sheet or len(starts) == 1:
        return list(starts)
    names = set(map(fold, wanted))
    matches = {title: max(len(names.intersection(row)) for row in rows) for title, rows in starts.items()}
    # A sheet with over half as many of the names may be more of the same table.
    likely = [title for title, count in matches.items() if count * 2 > max(matches.values())]
    if len(likely) != 1:
        problem = f"it has several sheets ({', '.join(map(repr, starts))})"
        raise file_error(path, problem, "`sheet` to the name of one, or to '*' for all")
    return likely


def _sheet_called(name: str, titles: Sequence[str], path: str) -> str:
    alike = [title for title in titles if title.strip().casefold() == name.strip().casefold()]
    if name not in titles and len(alike) != 1:
        raise file_error(path, f"it has no sheet {name!r}. {suggest(name, titles, 'sheets').rstrip('.')}")
    return name if name in titles else alike[0]


def _first_rows(sheet: Any) -> list[list[str]]:
    rows = ([fold(str(cell.value)[:400]) for cell in row if cell.value is not None] for row in _cells(sheet))
    return list(islice(filter(None, rows), MAX_TITLE_RECORDS))


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    # Many programs declare a wrong size, by which rows would be lost.
    sheet.reset_dimensions()
    rows = islice(sheet.iter_rows(), excel.MAX_ROWS + 1)
    while True:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            some = list(islice(rows, MAX_TITLE_RECORDS))
        if not some:
            return
        yield from some


def rows_of(path: str, title: str) -> Iterator[Row]:
    """The rows that hold anything, and those that we wrote as rows of nulls."""
    nothing = excel.library("openpyxl.cell.read_only").EMPTY_CELL
    with _opened(path) as book, ExitStack() as stack:

        @cache
        def formulas() -> Iterator[tuple[int, Sequence[Any]]]:
            """The library gives either a cell's value or its formula, so this is a second reading."""
            return enumerate(_cells(stack.enter_context(_opened(path, has_formulas=True))[title]), 1)

        for number, cells in enumerate(_cells(book[title]), 1):
            if number > excel.MAX_ROWS:
                raise file_error(path, f"it has more than the {excel.MAX_ROWS:,} rows that a sheet holds. Split it")
            texts: list[str | None] = [None] * len(cells)
            kinds, blanks, end = [0] * len(cells), [], 0
            for at, cell in enumerate(cells):
                if cell.value is not None:
                    (texts[at], kinds[at]), end = _text_of(cell), at + 1
                elif cell is not nothing and cell.data_type == "n":
                    blanks.append(at)
            written = next(row for at, row in formulas() if at == number) if blanks else ()
            for at in (at for at in blanks if written[at].data_type == "f"):
                formula = written[at].value
                texts[at], kinds[at], end = getattr(formula, "text", str(formula)), Kind.UNCALCULATED, max(end, at + 1)
            if end or (blanks and cells[blanks[0]].number_format == excel.NULL_ROW_FORMAT):
                yield Row(number, texts[:end], kinds[:end])


def _text_of(cell: Any) -> tuple[str, Kind]:
    value = cell.value
    if isinstance(value, str):
        if cell.data_type == "e":
            return value, Kind.ERROR
        is_quoted = (cell.font.b if cell.row == 1 else TOTAL.fullmatch(value.strip())) and cell.number_format == "@"
        text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
        return text, Kind.QUOTED if is_quoted else Kind.TEXT
    if isinstance(value, bool):
        return str(value).upper(), Kind.VALUE
    if isinstance(value, int | float):
        if isinstance(value, float) and not (value.is_integer() and 0 < abs(value) <= 2**53):
            return repr(value).removesuffix(".0"), Kind.NUMBER
        return str(int(value)).zfill(_padding(cell.number_format) + (value < 0)), Kind.NUMBER
    if isinstance(value, dt.timedelta):
        return duration_text(microseconds(value)), Kind.VALUE
    if isinstance(value, dt.datetime) and value.time() == dt.time() and not _shows_time(cell.number_format):
        value = value.date()
    return str(value), Kind.VALUE


def _padding(number_format: str) -> int:
    """A format such as `00000` is how a sheet keeps the leading zeros of a code."""
    return 0 if number_format.strip("0") else len(number_format)


@lru_cache(maxsize=256)
def _shows_time(number_format: str) -> bool:
    return re.search("[hs]", re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", number_format), re.I) is not None
