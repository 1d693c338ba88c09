"""One commit to the Delta table at a location. It needs no journal, so nothing is kept outside the table's folder."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import attrs
import pyarrow as pa

from etlantic import functions as F
from etlantic.errors import Code, EtlanticError
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.io.files.options import File
from etlantic.io.session import Dataset
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark.delta_lake import schemas
from etlantic.pyspark.delta_lake.errors import unsupported
from etlantic.pyspark.delta_lake.log import OPERATION
from etlantic.stores.delta import in_engine
from etlantic.stores.delta.drafts import Draft, needs_its_writer
from etlantic.stores.delta.lake import Lake, held_columns
from etlantic.stores.delta.parts import file_prefix
from etlantic.stores.engine_tables import renamed
from etlantic.types import model as t
from etlantic.types.spark import StructField

_SETTINGS = "spark.databricks.delta."
_FILE_NUMBER = "etlantic file number"


def setting(spark: Any, name: str, default: str | None = None) -> str | None:
    return spark.conf.get(_SETTINGS + name, default)  # type: ignore[no-any-return]


def merges_schemas(spark: Any) -> bool:
    return str(setting(spark, "schema.autoMerge.enabled")).lower() == "true"


def require_properties(properties: Mapping[str, str]) -> None:
    for name, value in properties.items():
        if needs_its_writer(name, value):
            raise unsupported(f"the property {name[:80]!r}")


def frame_of(spark: Any, draft: Draft, files: Iterable[str] | None = None) -> Frame:
    with draft.lake.coded():
        rows = in_engine.scan(draft, spark._session, chosen := list(draft.files if files is None else files))
    start = draft.lake.uri if draft.lake.is_remote else f"file://{draft.lake.uri}"
    return spark._frame(Dataset(spark._session, rows), tuple(f"{start}/{path}" for path in chosen))  # type: ignore[no-any-return]


class Edit:
    def __init__(self, spark: Any, draft: Draft) -> None:
        self._spark, self.draft, self.is_committed = spark, draft, False
        self.old_files = list(draft.files)

    def define(self, columns: Schema, described: Iterable[StructField], keys: Sequence[str], *, anew: bool) -> None:
        """`described` says which new columns may be null, and gives their metadata."""
        draft = self.draft
        if anew:
            draft.remove(self.old_files)
            draft.declared = {}
        if draft.table is None:
            defaults = self._spark.conf._chosen.items()
            require_properties({k.replace(f"{_SETTINGS}properties.defaults", "delta"): v for k, v in defaults})
        draft.schema = held_columns(Schema(Field(field.name, field.type) for field in columns))
        for field in described:
            draft.declared.setdefault(field.name, {"nullable": field.nullable, "metadata": dict(field.metadata)})
        draft.keys = schemas.partition_columns(draft.schema, keys)
        draft.writer()

    def add(self, rows: Frame) -> list[str]:
        """Columns match by name. Gives the new files."""
        assert self.draft.schema is not None
        names, keys = {name.lower(): name for name in self.draft.schema.names}, self.draft.keys
        # As in Spark, a partition's empty text is null.
        texts = [f.name for f in rows._relation.schema if f.type is t.String and names[f.name.lower()] in keys]
        if texts:
            rows = rows.withColumns({name: F.nullif(rows[t.quote_name(name)], F.lit("")) for name in texts})
        dataset = rows._dataset()
        with dataset.running() as table, self.draft.lake.coded():
            return in_engine.write(
                self.draft, renamed(table, [names[n.lower()] for n in rows.columns]), dataset.session
            )

    def files_where(self, condition: Column) -> list[str] | None:
        """The old files whose rows all meet it, or None if it reads more than the partition columns."""
        values = self.draft.partition_values(self.old_files)
        files = self._spark._frame(pa.table({**values, _FILE_NUMBER: pa.arange(0, len(self.old_files))}))
        try:
            chosen = files.filter(condition)
        except EtlanticError as error:
            if error.code != Code.UNKNOWN_COLUMN:
                raise
            return None
        return [self.old_files[row[-1]] for row in chosen.collect()]

    def commit(
        self,
        operation: str,
        parameters: Mapping[str, object],
        metrics: Mapping[str, int],
        options: Mapping[str, str] | None = None,
    ) -> None:
        """Only a plain append goes ahead after another commit."""
        draft, options = self.draft, options or {}
        if not draft.is_changed:
            return
        in_engine.widen(draft, self._spark._session)
        change = draft.change()
        if change.removed and draft.files.keys().isdisjoint(self.old_files):
            change = attrs.evolve(change, overwrites=True)
        is_blind = parameters.get("mode") == "Append" and not change.overwrites
        said: dict[str, Any] = {"operation": operation, "operationParameters": parameters, "operationMetrics": metrics}
        said |= {"isBlindAppend": is_blind, "readVersion": change.version}
        remark = options.get("usermetadata", setting(self._spark, "commitInfo.userMetadata"))
        notes = {OPERATION: said} | ({} if remark is None else {"userMetadata": remark})
        marks = {options["txnappid"]: int(options["txnversion"])} if "txnappid" in options else {}
        # A commit that seems to fail may have been made.
        self.is_committed = True
        change.commit_alone(draft.lake, draft.table, notes, marks, is_blind=is_blind)


@contextmanager
def editing(spark: Any, location: str) -> Iterator[Edit]:
    run = uuid.uuid4().hex
    with (lake := Lake(File(location))).coded():
        edit, is_new = Edit(spark, Draft(lake, "", run)), not lake.has()
        try:
            yield edit
        except BaseException:
            if not edit.is_committed:
                with suppress(OSError):
                    lake.remove_named("", file_prefix(run))
                    for folder, _, _ in os.walk(lake.uri, topdown=False) if is_new else ():
                        os.rmdir(folder)
            raise
