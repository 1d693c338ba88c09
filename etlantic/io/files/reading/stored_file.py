"""What Parquet and Arrow IPC files have in common."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from etlantic.io.conversion import exact
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_field
from etlantic.types.values import Misfit

BATCH_ROWS = 1 << 16


class StoredFile(ABC):
    """One file, whose columns are known by their positions in `schema`. It holds no descriptor."""

    path: str
    schema: pa.Schema
    # Whether it has so few rows that what it says of them is not worth keeping.
    is_small = False
    # As many as it says that it has, if it says so.
    stated_rows = 0

    @abstractmethod
    def is_laid_out_like(self, other: Any) -> bool:
        """Whether the two have the same types and `column_traits`."""

    @abstractmethod
    def column_traits(self, position: int) -> set[str]: ...

    @abstractmethod
    def file_traits(self, positions: Sequence[int]) -> Callable[[Any], set[str]]:
        """Gives the traits that a file of this layout may still differ in, where these columns are read."""

    @abstractmethod
    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        """`positions` ascend."""

    @abstractmethod
    def rows(self) -> int: ...

    def hazards(self, position: int, found: set[str]) -> set[str]:
        """Those of `found` that are worth a pass over the column before an engine that ignores them scans it."""
        return found

    def only_value(self, position: int) -> pa.Array | None:
        """The one value that fills this column, if the file shows that without being read."""
        return None

    def type_of(self, position: int, declared: t.DataType | None) -> t.DataType:
        field = self.schema.field(position)
        if field.name in self._periods:
            raise Misfit("its type, pandas.period, has no portable counterpart")
        return from_arrow_field(field)

    def check(self, position: int) -> None:  # noqa: B027
        """Raises `BadValue` if `batches` would change a value of this column."""

    def converted(self, position: int, values: pa.Array, ours: t.DataType) -> pa.Array:
        return exact(values, ours)

    @cached_property
    def _pandas(self) -> dict[str, list[dict[str, Any]]]:
        text = (self.schema.metadata or {}).get(b"pandas")
        try:
            notes = json.loads(text) if text else {}
            return {key: [each for each in notes.get(key, ()) if isinstance(each, dict)] for key in _PANDAS_KEYS}
        except (ValueError, TypeError, AttributeError):
            return {key: [] for key in _PANDAS_KEYS}

    @cached_property
    def _periods(self) -> set[str]:
        """fastparquet marks a period only here."""
        periods = (each for each in self._pandas["columns"] if str(each.get("numpy_type")).startswith("period["))
        names = {str(each.get("field_name", each.get("name"))) for each in periods}
        return {field.name for field in self.schema if field.name in names and field.type == pa.int64()}

    @cached_property
    def ranges(self) -> dict[str, range]:
        """A named pandas index of evenly spaced integers, which pandas stores in no column."""
        found = {}
        for index in self._pandas["index_columns"]:
            name, ends = index.get("name"), [index.get(key) for key in ("start", "stop", "step")]
            is_range = all(type(end) is int for end in ends) and ends[2] != 0
            if name is None or str(name) in self.schema.names or not is_range:
                continue
            # Arrow keeps the note when it filters a table, and then pandas ignores it too.
            if len(values := range(*ends)) == self.rows():  # type: ignore[arg-type]
                found[str(name)] = values
        return found


_PANDAS_KEYS = ("columns", "index_columns")
