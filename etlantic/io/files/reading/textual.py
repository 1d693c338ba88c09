"""CSV, JSON and sheets as one table: their types, whether they are plain, and what becomes of a bad cell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import Code, EtlanticError
from etlantic.interface.files import Columns, Scan
from etlantic.interface.program import NO_FACTS, Facts
from etlantic.io.files.options import file_error, option_advice
from etlantic.io.files.reading.delimited import DelimitedFile
from etlantic.io.files.reading.footers import Footers
from etlantic.io.files.reading.json_records import JsonFile
from etlantic.io.files.reading.locate import Located
from etlantic.io.files.reading.proofs import proofs_of
from etlantic.io.files.reading.reader import Reader, refuse_respellings
from etlantic.io.files.reading.text_file import Batch, Plain, TextFile
from etlantic.io.files.text import inference
from etlantic.io.files.text.numbers import Ambiguous, Unsettled
from etlantic.io.files.text.plain import short_digits
from etlantic.io.source import ReadRequest
from etlantic.ir.provenance import CELL, LINE, provenance_field
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import flattened, invalid_tag
from etlantic.types import model as t
from etlantic.types.values import Misfit

_ROUTING_NULLS = (
    "An empty cell is null and not invalid, so to route its row, add `| None` to the field and write "
    '`F.on_error(F.ifnull(column, F.invalid("empty")), "route")`.'
)


def text_files(located: Located, request: ReadRequest) -> Iterator[TextFile]:
    wanted = request.contract.names if request.contract else None
    for path, shown, reading in zip(located.paths, located.shown, located.readings, strict=True):
        kind: type[TextFile] = DelimitedFile if reading.format in ("csv", "tsv") else JsonFile
        if reading.format == "xlsx":
            from etlantic.io.files.reading.sheet import SheetFile

            kind = SheetFile
        yield kind(path, shown, reading.file, wanted, request.columns)


class TextFiles(Reader):
    def __init__(self, located: Located, request: ReadRequest, provenance: Sequence[str] = ()) -> None:
        """`provenance` names further columns to give, of lines and cells."""
        contract = request.contract
        self._files = list(text_files(located, request))
        self._provenance = provenance
        self._footers = Footers(are_all_files=located.are_all_files)
        self._report = request.inferred
        self._decided: dict[str, dict[str, None]] = {}
        # What has been proved about each file, for the fields of `schema`.
        self._proofs: dict[int, Plain | None] = {}
        self.unreadable: Mapping[str, str] = {}
        self._fields = (contract or self._inferred()).fields
        self.schema = flattened(Schema([*self._fields, *map(provenance_field, provenance)]))

    def _inferred(self) -> Schema:
        """The first rows' types hold if the file can be proved plain for them. Otherwise every row has a say."""
        own: dict[int, t.Struct] = {}

        def prove(at: int) -> Plain | None:
            file = self._files[at]
            first = file.infer(whole=False)
            fields = [Field(name, inference.settled(kind, keep_null=True)) for name, kind in first.fields]
            proof = file.prove(fields, closed=True) if fields else None
            own[at] = first if proof else file.infer(whole=True)
            return proof

        found = list(proofs_of(self._files, prove))
        shown, proofs = [own[leader] for leader, _ in found], [proof for _, proof in found]
        self._compare_names([columns.names for columns in shown])
        doubles = {name for name, kind in inference.merge_columns(dict.fromkeys(shown)).fields if kind == t.Float64}
        for at, file in enumerate(self._files):
            # Whole numbers past the first rows may be too long for the double that another file asks for.
            if proofs[at] and any(name in doubles and kind == t.Int64 for name, kind in shown[at].fields):
                shown[at] = file.infer(whole=True)
        merged = inference.merge_columns(dict.fromkeys(shown))
        settled = t.Struct((name, inference.settled(kind)) for name, kind in merged.fields)
        self._proofs = {at: proof for at, proof in enumerate(proofs) if shown[at] == settled or proof is None}
        return Schema(_fields(settled))

    def _compare_names(self, names: Sequence[Sequence[str]]) -> None:
        first = self._files[0]
        refuse_respellings({file.path: own for file, own in zip(self._files, names, strict=True)})
        for file, own in zip(self._files, names, strict=True) if isinstance(first, DelimitedFile) else ():
            if set(own).isdisjoint(names[0]):
                problem = f"it has no column in common with {first.path}, so its first line may be a row"
                raise file_error(file.path, problem, "`header` to false, or give a contract")

    def _report_on(self, file: TextFile) -> None:
        for subject, decision in file.inferred.items():
            decisions = self._decided.setdefault(subject, {})
            if len(decisions) < 4:
                decisions[decision] = None
                self._report[subject] = " or ".join(decisions)

    def native(self) -> tuple[Scan, Schema] | None:
        if self._provenance:
            return None
        proofs: list[Plain] = []

        def prove(at: int) -> Plain | None:
            return self._proofs[at] if at in self._proofs else self._files[at].prove(self._fields)

        are_known = len(self._proofs) == len(self._files)
        for position, proof in self._proofs.items() if are_known else proofs_of(self._files, prove):
            first = proofs[0] if proofs else proof
            if not proof or not first or _shape(proof) != _shape(first):
                return None
            proofs.append(proof)
            self._report_on(self._files[position])
        first, empty_text = proofs[0], {proof.empty_text for proof in proofs}
        if {True, False} <= empty_text:
            return None
        paths = tuple(os.path.abspath(file.path) for file in self._files)
        picked = dict(zip(first.picks, self._fields, strict=True))
        # No contract can ask for these, so it does not matter what a file calls its other columns.
        fields = (picked.get(at) or Field(f"\0{at}", kind) for at, (_, kind) in enumerate(first.columns))
        schema = Schema(Field(field.name, field.type, field.nullable) for field in fields)
        newlines = any(proof.quoted_newlines for proof in proofs)
        scan = Scan(first.format, paths, first.columns, first.separator, newlines, empty_text=True in empty_text)
        are_short = all(proof.has_short_integers for proof in proofs)
        return attrs.evolve(scan, facts=partial(_short_integers, first.columns) if are_short else None), schema

    def pieces(self, position: int) -> Iterator[tuple[list[pa.Array], int]]:
        file = self._files[position]
        yield from checked_pieces(file, self._fields, self._provenance)
        if file.footer:
            self._footers.add(file.footer)
        self._report_on(file)


def _short_integers(columns: Columns, position: int) -> Facts:
    """This spares most arithmetic on them its check for overflow."""
    kind = columns[position][1] if position < len(columns) else None
    if not isinstance(kind, t.Integer):
        return NO_FACTS
    return Facts(True, (-(10 ** short_digits(kind)), 10 ** short_digits(kind)))


def _shape(proof: Plain) -> object:
    return proof.format, proof.columns, proof.picks, proof.separator


def checked_pieces(
    file: TextFile, fields: Sequence[Field], provenance: Sequence[str] = ()
) -> Iterator[tuple[list[pa.Array], int]]:
    for number, batch in enumerate(file.batches(fields)):
        _raise_first_problem(file, batch, fields, not number and isinstance(file, DelimitedFile))
        yield (
            [*_flat_columns(file, batch, fields), *(_traced(file, batch, fields, name) for name in provenance)],
            batch.rows,
        )


def _traced(file: TextFile, batch: Batch, fields: Sequence[Field], name: str) -> pa.Array:
    if name == LINE:
        return pa.array(map(batch.line_of, range(batch.rows)), pa.int64())
    texts = [batch.originals(at) for at, field in enumerate(fields) if CELL + file.rules.own_name(field.name) == name]
    return pc.coalesce(*texts, pa.nulls(batch.rows, pa.string()))


def _fields(columns: t.Struct) -> list[Field]:
    return [Field(name, kind) for name, kind in columns.fields]


def _flat_columns(file: TextFile, batch: Batch, fields: Sequence[Field]) -> Iterator[pa.Array]:
    """Each field's values and, if it has states, its tags. Nothing in a faulty row is trusted."""
    name = os.path.basename(file.path)
    faulty = pa.array([row in batch.faults for row in range(batch.rows)]) if batch.faults else None
    for field, (values, notes) in zip(fields, batch.columns, strict=True):
        yield values if faulty is None else pc.if_else(faulty, None, values)
        if field.states:
            tags: list[str | None] = [None] * batch.rows
            for row, note in notes.items():
                place = (
                    f"{name}, {file.place(batch.line_of(row))}, column {field.name!r}"
                    if isinstance(note, Misfit)
                    else ""
                )
                tags[row] = note if isinstance(note, str) else invalid_tag(f"{place}: {note}")
            for row, why in batch.faults.items():
                tags[row] = (
                    invalid_tag(f"{name}, {file.place(batch.line_of(row))}: {why}")
                    if "invalid" in field.states
                    else None
                )
            yield pa.array(tags, pa.string())


def _starts_with_units(batch: Batch, fields: Sequence[Field]) -> bool:
    """Whether the first row has words where values belong, and nothing that skipping it would lose."""
    words, has_text = set(), False
    for at, (field, (values, notes)) in enumerate(zip(fields, batch.columns, strict=True)):
        if isinstance(notes.get(0), Misfit):
            words.add(batch.originals(at)[0].as_py() or "")
        elif values[0].is_valid and field.type is not t.String:
            return False
        has_text |= values[0].is_valid
    # Beside text, one word is more likely a word for null.
    return len(words) > has_text and not any(re.match(r"\W*\d", word) for word in words)


def _raise_first_problem(file: TextFile, batch: Batch, fields: Sequence[Field], follows_header: bool) -> None:
    """A bad cell is no problem in a field that may be invalid, nor a faulty row if every field can do without it."""
    tolerant = ["invalid" in field.states for field in fields]
    problems: list[tuple[int, int, Misfit | None]] = []
    if not (any(tolerant) and all(ok or field.nullable for ok, field in zip(tolerant, fields, strict=True))):
        problems += [(row, -1, Misfit(why)) for row, why in batch.faults.items()]
    for column, (field, (values, notes)) in enumerate(zip(fields, batch.columns, strict=True)):
        fatal = Ambiguous if tolerant[column] else Misfit
        problems += [
            (row, column, note) for row, note in notes.items() if isinstance(note, fatal) and row not in batch.faults
        ]
        if values.null_count > len(notes) and not field.nullable:
            nulls = pc.indices_nonzero(values.is_null())[: len(notes) + len(batch.faults) + 1].to_pylist()
            problems += [(row, column, None) for row in nulls if row not in notes and row not in batch.faults]
    if not problems:
        return
    row, column, problem = min(problems, key=lambda found: found[:2])
    place = f"{file.path}, {file.place(batch.line_of(row))}"
    if column < 0:
        raise file_error(place, str(problem))
    place, wanted = f"{place}, column {file.called(fields[column].name, column)}", fields[column].type
    units = " If every file of the input has units or notes in this row, set the file option `skip_rows` to 1."
    units = units if follows_header and not (row or file.file.skip_rows) and _starts_with_units(batch, fields) else ""
    if problem is None:
        routing = f" {_ROUTING_NULLS}" if tolerant[column] else ""
        message = f"{place}: it has no value. Fill it in, or declare the field optional.{routing}{units}"
        raise EtlanticError(Code.NULL_VALUE, message)
    if isinstance(problem, Ambiguous):
        raise file_error(place, str(problem), problem.option)
    advice = f"Mend the cell or the contract ({wanted}); a word for null goes in the file option `null`.{units}"
    advice = option_advice(problem.option) if isinstance(problem, Unsettled) else advice
    raise EtlanticError(Code.BAD_INPUT, f"{place}: {problem}. {advice}")
