"""What `key=` compares. Values that are spelled differently and read alike are one key."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa

from etlantic.blueprints.failures import bad_page
from etlantic.blueprints.page_bodies import Rows, lines_of
from etlantic.blueprints.page_reading import as_parsed
from etlantic.io.files.options import File
from etlantic.io.files.text.cells import JsonFraction, read_value
from etlantic.io.files.text.spelling import Spelling
from etlantic.io.names import fold
from etlantic.ir.schema import Schema
from etlantic.types import model as t
from etlantic.types.values import Misfit


def keys_of(rows: Rows, key: Sequence[str], contract: Schema | None, options: File) -> list[bytes | None]:
    """None for a row whose key is null, which repeats no other."""
    if not (key and len(rows)):
        return []
    if isinstance(rows, pa.Table):
        rows = rows.select([name for name in key if name in rows.column_names]).to_pylist()
    types = {fold(field.name): field.type for field in contract or ()}
    # Only all pages together can settle a number that has two readings, so here it stays as it is spelled.
    spelling, columns = Spelling(options, usual_mark=None), []
    for name in key:
        if not any(name in row for row in rows):
            raise bad_page(f"No row has {name!r}, which key= names. Give the name that the API has for it")
        of = contract[name].type if contract and name in contract.names else types.get(fold(name))
        columns.append([_compared(value, of, spelling) for value in as_parsed([row.get(name) for row in rows])])
    values = list(zip(*columns, strict=True))
    return [None if None in each else line for each, line in zip(values, lines_of(values).splitlines(), strict=True)]


def _compared(value: Any, of: t.DataType | None, spelling: Spelling) -> Any:
    """Without a type, a number is the same as its digits in quotes."""
    if of is not None:
        try:
            value = read_value(value, of, spelling)
        except Misfit:
            return [repr(value)]
    elif type(value) is JsonFraction:
        with suppress(ArithmeticError):
            value = Decimal(value)
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) < 100:
        whole, _, fraction = format(value, "f").partition(".")
        return f"{whole}.{fraction.rstrip('0')}".rstrip(".")
    return None if value is None else str(value)
