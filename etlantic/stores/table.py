"""`Table`: a table to read, or to load."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.interface.program import EngineTable
from etlantic.io.source import ReadRequest, Source
from etlantic.io.tables import open_table
from etlantic.stores.outbox.pushing import Push

if TYPE_CHECKING:
    from etlantic.interface.store import Store, TableName

# The options that each kind takes, of those that not all do.
_OPTIONS = {
    "table": (),
    "append": (),
    "merge": ("key", "latest_by", "deleted_when"),
    "tracked": ("key",),
    "scd2": ("key", "latest_by", "deleted_when"),
}


def _location(store: str | os.PathLike[str] | None) -> str | None:
    if store is not None and not (isinstance(store, str | os.PathLike) and os.fspath(store)):
        raise EtlanticError(Code.BAD_TABLE, "store= is a path or a URI. Pass an open connection as connection=.")
    # A path's first folder may have a colon in its name.
    return f"duckdb:{os.fspath(store)}" if isinstance(store, os.PathLike) else store


def _columns(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _audits(audits: Any) -> tuple[Any, ...]:
    return tuple(audits) if isinstance(audits, Iterable) else (audits,)


@attrs.frozen(repr=False)
class Table(Source):
    """A table in a `store`, or else in the DuckDB database or Spark catalogue that is passed as `connection=`.

    As an output, its `kind` says what a run does: `table` replaces all rows, `append` adds rows, `merge` upserts on
    `key`, `tracked` replaces the groups of `key` that changed, and `scd2` keeps each key's history. With `push`, its
    changes are sent on after each commit.
    """

    name: str
    store: str | None = attrs.field(default=None, converter=_location, kw_only=True)
    kind: str = attrs.field(default="table", kw_only=True)
    key: tuple[str, ...] = attrs.field(default=(), converter=_columns, kw_only=True)
    latest_by: str | None = attrs.field(default=None, kw_only=True)
    deleted_when: str | None = attrs.field(default=None, kw_only=True)
    audits: tuple[Any, ...] = attrs.field(default=(), converter=_audits, kw_only=True)
    push: Push | None = attrs.field(default=None, kw_only=True)
    on_change: str = attrs.field(default="warn", kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name or "\0" in self.name:
            raise EtlanticError(Code.BAD_TABLE, "A table's name is text that is not empty, and has no NUL in it.")
        if not isinstance(self.kind, str) or self.kind not in _OPTIONS:
            raise self._bad(f"kind= is one of {', '.join(map(repr, _OPTIONS))}")
        if self.on_change not in ("warn", "backfill"):
            raise self._bad("on_change= is 'warn' or 'backfill'")
        for option in _OPTIONS["merge"]:
            if getattr(self, option) not in (None, ()) and option not in _OPTIONS[self.kind]:
                kinds = " or ".join(repr(kind) for kind, options in _OPTIONS.items() if option in options)
                raise self._bad(f"{option}= has no meaning for the kind {self.kind!r}. Pass kind={kinds}")
        if _OPTIONS[self.kind] and not self.key:
            raise self._bad(f"the kind {self.kind!r} needs key=, the columns that identify a row")
        named = [*self.key, *(name for name in (self.latest_by, self.deleted_when) if name is not None)]
        if not all(isinstance(name, str) for name in named) or len(set(named)) < len(named):
            raise self._bad("key=, latest_by= and deleted_when= are the names of different columns")
        if self.push is not None:
            self._check_push(self.push)

    def _check_push(self, push: object) -> None:
        if not isinstance(push, Push):
            raise self._bad("push= is one push of a blueprint, called with its arguments, as in push=crm()")
        if (kinds := push.supported_kinds) is not None and self.kind not in kinds:
            raise self._bad(f"the push {push.name!r} takes only the kinds {', '.join(map(repr, kinds))}")
        push.check()

    def _bad(self, problem: str) -> EtlanticError:
        return EtlanticError(Code.BAD_TABLE, f"Table {self.name!r}: {problem}.")

    @property
    def _store(self) -> Store | None:
        from etlantic.stores.discovery import store_at

        return None if self.store is None else store_at(self.store)

    @property
    def _name(self) -> TableName:
        """A name with one dot inside it is a schema and a table. Any other is a table's whole name."""
        from etlantic.interface.store import TableName

        parts = self.name.split(".")
        return TableName(*parts) if len(parts) == 2 and all(parts) else TableName(None, self.name)

    @property
    def reads_when_opened(self) -> bool:  # type: ignore[override]
        return self.store is not None

    @property
    def origin(self) -> str:
        return f"table {self.name}"

    def open(self, request: ReadRequest) -> EngineTable:
        from etlantic.stores.reading import read_table

        if (store := self._store) is None:
            return open_table(self.name, request)
        with store.snapshot() as snapshot:
            return read_table(snapshot, self._name, request, store.shown)

    def __repr__(self) -> str:
        given = {f.name: value for f in attrs.fields(Table)[1:] if (value := getattr(self, f.name)) != f.default}
        given |= {"store": self._store.shown} if self._store else {}
        return f"Table({self.name!r}{''.join(f', {name}={value!r}' for name, value in given.items())})"
