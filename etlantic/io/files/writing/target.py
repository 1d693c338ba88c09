"""Where and how one output is to be written, checked before anything runs."""

from __future__ import annotations

import os

import attrs

from etlantic.errors import Code, EtlanticError, may_be_data, suggest
from etlantic.io.files.filesystems import Uri
from etlantic.io.files.options import File, file_error, format_of
from etlantic.io.files.writing.csv_style import CsvStyle
from etlantic.io.files.writing.formats import Encoding
from etlantic.ir.schema import Schema
from etlantic.ir.states import state_column

_COMPRESSIONS = {"parquet": ("none", "gzip", "snappy", "zstd"), "ipc": ("none", "zstd"), "xlsx": ("none",)}
_PARTITION_KINDS = ("string", "integer", "date", "boolean", "decimal", "float", "datetime")


@attrs.frozen
class Target:
    file: File
    encoding: Encoding
    is_folder: bool
    # What to do where something is there already: overwrite, append, ignore or error.
    mode: str = "overwrite"
    # The ending of the files in a folder.
    suffix: str = ""

    @classmethod
    def of(cls, file: File, mode: str = "overwrite", *, is_folder: bool = False) -> Target:
        """A path with a format's extension is one file. Any other is a folder, of Parquet unless `format` says."""
        named, forced = format_of(file.path), is_folder
        path = Uri.of(file).path if file.is_remote else file.path
        is_folder = is_folder or bool(file.partition_by) or mode == "append" or path.endswith(("/", os.sep))
        is_folder = (
            is_folder
            or (os.path.isdir(file.path) and not file.is_remote)
            or not (named or os.path.splitext(path)[1] or file.path == "-")
        )
        kind = file.format or named or ("csv" if file.path == "-" else "parquet" if is_folder else None)
        if kind is None:
            raise file_error(
                file.shown,
                "its extension is not one of .parquet, .csv, .tsv, .json, .jsonl, .arrow and .xlsx",
                "`format`",
            )
        delimited = kind in ("csv", "tsv")
        allowed = {"format", "partition_by", "compression", "replace", *["sheet"] * (kind == "xlsx")}
        file.refuse_options_but(
            allowed | ({"separator", "header", "escape", "null", "spreadsheet_safe"} if delimited else set()),
            f"writing {kind}",
        )
        gzipped = path.lower().endswith(".gz") and not forced
        compression = file.compression or ("gzip" if gzipped else None)
        if compression not in (None, *(choices := _COMPRESSIONS.get(kind, ("none", "gzip")))):
            raise EtlanticError(Code.BAD_ARGUMENT, f"The compression of {kind} is one of {', '.join(choices)}.")
        separator = file.separator or ("\t" if kind == "tsv" else ",")
        if file.null and {separator, '"', "\r", "\n"} & set(file.null[0]):
            raise EtlanticError(
                Code.BAD_ARGUMENT, "The word for null cannot hold the separator, a quote or a line end."
            )
        if file.replace == "partitions" and not file.partition_by:
            raise EtlanticError(Code.BAD_ARGUMENT, 'The file option `replace="partitions"` needs `partition_by`.')
        style = CsvStyle(separator, file.header, file.escape, file.null, spreadsheet_safe=file.spreadsheet_safe)
        suffix = "." + {"ipc": "arrow"}.get(kind, kind) + (".gz" if compression == "gzip" and kind != "parquet" else "")
        encoding = Encoding("csv" if delimited else kind, compression, style)
        if kind == "xlsx":
            from etlantic.io.files.writing.workbook import sheet_to_write

            encoding = attrs.evolve(encoding, sheet=sheet_to_write(file))
        return cls(file, encoding, is_folder, mode, suffix)

    def check(self, schema: Schema) -> None:
        names, keys = schema.names, self.file.partition_by
        if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
            called = "alike" if may_be_data(repeated[0]) else repr(repeated[0])
            raise EtlanticError(Code.DUPLICATE_COLUMN, f"A file cannot have two columns named {called}. Rename one.")
        for field in schema:
            if any(part.kind in ("months", "calendar", "variant") for part in field.type.parts()):
                raise EtlanticError(
                    Code.WRONG_TYPE, f"A file cannot hold a column of type {field.type}. Cast it to a string."
                )
        for key in keys:
            if key not in names:
                raise EtlanticError(
                    Code.UNKNOWN_COLUMN, f"There is no column {key!r} to partition by. {suggest(key, names)}"
                )
            if (
                schema[key].type.kind not in _PARTITION_KINDS
                or schema[key].states
                or state_column(key) in names
                or keys.count(key) > 1
            ):
                raise EtlanticError(
                    Code.WRONG_TYPE, f"Column {key!r} cannot name folders. Partition once by a plain column."
                )
        if len(keys) == len(names):
            raise EtlanticError(Code.BAD_ARGUMENT, "An output needs a column besides those that it is partitioned by.")
        if self.file.path == "-" and self.is_folder:
            raise EtlanticError(Code.BAD_ARGUMENT, "Standard output takes one file, so it cannot be partitioned.")
