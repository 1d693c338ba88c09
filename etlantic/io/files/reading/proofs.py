"""The proof that each file of an input is plain. Small files that are like the one before them share its work."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from etlantic import rewrites
from etlantic.io.files.reading.text_file import Plain, TextFile
from etlantic.io.files.text import encoding

_SMALL_BYTES = 1 << 20


def proofs_of(files: Sequence[TextFile], prove: Callable[[int], Plain | None]) -> Iterator[tuple[int, Plain | None]]:
    """For each file, its proof and the position of the file for which `prove` gave it."""
    at = 0
    # Up to here, the files hold something odd between them, and so are tried one by one.
    suspects_end = 0
    while at < len(files):
        leader, proof = at, prove(at)
        yield leader, proof
        at += 1
        while proof and proof.likeness and rewrites.are_on():
            bodies = _bodies(files, at, files[leader], proof.likeness.body_of, only_one=at < suspects_end)
            if bodies and encoding.is_utf8(block := b"".join(bodies)) and proof.likeness.is_plain(block):
                yield from [(leader, proof)] * len(bodies)
                at += len(bodies)
            elif len(bodies) > 1:
                suspects_end = at + len(bodies)
            else:
                break


def _bodies(
    files: Sequence[TextFile], start: int, leader: TextFile, body_of: Callable[[bytes], bytes | None], *, only_one: bool
) -> list[bytes]:
    """The rows of the next files, as long as those are small and read as `leader` is."""
    bodies, size, ending = [], 0, os.path.splitext(leader.path)[1]
    for at in range(start, min(start + 1, len(files)) if only_one else len(files)):
        file = files[at]
        if file.file != leader.file or os.path.splitext(file.path)[1] != ending or type(file) is not type(leader):
            break
        if ending == ".gz" or size > encoding.BLOCK_BYTES or os.path.getsize(file.path) > _SMALL_BYTES:
            break
        with open(file.path, "rb", buffering=0) as stream:
            body = body_of(stream.read())
        if body is None:
            break
        bodies.append(body)
        size += len(body)
    return bodies
