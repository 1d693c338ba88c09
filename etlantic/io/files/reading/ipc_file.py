"""An Arrow IPC file or stream."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from etlantic.io.files.reading.stored_file import BATCH_ROWS, StoredFile
from etlantic.io.files.reading.traits import type_traits
from etlantic.scratch.paths import scratch_path


class IpcFile(StoredFile):
    def __init__(self, path: str) -> None:
        self.path = _as_ipc(path)
        with pa.OSFile(self.path) as source:
            self._is_stream = source.read(6) != b"ARROW1"
            self.schema = self._reader(source).schema

    def _reader(self, source: pa.NativeFile, positions: Sequence[int] = ()) -> pa.RecordBatchReader:
        source.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=list(positions))
        return (pa.ipc.open_stream if self._is_stream else pa.ipc.open_file)(source, options=options)

    def is_laid_out_like(self, other: IpcFile) -> bool:
        return bool(self.schema == other.schema)

    def column_traits(self, position: int) -> set[str]:
        return set(type_traits(self.schema.field(position)))

    def file_traits(self, positions: Sequence[int]) -> Callable[[IpcFile], set[str]]:
        views = [at for at in positions if self.column_traits(at) & {"string_view", "binary_view"}]
        return lambda file: file._own_traits(views)

    def _own_traits(self, views: Sequence[int]) -> set[str]:
        if self._is_stream:
            return {"stream"}
        return {"compressed views"} if views and self._is_compressed(views[0]) else set()

    def _is_compressed(self, position: int) -> bool:
        """Arrow does not say, but only what it had to unpack lies outside the read-only mapping."""
        with pa.memory_map(self.path) as source:
            reader = self._reader(source, [position])
            batches = map(reader.get_batch, range(reader.num_record_batches))
            first: Any = next(filter(len, batches), ())
            return any(buffer.is_mutable for column in first for buffer in column.buffers() if buffer)

    def rows(self) -> int:
        return sum(map(len, self.batches(())))

    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(self.path) as source:
            # To Arrow, no fields means all of them.
            reader = self._reader(source, positions or range(len(self.schema))[:1])
            for batch in reader if self._is_stream else map(reader.get_batch, range(reader.num_record_batches)):
                _check_layout(batch)
                for start in range(0, len(batch), BATCH_ROWS):
                    yield batch.slice(start, BATCH_ROWS).select(range(len(positions)))


def _as_ipc(path: str) -> str:
    """The first version of Feather, which R's `feather` package writes, is another format under the same name."""
    with pa.OSFile(path) as source:
        if source.read(4) != b"FEA1":
            return path
    from pyarrow import feather

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        table = feather.read_table(path)
    with pa.ipc.new_file(copy := scratch_path(), table.schema) as writer:
        writer.write_table(table)
    return copy


def _check_layout(batch: pa.RecordBatch) -> None:
    """Arrow's reader trusts a file's lengths and offsets, and its kernels would follow damaged ones out of bounds."""
    batch.validate()
    for column in batch.columns:
        if pa.types.is_string(column.type) or pa.types.is_binary(column.type):
            column.view(pa.binary()).validate(full=True)
