"""An input's table, with the columns that say where its rows came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from etlantic.analysis import relations
from etlantic.interface.program import EngineTable
from etlantic.io.session import Dataset, Session
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, InputPort, OutputPort
from etlantic.ir.expressions import Literal
from etlantic.ir.provenance import CELL, URI, provenance_field
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import folded
from etlantic.runtime.execution import execute


def traced(table: EngineTable, names: Sequence[str], session: Session) -> EngineTable:
    """`table` with these columns. A cell that its source has no text for is the value, as a CSV file would spell it."""
    if not (names := [name for name in names if name not in table.schema.names]):
        return table
    table = with_blanks(table.trace(names) if table.trace else table, map(provenance_field, names), session)
    cells = {name: name.removeprefix(CELL) for name in names if name.startswith(CELL)}
    return _with_cells(table, cells, session) if cells else table


def with_blanks(table: EngineTable, fields: Iterable[Field], session: Session) -> EngineTable:
    """`table` with any of `fields` that it lacks. As in Spark, the URI of a row from no file is empty."""
    if not (absent := [field for field in fields if field.name not in table.schema.names]):
        return table
    source = r.Source(folded(table.schema), "rows")
    blanks = [(field.name, Literal("" if field.name == URI else None, field.type), None) for field in absent]
    output = OutputPort("result", relations.with_columns(source, blanks))
    definition = Definition("provenance", (InputPort(source),), (), (output,))
    return execute(definition, {"rows": table}, {}, session)["result"].table


def _with_cells(table: EngineTable, cells: Mapping[str, str], session: Session) -> EngineTable:
    import pyarrow.compute as pc

    from etlantic.io.files.tables import stored
    from etlantic.io.files.writing.render import as_text

    schema = table.schema

    def filled() -> Iterator[Any]:
        for piece in Dataset(session, table).pieces():
            for name, own in cells.items():
                # A missing column is for the check of the contract to report.
                for at in sorted(schema.positions(own), key=lambda at: schema[at].name != own)[:1]:
                    texts = pc.coalesce(piece[name], as_text(piece[at].combine_chunks(), schema[at].type))
                    piece = piece.set_column(schema.names.index(name), name, texts)
            yield piece

    return stored(filled(), Schema(schema), session.compiler, session.connection)


def keeping_trace(table: EngineTable, change: Callable[[EngineTable], EngineTable]) -> EngineTable:
    """What `change` makes of `table`, which it will also make of the same rows with their provenance."""
    trace = table.trace
    return attrs.evolve(change(table), trace=trace and (lambda names: change(trace(names))))
