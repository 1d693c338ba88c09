"""The data rows of a delimited file as Arrow text, with the `line`, any `fault` and any `surplus` cells of each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.io.files.options import File, file_error
from etlantic.io.files.text import blocks
from etlantic.io.files.text.encoding import decode, is_utf8, whole_lines
from etlantic.io.files.text.layout import Layout
from etlantic.io.files.text.plain import blank_line, has_blank_row, matches_whole
from etlantic.io.files.text.records import STRAY_QUOTE, UNCLOSED_QUOTE, Lines, Record
from etlantic.io.files.text.shapes import TOTAL, is_blank

_BATCH_CELLS = 1 << 20
_ESCAPE_ADVICE = ' (if the file writes a quote as \\", set the file option `escape` to a backslash)'


# What `str.strip` removes.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_FITS = {b"fits": b""}
_Row = tuple[int, list[str | None], str | None, str | None]


@attrs.define
class LatestSplit:
    """Passes that run side by side mostly ask for the same block, one after the other."""

    block: bytes = b""
    columns: list[pa.Array] | None = None


class _PastTheBlock(Exception):
    pass


def are_as_expected(rows: pa.Table) -> bool:
    """Whether `Rows` has found every cell to match what it was told to `expect`."""
    return bool(rows.schema.metadata)


class Rows:
    """One pass over a file. A bare empty cell is null, and a quoted one is empty text unless every cell is quoted."""

    def __init__(
        self, path: str, file: File, layout: Layout, *, keeps_null_rows: bool = False, latest: LatestSplit | None = None
    ) -> None:
        self._path, self._file, self._layout = path, file, layout
        self._width, self._separator = len(layout.header), layout.splitter.separator
        self._latest = latest or LatestSplit()
        self._expected: str | None = None
        self._skips_expected = False
        self._null_row = self._separator * (self._width - 1) + "\n" if keeps_null_rows else None
        self._nulls = {"", *file.null}
        self._last_row = ""
        self.blank_rows = self.skipped_blocks = 0
        # What `skip_footer` dropped, once `data` has ended.
        self.footer: pa.Table | None = None

    def expect(self, patterns: Mapping[int, str], *, skip: bool = False) -> None:
        """The search that shows a block to be regular then checks these columns too. `skip` drops those that pass."""
        nulls = (
            "|".join(re.escape(word) for word in self._file.null if not re.search(r'["\r\n]', word))
            + '|""' * self._layout.quotes_everything
        )
        free = self._free_cell(quoted_newlines=False)
        cells = (f'(?:{own}|"{own}"|{nulls}|)' if (own := patterns.get(at)) else free for at in range(self._width))
        row = re.escape(self._separator).join(cells) + r"\r?\n"
        if len(row) <= blocks.LONGEST_PATTERN and not (self._layout.padded or self._file.trim):
            self._expected, self._skips_expected = row, skip

    def data(self) -> Iterator[pa.Table]:
        """The rows that the options do not skip."""
        skip, footer = self._file.skip_rows, self._file.skip_footer
        last = 1 if footer is None else footer
        held = None
        for rows in self.every():
            rows, skip = rows[skip:], max(skip - len(rows), 0)
            if held and len(rows) < last:
                rows = pa.concat_tables([held, rows]).replace_schema_metadata()
            elif held:
                yield held
            held = rows
            if held and not (footer or (footer is None and ends_with_totals(self._last_row, self._layout))):
                yield held
                held = None
        if not held:
            return
        if cut := max(len(held) - last, 0):
            yield held[:cut]
        self.footer = held[cut:]
        if footer is None:
            place = f"{self._path}, line {held['line'][cut].as_py()}"
            option = "`skip_footer` to 1 if every file of the input ends so, or to 0 to keep the row"
            raise file_error(place, "the last row looks like totals", option)

    def every(self, block_bytes: int | None = None) -> Iterator[pa.Table]:
        """Arrow splits the lines that are regular, and the layout's `Splitter` the others."""
        layout, path = self._layout, self._path
        source = whole_lines(path, layout.encoding, block_bytes, pair_quotes=True)
        line = layout.lines_before + 1
        for block in filter(None, chain([_after_lines(source, layout.lines_before)], source)):
            if self._separator.isascii() and block.endswith(b"\n") and rewrites.are_on() and is_utf8(block):
                fits = self._expected is not None and matches_whole(block, self._expected)
                if fits and self._skips_expected and not ends_with_totals(last_line(block), layout):
                    self._last_row, self.skipped_blocks = "", self.skipped_blocks + 1
                    line += block.count(b"\n")
                    continue
                if found := self._split_regular(block, line, fits) or self._split_by_lines(block, line):
                    table, line = found
                    yield from filter(len, [table])
                    continue
            lines = Lines(path, decode(block, path, line), line, lambda at: decode(next(source, b""), path, at))
            rows = self._split_slowly(lines)
            while batch := list(islice(rows, _BATCH_CELLS // self._width + 1)):
                yield _table_of(batch)
            line = lines.number

    def _free_cell(self, *, quoted_newlines: bool) -> str:
        """Arrow does not tell which cells were quoted, and that decides how some are trimmed."""
        if self._layout.padded or (self._file.trim and not self._layout.quotes_everything):
            return rf'[^"\r\n{re.escape(self._separator)}]*'
        return blocks.free_cell(self._separator, quoted_newlines=quoted_newlines, escape=self._layout.splitter.escape)

    def _split_regular(self, block: bytes, line: int, fits: bool) -> tuple[pa.Table, int] | None:
        """Gives the next line's number too."""
        if has_blank_row(block, self._separator, self._layout.quotes_everything):
            return None
        if not (fits or blocks.is_regular(block, self._separator, self._free_cell(quoted_newlines=True))):
            return None
        if block != self._latest.block:
            self._latest.block, self._latest.columns = block, self._columns(block)
        if (columns := self._latest.columns) is None:
            return None
        rows = len(columns[0])
        lines, height = pa.arange(line, line + rows), rows if fits or b'"' not in block else block.count(b"\n")
        if height > rows:
            if self._file.trim:
                return None
            heights = pa.repeat(1, rows)
            for column in columns:
                heights = pc.add(heights, pc.count_substring(column, "\n").fill_null(0))
            lines = pc.subtract(pc.cumulative_sum(heights, start=line), heights)
        self._last_row = last_line(block)
        return _table(columns, lines).replace_schema_metadata(_FITS if fits else None), line + height

    def _columns(self, block: bytes) -> list[pa.Array] | None:
        layout, is_trimmed = self._layout, self._layout.padded or self._file.trim
        nulls = [] if is_trimmed else list(self._nulls)
        columns = blocks.split(block, self._separator, self._width, nulls, layout.quotes_everything)
        if not (columns and is_trimmed):
            return columns
        if self._file.trim:
            columns = [pc.utf8_trim(texts, _SPACES) for texts in columns]
        else:
            columns[1:] = [
                pc.if_else(pc.starts_with(texts, " "), pc.binary_replace_slice(texts, 0, 1, ""), texts)
                for texts in columns[1:]
            ]
        return [pc.if_else(pc.is_in(texts, pa.array(self._nulls)), None, texts) for texts in columns]

    def _split_by_lines(self, block: bytes, line: int) -> tuple[pa.Table, int] | None:
        """For a block with some odd lines. None if most are, or if a record goes on in the next block."""
        if blocks.has_lone_return(block):
            return None
        texts, cell = blocks.lines_in(block), self._free_cell(quoted_newlines=False)
        blank = pc.match_substring_regex(texts, rf"\A{blank_line(self._separator, self._layout.quotes_everything)}\z")
        is_odd = pc.or_(blank, pc.invert(blocks.have_width(texts, self._separator, cell, self._width)))
        if is_odd.false_count * 3 < is_odd.true_count:
            return None
        taken: list[int] = []

        def take(number: int) -> str:
            if number - line == len(texts):
                raise _PastTheBlock
            taken.append(number - line)
            return f"{texts[number - line].as_py().decode()}\n"

        odd: list[_Row] = []
        blank_rows = self.blank_rows
        try:
            for at in pc.indices_nonzero(is_odd).to_pylist():
                if not taken or at > taken[-1]:
                    odd += self._split_slowly(Lines(self._path, take(line + at), line + at, take))
        except _PastTheBlock:
            self.blank_rows = blank_rows
            return None
        positions = pa.arange(0, len(texts))
        positions = positions.filter(pc.invert(pc.is_in(positions, pa.array(taken, pa.int64()))))
        tables = [_table_of(odd)] if odd else []
        if len(positions):
            regular = blocks.joined(texts.take(positions))
            columns = self._columns(regular)
            assert columns
            tables.append(_table(columns, pc.add(positions, line)))
            if not odd or odd[-1][0] < line + positions[-1].as_py():
                self._last_row = last_line(regular)
        table = pa.concat_tables(tables) if tables else pa.table({})
        return table.sort_by("line") if tables[1:] else table, line + len(texts)

    def _split_slowly(self, lines: Lines) -> Iterator[_Row]:
        for line in lines.at_hand():
            unquoted = line.replace('""', "") if self._layout.quotes_everything else line
            if unquoted != self._null_row and is_blank(unquoted, self._separator) and '"""' not in line:
                self.blank_rows += 1
                continue
            record = self._layout.splitter.record(line, lines)
            self._last_row = record.text
            cells = self._cells(record)[: self._width]
            fault = self._fault(record)
            surplus = self._separator.join(record.cells[self._width :]) if fault else None
            yield record.line, cells + [None] * (self._width - len(cells)), fault, surplus or None

    def _cells(self, record: Record) -> list[str | None]:
        cells, nulls = record.cells, self._nulls
        if self._file.trim:
            cells = [cell.strip() for cell in cells]
        elif self._layout.padded:
            cells = [cell if not at or at in record.quoted else cell.removeprefix(" ") for at, cell in enumerate(cells)]
        exact = () if self._layout.quotes_everything else record.quoted
        return [None if cell in nulls and at not in exact else cell for at, cell in enumerate(cells)]

    def _fault(self, record: Record) -> str | None:
        cells, fault, width = record.cells, record.fault, self._width
        if fault == UNCLOSED_QUOTE:
            raise file_error(f"{self._path}, line {record.line}", f"{fault}. The file may be cut short")
        if fault == STRAY_QUOTE:
            fault += _ESCAPE_ADVICE
        elif len(cells) != width and (any(map(str.strip, cells[width:])) or any(self._layout.header[len(cells) :])):
            fault = f"the row has {len(cells)} cells and the header has {width}"
        # A quote too many may have swallowed the rows that follow, so this is more than one bad row.
        if fault and re.search(r"[\r\n]", record.text.rstrip("\r\n")):
            raise file_error(f"{self._path}, line {record.line}", fault)
        return fault


def last_line(block: bytes) -> str:
    return block[block.rfind(b"\n", 0, -1) + 1 :].decode()


def ends_with_totals(last_row: str, layout: Layout) -> bool:
    """Whether the row is a word for "total" and then numbers. A writer quotes that word to say that it is data."""
    if not TOTAL.match(last_row.lstrip(f'" {layout.splitter.separator}')):
        return False
    record = layout.splitter.record(last_row, Lines("", ""))
    filled = [(at, cell.strip()) for at, cell in enumerate(record.cells) if cell.strip()]
    if len(filled) < 2 or not TOTAL.fullmatch(filled[0][1]):
        return False
    is_data = filled[0][0] in record.quoted and not layout.quotes_everything
    return not is_data and not any(re.search(r"[^\W\d]", cell) for _, cell in filled[1:])


def _after_lines(source: Iterator[bytes], count: int) -> bytes:
    for block in source:
        ends = [found.end() for found in islice(re.finditer(rb"\r\n?|\n", block), count)]
        if not (count := count - len(ends)):
            return block[ends[-1] :] if ends else block
    return b""


def _table_of(rows: Sequence[_Row]) -> pa.Table:
    numbers, cells, *notes = zip(*rows, strict=True)
    columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
    return _table(columns, pa.array(numbers, pa.int64()), [pa.array(note, pa.string()) for note in notes])


def _table(columns: list[pa.Array], lines: pa.Array, notes: Sequence[pa.Array] = ()) -> pa.Table:
    names = [*map(str, range(len(columns))), "line", "fault", "surplus"]
    return pa.table([*columns, lines, *(notes or [pa.nulls(len(lines), pa.string())] * 2)], names=names)
