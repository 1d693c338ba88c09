"""The small language that formulas are written in, and its translation into an engine's expressions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Generic, TypeVar

import attrs

from etlantic.ir.walk import post_order
from etlantic.types.model import DataType, Primitive

Native = TypeVar("Native")
Constant = int | float | str

Wide = Primitive("integer", "int128")
_MAX_KEPT = 500


class Term:
    """One step over 128-bit integers, doubles, text or booleans. A null operand gives null.

    A term that is used twice is computed once, for every row. Where that could overflow, pass its operand
    through `only` first.
    """

    __slots__ = ("args", "operation", "settings")

    def __init__(self, operation: str, *args: Term | Constant, settings: tuple[Any, ...] = ()) -> None:
        self.operation = operation
        self.args = tuple(arg if isinstance(arg, Term) else Term("constant", settings=(arg,)) for arg in args)
        self.settings = settings

    def __add__(self, other: Term | Constant) -> Term:
        return Term("add", self, other)

    def __sub__(self, other: Term | Constant) -> Term:
        return Term("subtract", self, other)

    def __mul__(self, other: Term | Constant) -> Term:
        return self if other == 1 else Term("multiply", self, other)

    def __truediv__(self, other: Term | float) -> Term:
        """The correctly rounded quotient of two doubles."""
        return self if other == 1 else Term("divide", self, other)

    def __floordiv__(self, other: Term | int) -> Term:
        """The quotient of two integers, towards zero."""
        return self if other == 1 else Term("quotient", self, other)

    def __neg__(self) -> Term:
        return Term("negate", self)

    def __abs__(self) -> Term:
        return Term("abs", self)

    def __lt__(self, other: Term | Constant) -> Term:
        return Term("less", self, other)

    def __gt__(self, other: Term | Constant) -> Term:
        return Term("less", other, self)

    def __le__(self, other: Term | Constant) -> Term:
        return Term("at_most", self, other)

    def __ge__(self, other: Term | Constant) -> Term:
        return Term("at_most", other, self)

    def __and__(self, other: Term) -> Term:
        return Term("and", self, other)

    def __or__(self, other: Term) -> Term:
        return Term("or", self, other)

    def __invert__(self) -> Term:
        return Term("not", self)

    def equals(self, other: Term | Constant) -> Term:
        return Term("equals", self, other)

    def is_null(self) -> Term:
        return Term("is_null", self)

    def floor(self) -> Term:
        return Term("floor", self)

    def to(self, target: DataType) -> Term:
        """The engine's own tolerant cast. Engines differ on fractions and unusual text, so pass neither."""
        return Term("convert", self, settings=(target,))

    def unscaled(self, source: DataType) -> Term:
        """The digits of a decimal as a 128-bit integer: 1.50 gives 150."""
        return Term("unscaled", self, settings=(source,))

    def scaled(self, target: DataType) -> Term:
        """The decimal with these digits, which must fit it."""
        return Term("scaled", self, settings=(target,))

    def shortest(self, source: DataType) -> Term:
        """A float's shortest numeral. It is plain from 0.001 up to 10**7, and elsewhere may have an exponent."""
        return Term("shortest", self, settings=(source,))

    def length(self) -> Term:
        return Term("length", self)

    def slice(self, start: Term | int, length: Term | int = 2**30) -> Term:
        """Part of a text, counted from 0. Neither argument may be negative."""
        return Term("slice", self, start, length)

    def matches(self, pattern: str) -> Term:
        return Term("matches", self, settings=(pattern,))

    def extract(self, pattern: str) -> Term:
        """The pattern's one group in its first match, or the empty text."""
        return Term("extract", self, settings=(pattern,))

    def remove(self, pattern: str) -> Term:
        """The text without any match of the pattern."""
        return Term("remove", self, settings=(pattern,))

    def translate(self, old: str, new: str) -> Term:
        return Term("translate", self, settings=(old, new))


Formula = Callable[..., Term]


def choose(condition: Term, chosen: Term | Constant, otherwise: Term | Constant) -> Term:
    return Term("choose", condition, chosen, otherwise)


def only(condition: Term, value: Term | Constant) -> Term:
    """`value` where the condition holds, and null elsewhere."""
    return Term("only", condition, value)


def concat(*texts: Term | str) -> Term:
    return Term("concat", *texts)


def rarely(condition: Term, formula: Formula, *operands: Term, usually: Term) -> Term:
    """`formula(*operands)` where the condition holds. It costs next to nothing while no row needs it."""
    return Term("rarely", condition, usually, *operands, settings=(formula,))


@attrs.frozen
class _Written(Generic[Native]):
    """A formula that reads its operands by name."""

    # The position of each name's operand.
    operands: Mapping[str, int]
    stages: Sequence[Mapping[str, Native]]
    result: Native


class Translator(ABC, Generic[Native]):
    """What an engine supplies to have formulas written in its own expressions."""

    # Each operation takes its arguments, then its settings.
    operations: Mapping[str, Callable[..., Native]]

    @abstractmethod
    def variable(self, name: str) -> Native:
        """A reference to a name that `let` binds."""

    @abstractmethod
    def let(self, stages: Sequence[Mapping[str, Native]], result: Native) -> Native:
        """`result` with the names bound. Each stage may read those before it."""

    @cached_property
    def _written(self) -> dict[Hashable, _Written[Native]]:
        """Many columns, or many plans, ask for the same few formulas."""
        return {}

    def __call__(self, formula: Formula, *operands: Native) -> Native:
        key = (formula.func, formula.args, *formula.keywords.items()) if isinstance(formula, partial) else formula
        if (known := self._written.get(key)) is None:
            inputs = [Term("input") for _ in operands]
            terms = list(post_order([formula(*inputs)], attrgetter("args")))
            uses = Counter(arg for term in terms for arg in term.args)
            if all(count == 1 for count in uses.values()):
                return self._write(terms, uses, dict(zip(inputs, operands, strict=True)))[1]
            names = {term: f"v{number}" for number, term in enumerate(terms) if term.operation == "input"}
            stages, result = self._write(terms, uses, {term: self.variable(name) for term, name in names.items()})
            known = _Written({name: inputs.index(term) for term, name in names.items()}, stages, result)
            if len(self._written) >= _MAX_KEPT:
                self._written.clear()
            self._written[key] = known
        return self.let([{name: operands[at] for name, at in known.operands.items()}, *known.stages], known.result)

    def _write(
        self, terms: Sequence[Term], uses: Mapping[Term, int], inputs: Mapping[Term, Native]
    ) -> tuple[list[dict[str, Native]], Native]:
        """The last of `terms`, and the stages that bind those which are used twice."""
        stages: list[dict[str, Native]] = []
        written, stage_of = dict(inputs), dict.fromkeys(inputs, 0)
        for number, term in enumerate(terms):
            if term in inputs:
                continue
            stage = max((stage_of[arg] for arg in term.args), default=0)
            native = self.operations[term.operation](*(written[arg] for arg in term.args), *term.settings)
            if uses[term] > 1:
                if stage == len(stages):
                    stages.append({})
                stages[stage][f"v{number}"] = native
                native, stage = self.variable(f"v{number}"), stage + 1
            written[term], stage_of[term] = native, stage
        return stages, written[terms[-1]]
