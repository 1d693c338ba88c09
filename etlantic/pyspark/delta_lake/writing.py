"""`write.format("delta")`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from etlantic import functions as F
from etlantic.errors import Code
from etlantic.facade.column import Column
from etlantic.facade.file_writing import is_dynamic
from etlantic.facade.frame import Frame
from etlantic.facade.spark_options import is_ignored
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark.delta_lake import schemas
from etlantic.pyspark.delta_lake.edits import Edit, editing, frame_of, merges_schemas, require_properties, setting
from etlantic.pyspark.delta_lake.errors import refused, unsupported

_UNHONOURED = ("replaceon", "replaceusing", "partitionby", "__partition_columns")


@attrs.frozen
class DeltaWrite:
    spark: Any
    rows: Frame
    mode: str
    keys: Sequence[str] = ()
    # By their names in lower case.
    options: Mapping[str, str] = attrs.field(factory=dict)
    # For an overwrite that has no `replaceWhere`: which rows go, if not all.
    replaced: Column | None = None
    operation: str = "WRITE"

    def to(self, location: str) -> None:
        self._check_options()
        with editing(self.spark, location) as edit:
            if (table := edit.draft.table) and self.mode == "error":
                message = f"Cannot write to already existent path {location} without setting OVERWRITE = 'true'."
                raise refused("DELTA_PATH_EXISTS", message, Code.BAD_FILE)
            if table and (self.mode == "ignore" or self._is_repeated(table)):
                return
            edit.draft.require_plain()
            self._define(edit)
            new = edit.add(self.rows)
            if self.mode == "overwrite":
                self._remove(edit, new)
            parameters = {"mode": self.mode.title().replace("Error", "ErrorIfExists")}
            parameters["partitionBy"] = json.dumps(list(self.keys), separators=(",", ":"))
            parameters |= {"predicate": self.options["replacewhere"]} if "replacewhere" in self.options else {}
            metrics = {"numFiles": len(new), "numOutputRows": edit.draft.count(new)}
            edit.commit(self.operation, parameters, metrics, self.options)

    def _flag(self, name: str, *, default: bool = False) -> bool:
        if (text := self.options.get(name.lower(), str(default)).lower()) not in ("true", "false"):
            raise refused("DELTA_ILLEGAL_OPTION", f"Invalid value for option '{name}', must be 'true' or 'false'.")
        return text == "true"

    def _check_options(self) -> None:
        options = self.options
        require_properties(options)
        if not self._flag("dataChange", default=True):
            raise unsupported("dataChange=false")
        if odd := [name for name in options if name in _UNHONOURED or not is_ignored(name, "parquet")]:
            raise unsupported(f"the option {odd[0][:80]!r}")
        if ("txnappid" in options) != bool(re.fullmatch(r"\d{1,18}", options.get("txnversion", ""))):
            message = "Both txnVersion, a number, and txnAppId must be specified for idempotent data frame writes."
            raise refused("DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS", message)
        if "replacewhere" in options and is_dynamic(options, {}):
            message = "A 'replaceWhere' expression and 'partitionOverwriteMode'='dynamic' cannot both be set."
            raise refused("DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE", message)

    def _is_repeated(self, table: Any) -> bool:
        last = table.transaction_version(self.options["txnappid"]) if "txnappid" in self.options else None
        return last is not None and last >= int(self.options["txnversion"])

    def _define(self, edit: Edit) -> None:
        draft, given = edit.draft, Schema(Field(field.name, field.type) for field in self.rows._relation.schema)
        described = self.rows._struct_type().toNullable()
        is_replaced = self.mode == "overwrite" and self._flag("overwriteSchema") and "replacewhere" not in self.options
        if is_replaced and draft.table and self.keys and is_dynamic(self.options, self.spark.conf):
            message = "'overwriteSchema' cannot be used in dynamic partition overwrite mode."
            raise refused("DELTA_OVERWRITE_SCHEMA_WITH_DYNAMIC_PARTITION_OVERWRITE", message)
        if draft.schema is None or is_replaced:
            schemas.require_names(given)
            edit.define(given, described, self.keys, anew=True)
            return
        # A table that another tool made may have names that Delta would not give.
        schemas.require_names(
            Schema(f for f in given if len(draft.schema.positions(f.name)) != len(given.positions(f.name)))
        )
        wanted = schemas.merged(draft.schema, given)
        if wanted != draft.schema and not self._flag("mergeSchema", default=merges_schemas(self.spark)):
            raise schemas.mismatch(draft.schema, wanted)
        if self.keys and schemas.partition_columns(wanted, self.keys) != draft.keys:
            raise refused(
                "DELTA_METADATA_MISMATCH",
                f"Partition columns do not match the partition columns of the table, which are {list(draft.keys)}. "
                "Give those, or overwrite with overwriteSchema.",
            )
        edit.define(wanted, described, draft.keys, anew=False)

    def _remove(self, edit: Edit, new: Sequence[str]) -> None:
        draft, spark, text = edit.draft, self.spark, self.options.get("replacewhere")
        gone = [path for path in edit.old_files if path in draft.files]
        if (condition := self.replaced if text is None else F.expr(text)) is not None:
            is_other = ~condition.eqNullSafe(True)
            is_checked = str(setting(spark, "replaceWhere.constraintCheck.enabled")).lower() != "false"
            if is_checked and not frame_of(spark, draft, new).filter(is_other).isEmpty():
                message = "Written data does not conform to the replaceWhere condition. Filter the rows by it."
                raise refused("DELTA_REPLACE_WHERE_MISMATCH", message)
            if (whole := edit.files_where(condition)) is not None:
                gone = whole
            elif (old := frame_of(spark, draft, gone)).filter(condition).isEmpty():
                gone = []
            else:
                edit.add(old.filter(is_other))
        elif draft.keys and is_dynamic(self.options, spark.conf):
            written = {tuple(draft.files[path].partition.values()) for path in new}
            gone = [path for path in gone if tuple(draft.files[path].partition.values()) in written]
        draft.remove(gone)
