"""Keeps a store's memory flat. Left alone, DuckDB holds every block that it touches, up to most of the machine."""

from __future__ import annotations

import re
from contextlib import suppress

import duckdb
import pyarrow as pa

from etlantic_duckdb.runtime import Connection

# What each thread may have to pin: room for joins, some blocks of every column, and copies of some batches of rows.
_THREAD_BYTES = 64 << 20
_COLUMN_BYTES = 1 << 20
_COPIES = 4
_BATCH_ROWS = 2048
# Once one row of a batch has been deleted, DuckDB holds a version for each of them, and cannot spill those.
_VERSION_BYTES = 10
_SETTINGS = """
    SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit')), count
    FROM duckdb_connection_count()"""
_LONGEST = re.compile(r"'max_string_length': (\d+)")


class MemoryLimit:
    """It grows with the width and number of the rows, up to DuckDB's own limit. What does not fit goes to disk."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._limit = self._for_work = self._for_versions = 0
        ((self._threads, self._most, connections),) = connection.execute(_SETTINGS).fetchall()
        # The limit is the database's, so it would bind any other connection too.
        self._applies = connections == 1

    def fit_piece(self, piece: pa.Table) -> None:
        batches = (piece.slice(start, _BATCH_ROWS) for start in range(0, len(piece), _BATCH_ROWS))
        self._fit(piece.num_columns, max((batch.nbytes for batch in batches), default=0))

    def fit_table(self, reference: str) -> None:
        if self._applies:
            query = f"SELECT CAST(stats(COLUMNS(*)) AS VARCHAR) FROM {reference} LIMIT 1"
            for columns in self._connection.execute(query).fetchall():
                self._fit(len(columns), _BATCH_ROWS * sum(map(int, _LONGEST.findall(" ".join(columns)))))

    def fit_rows(self, rows: int) -> None:
        self._for_versions += rows * _VERSION_BYTES
        if self._limit:
            self._fit(0, 0)

    def fit_anything(self) -> None:
        self.lift()
        self._applies = False

    def lift(self) -> None:
        if self._limit:
            # After a failure, the transaction takes no more statements.
            with suppress(duckdb.Error), self._connection.cursor() as second:
                second.execute("RESET memory_limit")

    def _fit(self, columns: int, batch_bytes: int) -> None:
        needed = self._threads * (_THREAD_BYTES + columns * _COLUMN_BYTES + batch_bytes * _COPIES)
        self._for_work = max(self._for_work, needed)
        if self._applies and (limit := min(self._for_work + self._for_versions, self._most)) > self._limit:
            self._limit = limit
            self._connection.execute(f"SET memory_limit = '{limit}B'")
