"""What a store of tables implements. `docs/stores.md` is its manual."""

from __future__ import annotations

import datetime as dt
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t

if TYPE_CHECKING:
    import pyarrow as pa

    from etlantic.interface.program import EngineTable

KINDS = ("table", "append", "merge", "tracked", "scd2")
# The schema of the tables in which runs are recorded.
LEDGER = "_etlantic"
# What `scd2` adds to a table's columns.
HISTORY = Schema([Field("valid_from", t.Zoned), Field("valid_to", t.Zoned), Field("is_current", t.Boolean)])


class TableName(NamedTuple):
    """Both parts are data, and may hold any character."""

    # None for the store's default one.
    schema: str | None
    table: str

    def __str__(self) -> str:
        return self.table if self.schema is None else f"{self.schema}.{self.table}"


class Description(NamedTuple):
    schema: Schema
    # The columns that have no portable type, with the reason. A load leaves them alone.
    unreadable: Mapping[str, str]


@attrs.frozen
class Selection:
    """The part of a table that a reader needs."""

    columns: Schema
    # Only the rows that have these values.
    equal: Mapping[str, str] = attrs.field(factory=dict)
    # A column and a value. The reader drops the rows below it, though not nulls, so the store may leave them out.
    since: tuple[str, Any] | None = None
    # Likewise for an integer column without nulls, and the rows from this value up.
    until: tuple[str, int] | None = None

    def typed(self, piece: pa.Table) -> pa.Table:
        """A piece that a store gave, under exactly the names and types of `columns`."""
        import pyarrow as pa

        from etlantic.types.arrow import to_arrow_type

        wanted = pa.schema([(field.name, to_arrow_type(field.type)) for field in self.columns])
        return piece.rename_columns(wanted.names).cast(wanted) if wanted.names else piece.select([])


@attrs.frozen
class Load:
    """How one output's rows enter a table, which has all of their columns, under these names and types."""

    table: TableName
    kind: str
    columns: Schema
    key: tuple[str, ...] = ()
    # A column of the key decides nothing, but lets a key repeat in rows that are equal.
    latest_by: str | None = None
    deleted_when: str | None = None
    # Stored columns that the rows no longer have. They do not count as a change, but an updated row gets null there.
    dropped: tuple[str, ...] = ()
    # When a stored key that the rows lack counts as deleted: "never", "unless_empty" or "always".
    deletes_absent: str = "never"
    # Whether a row also replaces a stored one that `latest_by` says is later.
    overrules_later: bool = False
    # When the versions that `scd2` adds begin.
    at: dt.datetime | None = None
    # For a load by key into a table with an outbox. It is called with "delete", "update" and "insert", in that order,
    # and with those rows: `columns` and then `dropped`. An update has them twice, as they will be and as they were.
    capture: Callable[[str, Iterable[pa.Table]], None] | None = None


class Counts(NamedTuple):
    rows: int = 0
    inserted: int = 0
    updated: int = 0
    deleted: int = 0

    @property
    def changed(self) -> bool:
        return bool(self.inserted or self.updated or self.deleted)


class Snapshot(ABC):
    """A store's tables as they are at one moment."""

    @abstractmethod
    def describe(self, table: TableName) -> Description | None:
        """None if there is no such table."""

    @abstractmethod
    def read(self, table: TableName, selection: Selection) -> Iterator[pa.Table]:
        """The selected columns, in order, a piece at a time and in any Arrow type that casts to theirs exactly."""

    def identity(self, table: TableName) -> str:
        """One text for all the spellings of a table's name, whether or not the table exists."""
        return str(table)


class Transaction(Snapshot):
    """Changes that nobody else sees before `commit`. Its own reads see them."""

    @abstractmethod
    def shape(self, table: TableName, schema: Schema) -> None:
        """Creates the table, or adds and widens columns until it has `schema`. Every column may be null."""

    @abstractmethod
    def drop(self, table: TableName) -> None:
        """Removes a table, which `shape` is about to create anew."""

    @abstractmethod
    def load(self, load: Load, pieces: Iterable[pa.Table]) -> Counts:
        """`pieces` have exactly the names and types of `load.columns`. A load that changes no row writes none."""

    @abstractmethod
    def commit(self) -> None:
        """Makes all the changes visible, or none."""


class EngineTransaction(Transaction):
    """One whose tables an engine that has workers reads and writes by itself, so that no row comes to this process."""

    @abstractmethod
    def scan(self, table: TableName, compiler: Any, connection: Any) -> EngineTable:
        """The table as this transaction has left it so far, for the `Compiler` and its connection."""

    @abstractmethod
    def load_in_engine(self, load: Load, rows: EngineTable, compiler: Any, connection: Any) -> Counts:
        """`load`, for the kinds `table` and `append`. `rows` may lack some of the columns, and have others narrower."""


class Store(ABC):
    """A place that keeps tables. An entry point of the group `etlantic.stores` names a subclass by its scheme."""

    kinds: Sequence[str] = KINDS
    # Whether it has `exclusive` and honours `Load.capture`, so that its tables can be pushed.
    has_outboxes = False

    @abstractmethod
    def __init__(self, location: str) -> None:
        """`location` is the text of `store=`, with its scheme. Nothing is opened yet."""

    @property
    @abstractmethod
    def shown(self) -> str:
        """What reports and messages call this store. It must hold no credentials."""

    def is_same(self, other: Store) -> bool:
        return type(other) is type(self) and other.shown == self.shown

    def check(self, table: TableName, schema: Schema) -> Schema:
        """The types that these columns would be read back with. Raises for a name or type that cannot be kept."""
        return schema

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Snapshot]:
        """It also works while this process has a transaction on the store."""

    @abstractmethod
    def transaction(self, tables: Sequence[TableName]) -> AbstractContextManager[Transaction]:
        """Waits until no other run has one of `tables`. Leaving the block without a commit undoes everything."""

    def exclusive(self, name: str, shown: str) -> AbstractContextManager[Callable[[], object]]:
        """Waits until nobody else has the lock `name`, which leaves the tables free and does not outlive its holder.

        It gives a function that raises if the lock has been lost. Messages call the lock `shown`.
        """
        raise NotImplementedError
