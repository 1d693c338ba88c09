"""Tests a blueprint without a network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs
import httpx

from etlantic.blueprints.blueprint import Blueprint
from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.json_values import ENCODER, decoded

Routes = Mapping[str, Any] | Callable[[httpx.Request], Any]


@attrs.frozen
class InTurn:
    answers: tuple[Any, ...]


def in_turn(first: Any, *others: Any) -> InTurn:
    """One answer for each request to a route. The last one stays."""
    return InTurn((first, *others))


class FakeApi:
    """What `fake_api` gives. `requests` has all that were sent, and `bodies` the JSON of those that had any."""

    def __init__(self, routes: Routes, base_path: str) -> None:
        self._routes, self._base_path = routes, base_path.rstrip("/")
        self._turns: Counter[str] = Counter()
        self.requests: list[httpx.Request] = []

    @property
    def bodies(self) -> list[Any]:
        return [decoded(each.content) for each in self.requests if "json" in each.headers.get("Content-Type", "")]

    def __call__(self, request: httpx.Request) -> httpx.Response:
        self.requests.append(request)
        route, answer = ("", self._routes) if callable(self._routes) else self._route(self._routes, request)
        if isinstance(answer, InTurn):
            self._turns[route] += 1
            answer = answer.answers[min(self._turns[route], len(answer.answers)) - 1]
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, httpx.Response):
            return httpx.Response(answer.status_code, headers=answer.headers, stream=answer.stream)
        if isinstance(answer, Exception):
            raise answer
        if type(answer) is int:
            return httpx.Response(answer)
        body = answer if isinstance(answer, str | bytes) else ENCODER.encode(answer)
        return httpx.Response(200, content=body, headers={"Content-Type": "application/json"})

    def _route(self, routes: Mapping[str, Any], request: httpx.Request) -> tuple[str, Any]:
        """Of the routes that fit, the one that says most."""
        url, fitting = request.url, []
        for route in routes:
            method, _, target = route.rpartition(" ")
            wanted = httpx.URL(target)
            is_there = (wanted.host, wanted.path) == (url.host, url.path) or (
                not wanted.host and url.path in (wanted.path, f"{self._base_path}/{wanted.path.lstrip('/')}")
            )
            if (
                is_there
                and method in ("", request.method)
                and {*wanted.params.multi_items()} <= {*url.params.multi_items()}
            ):
                fitting.append((len(wanted.params), bool(method), route))
        if not fitting:
            raise bad_blueprint(f"The fake API has no route for {request.method} {url.path}.")
        return max(fitting)[2], routes[max(fitting)[2]]


@contextmanager
def fake_api(blueprint: Blueprint, routes: Routes, *, credentials: bool = False) -> Iterator[FakeApi]:
    """Inside the block, `routes` answer the blueprint's requests, no wait takes any time, and no fetch resumes.

    A route is written `"GET /orders?page=2"`, where the method and the parameters may be left out. Its answer is JSON
    as plain data or text, a status, an `httpx.Response`, an exception to raise, `in_turn(...)`, or a function from the
    request to any of those. No credentials are needed or sent unless `credentials` is true.
    """
    service = blueprint.service
    api, real = FakeApi(routes, service.base_url.path if service.base_url else ""), attrs.evolve(service)
    service.transport, service.is_fake, service.paused_until = httpx.MockTransport(api), True, 0.0
    service.auth = service.auth if credentials else None
    try:
        yield api
    finally:
        service.transport, service.is_fake, service.auth = real.transport, real.is_fake, real.auth
