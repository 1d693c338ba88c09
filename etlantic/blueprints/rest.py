"""The fetch that `Blueprint.rest` writes for the user."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from etlantic.blueprints import urls
from etlantic.blueprints.client import Http
from etlantic.blueprints.failures import bad_blueprint, bad_page
from etlantic.blueprints.members import ABSENT, member
from etlantic.blueprints.page_bodies import checked_rows
from etlantic.blueprints.paginators import Answer, Paginator
from etlantic.blueprints.paging import Page
from etlantic.errors import DataName, suggest

FROM_THE_RUN = ("http", "page", "last_value", "parent")


@attrs.frozen
class Endpoint:
    path: str
    # Where an answer has its rows. None stands for the answer itself if that is a list, and otherwise for "data".
    rows: str | None
    paginator: Paginator
    method: str
    params: Mapping[str, Any]
    json: Mapping[str, Any] | None
    since: str | None
    from_parent: Mapping[str, str]
    empty_result: str

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.path, str) and isinstance(self.rows, str | None)):
            raise bad_blueprint("rest takes a path, and as rows= the member of an answer that has the rows.")
        if self.empty_result not in ("no_change", "delete_missing"):
            raise bad_blueprint("empty_result= is 'no_change' or 'delete_missing'.")

    def rest(self, /, http: Http, page: Page, last_value: Any, parent: Any, **own: Any) -> dict[str, Any]:
        """`own` fill the path's placeholders, and the others of them are query parameters."""
        names = urls.PLACEHOLDER.findall(self.path)
        inherited = {name: found for name in names if (found := member(parent or {}, name)) is not ABSENT}
        path = urls.path(self.path, **(inherited | own))
        query = {**self.params, **{name: value for name, value in own.items() if name not in names}}
        if self.since:
            query[self.since] = last_value
        paging = {name: value for name, value in self.paginator.parameters(page).items() if value is not None}
        if url := self.paginator.url(page):
            response = http.request(self.method, url, json=self.json)
        elif self.json is None:
            response = http.request(self.method, path, params=query | paging)
        else:
            response = http.request(self.method, path, params=query, json={**self.json, **paging})
        body = None if response.status_code == 204 else response.json()
        answer = Answer(response, body, [] if response.status_code == 204 else self._rows_in(body, page))
        following = self.paginator.following(page, answer)
        added = {name: member(parent or {}, source) for name, source in self.from_parent.items()}
        if lacking := next((self.from_parent[name] for name, value in added.items() if value is ABSENT), None):
            raise bad_page(f"The parent's row has no member {lacking!r}")
        rows = [row | added for row in answer.rows] if added else answer.rows
        return {"rows": rows, "next": following, "empty_result": self.empty_result}

    def _rows_in(self, body: Any, page: Page) -> Any:
        path = self.rows if self.rows is not None else "" if isinstance(body, list) else "data"
        rows = member(body, path)
        if (rows is ABSENT or not rows) and isinstance(body, dict):
            for name in filter(body.get, ("error", "errors")):
                raise bad_page(f"The answer has no rows, and reports a failure in its member {name!r}")
        if rows is ABSENT and page.cursor is not None:
            raise bad_page(f"The answer has no member {path!r}, where the pages before it had their rows")
        if rows is ABSENT:
            known = suggest(path, map(DataName, body), "members") if isinstance(body, dict) else "It is no object."
            raise bad_page(f"The answer has no member {path!r}. {known} Say where its rows are with rows=")
        # Only an answer that is said to be the rows itself may be one record.
        return checked_rows([rows] if isinstance(rows, dict) and self.rows == "" else rows)
