"""One JSON file: an array of objects, or objects one after another, as in JSON Lines."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, groupby, islice, pairwise
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.errors import Code, DataName, EtlanticError, suggest
from etlantic.io import names
from etlantic.io.files.options import file_error, format_of
from etlantic.io.files.reading.json_pattern import line_pattern
from etlantic.io.files.reading.json_shapes import Shape, Shapes, typed
from etlantic.io.files.reading.json_stream import Record, Run, RunFinder, Window, records_in
from etlantic.io.files.reading.text_file import Batch, Likeness, Plain, TextFile, all_blocks, grouped
from etlantic.io.files.text import inference, limits
from etlantic.io.files.text.cells import Cells, as_json, read_column, read_value, values_named
from etlantic.io.files.text.encoding import chunks, encoding_of, has_record_over, texts, whole_lines
from etlantic.io.files.text.plain import has_long_fraction, matches_whole
from etlantic.io.files.text.spelling import Spelling, Survey
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type
from etlantic.types.states import tag_of
from etlantic.types.values import Misfit

# DuckDB's reader takes no object of 16 MB.
_NATIVE_RECORD_BYTES = 8 << 20
_SAMPLE_ROWS, _SURVEYED_ROWS = 500, 1 << 14
_ABSENT = object()


class JsonFile(TextFile):
    def infer(self, *, whole: bool) -> t.Struct:
        if whole and rewrites.are_on():
            # Records that add nothing are passed over, unless the keys are so many that their counts matter.
            with suppress(EtlanticError):
                found = self._type_of_records(self._records(RunFinder(_inferring_shape)))
                if inference.has_few_keys(found):
                    return found
        return self._type_of_records(islice(self._records(), None if whole else _SAMPLE_ROWS))

    def _type_of_records(self, items: Iterator[Record | Run]) -> t.Struct:
        groups = grouped((item for item in items if isinstance(item, Record)), lambda record: record.size)
        return inference.type_of_groups(([record.values for record in group] for group in groups), self.path)

    def prove(self, fields: Sequence[Field], *, closed: bool = False) -> Plain | None:
        if not self.is_stored_plainly({"decimal"}) or self.rules.nested or next(chunks(self.path, 1), b"") != b"{":
            return None
        try:
            seen = self.infer(whole=False)
            seen = t.Struct((name, inference.settled(kind, keep_null=True)) for name, kind in seen.fields)
            if self.wanted is not None:
                self._check_keys(fields, seen.names, is_whole=True)
            members = self.members(fields)
            for name, kind in seen.fields:
                if name in members:
                    members[name].add_type(kind)
            self.check_members(members)
        except EtlanticError:
            # These are only the first records, so it is for our own reader to say.
            return None
        short, full = (line_pattern(fields, seen, closed, self.rules.defaults, short=each) for each in (True, False))
        if short is None or full is None:
            return None
        may_lose_digits = closed and any(t.Float64 in field.type.parts() for field in fields)

        def is_plain(block: bytes) -> bool:
            if block[-1:] == b"\r" or has_record_over(_NATIVE_RECORD_BYTES, block):
                return False
            block = block if block.endswith(b"\n") else block + b"\n"
            if matches_whole(block, short):
                return True
            return short != full and matches_whole(block, full) and not (may_lose_digits and has_long_fraction(block))

        if not all_blocks(whole_lines(self.path, "utf-8"), is_plain):
            return None
        # What a contract says of a key that is absent holds for each file by itself.
        keys = [name for part in seen.parts() if isinstance(part, t.Struct) for name in part.names if not closed]
        likeness = Likeness(partial(_lines_with, [f'"{key}":'.encode() for key in keys]), is_plain)
        columns = tuple((field.name, field.type) for field in fields)
        return Plain(
            "jsonl", columns, tuple(range(len(fields))), likeness=None if len(set(keys)) < len(keys) else likeness
        )

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        survey = Survey(self._evidence(fields))
        spellings = [Spelling(self.file, survey, at) for at in range(len(fields))]
        keys: dict[str, None] = {}
        members = self.members(fields)
        for group, following in pairwise(chain(self._grouped(fields, keys), [None])):
            assert group is not None
            if self.wanted is not None:
                self._check_keys(fields, list(keys), is_whole=following is None)
            if isinstance(group, Run):
                records = cache(partial(self._records_of, group, fields))
                yield self._batch_of_run(group, records, fields, spellings) or self._batch(records(), fields, spellings)
                continue
            for name, inside in members.items():
                inside.add_values(record.values.get(name) for record in group)
            yield self._batch(group, fields, spellings)
        self.check_members(members)
        self.note_spellings(fields, spellings)

    def _evidence(self, fields: Sequence[Field]) -> Iterator[list[pa.Array]]:
        """The strings that may show a spelling, from so many records at a time that a few cannot settle it."""
        held: list[list[pa.Array]] = []
        rows = 0
        for group in self._grouped(fields, {}):
            stored = group.columns() if isinstance(group, Run) else None
            if stored:
                held.append(list(map(_strings_in, stored, fields)))
                rows += len(stored[0])
            else:
                records = self._records_of(group, fields) if isinstance(group, Run) else group
                values = (_texts([record.values.get(field.name) for record in records], field.type) for field in fields)
                held.append([pa.array(each, pa.string()) for each in values])
                rows += len(records)
            if rows >= _SURVEYED_ROWS:
                yield list(map(pa.concat_arrays, zip(*held, strict=True)))
                held, rows = [], 0
        yield list(map(pa.concat_arrays, zip(*held, strict=True)))

    def _batch(self, records: Sequence[Record], fields: Sequence[Field], spellings: Sequence[Spelling]) -> Batch:
        columns = [self._read(records, *each) for each in zip(fields, spellings, strict=True)]
        faults = {row: record.fault for row, record in enumerate(records) if record.fault}
        originals = partial(bad_cells, partial(_given, lambda: records, fields), columns)
        return Batch(columns, len(records), lambda row: records[row].line, faults, originals)

    def _shape_for(self, fields: Sequence[Field], seen: t.Struct) -> Shape | None:
        """A column whose values are strings is read as text, and then as a CSV column is."""
        nested = [field for field in fields if field.type.is_nested]
        if self.rules.nested or (nested and (self.file.null or self.file.date_format)):
            return None
        found = {names.fold(key): kind for key, kind in seen.fields}
        if found.keys().isdisjoint(names.fold(field.name) for field in fields):
            return None

        def is_text(field: Field) -> bool:
            if field.type.is_numeric or field.type in (t.Boolean, t.Null):
                return found.get(names.fold(field.name)) is t.String
            return not field.type.is_nested

        return Shapes().reading(t.Struct((f.name, t.String if is_text(f) else f.type) for f in fields), seen)

    def _batch_of_run(
        self, run: Run, records: Callable[[], list[Record]], fields: Sequence[Field], spellings: Sequence[Spelling]
    ) -> Batch | None:
        """The `records` are parsed only if a line or a cell's text is asked for."""
        if not (stored := run.columns()):
            return None
        columns = []
        for given, field, spelling in zip(stored, fields, spellings, strict=True):
            if given.type != pa.string():
                values, notes = Cells(typed(given, field.type), {})
            else:
                texts = pc.if_else(pc.is_in(given, pa.array(self.file.null)), None, given) if self.file.null else given
                values, notes = read_column(texts, field.type, spelling)
            stand_in, tag = self.in_place_of(field)
            if given.null_count and (tag or stand_in is not None):
                # Arrow does not tell a null from a key that is absent.
                if b"null" in run.data:
                    return None
                values = pc.if_else(given.is_null(), pa.array([stand_in], values.type)[0], values)
                notes |= dict.fromkeys(pc.indices_nonzero(given.is_null()).to_pylist(), tag) if tag else {}
            columns.append(Cells(values, notes))
        originals = partial(bad_cells, partial(_given, records, fields), columns)
        return Batch(columns, len(stored[0]), lambda row: records()[row].line, {}, originals)

    def _check_keys(self, fields: Sequence[Field], keys: Sequence[str], *, is_whole: bool) -> None:
        """Any key may be absent, but records that have none of the wanted ones are not the expected data."""
        found = names.candidates([field.name for field in fields], keys)
        if keys and fields and not any(found):
            hint = suggest(fields[0].name, map(DataName, keys), "keys")
            message = f"{self.path} has none of the contract's fields at its top level. {hint}"
            raise EtlanticError(Code.BAD_INPUT, message)
        used = {names.fold(field.name) for field in fields}
        absent = [field for field, at in zip(fields, found, strict=True) if is_whole and not at]
        self.rules.check(self.path, fields, absent, [key for key in keys if names.fold(key) not in used])

    def _grouped(self, fields: Sequence[Field], keys: dict[str, None]) -> Iterator[list[Record] | Run]:
        """The records under the contract's names. Their own keys, or the first thousands, are added to `keys`."""
        wanted = tuple(field.name for field in fields)
        finder = RunFinder(partial(self._shape_for, fields)) if rewrites.are_on() else None
        for kind, items in groupby(self._records(finder), type):
            if kind is Run:
                yield from cast(Iterator[Run], items)
                continue
            for group in grouped(cast(Iterator[Record], items), lambda record: record.size + len(wanted)):
                if self.wanted is not None:
                    group = _renamed(group, wanted)
                    for key in {key: None for record in group for key in record.values}:
                        if len(keys) < limits.MAX_SPARSE_COLUMNS + len(wanted) or key in wanted:
                            keys[key] = None
                yield group

    def _records_of(self, run: Run, fields: Sequence[Field]) -> list[Record]:
        return run.records() if self.wanted is None else _renamed(run.records(), tuple(f.name for f in fields))

    def _read(self, records: Sequence[Record], field: Field, spelling: Spelling) -> Cells:
        name, reshape = field.name, self.rules.nested.get(field.name)
        stand_in, tag = self.in_place_of(field)
        values = [stand_in] * len(records)
        notes: dict[int, Misfit | str] = {}
        for row, record in enumerate(records):
            if (value := record.values.get(name, _ABSENT)) is _ABSENT:
                if tag:
                    notes[row] = tag
                continue
            values[row] = None
            if field.states and (token := tag_of(value)):
                notes[row] = token
                continue
            try:
                values[row] = read_value(reshape(value) if reshape else value, field.type, spelling)
            except Misfit as misfit:
                notes[row] = misfit.with_traceback(None)
            except RecursionError:
                notes[row] = Misfit("it nests too deeply")
        return Cells(pa.array(values, to_arrow_type(field.type)), notes)

    def _records(self, finder: RunFinder | None = None) -> Iterator[Record | Run]:
        text = Window(self.path, texts(self.path, encoding_of(self.path, self.file.encoding)))
        # No lines are no rows, but an empty document is a failed export.
        if not text.skip_to_value() and (self.file.format or format_of(self.path)) != "jsonl":
            raise file_error(self.path, "it is empty. Check the export that made it")
        return records_in(text, finder)


def _strings_in(stored: pa.Array, field: Field) -> pa.Array:
    """As `_texts`, for a column of a run. Whatever is nested there is plain, and so shows nothing."""
    if stored.type != pa.string() or field.type is t.String:
        return pa.array([], pa.string())
    return stored.filter(pc.string_is_ascii(stored))


def _lines_with(keys: Sequence[bytes], data: bytes) -> bytes | None:
    if not data.startswith(b"{") or data.endswith(b"\r") or not all(key in data for key in keys):
        return None
    return data if data.endswith(b"\n") else data + b"\n"


def _inferring_shape(seen: t.Struct) -> Shape | None:
    pattern = Shapes().inferring(seen) if inference.has_few_keys(seen) else None
    return Shape(pattern, pa.null()) if pattern else None


def _renamed(records: list[Record], wanted: tuple[str, ...]) -> list[Record]:
    return [record._replace(values=values_named(wanted, record.values)) for record in records]


def _given(records: Callable[[], Sequence[Record]], fields: Sequence[Field], at: int) -> list[Any]:
    return [record.values.get(fields[at].name) for record in records()]


def bad_cells(given: Callable[[int], Sequence[Any]], columns: Sequence[Cells], at: int) -> pa.Array:
    """JSON has types of its own, so a value that could be read is as good as its text."""
    texts: list[str | None] = [None] * len(columns[at].values)
    values = given(at) if columns[at].notes else ()
    for row, note in columns[at].notes.items():
        if isinstance(note, Misfit):
            value = values[row]
            with suppress(Misfit, RecursionError):
                texts[row] = (value if isinstance(value, str) else as_json(value)).encode(errors="replace").decode()
    return pa.array(texts, pa.string())


def _texts(values: list[Any], target: t.DataType) -> list[str]:
    """The strings inside `values` that may show how numbers or dates are spelled. Free text shows nothing."""
    objects = [value for value in values if isinstance(value, dict)]
    match target:
        case t.Struct():
            return [text for name, child in target.fields for text in _texts([o.get(name) for o in objects], child)]
        case t.Map():
            return _texts([item for each in objects for item in each.values()], target.value)
        case t.List():
            return _texts([item for value in values if isinstance(value, list) for item in value], target.element)
    return [] if target is t.String else [value for value in values if type(value) is str and value.isascii()]
