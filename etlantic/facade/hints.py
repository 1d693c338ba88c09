"""PySpark's tuning methods. They never change a frame's rows, and each engine plans for itself, so none is recorded."""

from __future__ import annotations

from typing import Self

from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import ColumnOrName, as_column, flatten
from etlantic.facade.frame_base import FrameBase, step


def _require_partitions(count: object) -> None:
    if type(count) is not int or count < 1:
        raise EtlanticError(Code.BAD_ARGUMENT, "The number of partitions is an int of 1 or more.")


class Hints(FrameBase):
    __slots__ = ()

    @step
    def repartition(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> Self:
        """The same frame, once the arguments are checked."""
        if isinstance(numPartitions, int):
            _require_partitions(numPartitions)
        else:
            cols = (numPartitions, *cols)
        self._scope().bind_columns(map(as_column, flatten(cols)))
        return self

    @step
    def coalesce(self, numPartitions: int) -> Self:
        """The same frame."""
        _require_partitions(numPartitions)
        return self

    @step
    def hint(self, name: str, *parameters: object) -> Self:
        """The same frame."""
        if not isinstance(name, str):
            raise EtlanticError(Code.BAD_ARGUMENT, "A hint's name is a string, such as 'broadcast'.")
        return self

    def cache(self) -> Self:
        """The same frame: each action computes it anew. To keep the rows, make a frame of `toArrow()`."""
        return self

    def persist(self, storageLevel: object = None) -> Self:
        """The same as `cache`."""
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        """The same frame."""
        return self
