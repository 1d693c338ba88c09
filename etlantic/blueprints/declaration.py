"""What is known of a fetch before any run: its functions, its options and its arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs

from etlantic.blueprints.client import Service
from etlantic.blueprints.identity import digest
from etlantic.blueprints.paging import Steps
from etlantic.io.files.options import File

_CHOOSE_NO_ROWS = ("authorization", "cookie", "user-agent")


@attrs.frozen(slots=False, eq=False, repr=False)
class Declaration:
    service: Service
    steps: Steps
    parent: Declaration | None
    # How text is read, as the options of a file.
    spelling: File
    supported_kinds: tuple[str, ...] | None
    supported_columns: tuple[str, ...] | None
    resume_within: float
    in_cursor_order: bool
    # Gives a digest of the functions. It is asked late, when the helpers that they call are defined too.
    code_digest: Callable[[], str]
    # A digest of the objects that the functions read.
    settings: str
    # What says which rows it asks for, beside the user's arguments.
    variant: Sequence[Any]
    arguments: Mapping[str, Any] = attrs.field(factory=dict)
    # Only `rest` has these: the names in its path, and whether it puts `last_value` into a request itself.
    placeholders: tuple[str, ...] | None = None
    sends_since: bool = False

    @property
    def chain(self) -> list[Declaration]:
        """The fetches that it depends on, and then itself."""
        return [*(self.parent.chain if self.parent else ()), self]

    @property
    def asked(self) -> list[Any]:
        headers = {name.lower(): value for name, value in self.service.headers.items()}
        choosing = sorted(pair for pair in headers.items() if pair[0] not in _CHOOSE_NO_ROWS)
        return [str(self.service.base_url or "").rstrip("/"), choosing, sorted(self.arguments.items()), self.variant]

    @property
    def origin(self) -> str:
        """Another URL or other arguments ask for other rows, so they have a watermark of their own."""
        return f"fetch {self.steps.name} ({digest([each.asked for each in self.chain], _public)[:12]})"

    @cached_property
    def code(self) -> str:
        return digest([self.code_digest(), self.steps.key, self.spelling.given, self.parent and self.parent.code])

    @property
    def goes_by_last_run(self) -> bool:
        return any("last_run" in each.offered and each.declares("last_run") for each in self.steps.functions)


def _public(argument: object) -> str:
    """What is no plain data is told by its `repr`, unless that is only an address."""
    return type(argument).__name__ if " at 0x" in (text := repr(argument)) else text
