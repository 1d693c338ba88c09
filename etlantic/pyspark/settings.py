"""Spark's settings. Those that only tune a cluster have no effect; those that change results are refused."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from typing import Any, Self

from etlantic.errors import Code, EtlanticError
from etlantic.facade.lacking import Lacks
from etlantic.types.model import check_zone

ZONE = "spark.sql.session.timeZone"

# Spark 4's defaults, which are the one meaning that ETLantic has.
_FIXED = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.crossJoin.enabled": "true",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
}
_TUNING = tuple(
    f"spark.sql.{prefix}"
    for prefix in (
        *("adaptive.", "autoBroadcastJoinThreshold", "broadcastTimeout", "catalogImplementation", "cbo.", "codegen."),
        *("debug.", "execution.arrow.", "files.max", "files.min", "files.open", "inMemoryColumnarStorage.", "join."),
        *("optimizer.", "repl.", "shuffle.", "streaming.", "ui.", "warehouse.dir"),
    )
)


def checked_setting(key: str, value: object) -> str:
    """`value` as Spark stores it, unless it would change what a query means."""
    spelled = str(value).lower() if isinstance(value, bool) else str(value)
    if key == ZONE:
        return check_zone(spelled)
    if (
        not key.startswith("spark.sql.")
        or key.startswith(_TUNING)
        or spelled.lower() == _FIXED.get(key, "").lower() != ""
    ):
        return spelled
    advice = f"Leave it at {_FIXED[key]!r}" if key in _FIXED else "Leave it out"
    if key == "spark.sql.ansi.enabled":
        advice += ", and use `try_cast`, `F.try_divide` and `F.get` where you want null for a failure"
    raise EtlanticError(
        Code.UNSUPPORTED_NAME, f"The setting {key!r} is not supported: results follow Spark 4's defaults. {advice}."
    )


class SparkConf(Lacks):
    """Settings for `SparkSession.builder.config(conf=...)`."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._values: dict[str, str] = {}

    def set(self, key: str, value: object) -> Self:
        self._values[key] = checked_setting(key, value)
        return self

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> Self:
        for key, value in pairs:
            self.set(key, value)
        return self

    def setAppName(self, value: str) -> Self:
        return self.set("spark.app.name", value)

    def setMaster(self, value: str) -> Self:
        return self.set("spark.master", value)

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        return self._values.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._values.items())


class RuntimeConfig(Lacks):
    """`spark.conf`."""

    def __init__(self, zone: str, on_zone: Callable[[str], None]) -> None:
        self._defaults = {**_FIXED, ZONE: zone, "spark.sql.shuffle.partitions": "200"}
        self._values, self._on_zone = dict(self._defaults), on_zone

    def set(self, key: str, value: object) -> None:
        self._values[key] = checked_setting(key, value)
        self._on_zone(self._values[ZONE])

    def unset(self, key: str) -> None:
        self._values.pop(key, None)
        if key in self._defaults:
            self.set(key, self._defaults[key])

    def get(self, key: str, default: Any = ...) -> Any:
        if key not in self._values and default is ...:
            raise EtlanticError(Code.BAD_ARGUMENT, f"The setting {key!r} has no value. Set it, or pass a default.")
        return self._values.get(key, default)

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._values)


class StorageLevel(enum.Enum):
    """What `persist` takes. Where a frame is kept never changes a result."""

    NONE = enum.auto()
    DISK_ONLY = enum.auto()
    DISK_ONLY_2 = enum.auto()
    DISK_ONLY_3 = enum.auto()
    MEMORY_ONLY = enum.auto()
    MEMORY_ONLY_2 = enum.auto()
    MEMORY_AND_DISK = enum.auto()
    MEMORY_AND_DISK_2 = enum.auto()
    MEMORY_AND_DISK_DESER = enum.auto()
    OFF_HEAP = enum.auto()
