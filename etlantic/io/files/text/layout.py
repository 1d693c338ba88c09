"""How a delimited file is laid out: its separator, which line is its header, and what its quotes mean."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import attrs

from etlantic.io import names
from etlantic.io.files.options import File, file_error, format_of
from etlantic.io.files.text.encoding import decode, encoding_of, whole_lines
from etlantic.io.files.text.records import Lines, Record, Splitter
from etlantic.io.files.text.shapes import (
    DOTTED_DATE,
    TOTAL,
    has_dotted_dates,
    is_blank,
    looks_like_data,
    shape_of,
    shows_header,
)

EMPTY = "it is empty, with not even a header. Check the export that made it"
_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 1 << 17
SAMPLE_RECORDS = 200
_EXAMPLE_ROWS = 50
MAX_TITLE_RECORDS = 50
# In quotes, and over a line that it does not split, this is a column's name.
_DECLARED = re.compile(r'(")?sep=(.)(?(1)"[\r\n]+(?:"[^"]*"|[^"\r\n])*?\2|[\r\n])')
# Text that no writer has a reason to quote.
_PLAIN_WORDS = re.compile(r"[-\w.:]+(?: [-\w.:]+)*")


@attrs.frozen
class Layout:
    encoding: str
    splitter: Splitter
    # Empty for an unnamed column.
    header: tuple[str, ...]
    # How many lines come before the data, the header among them.
    lines_before: int
    # Whether the header is one that data could not be taken for.
    header_is_evident: bool = False
    # Whether each separator is followed by a space that is not part of the cell.
    padded: bool = False
    # Whether cells are quoted without need, so that quotes say nothing of what is in them.
    quotes_everything: bool = False
    # Whether it starts as a program writes a file, and not as a spreadsheet does: a header, ending in a line feed.
    starts_plainly: bool = False
    # The columns whose first cells are all numbers or all dates.
    typed_columns: frozenset[int] = frozenset()
    # Whether it is laid out as in countries with a decimal comma, so that `1.250` is not a fraction by custom.
    leans_to_commas: bool = False
    # The cells of the first rows that are as wide as the header.
    first_rows: Sequence[Sequence[str]] = ()
    # What was decided here, for the run's report.
    inferred: dict[str, str] = attrs.field(factory=dict)


@attrs.frozen
class _Reading:
    """The start of a file, as it looks with one separator."""

    splitter: Splitter
    titles: Sequence[Record]
    header: Record
    rows: Sequence[Record]
    # How many of the contract's names the header has.
    matches: int = 0
    # Whether the titles might be the header or rows instead.
    is_doubtful: bool = False

    @cached_property
    def rank(self) -> tuple[int, bool, bool, float, bool]:
        width = len(self.header.cells)
        regular = [not row.fault and len(row.cells) >= width and not any(row.cells[width:]) for row in self.rows]
        regularity = (sum(regular) + (not self.header.fault)) / (len(regular) + 1)
        splits = width > 1 and not self.header.fault and (not self.titles or regularity >= 0.5)
        cuts_quotes = any(
            '"' in cell and at not in record.quoted
            for record in (self.header, *self.rows)
            if '"' in record.text
            for at, cell in enumerate(record.cells)
        )
        return self.matches, splits, not self.is_doubtful, regularity, not cuts_quotes


def find_layout(path: str, file: File, wanted: Sequence[str] | None) -> Layout:
    """`wanted` are the contract's names, if there is one; the header is the line that has most of them."""
    encoding = encoding_of(path, file.encoding)
    text = _sample(path, encoding, file.skip_lines or 0)
    declared = _DECLARED.match(text)
    usual = "\t" if (file.format or format_of(path)) == "tsv" else ","
    separators = file.separator or (declared[2] if declared else usual + _SEPARATORS.replace(usual, ""))
    skip = max(file.skip_lines or 0, 1 if declared else 0)
    readings, lines = [], Lines(path, text)
    for separator in separators:
        splitter = Splitter(separator, file.escape)
        if records := list(islice(_records(splitter, lines.again(), skip), SAMPLE_RECORDS)):
            reading = _reading(splitter, records, file, wanted or ())
            if not (reading.is_doubtful and not reading.matches and _is_one_column(records, separator == usual)):
                readings.append(reading)
            elif len(separators) == 1:
                readings.append(_Reading(splitter, (), records[0], records[1:]))
    if not readings:
        if not file.header and wanted:
            return Layout(encoding, Splitter(separators[0]), tuple(wanted), skip, starts_plainly=True)
        raise file_error(path, EMPTY)
    best = _best(path, readings, usual)
    inferred = {"separator": repr(best.splitter.separator)} if not file.separator else {}
    inferred |= {"encoding": f"{encoding}, by its byte-order mark"} if encoding.startswith(("utf-16", "utf-32")) else {}
    cells, rows = best.header.cells, best.rows if file.header else [best.header, *best.rows]
    separator = best.splitter.separator
    quotes_everything = _quotes_everything(best.header if file.header else None, rows, separator, file.null)
    layout = Layout(
        encoding,
        best.splitter,
        (*(wanted or ()), *[""] * (len(cells) - len(wanted or ()))),
        skip,
        quotes_everything=quotes_everything,
        starts_plainly=best.header.line == 1 and not best.header.text.endswith(("\r", "\r\n")),
        typed_columns=frozenset(at for at in range(len(cells)) if shape_of(rows, at)),
        leans_to_commas=separator == ";" or (separator != "," and has_dotted_dates(rows, not quotes_everything)),
        first_rows=[row.cells for row in rows[file.skip_rows :][:_EXAMPLE_ROWS] if len(row.cells) == len(cells)],
        inferred=inferred,
    )
    if layout.quotes_everything:
        inferred["quoted empty cells"] = "null, as the file quotes without need"
    return (
        _with_header(layout, best, path, checks_for_data=not wanted and file.skip_lines is None)
        if file.header
        else layout
    )


def layout_of_cells(place: str, records: Sequence[Record], file: File, wanted: Sequence[str] | None) -> Layout:
    """As `find_layout`, for the first rows of a sheet. Their `text` has tabs between the cells."""
    if not records:
        raise file_error(place, "it has no rows below those that are skipped", "`skip_lines` to fewer")
    # The quote is one that no text has, as a sheet's cells have none around them.
    splitter = Splitter("\t", "\n", "\n")
    reading = _best(place, [_reading(splitter, records, file, wanted or ())], "\t")
    names = (*(wanted or ()), *[""] * (len(reading.header.cells) - len(wanted or ())))
    layout = Layout("", splitter, names, file.skip_lines or 0, leans_to_commas=has_dotted_dates(reading.rows, False))
    checks_for_data = not wanted and file.skip_lines is None
    return _with_header(layout, reading, place, checks_for_data=checks_for_data) if file.header else layout


def _sample(path: str, encoding: str, skipped_lines: int) -> str:
    """The first lines, and at least one more than those to be skipped."""
    blocks, lines = [], 0
    for block in whole_lines(path, encoding, _SAMPLE_BYTES, pair_quotes=True):
        blocks.append(decode(block, path, lines + 1))
        if (lines := lines + (block.count(b"\n") or block.count(b"\r"))) > skipped_lines + 2:
            break
    return "".join(blocks)


def _records(splitter: Splitter, lines: Lines, skip: int) -> Iterator[Record]:
    for line in islice(lines, skip, None):
        if not is_blank(line, splitter.separator):
            yield splitter.record(line, lines)


def _best(path: str, readings: Sequence[_Reading], usual: str) -> _Reading:
    best, *others = sorted(readings, key=lambda reading: (reading.rank, len(reading.header.cells)), reverse=True)
    rival = next((other for other in others if other.rank == best.rank and other.rank[1]), None)
    if rival and usual == "\t" and usual in (best.splitter.separator, rival.splitter.separator):
        best = best if best.splitter.separator == usual else rival
    elif rival and len(best.header.cells) < 2 * len(rival.header.cells):
        problem = f"its cells may be separated by {best.splitter.separator!r} or by {rival.splitter.separator!r}"
        raise file_error(path, problem, "`separator`")
    if best.is_doubtful:
        problem = f"line {best.titles[0].line} may be a title, or a part of the table"
        raise file_error(
            path, f"it is not clear which line is the header: {problem}", "`skip_lines` to the lines above it"
        )
    return best


def _with_header(layout: Layout, reading: _Reading, path: str, *, checks_for_data: bool) -> Layout:
    header, separator = reading.header, reading.splitter.separator
    if header.fault:
        raise file_error(f"{path}, line {header.line}", header.fault)
    # A writer that quotes only where it must is telling us that these cells are text, exactly as they stand.
    exact = frozenset() if layout.quotes_everything else header.quoted
    if checks_for_data and looks_like_data(header.cells, reading.rows, exact):
        option = "`header` to false, or `skip_lines` to the lines above the header (0 if it is this one)"
        raise file_error(f"{path}, line {header.line}", "it looks like a row of data, and not like a header", option)
    gaps = re.findall(f"{re.escape(separator)}( ?)(?=[^\r\n])", re.sub('"[^"]*"', '""', header.text))
    padded = bool(gaps) and all(gaps)
    notes = {"padding": "a space after each separator"} if padded else {}
    notes |= {"header": f"line {header.line}, below a title"} if reading.titles else {}
    return attrs.evolve(
        layout,
        header=tuple(cell if at in exact else cell.strip() for at, cell in enumerate(header.cells)),
        lines_before=_last_line(header),
        header_is_evident=bool(reading.matches) or shows_header(header.cells, reading.rows),
        padded=padded,
        inferred=layout.inferred | notes,
    )


def _last_line(record: Record) -> int:
    return record.line + len(re.findall(r"\r\n?|\n", record.text.rstrip("\r\n")))


def _quotes_everything(header: Record | None, rows: Sequence[Record], separator: str, nulls: Sequence[str]) -> bool:
    """A file that leaves one empty cell bare tells null from the empty string, however much else it quotes."""

    def is_plain(cell: str) -> bool:
        is_special = TOTAL.fullmatch(cell) or (separator not in ",;" and DOTTED_DATE.match(cell))
        return bool(_PLAIN_WORDS.fullmatch(cell)) and not (separator in cell or cell in nulls or is_special)

    named = [at for at, name in enumerate(header.cells) if name] if header else range(max(len(r.cells) for r in rows))
    bare = [
        row.cells[at] for row in rows for at in named[: len(row.cells)] if at < len(row.cells) and at not in row.quoted
    ]
    if "" in bare:
        return False
    if (
        header
        and header.quoted.issuperset(named)
        and any(is_plain(cell) and cell[0].isalpha() for cell in header.cells)
    ):
        return True
    return not bare and any(is_plain(cell) for row in rows for cell in row.cells)


def _reading(splitter: Splitter, records: Sequence[Record], file: File, wanted: Sequence[str]) -> _Reading:
    if not file.header:
        return _Reading(splitter, (), records[0], records[1:], len(records[0].cells) == len(wanted) > 1)
    fixed = file.skip_lines is not None
    at, matches = _named_header(records[: 1 if fixed else MAX_TITLE_RECORDS], wanted)
    if not matches and not fixed:
        at = _first_full_record(records)
    titles, header, rows = records[:at], records[at], records[at + 1 :]
    if matches:
        certain = _stands_apart(titles, header, rows) or not any(_may_be_row(title, header) for title in titles)
    else:
        certain = not titles or _are_titles(titles, header, rows)
    return _Reading(splitter, titles, header, rows, matches, not certain)


def _filled(record: Record) -> int:
    return sum(bool(cell.strip()) for cell in record.cells)


def _is_comment(record: Record) -> bool:
    return record.text.startswith(("#", "//", "```"))


def _stands_apart(titles: Sequence[Record], header: Record, rows: Sequence[Record]) -> bool:
    """Whether a blank line is above the header, and none below it."""
    above = bool(titles) and header.line > _last_line(titles[-1]) + 1
    return above and (not rows or rows[0].line == _last_line(header) + 1)


def _may_be_row(record: Record, header: Record) -> bool:
    """As in a file that was sorted together with its header."""
    if len(record.cells) != len(header.cells) or _is_comment(record):
        return False
    return _filled(record) * 2 > len(header.cells) or any(shape_of([record], at) for at in range(len(record.cells)))


def _are_titles(titles: Sequence[Record], header: Record, rows: Sequence[Record]) -> bool:
    """Without a contract, a line is a title only if it cannot be the header."""
    apart, widest = _stands_apart(titles, header, rows), max(map(_filled, titles))
    if not shows_header(header.cells, rows):
        is_data = any(shape_of([header], at) for at in range(len(header.cells)))
        return not is_data and widest == 1 and (apart or all(map(_is_comment, titles)))
    return apart or all(_is_comment(title) or _filled(title) * 2 <= len(header.cells) for title in titles)


def _is_one_column(records: Sequence[Record], is_usual_separator: bool) -> bool:
    """Whether what looks like a title over a table is a name over cells that happen to hold the separator."""
    first, *rest = records
    if len(first.cells) > 1 or _is_comment(first):
        return False
    if all(re.fullmatch(r"[-+(]?\d[\d.,]*\)?\s*", record.text) for record in rest):
        return True
    return not is_usual_separator and (first.cells[0].isidentifier() or len({len(row.cells) for row in rest}) > 1)


def _named_header(records: Sequence[Record], wanted: Sequence[str]) -> tuple[int, int]:
    best, folded = (0, 0), {names.fold(name) for name in wanted}
    # Folding is slow, and a cell may be huge.
    longest = max(map(len, wanted), default=0) + 200
    for at, record in enumerate(records if wanted else ()):
        matches = len(folded.intersection(names.fold(cell) for cell in record.cells if len(cell) <= longest))
        if matches > best[1]:
            best = at, matches
        if matches == len(folded):
            break
    return best


def _first_full_record(records: Sequence[Record]) -> int:
    """Passes over what may be titles, which are narrower than the table or mostly empty."""
    width = Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]
    rows = [record.cells for record in records if len(record.cells) == width]
    used = sum(any(column) for column in zip(*rows, strict=True))
    for at, record in enumerate(records[:MAX_TITLE_RECORDS]):
        cells = record.cells
        # A header's first cell is empty over a column of row labels.
        is_full = len(cells) >= used and (_filled(record) + (not cells[0])) * 2 > used
        if is_full and not (_is_comment(record) and len(cells) != width):
            return at
    return 0
