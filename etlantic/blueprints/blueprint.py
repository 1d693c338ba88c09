"""`Blueprint`: one API, with the functions that fetch from it and push to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Unpack, overload

from etlantic.blueprints.client import Http, Service
from etlantic.blueprints.credentials import Credential
from etlantic.blueprints.declaring import FetchOptions, declared_fetch, declared_rest
from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.fetches import Fetch
from etlantic.blueprints.options import Duration, count, seconds
from etlantic.blueprints.pacing import Rate, RateLimit
from etlantic.blueprints.paginators import Paginator, paginator_for
from etlantic.blueprints.pushes.push import BlueprintPush, declared_push
from etlantic.blueprints.rest import Endpoint
from etlantic.blueprints.urls import absolute_url
from etlantic.io.traffic import Traffic


class Blueprint:
    """One API. `auth` and `headers` go only to the origin of `base_url`.

    A request is tried `retry` more times after a 429, a 5xx or a lost connection, with waits that start at up to
    `backoff` and double. `rate_limit=(10, "1s")` holds for all of its fetches and pushes together. A `Retry-After` of
    more than `max_wait` fails, and so does an answer of more than `max_page_bytes`.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        auth: Credential | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: Duration = 30,
        retry: int = 3,
        backoff: Duration = 1,
        rate_limit: Rate | None = None,
        max_wait: Duration = "15m",
        max_page_bytes: int = 256 * 1024 * 1024,
    ) -> None:
        if not (isinstance(name, str) and name):
            raise bad_blueprint("A blueprint's first argument is its name.")
        if not isinstance(auth, Credential | None):
            raise bad_blueprint("auth= takes bearer(...), header(...), query(...), basic(...) or oauth2(...).")
        if auth and base_url is None:
            raise bad_blueprint("auth= needs base_url=, since credentials go only to its origin.")
        if not isinstance(headers, Mapping | None):
            raise bad_blueprint("headers= is a dict from each header's name to its value.")
        self.name = name
        self.service = Service(
            None if base_url is None else absolute_url(base_url, "base_url"),
            auth,
            dict(headers or {}),
            seconds(timeout, "timeout=", may_be_zero=False),
            count(retry, "retry="),
            seconds(backoff, "backoff="),
            RateLimit.shared((name, base_url), rate_limit),
            seconds(max_wait, "max_wait="),
            count(max_page_bytes, "max_page_bytes=", 1),
        )

    def client(self) -> Http:
        """The `http` that this blueprint's functions get. Threads may share it. Close it, or use it in a `with`."""
        return Http(self.service, Traffic(f"calling {self.name}"))

    @overload
    def fetch(self, function: Callable[..., Any], /, **options: Unpack[FetchOptions]) -> Fetch: ...
    @overload
    def fetch(self, /, **options: Unpack[FetchOptions]) -> Callable[[Callable[..., Any]], Fetch]: ...
    def fetch(self, function: Callable[..., Any] | None = None, /, **options: Unpack[FetchOptions]) -> Any:
        """Declares a function that is called for each page, and returns `{"rows": ..., "next": ...}`."""
        declare = partial(declared_fetch, self.name, self.service, options=options)
        return declare if function is None else declare(function)

    def rest(
        self,
        path: str,
        rows: str | None = None,
        paginate: Paginator | str | None = None,
        *,
        method: str = "GET",
        params: Mapping[str, Any] | None = None,
        json: Mapping[str, Any] | None = None,
        since: str | None = None,
        from_parent: Mapping[str, str] | None = None,
        empty_result: str = "no_change",
        **options: Unpack[FetchOptions],
    ) -> Fetch:
        """A fetch of the list at `path`, whose answers have their rows in the member `rows`.

        `since` is the query parameter that gets `last_value`. `from_parent` adds members of the parent's row to each.
        """
        paginator, inherited = paginator_for(paginate), dict(from_parent or {})
        endpoint = Endpoint(path, rows, paginator, method, dict(params or {}), json, since, inherited, empty_result)
        return declared_rest(self.name, self.service, endpoint, options)

    @overload
    def push(self, function: Callable[..., Any], /, **options: Any) -> BlueprintPush: ...
    @overload
    def push(self, /, **options: Any) -> Callable[[Callable[..., Any]], BlueprintPush]: ...
    def push(self, function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
        """Makes a push of a function that sends `rows`, for a table's `push=`.

        The options are `batch_size`, `batch_mode`, `max_concurrent`, `rate_limit`, `supported_kinds`, `poll`,
        `poll_interval`, `poll_timeout`, `poll_backoff` and `finalize`.
        """
        declare = partial(declared_push, self.name, self.service, **options)
        return declare if function is None else declare(function)

    def __repr__(self) -> str:
        return f"Blueprint({self.name!r})"
