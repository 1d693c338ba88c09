"""An output as one sheet of an Excel workbook. A value that no other kind of cell holds exactly is written as text."""

from __future__ import annotations

import datetime as dt
import decimal
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import Code, EtlanticError
from etlantic.io.files import excel
from etlantic.io.files.options import File, file_error
from etlantic.io.files.writing import render
from etlantic.io.files.writing.file_writer import FileWriter
from etlantic.ir.schema import Schema
from etlantic.ir.states import folded, state_positions
from etlantic.types import model as t

_SHEET_NAME = re.compile(r"(?!')[^][:*?/\\\x00-\x1f]{1,31}(?<!')")
_FORMATS = {"integer": "0", "date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss"}
# Excel counts a 29 February 1900, so programs disagree on the days before it.
_FIRST_DAY, _DAY_ZERO = dt.datetime(1900, 3, 1), dt.datetime(1899, 12, 30)
_DAY = dt.timedelta(days=1)
_COLUMN_WIDTHS = 11, 50


def sheet_to_write(file: File) -> str:
    excel.library("xlsxwriter")
    if file.path.lower().endswith(".xlsm"):
        raise file_error(file.shown, "a workbook is written without macros. Name it .xlsx")
    title, *others = file.sheet or ("Sheet1",)
    if others or not _SHEET_NAME.fullmatch(title):
        message = "An output goes to one sheet, whose name has 1 to 31 characters and none of [ ] : * ? / \\."
        raise EtlanticError(Code.BAD_ARGUMENT, message)
    if file.sheet and os.path.isfile(file.path) and os.path.getsize(file.path):
        from etlantic.io.files.reading.workbooks import sheet_names

        if any(name.casefold() != title.casefold() for name in sheet_names(file.path)):
            problem = "it has other sheets, and a workbook is replaced as a whole. Remove it, or write to another file"
            raise file_error(file.shown, problem)
    return title


class _Exact(float):
    """The library would keep 16 digits, and a double may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0").upper()


def _double(text: str) -> float | None:
    value = float(text)
    return value if not value or sys.float_info.min <= abs(value) < 1e308 else None


def _exact_number(text: str) -> float | None:
    value = decimal.Decimal(text)
    is_short = len(text.replace(".", "").strip("-0")) <= excel.DIGITS and value.adjusted() < excel.DIGITS
    return float(value) if is_short else None


def _moment(text: str) -> float | None:
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        return None
    is_held = moment.tzinfo is None and moment >= _FIRST_DAY and not moment.microsecond % 1000
    return (moment - _DAY_ZERO) / _DAY if is_held else None


def _time(text: str) -> float | None:
    moment = dt.datetime.combine(_DAY_ZERO, dt.time.fromisoformat(text))
    return None if moment.microsecond % 1000 else (moment - _DAY_ZERO) / _DAY


# From a value's text to the number that a cell holds for it, if one does.
_NUMBERS: dict[str, Callable[[str], float | None]] = {
    "integer": _exact_number,
    "decimal": _exact_number,
    "float": _double,
    "date": _moment,
    "datetime": _moment,
    "time": _time,
}


class WorkbookWriter(FileWriter):
    def __init__(self, path: Path, title: str, schema: Schema) -> None:
        self._schema, self._states = folded(schema), state_positions(schema)
        if len(self._schema) > excel.MAX_COLUMNS:
            raise _too_large(f"{excel.MAX_COLUMNS:,} columns")
        self._library = excel.library("xlsxwriter")
        options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
        self._book = book = self._library.Workbook(str(path), options)
        self._sheet = book.add_worksheet(title)
        # With this format, a cell stays text when someone edits it.
        self._text = book.add_format({"num_format": "@"})
        self._null_row = book.add_format({"num_format": excel.NULL_ROW_FORMAT})
        self._formats = [book.add_format({"num_format": _format_of(field.type)}) for field in self._schema]
        self._row = 0
        bold, (narrow, wide) = book.add_format({"num_format": "@", "bold": True}), _COLUMN_WIDTHS
        for at, field in enumerate(self._schema):
            needed = 20 if field.type.is_numeric or field.type.kind == "datetime" else narrow
            self._sheet.set_column(at, at, min(max(len(field.name) + 2, needed), wide))
            self._write_text(at, field.name, bold)
        self._sheet.freeze_panes(1, 0)

    def encode(self, rows: pa.Table) -> list[list[Any]]:
        """Columns of text, numbers, booleans and None."""
        positions = (at for at in range(rows.num_columns) if at not in self._states.values())
        columns = []
        for at, field in zip(positions, self._schema, strict=True):
            values = rows[at].combine_chunks()
            # A float of 32 bits shows as it is usually spelled, and reads back the same.
            cells = (values if field.type is t.Boolean else render.as_text(values, field.type)).to_pylist()
            if number_of := _NUMBERS.get(field.type.kind):
                cells = [text if text is None or (number := number_of(text)) is None else number for text in cells]
            if at in self._states:
                tags = rows[self._states[at]].combine_chunks()
                tokens = render.with_tokens(pa.nulls(len(rows), pa.string()), tags, omit_missing=False)
                for row in pc.indices_nonzero(tokens.is_valid()).to_pylist():
                    cells[row] = tokens[row].as_py()
            columns.append(cells)
        return columns

    def add(self, encoded: list[list[Any]]) -> None:
        if self._row + len(encoded[0]) >= excel.MAX_ROWS:
            raise _too_large(f"{excel.MAX_ROWS - 1:,} rows below its header")
        for cells in zip(*encoded, strict=True):
            self._row += 1
            for at, cell in enumerate(cells):
                if isinstance(cell, str):
                    self._write_text(at, cell, self._text)
                elif isinstance(cell, bool):
                    self._sheet.write_boolean(self._row, at, cell)
                elif cell is not None:
                    self._sheet.write_number(self._row, at, _Exact(cell), self._formats[at])
            if cells.count(None) == len(cells):
                self._sheet.write_blank(self._row, 0, None, self._null_row)

    def _write_text(self, at: int, text: str, style: Any) -> None:
        if len(text) * 2 > excel.MAX_TEXT and len(text.encode("utf-16-le")) // 2 > excel.MAX_TEXT:
            raise _too_large(f"{excel.MAX_TEXT:,} characters in a cell, as column {at + 1} would need")
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would take it for markup of its own.
            self._sheet.write_rich_string(self._row, at, text[0], text[1], text[2:], style)
        else:
            self._sheet.write_string(self._row, at, text, style)

    def close(self) -> None:
        try:
            self._book.close()
        except self._library.exceptions.FileCreateError as failure:
            raise failure.args[0] from None


def _format_of(kind: t.DataType) -> str:
    if isinstance(kind, t.Decimal):
        # Excel takes no format with more than 30 places.
        return f"0.{'0' * min(kind.scale, 30)}".rstrip(".")
    return _FORMATS.get(kind.kind, "General")


def _too_large(limit: str) -> EtlanticError:
    return EtlanticError(
        Code.LIMIT_EXCEEDED, f"A sheet holds no more than {limit}. Write this output as CSV or Parquet."
    )
