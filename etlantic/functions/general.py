"""Assertions, the remaining null helpers, and facts about the session."""

from __future__ import annotations

from etlantic.facade.column import Column, ColumnOrName
from etlantic.facade.recording import function

__all__ = [
    "assert_true",
    "current_catalog",
    "current_database",
    "current_path",
    "current_schema",
    "current_user",
    "input_file_name",
    "nullifzero",
    "raise_error",
    "session_user",
    "spark_partition_id",
    "user",
    "version",
    "zeroifnull",
]


@function
def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    """Null where the condition is true. Any other row fails the run, as `raise_error` does."""


@function
def raise_error(errMsg: Column | str) -> Column:
    """Fails the run on any row that evaluates it. The error shows a constant message, and never a computed one."""


@function
def nullifzero(col: ColumnOrName) -> Column:
    """The value, with null in place of 0."""


@function
def zeroifnull(col: ColumnOrName) -> Column:
    """The value, with 0 in place of null."""


@function
def current_catalog() -> Column:
    """The name of a SparkSession's catalogue, `spark_catalog`."""


@function
def current_database() -> Column:
    """The name of a SparkSession's current database."""


@function
def current_path() -> Column:
    """The places in which the SparkSession looks for a name, with commas between them."""


@function
def current_schema() -> Column:
    """The same as `current_database`."""


@function
def current_user() -> Column:
    """The name of the user who runs the SparkSession."""


@function
def session_user() -> Column:
    """The same as `current_user`."""


@function
def user() -> Column:
    """The same as `current_user`."""


@function
def version() -> Column:
    """The release of Spark that a SparkSession follows, then `etlantic` where Spark names its commit."""


@function
def input_file_name() -> Column:
    """The URI of the file that the row was read from, or the empty string if it came from none."""


@function
def spark_partition_id() -> Column:
    """0: a SparkSession has one partition. It is refused once the session has asked for more."""
