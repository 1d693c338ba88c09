"""A plan as an engine receives it, and the tables that it reads and writes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import attrs

from etlantic.analysis.ranges import Ranges
from etlantic.errors import Origin
from etlantic.interface.lowering import Staged
from etlantic.ir.expressions import ColumnId, Expr
from etlantic.ir.relations import Relation, SortKey
from etlantic.ir.schema import Schema


def column_name(position: int) -> str:
    """What an engine calls the column at `position` of an input or output. Users' names never reach it."""
    return f"f{position}"


class Facts(NamedTuple):
    """What is certain about one column of a table."""

    may_be_null: bool
    bounds: tuple[int, int] | None
    is_ascii: bool = False


NO_FACTS = Facts(True, None)
FactsByPosition = Callable[[int], Facts]


@attrs.frozen(eq=False)
class EngineTable:
    """An engine's lazy data, whose columns are named by `column_name` and have exactly the types of `schema`."""

    handle: Any
    schema: Schema
    # Columns of the user's data that have no portable type, with the reason. They matter only if they are used.
    unreadable: Mapping[str, str] = attrs.field(factory=dict)
    # The files that `handle` will read when it runs, as `files.leases.Lease`s. Engines leave this alone.
    leases: frozenset[Any] = frozenset()
    # False if running `handle` twice may give other rows, as with a sample.
    is_repeatable: bool = True
    # True if nothing has sorted the rows, so that a writer need not hold any back to keep their order.
    is_unordered: bool = False
    facts: FactsByPosition | None = None
    # The bytes, in memory or in files, of the rows that it is made from, if known. Engines leave this alone.
    size: int | None = attrs.field(default=None, kw_only=True)
    # The Arrow table that `handle` was made from, if it is a small one of our own. Engines leave this alone.
    rows: Any = attrs.field(default=None, kw_only=True, repr=False)
    # Makes `handle` again without relying on the files staying as they are. Engines leave this alone.
    remake: Callable[[], EngineTable] | None = None
    # The same rows, with those of these columns of `ir.provenance` that the source knows. Engines leave this alone.
    trace: Callable[[Sequence[str]], EngineTable] | None = attrs.field(default=None, kw_only=True)

    def lasting(self) -> EngineTable:
        """The same rows, for a native frame that may run long after we last looked at its files."""
        remade = self.remake() if self.remake else self
        return attrs.evolve(self, handle=remade.handle, leases=remade.leases, facts=None, remake=None)


def known_size(tables: Iterable[EngineTable]) -> int:
    """The bytes of those tables whose size is known."""
    return sum(table.size or 0 for table in tables)


def total_size(tables: Iterable[EngineTable]) -> int | None:
    """None unless every size is known."""
    listed = list(tables)
    return None if any(table.size is None for table in listed) else known_size(listed)


class Staging(Protocol):
    """The compiler's last pass. It needs the engine's expressions, so an `Emitter` runs it on each step."""

    def in_layers(self, emitter: Any, roots: Sequence[Expr], keep: Iterable[str]) -> Staged[Any]: ...
    def inline(self, emitter: Any, root: Expr, order: Sequence[SortKey], window: Any) -> Any: ...


@attrs.frozen(eq=False)
class Program:
    """Relations that use only the engine's own calls, with every check and cast in place and no unused column.

    Only `Project`, `Filter` and a join's predicate hold expressions; other steps refer to columns and constants.
    Field names are generated, unique, and safe to write without quoting.
    """

    name: str
    outputs: Mapping[str, Relation]
    names: Mapping[ColumnId, str]
    zone: str
    ranges: Ranges
    staging: Staging
    # Where each check was written, by the token in its marker. Filled in as the program is translated.
    origins: dict[str, Origin] = attrs.field(factory=dict)
