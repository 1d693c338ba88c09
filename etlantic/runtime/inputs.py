"""Opens a source for a contract: under the contract's own names, and with its defaults."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

import attrs

from etlantic.analysis import relations
from etlantic.analysis.outside import accepting_own_names, inside_value, only_one, record_type
from etlantic.catalog.registry import call
from etlantic.interface.program import EngineTable
from etlantic.io.columns import outside_view
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest, Source, open_source
from etlantic.ir.expressions import Expr, FieldRef
from etlantic.ir.provenance import REJECT_COLUMNS, provenance_of
from etlantic.ir.rules import UUID, Terms
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import state_column
from etlantic.runtime.frames import Datasets, evaluate, source_of
from etlantic.runtime.provenance import keeping_trace
from etlantic.types.model import Binary, String

# What the report says of an input that has the columns of rejects.
MENDED = "mended rejects"


def open_input(source: Source, request: ReadRequest, terms: Terms) -> EngineTable:
    """`request.contract` has the fields' own names. The source sees only those that they have outside."""
    contract = request.contract
    if contract is None or source.has_own_names:
        return open_source(source, request)
    table = _with_own_names(source, request, contract, terms) if terms.shapes_members else _opened(source, request)
    uuids = {field.name for field, said in terms.of_fields(contract) if UUID in said.rules}
    return keeping_trace(table, partial(_with_uuids_as_text, uuids, request.session)) if uuids else table


def _opened(source: Source, request: ReadRequest) -> EngineTable:
    note = partial(request.inferred.setdefault, MENDED, "yes")
    table = open_source(source, attrs.evolve(request, columns=attrs.evolve(request.columns, note_rejects=note)))
    declared = {field.name: field.type for field in request.contract or ()}
    is_untyped = any(field.type is String and declared.get(field.name, String) is not String for field in table.schema)
    are_rejects = {*REJECT_COLUMNS} <= {*table.schema.names, *table.unreadable}
    if are_rejects and not {*REJECT_COLUMNS} & declared.keys():
        note()
    if not (is_untyped and are_rejects):
        return table
    from etlantic.io.files.reading.mended import read_as_csv

    return read_as_csv(table, request)


def _with_uuids_as_text(names: Collection[str], session: Session, table: EngineTable) -> EngineTable:
    """Arrow and Parquet store a UUID as 16 bytes."""
    dataset = Dataset(session, table)
    relation = source_of(dataset)
    stored = [(at, field) for at, field in enumerate(relation.schema) if field.name in names and field.type is Binary]
    texts = [(field.name, call("etlantic:hex", field.ref), at) for at, field in stored]
    return evaluate(relations.with_columns(relation, texts), Datasets(dataset)).table if texts else table


def _with_own_names(source: Source, request: ReadRequest, contract: Schema, terms: Terms) -> EngineTable:
    subject = request.subject
    if source.session is not None:
        terms = accepting_own_names(terms, record_type(contract))
    outside, columns = outside_view(contract, terms, subject)
    table = _opened(source, attrs.evolve(request, contract=outside, columns=columns))
    present = {*table.schema.names}
    absent = [field for field in outside if field.name not in present]
    unused = [name for name in (*table.schema.names, *table.unreadable) if name not in columns.origins]
    columns.check(subject, outside, absent, unused)
    return keeping_trace(table, partial(_completed, contract, terms, request))


def _completed(contract: Schema, terms: Terms, request: ReadRequest, table: EngineTable) -> EngineTable:
    subject, dataset = request.subject, Dataset(request.session, table)
    relation = source_of(dataset)
    values: dict[str, Expr] = {}
    for wanted, said in terms.of_fields(contract):
        named = ([field for field in relation.schema if field.name == name] for name in said.names(wanted.name))
        found = [field.ref for fields in named for field in only_one(fields, subject)]
        values[wanted.name] = inside_value(found, wanted, said, subject)
    values |= {name: relation.schema[name].ref for name in provenance_of(relation.schema)}
    if all(isinstance(value, FieldRef) for value in values.values()):
        own = {field.id: field.name for field in relation.schema}
        renamed = {own[value.id]: name for name, value in values.items() if isinstance(value, FieldRef)}
        return attrs.evolve(table, schema=_renamed(table.schema, renamed))
    completed = relations.project(relation, [(Field.of(name, value), value) for name, value in values.items()])
    return evaluate(completed, Datasets(dataset)).table


def _renamed(schema: Schema, names: dict[str, str]) -> Schema:
    """An unused column gives way to a field that takes its name."""
    names = names | {state_column(old): state_column(new) for old, new in names.items()}
    return Schema(
        attrs.evolve(field, name=names.get(field.name, f"${position}")) for position, field in enumerate(schema)
    )
