"""Where DuckDB's SQL differs from the shared form."""

from __future__ import annotations

import attrs

from etlantic.backend import Query, QueryBuilder, SqlEmitter
from etlantic.ir import relations as r
from etlantic.types.model import DataType
from etlantic_duckdb import types


class DuckDBEmitter(SqlEmitter):
    # try() refuses to hold error().
    isolates_checks = True

    def type_name(self, of: DataType) -> str:
        return types.type_name(of)

    def placeholder(self, number: int) -> str:
        return f"${number}"

    def typed_parameter(self, placeholder: str, of: DataType) -> str:
        return types.typed_parameter(placeholder, of)

    def let(self, name: str, value: str, body: str) -> str:
        return f"invoke(lambda {name}: {body}, {value})"


class DuckDBQueries(QueryBuilder):
    def visit_deduplicate(self, step: r.Deduplicate, query: Query) -> Query:
        keys = ", ".join(map(self.emitter.name, step.keys))
        query = self.select(query, [f"DISTINCT ON ({keys}) {', '.join(step.schema.names)}"], 1)
        return self.wrapped(attrs.evolve(query, order=self.sort_terms(step.order, "t.")))
