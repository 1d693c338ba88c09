"""`http`: one request, by the client of blueprints. Retries are left to the task's rules."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.keychain import Entry
from etlantic.playbooks.pieces import Escaped, Name, Pieces
from etlantic.playbooks.shapes import ANY, DURATION, FLAG, MAPPING, TEXT, is_template, one_of, seconds
from etlantic.playbooks.tool import Context, Failure, Outcome, Problem, Tool, may_pass
from etlantic.secrets import SecretValue

if TYPE_CHECKING:
    import httpx

    from etlantic.blueprints.client import Http
    from etlantic.blueprints.credentials import Credential

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_BODIES = ("json", "body", "payload", "form")
_PRIVATE_HEADERS = ("set-cookie", "authorization", "proxy-authorization")
_SECONDS = 30


class HttpTool(Tool):
    options = {
        "url": TEXT,
        "method": one_of(*_METHODS, *map(str.lower, _METHODS)),
        "params": MAPPING,
        "headers": MAPPING,
        **dict.fromkeys(_BODIES, ANY),
        "form": MAPPING,
        "auth": TEXT,
        "timeout": DURATION,
        "follow_redirects": FLAG,
    }
    required = (("url",),)
    in_pieces = ("url",)

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        from etlantic.blueprints import HttpError
        from etlantic.blueprints.urls import absolute_url

        url = absolute_url(_url(options["url"]), "`url`")
        body = _body(options)
        try:
            response = _client_for(url, options.get("auth"), context).request(
                options.get("method", "POST" if body else "GET").upper(),
                url,
                params=options.get("params"),
                headers=options.get("headers"),
                timeout=seconds(options.get("timeout")) or context.timeout or _SECONDS,
                follow_redirects=options.get("follow_redirects", True),
                **body,
            )
        except HttpError as failure:
            kind = "http" if failure.status else "timeout" if "timed out" in failure.message else "connection"
            error = Failure(kind, failure.message, failure.code, may_pass(failure))
            return Outcome(_data_of_refusal(failure.response), error, _facts(failure.response))
        try:
            return Outcome(_data(response), facts=_facts(response))
        except EtlanticError as failure:
            return Outcome(error=Failure("http", failure.message, failure.code, True), facts=_facts(response))

    def check(self, options: Mapping[str, Any], folder: Path) -> Iterator[Problem]:
        url = options.get("url", "http://")
        if not (is_template(url[:2]) or url.lower().startswith(("http://", "https://")) or is_template(url[:8])):
            yield ("url",), "`url` starts with https:// or http://."
        for extra in [name for name in _BODIES if name in options][1:]:
            yield (extra,), f"A request has one body. Give only one of {', '.join(_BODIES)}."


def _url(given: Pieces) -> str:
    """A value may begin the URL. In the path it is text that may have slashes, and in the query it is just text."""
    from etlantic.blueprints.json_values import as_text

    url = own = ""
    for piece in given.pieces:
        if isinstance(piece, str):
            url, own = url + piece, own + piece
            continue
        if isinstance(piece, Name) or piece.value is None:
            raise EtlanticError(Code.BAD_OPTION, "A template in `url` gave null, or a name for SQL.")
        is_escaped = isinstance(piece.value, Escaped)
        text = piece.value if is_escaped else as_text(piece.value)
        if re.search("[?&#]", own):
            text = text if is_escaped else quote(text, safe="")
        elif "/" in own.replace("://", "", 1):
            parts = (text if is_escaped else quote(text)).split("/")
            text = "/".join(part if part.strip(".") else "%2E" * len(part) for part in parts)
        url += text
    return url.strip()


def _body(options: Mapping[str, Any]) -> dict[str, Any]:
    name = next((name for name in _BODIES if name in options), None)
    if name is None:
        return {}
    is_text = name != "json" and isinstance(options[name], str)
    return {"data" if name == "form" else "content" if is_text else "json": options[name]}


def _client_for(url: httpx.URL, auth: str | None, context: Context) -> Http:
    origin = f"{url.scheme}://{url.netloc.decode()}"
    if auth is None:
        return _client(origin, None, None)
    entry = context.keychain.entry(auth)
    if not _may_go_to(url, entry, context):
        message = (
            f"The credential {auth!r} is not sent to {origin}, which neither its `origin`, this task's `url` nor "
            "the workload names. If it belongs there, give the entry that `origin`."
        )
        raise EtlanticError(Code.BAD_CREDENTIAL, message)
    return _client(origin, entry, context.keychain[auth])


def _may_go_to(url: httpx.URL, entry: Entry, context: Context) -> bool:
    """A link in an answer must not lead a credential elsewhere."""
    from etlantic.blueprints.urls import absolute_url, origin_of

    if "origin" in entry.settings:
        return origin_of(url) == origin_of(absolute_url(entry.settings["origin"], "`origin`"))
    said = json.dumps([context.written["url"], dict(context.workload)], ensure_ascii=False).lower()
    wanted = [url.host, *([str(url.port)] if url.port else []), *(["http:"] if url.scheme == "http" else [])]
    return all(re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w.-])", said) for word in wanted)


@lru_cache(maxsize=64)
def _client(origin: str, entry: Entry | None, secret: str | None) -> Http:
    """Kept, with its connections and tokens, since making one costs more than most requests."""
    from http.cookiejar import DefaultCookiePolicy

    from etlantic.blueprints import Blueprint

    credential = _credential(entry, SecretValue(secret)) if entry else None
    client = Blueprint("http", origin, auth=credential, retry=0).client()
    # Runs share it, and must not share sessions.
    client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    return client


def _credential(entry: Entry, secret: SecretValue) -> Credential:
    from etlantic import blueprints

    said = entry.settings
    match entry.kind:
        case "header":
            return blueprints.header(said["header"], secret, prefix=said.get("prefix", ""))
        case "query":
            return blueprints.query(said["param"], secret)
        case "basic":
            return blueprints.basic(SecretValue(said["user"]), secret)
        case "oauth2":
            return blueprints.oauth2(said["token_url"], SecretValue(said["client_id"]), secret, scope=said.get("scope"))
        case "postgres" | "s3":
            raise EtlanticError(
                Code.BAD_CREDENTIAL, f"The credential {entry.name!r} is for {entry.kind}, not for HTTP."
            )
    return blueprints.bearer(secret)


def _data(response: httpx.Response) -> Any:
    if not response.content:
        return None
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind.endswith(("/json", "+json")):
        return response.json()
    if kind in ("", "text/plain") and response.content.lstrip()[:1] in (b"{", b"["):
        with suppress(EtlanticError):
            return response.json()
    try:
        return response.content.decode(response.charset_encoding or "utf-8-sig")
    except (UnicodeError, LookupError):
        return response.content


def _data_of_refusal(response: httpx.Response | None) -> Any:
    with suppress(EtlanticError):
        return None if response is None else _data(response)
    return None


def _facts(response: httpx.Response | None) -> dict[str, Any]:
    if response is None:
        return {"http": {"status": None, "headers": {}, "links": {}}}
    headers = {name: value for name, value in response.headers.items() if name not in _PRIVATE_HEADERS}
    links = {name: str(response.url.join(link["url"])) for name, link in response.links.items()}
    return {"http": {"status": response.status_code, "headers": headers, "links": links}}
