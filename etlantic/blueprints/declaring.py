"""From the options of `@fetch` and `rest` to a `Fetch`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypedDict

import attrs

from etlantic.blueprints.calling import Declared
from etlantic.blueprints.client import Service
from etlantic.blueprints.declaration import Declaration
from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.fetches import Fetch
from etlantic.blueprints.fetching import NO_LOAD
from etlantic.blueprints.identity import code_digest, digest, settings
from etlantic.blueprints.options import Duration, count, seconds
from etlantic.blueprints.paging import Export, Steps
from etlantic.blueprints.polling import Polling
from etlantic.blueprints.rest import FROM_THE_RUN, Endpoint
from etlantic.blueprints.urls import PLACEHOLDER
from etlantic.errors import suggest
from etlantic.io.files.options import File


class FetchOptions(TypedDict, total=False):
    name: str
    page_size: int | None
    parent: Fetch
    key: str | Iterable[str]
    submit: Callable[..., Any]
    check: Callable[..., Any]
    poll_interval: Duration
    poll_timeout: Duration
    poll_backoff: float
    supported_kinds: Iterable[str]
    supported_columns: Iterable[str]
    resume_within: Duration
    in_cursor_order: bool
    null: str | Iterable[str]
    decimal: str
    date_order: str
    date_format: str
    time_zone: str


_OF_A_FILE = ("null", "decimal", "date_order", "date_format", "time_zone")


def declared_fetch(blueprint: str, service: Service, function: Callable[..., Any], options: FetchOptions) -> Fetch:
    shared = ("http", *NO_LOAD, *(["parent"] if options.get("parent") else []))
    export = None
    if "submit" in options or "check" in options:
        if "submit" not in options or "check" not in options:
            raise bad_blueprint("An export needs both submit= and check=.")
        polling = Polling.of(
            options.get("poll_interval", 5), options.get("poll_timeout", "5m"), options.get("poll_backoff", 1)
        )
        export = Export(Declared(options["submit"], shared), Declared(options["check"], (*shared, "job_ref")), polling)
    page = Declared(function, (*shared, "page", *(("job_ref", "result_ref") if export else ())))
    functions = [function, *((options["submit"], options["check"]) if export else ())]
    name = f"{blueprint}.{options.get('name', page.name)}"
    return _fetch(name, service, page, export, options, partial(code_digest, functions), settings(functions))


def declared_rest(blueprint: str, service: Service, endpoint: Endpoint, options: FetchOptions) -> Fetch:
    if "submit" in options or "check" in options:
        raise bad_blueprint("submit= and check= are options of @fetch.")
    if endpoint.from_parent and not options.get("parent"):
        raise bad_blueprint("from_parent= needs parent=, the fetch whose rows this one depends on.")
    words = re.findall(r"\w+", re.sub(r"\?.*|^\w+://[^/]*", "", endpoint.path))
    name = f"{blueprint}.{options.get('name', '_'.join(words) or 'rest')}"
    page = Declared(endpoint.rest, FROM_THE_RUN)
    # Two lists that differ in these must not share a watermark.
    variant = [endpoint.path, endpoint.method, endpoint.rows, endpoint.params, endpoint.json]
    fetch = _fetch(name, service, page, None, options, partial(digest, endpoint), "", variant)
    placeholders = tuple(PLACEHOLDER.findall(endpoint.path))
    return Fetch(attrs.evolve(fetch._declaration, placeholders=placeholders, sends_since=bool(endpoint.since)))


def _fetch(
    name: str,
    service: Service,
    page: Declared,
    export: Export | None,
    options: FetchOptions,
    code: Callable[[], str],
    settings: str,
    variant: Sequence[Any] = (),
) -> Fetch:
    if unknown := next((option for option in options if option not in FetchOptions.__annotations__), None):
        raise bad_blueprint(
            f"A fetch has no option {unknown!r}. {suggest(unknown, FetchOptions.__annotations__, 'options')}"
        )
    if not isinstance(parent := options.get("parent"), Fetch | None):
        raise bad_blueprint("parent= is another fetch, whose rows this one depends on.")
    size = None if options.get("page_size") is None else count(options["page_size"], "page_size=")
    spelling: dict[str, Any] = {option: value for option, value in options.items() if option in _OF_A_FILE}
    return Fetch(
        Declaration(
            service,
            Steps(name, page, export, size, _names(options.get("key"), "key") or ()),
            parent()._declaration if parent else None,
            File(name, **spelling),
            _names(options.get("supported_kinds"), "supported_kinds"),
            _names(options.get("supported_columns"), "supported_columns"),
            seconds(options.get("resume_within", "12h"), "resume_within="),
            bool(options.get("in_cursor_order")),
            code,
            settings,
            variant,
        )
    )


def _names(given: object, option: str) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(name, str) for name in names):
        raise bad_blueprint(f"{option}= is a name or a list of names.")
    return tuple(map(str, names))
