"""The versions of the Delta table at a location."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from pyarrow.fs import FileSelector

from etlantic import functions as F
from etlantic.errors import Code
from etlantic.facade.frame import Frame
from etlantic.io.files.options import File
from etlantic.pyspark.delta_lake.errors import not_a_table, refused
from etlantic.stores.delta.drafts import Draft
from etlantic.stores.delta.lake import LOG, Lake

# `deltalake` calls every commit a write, so what it did is kept under this name.
OPERATION = "etlantic_operation"
_HISTORY = """version bigint, timestamp timestamp, userId string, userName string, operation string,
    operationParameters map<string,string>, readVersion bigint, isolationLevel string, isBlindAppend boolean,
    operationMetrics map<string,string>, userMetadata string, engineInfo string"""


def found_at(location: str, version: int | None = None) -> Draft | None:
    with (lake := Lake(File(location))).coded():
        return draft if (draft := Draft(lake, "", version=version)).table else None


def table_at(location: str, version: int | None = None) -> Draft:
    if draft := found_at(location, version):
        return draft
    with (lake := Lake(File(location))).coded():
        if lake.has():
            raise not_a_table(location)
    raise refused("PATH_NOT_FOUND", f"Path does not exist: {location}. Check it.", Code.BAD_FILE)


def commit_times(location: str) -> dict[int, int]:
    """In milliseconds, by version. As in Delta, they are those of the log's files, made to increase."""
    with (lake := Lake(File(location))).coded():
        entries = lake.system.get_file_info(FileSelector(lake.path(LOG), allow_not_found=True))
    found = {int(e.base_name[:20]): e.mtime_ns // 10**6 for e in entries if re.fullmatch(r"\d{20}\.json", e.base_name)}
    times = accumulate((found[version] for version in sorted(found)), lambda last, own: max(last + 1, own))
    return dict(zip(sorted(found), times, strict=True))


def version_asked(spark: Any, location: str, options: Mapping[str, str]) -> int | None:
    """By `versionAsOf` or `timestampAsOf`."""
    number, moment = options.get("versionasof"), options.get("timestampasof")
    if number is None and moment is None:
        return None
    if number is not None and moment is not None:
        message = "Please either provide 'timestampAsOf' or 'versionAsOf' for time travel."
        raise refused("DELTA_ONEOF_IN_TIMETRAVEL", message)
    table_at(location)
    times = commit_times(location)
    if number is None:
        return _version_at(spark, times, str(moment))
    if not re.fullmatch(r"\d{1,18}", number) or int(number) not in times:
        message = f"Cannot time travel Delta table to version {number[:20]}."
        raise refused("DELTA_VERSION_NOT_FOUND", f"{message} Available versions: [{min(times)}, {max(times)}].")
    return int(number)


def _version_at(spark: Any, times: Mapping[int, int], moment: str) -> int:
    (asked,) = spark.range(1).select(F.unix_millis(F.lit(moment).try_cast("timestamp"))).first()
    if asked is None:
        raise refused("DELTA_TIMESTAMP_INVALID", "The provided timestamp cannot be converted to a valid timestamp.")
    if asked > max(times.values()):
        message = "The provided timestamp is after the latest version available to this table. Use an earlier one."
        raise refused("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", message)
    if asked < min(times.values()):
        message = "The provided timestamp is before the earliest version available to this table. Use a later one."
        raise refused("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", message)
    return max(version for version, time in times.items() if time <= asked)


def history(spark: Any, location: str, limit: int | None) -> Frame:
    lake, rows = table_at(location).lake, []
    for version, time in sorted(commit_times(location).items(), reverse=True)[:limit]:
        with lake.coded(), lake.system.open_input_stream(lake.path(LOG, f"{version:020}.json")) as stream:
            actions = map(json.loads, filter(None, stream.read().splitlines()))
            said: dict[str, Any] = next((action["commitInfo"] for action in actions if "commitInfo" in action), {})
        said |= said.get(OPERATION, {})
        at = dt.datetime.fromtimestamp(0, dt.UTC) + dt.timedelta(milliseconds=time)
        maps = {name: _as_texts(said.get(name) or {}) for name in ("operationParameters", "operationMetrics")}
        said |= {"version": version, "timestamp": at, **maps}
        rows.append([said.get(name) for name in re.findall(r"(\w+) \w", _HISTORY)])
    return spark.createDataFrame(rows, _HISTORY)  # type: ignore[no-any-return]


def _as_texts(values: Mapping[str, object]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
