"""Kept pages as typed columns. The rules are those of a JSON file, applied a column at a time where they can be."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any

import attrs
import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.blueprints.failures import bad_page
from etlantic.blueprints.page_bodies import lines_of
from etlantic.blueprints.pages import Kept
from etlantic.blueprints.quick_columns import ABSENT, OUTLINE, quick_column, sources_of, transposed
from etlantic.io.columns import ColumnRules
from etlantic.io.conversion import BadValue, converted
from etlantic.io.files.options import File
from etlantic.io.files.reading.json_records import JsonFile, _texts, bad_cells
from etlantic.io.files.reading.json_stream import Record
from etlantic.io.files.reading.text_file import Batch
from etlantic.io.files.text import inference, limits
from etlantic.io.files.text.cells import JSON, Cells, JsonFraction, read_column, values_named
from etlantic.io.files.text.spelling import Spelling, Survey
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_field, to_arrow_type
from etlantic.types.values import Misfit

_DECODER = msgspec.json.Decoder(float_hook=JsonFraction)
# Parsed JSON takes ten times its text.
_JSON_BYTES, _ARROW_BYTES = 1 << 19, 1 << 21
# A row's "line" has three digits in this base: its parent's number, its page's and its own.
_PAGE = 1 << 40


@attrs.define
class _Block:
    """Pages that follow each other, and are all JSON or all Arrow of one schema."""

    pages: list[Kept] = attrs.field(factory=list)
    tables: list[pa.Table] = attrs.field(factory=list)
    size: int = 0

    def takes(self, page: Kept, table: pa.Table | None) -> bool:
        if (page.is_arrow, page.is_early) != (self.pages[0].is_arrow, self.pages[0].is_early):
            return False
        if table is None:
            return self.size < _JSON_BYTES
        return self.size < _ARROW_BYTES and table.schema.equals(self.tables[0].schema, check_metadata=True)

    def add(self, page: Kept, table: pa.Table | None) -> None:
        self.pages.append(page)
        self.size += len(page.body)
        if table is not None:
            self.tables.append(table.take(pa.array(_staying(page), pa.int64())) if page.replaced else table)

    @cached_property
    def _lines(self) -> list[int]:
        return [(page.parent * _PAGE + page.number) * _PAGE + 1 + row for page in self.pages for row in _staying(page)]

    def line_of(self, row: int) -> int:
        return self._lines[row]

    def rows(self) -> list[dict[str, Any]] | pa.Table:
        if self.tables:
            return pa.concat_tables(self.tables)
        rows: list[dict[str, Any]] = []
        for page in self.pages:
            parsed = _parsed(page.body)
            rows += map(parsed.__getitem__, _staying(page)) if page.replaced else parsed
        return rows

    @cached_property
    def outline(self) -> dict[str, Any]:
        """Empty unless the pages were typed as they came."""
        metadata = self.tables[0].schema.metadata if self.tables else None
        return dict(json.loads((metadata or {}).get(OUTLINE, "{}")))


class PageFile(JsonFile):
    def __init__(
        self,
        pages: Callable[[], Iterator[Kept]],
        file: File,
        wanted: Sequence[str] | None,
        rules: ColumnRules,
        *,
        parts_parents: bool = False,
    ) -> None:
        """With `parts_parents`, the rows of one batch all have one parent."""
        super().__init__(file.path, file.path, file, wanted, rules)
        self._pages, self._parts_parents = pages, parts_parents
        # Of the batch that was given last: whether it is from the first attempt of a resumed fetch, and its parent.
        self.is_early, self.parent = False, 0
        self.has_bad_cells = False

    def place(self, line: int) -> str:
        rest, row = divmod(line, _PAGE)
        parent, page = divmod(rest, _PAGE)
        return f"page {page}{f' (for row {parent:,} of its parent)' if parent else ''}, row {row}"

    def infer(self, *, whole: bool) -> t.Struct:
        """Arrow has types of its own."""
        declared: list[t.Struct] = []

        def records() -> Iterator[list[dict[str, Any]]]:
            for block in self._blocks():
                if isinstance(rows := block.rows(), list):
                    yield rows
                else:
                    declared.append(t.Struct((field.name, self._type_of(field, block)) for field in rows.schema))

        return inference.merge_columns([inference.type_of_groups(records(), self.path), *declared])

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        survey = Survey(list(map(_evidence, self._columns(block, fields)[0], fields)) for block in self._blocks())
        spellings = [Spelling(self.file, survey, at) for at in range(len(fields))]
        wanted, members = tuple(field.name for field in fields), self.members(fields)
        known: dict[str, None] = {}
        for block, following in pairwise(chain(self._blocks(), [None])):
            assert block
            columns, keys = self._columns(block, fields)
            if self.wanted is not None:
                keys |= block.outline.keys()
                known |= dict.fromkeys(sorted(keys if len(known) < limits.MAX_SPARSE_COLUMNS else keys & {*wanted}))
                self._check_keys(fields, list(known), is_whole=not following)
            for name, inside in members.items():
                if isinstance(values := columns[wanted.index(name)], list):
                    inside.add_values(values)
                elif block.outline:
                    inside.add_values([values_named(wanted, block.outline).get(name)])
                else:
                    inside.add_values(as_parsed(values))
            self.is_early, self.parent = block.pages[0].is_early, block.pages[0].parent
            cells = list(map(self._cells, columns, fields, spellings))
            self.has_bad_cells |= any(isinstance(note, Misfit) for each in cells for note in each.notes.values())
            originals = partial(bad_cells, partial(_listed, columns), cells)
            yield Batch(cells, len(columns[0]), block.line_of, {}, originals)
        self.check_members(members)
        self.note_spellings(fields, spellings)

    def _blocks(self) -> Iterator[_Block]:
        block = _Block()
        for page in (page for page in self._pages() if page.rows > len(page.replaced)):
            table = pa.ipc.open_stream(page.body).read_all() if page.is_arrow else None
            is_parted = self._parts_parents and block.pages and block.pages[0].parent != page.parent
            if is_parted or (block.pages and not block.takes(page, table)):
                yield block
                block = _Block()
            block.add(page, table)
        if block.pages:
            yield block

    def _columns(self, block: _Block, fields: Sequence[Field]) -> tuple[list[list[Any] | pa.Array], set[str]]:
        """The values of each field, and all the keys that the rows have."""
        rows, wanted = block.rows(), tuple(field.name for field in fields)
        if isinstance(rows, list):
            keys, values_for = transposed(rows)
            if (names := wanted if self.wanted is None else sources_of(wanted, keys)) is None:
                names, (_, values_for) = wanted, transposed([values_named(wanted, row) for row in rows])
            return list(map(values_for, names)), keys
        keys = {*rows.column_names}
        names = wanted if self.wanted is None else sources_of(wanted, keys)
        if names is None or len(keys) < rows.num_columns:
            raise bad_page(f"{self.path}, page {block.pages[0].number}: Two columns have one name. Rename one")
        return [self._portable(rows, name, block) if name in keys else [ABSENT] * len(rows) for name in names], keys

    def _cells(self, values: list[Any] | pa.Array, field: Field, spelling: Spelling) -> Cells:
        # These options bear on values that are otherwise plain.
        if not (self.file.null or self.file.date_format or field.name in self.rules.nested):
            column = quick_column(values, field, self.rules) if isinstance(values, list) else values
            if column is not None and column.type == to_arrow_type(field.type):
                return Cells(column, {})
            if column is not None and column.type == pa.string() and not field.type.is_nested:
                return read_column(column, field.type, spelling)
        if not isinstance(values, list):
            return self._cells(as_parsed(values), field, spelling)
        return self._read([Record(0, {} if v is ABSENT else {field.name: v}, 0) for v in values], field, spelling)

    def _type_of(self, field: pa.Field, block: _Block) -> t.DataType:
        try:
            return from_arrow_field(field)
        except Misfit as misfit:
            place = f"{self.path}, page {block.pages[0].number}, column {field.name!r}"
            raise bad_page(f"{place}: {misfit}. Cast or drop it") from None

    def _portable(self, rows: pa.Table, name: str, block: _Block) -> pa.Array:
        if block.outline:
            return rows[name].combine_chunks()
        try:
            return converted(rows[name], self._type_of(rows.schema.field(name), block)).combine_chunks()
        except BadValue as bad:
            raise bad.error(f"{self.path}, from page {block.pages[0].number} on,", name) from None


def _evidence(values: list[Any] | pa.Array, field: Field) -> pa.Array | None:
    """The text that may show how numbers or dates are spelled."""
    if field.type is t.String:
        return None
    if isinstance(values, list):
        return pa.array(_texts(values, field.type), pa.string())
    if values.type == pa.string():
        return values.filter(pc.string_is_ascii(values))
    is_typed = not field.type.is_nested or values.type == to_arrow_type(field.type)
    return None if is_typed else _evidence(as_parsed(values), field)


def _staying(page: Kept) -> list[int]:
    return [line for line in range(page.rows) if line not in page.replaced]


def _parsed(lines: bytes) -> list[Any]:
    try:
        return _DECODER.decode_lines(lines)
    except ValueError:
        # It has NaN, or half of a surrogate pair.
        return [JSON.decode(line.decode()) for line in lines.splitlines()]


def _listed(columns: Sequence[list[Any] | pa.Array], at: int) -> list[Any]:
    return values if isinstance(values := columns[at], list) else as_parsed(values)


def as_parsed(values: pa.Array | list[Any]) -> list[Any]:
    """As the reader of JSON files would have them."""
    return _parsed(lines_of(values if isinstance(values, list) else values.to_pylist(maps_as_pydicts="lossy")))
