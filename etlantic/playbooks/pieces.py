"""Text whose values are kept apart from it, so that a tool can bind them in SQL or quote them in a URL."""

from __future__ import annotations

from typing import Any, NamedTuple


class Bound(NamedTuple):
    value: Any


class Name(NamedTuple):
    """What `| identifier` gives: the parts of a name, each to be quoted."""

    parts: tuple[str, ...]


class Escaped(str):
    """What `| urlencode` and `| segment` give. It is not quoted a second time."""

    __slots__ = ()


class Pieces(NamedTuple):
    """A rendered option. Each `str` in it is the playbook's own text."""

    pieces: tuple[str | Bound | Name, ...]
