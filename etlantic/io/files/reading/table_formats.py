"""Folders in which a log decides which files are live. Read as plain files, they would give deleted rows."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import PurePath

from etlantic.errors import Code, EtlanticError
from etlantic.io.files import hive
from etlantic.io.files.reading.volumes import Volume

_STREAM = "the output of a Spark stream"
_DELTA = "a Delta table"
_MARKERS = {"_delta_log": _DELTA, ".hoodie": "a Hudi table", "_spark_metadata": _STREAM}
_TABLE_DATA = (".parquet", ".orc", ".avro")
_ICEBERG_LOG = re.compile(r".*\.metadata\.json(\.gz)?|version-hint\.text")
_DUCKLAKE_DATA = re.compile(r"ducklake-[0-9a-f-]{36}(-delete)?\.parquet")
_HIVE_TRANSACTION = re.compile(r"(delete_)?delta_\d{7,}_\d{7,}(_\w+)?")


def refuse_tables(volume: Volume, folders: Mapping[PurePath, list[str]], listed: Mapping[PurePath, set[str]]) -> None:
    """By the real path of a folder, `folders` has the files to read, and `listed` all its names if it was listed."""
    seen: set[tuple[PurePath, bool]] = set()
    for folder, files in folders.items():
        if any(map(_DUCKLAKE_DATA.fullmatch, files)):
            raise _refusal(volume, folder, "part of a DuckLake table")
        if _HIVE_TRANSACTION.fullmatch(folder.name):
            raise _refusal(volume, folder, "part of a transactional Hive table")
        if _has_dead_files(volume, folder, files, listed.get(folder, ())):
            raise _refusal(volume, folder, "a Databricks folder with uncommitted or replaced files")
        # A table keeps only columnar files, but at any depth. A stream keeps any, in partitions.
        is_columnar = any(name.endswith(_TABLE_DATA) for name in files)
        for place in chain([folder], folder.parents):
            if (place, is_columnar) in seen or not place.parts:
                break
            seen.add((place, is_columnar))
            kind = _kind_of(volume, place, listed.get(place))
            if kind and (is_columnar or kind == _STREAM):
                raise _refusal(volume, place, kind)
            if not hive.is_partition(place.name) and (not is_columnar or place.name.startswith("_")):
                break


def _kind_of(volume: Volume, folder: PurePath, names: Collection[str] | None) -> str | None:
    # Access is often granted to a folder and not to those above it.
    with contextlib.suppress(OSError):
        if names is None:
            names = [name for name in (*_MARKERS, "metadata") if volume.entry(folder / name)]
        if kind := next((kind for name, kind in _MARKERS.items() if name in names), None):
            return kind
        if "metadata" in names and any(_ICEBERG_LOG.fullmatch(log.name) for log in volume.entries(folder / "metadata")):
            return "an Iceberg table"
    return None


def _has_dead_files(volume: Volume, folder: PurePath, files: list[str], names: Collection[str]) -> bool:
    """Databricks names each file after its transaction, which has a `_started_` and then a `_committed_` file."""
    started, committed = (
        {name.removeprefix(mark) for name in names if name.startswith(mark)} for mark in ("_started_", "_committed_")
    )
    if not started and not committed:
        return False
    owners = {found[1] if (found := re.search(r"tid-(\d+)", name)) else None for name in files}
    if (unfinished := started - committed) and owners & {None, *unfinished}:
        return True
    present = set(files)
    for transaction in committed:
        if owners != {transaction}:
            with contextlib.suppress(ValueError, AttributeError):
                if present.intersection(
                    json.loads(volume.read(folder / f"_committed_{transaction}")).get("removed", ())
                ):
                    return True
    return False


def _refusal(volume: Volume, folder: PurePath, kind: str) -> EtlanticError:
    shown = volume.shown(folder)
    if kind == _DELTA:
        store = f"delta:{volume.shown(folder.parent)}"
        advice = (
            f"so it is not read as plain files. Pass `et.Table({folder.name!r}, store={store!r})`, or in a session "
            f"use `spark.read.format('delta').load({shown!r})`"
        )
    else:
        advice = (
            "and ETLantic does not read that log. Read it with a reader of that format and pass the frame, or export "
            "it to plain files"
        )
    message = f"{shown} is {kind}, whose log decides which files are live, {advice}."
    return EtlanticError(Code.BAD_FILE, message)
