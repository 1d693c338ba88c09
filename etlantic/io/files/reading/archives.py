"""The members of a ZIP archive, unpacked into a private folder and then found as in any other."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs

from etlantic.errors import EtlanticError
from etlantic.io.files.options import File, file_error
from etlantic.io.files.reading import fetching
from etlantic.io.files.reading.locate import Located, is_archive, locate
from etlantic.io.files.reading.zip_file import opened_zip

_ENCRYPTED = 1


def unpacked(archives: Located, file: File, is_for_cluster: bool) -> Iterator[Located]:
    for path, shown, folders in zip(archives.paths, archives.shown, archives.folders, strict=True):
        copies = _copies(path, file, is_for_cluster)
        with _called(copies.folder, shown):
            members = locate(attrs.evolve(file, path=copies.folder))
            if members.format == "zip" or any(map(is_archive, members.paths)):
                raise file_error(shown, "it holds further archives. Unpack it, and name the folder")
        yield attrs.evolve(
            members,
            shown=tuple(
                f"{shown}/{os.path.relpath(copy, copies.folder)}".replace(os.sep, "/") for copy in members.paths
            ),
            folders=tuple((*folders, *inner) for inner in members.folders),
            lease=copies.lease,
            skipped=archives.skipped | members.skipped,
            is_for_cluster=is_for_cluster,
        )


def _copies(path: str, file: File, is_for_cluster: bool) -> fetching.Copies:
    with opened_zip(path) as archive, fetching.copying() as (folder, leased):
        members = [member for member in archive.infolist() if _is_wanted(_parts(member), file.members)]
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise file_error(path, "it has a password. Unpack it, and name the folder")
        fetching.check_room(file, folder, sum(member.file_size for member in members), is_for_cluster)
        copies = []
        for position, member in enumerate(members):
            # Only the names of folders and files are taken from it, and never a link or a mode.
            copies.append(fetching.reserved(folder, position, _parts(member)))
            with archive.open(member) as packed, copies[-1].open("wb") as copy:
                shutil.copyfileobj(packed, copy)
        return leased(copies)


def _parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    """The names on its path, none of which leads upwards. A folder has none."""
    parts = re.split(r"[/\\]", member.filename)
    return tuple(part for part in parts if part not in ("", ".", "..")) if parts[-1] else ()


def _is_wanted(parts: Sequence[str], pattern: str | None) -> bool:
    if not parts or "__MACOSX" in parts:
        return False
    return pattern is None or any(
        name == pattern or fnmatch.fnmatchcase(name.lower(), pattern.lower()) for name in ("/".join(parts), parts[-1])
    )


@contextmanager
def _called(folder: str, shown: str) -> Iterator[None]:
    """What is said of the private folder is said of the archive."""

    def reworded(text: str) -> str:
        # No glob reaches into an archive.
        text = re.sub(r" To read them all, .*\]\.", "", text)
        return text.replace(folder, shown).replace("a glob", "the option `members`")

    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
    except EtlanticError as error:
        error.message = reworded(error.message)
        error.args = (error.message,)
        raise
    for warning in caught:
        warnings.warn(reworded(str(warning.message)), stacklevel=2)
