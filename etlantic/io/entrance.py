"""The one place where what a user passes becomes a `Source` or a `Destination`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from etlantic.interface.discovery import owner_of
from etlantic.io.destination import Destination
from etlantic.io.files.options import File, as_file
from etlantic.io.memory import LEFT_OUT, DatasetSource, MemorySource, NativeSource
from etlantic.io.session import Dataset
from etlantic.io.source import Source


def as_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if data is None:
        return LEFT_OUT
    if isinstance(data, Dataset):
        return DatasetSource(data)
    paths = data if isinstance(data, list | tuple) else [data]
    if paths and all(isinstance(path, str | os.PathLike | File) for path in paths):
        from etlantic.io.files.source import FileSource

        return FileSource(tuple(map(as_file, paths)))
    # Asking every engine whether it owns such data would import them all.
    is_plain = isinstance(data, list | tuple | Mapping) or type(data).__module__.split(".")[0] in ("pyarrow", "pandas")
    owner = None if is_plain else owner_of(data)
    return NativeSource(data, owner) if owner else MemorySource(data)


def as_sources(inputs: Mapping[str, Any]) -> dict[str, Source]:
    return {name: as_source(data) for name, data in inputs.items()}


def as_destination(place: str | os.PathLike[str] | File | Destination) -> Destination:
    if isinstance(place, Destination):
        return place
    from etlantic.io.files.writing.destination import FileDestination
    from etlantic.io.files.writing.target import Target

    return FileDestination(Target.of(as_file(place)))
