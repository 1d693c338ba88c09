"""A fetch's pages on disk: one SQLite file in a private folder, which a later run of the same fetch may take over."""

from __future__ import annotations

import datetime as dt
import json
import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from etlantic.blueprints.hiding import holds_credential
from etlantic.blueprints.identity import frozen, thawed
from etlantic.blueprints.urls import without_key
from etlantic.errors import Code, EtlanticError
from etlantic.scratch.work_folders import WorkFolder, work_folders

FORMAT = 1
FOLDER = "ETLANTIC_PAGES"
_PREFIX = "etlantic-pages-"
# An empty file, whose time of change is when the pages expire.
_UNTIL = "until"
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA page_size = 32768;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 0;
    CREATE TABLE IF NOT EXISTS fetch (format INTEGER, identity TEXT, began TEXT, first_attempt INTEGER);
    CREATE TABLE IF NOT EXISTS pages (
        id INTEGER PRIMARY KEY, level INTEGER, parent INTEGER, number INTEGER, rows INTEGER, asked TEXT, position TEXT,
        is_arrow INTEGER, body BLOB
    );
    CREATE TABLE IF NOT EXISTS keys (page INTEGER, line INTEGER, level INTEGER, key BLOB, PRIMARY KEY (page, line))
        WITHOUT ROWID;
"""


class Position(NamedTuple):
    """What to ask for next. A fetch's `level` is the number of fetches above it, whose rows it depends on."""

    level: int = 0
    # The pages so far for this row of the level above, and the rows of that level that are done with.
    pages: int = 0
    parents: int = 0
    job: Any = None
    cursor: Any = None


class Kept(NamedTuple):
    # The row of the level above that it is for, counted from 1. A fetch without a parent has 0.
    parent: int
    number: int
    rows: int
    is_arrow: bool
    body: bytes
    # The positions of the rows that a later one with the same key replaces.
    replaced: frozenset[int]
    # Whether the first attempt fetched it, in a fetch that has been resumed.
    is_early: bool


class Pages:
    def __init__(self, folder: WorkFolder, identity: str, keep_for: float) -> None:
        self._folder, self._identity, self._keep_for = folder, identity, keep_for
        with _disk():
            self._file = folder.path / "pages.sqlite"
            self._file.touch(0o600)
            (folder.path / _UNTIL).touch(0o600)
            self._database = sqlite3.connect(self._file, check_same_thread=False)
        self.began = dt.datetime.now(dt.UTC)
        self._first_attempt = 0

    @classmethod
    def opened(cls, slot: str, identity: str, keep_for: float) -> tuple[Pages, Position | None]:
        """`slot` names a fetch with its arguments and tables, and `identity` all else that its pages depend on."""
        parent, prefix = Path(os.environ.get(FOLDER) or tempfile.gettempdir()), f"{_PREFIX}{slot[:24]}-"
        with _disk():
            parent.mkdir(0o700, parents=True, exist_ok=True)
            _remove_expired(parent)
            for folder in _abandoned(work_folders(parent, prefix)):
                pages = cls(folder, identity, keep_for)
                with suppress(sqlite3.DatabaseError):
                    if keep_for and (position := pages._resumed()):
                        return pages, position
                pages.remove()
            pages = cls(WorkFolder.create(parent, prefix).outlast(), identity, keep_for)
        pages.start_again()
        return pages, None

    def _resumed(self) -> Position | None:
        database = self._database
        database.executescript(_SCHEMA)
        query = "SELECT began, first_attempt FROM fetch WHERE format = ? AND identity = ?"
        known = database.execute(query, (FORMAT, self._identity)).fetchone()
        last = database.execute("SELECT id, position FROM pages WHERE position NOT NULL ORDER BY id DESC").fetchone()
        if not (known and last):
            return None
        self.began, self._first_attempt = dt.datetime.fromisoformat(known[0]), known[1] or last[0]
        with database:
            database.execute("DELETE FROM pages WHERE id > ?", last[:1])
            database.execute("DELETE FROM keys WHERE page > ?", last[:1])
            database.execute("UPDATE fetch SET first_attempt = ?", (self._first_attempt,))
        self._prolong()
        return _position(last[1])

    def start_again(self) -> None:
        self.began, self._first_attempt = dt.datetime.now(dt.UTC), 0
        with _disk(), self._database as database:
            database.executescript(f"{_SCHEMA} BEGIN; DELETE FROM pages; DELETE FROM keys; DELETE FROM fetch;")
            database.execute("INSERT INTO fetch VALUES (?, ?, ?, 0)", (FORMAT, self._identity, self.began.isoformat()))

    def add(
        self,
        asked: Position,
        after: Position,
        body: bytes = b"",
        rows: int = 0,
        keys: Sequence[bytes | None] = (),
        *,
        is_arrow: bool = False,
        is_last: bool = False,
    ) -> None:
        """A last page is asked for again by a run that resumes, since the source may have grown."""
        place = asked.level, _parent(asked), asked.pages + 1
        values = *place, rows, _text(asked), None if is_last else _text(after), is_arrow, body
        with _disk(), self._database as database:
            page = database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
            keyed = ((page, line, after.level, key) for line, key in enumerate(keys) if key)
            database.executemany("INSERT INTO keys VALUES (?, ?, ?, ?)", keyed)
            self._prolong()

    def positions(self) -> Iterator[Position]:
        return (_position(text) for (text,) in self._all("SELECT position FROM pages WHERE position NOT NULL"))

    def ends(self, position: Position) -> list[tuple[Position | None, bytes]]:
        """The first and last pages with rows of `position`'s list: how each was asked for, and its body."""
        among = "FROM pages WHERE level = ?1 AND parent = ?2 AND rows > 0"
        query = f"SELECT asked, body FROM pages WHERE id IN ((SELECT min(id) {among}), (SELECT max(id) {among}))"
        found = self._all(f"{query} ORDER BY id", position.level, _parent(position))
        return [(_position(asked) if asked else None, body) for asked, body in found]

    def rows(self, level: int) -> int:
        return int(self._all("SELECT total(rows) FROM pages WHERE level = ?", level)[0][0])

    def size(self, level: int) -> int:
        return int(self._all("SELECT total(length(body)) FROM pages WHERE level = ?", level)[0][0])

    def read(self, level: int) -> Iterator[Kept]:
        """The pages that have rows, one at a time."""
        self._all("CREATE INDEX IF NOT EXISTS by_key ON keys (level, key, page, line)")
        replaced = """
            SELECT line FROM keys AS k WHERE page = ? AND EXISTS (
                SELECT 1 FROM keys AS later
                WHERE later.level = k.level AND later.key = k.key AND (later.page, later.line) > (k.page, k.line)
            )"""
        for (page,) in self._all("SELECT id FROM pages WHERE level = ? AND rows > 0 ORDER BY id", level):
            ((parent, number, rows, is_arrow, body),) = self._all(
                "SELECT parent, number, rows, is_arrow, body FROM pages WHERE id = ?", page
            )
            lines = frozenset(line for (line,) in self._all(replaced, page))
            yield Kept(parent, number, rows, is_arrow, body, lines, page <= self._first_attempt)

    def keep(self) -> None:
        """Leaves the pages to a later run, if that could go on from them."""
        with suppress(EtlanticError):
            if self._keep_for and self._all("SELECT 1 FROM pages WHERE position NOT NULL LIMIT 1"):
                self._database.close()
                self._folder.release()
                return
        self.remove()

    def remove(self) -> None:
        # Closing would first copy the log into a file that is still there.
        with suppress(OSError):
            self._file.unlink()
        self._database.close()
        self._folder.remove()

    def _all(self, query: str, *values: object) -> list[Any]:
        with _disk():
            return self._database.execute(query, values).fetchall()

    def _prolong(self) -> None:
        until = time.time() + self._keep_for
        os.utime(self._folder.path / _UNTIL, (until, until))


def _parent(position: Position) -> int:
    return position.parents + 1 if position.level else 0


def _text(position: Position) -> str | None:
    """None for a position that cannot be kept: it is not plain data, or it holds a credential."""

    def refuse(part: object) -> None:
        raise TypeError

    with suppress(TypeError, RecursionError):
        text = json.dumps(frozen(tuple(position._replace(cursor=without_key(position.cursor))), refuse))
        return None if holds_credential(text) else text
    return None


def _position(text: str) -> Position:
    return Position(*thawed(json.loads(text)))


def _abandoned(paths: list[Path]) -> Iterator[WorkFolder]:
    """In a folder that all users share, another's pages are neither read nor removed."""
    for path in paths:
        with suppress(FileNotFoundError):
            is_ours = os.name == "nt" or path.lstat().st_uid == os.getuid()
            if is_ours and (folder := WorkFolder.if_abandoned(path)):
                yield folder


def _remove_expired(parent: Path) -> None:
    prefixes = {found[0] for name in os.listdir(parent) if (found := re.match(rf"{_PREFIX}\w{{24}}-", name))}
    expired = [path for prefix in prefixes for path in work_folders(parent, prefix) if _until(path) < time.time()]
    for folder in _abandoned(expired):
        folder.remove()


def _until(folder: Path) -> float:
    try:
        return (folder / _UNTIL).stat().st_mtime
    except OSError:
        return 0


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as failure:
        why = (failure.strerror if isinstance(failure, OSError) else None) or failure
        message = f"Pages cannot be kept on disk ({why}). Make room, or set {FOLDER} to another folder."
        raise EtlanticError(Code.BAD_FILE, message) from None
