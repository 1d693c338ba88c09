"""Runs SQL over relations and Arrow tables without leaving anything in the user's database."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any
from weakref import WeakKeyDictionary

import attrs
import duckdb

from etlantic.backend import Code, EtlanticError, after_fork, inherited, scratch_path
from etlantic_duckdb.state import Watch

Connection = duckdb.DuckDBPyConnection
Relation = duckdb.DuckDBPyRelation

_CALL = compile("connection.sql(text, params=values)", "<etlantic query>", "eval")
# The public call that skips the relation, `execute`, copies the rows and warns.
_SUBMIT = compile("connection._submit(text, values, 'arrow', 131072).arrow_table()", "<etlantic query>", "eval")
_EXECUTE = compile("connection.execute(text, values).fetchall()[0][0]", "<etlantic statement>", "eval")


class Bound(list[Any]):
    """The values of one statement's parameters."""

    def add(self, value: Any) -> str:
        """Binds one more, and gives its placeholder."""
        self.append(value)
        return f"${len(self)}"


@attrs.frozen(eq=False, slots=False)
class FileScan:
    """The call that reads some files. A statement binds that in half the time of a relation, so most need none."""

    connection: Connection
    # Writes the table reference into a statement, binding what it needs.
    call: Callable[[Bound], str]
    # The first file alone, for the names and types that all of them have.
    sample: Relation

    @cached_property
    def relation(self) -> Relation:
        return query(self.connection, f"FROM {self.call(bound := Bound())}", {}, bound)


@attrs.frozen(eq=False, slots=False)
class Unbound:
    """A query on a connection of our own. Making its relation binds it, and so does running it: most need only one."""

    connection: Connection
    text: str
    # Relations and Arrow tables, so that nothing recurses over a chain of runs.
    tables: Mapping[str, Any]
    values: Sequence[Any]

    @cached_property
    def relation(self) -> Relation:
        return query(self.connection, self.text, self.tables, self.values)

    def to_arrow_table(self) -> Any:
        return eval(_SUBMIT, _scope(self.connection, self.text, self.tables, self.values))


def relation_of(handle: Any) -> Any:
    return handle.relation if isinstance(handle, FileScan | Unbound) else handle


@attrs.define
class _Use:
    """What is known of one connection."""

    # None for a connection of our own, whose state nobody changes.
    watch: Watch | None
    lock: threading.RLock = attrs.field(factory=threading.RLock)
    is_inherited: bool = False


_local = threading.local()
_uses: WeakKeyDictionary[Connection, _Use] = WeakKeyDictionary()


def open_database(path: str, *, read_only: bool = False) -> Connection:
    """A database that downloads no extension, and spills where nobody else can read."""
    try:
        spill = scratch_path()
    except OSError:
        spill = ""
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "parquet_can_have_nan": True,
        "temp_directory": spill,
    }
    return duckdb.connect(path, read_only=read_only, config=config)


@cache
def _database() -> Connection:
    database = open_database(":memory:")
    _uses[database] = _Use(None)
    return database


def own_connection() -> Connection:
    """A connection per thread, to one in-memory database."""
    if not hasattr(_local, "connection"):
        _local.connection = _database().cursor()
        _uses[_local.connection] = _Use(None)
        # In an interactive session it would draw on standard output.
        _local.connection.execute("SET enable_progress_bar = false")
    connection: Connection = _local.connection
    return connection


@after_fork
def _abandon_connections() -> None:
    import ctypes

    for connection, use in _uses.items():
        use.is_inherited = True
        # Closing it, even at exit, would wait for the parent's threads and delete the parent's spill.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))
    vars(_local).clear()
    _database.cache_clear()


def _use_of(connection: Connection) -> _Use:
    use = _uses.get(connection) or _uses.setdefault(connection, _Use(Watch(own_connection)))
    if use.is_inherited:
        raise inherited("This frame's DuckDB connection")
    return use


def is_own(connection: Connection) -> bool:
    return _use_of(connection).watch is None


@contextmanager
def turn_on(connection: Connection, text: str = "") -> Iterator[None]:
    """Surrounds every use of a connection, and refuses one whose state would change `text` or an earlier query.

    A connection runs one query at a time, and a frame keeps its connection when it passes to another thread.
    """
    use = _use_of(connection)
    with use.lock:
        if use.watch:
            use.watch.check(connection, text)
        yield


def connection_of(relation: Relation) -> Connection:
    # No public call binds parameters over a relation; passing them as a table would cost all pushdown.
    connection = getattr(relation, "_con", None)
    if not isinstance(connection, Connection):
        raise EtlanticError(Code.BAD_INPUT, "Pass the relation's DuckDB connection: et.run(..., connection=con).")
    return connection


def query(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()) -> Relation:
    """A lazy relation that keeps its `tables` alive.

    DuckDB looks an unknown table up among its caller's variables, so the call is made from a frame that has them.
    A table in the database would win, so their names start with `etlantic_`.
    """
    with turn_on(connection, text):
        relation: Relation = eval(_CALL, _scope(connection, text, tables, values))
        if watch := _use_of(connection).watch:
            watch.queries[relation] = text
    return relation


def deferred_query(
    connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any]
) -> Relation | Unbound:
    """As `query`. A user's connection is asked at once, since its state decides what the text means."""
    if not (is_own(connection) and _can_submit()):
        return query(connection, text, tables, values)
    return Unbound(connection, text, {name: relation_of(handle) for name, handle in tables.items()}, values)


@cache
def _can_submit() -> bool:
    """`_submit` is private, so another release of DuckDB may lack it."""
    try:
        with _database().cursor() as connection:
            return bool(Unbound(connection, "SELECT $1 AS n", {}, [1]).to_arrow_table().to_pylist() == [{"n": 1}])
    except (AttributeError, TypeError):
        return False


def fetch(connection: Connection, relation: Relation | Unbound) -> Any:
    """The rows as an Arrow table."""
    with turn_on(connection):
        try:
            return relation.to_arrow_table()
        except Exception as failure:
            if "arrow_large_buffer_size" not in str(failure) or not is_own(connection):
                raise
        # One batch has over 2 GB of text. Wide offsets would cost every other result a conversion.
        connection.execute("SET arrow_large_buffer_size = true").fetchall()
        try:
            return relation.to_arrow_table()
        finally:
            connection.execute("RESET arrow_large_buffer_size").fetchall()


def statement(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()) -> Any:
    """Runs a statement that is not a query, and gives the one value that it reports."""
    with turn_on(connection, text):
        return unwatched_statement(connection, text, tables, values)


def unwatched_statement(
    connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()
) -> Any:
    """As `statement`, on a connection that runs no plan."""
    return eval(_EXECUTE, _scope(connection, text, tables, values))


def _scope(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any]) -> dict[str, Any]:
    relations = {name: relation_of(handle) for name, handle in tables.items()}
    return {"connection": connection, "text": text, "values": list(values), **relations}
