"""What an everyday job consists of."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc


class Job:
    """Its docstring is its title. A side does the whole job each time, from opening the input to the result.

    Each side imports its own libraries, so that a process that is measured for memory holds no others.
    """

    # In what the job has many of: rows, columns, files or branches.
    size: int
    # The columns that sort a result whose rows come in no certain order.
    order: tuple[str, ...] = ()

    def __init__(self, folder, size):
        self.folder, self.size = Path(folder), size

    @classmethod
    def name(cls):
        return re.sub(r"(?<=.)(?=[A-Z])", "-", cls.__name__).lower()

    def prepare(self):
        """Writes the input into `folder`. Other processes use it later."""

    def load(self):
        """Makes whatever input is held in memory. This is not timed."""

    def ours(self, engine):
        raise NotImplementedError

    def duckdb(self):
        raise NotImplementedError

    def polars(self):
        raise NotImplementedError

    def as_table(self, result):
        """What a side gave, as an Arrow table. This is not timed."""
        return result

    def require_same(self, ours, plain):
        ours, plain = self.as_table(ours), self.as_table(plain)
        assert ours.num_rows and ours.shape == plain.shape, (self.name(), ours.shape, plain.shape)
        plain = plain.rename_columns(ours.column_names).cast(ours.schema)
        if self.order:
            ours, plain = (table.sort_by([(name, "ascending") for name in self.order]) for table in (ours, plain))
        for name, one, other in zip(ours.column_names, ours.columns, plain.columns, strict=True):
            assert one.equals(other) or _are_close(one, other), f"{self.name()}: the column {name} differs"


def _are_close(one, other):
    """Float sums depend on the order of their terms."""
    if not pa.types.is_floating(one.type) or not one.is_null().equals(other.is_null()):
        return False
    return pc.all(pc.less_equal(pc.abs(pc.subtract(one, other)), pc.multiply(pc.abs(other), 1e-9))).as_py()
