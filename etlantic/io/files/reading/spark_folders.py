"""Which files Spark reads for a path, and what it makes of their `key=value` folders."""

from __future__ import annotations

import contextlib
import datetime as dt
import fnmatch
import os
import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from itertools import dropwhile, takewhile
from typing import Any

import attrs

from etlantic.errors import EtlanticError
from etlantic.io.files import hive
from etlantic.io.files.options import File, file_error
from etlantic.io.files.reading.listing import Found, Listing, list_files
from etlantic.io.files.reading.locate import Located
from etlantic.io.files.reading.partitions import Partitions, read_keys
from etlantic.io.files.reading.volumes import Volume, volume_of
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t

_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_PATTERNS = 10_000
_DIGITS = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?"
_DOUBLE = re.compile(rf" *([-+]?(?:NaN|Infinity)|{_DIGITS}[dDfF]?) *")
_CLOCK = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9])?"
_INTEGER_DIGITS: dict[t.DataType, int] = {t.Int32: 10, t.Int64: 20}
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


class NoFilesError(Exception):
    """A folder is there and holds nothing to read, which with a schema is no mistake."""


@attrs.frozen
class SparkLister:
    base_path: str | None
    is_recursive: bool
    name_filter: str | None
    # For a partitioned table: the folders that belong to it.
    partitions: Collection[tuple[str, ...]] | None = None
    is_oldest_first: bool = False

    def __call__(self, volume: Volume, file: File) -> Listing:
        listing = self._listing(volume, file)
        if not listing.files and not listing.skipped:
            raise NoFilesError
        if self.is_oldest_first and not file.is_remote:

            def age(found: Found) -> tuple[tuple[str, ...], int]:
                return found.parts[:-1], os.stat(listing.base.joinpath(*found.parts)).st_mtime_ns

            return attrs.evolve(listing, files=sorted(listing.files, key=age))
        return listing

    def _listing(self, volume: Volume, file: File) -> Listing:
        patterns = [type(volume.path)(text) for text in _expanded(str(volume.path), file)]
        listing = list_files(volume, file, patterns)
        if self.partitions is not None:
            own = [found for found in listing.files if found.parts[:-1] in self.partitions and found.size]
            listing = attrs.evolve(listing, files=own)
        if not listing.files and volume.entry(volume.path) is None:
            raise file_error(file.shown, "no data file is there. Check the path")
        if self.name_filter is not None:
            wanted = _expanded(self.name_filter, file)
            kept = [found for found in listing.files if any(fnmatch.fnmatchcase(found.name, each) for each in wanted)]
            listing = attrs.evolve(listing, files=kept)
        if self.is_recursive:
            return attrs.evolve(listing, files=[found._replace(above=len(found.parts)) for found in listing.files])
        return _discovered(listing if self.base_path is None else _rebased(listing, self.base_path, file), file, self)


def _expanded(pattern: str, file: File) -> list[str]:
    """Hadoop's globs have `{a,b}` and `[^a]`, and `**` is no more than `*`."""
    waiting, done = [re.sub(r"\*+", "*", pattern).replace("[^", "[!")], []
    while waiting:
        text = waiting.pop()
        if found := _BRACES.search(text):
            waiting += [text[: found.start()] + choice + text[found.end() :] for choice in found[1].split(",")]
        else:
            done.append(text)
        if len(waiting) + len(done) > _MAX_PATTERNS:
            raise file_error(file.shown, f"its braces stand for more than {_MAX_PATTERNS:,} paths. Use `*`")
    return done


def _rebased(listing: Listing, base_path: str, file: File) -> Listing:
    base, inner = volume_of(File(base_path)).path, listing.base
    if not file.is_remote:
        base, inner = type(base)(os.path.abspath(base)), type(base)(os.path.abspath(inner))
    if not inner.is_relative_to(base):
        raise file_error(file.shown, "it is not below the option basePath. Name a folder above it")
    between = inner.relative_to(base).parts
    files = [Found((*between, *found.parts), found.size, found.matched + len(between)) for found in listing.files]
    return attrs.evolve(listing, base=base, files=files)


def _discovered(listing: Listing, file: File, lister: SparkLister) -> Listing:
    """Spark takes the last run of `key=value` folders below each path that it was given, or that a glob matched."""
    keyed, bases, layouts = [], set(), set()
    for found in listing.files:
        folders = found.parts[0 if lister.base_path else found.matched : -1]
        upward = list(dropwhile(lambda name: not hive.is_partition(name), reversed(folders)))
        if run := list(takewhile(hive.is_partition, upward)):
            above = len(found.parts) - 1 - (len(folders) - len(upward)) - len(run)
            keyed.append(found._replace(above=above))
            layouts.add(tuple(key.lower() for key, _ in hive.pairs_of(run)))
        bases.add(found.parts[: above if run else -1])
    if len(layouts) > 1 or (keyed and len(bases) > 1):
        raise conflict(file)
    # With no partitions, it does not look into folders.
    files = keyed or [
        found._replace(above=len(found.parts)) for found in listing.files if len(found.parts) <= found.matched + 1
    ]
    read = {found.parts for found in files}
    unseen = [found.name for found in listing.files if found.parts not in read and found.size]
    why = "outside the partitions" if keyed else "in a subfolder, which Spark enters only with recursiveFileLookup"
    return attrs.evolve(listing, files=files, skipped=listing.skipped | ({why: unseen} if unseen else {}))


def conflict(file: File) -> EtlanticError:
    return file_error(
        file.shown,
        "its `key=value` folders differ in their keys or in the folder above them, which Spark refuses. "
        "Set the option basePath, or read them apart and use unionByName",
    )


def spark_partitions(sources: Sequence[tuple[File, Located]], declared: Schema | None, zone: str) -> list[Partitions]:
    """For each source, in the types that Spark gives the keys of them all."""
    file, first = sources[0]
    if len({tuple(map(str.lower, located.keys)) for _, located in sources}) > 1:
        raise conflict(file)
    given = {field.name.lower(): field for field in declared or ()}
    fields: list[Field] = []
    readings: list[Mapping[Any, Any]] = []
    for at, key in enumerate(first.keys):
        raw = {
            [name for name in folders if hive.is_partition(name)][at].partition("=")[2]
            for _, located in sources
            for folders in located.folders
        } - {hive.NULL}
        texts = set(map(hive.unescaped, raw))
        field = given.get(key.lower()) or Field(key, reduce(_wider, [t.Null, *map(_type_of, raw)]))
        fields.append(Field(field.name, field.type))
        is_own = key.lower() not in given and field.type.is_numeric
        readings.append(
            {text: _number(text, field.type) for text in texts} if is_own else read_keys(texts, field, file, zone)
        )
    return [
        Partitions.of(
            fields,
            [
                [values.get(found[key]) for found in located.partitions]
                for key, values in zip(located.keys, readings, strict=True)
            ],
            len(located.paths),
        )
        for _, located in sources
    ]


def _type_of(raw: str) -> t.DataType:
    """Spark tries a number before it undoes the escapes, and a time after."""
    for kind in (t.Int32, t.Int64) if re.fullmatch("[-+]?[0-9]{1,40}", raw) else ():
        if kind.min <= int(raw) <= kind.max:
            return kind
    if re.fullmatch(_DIGITS, raw):
        _, digits, exponent = Decimal(raw).as_tuple()
        if int(exponent) >= 0 and (precision := len(digits) + int(exponent)) <= 38:
            return t.Decimal(precision, 0)
    if _DOUBLE.fullmatch(raw):
        return t.Float64
    with contextlib.suppress(ValueError):
        text = hive.unescaped(raw)
        if re.fullmatch(_DAY, raw) and dt.date.fromisoformat(raw):
            return t.Date
        if re.fullmatch(f"{_DAY} {_CLOCK}", text) and dt.datetime.fromisoformat(text):
            return t.Zoned
        if re.fullmatch(_CLOCK, text):
            dt.time.fromisoformat(text)
            return t.Time
    return t.String


def _wider(one: t.DataType, other: t.DataType) -> t.DataType:
    both = {one, other} - {t.Null}
    if len(both) == 1:
        return both.pop()
    digits = [kind.precision if isinstance(kind, t.Decimal) else _INTEGER_DIGITS.get(kind) for kind in both]
    if both == {t.Int32, t.Int64}:
        return t.Int64
    if all(digits):
        return t.Decimal(max(filter(None, digits)), 0)
    return t.Float64 if both == {t.Int32, t.Float64} else t.Zoned if both == {t.Date, t.Zoned} else t.String


def _number(text: str, kind: t.DataType) -> Any:
    if kind is t.Float64:
        return float(text.strip().rstrip("dDfF"))
    return int(Decimal(text)) if isinstance(kind, t.Integer) else Decimal(int(Decimal(text)))
