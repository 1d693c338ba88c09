"""What a source that asks a service for its rows is told of the load that it feeds, and what it may say back."""

from __future__ import annotations

import datetime as dt
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import attrs

from etlantic.interface.store import Snapshot
from etlantic.io.source import Source
from etlantic.ir.schema import Schema
from etlantic.loads.parts import Parts
from etlantic.stores import ledger
from etlantic.stores.destination import TableDestination


@attrs.frozen
class Occasion:
    # The tables that the source feeds. There is at least one.
    places: list[TableDestination]
    snapshot: Snapshot
    # It is closed after the commit, or with the run's failure.
    ending: ExitStack
    # For an incremental input: its cursor, under the name that it has outside, and the typed `initial`.
    cursor: str | None = None
    initial: Any = None
    # From a watermark as it is kept, to its value and to where the run after it starts.
    typed: Callable[[str | None], Any] = lambda watermark: None
    start_at: Callable[[str | None], Any] = lambda watermark: None
    # Its `name`, which stands for the source's origin, and what each table has read of the source's parts.
    name: str | None = None
    parts: Sequence[Parts] = ()

    @property
    def is_backfill(self) -> bool:
        return any(place.is_backfill for place in self.places)

    def runs_so_far(self) -> list[int]:
        """For each table. It differs after every commit."""
        ids = Schema([ledger.RUNS.columns["run_id"]])
        return [len(ledger.rows_of(self.snapshot, ledger.RUNS, ids, table_name=p.identity)) for p in self.places]

    def last_reading(self, origin: str) -> dt.datetime | None:
        """When the last committed reading of `origin` began. None if any of the tables has had none."""
        kept = self._notes(origin, "last run")
        if self.is_backfill or not all(kept):
            return None
        return min(dt.datetime.fromisoformat(each["began"]) for each in kept if each)

    def note_reading(self, origin: str, began: dt.datetime) -> None:
        self.note(origin, "last run", {"began": began.isoformat()})

    def note(self, origin: str, topic: str, facts: dict[str, Any]) -> None:
        """Kept with the tables, if this run commits."""
        for place in self.places:
            noted = {f"{self.name or origin}: {topic}": {"input": None, **facts}}
            place.state = attrs.evolve(place.state, streams={**place.state.streams, **noted})

    def noted(self, origin: str, topic: str) -> Any:
        return next(filter(None, self._notes(origin, topic)), None)

    def _notes(self, origin: str, topic: str) -> list[Any]:
        stream = f"{self.name or origin}: {topic}"
        return [place.recorded and place.recorded.streams.get(stream) for place in self.places]

    def found_nothing(self, *, is_whole: bool) -> None:
        """`is_whole` says that the source is empty, and not merely without news."""
        for place in self.places:
            place.deletes_missing = is_whole and place.deletes_missing is not False


class Informed(Source):
    @property
    def is_live(self) -> bool:
        return True

    @property
    @abstractmethod
    def code(self) -> str:
        """A digest of the user's code that gets the rows. It counts as part of the plan."""

    @property
    @abstractmethod
    def goes_by_last_run(self) -> bool:
        """Whether it can tell what is new without a cursor."""

    @abstractmethod
    def on(self, occasion: Occasion) -> Source:
        """This source for one load. It refuses tables that it cannot feed."""
