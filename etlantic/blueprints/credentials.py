"""Credentials that are sent as they are. Each is read when a request needs it, and never shown."""

from __future__ import annotations

import base64
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable

import attrs
import httpx

from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.hiding import conceal
from etlantic.blueprints.urls import with_parameters
from etlantic.errors import Code, EtlanticError
from etlantic.secrets import SecretValue, revealed

# The name of an environment variable, the value itself, or a function that gives the value.
Secret = str | SecretValue | Callable[[], str]
# Sends a request of the credential's own, with the client's retries and rate limit.
Send = Callable[[httpx.Request], httpx.Response]


class Credential(ABC):
    @abstractmethod
    def sign(self, request: httpx.Request, send: Send) -> None:
        """Adds the credential to a request for the base URL's origin."""

    @abstractmethod
    def identity(self) -> list[str]:
        """The secrets that say whose data this is."""

    def renew(self, refused: httpx.Request) -> bool:
        """Told of a 401. True if the next request will be signed differently."""
        return False

    def __repr__(self) -> str:
        return "Credential(***)"


def bearer(token: Secret) -> Credential:
    """Sends `Authorization: Bearer ...`, with the token in the environment variable that `token` names."""
    return header("Authorization", token, prefix="Bearer ")


def header(name: str, value: Secret, *, prefix: str = "") -> Credential:
    """Sends the header `name`, with `prefix` and then the environment variable that `value` names."""
    return _Header(name, checked(value), prefix)


def query(name: str, value: Secret) -> Credential:
    """Sends the query parameter `name`, with the environment variable that `value` names."""
    return _Query(name, checked(value))


def basic(user: Secret, password: Secret | None = None) -> Credential:
    """HTTP Basic, from two environment variables. Without `password`, the user is a key and the password is empty."""
    return _Basic(checked(user), None if password is None else checked(password))


def checked(secret: Secret) -> Secret:
    if isinstance(secret, str) and not re.fullmatch(r"[A-Za-z_]\w*", secret):
        raise bad_blueprint("A credential is the name of an environment variable. Wrap a value in et.SecretValue.")
    if not (isinstance(secret, str | SecretValue) or callable(secret)):
        raise bad_blueprint("A credential is the name of an environment variable, an et.SecretValue or a function.")
    return secret


def read(secret: Secret) -> str:
    given = os.environ.get(secret) if isinstance(secret, str) else revealed(secret() if callable(secret) else secret)
    # A file that was pasted into a variable ends in a line break.
    if isinstance(given, str) and (value := given.strip("\r\n")) and value.isprintable():
        return value
    subject = "A credential"
    if isinstance(secret, str):
        # What does not look like a name may be the credential itself, passed by mistake.
        is_name = secret in os.environ or (secret.isupper() and ("_" in secret or len(secret) < 12))
        subject = f"The environment variable {secret}" if is_name else "The environment variable of a credential"
    problem = "is not one line of text" if given else "is not set, or is empty"
    raise EtlanticError(Code.BAD_CREDENTIAL, f"{subject} {problem}.")


def basic_header(user: str, password: str) -> str:
    return f"Basic {conceal(base64.b64encode(f'{user}:{password}'.encode()).decode())}"


@attrs.frozen(repr=False)
class _Header(Credential):
    name: str
    value: Secret
    prefix: str

    def sign(self, request: httpx.Request, send: Send) -> None:
        request.headers.update({self.name.encode(): (self.prefix + self.identity()[0]).encode()})

    def identity(self) -> list[str]:
        return [conceal(read(self.value).strip())]


@attrs.frozen(repr=False)
class _Query(Credential):
    name: str
    value: Secret

    def sign(self, request: httpx.Request, send: Send) -> None:
        request.url = with_parameters(request.url, {self.name: self.identity()[0]})

    def identity(self) -> list[str]:
        return [conceal(read(self.value))]


@attrs.frozen(repr=False)
class _Basic(Credential):
    user: Secret
    password: Secret | None

    def sign(self, request: httpx.Request, send: Send) -> None:
        request.headers["Authorization"] = basic_header(*self.identity())

    def identity(self) -> list[str]:
        user, password = read(self.user), "" if self.password is None else conceal(read(self.password))
        # Beside a filler, the user is the key.
        return [user if len(password) > 3 else conceal(user), password]
