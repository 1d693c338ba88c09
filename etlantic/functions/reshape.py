"""Generators, which make several rows from one, and `grouping`."""

from __future__ import annotations

from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import ColumnOrName, apply, as_column
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr

__all__ = ["explode", "explode_outer", "grouping", "posexplode", "posexplode_outer"]


def explode(col: ColumnOrName) -> Column:
    """One row for each item of a list, as `col`, or each entry of a map, as `key` and `value`."""
    return Column(s.Generator(as_column(col), numbered=False, outer=False))


def explode_outer(col: ColumnOrName) -> Column:
    """As `explode`, but an empty or null collection gives one row of nulls."""
    return Column(s.Generator(as_column(col), numbered=False, outer=True))


def posexplode(col: ColumnOrName) -> Column:
    """As `explode`, after a column `pos` that counts from 0."""
    return Column(s.Generator(as_column(col), numbered=True, outer=False))


def posexplode_outer(col: ColumnOrName) -> Column:
    """As `explode_outer`, after a column `pos` that counts from 0."""
    return Column(s.Generator(as_column(col), numbered=True, outer=True))


def grouping(col: ColumnOrName) -> Column:
    """In a rollup or cube, 1 for the rows that add up over this key, and otherwise 0."""

    def build(scope: Scope, key: Expr) -> Expr:
        if scope.grouping_sets is None:
            raise EtlanticError(Code.MISPLACED, "`grouping` belongs in the `agg` of a rollup or cube.")
        return scope.grouping_sets.grouping(key)

    return apply("grouping", build, col)
