"""A playbook's credentials. Each is read on the machine that runs the task, and hidden wherever it comes back."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import attrs

from etlantic.errors import Code, EtlanticError, suggest

_PASSWORD = re.compile(r"://([^/:@]*):([^/]+)@|\bpassword *= *(?:'([^']+)'|([^\s&]+))")
# Sound data may share a shorter piece with a credential, such as a URL's host or the header of a JWT.
_SHORTEST_PIECE_IN_DATA = 64


@attrs.frozen(kw_only=True)
class Entry:
    """Where one credential is found, and how it is used. It never holds the secret."""

    name: str
    kind: str
    env: str | None
    file: str | None
    # What is not secret, such as `user` or `token_url`.
    settings: Mapping[str, str] = attrs.field(hash=False)


class Keychain(Mapping[str, str]):
    """From each entry's name to its secret."""

    def __init__(self, entries: Mapping[str, Entry], folder: Path) -> None:
        self._entries, self._folder = entries, folder

    def entry(self, name: str) -> Entry:
        if name not in self._entries:
            advice = suggest(name, self._entries, "entries")
            raise EtlanticError(Code.BAD_CREDENTIAL, f"The keychain has no such entry. {advice}")
        return self._entries[name]

    def __getitem__(self, name: str) -> str:
        entry = self._entries[name]
        if entry.file is None:
            secret, place = os.environ.get(entry.env or "", ""), "its environment variable"
            # What does not look like a name may be the credential itself, written there by mistake.
            place += f" {entry.env}" if entry.env and entry.env.isupper() else ""
        else:
            secret, place = "", f"its file {entry.file}"
            with suppress(OSError, UnicodeError):
                secret = (self._folder / Path(entry.file).expanduser()).read_text(encoding="utf-8-sig")
        if not (secret := secret.strip("\r\n")):
            raise EtlanticError(Code.BAD_CREDENTIAL, f"The credential {name!r} is missing: {place} is absent or empty.")
        return conceal_password(conceal(secret))

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def conceal_all(self) -> None:
        """A task may come by a credential without asking for it, as from its own environment."""
        for name in self._entries:
            with suppress(EtlanticError):
                self[name]

    def __repr__(self) -> str:
        return f"Keychain({', '.join(self._entries)})"


def conceal(secret: str) -> str:
    """Gives `secret` back, and hides it from now on."""
    from etlantic.blueprints import hiding

    # Python's errors show text as `repr` does.
    hiding.conceal(repr(secret)[1:-1])
    return hiding.conceal(secret)


def conceal_password(address: str) -> str:
    """Gives a database's address back, and hides its password from now on."""
    for found in _PASSWORD.finditer(address):
        password = found[found.lastindex or 0]
        # As in postgres:postgres, where hiding the word would garble results and protect nothing.
        conceal(unquote(conceal(f":{password}@" if password == found[1] else password)))
    return address


def hidden(value: Any, *, is_failure: bool = False) -> Any:
    """A JSON value, or bytes, with `***` in place of every credential that this process has read, or a long piece."""
    # No credential has been read until that module is loaded, and loading it takes as long as many tasks.
    if (hiding := sys.modules.get("etlantic.blueprints.hiding")) is None:
        return value
    shortest = hiding.SHORTEST_PIECE if is_failure else _SHORTEST_PIECE_IN_DATA

    def without(part: Any) -> Any:
        if isinstance(part, str):
            return hiding.hidden(part, shortest)
        if isinstance(part, bytes):
            return without(part.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        if isinstance(part, dict):
            return {without(key): without(item) for key, item in part.items()}
        if isinstance(part, list):
            return [without(item) for item in part]
        return "***" if type(part) is int and hiding.hidden(str(part)) == "***" else part

    return without(value)
