"""All the files of one input: those of each path in a list, the members of archives, and the sheets of workbooks."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from urllib.parse import quote

import attrs

from etlantic.io.files.leases import JointLease
from etlantic.io.files.options import File, file_error, os_errors
from etlantic.io.files.reading.listing import Listing, list_files
from etlantic.io.files.reading.locate import COLUMNAR, Located, Reading, is_archive, locate
from etlantic.io.session import Session
from etlantic.io.source import ReadRequest


def gather(files: Sequence[File], listings: Sequence[Listing] | None, request: ReadRequest) -> Located:
    """`listings` has, for each of `files`, what is to be read of it if that is not everything."""
    parts = [
        part for at, file in enumerate(files) for part in _parts(file, listings[at] if listings else None, request)
    ]
    return attrs.evolve(parts[0] if len(parts) == 1 else _joined(parts), are_all_files=not listings)


def runs_elsewhere(file: File, session: Session) -> bool:
    return file.is_remote and session.compiler.files.runs_elsewhere(session.connection)


def _parts(file: File, listing: Listing | None, request: ReadRequest) -> Iterator[Located]:
    lister = (lambda volume, file: listing) if listing else list_files
    session = request.session
    located = locate(file, runs_elsewhere=runs_elsewhere(file, session), lister=lister)
    found = [located]
    with os_errors(file.shown, "read"), located.named_in_errors():
        if located.format == "zip" or all(map(is_archive, located.paths)):
            from etlantic.io.files.reading.archives import unpacked

            found = list(unpacked(located, file, session.compiler.files.runs_elsewhere(session.connection)))
            file = attrs.evolve(file, members=None)
    for part in found:
        with os_errors(file.shown, "read"), part.named_in_errors():
            yield _with_readings(part, file, request)


def _with_readings(located: Located, file: File, request: ReadRequest) -> Located:
    if located.format != "xlsx":
        return attrs.evolve(located, readings=(Reading(file, located.format),) * len(located.paths))
    from etlantic.io.files.reading.workbooks import sheets_to_read

    wanted = request.contract.names if request.contract else ()
    positions, readings = [], []
    for position, path in enumerate(located.paths):
        for sheet in sheets_to_read(path, file, wanted):
            positions.append(position)
            label = f"#{sheet}" if len(file.sheet) > 1 or file.sheet == ("*",) else ""
            readings.append(Reading(attrs.evolve(file, sheet=sheet), "xlsx", label))
    return attrs.evolve(located, readings=tuple(readings), **located.columns_at(positions))


def _joined(parts: Sequence[Located]) -> Located:
    first = parts[0]
    for part in parts:
        if part.format != first.format and {part.format, first.format} & {*COLUMNAR}:
            problem = (
                f"it is {part.format}, and {first.shown[0]} is {first.format}. Give each format an input of its own"
            )
            raise file_error(part.shown[0], problem)
    skipped: dict[str, list[str]] = {}
    for part in parts:
        for why, names in part.skipped.items():
            skipped.setdefault(why, []).extend(names)
    whole = Located(
        first.format,
        tuple(path for part in parts for path in part.paths),
        tuple(shown for part in parts for shown in part.shown),
        os.path.commonpath([os.path.abspath(part.base) for part in parts]),
        tuple(folders for part in parts for folders in part.folders),
        JointLease([part.lease for part in parts]),
        skipped,
        any(part.is_for_cluster for part in parts),
    )
    readings = [reading for part in parts for reading in part.readings]
    kept: dict[tuple[str, tuple[str, ...]], int] = {}
    for at, (shown, reading) in enumerate(zip(whole.shown, readings, strict=True)):
        # A query may be all that tells two URIs apart, and it is not shown.
        place = shown + reading.file.path.partition("?")[2] if reading.file.is_remote else os.path.realpath(shown)
        if kept.setdefault((place, reading.file.sheet), at) != at:
            skipped.setdefault("named twice", []).append(shown)
            warnings.warn(f"{shown} is named twice, and is read once.", stacklevel=2)
    positions = list(kept.values())
    return attrs.evolve(whole, readings=tuple(readings[at] for at in positions), **whole.columns_at(positions))


def uri_of(shown: str, file: File) -> str:
    """As Spark gives it. Java escapes neither punctuation nor the letters of other alphabets."""
    if file.is_remote or file.path == "-":
        return shown
    return "file://" + re.sub(r"[^\w/=:@&+$,;!*'().~-]", lambda found: quote(found[0]), os.path.abspath(shown))
