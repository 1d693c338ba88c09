"""Parquet and Arrow IPC files, which carry their own types, as one table."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from etlantic.interface.files import Abilities, Scan
from etlantic.io.conversion import BadValue
from etlantic.io.files.leases import absolute
from etlantic.io.files.options import file_error, os_errors
from etlantic.io.files.reading.ipc_file import IpcFile
from etlantic.io.files.reading.locate import Located
from etlantic.io.files.reading.parquet_file import ParquetFile
from etlantic.io.files.reading.reader import Reader, refuse_respellings
from etlantic.io.files.reading.stored_file import BATCH_ROWS, StoredFile
from etlantic.io.files.reading.traits import HAZARDS, TEXT
from etlantic.io.files.statistics import parquet_facts
from etlantic.io.files.tables import are_plain
from etlantic.io.files.text.encoding import chunks, is_gzip
from etlantic.io.members import Members
from etlantic.io.source import ReadRequest
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import MISSING_TAG, state_column
from etlantic.scratch.paths import scratch_path
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type
from etlantic.types.promotion import widens
from etlantic.types.values import Misfit

# A footer takes 40 KB or more in memory, so more small files than this are opened again when they are needed.
_WHOLE_FILES = 250
_DAMAGED = "its data is damaged. Copy or export it again"


class ColumnarFiles(Reader):
    def __init__(self, located: Located, request: ReadRequest) -> None:
        self._format, self._shown, self._request = located.format, located.paths, request
        self._located = located
        self._declared = {field.name: field for field in request.contract or ()}
        self._keys = set(located.keys)
        # Those of the files, or of their unpacked copies.
        self._paths = list(located.paths)
        first = self._opened(0)
        self.first_names: list[str] = first.schema.names
        self.first_footer: dict[bytes, bytes] = (first.footer.metadata or {}) if isinstance(first, ParquetFile) else {}
        self._held = {0: first}
        # The files that stand for the others: the first, and each that differs from it.
        self._distinct = {0: first}
        # What the files that are not held ask of a reader of every column that may be wanted.
        self._other_traits: set[str] = set()
        self._stated_rows = first.stated_rows
        self._look_at_others(first)
        self.unreadable: dict[str, str] = {}
        # By column, the value for the rows of a file that lacks it.
        self._fillers: dict[str, object] = {}
        self._ignored: set[str] = set()
        self.schema = Schema(Field(name, kind) for name, kind in self._columns().items())

    @contextlib.contextmanager
    def _reading(self, position: int, problem: str) -> Iterator[None]:
        """Arrow's own message may quote what it could not read."""
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as failure:
            if getattr(failure, "errno", None) or isinstance(failure, MemoryError):
                raise
            problem = "it is encrypted. Decrypt it first" if "crypt" in str(failure).lower() else problem
            raise file_error(self._shown[position], problem) from None

    def _look_at_others(self, first: StoredFile) -> None:
        wanted = {*self._declared, *map(state_column, self._declared)}
        positions = [at for at, name in enumerate(first.schema.names) if not wanted or name in wanted]
        traits_of = first.file_traits(positions) if len(self._shown) > _WHOLE_FILES else None
        small: list[int] = []

        # The lease has just read these footers, so threads would only fight over the GIL.
        for at in range(1, len(self._shown)):
            file = self._held[at] = self._opened(at)
            is_alike = file.is_laid_out_like(first) and file.ranges.keys() == first.ranges.keys()
            self._stated_rows += file.stated_rows
            if not is_alike:
                self._distinct[at] = file
            elif file.is_small:
                small.append(at)
            has_let_go = len(self._held) <= at
            if traits_of and (has_let_go or len(small) > _WHOLE_FILES):
                for position in small:
                    with self._reading(position, _DAMAGED):
                        self._other_traits |= traits_of(self._held.pop(position))
                small.clear()

    def _file(self, position: int) -> StoredFile:
        return self._held.get(position) or self._opened(position)

    def _opened(self, position: int) -> StoredFile:
        kind, name = (ParquetFile, "Parquet") if self._format == "parquet" else (IpcFile, "Arrow IPC")
        path = self._paths[position]
        with self._reading(position, f"it is not {name}, or it is damaged or cut short"):
            try:
                file: StoredFile = kind(path)
            except (pa.ArrowException, OSError):
                if not is_gzip(path):
                    raise
                file = kind(_unpacked(path))
            file.ranges  # noqa: B018 (this may read the file)
        self._paths[position] = file.path
        return file

    def _columns(self) -> dict[str, t.DataType]:
        found = self._merged_types()
        names = {at: [*file.schema.names, *file.ranges] for at, file in self._distinct.items()}
        if not self._declared:
            refuse_respellings({self._shown[at]: own for at, own in names.items()})
            return found
        for at, own in names.items():
            present = {*own, *self._keys}
            absent = [field for field in self._declared.values() if field.name not in present]
            unused = [name for name in own if name not in self._declared]
            self._request.columns.check(self._shown[at], self._declared.values(), absent, unused)
            for field in absent:
                if field.name in found:
                    self._fill(field, found)
        for name, members in Members.of(self._declared.values(), self._request.columns, is_exact=True).items():
            if name in found:
                members.add_type(found[name])
                members.check(self._shown[next(at for at, own in names.items() if name in own)])
        wanted = {*self._declared, *map(state_column, self._declared)}
        self.unreadable = {name: why for name, why in self.unreadable.items() if name in wanted}
        kept = {name: kind for name, kind in found.items() if name in wanted}
        provided = {*kept, *self._keys, *self.unreadable, *self._request.columns.defaults}
        is_complete = all(name in provided or "missing" in field.states for name, field in self._declared.items())
        if is_complete and (kept or self._keys):
            return kept
        # The others stay as void: their names help a message about an absent column, and they count the rows.
        others = [name for own in names.values() for name in own if name not in wanted]
        self._ignored = set(others)
        return kept | dict.fromkeys(others, t.Null)

    def _fill(self, field: Field, found: dict[str, t.DataType]) -> None:
        """Provides for a field that only some of the files have."""
        if field.name in self._request.columns.defaults:
            if widens(found[field.name], field.type):
                found[field.name], self._fillers[field.name] = field.type, self._request.columns.defaults[field.name]
        elif "missing" in field.states:
            found.setdefault(state_column(field.name), t.String)

    def _merged_types(self) -> dict[str, t.DataType]:
        """Columns are matched by name. A file that lacks one has nulls there, and the wider type wins."""
        found: dict[str, t.DataType] = {}
        for at, file in self._distinct.items():
            names = [*file.schema.names, *file.ranges]
            counts = Counter(names)
            for position, name in enumerate(names):
                declared = self._declared[name].type if name in self._declared else None
                try:
                    if counts[name] > 1:
                        raise Misfit("several columns have that name")
                    kind = t.Int64 if name in file.ranges else file.type_of(position, declared)
                    earlier = found.setdefault(name, kind)
                    if not widens(kind, earlier):
                        if not widens(earlier, kind):
                            clash = f"it is {kind} in {self._shown[at]}, but {earlier} in an earlier file"
                            raise Misfit(f"{clash}, so they can only be read apart")
                        found[name] = kind
                except Misfit as misfit:
                    self.unreadable[name] = str(misfit)
        return {name: kind for name, kind in found.items() if name not in self.unreadable}

    def native(self) -> tuple[Scan, Schema] | None:
        first, names = self._held[0], self.schema.names
        abilities = self._request.session.compiler.files.abilities(self._format)
        if abilities is None or len(self._distinct) > 1 or not names or self._ignored:
            return None
        stored = first.schema.names
        if first.ranges.keys() & names or not are_plain([*stored, *self._keys.difference(stored)]):
            return None
        traits = [first.column_traits(position) for position in range(len(first.schema))]
        positions = [first.schema.get_field_index(name) for name in names]
        if not self._are_within(abilities, traits, positions):
            return None
        is_small = self._stated_rows <= BATCH_ROWS
        # Engines fail on the farthest years of INT96, and one batch takes Arrow no longer.
        if is_small and any("INT96 in microseconds" in traits[position] for position in positions):
            return None
        hazards = (HAZARDS if is_small else HAZARDS - TEXT) - abilities.checks
        risky = [(field, at) for field, at in zip(self.schema, positions, strict=True) if traits[at] & hazards]
        for number in range(len(self._paths)) if risky else ():
            file = self._file(number)
            with self._reading(number, _DAMAGED):
                self._verify(file, number, [field for field, at in risky if file.hazards(at, traits[at] & hazards)])
        footers = [file.footer for file in self._held.values() if isinstance(file, ParquetFile)]
        scan = Scan(
            self._format,
            tuple(map(absolute, self._paths)),
            tuple((field.name, field.type) for field in self.schema),
            facts=parquet_facts(footers, first.schema, names) if len(footers) == len(self._paths) else None,
            verify=self._verify_all,
        )
        return scan, self.schema

    def _are_within(self, abilities: Abilities, traits: list[set[str]], positions: list[int]) -> bool:
        if set().union(*traits) - abilities.reads - abilities.skips:
            return False
        if not all(traits[position] <= abilities.reads for position in positions):
            return False
        traits_of = self._held[0].file_traits(positions)
        for at in self._held if self._other_traits <= abilities.reads else range(len(self._paths)):
            with self._reading(at, _DAMAGED):
                if not traits_of(self._file(at)) <= abilities.reads:
                    return False
        return True

    def _verify(self, file: StoredFile, position: int, fields: Sequence[Field]) -> None:
        for _ in self._pieces(file, position, fields) if fields else ():
            pass

    def _verify_all(self) -> None:
        for position, path in enumerate(self._shown):
            with self._located.named_in_errors(), os_errors(path, "read"):
                self._verify(self._file(position), position, self.schema.fields)

    def pieces(self, position: int) -> Iterator[tuple[list[pa.Array], int]]:
        yield from self._pieces(self._file(position), position, self.schema.fields)

    def values(self, position: int, field: Field) -> Iterator[pa.Array]:
        file = self._file(position)
        if field.name in file.schema.names:
            with self._reading(position, _DAMAGED):
                only = file.only_value(file.schema.get_field_index(field.name))
            if only is not None:
                return iter([only.cast(to_arrow_type(field.type))])
        return (columns[0] for columns, _ in self._pieces(file, position, [field]))

    def _pieces(self, file: StoredFile, at: int, fields: Sequence[Field]) -> Iterator[tuple[list[pa.Array], int]]:
        done = 0
        positions = {name: position for position, name in enumerate(file.schema.names) if name not in self._ignored}
        stored = sorted((field for field in fields if field.name in positions), key=lambda each: positions[each.name])
        missing = {
            state_column(name)
            for name, field in self._declared.items()
            if "missing" in field.states and name not in positions and name not in self._fillers
        }
        fillers = dict.fromkeys(missing, MISSING_TAG) | self._fillers
        with self._reading(at, _DAMAGED):
            try:
                for field in stored:
                    file.check(positions[field.name])
                for batch in file.batches([positions[field.name] for field in stored]):
                    columns = {}
                    for field, values in zip(stored, batch.columns, strict=True):
                        columns[field.name] = file.converted(positions[field.name], values, field.type)
                    for field in fields:
                        if field.name not in columns:
                            index = file.ranges.get(field.name, range(0))[done : done + len(batch)]
                            columns[field.name] = _absent(field, index, fillers.get(field.name), len(batch))
                    done += len(batch)
                    yield [columns[field.name] for field in fields], len(batch)
            except BadValue as bad:
                raise bad.error(self._shown[at], field.name) from None


def _absent(field: Field, index: range, filler: object, rows: int) -> pa.Array:
    """A column that the file does not store."""
    wanted = to_arrow_type(field.type)
    if index and field.type is not t.Null:
        return pa.arange(index.start, index.stop, index.step).cast(wanted)
    return pa.nulls(rows, wanted) if filler is None else pa.repeat(pa.scalar(filler, wanted), rows)


def _unpacked(path: str) -> str:
    """These formats are read from their end, so a gzipped file needs a copy."""
    with open(copy := scratch_path(), "wb") as unpacked:
        unpacked.writelines(chunks(path))
    return copy
