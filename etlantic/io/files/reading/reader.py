"""What `opening` needs from the reader of a format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from etlantic.errors import Code, EtlanticError, may_be_data
from etlantic.interface.files import Scan
from etlantic.io.names import fold
from etlantic.ir.schema import Field, Schema


class Reader(ABC):
    schema: Schema
    # The columns that have no portable type, with the reason.
    unreadable: Mapping[str, str]

    @abstractmethod
    def native(self) -> tuple[Scan, Schema] | None:
        """A scan that any engine reads as we do, with its schema, which may have further columns."""

    def values(self, position: int, field: Field) -> Iterator[pa.Array]:
        """Arrays that have, between them, each value that one column has in the file at `position`."""
        at = self.schema.names.index(field.name)
        return (columns[at] for columns, _ in self.pieces(position))

    @abstractmethod
    def pieces(self, position: int) -> Iterator[tuple[list[pa.Array], int]]:
        """The columns of `schema` and the number of rows, piece by piece, from the file at `position`."""


def refuse_respellings(columns: Mapping[str, Sequence[str]]) -> None:
    """By file. Without a contract every column is kept, so only names that differ in case or spacing are suspect."""
    if len(columns) < 2:
        return
    spellings: dict[str, tuple[str, set[str]]] = {}
    compared: set[tuple[str, ...]] = set()
    for place, own in columns.items():
        if tuple(own) in compared:
            continue
        compared.add(tuple(own))
        groups: dict[str, set[str]] = {}
        for name in own:
            groups.setdefault(fold(name), set()).add(name)
        for folded, group in groups.items():
            earlier, known = spellings.setdefault(folded, (place, group))
            if group.isdisjoint(known):
                name, other = min(group), min(known)
                problem = f"a column {name!r}, which {earlier} calls {other!r}"
                if may_be_data(name) or may_be_data(other):
                    problem = f"a column, number {own.index(name) + 1}, which {earlier} spells otherwise"
                message = f"{place} has {problem}. Rename one, or give a contract."
                raise EtlanticError(Code.BAD_INPUT, message)
