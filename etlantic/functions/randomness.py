"""Random values, and the identity of a run."""

from __future__ import annotations

from etlantic.facade.building import apply
from etlantic.facade.column import Column

__all__ = ["rand", "randn", "random", "random_normal", "run_id", "uuid"]


def rand(seed: int | None = None) -> Column:
    """A draw from [0, 1) for each row. A seed repeats the draws on one engine, for rows that come in one order."""
    return apply("rand", "dtcs:random") if seed is None else apply("rand", "etlantic:rand", seed)


def randn(seed: int | None = None) -> Column:
    """A draw from the standard normal distribution for each row."""
    return apply("randn", "dtcs:random_normal") if seed is None else apply("randn", "etlantic:randn", seed)


random, random_normal = rand, randn


def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID for each row, as text."""
    return apply("uuid", "dtcs:uuid") if seed is None else apply("uuid", "etlantic:uuid", seed)


def run_id() -> Column:
    """A UUID that is the same throughout one run, and new for the next."""
    return apply("run_id", "dtcs:run_id")
