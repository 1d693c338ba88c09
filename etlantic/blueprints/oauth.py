"""OAuth 2: access tokens from client credentials or a refresh token, kept in memory only."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import quote

import attrs
import httpx

from etlantic.blueprints.credentials import Credential, Secret, Send, basic_header, checked, read
from etlantic.blueprints.failures import HttpError, bad_blueprint
from etlantic.blueprints.hiding import conceal
from etlantic.blueprints.urls import absolute_url
from etlantic.errors import Code, EtlanticError

# Any other text from a token endpoint may quote a secret.
_ERROR_CODES = (
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "invalid_scope",
    "unauthorized_client",
    "unsupported_grant_type",
    "access_denied",
)


def oauth2(
    token_url: str,
    client_id: Secret,
    client_secret: Secret | None = None,
    *,
    refresh_token: Secret | None = None,
    scope: str | Sequence[str] | None = None,
    secret_in: Literal["header", "body"] = "header",
    on_refresh_token: Callable[[str], object] | None = None,
) -> Credential:
    """Gets an access token from `token_url`, and another when it runs out or the API answers 401.

    The grant is `refresh_token` if one is given, else client credentials. `on_refresh_token` is called with each new
    refresh token, for a provider that lets one be used only once.
    """
    if secret_in not in ("header", "body"):
        raise bad_blueprint("secret_in= is 'header' or 'body'.")
    if client_secret is None and refresh_token is None:
        raise bad_blueprint("oauth2 needs client_secret=, refresh_token= or both.")
    client_secret, refresh_token = (None if each is None else checked(each) for each in (client_secret, refresh_token))
    url = absolute_url(token_url, "token_url")
    return _OAuth(url, checked(client_id), client_secret, refresh_token, scope, secret_in, on_refresh_token)


@attrs.define(repr=False, eq=False)
class _OAuth(Credential):
    url: httpx.URL
    client_id: Secret
    client_secret: Secret | None
    refresh_token: Secret | None
    scope: str | Sequence[str] | None
    secret_in: str
    on_refresh_token: Callable[[str], object] | None
    _lock: threading.Lock = attrs.field(init=False, factory=threading.Lock)
    # The secrets that the two tokens below were granted for.
    _granted_to: list[str] = attrs.field(init=False, factory=list)
    _authorization: str = attrs.field(init=False, default="")
    _newer_refresh_token: str = attrs.field(init=False, default="")
    _good_until: float = attrs.field(init=False, default=-math.inf)

    def sign(self, request: httpx.Request, send: Send) -> None:
        with self._lock:
            if (identity := self.identity()) != self._granted_to:
                self._granted_to, self._newer_refresh_token, self._good_until = identity, "", -math.inf
            if time.monotonic() >= self._good_until:
                self._take(self._granted(send))
            request.headers["Authorization"] = self._authorization

    def identity(self) -> list[str]:
        secrets = ("" if each is None else conceal(read(each)) for each in (self.client_secret, self.refresh_token))
        return [read(self.client_id), *secrets]

    def renew(self, refused: httpx.Request) -> bool:
        with self._lock:
            # Another thread may have renewed it already.
            if refused.headers.get("Authorization") == self._authorization:
                self._good_until = -math.inf
        return True

    def _granted(self, send: Send) -> dict[str, Any]:
        from oauthlib.oauth2 import BackendApplicationClient, OAuth2Error

        client_id, secret, refresh_token = self._granted_to
        client = BackendApplicationClient(client_id)
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
        fields = {}
        if secret and self.secret_in == "header":
            headers["Authorization"] = basic_header(quote(client_id, safe=""), quote(secret, safe=""))
        else:
            fields = {"client_id": client_id, "client_secret": secret or None}
        if refresh_token := self._newer_refresh_token or refresh_token:
            body = client.prepare_refresh_body(refresh_token=refresh_token, scope=self.scope, **fields)
        else:
            body = client.prepare_request_body(scope=self.scope, include_client_id=bool(fields), **fields)
        answer = None
        try:
            answer = send(httpx.Request("POST", self.url, headers=headers, content=body))
            token: dict[str, Any] = client.parse_request_body_response(answer.text)
            if isinstance(access := token["access_token"], str) and access.isascii() and access.isprintable():
                return token
            problem = "gave no access token"
        except HttpError as failure:
            if failure.status not in (400, 401, 403):
                raise
            problem = f"refused the credentials with {failure.status}{_standard_code(failure.response)}"
        except (OAuth2Error, ValueError, TypeError, AttributeError):
            problem = f"gave no access token{_standard_code(answer)}"
        raise EtlanticError(Code.BAD_CREDENTIAL, f"The token endpoint at {self.url.netloc.decode()} {problem}.")

    def _take(self, token: dict[str, Any]) -> None:
        self._authorization = f"Bearer {conceal(token['access_token'])}"
        life = float(token.get("expires_in") or math.inf)
        self._good_until = time.monotonic() + max(life * 0.9, life - 60)
        newer, older = token.get("refresh_token"), self._newer_refresh_token or self._granted_to[2]
        if isinstance(newer, str) and conceal(newer) and older and newer != older:
            self._newer_refresh_token = newer
            if self.on_refresh_token:
                self.on_refresh_token(newer)


def _standard_code(answer: httpx.Response | None) -> str:
    with suppress(EtlanticError, AttributeError):
        if answer is not None and (code := answer.json().get("error")) in _ERROR_CODES:
            return f" ({code})"
    return ""
