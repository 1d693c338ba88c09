"""Python rows and columns as an Arrow table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from etlantic.errors import Code, EtlanticError
from etlantic.io.arrow import ARROW_FAILURES
from etlantic.io.columns import ColumnRules
from etlantic.io.members import Members
from etlantic.io.plain_values import plain_array, transposed
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import state_column
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_type, to_arrow_type
from etlantic.types.states import MISSING, Invalid, Missing, tag_of
from etlantic.types.values import Misfit, conform


def from_rows(rows: Sequence[Any], contract: Schema | None, subject: str, rules: ColumnRules) -> pa.Table:
    """A table from dicts, or from objects or tuples that have the contract's fields."""
    classes = set(map(type, rows))
    keyed_classes = {found for found in classes if issubclass(found, Mapping)}
    if contract is None:
        if not rows or keyed_classes != classes:
            raise EtlanticError(Code.BAD_INPUT, f"{subject} needs a schema: only dicts can be read without one.")
        if names := dict.fromkeys(chain.from_iterable(rows)):
            return from_columns({name: [row.get(name) for row in rows] for name in names}, None, subject, rules)
    if contract is None or not contract.fields:
        return pa.table([pa.nulls(len(rows))], ["row"]).select([])
    # A field's further names come last, and only a dict can use them.
    own = [rules.own_name(name) for name in rules.in_order(contract.names)]
    are_whole_records = classes <= {tuple, list} and set(map(len, rows)) == {len(own)}
    may_be_longer = classes & {tuple, list} and not are_whole_records
    if may_be_longer and any(type(row) in (tuple, list) and len(row) > len(own) for row in rows):
        raise EtlanticError(Code.BAD_INPUT, f"{subject} has a row with more values than its {len(own)} columns.")
    columns = {}
    for position, field in enumerate(contract):
        absent = rules.defaults.get(field.name, MISSING if "missing" in field.states else None)
        name = own[position] if position < len(own) else None
        if are_whole_records and name is not None:
            (columns[field.name],) = transposed(rows, [position])
            continue
        columns[field.name] = [
            row.get(field.name, absent)
            if type(row) in keyed_classes
            else absent
            if name is None
            else _cell(row, position, name, field, rules, subject)
            for row in rows
        ]
    keyed = [row for row in rows if type(row) in keyed_classes]
    present = dict.fromkeys(chain.from_iterable(keyed))
    lacking = [field for field in contract if field.name not in present] if rows and len(keyed) == len(rows) else []
    unused = [str(name) for name in present if name not in columns]
    # A key that no row has is more likely misspelt than always null.
    required = [field.name for field in lacking if not _may_be_absent(field) and field.name not in rules.defaults]
    rules.check(subject, contract, [field for field in lacking if rules.origins or field.name not in required], unused)
    for name in required:
        del columns[name]
    columns.update({name: [None] * len(rows) for name in unused if required and name not in columns})
    return from_columns(columns, contract, subject, rules)


def _may_be_absent(field: Field) -> bool:
    return field.nullable or "missing" in field.states


def _cell(row: Any, position: int, own: str, field: Field, rules: ColumnRules, subject: str) -> Any:
    """An object has a field under the contract's own name for it, or else under its alias."""
    for name in (own, field.name):
        if hasattr(row, name) and (not isinstance(row, tuple | list) or name in getattr(row, "_fields", ())):
            return getattr(row, name)
    if isinstance(row, tuple | list) and position < len(row):
        return row[position]
    if rules.origins and (default := rules.origins[field.name][1].default):
        return default.value
    raise EtlanticError(Code.BAD_INPUT, f"{subject} has a row, a {type(row).__name__}, without {field.name!r}.")


def from_columns(
    columns: Mapping[str, Sequence[Any]], contract: Schema | None, subject: str, rules: ColumnRules
) -> pa.Table:
    declared = {field.name: field.type for field in contract or ()}
    if (
        not all(isinstance(values, list | tuple) for values in columns.values())
        or len(set(map(len, columns.values()))) > 1
    ):
        raise EtlanticError(Code.BAD_INPUT, f"{subject} is a dict, so its values must be lists of one length.")
    for name, members in Members.of(contract or (), rules, is_exact=True).items():
        members.add_values(columns.get(name, ()))
        members.check(subject)
    completed = {name: list(map(complete, columns[name])) for name, complete in rules.nested.items() if name in columns}
    columns = _with_state_columns({**columns, **completed})
    arrays = [array_of(values, declared.get(name), f"{subject}, column {name!r},") for name, values in columns.items()]
    return pa.table(arrays, [str(name) for name in columns])


def _with_state_columns(columns: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """Moves `MISSING`, `Invalid` and `$dtcs` tokens into columns of their own."""
    plain, tagged = dict(columns), {}
    for name, values in columns.items():
        if not {Missing, Invalid, dict}.isdisjoint(map(type, values)) and any(tags := list(map(tag_of, values))):
            plain[name] = [None if tag else value for value, tag in zip(values, tags, strict=True)]
            tagged[state_column(name)] = tags
    return plain | tagged


def array_of(values: Sequence[Any], declared: t.DataType | None, subject: str) -> pa.Array:
    reason = "its values have no one portable type"
    try:
        if declared is None:
            inferred = pa.array(values)
            # Arrow would read a mix of naive and zoned datetimes, or of dates and datetimes, as one kind.
            declared = from_arrow_type(inferred.type)
            if declared.kind not in ("date", "datetime"):
                return inferred
        if (plain := plain_array(values, declared)) is not None:
            return plain
        return pa.array([conform(value, declared) for value in values], to_arrow_type(declared))
    except Misfit as misfit:
        reason = str(misfit)
    except ARROW_FAILURES:
        pass
    raise EtlanticError(Code.BAD_INPUT, f"{subject} has a value that does not fit: {reason}.")
