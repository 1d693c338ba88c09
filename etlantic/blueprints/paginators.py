"""The five common ways in which an API says where its next page is."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import attrs
import httpx

from etlantic.blueprints.failures import bad_blueprint, bad_page
from etlantic.blueprints.members import ABSENT, meant_path, member, members_in
from etlantic.blueprints.page_bodies import lines_of
from etlantic.blueprints.paging import Page
from etlantic.errors import Code, EtlanticError, may_be_data
from etlantic.io.names import fold

# Members by which an answer says that it is not the last: where the next page is, or only that there is one.
_POINTERS = {"next", "nextcursor", "nextpage", "nextpagetoken", "nexttoken", "nexturl", "nextlink", "nextpageurl"}
_POINTERS |= {"nextoffset", "@odata.nextlink"}
_FLAGS = {"hasmore", "hasnext", "hasnextpage"}


class Answer(NamedTuple):
    response: httpx.Response
    body: Any
    rows: list[dict[str, Any]]


class Paginator(ABC):
    def url(self, page: Page) -> str | None:
        """The whole URL of a page, if the one before gave it."""
        return None

    @abstractmethod
    def parameters(self, page: Page) -> dict[str, Any]: ...

    @abstractmethod
    def following(self, page: Page, answer: Answer) -> Any:
        """The cursor of the next page, or None."""


def cursor(
    next: str = "next", param: str = "cursor", *, size_param: str = "limit", has_more: str | None = None
) -> Paginator:
    """The member `next` of each answer is sent back as `param`, until it is empty or the member `has_more` is false."""
    return _Cursor(next, param, size_param, has_more)


def page_number(
    param: str = "page", *, start: int = 1, size_param: str = "per_page", total_pages: str | None = None
) -> Paginator:
    """`param` counts from `start`, until a page is empty or the member `total_pages` is reached."""
    return _Counting(param, start, size_param, total_pages, counts_rows=False)


def offset(param: str = "offset", *, start: int = 0, size_param: str = "limit", total: str | None = None) -> Paginator:
    """`param` is the number of rows so far, until a page is empty or the member `total` is reached."""
    return _Counting(param, start, size_param, total, counts_rows=True)


def link_header(*, size_param: str = "per_page") -> Paginator:
    """Follows the URL that the `Link` header gives as `rel="next"`."""
    return _Linked(None, size_param)


def next_url(next: str = "next", *, size_param: str = "limit") -> Paginator:
    """Follows the URL in the member `next` of each answer."""
    return _Linked(next, size_param)


def paginator_for(given: Paginator | str | None) -> Paginator:
    if isinstance(given, Paginator | None):
        return given or _Single(is_sure=False)
    named = {make.__name__: make() for make in (cursor, page_number, offset, link_header, next_url)}
    named |= {"page": page_number(), "link": link_header(), "none": _Single(is_sure=True)}
    if not isinstance(given, str) or given not in named:
        raise bad_blueprint(f"paginate= is a paginator, such as cursor(...), or one of {', '.join(map(repr, named))}.")
    return named[given]


@attrs.frozen
class _Single(Paginator):
    is_sure: bool

    def parameters(self, page: Page) -> dict[str, Any]:
        return {"limit": page.size}

    def following(self, page: Page, answer: Answer) -> None:
        if not self.is_sure:
            _require_last(answer, "Pass paginate=, or paginate='none' for the first page alone")


@attrs.frozen
class _Cursor(Paginator):
    next: str
    param: str
    size_param: str
    has_more: str | None

    def parameters(self, page: Page) -> dict[str, Any]:
        return {self.param: page.cursor, self.size_param: page.size}

    def following(self, page: Page, answer: Answer) -> Any:
        if self.has_more and not _required(answer, self.has_more):
            return None
        found = _next_in(page, answer, self.next)
        if self.has_more and found in (None, ""):
            raise bad_page(f"The answer says that there is more, and has no cursor in {self.next!r}")
        if isinstance(found, dict | list) or found is True:
            raise bad_page(f"The member {self.next!r} is neither text nor a number, so it is no cursor")
        return found


@attrs.frozen
class _Counting(Paginator):
    """Its cursor is the count, a digest of the page before, and the total that the page stated."""

    param: str
    start: int
    size_param: str
    total: str | None
    counts_rows: bool

    def parameters(self, page: Page) -> dict[str, Any]:
        return {self.param: page.cursor[0] if page.cursor else self.start, self.size_param: page.size}

    def following(self, page: Page, answer: Answer) -> Any:
        count, earlier, total = page.cursor or (self.start, "", None)
        if self.total and (answer.rows or member(answer.body, self.total) not in (ABSENT, None)):
            if not (stated := str(_required(answer, self.total))).isdecimal():
                raise bad_page(f"The member {self.total!r} is not a whole number")
            if total is not None and int(stated) < total:
                raise bad_page(
                    f"{self.total!r} has fallen from {total:,} to {int(stated):,}, so rows may have moved to pages "
                    "that were already read. Run again, or page by a cursor"
                )
            total = int(stated)
        # A short page is not the last, since a server may have a smaller size than it is asked for.
        if not answer.rows:
            self._require_end(answer, count - self.start, total)
            return None
        if (mark := hashlib.sha256(lines_of(answer.rows)).hexdigest()) == earlier:
            message = (
                f"It is the same as the page before. Check that the API goes by {self.param!r}, from {self.start}."
            )
            raise EtlanticError(Code.REPEATED_CURSOR, message)
        count += len(answer.rows) if self.counts_rows else 1
        return None if total is not None and count - self.start >= total else (count, mark, total)

    def _require_end(self, answer: Answer, done: int, total: int | None) -> None:
        if total is None:
            _require_last(answer, "Yet it has no rows", by_flags_only=True)
        # An empty page may be counted as the last.
        elif done + (not self.counts_rows) < total:
            unit = "rows" if self.counts_rows else "pages"
            raise bad_page(
                f"It is empty after {done:,} {unit}, and {self.total!r} says that there are {total:,}. "
                "The API may limit how far a list is paged. If the total is a guess, leave it out of the paginator"
            )


@attrs.frozen
class _Linked(Paginator):
    # None for the `Link` header.
    next: str | None
    size_param: str

    def url(self, page: Page) -> str | None:
        return page.cursor and str(page.cursor)

    def parameters(self, page: Page) -> dict[str, Any]:
        return {self.size_param: page.size}

    def following(self, page: Page, answer: Answer) -> str | None:
        link = _link(answer) if self.next is None else _next_in(page, answer, self.next)
        if not link:
            if self.next is None:
                _require_last(answer, "It has no Link header for them: choose another paginator")
            return None
        try:
            return str(answer.response.url.join(link))
        except (httpx.InvalidURL, TypeError, ValueError):
            pass
        raise bad_page("What the answer gives as the next page is not a URL")


def _link(answer: Answer) -> str | None:
    links = answer.response.links.items()
    return next((link["url"] for relations, link in links if "next" in str(relations).lower().split()), None)


def _required(answer: Answer, path: str) -> Any:
    if (found := member(answer.body, path)) is ABSENT:
        raise bad_page(f"The answer has no member {path!r}")
    return found


def _next_in(page: Page, answer: Answer, path: str) -> Any:
    """Many APIs leave the member out of their last page, so only the rest of the answer can show a wrong `path`."""
    found = member(answer.body, path)
    if found is ABSENT:
        advice = f"It has no member {path!r}: name the right one in the paginator"
        _require_last(answer, advice, by_flags_only=not answer.rows)
        # A later page may repeat the cursor that it was sent.
        if page.cursor is None and answer.rows and (meant := meant_path(answer.body, path)):
            raise bad_page(f"The answer has no member {path!r}, but has {_called(meant)}. Name that in the paginator")
        return None
    if found in (None, ""):
        _require_last(answer, f"Yet its member {path!r} is empty", by_flags_only=True)
    return found


def _require_last(answer: Answer, advice: str, *, by_flags_only: bool = False) -> None:
    hints = (
        _called(path)
        for path, name, value in members_in(answer.body)
        if (value in (True, "true") and fold(name) in _FLAGS)
        or (value and not by_flags_only and fold(name) in _POINTERS)
    )
    if hint := "its Link header" if not by_flags_only and _link(answer) else next(hints, None):
        raise bad_page(f"The answer says in {hint} that more pages follow. {advice}")


def _called(path: str) -> str:
    return "another member" if may_be_data(path) else repr(path)
