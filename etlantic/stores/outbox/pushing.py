"""What `Table(push=...)` takes. `etlantic.blueprints` makes these from functions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from etlantic.ir.schema import Schema

# What a pushed row has besides its columns.
ADDED_NAMES = ("_id", "_change", "_before")
WHERE_REASONS_ARE = "`etlantic outbox list` shows the reasons."


class Batch(NamedTuple):
    number: int
    ids: list[str]
    rows: list[dict[str, Any]]
    kind: str
    key: tuple[str, ...]
    columns: Schema


class Status(NamedTuple):
    # "ok", "warn", "error" or "reject".
    word: str
    reason: str | None = None


class Answer(NamedTuple):
    """What became of a batch: a status for each `_id`, or else a job that is not done."""

    statuses: Mapping[str, Status]
    # As JSON.
    job: str | None = None
    # Why the batch failed as a whole, or its job was given up for now. It goes into the report, so it holds no value.
    failure: str | None = None


class Sender(ABC):
    """A push during one drain. Several threads may call `send` and `poll` at once. A failure is given, not raised."""

    @abstractmethod
    def send(self, batch: Batch) -> Answer: ...

    def poll(self, job: str, batch: Batch) -> Answer:
        """Waits for a job. A push that has no jobs meets one only if it has taken another's place, and sends anew."""
        return Answer(dict.fromkeys(batch.ids, Status("error", "Its job was submitted by another push.")))

    def finalize(self, succeeded: int, failed: int) -> str | None:
        """Gives the reason if it fails."""
        return None

    def interrupt(self) -> None:  # noqa: B027
        """Asks the calls in other threads to stop waiting, since nobody will take their answers."""


class Push(ABC):
    name: str
    batch_size: int = 1
    max_concurrent: int = 1
    # None for all.
    supported_kinds: Sequence[str] | None = None

    @property
    def has_finalize(self) -> bool:
        return False

    def check(self) -> None:  # noqa: B027
        """Raises if it could not be used. It is called before any run."""

    @abstractmethod
    def opened(self) -> AbstractContextManager[Sender]: ...
