"""The settings that could change what is read from files or written to them, and are not honoured."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from etlantic.facade.frame import Frame
from etlantic.pyspark import legacy_times
from etlantic.pyspark.effects import refusal
from etlantic.types import model as t

_DEFAULT_FILE_SYSTEM = "spark.hadoop.fs.defaultFS"
# From these days on, the two calendars agree. Instants also need their zone to have today's kind of offset.
_FIRST_SAFE_DAY, _FIRST_SAFE_MICROSECOND = -141_427, -2_208_988_800_000_000


def _has(test: Callable[[t.DataType], bool]) -> Callable[[Frame], bool]:
    return lambda frame: any(test(part) for field in frame._relation.schema for part in field.type.parts())


def _is_time(kind: t.DataType) -> bool:
    return kind is t.Date or isinstance(kind, t.Datetime)


def _has_ancient(kinds: tuple[t.DataType, ...]) -> Callable[[Frame], bool]:
    """The test runs the frame, if it has columns of these types."""

    def test(frame: Frame) -> bool:
        from etlantic.io.conversion import leaf_values

        schema = frame._relation.schema
        if not (columns := [frame[at] for at, field in enumerate(schema) if set(kinds) & set(field.type.parts())]):
            return False
        with closing(frame.select(columns)._dataset().pieces()) as pieces:
            chunks = (chunk for piece in pieces for column in piece.columns for chunk in column.chunks)
            return any(_is_ancient(leaf) for chunk in chunks for leaf in leaf_values(chunk))

    return test


def _is_ancient(values: Any) -> bool:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_date(values.type):
        return bool(pc.any(pc.less(values.cast(pa.date32()).view(pa.int32()), _FIRST_SAFE_DAY)).as_py())
    if pa.types.is_timestamp(values.type) and values.type.tz:
        ticks = values.cast(pa.timestamp("us", values.type.tz)).view(pa.int64())
        return bool(pc.any(pc.less(ticks, _FIRST_SAFE_MICROSECOND)).as_py())
    return False


def _has_numbered_twins(frame: Frame) -> bool:
    """A CSV header's repeated names get their positions added, which under caseSensitive `a` and `A` would not."""
    stems = {name.removesuffix(str(at)) for at, name in enumerate(frame.columns) if name.endswith(str(at))}
    return len(set(map(str.lower, stems))) < len(stems)


def _any_frame(frame: Frame) -> bool:
    return True


class _Effect(NamedTuple):
    # The values that change no row, with the default first.
    harmless: str
    operations: str
    changes: Callable[[Frame], bool]


_INSTANTS = _has(lambda kind: kind == t.Zoned)
_READS = "read csv, read json, read orc, read parquet, read text"
_REBASING = {
    f"parquet.{kind}RebaseModeIn{way}": _Effect("CORRECTED", f"{way.lower()} parquet", _has_ancient(types))
    for kind, types in (("datetime", (t.Date, t.Zoned)), ("int96", (t.Zoned,)))
    for way in ("Read", "Write")
}
_EFFECTS = {
    **_REBASING,
    **{f"legacy.{name}": effect for name, effect in _REBASING.items()},
    "caseSensitive": _Effect("false", "read csv", _has_numbered_twins),
    "files.ignoredPathSegmentRegex": _Effect("^[._]", _READS, _any_frame),
    "legacy.csv.enableDateTimeParsingFallback": _Effect("", "read csv", _has(_is_time)),
    "legacy.json.allowEmptyString.enabled": _Effect("false", "read json", _any_frame),
    "legacy.json.enableDateTimeParsingFallback": _Effect("", "read json", _has(_is_time)),
    "legacy.nullValueWrittenAsQuotedEmptyStringCsv": _Effect("false", "write csv", _any_frame),
    "legacy.parquet.nanosAsLong": _Effect("false", "read parquet", _has(lambda kind: isinstance(kind, t.Datetime))),
    "legacy.parquet.returnNullStructIfAllFieldsMissing": _Effect(
        "false", "read parquet", _has(lambda kind: isinstance(kind, t.Struct))
    ),
    "parquet.binaryAsString": _Effect("false", "read parquet", _has(lambda kind: kind is t.Binary)),
    "parquet.fieldId.read.enabled": _Effect("false", "read parquet", _any_frame),
    "parquet.inferTimestampNTZ.enabled": _Effect("true", "read parquet", _has(lambda kind: kind == t.Naive)),
    "parquet.int96AsTimestamp": _Effect("true", "read parquet", _INSTANTS),
    "parquet.int96TimestampConversion": _Effect("false", "read parquet", _INSTANTS),
    "parquet.outputTimestampType": _Effect("INT96 TIMESTAMP_MICROS", "write parquet", _INSTANTS),
    "sources.partitionColumnTypeInference.enabled": _Effect(
        "true", _READS, lambda frame: any("=" in uri or "%3D" in uri for uri in frame.inputFiles())
    ),
    "timestampType": _Effect("TIMESTAMP_LTZ", _READS, _INSTANTS),
}


def check_files(settings: Mapping[str, str], operation: str, frame: Frame, options: Mapping[str, Any]) -> None:
    """Refuses to read or write these rows, by an operation such as "read csv", if a setting would change them."""
    if not settings.get(_DEFAULT_FILE_SYSTEM, "file:").startswith("file:"):
        raise refusal(_DEFAULT_FILE_SYSTEM)
    if operation in ("write csv", "write json") and legacy_times.applies(settings):
        legacy_times.check_written(frame, options)
    for name, (harmless, operations, changes) in _EFFECTS.items():
        value = settings.get(key := f"spark.sql.{name}")
        if value is None or value.strip().lower() in harmless.lower().split():
            continue
        if operation in operations.split(", ") and changes(frame):
            raise refusal(key)
