"""An engine with its connection and the run's time zone, and the tables that live in it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import attrs

from etlantic.interface.compiler import Compiler
from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable
from etlantic.io.blame import blaming_files
from etlantic.ir.relations import Relation
from etlantic.ir.schema import Schema

if TYPE_CHECKING:
    import pyarrow as pa

    from etlantic.io.check_report import CheckReport


@attrs.define(eq=False)
class Session:
    compiler: Compiler[Any]
    connection: Any
    zone: str
    # The SparkSession that opened this one, if any. It may change the zone.
    owner: Any = None
    # False if the engine found or made the connection by itself, so that its catalogue may not outlast the process.
    has_users_connection: bool = True
    # The steps whose rows are to be cached or observed; see `runtime.caching`.
    wishes: WeakKeyDictionary[Relation, Any] = attrs.field(factory=WeakKeyDictionary, init=False)


@attrs.frozen(eq=False)
class Dataset:
    """What a frame that has data reads."""

    session: Session
    table: EngineTable
    # For one of several outputs: the same rows, over shared work that is done once when first asked for.
    after_shared_work: Callable[[], EngineTable] | None = None
    # For a plan's output: its columns with their states, which `table` holds as columns of their own.
    planned: Schema | None = None
    # For generated rows: what they were made from. Datasets with one recipe have the same rows.
    recipe: str | None = None
    # Whether these rows are the answer to a statement, which needed no engine.
    is_answer: bool = False
    # The URIs of the files that `spark.read` found.
    files: tuple[str, ...] = ()
    # For rows that a cache or checkpoint keeps: whether they were made from "files" or from "local" rows.
    kept_from: str | None = None
    # The results of the checks in the plan that gave these rows.
    checks: tuple[CheckReport, ...] = ()

    def version(self) -> object:
        """For a table that can be written to: something that differs once its rows do."""
        return None

    def current(self) -> Dataset:
        """What an action that starts now reads. Only a table's rows differ from one action to the next."""
        return self

    def runnable(self) -> EngineTable:
        table = self.after_shared_work() if self.after_shared_work else self.table
        _check_leases(table)
        return table

    @contextmanager
    def running(self) -> Iterator[EngineTable]:
        """The table to run inside the block. Its files are checked afterwards too, as they may change meanwhile."""
        with blaming_files(self.table.leases), engine_errors(self.session.compiler.name):
            table = self.runnable()
            try:
                yield table
            except Exception:
                _check_leases(table)
                raise
            _check_leases(table)

    def to_arrow(self) -> pa.Table:
        """Computes all the rows, as one Arrow table."""
        from etlantic.io.arrow import as_declared, with_exact_types

        with self.running() as table:
            data = as_declared(self.session.compiler.to_arrow(table, self.session.connection), table.schema)
            return with_exact_types(data, table.schema)

    def pieces(self, folder: str | None = None) -> Generator[pa.Table]:
        """What `to_arrow` gives, a piece at a time. `folder` is a free path for the engine's temporary files."""
        from etlantic.io.arrow import as_declared
        from etlantic.scratch.paths import scratch_path

        compiler = self.session.compiler
        with self.running() as table:
            pieces = compiler.files.batches(table, self.session.connection, folder or scratch_path())
            for piece in [compiler.to_arrow(table, self.session.connection)] if pieces is None else pieces:
                yield as_declared(piece, table.schema)

    def to_native(self) -> Any:
        """The engine's own lazy frame over these rows."""
        compiler = self.session.compiler
        with engine_errors(compiler.name):
            _check_leases(self.table)
            table = self.table.lasting()
            for lease in table.leases:
                lease.pin()
            return compiler.export(table, self.session.connection)


def _check_leases(table: EngineTable) -> None:
    for lease in table.leases:
        lease.check()
