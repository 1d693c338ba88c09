"""Private local copies of what the readers cannot open by its name: a URI, a pipe or an archive's member."""

from __future__ import annotations

import os
import re
import shutil
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from etlantic.errors import Code, EtlanticError
from etlantic.interface.failures import raise_alone
from etlantic.io.files.filesystems import OWN_READER
from etlantic.io.files.leases import Lease
from etlantic.io.files.options import File, file_error
from etlantic.io.files.parallel import in_order
from etlantic.io.files.reading.volumes import ArrowVolume
from etlantic.scratch.paths import scratch_path

_CHUNK_BYTES = 8 << 20
_TIMEOUT_SECONDS = 60
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|[. ]\Z' if sys.platform == "win32" else r"[\0/]|\A\.\.?\Z")
# What is held in memory for an engine that cannot see the copies.
CLUSTER_BYTES = 1 << 30


class Copies(NamedTuple):
    folder: str
    paths: tuple[str, ...]
    lease: Lease


def too_large_for_a_cluster(place: str) -> EtlanticError:
    message = (
        f"{place} holds more than {CLUSTER_BYTES >> 20} MiB, and the engine runs on other machines, so all of it "
        f"would pass through this one's memory. Instead, {OWN_READER}, such as a DataFrame from PySpark's own reader."
    )
    return EtlanticError(Code.UNSUPPORTED, message)


@contextmanager
def copying() -> Iterator[tuple[Path, Callable[[Sequence[Path]], Copies]]]:
    """A new folder, and a function that leases its files. It goes with the lease, or on a failure."""
    folder = Path(scratch_path())
    folder.mkdir(mode=0o700)

    def leased(copies: Sequence[Path]) -> Copies:
        paths = tuple(map(str, copies))
        lease = Lease(paths, temporary=True)
        weakref.finalize(lease, _remove, folder, os.getpid()).atexit = False
        return Copies(str(folder), paths, lease)

    try:
        yield folder, leased
    except BaseException:
        _remove(folder, os.getpid())
        raise


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _local_name(name: str) -> str:
    name = _NOT_IN_A_NAME.sub(lambda found: "".join(f"%{ord(char):02X}" for char in found[0]), name)
    return name.encode(errors="replace")[-250:].decode(errors="ignore") or "data"


def check_room(file: File, folder: Path, size: int, is_for_cluster: bool) -> None:
    if is_for_cluster and size > CLUSTER_BYTES:
        raise too_large_for_a_cluster(file.shown)
    if size > (free := shutil.disk_usage(folder).free):
        problem = f"its copy needs {size >> 20:,} MiB, and the temporary folder has {free >> 20:,} MiB free"
        raise file_error(file.shown, f"{problem}. Name fewer files, set TMPDIR to a larger disk, or {OWN_READER}")


def drained(path: str) -> Copies:
    """A pipe can be read only once, and we read a file several times."""
    with copying() as (folder, leased):
        copy = folder / ("stdin" if path == "-" else _local_name(PurePath(path).name))
        with (
            copy.open("wb") as kept,
            open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as pipe,
        ):
            shutil.copyfileobj(pipe, kept)
        return leased([copy])


def fetched(
    file: File, volume: ArrowVolume, base: PurePath, sizes: dict[tuple[str, ...], int], is_for_cluster: bool
) -> Copies:
    """The files that `sizes` names below `base`, in the same layout."""

    def fetch(job: tuple[tuple[str, ...], Path]) -> None:
        parts, copy = job
        source, size = base.joinpath(*parts), sizes[parts]
        # Each chunk is a request of its own, and they could come from different versions.
        before = volume.system.get_file_info(str(source)).mtime_ns if size > _CHUNK_BYTES else None
        with volume.system.open_input_stream(str(source), compression=None) as stream, copy.open("wb") as kept:
            shutil.copyfileobj(stream, kept, _CHUNK_BYTES)
        if copy.stat().st_size != size or (before and before != volume.system.get_file_info(str(source)).mtime_ns):
            raise file_error(volume.shown(source), "it changed while it was being read. Open it again")

    with copying() as (folder, leased):
        check_room(file, folder, sum(sizes.values()), is_for_cluster)
        copies = [reserved(folder, position, parts) for position, parts in enumerate(sizes)]
        for _ in in_order(fetch, zip(sizes, copies, strict=True)):
            pass
        return leased(copies)


def reserved(folder: Path, position: int, parts: tuple[str, ...]) -> Path:
    """Names that differ in the store may be one here, as on a disk that ignores case."""
    copy = folder.joinpath(*map(_local_name, parts))
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.touch(exist_ok=False)
    except (FileExistsError, NotADirectoryError):
        copy = folder / f"{folder.name}-{position}" / copy.name
        copy.parent.mkdir()
    return copy


def downloaded(file: File, is_for_cluster: bool) -> Copies:
    """One file from a web server."""
    import base64
    import http.client
    import urllib.error
    import urllib.request

    try:
        url = urlsplit(file.path)
        if "*" in url.path or (url.path.endswith("/") and not url.query and not file.format):
            raise file_error(file.shown, "a web server cannot list a folder or a glob. Name one file")
        login, _, host = url.netloc.rpartition("@")
        request = urllib.request.Request(quote(url._replace(netloc=host).geturl(), safe="%/:?#[]@!$&'()*+,;="))
        if login:
            request.add_unredirected_header(
                "Authorization", f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
            )
        with copying() as (folder, leased), urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            copy = folder / _local_name(unquote(url.path.rpartition("/")[2]))
            if response.headers.get_content_type() == "text/html" and response.peek(64).lstrip().startswith(b"<"):
                raise file_error(file.shown, "the server sent a web page. Name the file itself, and check the access")
            check_room(file, folder, response.length or 0, is_for_cluster)
            with copy.open("wb") as kept:
                shutil.copyfileobj(response, kept)
            if response.length:
                raise http.client.IncompleteRead(b"")
            return leased([copy])
    except urllib.error.HTTPError as failure:
        failure.close()
        raise_alone(file_error(file.shown, f"the server answered with status {failure.code}. Check the URI"), failure)
    except (OSError, ValueError, http.client.HTTPException) as failure:
        cause = getattr(failure, "reason", failure)
        why = getattr(cause, "strerror", None) or type(cause).__name__
        raise_alone(file_error(file.shown, f"cannot download it ({why}). Check the URI and the network"), failure)
