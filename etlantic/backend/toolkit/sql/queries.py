"""Relations as SELECT statements."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import attrs

from etlantic.backend.toolkit.sql.expressions import SqlEmitter, sort_term
from etlantic.backend.toolkit.sql.fragments import TableReference
from etlantic.catalog.families.windows import FRAMELESS
from etlantic.catalog.registry import call, literal
from etlantic.catalog.terms import TRUE
from etlantic.interface.lowering import Staged, refusal
from etlantic.ir import relations as r
from etlantic.ir.expressions import ColumnId, Expr, columns_read
from etlantic.ir.nodes import plan_node
from etlantic.types.model import Int32


@plan_node
class Query:
    """A SELECT, kept in pieces so that the next step can join it instead of wrapping it."""

    source: str
    columns: str = "*"
    where: str = ""
    group: str = ""
    order: str = ""
    limit: str = ""
    weight: int = 0
    # The input tables and named parts that it reads.
    reads: frozenset[str] = frozenset()

    @property
    def sql(self) -> str:
        clauses = (("WHERE ", self.where), ("GROUP BY ", self.group), ("ORDER BY ", self.order), ("", self.limit))
        tail = "".join(f"\n{keyword}{text}" for keyword, text in clauses if text)
        return f"SELECT {self.columns}\nFROM {self.source}{tail}"


class QueryBuilder:
    """Translates a program's relations. An engine subclasses it where its SQL differs."""

    # Engines limit how deep a statement nests, so a heavier one is cut into named parts. Each level of an expression
    # weighs one, and each SELECT a few.
    max_weight = 70

    def __init__(self, emitter: SqlEmitter) -> None:
        self.emitter = emitter
        # The table name that each input port must have when the statements run.
        self.tables: dict[str, str] = {}
        # Named parts, each after those that it reads.
        self.parts: dict[str, Query] = {}
        # The columns that the SELECT of each window step computes.
        self._windowed: dict[r.Relation, set[ColumnId]] = {}
        roots = emitter.program.outputs
        steps = list(r.steps(roots.values()))
        readers = Counter(source for step in steps for source in step.inputs)
        queries: dict[r.Relation, Query] = {}
        for step in steps:
            translate: Callable[..., Query] | None = getattr(self, f"visit_{type(step).__name__.lower()}", None)
            if translate is None:
                raise refusal(emitter.engine, f"`{step.action}`", "it has no lowering for it")
            query = translate(step, *(queries[source] for source in step.inputs))
            queries[step] = self.named(query) if readers[step] > 1 and step.inputs else query
        self.outputs = {name: queries[root] for name, root in roots.items()}

    def statement(self, output: str) -> str:
        """One statement for `output`, with the parts that it needs in a WITH clause."""
        query = self.outputs[output]
        needed = self.needs(query)
        parts = ",\n".join(f"{name} AS (\n{part.sql}\n)" for name, part in self.parts.items() if name in needed)
        return f"WITH {parts}\n{query.sql}" if parts else query.sql

    def needs(self, query: Query) -> set[str]:
        needed = set(query.reads)
        for name in reversed(self.parts):
            if name in needed:
                needed |= self.parts[name].reads
        return needed

    def named(self, query: Query) -> Query:
        name = f"etl_part_{len(self.parts)}"
        self.parts[name] = query
        return Query(str(TableReference(name)), reads=frozenset((name,)))

    def wrapped(self, query: Query) -> Query:
        """A query that only selects everything from `query`."""
        if query.weight > self.max_weight:
            return self.named(query)
        return Query(f"({query.sql}) AS t", weight=query.weight + 3, reads=query.reads)

    def select(self, query: Query, columns: Iterable[str], depth: int = 0) -> Query:
        """A projection of `query`. One of plain columns, at depth 0, keeps its order."""
        if query.columns != "*" or (depth and (query.order or query.limit)):
            query = self.wrapped(query)
        return attrs.evolve(query, columns=", ".join(columns), weight=query.weight + depth)

    def layered(self, query: Query, staged: Staged[str]) -> Query:
        for number, layer in enumerate(staged.layers, 1):
            computed = (f"{value} AS {name}" for name, value in layer.computed.items())
            query = self.after_layer(number, self.select(query, [*layer.keep, *computed], layer.depth + 1))
        return query

    def after_layer(self, number: int, query: Query) -> Query:
        """For an engine that must not take too many layers in one piece."""
        return query

    def sort_terms(self, keys: Sequence[r.SortKey], qualifier: str = "") -> str:
        terms = (sort_term(qualifier + self.emitter.name(key.value), key.descending, key.nulls_first) for key in keys)
        return ", ".join(terms)

    def visit_source(self, step: r.Source) -> Query:
        name = self.tables.setdefault(step.port, f"etlantic_input_{len(self.tables)}")
        return Query(str(TableReference(name)), reads=frozenset((name,)))

    def visit_project(self, step: r.Project, query: Query) -> Query:
        staged = self.emitter.stage(step.values)
        self.emitter.chains.update((field.id, chain) for field, chain in zip(step.schema, staged.chains, strict=True))
        columns = [_aliased(value, field.name) for value, field in zip(staged.values, step.schema, strict=True)]
        return self.select(self.layered(query, staged), columns, staged.depth)

    def visit_filter(self, step: r.Filter, query: Query) -> Query:
        staged = self.emitter.stage([step.predicate], step.schema.names)
        query = self.layered(query, staged)
        if query.columns != "*" or query.where or query.order or query.limit:
            query = self.wrapped(query)
        return attrs.evolve(query, where=staged.values[0], weight=query.weight + staged.depth)

    def visit_sort(self, step: r.Sort, query: Query) -> Query:
        if query.columns != "*" or query.order or query.limit:
            query = self.wrapped(query)
        # Unqualified, a name would mean the column that a later projection gives that name.
        return attrs.evolve(query, order=self.sort_terms(step.keys, "t."))

    def visit_limit(self, step: r.Limit, query: Query) -> Query:
        return attrs.evolve(self.wrapped(query) if query.limit else query, limit=self.limit(step.count, step.offset))

    def limit(self, count: int | None, offset: int) -> str:
        clauses = (("LIMIT", count), ("OFFSET", offset or None))
        return " ".join(f"{word} {self.emitter.value(literal(rows))}" for word, rows in clauses if rows is not None)

    def visit_aggregate(self, step: r.Aggregate, query: Query) -> Query:
        keys = [self.emitter.name(key) for _, key in step.keys]
        values = [*keys, *(self.emitter.inline(measure, step.order) for _, measure in step.measures)]
        query = self.select(query, map(_aliased, values, step.schema.names), 2)
        return attrs.evolve(query, group=", ".join(keys))

    def visit_window(self, step: r.Window, query: Query) -> Query:
        spec = step.spec
        partition = f"PARTITION BY {', '.join(map(self.emitter.name, spec.partition))}" if spec.partition else ""
        rows = f"{partition} ORDER BY {self.window_order(spec)}".strip() if spec.order else partition
        start, end = self._bound(spec, 0), self._bound(spec, 1)
        framed = f"{rows} {spec.frame.kind.upper()} BETWEEN {start} AND {end}".strip()
        columns = []
        for field, measure in step.measures:
            over = f" OVER ({rows if measure.function in FRAMELESS else framed})"
            columns.append(_aliased(self.emitter.inline(measure, window=over), field.name))
        beside = self._windowed.get(step.input) if query.columns != "*" else None
        self._windowed[step] = {field.id for field, _ in step.measures}
        if not beside or beside & columns_read(*step.expressions):
            return self.select(query, [*step.input.schema.names, *columns], 2)
        # Windows share their sort only within one SELECT.
        self._windowed[step] |= beside
        return attrs.evolve(query, columns=", ".join([query.columns, *columns]))

    def window_order(self, spec: r.WindowSpec) -> str:
        return self.sort_terms(spec.order)

    def frame_distance(self, spec: r.WindowSpec, offset: int, limit: Expr | None) -> str:
        """How far one bound of a frame lies from the current row."""
        if limit is not None:
            return f"coalesce(abs({self.emitter.name(limit)} - {self.emitter.name(spec.order[0].value)}), 0)"
        of = spec.order[0].value.type if spec.frame.kind == "range" else Int32
        distance = spec.frame.distance(abs(offset))
        return self.emitter.value(
            literal(float(distance) if of.kind == "float" else distance, of if of.is_numeric else Int32)
        )

    def _bound(self, spec: r.WindowSpec, side: int) -> str:
        if not (offset := (spec.frame.start, spec.frame.end)[side]):
            return f"UNBOUNDED {'FOLLOWING' if side else 'PRECEDING'}" if offset is None else "CURRENT ROW"
        return f"{self.frame_distance(spec, offset, spec.limits[side])} {'PRECEDING' if offset < 0 else 'FOLLOWING'}"

    def visit_deduplicate(self, step: r.Deduplicate, query: Query) -> Query:
        keys = ", ".join(map(self.emitter.name, step.keys))
        rank = self.emitter.temporary()
        numbered = f"row_number() OVER (PARTITION BY {keys} ORDER BY {self.sort_terms(step.order) or keys}) AS {rank}"
        return attrs.evolve(self.wrapped(self.select(query, [*step.schema.names, numbered], 2)), where=f"{rank} = 1")

    def visit_union(self, step: r.Union, left: Query, right: Query) -> Query:
        left = self.select(left, map(_aliased, step.left.schema.names, step.schema.names))
        left, right = self.wrapped(left), self.wrapped(right)
        return _combined(f"({left.sql}\nUNION ALL\n{right.sql}) AS t", left, right)

    def visit_join(self, step: r.Join, left: Query, right: Query) -> Query:
        condition = self.join_condition(step)
        left, right = (self.named(side) if side.weight > self.max_weight // 2 else side for side in (left, right))
        joined = self.join(step.kind, f"({left.sql}) AS l", f"({right.sql}) AS r", condition)
        return _combined(f"({joined}) AS t", left, right)

    def join_condition(self, step: r.Join) -> str:
        keys = (call("dtcs:null_safe_eq" if key.null_safe else "dtcs:eq", key.left, key.right) for key in step.keys)
        # Each on its own, so that the engine still sees the keys to hash on.
        terms: list[Expr] = [*keys, step.predicate] if step.predicate else list(keys) or [TRUE]
        return " AND ".join(map(self.emitter.condition, terms))

    def join(self, kind: str, left: str, right: str, condition: str) -> str:
        on = "" if kind == "cross" else f" ON {condition}"
        return f"SELECT *\nFROM {left}\n{kind.upper()} JOIN {right}{on}"


def _aliased(value: str, name: str) -> str:
    return name if value == name else f"{value} AS {name}"


def _combined(source: str, left: Query, right: Query) -> Query:
    return Query(source, weight=max(left.weight, right.weight) + 6, reads=left.reads | right.reads)
