"""Files as a frame, under the options of PySpark's reader."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from etlantic import functions as F
from etlantic.errors import Code, EtlanticError
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.facade.io_options import require_own_zone
from etlantic.facade.stored_schemas import FOOTER_KEY, declare_as_read, fields_in_footer
from etlantic.interface.failures import engine_errors
from etlantic.io.files import options
from etlantic.io.files.reading import spark_json
from etlantic.io.files.reading.columnar import ColumnarFiles
from etlantic.io.files.reading.gathering import runs_elsewhere, uri_of
from etlantic.io.files.reading.locate import Located, locate
from etlantic.io.files.reading.opening import table_of
from etlantic.io.files.reading.orc_files import OrcFiles
from etlantic.io.files.reading.partitions import Partitions
from etlantic.io.files.reading.reader import Reader
from etlantic.io.files.reading.spark_csv import CsvRules, SparkCsvFiles
from etlantic.io.files.reading.spark_folders import NoFilesError, SparkLister, conflict, spark_partitions
from etlantic.io.files.reading.spark_lines import SparkTextFiles
from etlantic.io.files.tables import in_memory
from etlantic.io.session import Dataset
from etlantic.io.source import ReadRequest
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark import legacy_times
from etlantic.pyspark.cell_parsing import inferred, parsed
from etlantic.types import model as t
from etlantic.types.spark import StructField

_METADATA = {
    **dict.fromkeys(("file_path", "file_name"), t.String),
    **dict.fromkeys(("file_size", "file_block_start", "file_block_length"), t.Int64),
    "file_modification_time": t.Zoned,
}
_ABOUT_THE_FILE = Field("\0\0uri", t.String), Field("\0\0metadata", t.Struct(_METADATA.items()))
_PACKED = (".bz2", ".deflate", ".lz4", ".snappy", ".zst", ".zstd")
Named = list[tuple[str, Column]]


class _Part(NamedTuple):
    """One of the paths to read."""

    file: options.File
    located: Located
    partitions: Partitions


@attrs.frozen
class FileRead:
    spark: Any
    paths: Sequence[str | os.PathLike[str]]
    format: str
    schema: Schema | None
    settings: Mapping[str, Any]
    # For a partitioned table: the folders that belong to it.
    partitions: Collection[tuple[str, ...]] | None = None
    # A table's files have random names, and its rows should come in the same order on each run.
    is_oldest_first: bool = False
    # Whether each row ends with the URI and the metadata of its file.
    names_files: bool = False
    # The schema as it was given, for its metadata.
    fields: Sequence[StructField] = ()

    def frame(self) -> Frame:
        frame = self._read()
        declare_as_read(frame._relation, self.fields)
        return frame

    def _read(self) -> Frame:
        session, settings = self.spark._session, self.settings
        # These two have no extension that a file must have.
        is_any_file = self.format in ("text", "orc")
        files = [options.File(path, format=None if is_any_file else self.format) for path in self.paths]
        options.File("-", encoding=settings.get("encoding"))
        choices = settings["basePath"], settings["recursiveFileLookup"], settings["pathGlobFilter"]
        lister = SparkLister(*choices, self.partitions, self.is_oldest_first)
        sources = []
        with ExitStack() as naming:
            naming.enter_context(options.os_errors(files[0].shown if files else None, "read"))
            naming.enter_context(engine_errors(session.compiler.name))
            for file in files:
                with suppress(NoFilesError):
                    is_elsewhere, taken_as = runs_elsewhere(file, session), self.format if is_any_file else None
                    found = locate(file, runs_elsewhere=is_elsewhere, lister=lister, skips_empty=True, all_as=taken_as)
                    _require_readable(found)
                    sources.append((file, found))
                    naming.enter_context(found.named_in_errors())
            if not sources:
                return self._without_rows(files)
            if lister.base_path is None and len(sources) > 1 and any(located.keys for _, located in sources):
                raise conflict(files[0])
            partitions = spark_partitions(sources, self.schema, session.zone)
            parts = [_Part(*source, keys) for source, keys in zip(sources, partitions, strict=True)]
            parts = list(map(_with_file_names, parts)) if self.names_files else parts
            read = self._text if self.format == "text" else self._records if "mode" in settings else self._columnar
            frame = read(parts)
        spelled = frame._relation.schema if "mode" in settings else partitions[0].fields
        if not self.names_files and any(t.Zoned in field.type.parts() for field in spelled):
            require_own_zone(settings, session.zone)
        self.spark._check_files(f"read {self.format}", frame, settings)
        return frame

    def keys(self) -> tuple[str, ...]:
        """What the first path's folders are partitioned by."""
        file = options.File(self.paths[0])
        return locate(file, lister=SparkLister(None, False, None), all_as=self.format).keys

    def _without_rows(self, files: Sequence[options.File]) -> Frame:
        schema = self.schema or (Schema([Field("value", t.String)]) if self.format == "text" else None)
        if schema is None:
            place = files[0].shown if files else "The list of paths"
            raise options.file_error(place, "no data file is there to infer columns from. Check it, or give a schema")
        fields = [*schema, *(_ABOUT_THE_FILE if self.names_files else ())]
        session, own = self.spark._session, Schema(Field(field.name, field.type) for field in fields)
        return self.spark._frame(Dataset(session, in_memory([], own, session.compiler, session.connection)))  # type: ignore[no-any-return]

    def _opened(self, reader: Reader, part: _Part) -> Frame:
        """The reader's columns and then the keys, which are set apart by name where the files have them too."""
        session, stored = self.spark._session, {name.lower() for name in reader.schema.names}
        keys = (
            Field(f"\0{key.name}", key.type) if key.name.lower() in stored else key for key in part.partitions.fields
        )
        partitions = Partitions(tuple(keys), part.partitions.values)
        table = table_of(reader, part.located, partitions, session, may_scan=not self.names_files)
        uris = (name if part.file.is_remote else Path(os.path.abspath(name)).as_uri() for name in part.located.shown)
        return self.spark._frame(Dataset(session, table), tuple(uris))  # type: ignore[no-any-return]

    def _all(self, parts: Sequence[_Part], reader_of: Callable[[Sequence[str]], Reader]) -> Frame:
        return reduce(Frame.union, (self._opened(reader_of(part.located.paths), part) for part in parts))

    def _declared(self, keys: Sequence[Field]) -> list[tuple[str, t.DataType]]:
        keyed = {key.name for key in keys}
        return [(field.name, field.type) for field in self.schema or () if field.name not in keyed]

    def _columnar(self, parts: Sequence[_Part]) -> Frame:
        keys, readers = parts[0].partitions.fields, [self._columnar_reader(part.located) for part in parts]
        wanted, folded = self._declared(keys), self.spark._dialect.folded
        if self.schema is None:
            # Unless it is asked to merge, Spark takes the columns of the file whose path sorts first.
            first = min(zip(parts, readers, strict=True), key=lambda pair: pair[0].located.shown[0])[1]
            merged = {folded(field.name): field for reader in readers for field in reader.schema}
            names = merged if self.settings["mergeSchema"] else map(folded, first.first_names)
            wanted = [(merged[name].name, merged[name].type) for name in names if name in merged]
        frames = []
        for part, reader in zip(parts, readers, strict=True):
            frame, own = self._opened(reader, part), [(field.name, field.type) for field in reader.schema]
            if keys or own != wanted:
                stored = {folded(name): frame[at] for at, (name, _) in enumerate(own)}
                columns = [(name, self._conformed(stored.get(folded(name)), kind)) for name, kind in wanted]
                frame = _with_keys(frame, columns, keys)
            frames.append(frame)
        frame = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)
        if self.schema is None and isinstance(first, ColumnarFiles):
            declare_as_read(frame._relation, fields_in_footer(first.first_footer.get(FOOTER_KEY.encode())))
        return frame

    def _conformed(self, column: Column | None, kind: t.DataType) -> Column:
        if column is None:
            return F.lit(None).cast(kind)
        # Without a schema, the union widens types.
        return column if self.schema is None else column.cast(kind)

    def _columnar_reader(self, located: Located) -> ColumnarFiles | OrcFiles:
        if self.format == "orc":
            return OrcFiles(located.paths, {name.lower() for name in self.schema.names} if self.schema else None)
        return ColumnarFiles(located, ReadRequest(self.spark._session, None, "The frame"))

    def _text(self, parts: Sequence[_Part]) -> Frame:
        keys = parts[0].partitions.fields
        (name, kind), *others = self._declared(keys) or [("value", t.String)]
        if others or kind is not t.String:
            raise EtlanticError(Code.WRONG_TYPE, "A text file has one column, of strings. Leave the schema out.")
        lines = self.settings["lineSep"], self.settings["wholetext"]
        frame = self._all(parts, lambda paths: SparkTextFiles(paths, name, *lines))
        return _with_keys(frame, [(name, frame[0])], keys)

    def _records(self, parts: Sequence[_Part]) -> Frame:
        """CSV and JSON."""
        settings, keys = self.settings, parts[0].partitions.fields
        paths = [path for part in parts for path in part.located.paths]
        mode, corrupt = settings["mode"].upper(), settings["columnNameOfCorruptRecord"]
        if mode not in ("PERMISSIVE", "DROPMALFORMED", "FAILFAST") or settings["samplingRatio"] <= 0:
            message = "The mode is PERMISSIVE, DROPMALFORMED or FAILFAST, and the samplingRatio is more than 0."
            raise EtlanticError(Code.BAD_ARGUMENT, message)
        declared, is_csv = self._declared(keys), self.format == "csv"
        if is_csv:
            rules = CsvRules.of(settings)
            declared = declared or [(name, t.String) for name in rules.names(paths)]
            if nested := [name for name, kind in declared if kind.is_nested]:
                message = f"A CSV file cannot hold the nested column {nested[0]!r}. Read text, and use F.from_json."
                raise EtlanticError(Code.WRONG_TYPE, message)
        elif not declared:
            declared = self._json_columns(paths, mode, parts[0].file)
        if not declared and not keys:
            return self.spark.range(0).select()  # type: ignore[no-any-return]
        stored = t.Struct((name, kind) for name, kind in declared if name != corrupt)
        keeps_text = len(stored.fields) < len(declared)
        marks = not is_csv or mode != "PERMISSIVE" or keeps_text
        if is_csv:
            if settings["header"] and not settings["enforceSchema"]:
                rules.require_header(paths, stored.names if self.schema else None)
            frame = self._all(parts, lambda own: SparkCsvFiles(own, rules, stored.names, marks, keeps_text))
        else:
            json_rules = spark_json.rules_of(settings)
            frame = self._all(parts, lambda own: spark_json.SparkJsonFiles(own, stored, json_rules, keeps_text))
        texts, kinds = [frame[at] for at in range(len(stored.fields))], list(stored.children)
        all_fit = False
        if is_csv and self.schema is None and settings["inferSchema"]:
            kinds = inferred(frame, len(texts), rules.first(paths) if rules.header else None, settings)
            # A line that repeats the header may not fit, but a cast makes null of it too.
            all_fit = True
        values = [
            text if field.type == kind else parsed(text, kind, settings, is_known_to_fit=all_fit)
            for text, field, kind in zip(texts, frame._relation.schema, kinds, strict=False)
        ]
        if legacy_times.applies(self.spark.conf._chosen):
            legacy_times.check_read(kinds, settings, is_inferred=self.schema is None)
            values = [legacy_times.guarded(*each, settings) for each in zip(texts, values, kinds, strict=True)]
        columns = list(zip(stored.names, values, strict=True))
        if marks:
            pairs = zip(texts, values, strict=True)
            failed = (text.isNotNull() & value.isNull() for text, value in pairs if text is not value)
            malformed = reduce(Column.__or__, failed, frame[len(texts)])
            if len(columns) < len(declared):
                position = [name for name, _ in declared].index(corrupt)
                columns.insert(position, (corrupt, F.when(malformed, frame[len(texts) + 1])))
            if mode == "FAILFAST":
                frame = frame.filter(F.assert_true(~malformed, _malformed(parts[0].file)).isNull())
            elif mode == "DROPMALFORMED":
                frame = frame.filter(~malformed)
        return _with_keys(frame, columns, keys)

    def _json_columns(self, paths: Sequence[str], mode: str, file: options.File) -> list[tuple[str, t.DataType]]:
        rules, corrupt = spark_json.rules_of(self.settings), self.settings["columnNameOfCorruptRecord"]

        def usable(record: dict[str, Any] | None, text: str) -> tuple[dict[str, Any], str]:
            if record is None and mode == "FAILFAST":
                raise EtlanticError(Code.BAD_INPUT, _malformed(file))
            return record if record is not None else {corrupt: text} if mode == "PERMISSIVE" else {}, text

        texts = (text for path in paths for text in rules.telling_texts(path, self.settings))
        records = (usable(*pair) for text in texts for pair in rules.records(text))
        found = spark_json.infer_json(records, self.settings)
        if len(set(map(self.spark._dialect.folded, found.names))) < len(found.names):
            raise EtlanticError(
                Code.DUPLICATE_COLUMN, f"{file.shown} has keys that differ only by case. Give a schema."
            )
        return list(found.fields)


def _require_readable(located: Located) -> None:
    """Spark unpacks a file by its extension."""
    if packed := next((name for name in located.shown if name.endswith(_PACKED)), None):
        raise options.file_error(packed, "its compression is not supported. Unpack it, or use gzip")


def _malformed(file: options.File) -> str:
    return f"{file.shown} has a malformed record. Mend it, or read with mode='PERMISSIVE'."


def _with_file_names(part: _Part) -> _Part:
    """As last keys. Of a file behind a URI we have only a copy, whose time says nothing."""
    rows = []
    for keys, shown, path in zip(part.partitions.values, part.located.shown, part.located.paths, strict=True):
        uri = uri_of(shown, part.file)
        short = uri if part.file.is_remote else uri.replace("file://", "file:", 1)
        found = os.stat(path)
        changed_at = None if part.file.is_remote else found.st_mtime_ns // 10**6 * 1000
        rows.append((*keys, uri, (short, uri.rpartition("/")[2], found.st_size, 0, found.st_size, changed_at)))
    return part._replace(partitions=Partitions((*part.partitions.fields, *_ABOUT_THE_FILE), tuple(rows)))


def _with_keys(frame: Frame, columns: Named, keys: Sequence[Field]) -> Frame:
    """`columns`, and the keys that `frame` ends with. A key takes the place of a column of its name."""
    start = len(frame.columns) - len(keys)
    waiting = {key.name.lower(): frame[start + at].alias(key.name) for at, key in enumerate(keys)}
    chosen = [waiting.pop(name.lower(), column.alias(name)) for name, column in columns]
    return frame.select(*chosen, *waiting.values())
