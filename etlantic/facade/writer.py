"""`frame.write`, with PySpark's interface."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Self

from etlantic.builders.calls import flattened
from etlantic.errors import Code, EtlanticError
from etlantic.facade.file_writing import FileWrite, is_dynamic
from etlantic.facade.io_options import HasOptions, format_named, in_order_of
from etlantic.facade.lacking import Lacks
from etlantic.facade.origins import checked, step
from etlantic.facade.spark_options import writing
from etlantic.io.files.options import format_of

Path = str | os.PathLike[str]
Names = str | Sequence[str]

_MODES = {
    **{mode: mode for mode in ("overwrite", "append", "ignore", "error")},
    **dict.fromkeys(("errorifexists", "default"), "error"),
}


class DataFrameWriter(Lacks, HasOptions):
    """A `pyspark` frame writes a folder, with Spark's defaults. A portable one writes what `et.write` would."""

    def __init__(self, frame: Any) -> None:
        super().__init__((spark := _session_of(frame)) and spark.conf)
        self._frame = frame
        self._mode, self._is_format_chosen = "error", False
        self._keys: list[str] = []
        self._bucket_count, self._bucket_keys, self._sort_keys = 0, list[str](), list[str]()

    def format(self, source: str) -> Self:
        self._is_format_chosen = True
        return super().format(source)

    @checked
    def mode(self, saveMode: str | None) -> Self:
        """What to do if the path exists: `error` (the default), `overwrite`, `append` or `ignore`."""
        if saveMode is not None and saveMode.lower() not in _MODES:
            raise EtlanticError(Code.BAD_ARGUMENT, f"The modes are {', '.join(_MODES)}.")
        self._mode = _MODES[(saveMode or self._mode).lower()]
        return self

    def partitionBy(self, *cols: Names) -> Self:
        """The columns that become `key=value` folders."""
        self._keys = _names(cols)
        return self

    def bucketBy(self, numBuckets: int, col: Names, *cols: str) -> Self:
        """Records buckets in the definition of the table that `saveAsTable` makes."""
        if type(numBuckets) is not int or numBuckets < 1:
            raise EtlanticError(Code.BAD_ARGUMENT, "The number of buckets is an int of 1 or more.")
        self._bucket_count, self._bucket_keys = numBuckets, _names([col, *cols])
        return self

    def sortBy(self, col: Names, *cols: str) -> Self:
        """The order of the rows in a table that has buckets."""
        self._sort_keys = _names([col, *cols])
        return self

    def parquet(self, path: Path, mode: str | None = None, partitionBy: Names | None = None, **options: object) -> None:
        """Writes the rows as Parquet."""
        self.save(path, "parquet", mode, partitionBy, **options)

    def orc(self, path: Path, mode: str | None = None, partitionBy: Names | None = None, **options: object) -> None:
        """Writes the rows as ORC."""
        self.save(path, "orc", mode, partitionBy, **options)

    def csv(self, path: Path, mode: str | None = None, *args: object, **options: Any) -> None:
        """Writes the rows as CSV."""
        self.options(**in_order_of("compression sep quote escape header", args)).save(path, "csv", mode, **options)

    def json(self, path: Path, mode: str | None = None, compression: str | None = None, **options: Any) -> None:
        """JSON Lines, as in Spark."""
        self.save(path, "json", mode, compression=compression, **options)

    def text(self, path: Path, compression: str | None = None, lineSep: str | None = None) -> None:
        """Writes one column of strings, a line for each."""
        self.save(path, "text", compression=compression, lineSep=lineSep)

    @step
    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: object,
    ) -> None:
        """Makes a table of the frame's `SparkSession`, or adds to one. Columns match by name."""
        self.format(format or self._format).mode(mode).partitionBy(partitionBy or self._keys).options(**options)
        tables_of(self._frame).save(self, name)

    @step
    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Adds the rows to a table of the frame's `SparkSession`, or replaces its rows. Columns match by position."""
        if self._keys or self._bucket_count:
            raise EtlanticError(Code.BAD_ARGUMENT, "`insertInto` takes no partitionBy or bucketBy. Leave them out.")
        if overwrite is not None:
            self.mode("overwrite" if overwrite else "append")
        tables_of(self._frame).insert(self, tableName)

    @step
    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: object,
    ) -> None:
        """Writes the rows. With no format chosen, a portable frame goes by the extension; the default is Parquet."""
        self.mode(mode).partitionBy(partitionBy or self._keys).options(**options)
        if self._bucket_count or self._sort_keys:
            raise EtlanticError(Code.BAD_ARGUMENT, "Only a table has buckets. Use saveAsTable, or leave them out.")
        if (format or self._format) == "noop":
            for _ in self._frame._dataset().pieces():
                pass
            return
        if (path is None) == ("path" not in self._options):
            raise EtlanticError(Code.BAD_ARGUMENT, "Give the path once: as an argument, or as the option 'path'.")
        path, as_spark = self._options["path"] if path is None else path, self._frame._dialect.is_spark
        if format_named(format or self._format) == "delta":
            tables_of(self._frame).save_delta(self, path)
            return
        named = None if as_spark or self._is_format_chosen else format_of(os.fspath(path))
        if not format and named == "tsv":
            self._options.setdefault("sep", "\t")
        self.format(format or {"tsv": "csv", "jsonl": "json", "ipc": "arrow"}.get(named or "", named) or self._format)
        self._files().to(path, self._mode, self._keys, is_dynamic=is_dynamic(self._options, self._conf))

    def _files(self) -> FileWrite:
        frame, as_spark = self._frame, self._frame._dialect.is_spark
        settings = self._settings(writing(as_spark), as_spark=as_spark)
        if spark := _session_of(frame):
            spark._check_files(f"write {self._format}", frame, settings)
        return FileWrite(frame._relation, frame._dialect, frame._dataset, self._format, settings)


def _session_of(frame: Any) -> Any:
    datasets = frame._datasets.by_port().values() if frame._datasets else ()
    return next(filter(None, (dataset.session.owner for dataset in datasets)), None)


def tables_of(frame: Any) -> Any:
    """What writes to the tables of the frame's session."""
    if (spark := _session_of(frame)) is None:
        raise EtlanticError(Code.BAD_INPUT, "Only a SparkSession has tables. Make the frame with one.")
    return spark._table_writer()


def _names(cols: Sequence[Names]) -> list[str]:
    if not all(isinstance(name, str) for name in flattened(cols)):
        raise EtlanticError(Code.BAD_ARGUMENT, "Partitions and buckets take the names of columns.")
    return list(flattened(cols))
