"""The formats of output files, and the writers of Arrow's and of text."""

from __future__ import annotations

import contextlib
import gzip
from functools import partial
from itertools import starmap
from pathlib import Path

import attrs
import pyarrow as pa

from etlantic.io.files import orc
from etlantic.io.files.text.blocks import whole
from etlantic.io.files.writing import render
from etlantic.io.files.writing.csv_style import CsvStyle
from etlantic.io.files.writing.file_writer import FileWriter
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import folded, state_positions
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_field
from etlantic.types.values import Misfit

_ROW_GROUP_BYTES = 32 << 20


@attrs.frozen
class Encoding:
    """All that decides the bytes of a file."""

    format: str  # parquet, ipc, orc, csv, text, jsonl, json or xlsx
    compression: str | None = None
    csv: CsvStyle = attrs.field(factory=CsvStyle)
    # Spark leaves a null out of a JSON object.
    omits_nulls: bool = False
    # Entries for a Parquet file's own metadata.
    footer: tuple[tuple[str, str], ...] = ()
    line_end: str = "\n"
    charset: str = "utf-8"
    # The most rows in one file of a folder, or 0 for any number.
    max_rows: int = 0
    sheet: str = ""

    def open(self, path: Path, schema: Schema, arrow: pa.Schema) -> FileWriter:
        if self.format in ("parquet", "ipc"):
            return _Columnar(path, self, arrow)
        if self.format == "xlsx":
            from etlantic.io.files.writing.workbook import WorkbookWriter

            return WorkbookWriter(path, self.sheet, schema)
        return _Orc(path, self, arrow) if self.format == "orc" else _Text(path, self, schema)

    def stored_types(self, stored: pa.NativeFile) -> dict[str, t.DataType]:
        """The types that a file of this format declares, as far as they can be read. Text declares none."""
        import pyarrow.parquet as pq

        found = {}
        if self.format in ("parquet", "ipc"):
            with contextlib.suppress(pa.ArrowException, OSError):
                for field in pq.read_schema(stored) if self.format == "parquet" else pa.ipc.open_file(stored).schema:
                    with contextlib.suppress(Misfit):
                        found[field.name] = from_arrow_field(field)
        return found

    def has_rows(self, stored: bytes) -> bool:
        """Whether a small file that was written like this has any. One that cannot be read may."""
        import pyarrow.parquet as pq

        if self.format == "xlsx":
            return True
        try:
            if self.format == "parquet":
                return bool(pq.read_metadata(pa.BufferReader(stored)).num_rows)
            if self.format == "ipc":
                return bool(pa.ipc.open_file(stored).read_all().num_rows)
            if self.format == "orc":
                return bool(orc.opened(pa.BufferReader(stored)).nrows)
            text = gzip.decompress(stored) if self.compression == "gzip" else stored
        except (pa.ArrowException, OSError, EOFError):
            return True
        return text.count(self.line_end.encode(self.charset)) > (
            self.format == "json" or (self.format == "csv" and self.csv.header)
        )


class _Columnar(FileWriter):
    def __init__(self, path: Path, encoding: Encoding, schema: pa.Schema) -> None:
        import pyarrow.parquet as pq

        self._held: list[pa.Table] = []
        self._size = 0
        self._sink = pa.OSFile(str(path), "wb")
        if encoding.format == "parquet":
            self._writer = pq.ParquetWriter(self._sink, schema, compression=encoding.compression or "snappy")
            if encoding.footer:
                self._writer.add_key_value_metadata(dict(encoding.footer))
        else:
            options = pa.ipc.IpcWriteOptions(compression="zstd" if encoding.compression == "zstd" else None)
            self._writer = pa.ipc.new_file(self._sink, schema, options=options)

    def add(self, encoded: pa.Table) -> None:
        self._held.append(encoded)
        self._size += encoded.nbytes
        if self._size > _ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        held, self._held, self._size = self._held, [], 0
        if held:
            self._writer.write_table(pa.concat_tables(held))

    def close(self) -> None:
        with self._sink, self._writer:
            self.flush()


class _Orc(FileWriter):
    def __init__(self, path: Path, encoding: Encoding, schema: pa.Schema) -> None:
        self._writer = orc.writer(str(path), encoding.compression)
        # The first rows fix the file's columns, and there may be none.
        self._writer.write(schema.empty_table())

    def add(self, encoded: pa.Table) -> None:
        self._writer.write(orc.checked(encoded))

    def close(self) -> None:
        self._writer.close()


class _Text(FileWriter):
    def __init__(self, path: Path, encoding: Encoding, schema: Schema) -> None:
        self._encoding, self._schema, self._is_empty = encoding, folded(schema), True
        self._states = state_positions(schema)
        self._sink = pa.OSFile(str(path), "wb")
        if encoding.format == "json":
            self._write(b"[")
        elif encoding.format == "csv" and encoding.csv.header:
            self._write(self._lines(encoding.csv.header_line(self._schema.names)))
        else:
            self._write(b"")

    def _packed(self, data: bytes | pa.Buffer) -> bytes | pa.Buffer:
        # Gzip members can be packed apart, and read as one stream.
        return pa.Codec("gzip", 4).compress(data) if self._encoding.compression == "gzip" else data

    def _lines(self, lines: pa.Array, *, have_ends: bool = False) -> bytes | pa.Buffer:
        data, charset = render.as_bytes(lines, "" if have_ends else self._encoding.line_end), self._encoding.charset
        # As in Java, a letter that the encoding lacks becomes `?`.
        return data if charset == "utf-8" else data.to_pybytes().decode().encode(charset, "replace")

    def _write(self, data: bytes | pa.Buffer) -> None:
        self._sink.write(self._packed(data))

    def encode(self, rows: pa.Table) -> bytes | pa.Buffer:
        if self._encoding.format == "text":
            return self._packed(self._lines(rows[0].combine_chunks().fill_null("")))
        positions = [at for at in range(rows.num_columns) if at not in self._states.values()]
        columns = [
            (whole(rows[at]), field, self._tags(rows, at)) for at, field in zip(positions, self._schema, strict=True)
        ]
        end = self._encoding.line_end
        if self._encoding.format == "csv":
            lines = self._encoding.csv.lines(list(starmap(self._cells, columns)), self._schema, end)
            return self._packed(self._lines(lines, have_ends=True))
        objects = partial(render.json_objects, self._schema.names, list(starmap(self._member, columns)), len(rows))
        if self._encoding.format == "jsonl":
            return self._packed(self._lines(objects(after=end), have_ends=True))
        return self._packed(render.as_bytes(objects(before=",\n"))[1:])

    def _tags(self, rows: pa.Table, at: int) -> pa.Array | None:
        return whole(rows[self._states[at]]) if at in self._states else None

    def _cells(self, values: pa.Array, field: Field, tags: pa.Array | None) -> pa.Array:
        texts = self._encoding.csv.guarded(values) if field.type is t.String else render.as_text(values, field.type)
        return texts if tags is None else render.with_tokens(texts, tags, omit_missing=False)

    def _member(self, values: pa.Array, field: Field, tags: pa.Array | None) -> list[pa.Array | str]:
        omits = self._encoding.omits_nulls and values.null_count
        if tags is None and not omits:
            return render.json_pieces(values, field.type)
        texts = render.as_json(values, field.type)
        texts = render.where_present(values, texts) if omits else texts
        return [texts if tags is None else render.with_tokens(texts, tags, omit_missing=True)]

    def add(self, encoded: bytes | pa.Buffer) -> None:
        if self._encoding.format == "json" and not self._is_empty:
            self._write(b",")
        self._sink.write(encoded)
        self._is_empty = False

    def close(self) -> None:
        with self._sink:
            if self._encoding.format == "json":
                self._write(b"]\n" if self._is_empty else b"\n]\n")
