"""The arguments of the call that is being lowered, and the values that its lowering binds."""

from __future__ import annotations

from typing import Generic

from etlantic.compiler.staging.layers import Workspace
from etlantic.compiler.staging.terms import CHEAP_SIZE, MAX_UNFOLDED, Term
from etlantic.interface.emitter import Emitter
from etlantic.interface.lowering import Closure, Native
from etlantic.ir.expressions import CAN_FAIL, READS_ROW, Call

# Null tests and their conjunctions.
_CHEAP = ("dtcs:is_null", "dtcs:not", "dtcs:and")
# In a chain of calls, a check counts as this many.
_CHECK_LINKS = 12


class CallOperands(Generic[Native]):
    """The compiler's side of one `Op`."""

    __slots__ = ("_lets", "_node", "_repeated", "args", "bound", "closures", "emitter", "space")

    def __init__(self, space: Workspace[Native], node: Call) -> None:
        self.space, self.emitter, self._node = space, space.emitter, node
        self.args: list[Term[Native]] = []
        # What else the result may name.
        self.bound: list[Term[Native]] = []
        self.closures: dict[int, Closure[Native]] = {}
        self._lets: list[tuple[str, Native]] = []
        # The arguments that the lowering may write more than once.
        self._repeated: list[Term[Native]] = []

    def stays_constant(self, index: int) -> bool:
        term = self.args[index]
        return not term.reads and term.size < CHEAP_SIZE and not self._node.args[index].traits & READS_ROW

    def bind_argument(self, index: int, force: bool) -> Native:
        space, node, term = self.space, self._node.args[index], self.args[index]
        self._repeated.append(term)
        constant = not term.reads
        free = term.cheap or term.size <= space.repeatable or (constant and term.size < CHEAP_SIZE)
        if free and not (force and (constant or term.holds_check)):
            return term.native
        if not space.layered or (free and term.holds_check and space.repeatable and self.emitter.isolates_checks):
            self.args[index] = self.let(term, force)
        elif constant and not isinstance(node, Call):
            self.args[index] = space.keep(term)
        else:
            self.args[index] = space.terms[node] = space.keep(term)
        return self.args[index].native

    def bind_value(self, value: Native) -> Native:
        term = self._measured(value)
        if not self.space.layered:
            return self.let(term, False).native
        self.bound.append(term if term.size <= self.space.repeatable else self.space.keep(term))
        return self.bound[-1].native

    def own_column(self, value: Native) -> Native | None:
        if self.space.in_lambda or not self.space.layered:
            return None
        self.bound.append(self.space.keep(self._measured(value)))
        return self.bound[-1].native

    def closure(self, index: int) -> Closure[Native]:
        return self.closures[index]

    def let(self, term: Term[Native], force: bool) -> Term[Native]:
        """Binds a value inside the expression if the engine can, and if it is worth it."""
        if not (force or term.size > CHEAP_SIZE) or type(self.emitter).let is Emitter.let:
            return term
        name = self.emitter.temporary()
        self._lets.append((name, term.native))
        self.bound.append(term)
        return Term(self.emitter.variable(name), term.level, term.reads)

    def result(self, native: Native) -> Term[Native]:
        """The term for what the lowering gave, inside the bindings that it asked for."""
        for name, value in reversed(self._lets):
            native = self.emitter.let(name, value, native) or native
        term, is_check = self._measured(native), bool(self._node.own_traits & CAN_FAIL)
        term.cheap = self._node.function in _CHEAP and term.size < CHEAP_SIZE and all(arg.cheap for arg in self.args)
        unfolded = 1
        for operand in self.args + self.bound:
            term.holds_check |= operand.holds_check
            unfolded += operand.unfolded
        for operand in self._repeated:
            unfolded += operand.unfolded
        term.holds_check |= is_check
        term.unfolded = min(unfolded, MAX_UNFOLDED + 1)
        term.chain += _CHECK_LINKS if is_check else 1
        return term

    def _measured(self, native: Native) -> Term[Native]:
        """A term that may use any argument or bound value."""
        level = depth = size = chain = 0
        reads = []
        for term in self.args + self.bound:
            level = term.level if term.level > level else level
            depth = term.depth if term.depth > depth else depth
            chain = term.chain if term.chain > chain else chain
            size += term.size
            reads.append(term.reads)
        size = self.emitter.size(native, size)
        return Term(native, level, frozenset().union(*reads), size, depth + 1, False, False, chain)
