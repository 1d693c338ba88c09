"""`Fetch`: the rows of an API, as the input of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from etlantic.blueprints.calling import own_arguments
from etlantic.blueprints.declaration import Declaration
from etlantic.blueprints.fetching import Reading
from etlantic.interface.program import EngineTable
from etlantic.io.source import ReadRequest, Source
from etlantic.loads.occasion import Informed, Occasion


@attrs.frozen(eq=False, repr=False)
class Fetch(Informed):
    """A source for `et.frame`, `et.run` or `et.materialize`. Calling it gives one with those arguments.

    Nothing is asked of the API until a run reads it.
    """

    _declaration: Declaration

    def __call__(self, /, *positional: Any, **named: Any) -> Fetch:
        declared = self._declaration
        arguments = own_arguments(declared.steps.functions, positional, {**declared.arguments, **named})
        return Fetch(attrs.evolve(declared, arguments=arguments))

    def with_texts(self, texts: Mapping[str, str]) -> Fetch:
        """With arguments from a command line, each read as the type of its parameter."""
        takers = {name: function for function in self._declaration.steps.functions for name in function.own}
        return self(
            **{name: takers[name].typed(name, text) if name in takers else text for name, text in texts.items()}
        )

    @property
    def origin(self) -> str:
        return self._declaration.origin

    @property
    def code(self) -> str:
        return self._declaration.code

    @property
    def goes_by_last_run(self) -> bool:
        return self._declaration.goes_by_last_run

    def on(self, occasion: Occasion) -> Source:
        name, kinds = self._declaration.steps.name, self._declaration.supported_kinds
        if kinds is not None and (other := next((p.table for p in occasion.places if p.table.kind not in kinds), None)):
            raise other._bad(f"the fetch {name} feeds only the kinds {', '.join(map(repr, kinds))}")
        return Reading(self()._declaration, occasion)

    def open(self, request: ReadRequest) -> EngineTable:
        return Reading(self()._declaration, None).open(request)

    def __repr__(self) -> str:
        return f"Fetch({self._declaration.steps.name})"
