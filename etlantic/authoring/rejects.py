"""`Rejects` and `rejects`: routed rows as their input had them, ready to be mended and read again."""

from __future__ import annotations

import sys
from typing import Any, Generic, TypeVar

from etlantic.analysis.provenance import rejected_rows
from etlantic.authoring.classes import Namespace
from etlantic.authoring.contracts import contract_of, read_contract
from etlantic.errors import Code, EtlanticError, caller, located
from etlantic.facade.frame import Frame
from etlantic.io.names import fold
from etlantic.ir.provenance import REJECT_COLUMNS
from etlantic.ir.rules import Terms
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t

Row = TypeVar("Row")


class Rejects(Generic[Row]):
    """`InvalidOutput[Rejects[Order]]`: the contract of what `et.rejects(frame, Order)` gives."""


def rejects(frame: Frame, contract: Any) -> Frame:
    """The rows that were routed on the way to `frame`, each with the cells that it had in the input of `contract`.

    Every cell is text. The columns `reject_reason`, `reject_file` and `reject_line` follow.
    """
    with located(caller("rejects")):
        if not isinstance(frame, Frame):
            raise EtlanticError(Code.BAD_ARGUMENT, "`rejects` takes a frame, and the contract of its input.")
        is_class = isinstance(contract, type)
        schema, terms = read_contract(contract, sys._getframe(1).f_locals) if is_class else contract_of(contract)
        return frame._with(rejected_rows(frame._relation, _cells(schema, terms)))


def rejects_schema(contract: Any, namespace: Namespace) -> Schema:
    cells = (Field(name, t.String) for _, name in _cells(*read_contract(contract, namespace)))
    reason, file, line = REJECT_COLUMNS
    return Schema([*cells, Field(reason, t.String, nullable=False), Field(file, t.String), Field(line, t.Int64)])


def _cells(contract: Schema, terms: Terms) -> list[tuple[str, str]]:
    """Each field, with the name under which the same input would read it."""
    cells = [(field.name, said.names(field.name)[0]) for field, said in terms.of_fields(contract)]
    if taken := [name for _, name in cells if fold(name) in map(fold, REJECT_COLUMNS)]:
        raise EtlanticError(
            Code.BAD_CONTRACT, f"Rejected rows have a column {taken[0]!r} of their own. Rename the field."
        )
    return cells
