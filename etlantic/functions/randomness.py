"""Random values, and the identity of a run."""

from __future__ import annotations

from etlantic.analysis.sampling import fresh_seed
from etlantic.analysis.scope import Scope
from etlantic.facade.building import apply
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr

__all__ = ["rand", "randn", "random", "random_normal", "run_id", "uuid"]


def _draw(name: str, unseeded: str, seed: Column | int | None) -> Column:
    def build(scope: Scope) -> Expr:
        return scope.call(f"etlantic:{name}", fresh_seed()) if scope.dialect.fixes_seeds else scope.call(unseeded)

    return apply(name, build) if seed is None else apply(name, f"etlantic:{name}", seed)


def rand(seed: int | None = None) -> Column:
    """A draw from [0, 1) for each row. A seed repeats the draws on one engine, for rows that come in one order."""
    return _draw("rand", "dtcs:random", seed)


def randn(seed: int | None = None) -> Column:
    """A draw from the standard normal distribution for each row."""
    return _draw("randn", "dtcs:random_normal", seed)


random, random_normal = rand, randn


def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID for each row, as text."""
    return _draw("uuid", "dtcs:uuid", seed)


def run_id() -> Column:
    """A UUID that is the same throughout one run, and new for the next."""
    return apply("run_id", "dtcs:run_id")
