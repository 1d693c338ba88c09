"""Frames that have data: the relation that reads a dataset, and the dataset that a relation gives."""

from __future__ import annotations

import attrs

from etlantic import rewrites
from etlantic.analysis import relations
from etlantic.analysis.provenance import port_read
from etlantic.catalog.registry import call
from etlantic.errors import Code, EtlanticError
from etlantic.io.memory import DatasetSource
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest, open_source
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, InputPort, OutputPort
from etlantic.ir.provenance import provenance_of
from etlantic.ir.schema import Schema
from etlantic.ir.states import folded
from etlantic.ir.walk import post_order
from etlantic.runtime.arrivals import with_arrivals
from etlantic.runtime.execution import Compiled, compile_definition, execute
from etlantic.runtime.provenance import traced, with_blanks
from etlantic.runtime.stacking import with_stacked_unions


@attrs.frozen(eq=False, repr=False)
class Datasets:
    """What a frame's sources read. One that is made from two holds theirs as they are, so a union copies nothing."""

    own: Dataset | None = None
    merged: tuple[Datasets, ...] = ()
    # How Spark was asked to join what these datasets give, which decides the order of the joined rows.
    join_hint: str | None = None

    def join_hints(self) -> dict[str, str]:
        """By port."""
        parts = post_order([self], lambda part: part.merged)
        return {port: part.join_hint for part in parts if part.join_hint for port in part.by_port()}

    def by_port(self) -> dict[str, Dataset]:
        parts = post_order([self], lambda part: part.merged)
        return {_port(part.own): part.own for part in parts if part.own is not None}


def merge(left: Datasets | None, right: Datasets | None) -> Datasets | None:
    """None stands for a symbolic frame, and whatever is made from one is symbolic too."""
    if left is None or right is None:
        return None
    return left if left is right else Datasets(merged=(left, right))


def _port(dataset: Dataset) -> str:
    """It only has to differ from the ports of the frames that this one may meet."""
    return f"frame_{id(dataset):x}"


def require_data(data: Datasets | None) -> Datasets:
    if data is None:
        raise EtlanticError(
            Code.NO_DATA,
            "This frame is symbolic: inside a transformation there is no data to act on. "
            "Return the frame, and call the action on an output of et.run(...).",
        )
    return data


def standalone(relation: r.Relation, data: Datasets | None) -> tuple[Definition, dict[str, Dataset], Session]:
    """A frame that has data as a definition of its own, with its inputs and their session."""
    by_port = require_data(data).by_port()
    steps = list(r.steps([relation]))
    datasets = {step: _read_by(step, by_port) for step in steps if isinstance(step, r.Source)}
    first = next(iter(datasets.values())).session
    if {dataset.session.compiler.name for dataset in datasets.values()} != {first.compiler.name}:
        raise EtlanticError(Code.BAD_INPUT, "These frames belong to different engines. Make them with one engine=.")
    if len(zones := sorted({dataset.session.zone for dataset in datasets.values()})) > 1:
        message = f"These frames have different time zones, {' and '.join(zones)}. Make them with one timezone=."
        raise EtlanticError(Code.BAD_INPUT, message)
    if len(datasets) > r.SHORT_UNION and rewrites.are_on():
        relation, datasets = with_stacked_unions(steps, datasets, require_data(data).join_hints(), source_of)
    definition = Definition("frame", tuple(map(InputPort, datasets)), (), (OutputPort("result", relation),))
    return definition, {source.port: dataset for source, dataset in datasets.items()}, first


def _read_by(source: r.Source, by_port: dict[str, Dataset]) -> Dataset:
    dataset = by_port[port_read(source)].current()
    if port_read(source) == source.port:
        return dataset
    table = traced(dataset.runnable(), provenance_of(source.schema), dataset.session)
    # An engine's own scan of a text file also has the columns that no contract asked for.
    return Dataset(dataset.session, with_blanks(table, source.schema, dataset.session))


def compiled_frame(relation: r.Relation, data: Datasets | None) -> Compiled:
    """The frame's query. No dataset is computed for it."""
    definition, inputs, session = standalone(relation, data)
    tables = {port: dataset.table for port, dataset in inputs.items()}
    definition = with_arrivals(definition, inputs, tables, require_data(data).join_hints())
    return compile_definition(definition, session.compiler, session.zone, tables)


def evaluate(relation: r.Relation, data: Datasets | None) -> Dataset:
    """The lazy result of a frame that has data."""
    if isinstance(relation, r.Source) and data is not None:
        dataset = data.by_port()[relation.port]
        # The user's own state columns may stand anywhere, and have yet to be applied to their values.
        if dataset.planned is not None or relation.schema is dataset.table.schema:
            return dataset.current()
    definition, inputs, session = standalone(relation, data)
    request = ReadRequest(session, None, "The frame")
    tables = {port: open_source(DatasetSource(dataset), request) for port, dataset in inputs.items()}
    definition = with_arrivals(definition, inputs, tables, require_data(data).join_hints())
    try:
        return execute(definition, tables, {}, session)["result"]
    except EtlanticError as error:
        if error.code != Code.UNSUPPORTED or (branched := _with_literal_patterns(relation, data)) is relation:
            raise
    return evaluate(branched, data)


def _with_literal_patterns(relation: r.Relation, data: Datasets | None) -> r.Relation:
    from etlantic.runtime.column_patterns import with_literal_patterns

    def rows_of(listing: r.Relation) -> list[tuple[object, ...]]:
        return list(zip(*evaluate(listing, data).to_arrow().to_pydict().values(), strict=True))

    return with_literal_patterns(relation, rows_of)


def source_of(dataset: Dataset) -> r.Source:
    """A relation that reads `dataset`."""
    schema = folded(dataset.table.schema)
    if schema is not dataset.table.schema and dataset.planned is not None and len(schema) == len(dataset.planned):
        pairs = zip(schema, dataset.planned, strict=True)
        schema = Schema(attrs.evolve(own, states=known.states, nullable=known.nullable) for own, known in pairs)
    return r.Source(schema, _port(dataset))


def count_rows(dataset: Dataset) -> int:
    counted = relations.group(source_of(dataset), [], [("count", call("dtcs:count_all"))])
    return int(evaluate(counted, Datasets(dataset)).to_arrow()[0][0].as_py())
