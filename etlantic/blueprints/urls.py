"""Puts values into URLs, where they stay text."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote_plus

import httpx

from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.hiding import holds_credential, is_credential
from etlantic.blueprints.json_values import as_text
from etlantic.errors import Code, EtlanticError

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def path(template: str, /, **values: Any) -> str:
    """Fills each `{name}` of `template`. A slash, a question mark or `..` in a value is sent as text."""

    def filled(found: re.Match[str]) -> str:
        if found[1] not in values:
            raise bad_blueprint(f"The path {template!r} needs a value for {found[1]!r}.")
        if (value := values[found[1]]) is None or not (text := as_text(value)):
            raise EtlanticError(Code.HTTP_FAILED, f"The value for {found[1]!r} in {template!r} is null or empty.")
        return quote(text, safe="") if text.strip(".") else "%2E" * len(text)

    return PLACEHOLDER.sub(filled, template)


def absolute_url(given: str, option: str) -> httpx.URL:
    try:
        url = httpx.URL(given)
    except (httpx.InvalidURL, TypeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise bad_blueprint(f"{option} is a URL that starts with https:// or http://.")
    if url.userinfo:
        raise bad_blueprint(f"{option} holds a user or a password. Pass those with auth=basic(...).")
    return url


def origin_of(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def with_parameters(url: httpx.URL, parameters: Any) -> httpx.URL:
    """None leaves a parameter out. The others in `url` keep their spelling, on which a signature may depend."""
    if isinstance(parameters, Mapping | list | tuple) and not isinstance(parameters, httpx.QueryParams):
        pairs = parameters.items() if isinstance(parameters, Mapping) else parameters
        spread = ((name, each) for name, v in pairs for each in (v if isinstance(v, list | tuple) else [v]))
        parameters = [(name, as_text(value)) for name, value in spread if value is not None]
    added = httpx.QueryParams(parameters)
    return _requeried(url, lambda pair: unquote_plus(pair.partition("=")[0]) not in added, str(added)) if added else url


def without_credentials(url: httpx.URL) -> httpx.URL:
    """Some APIs repeat the key that they were sent in the links that they give."""
    return _requeried(url, lambda pair: not holds_credential(f"{pair} {unquote_plus(pair)}"))


def without_key(value: Any) -> Any:
    """A link less any parameter that is a credential, which the client sends anyway. Any other value is as it was."""
    if not (isinstance(value, str) and "?" in value and holds_credential(value)):
        return value
    start, _, query = value.partition("?")
    pairs = [pair for pair in query.split("&") if not is_credential(unquote_plus(pair.partition("=")[2]))]
    return f"{start}?{'&'.join(pairs)}"


def _requeried(url: httpx.URL, stays: Callable[[str], bool], added: str = "") -> httpx.URL:
    pairs = filter(None, (*filter(stays, url.query.decode().split("&")), added))
    return url.copy_with(query="&".join(pairs).encode() or None)
