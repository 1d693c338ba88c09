"""`Source`: anything that a run reads."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.interface.compiler import Compiler
from etlantic.interface.discovery import Engine, get_compiler, owner_of
from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable
from etlantic.io.columns import ColumnRules
from etlantic.io.session import Session
from etlantic.ir.schema import Field, Schema
from etlantic.types.model import check_zone


@attrs.frozen
class ReadRequest:
    """What a run asks of one of its sources."""

    session: Session
    # The columns that the run needs, if it has a contract for this input.
    contract: Schema | None
    # What messages call the input.
    subject: str
    # What the source decided for itself, such as a separator, for the run's report. Never a cell's value.
    inferred: dict[str, str] = attrs.field(factory=dict)
    columns: ColumnRules = attrs.field(factory=ColumnRules)
    # A cursor and a value. The run drops the rows below it, though not nulls, so the source may leave them out.
    since: tuple[Field, Any] | None = attrs.field(default=None, repr=False)

    def table(self, data: Any) -> EngineTable:
        """Arrow data, a pandas frame, a list of rows or a dict of columns, as a table of the run's engine."""
        from etlantic.io import arrow
        from etlantic.io.values import as_arrow

        given = as_arrow(data, self.contract, self.subject, self.columns)
        converted, schema, unreadable = arrow.normalized(given, self.contract, self.subject)
        return table_with_facts(converted, schema, self.session, unreadable)


def table_with_facts(rows: Any, schema: Schema, session: Session, unreadable: Mapping[str, str] = {}) -> EngineTable:
    """`rows` is an Arrow table as `Compiler.from_arrow` takes it. A small one is copied, and its values are known."""
    from etlantic.io.files.statistics import with_facts

    rows, facts = with_facts(rows)
    with engine_errors(session.compiler.name):
        handle = session.compiler.from_arrow(rows, schema, session.connection)
    if not facts:
        return EngineTable(handle, schema, unreadable, size=rows.nbytes)
    # A copy has no buffer that it uses only part of, and to look for those is slow.
    return EngineTable(handle, schema, unreadable, facts=facts, size=rows.get_total_buffer_size(), rows=rows)


class Source(ABC):
    """An input of a run. Most implement `open` alone, and end it with `return request.table(rows)`."""

    # For data that already lives in an engine: that engine, and its own frame or the session that has the data.
    engine: Compiler[Any] | None = None
    native: Any = None
    session: Session | None = None
    # False if `open` reads nothing from outside, so that the plan need not be tried on the engine beforehand.
    reads_when_opened = True
    # True if `open` has applied the contract's aliases and defaults.
    has_own_names = False

    @property
    def is_live(self) -> bool:
        """Whether it asks a service, so that no two runs can be said to have the same input."""
        return False

    @property
    def origin(self) -> str:
        """Where the rows come from. Incremental runs go on from the earlier ones that had the same origin."""
        return "rows"

    def watermark(self, highest: Any) -> Any:
        """Where the next incremental run may start, given the `highest` cursor that `open` gave. None stays put."""
        return highest

    @abstractmethod
    def open(self, request: ReadRequest) -> EngineTable:
        """Gives the rows as a table of the engine, usually with `request.table`."""


def open_session(sources: Iterable[Source], engine: Engine | None, connection: Any, zone: str | None) -> Session:
    """The engine is the one named, else that of the sources, else that of the connection, else the default."""
    sources = list(sources)
    compiler = choose_engine(sources, engine, connection)
    at_home = [source for source in sources if source.engine and source.engine.name == compiler.name]
    earlier = next((source.session for source in at_home if source.session), None)
    natives = [source.native for source in at_home if source.native is not None]
    is_users = connection is not None or (earlier.has_users_connection if earlier else bool(natives))
    if connection is None and earlier:
        connection = earlier.connection
    zone = check_zone(zone or (earlier.zone if earlier else "UTC"))
    with engine_errors(compiler.name):
        connection = compiler.connect(connection, natives)
        return Session(compiler.for_connection(connection), connection, zone, has_users_connection=is_users)


def choose_engine(sources: Iterable[Source], engine: Engine | None, connection: Any) -> Compiler[Any]:
    if engine is not None:
        return get_compiler(engine)
    owners = [source.engine for source in sources if source.engine]
    if len(names := sorted({owner.name for owner in owners})) > 1:
        raise EtlanticError(Code.BAD_INPUT, f"The inputs belong to {' and '.join(names)}. Choose one with engine=.")
    return get_compiler(owners[0] if owners else None if connection is None else owner_of(connection))


def open_source(source: Source, request: ReadRequest) -> EngineTable:
    """Without a contract, every column must have a portable type."""
    table: object = source.open(request)
    if not isinstance(table, EngineTable):
        message = (
            f"{request.subject} has a source whose `open` gives no table. End it with `return request.table(rows)`."
        )
        raise EtlanticError(Code.BAD_INPUT, message)
    for name, reason in table.unreadable.items():
        if request.contract is None or name in request.contract.names:
            remedy = "Cast or drop it at the source, or give a schema that leaves it out"
            message = f"{request.subject} cannot use column {name!r}: {reason}. {remedy}."
            raise EtlanticError(Code.BAD_INPUT, message)
    return table
