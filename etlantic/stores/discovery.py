"""Finds the store that the text of `store=` names, by entry point."""

from __future__ import annotations

import os
import re
from functools import cache
from importlib.metadata import entry_points

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.interface.store import Store

GROUP = "etlantic.stores"
DEFAULT_STORE = "duckdb"
# One letter before the colon is a drive.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):")


def store_at(location: str) -> Store:
    scheme = found[1].lower() if (found := _SCHEME.match(location)) else DEFAULT_STORE
    if not found and re.search(r"\b(password|dbname|host) *=", location):
        raise EtlanticError(Code.BAD_TABLE, "Write a Postgres store as a URI, such as postgresql://user@host/database.")
    if not found and (location.endswith(("/", os.sep)) or os.path.isdir(os.path.expanduser(location))):
        advice = f"For a folder of Delta tables, write {'delta:' + location!r}. For DuckDB, name a file."
        raise EtlanticError(Code.BAD_TABLE, f"The store {location!r} is a folder. {advice}")
    return _kind_of(scheme)(location)


@cache
def _kind_of(scheme: str) -> type[Store]:
    installed = entry_points(group=GROUP)
    if scheme not in installed.names:
        advice = suggest(scheme, sorted(installed.names), "schemes")
        raise EtlanticError(Code.BAD_TABLE, f"No store has the scheme {scheme!r}. {advice}")
    kind = installed[scheme].load()
    if not (isinstance(kind, type) and issubclass(kind, Store)):
        raise EtlanticError(
            Code.BROKEN_PLUGIN, f"The store {scheme!r} is not a subclass of Store. Upgrade or remove it."
        )
    return kind
