"""How a backend plugin writes expressions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, Generic

from etlantic.errors import Origin
from etlantic.interface.compiler import Compiler
from etlantic.interface.failures import site_token
from etlantic.interface.lowering import Closure, Native, Op, Rewrite, Staged
from etlantic.interface.program import Program
from etlantic.ir.expressions import Call, ColumnId, Expr, FieldRef, Literal, ParamRef
from etlantic.ir.relations import SortKey


class Emitter(ABC, Generic[Native]):
    """Writes one engine's expressions for one program."""

    # Whether a check must be a column of its own before another call reads it.
    isolates_checks = False
    # Engines recurse over expressions, so a deeper one is cut into columns.
    max_depth = 24
    # Whether a lambda can read the columns and variables around it, or has to be handed them.
    has_closures = True
    # Inside a lambda, a value up to this size is repeated instead of bound.
    repeats_in_lambdas = 0
    # With `too_many_layers`, only smaller values are repeated, if that leaves no more layers than this.
    layers_before_large_repeats = 0
    # For an engine that inlines columns: how long a chain of calls may get, across them, before it is `kept_apart`.
    max_chain: int | None = None

    def __init__(self, compiler: Compiler[Any], program: Program) -> None:
        self.engine, self.program, self._lowerings = compiler.name, program, compiler.lowerings
        self._temporaries = count()
        self._sites: dict[Call, str] = {}
        # The length of the chain behind each computed column.
        self.chains: dict[ColumnId, int] = {}

    @abstractmethod
    def column(self, name: str) -> Native: ...

    @abstractmethod
    def value(self, node: Literal | ParamRef) -> Native: ...

    def variable(self, name: str) -> Native:
        return self.column(name)

    def apply(self, lowering: Any, op: Op[Native]) -> Native:
        native: Native = lowering(op)
        return native

    def let(self, name: str, value: Native, body: Native) -> Native | None:
        """`body` with `variable(name)` bound to `value`, if the engine can do that inside an expression."""
        return None

    def function(self, closure: Closure[Native]) -> Native:
        """A lambda as an argument. An engine that takes it apart with `Op.closure` need not write it."""
        return closure.value

    def size(self, native: Native, of_arguments: int) -> int:
        return of_arguments + 1

    def lower(self, op: Op[Native]) -> Native:
        lowering = self._lowerings.get(op.call.function)
        if lowering is None:
            raise op.refusal("it has no lowering for it")
        return self.apply(lowering.otherwise if isinstance(lowering, Rewrite) else lowering, op)

    def temporary(self) -> str:
        return f"t{next(self._temporaries)}"

    def failure_marker(self, check: Call) -> str:
        if check not in self._sites:
            # Two programs of one name may both be waiting to run, and each has to find its own lines.
            self._sites[check] = token = site_token(f"{self.program.name}:{check.origin}", len(self._sites))
            self.program.origins[token] = check.origin or Origin()
        code = check.args[2]
        assert isinstance(code, Literal)
        return f"{code.value}#{self._sites[check]}"

    def name(self, column: Expr) -> str:
        assert isinstance(column, FieldRef)
        return self.program.names[column.id]

    def kept_apart(self, value: Native) -> Native:
        """The value of a column that ends a long chain, in a form that the engine will not inline."""
        return value

    def too_many_layers(self, layers: int, width: int) -> bool:
        """Whether small values should be repeated instead of kept, for a projection of `width` columns."""
        return False

    def stage(self, roots: Sequence[Expr], keep: Iterable[str] = ()) -> Staged[Native]:
        """Lowers `roots` over the current columns. Those in `keep` survive every layer."""
        return self.program.staging.in_layers(self, roots, keep)

    def inline(self, root: Expr, order: Sequence[SortKey] = (), window: Any = None) -> Native:
        """Lowers `root` without temporary columns. `order` and `window` describe an aggregate's rows; see `Op`."""
        native: Native = self.program.staging.inline(self, root, order, window)
        return native
