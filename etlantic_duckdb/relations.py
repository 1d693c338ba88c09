"""Where DuckDB's SQL differs from the shared form."""

from __future__ import annotations

import attrs

from etlantic.backend import Query, QueryBuilder, SqlEmitter
from etlantic.backend.lowering import Closure
from etlantic.ir import relations as r
from etlantic.types.model import DataType
from etlantic_duckdb import types
from etlantic_duckdb.closures import as_lambda


class DuckDBEmitter(SqlEmitter):
    # try() refuses to hold error().
    isolates_checks = True
    # Planning time grows with the number of projections times their width.
    max_layers = 100

    def type_name(self, of: DataType) -> str:
        return types.type_name(of)

    def placeholder(self, number: int) -> str:
        return f"${number}"

    def typed_parameter(self, placeholder: str, of: DataType) -> str:
        return types.typed_parameter(placeholder, of)

    def function(self, closure: Closure[str]) -> str:
        return as_lambda(closure)

    def let(self, name: str, value: str, body: str) -> str:
        return f"invoke(lambda {name}: {body}, {value})"


class DuckDBQueries(QueryBuilder):
    def visit_explode(self, step: r.Explode, query: Query) -> Query:
        items = self.emitter.name(step.items)
        columns = [*step.input.schema.names, f"unnest({items}) AS {step.item.name}"]
        if step.position:
            columns.append(f"CAST(unnest(range(len({items}))) AS INTEGER) AS {step.position.name}")
        if step.outer:
            # Lists side by side are padded with nulls to the longest.
            columns.append(f"unnest([true]) AS {self.emitter.temporary()}")
        return self.select(query, columns, 2)

    def visit_deduplicate(self, step: r.Deduplicate, query: Query) -> Query:
        if step.order and any(part.kind == "float" for field in step.schema for part in field.type.parts()):
            # A sorted DISTINCT ON would turn -0.0 into 0.0.
            return super().visit_deduplicate(step, query)
        if len(step.order) == 1:
            # With one sort key, DuckDB turns the standard form into a plain aggregate.
            return super().visit_deduplicate(step, query)
        keys = ", ".join(map(self.emitter.name, step.keys))
        query = self.select(query, [f"DISTINCT ON ({keys}) {', '.join(step.schema.names)}"], 1)
        return self.wrapped(attrs.evolve(query, order=self.sort_terms(step.order, "t.")))
