"""Samples and random splits."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from itertools import accumulate, pairwise

from etlantic.analysis import relations, windows
from etlantic.analysis.reshape import as_column, explode
from etlantic.analysis.sets import numbered_duplicates
from etlantic.catalog.json.options import OPTIONS
from etlantic.catalog.registry import call, cast, literal
from etlantic.catalog.terms import all_of, case
from etlantic.errors import Code, EtlanticError
from etlantic.ir import relations as r
from etlantic.ir.expressions import Expr
from etlantic.types import model as t

_MAX_EXPECTED_COPIES = 100


def fresh_seed() -> int:
    return int.from_bytes(os.urandom(7))


def _draw(seed: int | None) -> Expr:
    return call("dtcs:random") if seed is None else call("etlantic:rand", seed)


def _require_fraction(fraction: object, most: float) -> float:
    if isinstance(fraction, bool) or not isinstance(fraction, int | float) or not 0 <= fraction <= most:
        raise EtlanticError(Code.BAD_ARGUMENT, f"A sample's fraction is a number from 0 to {most}.")
    return float(fraction)


def sample_each(relation: r.Relation, fraction: float, seed: int | None, *, replacement: bool) -> r.Relation:
    """Keeps each row on its own, `fraction` times on average."""
    if not replacement:
        return relations.filter_rows(relation, call("dtcs:lt", _draw(seed), _require_fraction(fraction, 1)))
    mean = _require_fraction(fraction, _MAX_EXPECTED_COPIES)
    drawn, draw = as_column(relation, _draw(seed), "_draw")
    # The number of copies is Poisson: the first count whose cumulative probability passes the draw.
    most = int(mean + 10 * math.sqrt(mean) + 20)
    chances = accumulate(range(1, most), lambda chance, count: chance * mean / count, initial=math.exp(-mean))
    branches = [
        part for count, bound in enumerate(accumulate(chances)) for part in (call("dtcs:lt", draw, bound), count)
    ]
    counted, copies = as_column(drawn, case(*branches, most), "_copies")
    kept = relations.filter_rows(counted, call("dtcs:gt", copies, 0))
    return relations.keep_only(explode(kept, call("etlantic:sequence", 1, copies), "_copy"), relation.schema)


def sample_strata(relation: r.Relation, strata: Sequence[tuple[Expr, object]], seed: int | None) -> r.Relation:
    """Keeps each row with the fraction of the first condition that it meets."""
    branches = [part for test, fraction in strata for part in (test, _require_fraction(fraction, 1))]
    drawn, draw = as_column(relation, _draw(seed), "_draw")
    share = case(*branches, 0.0) if branches else 0.0
    return relations.keep_only(relations.filter_rows(drawn, call("dtcs:lt", draw, share)), relation.schema)


def sample_exactly(relation: r.Relation, size: int | float, seed: int | None) -> r.Relation:
    """The DTCS sample: an int is a number of rows, and a float a share of them, rounded down."""
    drawn, draw = as_column(relation, _draw(seed), "_draw")
    everything = r.WindowSpec((), (r.SortKey(draw),), windows.WHOLE_PARTITION)
    ranked = windows.window(drawn, everything, [("_rank", call("dtcs:row_number")), ("_rows", call("dtcs:count_all"))])
    (rank, _), (rows, _) = ranked.measures
    wanted = size if type(size) is int else call("dtcs:multiply", cast(rows.ref, t.Float64), _require_fraction(size, 1))
    return relations.keep_only(relations.filter_rows(ranked, call("dtcs:lte", rank.ref, wanted)), relation.schema)


def random_split(relation: r.Relation, weights: Sequence[float], seed: int | None) -> list[r.Relation]:
    """Each row's part follows from its values, so the parts are disjoint and complete however often they are run.

    Without a seed, the run's is used.
    """
    numbers = all(isinstance(weight, int | float) and 0 <= weight < math.inf for weight in weights)
    if not numbers or not sum(weights):
        raise EtlanticError(Code.BAD_ARGUMENT, "The weights of a split are numbers of 0 or more, not all zero.")

    def comparable(column: Expr) -> Expr:
        has_maps = any(part.kind == "map" for part in column.type.parts())
        return call("etlantic:to_json", column, literal({}, OPTIONS)) if has_maps else column

    source, columns = relation, []
    for field in relation.schema:
        source, column = as_column(source, comparable(field.ref), "_key")
        columns.append(column)
    numbered = numbered_duplicates(source, tuple(columns))
    salt = call("etlantic:run_seed") if seed is None else seed
    drawn, draw = as_column(
        numbered, call("etlantic:row_draw", salt, numbered.schema.fields[-1].ref, *columns), "_draw"
    )
    bounds = [0.0, *accumulate(map(float, weights))]
    parts = (
        all_of([call("dtcs:gte", draw, low / bounds[-1]), call("dtcs:lt", draw, high / bounds[-1])])
        for low, high in pairwise(bounds)
    )
    return [relations.keep_only(relations.filter_rows(drawn, part), relation.schema) for part in parts]
