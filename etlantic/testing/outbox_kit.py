"""The part of the store kit for outboxes: a receiver that applies the changes which it gets ends with the table."""

from __future__ import annotations

import random
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from etlantic.stores.outbox.pushing import ADDED_NAMES, Answer, Batch, Push, Sender, Status
from etlantic.testing.table_model import Record, comparable


def _content(row: Record) -> frozenset[tuple[str, Any]]:
    """A null counts as a column that the row lacks, since columns come and go."""
    return frozenset((name, comparable(v)) for name, v in row.items() if v is not None and name not in ADDED_NAMES)


class Mirror(Push, Sender):
    """A push that keeps the rows. With a `seed`, it fails some of the changes for as long as it `is_failing`."""

    name = "mirror"

    def __init__(self, seed: int | None = None) -> None:
        self._draw, self._lock, self.is_failing = random.Random(seed), threading.Lock(), seed is not None
        self.batch_size, self.max_concurrent = self._draw.choice([1, 3, 100]), self._draw.choice([1, 3])
        self.received: list[Record] = []

    def opened(self) -> AbstractContextManager[Sender]:
        return nullcontext(self)

    def send(self, batch: Batch) -> Answer:
        with self._lock:
            words = ["error" if self.is_failing and self._draw.random() < 0.2 else "ok" for _ in batch.rows]
            self.received += [row for row, word in zip(batch.rows, words, strict=True) if word == "ok"]
        return Answer({row["_id"]: Status(word) for row, word in zip(batch.rows, words, strict=True)})

    def difference(self, rows: Sequence[Record], key: str | None) -> str | None:
        """What is wrong, if the changes so far do not lead to `rows`. `key` is a column that no two rows share."""
        held = Counter[Any]()
        for row in self.received:
            if row["_change"] != "insert":
                if not held[old := _content(row.get("_before", row))]:
                    return f"the {row['_change']} {row['_id']} is of a row that the receiver lacks"
                held[old] -= 1
            if row["_change"] != "delete":
                if key and any((key, row[key]) in content for content in +held):
                    return f"the {row['_change']} {row['_id']} came before the end of the row that had its key"
                held[_content(row)] += 1
        if len({row["_id"] for row in self.received}) < len(self.received):
            return "two changes had one _id, or one that had been delivered came again"
        return None if +held == Counter(map(_content, rows)) else "the changes lead to other rows than the table has"
