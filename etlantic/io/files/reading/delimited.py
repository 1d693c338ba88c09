"""One CSV or TSV file."""

from __future__ import annotations

import codecs
import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.errors import Code, DataName, EtlanticError, suggest
from etlantic.io import names
from etlantic.io.files.reading.footers import Footer, is_ordinary
from etlantic.io.files.reading.text_file import Batch, Likeness, Plain, TextFile, all_blocks
from etlantic.io.files.text import forms, inference
from etlantic.io.files.text.blocks import whole
from etlantic.io.files.text.cells import Cells, parse_json, read_column
from etlantic.io.files.text.encoding import is_utf8, whole_lines
from etlantic.io.files.text.formulas import unguarded
from etlantic.io.files.text.layout import Layout, find_layout
from etlantic.io.files.text.plain import Form, plain_pattern
from etlantic.io.files.text.proof import RowProof, is_plain_header
from etlantic.io.files.text.rows import LatestSplit, Rows, are_as_expected, ends_with_totals, last_line
from etlantic.io.files.text.shapes import TOTAL, shape_of_cell
from etlantic.io.files.text.spelling import Spelling, Survey
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.states import tag_of
from etlantic.types.values import Misfit

_FIRST_BYTES, _SAMPLE_BYTES = 1 << 12, 1 << 18
_DOTTED_DATE = re.compile(rb"\.\d\d?\.\d{4}")


class DelimitedFile(TextFile):
    @cached_property
    def _layout(self) -> Layout:
        wanted = self.wanted if self.file.header or not self.wanted else self.rules.in_order(self.wanted)
        layout = self._find_layout(wanted)
        self.inferred |= layout.inferred
        return layout

    def _find_layout(self, wanted: Sequence[str] | None) -> Layout:
        return find_layout(self.path, self.file, wanted)

    @cached_property
    def _header(self) -> list[str]:
        return list(self._unguarded(pa.array(self._layout.header, pa.string())).to_pylist())

    @property
    def labels(self) -> list[str]:
        labels = names.usable(self._header)
        if self._layout.header_is_evident or self.file.skip_lines is not None:
            return labels
        return [DataName(label) if cell else label for label, cell in zip(labels, self._header, strict=True)]

    def _unguarded(self, texts: pa.Array) -> pa.Array:
        return unguarded(texts) if self.file.given.get("spreadsheet_safe", True) else texts

    def _rows(self, *, keeps_null_rows: bool = False, latest: LatestSplit | None = None) -> Rows:
        return Rows(self.path, self.file, self._layout, keeps_null_rows=keeps_null_rows, latest=latest)

    def _examples(self, at: int) -> list[str]:
        """Some of a column's first cells that are not null."""
        cells = (row[at].strip() for row in self._layout.first_rows if at < len(row))
        return [cell for cell in cells if cell and cell not in self.file.null]

    def _spelled(self, rows: pa.Table, at: int) -> pa.Array:
        """The cells of a column that are text."""
        return whole(rows[at])

    def _type_of(self, rows: pa.Table, at: int, spelling: Spelling, place: str) -> t.DataType:
        return inference.type_of_texts(self._spelled(rows, at), spelling, place)

    def infer(self, *, whole: bool) -> t.Struct:
        header, labels, latest = self._header, self.labels, LatestSplit()
        spellings = self._spellings(range(len(header)), latest)
        # By column, a type that its first cells have, and the pattern of the cells that are sure to agree.
        likely = {at: each for at in range(len(header)) if (each := self._likely_type(at, spellings[at], whole))}
        patterns = {at: pattern for at, (_, pattern) in likely.items() if pattern}
        found: list[t.DataType] = [t.Null] * len(header)
        source = self._rows(latest=latest)
        if whole and len(likely) == len(header):
            source.expect(patterns, skip=not (self.file.skip_rows or self.file.skip_footer))
        for rows in source.data() if whole else islice(source.every(_SAMPLE_BYTES), 1):
            fit = likely.keys() - patterns.keys() | self._fitting(rows, patterns)
            for at, spelling in enumerate(spellings):
                if at in fit:
                    found[at] = inference.merge((found[at], likely[at][0]))
                elif found[at] is not t.String:
                    place = f"{self.shown}, column {self.called(labels[at], at)}"
                    found[at] = inference.merge((found[at], self._type_of(rows, at, spelling, place)))
        if source.skipped_blocks:
            found = [inference.merge((kind, likely[at][0])) for at, kind in enumerate(found)]
        # A separator at the end of every line is not a column.
        while len(found) > 1 and found[-1] is t.Null and not header[len(found) - 1] and self.file.header:
            found.pop()
        return t.Struct(zip(labels, found, strict=False))

    def _likely_type(self, at: int, spelling: Spelling, is_final: bool) -> tuple[t.DataType, str] | None:
        """Unless `is_final`, the file is not asked for its decimal mark, as it is yet to be proved plain."""
        # The first rows may be the last too.
        examples = [] if self.file.skip_footer else self._examples(at)
        evident = inference.evident_type(examples, spelling)
        if not (is_final and examples and rewrites.are_on()) or (evident and evident[0] != t.Float64):
            return evident
        found = inference.type_of_examples(examples, spelling)
        if found is t.String:
            return None
        return (found, pattern) if (pattern := inference.lasting_pattern(found, examples, spelling)) else None

    def _fitting(self, rows: pa.Table, patterns: dict[int, str]) -> set[int]:
        if are_as_expected(rows):
            return set(patterns)
        return forms.fitting({at: self._spelled(rows, at) for at in patterns}, patterns)

    def _positions(self, fields: Sequence[Field]) -> list[int | None]:
        header = self._header
        found = names.candidates([field.name for field in fields], self.labels if self.wanted is None else header)
        for field, positions in zip(fields, found, strict=True):
            if len(positions) > 1:
                message = f"{self.path} has several columns named {field.name!r}. Rename one."
                raise EtlanticError(Code.BAD_INPUT, message)
        if self.wanted is not None:
            used = set(chain.from_iterable(found))
            # An unnamed column at the end comes of a separator at the end of every line.
            end = max((at + 1 for at, name in enumerate(header) if name or not self.file.header), default=0)
            unused = [name for at, name in enumerate(header[:end]) if at not in used]
            self._check_absent(fields, [field for field, at in zip(fields, found, strict=True) if not at], unused)
        return [positions[0] if positions else None for positions in found]

    def _check_absent(self, fields: Sequence[Field], absent: Sequence[Field], unused: Sequence[str]) -> None:
        # If no name fits, the line may be data, which a message must not quote and a default must not hide.
        may_be_data = len(absent) == len(fields) and not self._layout.header_is_evident
        if needed := [field.name for field in absent if may_be_data or not self.can_lack(field)]:
            no_header = "If it has no header, set the file option `header` to false."
            hint = no_header if may_be_data else suggest(needed[0], unused or self._header)
            raise EtlanticError(Code.BAD_INPUT, f"{self.path} has no column {', '.join(map(repr, needed))}. {hint}")
        self.rules.check(self.path, fields, absent, unused)

    def prove(self, fields: Sequence[Field], *, closed: bool = False) -> Plain | None:
        if not self.is_stored_plainly({"separator", "skip_lines"}) or not self.file.header:
            return None
        layout = self._layout
        separator, width = layout.splitter.separator, len(layout.header)
        if layout.lines_before != 1 or layout.padded or separator not in ",;\t|":
            return None
        blocks = whole_lines(self.path, "utf-8", pair_quotes=True)
        head, _, body = next(blocks).partition(b"\n")
        if not is_plain_header(head, separator) or body.startswith(codecs.BOM_UTF8):
            return None
        picks = [at for at in self._positions(fields) if at is not None]
        if len(set(picks)) < len(fields) or (closed and len(picks) < width) or not all(map(_has_plain_form, fields)):
            return None
        # Not every engine scans a void column. An inferred one becomes text before any scan.
        if not closed and any(field.type is t.Null for field in fields):
            return None
        by_position = list(map(dict(zip(picks, fields, strict=True)).get, range(width)))
        proof = RowProof(layout, by_position, "\r\n" if head.endswith(b"\r") else "\n", inferred=closed)
        # Most files that are not plain show it at once.
        start = body[: body.find(b"\n", _FIRST_BYTES) + 1] if len(body) > _SAMPLE_BYTES else b""
        if start and not start.count(b'"') % 2 and not (is_utf8(start) and proof.holds_for(start)):
            return None
        if layout.leans_to_commas and not self._shows_points(fields, picks):
            return None
        last = body
        if not all_blocks((last := block for block in chain([body], blocks)), proof.holds_for):
            return None
        if ends_with_totals(last_line(last), layout):
            return None
        columns = tuple((f"c{at}", field.type if field else t.String) for at, field in enumerate(by_position))
        empty_text = not layout.quotes_everything if proof.has_quoted_empty else None
        has_fractions = any(field.type.kind in ("float", "decimal") for field in fields)
        likeness = None
        if (
            width > 1
            and (layout.header_is_evident or not any(map(shape_of_cell, layout.header)))
            and all(layout.header)
        ):
            likeness = Likeness(partial(self._body_below, head + b"\n", has_fractions), proof.holds_alike_for)
        return Plain(
            "csv",
            columns,
            tuple(picks),
            separator,
            proof.has_quoted_newlines,
            empty_text,
            likeness,
            not proof.has_long_numbers,
        )

    def _body_below(self, header: bytes, has_fractions: bool, data: bytes) -> bytes | None:
        """Of another file that has this one's `header`, and nothing that its own layout would have a say in."""
        data = data.removeprefix(codecs.BOM_UTF8)
        body = data[len(header) :]
        if not data.startswith(header) or body.startswith(codecs.BOM_UTF8) or body.count(b'"') % 2:
            return None
        separator = self._layout.splitter.separator
        if has_fractions and separator != "," and (separator == ";" or _DOTTED_DATE.search(body)):
            return None
        if TOTAL.match(body[body.rfind(b"\n", 0, -1) + 1 :].decode(errors="replace").lstrip(f'" {separator}')):
            return None
        return body if body.endswith(b"\n") or not body else body + header[len(header.rstrip(b"\r\n")) :]

    def _shows_points(self, fields: Sequence[Field], picks: Sequence[int]) -> bool:
        spellings = self._spellings([at if f.type.is_numeric else None for f, at in zip(fields, picks, strict=True)])
        return all(
            s.mark() == "." for f, s in zip(fields, spellings, strict=True) if f.type.kind in ("float", "decimal")
        )

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        positions = self._positions(fields)
        latest = LatestSplit()
        typed = [None if field.type is t.String else at for field, at in zip(fields, positions, strict=True)]
        spellings = self._spellings(typed, latest)
        # In a table of text alone, a program has no other way to write a row of nulls than as a blank one.
        # Without a contract, any column may have been text.
        is_text = all(field.type in (t.String, t.Binary) and field.nullable for field in fields)
        is_text = is_text and self._layout.typed_columns.issubset(positions)
        is_text = is_text or (self.wanted is None and not self._layout.quotes_everything)
        source = self._rows(keeps_null_rows=is_text and self._layout.starts_plainly, latest=latest)
        known: dict[int, Form] = {}
        uses = Counter(positions)
        for at, field, spelling in zip(typed, fields, spellings, strict=True):
            if (
                at is not None
                and uses[at] == 1
                and (form := forms.form_of_all(self._examples(at), field.type, spelling))
            ):
                known[at] = form
        patterns = {at: form.pattern for at, form in known.items()}
        source.expect(patterns)
        members = self.members(fields)

        def originals(rows: pa.Table, columns: Sequence[Cells], position: int) -> pa.Array:
            if (at := positions[position]) is None:
                return pa.nulls(len(rows), pa.string())
            return self._original(rows, at, fields[position], columns[position], spellings[position])

        for rows in source.data():
            for field, at in zip(fields, positions, strict=True):
                if field.name in members and at is not None:
                    members[field.name].add_values(_parsed(self._spelled(rows, at)))
            fit = {at: self._without_null_words(rows, at) for at in self._fitting(rows, patterns)}
            quick = forms.read_together(fit, {at: known[at] for at in fit})
            columns = [
                Cells(quick[at], {}) if at in quick else self._read(rows, at, field, spelling)
                for at, field, spelling in zip(positions, fields, spellings, strict=True)
            ]
            faults = rows["fault"].to_pylist() if rows["fault"].null_count < len(rows) else []
            reasons = {row: why for row, why in enumerate(faults) if why}
            yield Batch(columns, len(rows), partial(_line_of, rows), reasons, partial(originals, rows, columns))
        self.check_members(members)
        self.note_spellings(fields, spellings)
        if source.blank_rows:
            self.inferred["blank rows"] = f"{source.blank_rows:,} skipped"
        if skipped := source.footer:
            present = (each for each in zip(positions, fields, spellings, strict=True) if each[0] is not None)
            read = [(field, self._read(skipped, at, field, spelling)) for at, field, spelling in present]
            ordinary = (row for row in range(len(skipped)) if is_ordinary(skipped, row, len(self._header), read))
            places = [f"{self.path}, {self.place(_line_of(skipped, row))}" for row in ordinary]
            self.footer = Footer(self.path, self.file.skip_footer or 0, places)

    def _without_null_words(self, rows: pa.Table, at: int) -> pa.Array:
        """In quotes they are text, which only a column of text keeps."""
        texts = self._spelled(rows, at)
        return pc.if_else(pc.is_in(texts, pa.array(self.file.null)), None, texts) if self.file.null else texts

    def _spellings(self, positions: Sequence[int | None], latest: LatestSplit | None = None) -> list[Spelling]:
        blocks = self._rows(latest=latest).every()
        survey = Survey([None if at is None else self._spelled(rows, at) for at in positions] for rows in blocks)
        usual_mark = None if self._layout.leans_to_commas else "."
        return [Spelling(self.file, survey, column, usual_mark) for column in range(len(positions))]

    def _original(self, rows: pa.Table, at: int, field: Field, cells: Cells, spelling: Spelling) -> pa.Array:
        texts = spelling.self_evident(self._unguarded(self._spelled(rows, at)), cells.values, field.type)
        if at < len(self._header) - 1:
            return texts
        # A row with too many cells keeps them all, in its last.
        parts = self._spelled(rows, at).fill_null(""), rows["surplus"].combine_chunks()
        return pc.coalesce(pc.binary_join_element_wise(*parts, self._layout.splitter.separator), texts)

    def _read(self, rows: pa.Table, at: int | None, field: Field, spelling: Spelling) -> Cells:
        if at is None:
            return self.absent(field, len(rows))
        texts, tokens = self._spelled(rows, at), {}
        if field.states:
            for row in pc.indices_nonzero(pc.match_substring(texts, '"$dtcs"')).to_pylist():
                with contextlib.suppress(Misfit):
                    if token := tag_of(parse_json(texts[row].as_py())):
                        tokens[row] = token
        if tokens:
            texts = pc.if_else(pa.array([row in tokens for row in range(len(texts))]), None, texts)
        values, notes = read_column(self._unguarded(texts), field.type, spelling, self.rules.nested.get(field.name))
        return Cells(values, notes | tokens)


def _parsed(texts: pa.Array) -> Iterator[object]:
    for text in texts.drop_null().unique().to_pylist():
        with contextlib.suppress(Misfit):
            yield parse_json(text)


def _line_of(rows: pa.Table, row: int) -> int:
    return int(rows["line"][row].as_py())


def _has_plain_form(field: Field) -> bool:
    return field.type in (t.String, t.Null) or plain_pattern(field.type) is not None
