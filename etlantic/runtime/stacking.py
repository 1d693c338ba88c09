"""Makes a long union of small tables in memory one table. An engine's time for a union outgrows its parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from etlantic.interface.program import column_name, total_size
from etlantic.io.session import Dataset
from etlantic.io.source import table_with_facts
from etlantic.ir import relations as r
from etlantic.ir.expressions import Expr, FieldRef, Literal
from etlantic.ir.schema import Field, Schema
from etlantic.types.model import stored_type

if TYPE_CHECKING:
    import pyarrow as pa

# A constant is repeated for each row, which these keep cheap. Larger parts would gain little.
_MAX_PART_ROWS = 10_000
_MAX_CONSTANT_LETTERS = 200
# What a column is: the input's column at that position, or a constant.
Choice = int | Literal


def with_stacked_unions(
    steps: Sequence[r.Relation],
    datasets: dict[r.Source, Dataset],
    hinted: Collection[str],
    source_of: Callable[[Dataset], r.Source],
) -> tuple[r.Relation, dict[r.Source, Dataset]]:
    """The last of `steps`, and what it reads then. The ports that are `hinted` for a join stay apart."""
    unions = _long_unions(steps, {step: dataset for step, dataset in datasets.items() if step.port not in hinted})
    if not unions:
        return steps[-1], datasets
    rebuilt: dict[r.Relation, r.Relation] = {}
    read = dict(datasets)
    for union in unions:
        dataset = _stacked(union, datasets)
        read[source := source_of(dataset)] = dataset
        rebuilt[union] = r.Relabel(union.schema, source)
    for step in steps:
        if step not in rebuilt:
            rebuilt[step] = step.with_inputs([rebuilt[side] for side in step.inputs])
    root = rebuilt[steps[-1]]
    return root, {step: read[step] for step in r.steps([root]) if isinstance(step, r.Source)}


def _long_unions(steps: Sequence[r.Relation], datasets: Mapping[r.Source, Dataset]) -> list[r.Union]:
    """The largest unions whose parts do no more than choose columns of small tables among `datasets`, or constants."""
    readers = Counter(source for step in steps for source in step.inputs)
    parts: dict[r.Relation, int] = {step: 1 for step, dataset in datasets.items() if _is_small(step, dataset)}
    for step in steps:
        is_own = step.inputs and all(side in parts and readers[side] == 1 for side in step.inputs)
        if is_own and (isinstance(step, r.Union) or _choices(step) is not None):
            parts[step] = sum(parts[side] for side in step.inputs)
    found: list[r.Union] = []
    inside: set[r.Relation] = set()
    for step in reversed(steps):
        if step not in inside and isinstance(step, r.Union) and parts.get(step, 0) > r.SHORT_UNION:
            found.append(step)
        elif step not in inside:
            continue
        inside.update(step.inputs)
    return found


def _is_small(source: r.Source, dataset: Dataset) -> bool:
    """How Spark would have come by other rows bears on the order of a join."""
    rows = dataset.table.rows
    if rows is None or dataset.after_shared_work or dataset.recipe or dataset.kept_from or dataset.files:
        return False
    return len(rows) <= _MAX_PART_ROWS and source.schema is dataset.table.schema and _is_plain(source.schema)


def _is_plain(schema: Schema) -> bool:
    return bool(schema) and not any(field.states for field in schema)


def _choices(step: r.Relation) -> list[Choice] | None:
    """None if the step does more than choose."""
    if not isinstance(step, r.Project | r.WithColumns | r.Drop | r.Relabel) or not _is_plain(step.schema):
        return None
    if isinstance(step, r.Relabel):
        return list(range(len(step.schema)))
    if isinstance(step, r.Project):
        values: Sequence[Expr] = step.values
    else:
        assigned = {field.id: value for field, value in step.assignments} if isinstance(step, r.WithColumns) else {}
        values = [assigned.get(field.id, field.ref) for field in step.schema]
    positions = {field.id: at for at, field in enumerate(step.input.schema)}
    choices: list[Choice] = []
    for value in values:
        if type(value) is FieldRef:
            choices.append(positions[value.id])
        elif isinstance(value, Literal) and _is_simple(value):
            choices.append(value)
        else:
            return None
    return choices


def _is_simple(constant: Literal) -> bool:
    if constant.value is None:
        return not constant.type.is_nested
    return constant.type.kind in ("string", "integer", "boolean") and len(str(constant.value)) <= _MAX_CONSTANT_LETTERS


def _stacked(union: r.Union, datasets: Mapping[r.Source, Dataset]) -> Dataset:
    """The rows of one of the `_long_unions`, in their order."""
    import pyarrow as pa

    parts = [(datasets[source], choices) for source, choices in _parts(union)]
    schema = Schema(Field(column_name(at), field.type, field.nullable) for at, field in enumerate(union.schema))
    names = schema.names
    rows = pa.concat_tables(
        pa.table([_column(dataset.table.rows, choice) for choice in choices], names) for dataset, choices in parts
    )
    session, size = parts[0][0].session, total_size(dataset.table for dataset, _ in parts)
    return Dataset(session, attrs.evolve(table_with_facts(rows, schema, session), size=size))


def _parts(union: r.Union) -> Iterator[tuple[r.Source, Sequence[Choice]]]:
    """The sources from left to right, each with the union's columns in its own terms."""
    pending: list[tuple[r.Relation, Sequence[Choice]]] = [(union, range(len(union.schema)))]
    while pending:
        step, wanted = pending.pop()
        if isinstance(step, r.Source):
            yield step, wanted
            continue
        if own := _choices(step):
            wanted = [own[choice] if isinstance(choice, int) else choice for choice in wanted]
        pending += [(side, wanted) for side in reversed(step.inputs)]


def _column(rows: pa.Table, choice: Choice) -> pa.Array | pa.ChunkedArray:
    import pyarrow as pa

    from etlantic.types.arrow import to_arrow_type

    if isinstance(choice, int):
        return rows[choice]
    return pa.repeat(pa.scalar(choice.value, to_arrow_type(stored_type(choice.type))), len(rows))
