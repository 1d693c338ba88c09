"""One sheet of a workbook. It is read as a CSV file is, but a cell that holds a number or a date has no spelling."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import Code, EtlanticError
from etlantic.io.columns import ColumnRules
from etlantic.io.files import excel
from etlantic.io.files.options import File, file_error
from etlantic.io.files.reading.delimited import DelimitedFile
from etlantic.io.files.reading.text_file import Plain, grouped
from etlantic.io.files.reading.workbooks import Kind, Row, rows_of
from etlantic.io.files.text import inference
from etlantic.io.files.text.cells import Cells, read_column
from etlantic.io.files.text.layout import EMPTY, SAMPLE_RECORDS, Layout, layout_of_cells
from etlantic.io.files.text.records import Record
from etlantic.io.files.text.rows import LatestSplit, Rows
from etlantic.io.files.text.spelling import Spelling
from etlantic.io.files.writing.render import changed_where
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.values import Misfit

# Rows that hold anything, times the columns up to the last that does.
MAX_CELLS = 200_000_000
_PROBLEMS = {
    Kind.ERROR: "it holds an error, as of a formula that failed",
    Kind.UNCALCULATED: "it holds a formula that was never calculated, so open the workbook in Excel and save it",
}
_LOST_DIGITS = f"it is a number of over {excel.DIGITS} digits, whose last ones a workbook does not keep"
_HUGE = r"e\+"


class SheetFile(DelimitedFile):
    def __init__(self, path: str, shown: str, file: File, wanted: Sequence[str] | None, rules: ColumnRules) -> None:
        (title,) = file.sheet
        super().__init__(f"{path}, sheet {title!r}", f"{shown}, sheet {title!r}", file, wanted, rules)
        self.inferred["sheet"] = repr(title)
        self._source = path, title

    @cached_property
    def _cells(self) -> pa.Table:
        """As `Rows` gives them, and then the `Kind` of each. Parsing is slow, so it is done once."""
        pieces, height, width = [], 0, 0
        for rows in grouped(rows_of(*self._source), lambda row: len(row.texts) * 8):
            height, width = height + len(rows), max(width, *(len(row.texts) for row in rows))
            if height * width > MAX_CELLS:
                message = f"{self.path} spans more than {MAX_CELLS:,} cells. Clear any stray cell, or export it as CSV."
                raise EtlanticError(Code.LIMIT_EXCEEDED, message)
            pieces.append(_piece(rows))
        if not width:
            raise file_error(self.path, EMPTY)
        cells = pa.concat_tables(pieces, promote_options="default")
        # A table need not start in column A.
        first = next(at for at in range(width) if not self.file.header or cells[str(at)].null_count < len(cells))
        texts = [cells[str(at)] for at in range(first, width)]
        kinds = [cells[f"kind {at}"].fill_null(Kind.TEXT) for at in range(first, width)]
        positions = range(len(texts))
        return pa.table(
            [*texts, cells["line"], *[pa.nulls(len(cells), pa.string())] * 2, *kinds],
            [*map(str, positions), "line", "fault", "surplus", *(f"kind {at}" for at in positions)],
        )

    def _find_layout(self, wanted: Sequence[str] | None) -> Layout:
        rows = self._cells.filter(pc.greater(self._cells["line"], self.file.skip_lines or 0))
        return layout_of_cells(
            self.path, list(islice(_records(rows[: SAMPLE_RECORDS * 2]), SAMPLE_RECORDS)), self.file, wanted
        )

    def _rows(self, *, keeps_null_rows: bool = False, latest: LatestSplit | None = None) -> Rows:
        return _SheetRows(self.path, self.file, self._layout, self._cells)

    def place(self, line: int) -> str:
        return f"row {line}"

    def _unguarded(self, texts: pa.Array) -> pa.Array:
        return texts

    def prove(self, fields: Sequence[Field], *, closed: bool = False) -> Plain | None:
        return None

    def _spelled(self, rows: pa.Table, at: int) -> pa.Array:
        return _of_kinds(rows, at, Kind.TEXT, Kind.QUOTED)

    @cached_property
    def _unspelled(self) -> Spelling:
        return Spelling(File("-", decimal=".", date_format=self.file.date_format, time_zone=self.file.time_zone))

    def _type_of(self, rows: pa.Table, at: int, spelling: Spelling, place: str) -> t.DataType:
        numbers = _of_kinds(rows, at, Kind.NUMBER)
        # A fraction is a double however many digits it has.
        fractions = pc.match_substring_regex(numbers, "[.e]")
        others = (pc.if_else(fractions, None, numbers), _of_kinds(rows, at, Kind.VALUE))
        return inference.merge(
            [
                super()._type_of(rows, at, spelling, place),
                t.Float64 if fractions.true_count else t.Null,
                *(inference.type_of_texts(texts, self._unspelled, place) for texts in others),
            ]
        )

    def _read(self, rows: pa.Table, at: int | None, field: Field, spelling: Spelling) -> Cells:
        typed = super()._read(rows, at, field, spelling)
        if at is None:
            return typed
        kinds, numbers = rows[f"kind {at}"].combine_chunks(), _of_kinds(rows, at, Kind.NUMBER)
        notes = typed.notes
        if not isinstance(field.type, t.Float):
            huge = pc.match_substring_regex(numbers, _HUGE).fill_null(False)
            notes |= dict.fromkeys(pc.indices_nonzero(huge).to_pylist(), Misfit(_LOST_DIGITS))
            numbers = _as_shown(pc.if_else(huge, None, numbers))
        stored = read_column(pc.coalesce(numbers, _of_kinds(rows, at, Kind.VALUE)), field.type, self._unspelled)
        for kind, problem in _PROBLEMS.items():
            has_it = pc.and_(pc.equal(kinds, kind), rows[at].combine_chunks().is_valid())
            notes |= dict.fromkeys(pc.indices_nonzero(has_it).to_pylist(), Misfit(problem))
        if stored.values.null_count == len(rows):
            return Cells(typed.values, notes | stored.notes)
        return Cells(pc.coalesce(typed.values, stored.values), notes | stored.notes)

    def _original(self, rows: pa.Table, at: int, field: Field, cells: Cells, spelling: Spelling) -> pa.Array:
        numbers = _of_kinds(rows, at, Kind.NUMBER)
        numbers = numbers if isinstance(field.type, t.Float) else _as_shown(numbers)
        stored = pc.coalesce(numbers, _of_kinds(rows, at, Kind.VALUE, *_PROBLEMS))
        typed = super()._original(rows, at, field, cells, spelling)
        return pc.coalesce(typed, self._unspelled.self_evident(stored, cells.values, field.type))


class _SheetRows(Rows):
    def __init__(self, path: str, file: File, layout: Layout, cells: pa.Table) -> None:
        super().__init__(path, file, layout)
        self._sheet = cells

    def every(self, block_bytes: int | None = None) -> Iterator[pa.Table]:
        rows = self._sheet.filter(pc.greater(self._sheet["line"], self._layout.lines_before))
        width = _width(rows)
        # Without a header, the contract may have more fields than any row has cells.
        for at in range(width, self._width):
            rows = rows.add_column(at, str(at), pa.nulls(len(rows), pa.string()))
            rows = rows.append_column(f"kind {at}", pa.repeat(pa.scalar(Kind.TEXT, pa.int8()), len(rows)))
        for at in range(width if self._file.trim or self._file.null else 0):
            texts = pc.utf8_trim_whitespace(rows[at]) if self._file.trim else rows[at]
            words = pa.array([*self._file.null, *[""] * self._file.trim], pa.string())
            rows = rows.set_column(at, str(at), pc.if_else(pc.is_in(texts, words), None, texts))
        self._last_row = "".join(record.text for record in _records(rows[-1:]) if not record.quoted)
        yield from map(pa.table, rows.to_batches())


def _piece(rows: Sequence[Row]) -> pa.Table:
    columns = {"line": pa.array([row.number for row in rows], pa.int64())}
    for at, texts in enumerate(zip_longest(*(row.texts for row in rows))):
        columns[str(at)] = pa.array(texts, pa.string())
    for at, kinds in enumerate(zip_longest(*(row.kinds for row in rows))):
        columns[f"kind {at}"] = pa.array(kinds, pa.int8())
    return pa.table(columns)


def _width(cells: pa.Table) -> int:
    return int(cells.column_names.index("line"))


def _records(rows: pa.Table) -> Iterable[Record]:
    columns = (rows[at].fill_null("").to_pylist() for at in range(_width(rows)))
    kinds = [rows[f"kind {at}"].to_pylist() for at in range(_width(rows))]
    for row, (line, *cells) in enumerate(zip(rows["line"].to_pylist(), *columns, strict=True)):
        if any(cells):
            quoted = frozenset(at for at, column in enumerate(kinds) if column[row] == Kind.QUOTED)
            yield Record(line, cells, quoted, "\t".join(" ".join(cell.split()) for cell in cells))


def _of_kinds(rows: pa.Table, at: int, *kinds: Kind) -> pa.Array:
    return pc.if_else(pc.is_in(rows[f"kind {at}"], pa.array(kinds, pa.int8())), rows[at], None).combine_chunks()


def _as_shown(numbers: pa.Array) -> pa.Array:
    """To the digits that Excel shows, so that the sum of 0.1 and 0.2 is 0.3."""

    def shown(long: pa.Array) -> pa.Array:
        return pa.array([f"{float(text):.{excel.DIGITS}g}" for text in long.to_pylist()], pa.string())

    return changed_where(numbers, r"^-?(?:\d+\.\d+$|.*e-)", shown)
