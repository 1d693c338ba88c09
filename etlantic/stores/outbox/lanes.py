"""What a drain must remember about keys. There may be any number of them, so SQLite keeps them, on disk if need be."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator

from etlantic.stores.outbox.entries import Entry


class Lanes:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript("""
            CREATE TABLE held (key TEXT PRIMARY KEY, step INTEGER);
            CREATE TABLE rejected (era INTEGER, key TEXT, step INTEGER, position INTEGER);
            CREATE INDEX by_key ON rejected (era, key, step);
            CREATE TABLE superseded (position INTEGER);""")
        self.has_held = self._has_rejected = False

    def close(self) -> None:
        self._database.close()

    def hold(self, entry: Entry) -> None:
        """It stays queued, so the later changes of its key must wait."""
        self._database.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", (entry.key, entry.step))
        self.has_held = True

    def must_wait(self, entry: Entry) -> bool:
        query = "SELECT 1 FROM held WHERE key = ? AND step < ?"
        return self.has_held and bool(self._database.execute(query, (entry.key, entry.step)).fetchone())

    def reject(self, entries: Iterable[Entry]) -> None:
        rows = ((entry.layout.era, _subject(entry), entry.step, entry.position) for entry in entries)
        self._has_rejected |= self._database.executemany("INSERT INTO rejected VALUES (?, ?, ?, ?)", rows).rowcount > 0

    def deliver(self, entry: Entry) -> None:
        """The rejected changes that came before it can now never be sent in order."""
        if self._has_rejected:
            values = {"era": entry.layout.era, "key": entry.key, "row": entry.row, "step": entry.step}
            for earlier in ("era < :era", "era = :era AND key IN (:key, :row) AND step < :step"):
                self._database.execute(f"INSERT INTO superseded SELECT position FROM rejected WHERE {earlier}", values)
                self._database.execute(f"DELETE FROM rejected WHERE {earlier}", values)

    def superseded(self, size: int) -> Iterator[list[int]]:
        found = self._database.execute("SELECT position FROM superseded")
        while rows := found.fetchmany(size):
            yield [position for (position,) in rows]

    def forget_superseded(self) -> None:
        self._database.execute("DELETE FROM superseded")


def _subject(entry: Entry) -> str:
    """Without a key, a delete bears only on an equal row. Any later step has removed an insert's row."""
    return entry.row if entry.change == "delete" and not entry.layout.key else entry.key
