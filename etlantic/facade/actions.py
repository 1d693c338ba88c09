"""What a frame that has data can do: run, and hand over the result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from etlantic.analysis import relations
from etlantic.catalog.registry import call
from etlantic.facade.frame_base import FrameBase, step
from etlantic.facade.rows import Row, rows_of
from etlantic.ir.relations import Relation
from etlantic.runtime.execution import compile_definition, evaluate, standalone

if TYPE_CHECKING:
    import pyarrow as pa


class Actions(FrameBase):
    __slots__ = ()

    def _rows(self, relation: Relation) -> list[Row]:
        data = evaluate(relation).to_arrow()
        return rows_of(data, relation.schema, local_times=self._dialect.naive_datetimes_are_zoned)

    @step
    def toArrow(self) -> pa.Table:
        """Runs the frame. The table's types are the same on every engine."""
        return evaluate(self._relation).to_arrow()

    @step
    def toPandas(self) -> Any:
        return self.toArrow().to_pandas()

    @step
    def to_native(self) -> Any:
        """The engine's own lazy frame. Collect it inside `et.coded_errors()` to get coded errors."""
        return evaluate(self._relation).to_native()

    @step
    def collect(self) -> list[Row]:
        return self._rows(self._relation)

    @step
    def count(self) -> int:
        counted = relations.group(self._relation, [], [("count", call("dtcs:count_all"))])
        return int(self._rows(counted)[0][0])

    @step
    def take(self, num: int) -> list[Row]:
        return self._rows(relations.limit(self._relation, num))

    @overload
    def head(self) -> Row | None: ...
    @overload
    def head(self, n: int) -> list[Row]: ...
    def head(self, n: int | None = None) -> Row | list[Row] | None:
        return self.first() if n is None else self.take(n)

    def first(self) -> Row | None:
        return next(iter(self.take(1)), None)

    def isEmpty(self) -> bool:
        return not self.take(1)

    @step
    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Prints the first `n` rows."""
        from zoneinfo import ZoneInfo

        from etlantic.facade.layout import table_text

        dataset = evaluate(relations.limit(self._relation, n + 1))
        rows = rows_of(dataset.to_arrow(), self._relation.schema, local_times=False)
        width = 20 if truncate is True else int(truncate)
        print(table_text(rows, self._relation.schema, n, width, vertical, ZoneInfo(dataset.session.zone)))

    def printSchema(self, level: int | None = None) -> None:
        from etlantic.types.spark import spark_schema

        fields = ((field.name, field.type, field.nullable) for field in self._relation.schema)
        print(spark_schema(fields).treeString(level or 0))

    @step
    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Prints the SQL or engine plan that the frame compiles to. Every mode prints the same."""
        definition, tables, session = standalone(self._relation)
        given = {port: table.schema for port, table in tables.items()}
        print(compile_definition(definition, session.compiler, session.zone, given).explain())
