"""Which files a path, a folder, a glob or a URI stands for, and in what format."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import attrs

from etlantic.errors import EtlanticError
from etlantic.io.files import hive
from etlantic.io.files.filesystems import Uri, storage_errors
from etlantic.io.files.leases import Lease
from etlantic.io.files.options import File, file_error, format_of, os_errors
from etlantic.io.files.reading import fetching
from etlantic.io.files.reading.listing import Found, Listing, list_files
from etlantic.io.files.reading.volumes import ArrowVolume, Volume, volume_of
from etlantic.io.files.text.encoding import chunks

COLUMNAR = ("parquet", "ipc")


class Reading(NamedTuple):
    """How one of an input's files is read."""

    file: File
    format: str
    # What follows the file's name, where several of its sheets are read.
    label: str = ""


@attrs.frozen(slots=False)
class Located:
    format: str
    # On this machine's disk.
    paths: tuple[str, ...]
    # What messages call each file, which for a copy is where it came from.
    shown: tuple[str, ...]
    # A folder above all the paths, and for each the names of its folders that may be partitions.
    base: str
    folders: tuple[tuple[str, ...], ...]
    lease: Lease
    # The names of what may hold data and was left out, by the reason.
    skipped: dict[str, list[str]] = attrs.field(factory=dict)
    # Whether the paths are copies that the engine cannot see.
    is_for_cluster: bool = False
    # What the contract calls a key that the folders spell otherwise.
    renames: dict[str, str] = attrs.field(factory=dict)
    # One for each path, once `gathering` has settled them.
    readings: tuple[Reading, ...] = ()
    # False where only the new files of an input are read.
    are_all_files: bool = True

    def columns_at(self, positions: Sequence[int]) -> dict[str, Any]:
        """The `paths`, `shown` and `folders` of some of the files."""
        return {name: tuple(getattr(self, name)[at] for at in positions) for name in ("paths", "shown", "folders")}

    @cached_property
    def partitions(self) -> list[dict[str, str | None]]:
        """For each file, the text of its keys. Keys that differ only by case, in different folders, are one."""
        pairs = {folders: hive.pairs_of(folders) for folders in self.folders}
        is_case_telling = any(len({key.lower() for key, _ in found}) < len(dict(found)) for found in pairs.values())
        spellings: dict[str, str] = {}
        texts: dict[tuple[str, ...], dict[str, str | None]] = {}
        for folders, found in pairs.items():
            texts[folders] = {}
            for key, text in found:
                key = key if is_case_telling else spellings.setdefault(key.lower(), key)
                if texts[folders].setdefault(self.renames.get(key, key), text) != text:
                    problem = f"its folders give two values for {key!r}. Name a folder below the first, or rename one"
                    raise file_error(self.shown[self.folders.index(folders)], problem)
        return [texts[folders] for folders in self.folders]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for texts in self.partitions for key in texts))

    def as_shown(self, text: str) -> str:
        """`text`, with each copy's path replaced by where it came from."""
        if self.paths != self.shown:
            for path, shown in sorted(zip(self.paths, self.shown, strict=True), reverse=True):
                text = text.replace(path, shown)
        return text

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except EtlanticError as error:
            error.message = self.as_shown(error.message)
            error.args = (error.message,)
            raise


def locate(
    file: File,
    *,
    runs_elsewhere: bool = False,
    lister: Callable[[Volume, File], Listing] = list_files,
    skips_empty: bool = False,
    all_as: str | None = None,
) -> Located:
    """With `all_as`, every file is taken to be in that format, whatever its name."""
    path, is_for_cluster = file.path, file.is_remote and runs_elsewhere
    with storage_errors(file, "read") if file.is_remote else os_errors(path, "read"):
        if file.is_remote and Uri.of(file).is_web:
            return _one_copy(file, fetching.downloaded(file, is_for_cluster), is_for_cluster)
        if path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)):
            return _one_copy(file, fetching.drained(path), False)
        volume = volume_of(file)
        listing = lister(volume, file)
        if all_as and listing.files:
            listing = attrs.evolve(listing, files=[found for found in listing.files if found.size] or listing.files[:1])
        else:
            listing = _of_one_format(file, listing, skips_empty=skips_empty)
        files, base = listing.files, str(listing.base)
        shown = paths = tuple(volume.shown(listing.base.joinpath(*found.parts)) for found in files)
        if isinstance(volume, ArrowVolume):
            sizes = {found.parts: found.size for found in files}
            base, paths, lease = fetching.fetched(file, volume, listing.base, sizes, is_for_cluster)
        else:
            lease = Lease(paths)
        named = all_as or next(filter(None, (format_of(found.name) for found in files)), None)
        folders = tuple(found.folders for found in files)
        return _sniffed(
            Located(file.format or named or "", paths, shown, base, folders, lease, listing.skipped, is_for_cluster)
        )


def data_files(file: File) -> Listing:
    """The files that `locate` would read and that have any bytes yet. There may be none."""
    with storage_errors(file, "read") if file.is_remote else os_errors(file.path, "read"):
        listing = list_files(volume_of(file), file)
    listing = attrs.evolve(listing, files=[found for found in listing.files if found.size])
    return _of_one_format(file, listing, skips_empty=True) if listing.files else listing


def _one_copy(file: File, copies: fetching.Copies, is_for_cluster: bool) -> Located:
    kind = file.format or format_of(file.path) or ""
    shown = "Standard input" if file.path == "-" else file.shown
    return _sniffed(Located(kind, copies.paths, (shown,), copies.folder, ((),), copies.lease, {}, is_for_cluster))


def _of_one_format(file: File, listing: Listing, *, skips_empty: bool) -> Listing:
    # Spark leaves files of no bytes for tasks that had no rows.
    files = [found for found in listing.files if found.size] or list(listing.files[:1])
    if not files:
        reasons = "".join(f"; {_some(names)} is left out ({why})" for why, names in listing.skipped.items())
        raise file_error(file.shown, f"no data file is there{reasons}. Check the path")
    formats = {found.name: "zip" if is_archive(found.name) else _family(format_of(found.name)) for found in files}
    wanted = _family(file.format)
    if wanted == "json":
        formats |= {name: wanted for name in formats if name.lower().removesuffix(".gz").endswith(".txt")}
    kinds = {kind for kind in formats.values() if kind}
    if len(kinds) > 1 and not wanted:
        problem = f"its files are in several formats ({', '.join(sorted(kinds))})"
        if kinds.isdisjoint(COLUMNAR):
            globs = _globs(file, listing, [found for found in files if formats[found.name]])
            problem += f". To read them all, pass a list of globs, such as {globs}"
        raise file_error(file.shown, f"{problem}. To read one format, set the file option `format`, or use a glob")
    kind = wanted or next(iter(kinds), None)
    # Any file can be taken for text, so only the user can say that one is.
    unknown = [name for name, found in formats.items() if not found]
    if unknown and kinds and not file.format and kind not in COLUMNAR:
        raise file_error(file.shown, f"{_some(unknown)} may or may not be {kind}", "`format`, or use a glob")
    others = {name for name, found in formats.items() if found not in (kind, None)} if kind in kinds else set()
    skipped = {**listing.skipped, "another format": sorted(others)}
    if kind in COLUMNAR and files[0].size:
        # Even a file of no rows has a footer, so this one's rows never arrived.
        skipped["empty"] = [found.name for found in listing.files if not found.size and format_of(found.name) == kind]
        if skipped["empty"] and not skips_empty:
            problem = f"{_some(skipped['empty'])} has no bytes, as after a write or a copy that failed"
            raise file_error(file.shown, f"{problem}. Copy it again, remove it, or leave it out with a glob")
    hidden = [name for name in listing.underscored if kind and _family(format_of(name)) == kind]
    skipped["hidden"] = [*skipped.get("hidden", ()), *(name for name in hidden if not name.startswith("_etlantic"))]
    skipped = {why: names for why, names in skipped.items() if names}
    for why, names in skipped.items():
        warnings.warn(f"{file.shown}: {_some(names)} is left out ({why}). Name what to read with a glob.", stacklevel=2)
    return attrs.evolve(listing, files=[found for found in files if found.name not in others], skipped=skipped)


def _globs(file: File, listing: Listing, files: Sequence[Found]) -> list[str]:
    """One for each extension."""
    start = file.shown
    if not start.endswith("*") or start.endswith(("**", ".*")):
        folder = start.rstrip("/") if not re.search(r"[*?[]", start) else listing.volume.shown(listing.base)
        start = f"{folder}/{'**/' * any(len(found.parts) > 1 for found in files)}*"
    return sorted({start + ending[0] for found in files if (ending := re.search(r"(?i)\.\w+(\.gz)?$", found.name))})


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def _some(names: list[str]) -> str:
    return repr(names[0]) + (f" (and {len(names) - 1} more)" if len(names) > 1 else "")


def _family(name: str | None) -> str | None:
    return "csv" if name == "tsv" else "json" if name == "jsonl" else name


def _sniffed(located: Located) -> Located:
    """Where no name shows the format, the first bytes do."""
    if located.format:
        return located
    with located.named_in_errors():
        head = next(chunks(located.paths[0], 256), b"")
    if head.startswith(b"PAR1"):
        kind = "parquet"
    elif head.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        kind = "ipc"
    elif head.startswith(b"PK\x03\x04"):
        from zipfile import BadZipFile, ZipFile

        kind = "zip"
        with suppress(BadZipFile), ZipFile(located.paths[0]) as archive:
            kind = "xlsx" if "[Content_Types].xml" in archive.namelist() else kind
    else:
        is_json = re.match(rb"\[?\s*\{|\[\s*\]", head.translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip())
        kind = "json" if is_json else "csv"
    return attrs.evolve(located, format=kind)
