"""An engine with its connection and the run's time zone, and the tables that live in it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs

from etlantic.backend.compiler import Compiler
from etlantic.backend.failures import engine_errors
from etlantic.backend.program import Table

if TYPE_CHECKING:
    import pyarrow as pa


@attrs.define(eq=False)
class Session:
    compiler: Compiler[Any]
    connection: Any
    zone: str
    # The SparkSession that opened this one, if any. It may change the zone.
    owner: Any = None


@attrs.frozen(eq=False)
class Dataset:
    """What a frame that has data reads."""

    session: Session
    table: Table

    def to_arrow(self) -> pa.Table:
        from etlantic.runtime.arrow import as_declared

        compiler = self.session.compiler
        with engine_errors(compiler.name):
            return as_declared(compiler.to_arrow(self.table, self.session.connection), self.table.schema)

    def to_native(self) -> Any:
        compiler = self.session.compiler
        with engine_errors(compiler.name):
            return compiler.export(self.table, self.session.connection)
