"""A stream of rows in pieces that are worth a statement or a file each."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


def joined(pieces: Iterable[pa.Table], least_bytes: int, least_rows: float = math.inf) -> Iterator[pa.Table]:
    """None is empty, and only the last has both fewer bytes and fewer rows than these."""
    import pyarrow as pa

    held, size, rows = [], 0, 0
    for piece in filter(len, pieces):
        held.append(piece)
        size, rows = size + piece.nbytes, rows + len(piece)
        if size >= least_bytes or rows >= least_rows:
            yield pa.concat_tables(held)
            held, size, rows = [], 0, 0
    if held:
        yield pa.concat_tables(held)
