"""What makes an expanded value null, so that a guard can test those columns instead of repeating the value."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

from etlantic.catalog.terms import all_of, is_present
from etlantic.ir.expressions import Expr

_MAX_SOURCES = 8


class NullSources:
    def __init__(self) -> None:
        # A value here is null exactly when one of its sources is. That may rest on an earlier filter, so it is known
        # of one object, by its id, and not of every equal expression.
        self._known: dict[int, tuple[Expr, tuple[Expr, ...]]] = {}

    def note(self, value: Expr, operands: Iterable[Expr]) -> None:
        """`value` is null exactly where one of `operands` is."""
        sources = tuple(dict.fromkeys(chain.from_iterable(map(self._sources, operands))))
        if len(sources) <= _MAX_SOURCES:
            self._known.setdefault(id(value), (value, sources))

    def note_like(self, value: Expr, model: Expr) -> None:
        """`value` is the same call as `model`, on other arguments."""
        if id(model) in self._known:
            self.note(value, value.args)

    def present(self, value: Expr) -> Expr:
        """The condition that `value` is not null."""
        return all_of(map(is_present, self._sources(value)))

    def _sources(self, value: Expr) -> tuple[Expr, ...]:
        return self._known.get(id(value), (value, (value,)))[1] if value.nullable else ()
