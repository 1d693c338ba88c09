"""Where Spark's SQL differs from the shared form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from etlantic.backend import Compiler, Program, Query, QueryBuilder, SqlEmitter, Staged, conversions, ir, refusal, sql
from etlantic.types import DataType, Int32
from etlantic_spark import types
from etlantic_spark.functions.aggregates import POSITION
from etlantic_spark.functions.dates import wall_time
from etlantic_spark.methods import in_small_methods
from etlantic_spark.versions.guarding import failing_after_joins
from etlantic_spark.versions.numbers import Version
from etlantic_spark.versions.table import BOUND_FRAMES, GUARDING_JOINS, JSON_SCHEMAS

ZONED_FRAMES = (
    "Spark counts the days and months of a range frame in its session's zone, so over a timestamp they run only where "
    "the run's zone has no clock changes"
)
_LAYERS_IN_A_STAGE = 50
# Always true. Spark generates no code for `zip_with`, and moves no condition that is nondeterministic.
_ENDS_A_STAGE = "size(zip_with(array(spark_partition_id()), array(0), (etl_a, etl_b) -> etl_a)) = 1"


class SparkEmitter(SqlEmitter):
    lambdas = types.LAMBDAS
    # Binding a value costs a struct, and some of the analyser's 100 rounds.
    repeats_in_lambdas = 40
    # Each copy of a value is Java to compile, but 500 layers overflow the optimiser's stack.
    layers_before_large_repeats = 300
    # Spark takes twice as long to compile each further nested check, as it looks for common subexpressions.
    max_chain = 100

    def __init__(self, compiler: Compiler[Any], program: Program, version: Version) -> None:
        super().__init__(compiler, program)
        self.version = version

    def schema_text(self, of: DataType) -> str:
        return conversions.to_spark_json(of) if self.version >= JSON_SCHEMAS else types.named(of)

    def stage(self, roots: Sequence[ir.Expr], keep: Iterable[str] = ()) -> Staged[str]:
        staged = super().stage(roots, keep)
        # Only a filter keeps columns, and its condition has to stay one that a scan can take.
        return staged if keep else in_small_methods(staged)

    def kept_apart(self, value: str) -> str:
        # Only a nondeterministic column stays out of later projections and filters.
        return f"CASE WHEN spark_partition_id() >= 0 THEN {value} END"

    def too_many_layers(self, layers: int, width: int) -> bool:
        # Analysis time grows faster than the number of projections, and the JVM's stack is finite.
        return layers > 40

    def type_name(self, of: DataType) -> str:
        return types.type_name(of)

    def placeholder(self, number: int) -> str:
        return f":p{number}"

    def typed_parameter(self, placeholder: str, of: DataType) -> str:
        return types.typed_parameter(placeholder, of)

    def let(self, name: str, value: str, body: str) -> str:
        return f"get(transform(array({value}), {name} -> {body}), 0)"


class SparkQueries(QueryBuilder):
    def __init__(self, emitter: SparkEmitter) -> None:
        self._binds_frames = emitter.version >= BOUND_FRAMES
        self._pinned = failing_after_joins(emitter.program) if emitter.version < GUARDING_JOINS else set()
        super().__init__(emitter)

    def visit_filter(self, step: ir.Filter, query: Query) -> Query:
        query = super().visit_filter(step, query)
        return attrs.evolve(query, where=self.emitter.kept_apart(query.where)) if step in self._pinned else query

    def after_layer(self, number: int, query: Query) -> Query:
        # Spark recurses over the projections of a stage to generate its code, and the JVM's stack is finite.
        return query if number % _LAYERS_IN_A_STAGE else attrs.evolve(self.wrapped(query), where=_ENDS_A_STAGE)

    def limit(self, count: int | None, offset: int) -> str:
        if (count or 0) + offset > Int32.max:
            raise refusal(self.emitter.engine, "a limit and offset past 2,147,483,647 rows")
        return super().limit(count, offset)

    def visit_explode(self, step: ir.Explode, query: Query) -> Query:
        function = f"{'pos' if step.position else ''}explode{'_outer' if step.outer else ''}"
        names = f"({step.position.name}, {step.item.name})" if step.position else step.item.name
        return self.select(
            query, [*step.input.schema.names, f"{function}({self.emitter.name(step.items)}) AS {names}"], 3
        )

    def visit_aggregate(self, step: ir.Aggregate, query: Query) -> Query:
        if step.order:
            keys = ", ".join(self.emitter.name(key) for _, key in step.keys)
            rows = f"{f'PARTITION BY {keys} ' if keys else ''}ORDER BY {self.sort_terms(step.order)}"
            query = self.select(query, [*step.input.schema.names, f"row_number() OVER ({rows}) AS {POSITION}"], 2)
        return super().visit_aggregate(step, query)

    def window_order(self, spec: ir.WindowSpec) -> str:
        if spec.frame.unit == "zoned":
            raise refusal(self.emitter.engine, "this range frame", ZONED_FRAMES)
        if not spec.frame.unit:
            return super().window_order(spec)
        (key,) = spec.order
        return sql.sort_term(wall_time(self.emitter.name(key.value)), key.descending, key.nulls_first)

    def frame_distance(self, spec: ir.WindowSpec, offset: int, limit: ir.Expr | None) -> str:
        # Spark's bounds are constants, so it adds the months itself.
        if limit is not None:
            return f"INTERVAL {abs(offset)} MONTHS"
        if self._binds_frames:
            return super().frame_distance(spec, offset, None)
        of = spec.order[0].value.type if spec.frame.kind == "range" else Int32
        return f"CAST({spec.frame.distance(abs(offset))}BD AS {types.type_name(of if of.is_numeric else Int32)})"

    def visit_deduplicate(self, step: ir.Deduplicate, query: Query) -> Query:
        if step.order:
            return super().visit_deduplicate(step, query)
        keys = [self.emitter.name(key) for key in step.keys]
        columns = (name if name in keys else f"first({name}) AS {name}" for name in step.schema.names)
        return attrs.evolve(self.select(query, columns, 2), group=", ".join(keys))
