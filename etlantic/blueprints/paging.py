"""Calls a fetch's functions, page after page, and keeps what they return."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import attrs
import pyarrow as pa

from etlantic.blueprints.calling import Declared, explained
from etlantic.blueprints.client import Http
from etlantic.blueprints.failures import bad_page
from etlantic.blueprints.identity import digest
from etlantic.blueprints.json_values import decoded
from etlantic.blueprints.page_bodies import Result, Rows, checked_result
from etlantic.blueprints.pages import Pages, Position
from etlantic.blueprints.polling import Polling
from etlantic.blueprints.urls import without_key
from etlantic.errors import Code, EtlanticError

Made = TypeVar("Made")


@attrs.frozen
class Page:
    """What a fetch is asked for.

    `cursor` is None at first, and then the `next` of the page before. `size` is the fetch's `page_size`, or None.
    `number` counts from 1, anew for each row of a parent.
    """

    cursor: Any = attrs.field(default=None, repr=False)
    size: int | None = None
    number: int = 1


@attrs.frozen
class Export:
    """How a fetch gets the `result_ref` whose pages it reads."""

    submit: Declared
    check: Declared
    polling: Polling


@attrs.frozen
class Steps:
    """The functions of one fetch, and what is needed to call them."""

    name: str
    page: Declared
    export: Export | None
    page_size: int | None
    key: tuple[str, ...]

    @property
    def functions(self) -> list[Declared]:
        return [self.page, *((self.export.submit, self.export.check) if self.export else ())]


@attrs.define
class Paging:
    steps: Steps
    # The user's arguments, and what gives the run's for a row of the parent.
    own: Mapping[str, Any]
    arguments: Callable[[Mapping[str, Any] | None], Mapping[str, Any]]
    http: Http
    pages: Pages
    # Gives rows as they are kept: the bytes, and whether those are Arrow.
    body_of: Callable[[Rows], tuple[bytes, bool]]
    keys_of: Callable[[Rows], Sequence[bytes | None]]
    # What the last page said of a fetch without rows.
    deletes_missing: bool = False

    def run(self, position: Position) -> None:
        """From `position` to the end of its level."""
        parents = islice(rows_of(self.pages, position.level - 1), position.parents, None) if position.level else [None]
        earlier = (p for p in self.pages.positions() if (p.level, p.parents) == (position.level, position.parents))
        seen = {digest(without_key(each.cursor)) for each in earlier if each.cursor is not None}
        for parent in parents:
            position = self._for_parent(parent, position, seen)
            seen = set()

    def _for_parent(self, parent: Mapping[str, Any] | None, position: Position, seen: set[str]) -> Position:
        whose = f" (for row {position.parents + 1:,} of its parent)" if position.level else ""
        given: dict[str, Any] = {"http": self.http, "parent": parent}
        given |= _blamed(f"{self.steps.name}{whose}", partial(self.arguments, parent))
        if export := self.steps.export:
            subject = f"The job of {self.steps.name}{whose}"
            if position.job is None:
                position = position._replace(job=_blamed(subject, partial(self._call, export.submit, given)))
                self.pages.add(position, position)
            given["job_ref"] = position.job

            def check() -> Any:
                return None if (found := self._call(export.check, given)) is False else found

            given["result_ref"] = _blamed(subject, partial(export.polling.until_done, check, self.http.traffic))
        elif position.cursor is not None:
            _blamed(f"{self.steps.name}{whose}", partial(self._require_unmoved, given, position))
        while True:
            subject = f"{self.steps.name}, page {position.pages + 1}{whose}"
            position = _blamed(subject, partial(self._page, given, position, seen))
            if position.cursor is None:
                return position

    def _call(self, function: Declared, given: Mapping[str, Any]) -> Any:
        return function({**{name: given[name] for name in function.offered}, **self.own})

    def _result(self, given: Mapping[str, Any], position: Position) -> Result:
        page = Page(position.cursor, self.steps.page_size, position.pages + 1)
        return checked_result(self._call(self.steps.page, {**given, "page": page}))

    def _require_unmoved(self, given: Mapping[str, Any], position: Position) -> None:
        """Any cursor may be an offset. The pages after the last kept one follow on from it only if it is as it was.

        A row that changes may also move to the front. A run with a watermark finds that row the next time.
        """
        ends = self.pages.ends(position)
        for asked, body in ends[-1:] if given["cursor"] else ends:
            if asked is None or self.body_of(self._result(given, asked).rows)[0] != body:
                raise bad_page("The rows have changed since the earlier pages were kept")

    def _page(self, given: dict[str, Any], position: Position, seen: set[str]) -> Position:
        rows, cursor, self.deletes_missing = self._result(given, position)
        if cursor is None:
            after = Position(position.level, 0, position.parents + 1)
        elif (mark := digest(without_key(cursor))) in seen:
            message = "Its `next` is a cursor that an earlier page gave, so the pages would never end."
            raise EtlanticError(Code.REPEATED_CURSOR, message)
        else:
            seen.add(mark)
            after = position._replace(pages=position.pages + 1, cursor=cursor)
        (body, is_arrow), keys = self.body_of(rows), self.keys_of(rows)
        is_last = cursor is None and not position.level
        self.pages.add(position, after, body, len(rows), keys, is_arrow=is_arrow, is_last=is_last)
        self.http.traffic.add(pages=1, rows=len(rows))
        return after


def _blamed(subject: str, work: Callable[[], Made]) -> Made:
    try:
        return work()
    except Exception as failure:
        error = explained(failure, subject)
    raise error


def rows_of(pages: Pages, level: int) -> Iterator[dict[str, Any]]:
    for page in pages.read(level):
        rows = pa.ipc.open_stream(page.body).read_all().to_pylist() if page.is_arrow else None
        rows = rows or map(decoded, page.body.splitlines())
        yield from (row for line, row in enumerate(rows) if line not in page.replaced)
