"""A select of so many like calls that one expansion serves several columns."""

import pytest

import etlantic as et
from etlantic import functions as F
from tests.conftest import require

WIDTH = 120
LARGEST = 2**31 - 1


@pytest.fixture(params=["duckdb", "polars"])
def frame_of(request):
    require(request.param)
    schema = ", ".join(f"c{at} {'double' if at % 7 == 3 else 'int'}" for at in range(WIDTH))
    return lambda rows: et.frame(rows, schema, engine=request.param)


def rows_with(last):
    rows = [[None if (row + at) % 5 == 0 else row * at for at in range(WIDTH)] for row in range(4)]
    rows[-1][-1] = last
    return rows


def each(frame, change):
    return frame.select([change(F.col(name)).alias(name) for name in frame.columns])


def test_each_column_keeps_its_own_values_and_nulls(frame_of):
    rows = rows_with(LARGEST - 1)
    added = each(frame_of(rows), lambda column: column + 1)
    assert added.collect() == [tuple(None if value is None else value + 1 for value in row) for row in rows]
    # The next step's checks test the nulls of the right column.
    quotients = each(added, lambda column: F.coalesce(F.lit(0) / column, F.lit(-1.0)))
    assert quotients.collect() == [tuple(-1 if value is None else 0 for value in row) for row in rows]


def test_a_column_with_other_bounds_keeps_its_check(frame_of):
    frame = frame_of(rows_with(LARGEST))
    with pytest.raises(et.EtlanticError, match="PMXFORM501"):
        each(frame, lambda column: column + 1).collect()
    assert each(frame, lambda column: F.try_add(column, F.lit(1))).collect()[-1][-2:] == (3 * (WIDTH - 2) + 1, None)
