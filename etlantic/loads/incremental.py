"""`Incremental`: an input of which each run reads only what is new."""

from __future__ import annotations

from typing import Any, Never

import attrs

from etlantic.authoring.frame_source import source_for
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.interface.program import EngineTable
from etlantic.io.source import ReadRequest, Source


def _source(data: Any) -> Source:
    from etlantic.io.files.source import FileSource

    # A list of the day's files may be empty.
    return FileSource(()) if isinstance(data, list | tuple) and not data else source_for(data)


def _unknown_option(name: str) -> EtlanticError:
    from etlantic.io.files.options import OPTIONS

    advice = suggest(name, ["cursor", "initial", "lag", "name"], "options")
    if name in OPTIONS:
        advice = f"It is a file option, so pass `et.Incremental(et.File(path, {name}=...))`."
    return EtlanticError(Code.BAD_INCREMENT, f"et.Incremental has no option {name!r}. {advice}")


@attrs.frozen(eq=False, repr=False, init=False)
class Incremental(Source):
    """The rows of `source` whose `cursor` column has reached the highest value that an earlier run loaded.

    `initial` is the lowest value that is ever read, and `lag` is how far back each run looks for late rows. Without a
    cursor, it is the files that no earlier run took. `name` says which earlier runs count, where the source has moved
    or one table has several.
    """

    source: Source = attrs.field(converter=_source)
    cursor: str | None = None
    initial: Any = None
    lag: Any = None
    name: str | None = attrs.field(default=None, kw_only=True)

    def __init__(
        self,
        source: Any,
        cursor: str | None = None,
        initial: Any = None,
        lag: Any = None,
        *,
        name: str | None = None,
        **unknown: Never,
    ) -> None:
        if unknown:
            raise _unknown_option(next(iter(unknown)))
        self.__attrs_init__(source, cursor, initial, lag, name=name)

    def __attrs_post_init__(self) -> None:
        if isinstance(self.source, Incremental):
            raise EtlanticError(Code.BAD_INCREMENT, "This source is incremental already.")
        if not (isinstance(self.cursor, str | None) and isinstance(self.name, str | None)):
            raise EtlanticError(Code.BAD_INCREMENT, "cursor= is the name of one column, and name= is text.")
        if self.cursor is None and (self.initial is not None or self.lag is not None):
            raise EtlanticError(Code.BAD_INCREMENT, "initial= and lag= need cursor=, the column that they apply to.")

    @property
    def is_live(self) -> bool:
        return self.source.is_live

    def open(self, request: ReadRequest) -> EngineTable:
        raise EtlanticError(
            Code.BAD_INCREMENT,
            f"{request.subject} is incremental, and how far it has been read is kept with a table. "
            "Pass it to et.materialize, with an et.Table among the outputs that it feeds.",
        )

    def __repr__(self) -> str:
        return f"Incremental(cursor={self.cursor!r})"
