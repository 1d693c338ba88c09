"""How large a plan may be."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import attrs

from etlantic.errors import Code, EtlanticError

# Python's JSON reader and ours recurse, once or twice for each level.
_DEEPEST = 256


@attrs.frozen(kw_only=True)
class Limits:
    """The most that `load_plan` reads and `Plan.to_json` writes. The first three are the DTCS budgets."""

    # The document, in UTF-8.
    bytes: int = 8 * 1024 * 1024
    # Nested JSON objects and arrays.
    depth: int = 128
    # Actions and expression nodes.
    nodes: int = 100_000
    # Columns over all steps, and steps and type parts counted once for every path that reaches them.
    expanded_size: int = 5_000_000
    # One string, in UTF-8.
    literal_bytes: int = 1024 * 1024
    # The items of one array or object.
    collection_size: int = 100_000
    # The problems that one error lists.
    diagnostics: int = 100

    def __attrs_post_init__(self) -> None:
        if not all(type(value) is int and value > 0 for value in attrs.astuple(self)) or self.depth > _DEEPEST:
            raise EtlanticError(Code.BAD_ARGUMENT, f"Each limit is an int of 1 or more, and depth at most {_DEEPEST}.")

    def check(self, name: str, amount: int) -> None:
        if amount > getattr(self, name):
            raise self.exceeded(name)

    def exceeded(self, name: str) -> EtlanticError:
        return EtlanticError(
            Code.LIMIT_EXCEEDED,
            f"The plan is past the limit `{name}` of {getattr(self, name):,}. "
            f"Split it, or if you trust it pass limits=et.Limits({name}=...).",
        )


_DEFAULT = Limits()
_limits: ContextVar[Limits] = ContextVar("limits", default=_DEFAULT)


def current_limits() -> Limits:
    return _limits.get()


@contextmanager
def limited(limits: Limits | None) -> Iterator[Limits]:
    if not isinstance(limits, Limits | None):
        raise EtlanticError(Code.BAD_ARGUMENT, "`limits` takes an et.Limits.")
    token = _limits.set(limits or _DEFAULT)
    try:
        yield _limits.get()
    finally:
        _limits.reset(token)
