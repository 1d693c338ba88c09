"""The places where the portable profile and PySpark differ. Plans record the result, never the dialect."""

from __future__ import annotations

import attrs

from etlantic.errors import Code, EtlanticError


@attrs.frozen
class Dialect:
    name: str
    rounding: str
    # The offset of a string's first character; one less means "absent".
    string_origin: int
    implicit_casts: bool
    implicit_cross_joins: bool
    case_sensitive: bool
    ignores_unknown_columns: bool
    # Whether a filter or sort may name a column that an earlier select left out.
    reaches_dropped_columns: bool
    # Whether a column of a select may name an alias that stands before it.
    reaches_earlier_aliases: bool
    # Whether a column called `a.b` can only be named in backticks.
    dots_need_backticks: bool
    # Whether `left["x"]` still means the left side's column when the right side has it too.
    self_joins_prefer_left: bool
    ranges_over_dates: bool
    naive_datetimes_are_zoned: bool
    # Whether such a datetime is read on this machine's clock rather than in the run's zone.
    reads_machine_clock: bool = False
    # Whether a random function without a seed is given one at once, so that every action sees the same draws.
    fixes_seeds: bool = False

    def same_name(self, a: str, b: str) -> bool:
        return a == b or (not self.case_sensitive and a.lower() == b.lower())


PORTABLE = Dialect(
    name="portable",
    rounding="half_even",
    string_origin=0,
    implicit_casts=False,
    implicit_cross_joins=False,
    case_sensitive=True,
    ignores_unknown_columns=False,
    reaches_dropped_columns=False,
    reaches_earlier_aliases=False,
    dots_need_backticks=False,
    self_joins_prefer_left=False,
    ranges_over_dates=True,
    naive_datetimes_are_zoned=False,
)
PYSPARK = Dialect(
    name="pyspark",
    rounding="half_up",
    string_origin=1,
    implicit_casts=True,
    implicit_cross_joins=True,
    case_sensitive=False,
    ignores_unknown_columns=True,
    reaches_dropped_columns=True,
    reaches_earlier_aliases=True,
    dots_need_backticks=True,
    self_joins_prefer_left=True,
    ranges_over_dates=False,
    naive_datetimes_are_zoned=True,
)
# A SparkSession's frames are never saved as plans, so they can depend on the machine exactly as PySpark's do.
PYSPARK_SESSION = attrs.evolve(PYSPARK, reads_machine_clock=True, fixes_seeds=True)


def dialect_named(name: str) -> Dialect:
    for dialect in (PORTABLE, PYSPARK):
        if dialect.name == name:
            return dialect
    raise EtlanticError(Code.BAD_ARGUMENT, f"There is no dialect {name!r}. Use 'portable' or 'pyspark'.")
