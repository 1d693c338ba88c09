"""One output file that takes Arrow rows a piece at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import pyarrow as pa


class FileWriter(ABC):
    def encode(self, rows: pa.Table) -> Any:
        """The part of writing that may run in any thread."""
        return rows

    @abstractmethod
    def add(self, encoded: Any) -> None: ...

    def flush(self) -> None:  # noqa: B027
        """Lets go of any rows that are held back."""

    @abstractmethod
    def close(self) -> None: ...
