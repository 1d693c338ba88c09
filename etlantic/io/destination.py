"""`Destination`: anything that a run writes an output to."""

from __future__ import annotations

from abc import ABC, abstractmethod

from etlantic.io.session import Dataset
from etlantic.ir.schema import Schema


class Destination(ABC):
    """A run checks all its destinations, then prepares each, and commits only when all are prepared."""

    # True if `prepare` always computes every row, so that a check on each row can be made as they pass.
    takes_all_rows = False

    @property
    def shown(self) -> str | None:
        """What reports and messages call this place. It must hold no credentials."""
        return None

    @property
    def commit_order(self) -> tuple[bool, str]:
        """Whether a commit cannot be taken back, and the name of what it locks. Every run commits in this order."""
        return False, ""

    @property
    def may_hold_rows(self) -> bool:
        """Whether a commit may replace what an earlier run wrote."""
        return False

    def check(self, schema: Schema) -> None:  # noqa: B027
        """Raises if rows of `schema` cannot be written here. No input has been read yet, and nothing may change."""

    def overlaps(self, other: Destination) -> bool:
        """Whether one run must not write to both."""
        return other is self

    @abstractmethod
    def prepare(self, rows: Dataset) -> int:
        """Writes `rows.pieces()` where no reader sees them yet, and gives the number of rows."""

    def bytes_prepared(self) -> int:
        """How far `prepare` has got, for a progress line. Another thread asks."""
        return 0

    @abstractmethod
    def commit(self) -> None:
        """Makes the prepared rows visible."""

    @abstractmethod
    def abort(self) -> None:
        """Takes back whatever was done since `prepare` began, even a commit, as far as that is possible."""

    def close(self) -> None:  # noqa: B027
        """Lets go of what `prepare` took. It is the last call, after a success and after a failure."""
