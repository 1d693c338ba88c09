"""Finds the column that a name means, among those of a relation and of the steps below it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial

from etlantic.analysis import syntax as s
from etlantic.analysis.dialect import Dialect
from etlantic.analysis.file_columns import METADATA, read_below
from etlantic.analysis.hidden_keys import PASSES_COLUMNS, carry, hidden_keys, widenable, with_hidden_key
from etlantic.analysis.naming import name_parts
from etlantic.analysis.self_joins import left_side_only
from etlantic.errors import Advice, Code, EtlanticError, suggest
from etlantic.ir import relations as r
from etlantic.ir.expressions import FieldRef
from etlantic.ir.schema import Field, Schema

Matcher = Callable[[Schema], list[Field]]


class VisibleColumns:
    """The columns that one frame method can see.

    `relation` grows when a name reaches a column that an earlier step left out: either side's key after a join on
    names or, with `reach`, any column.
    """

    def __init__(self, relation: r.Relation, dialect: Dialect, *, reach: bool = False) -> None:
        self.relation, self.dialect, self._reach = relation, dialect, reach
        self._given, self._visible = relation, relation.schema

    def find(self, name: str, schema: Schema | None = None, *, hidden: bool = False) -> list[Field]:
        """The fields called exactly `name`, under the dialect's rule for case."""
        schema = self._visible if schema is None else schema
        fields, exact = schema.fields, self.dialect.case_sensitive
        return [
            field
            for at in schema.positions(name)
            if (not (field := fields[at]).is_hidden or hidden) and (not exact or field.name == name)
        ]

    def candidates(self, node: s.Name | s.Bound) -> list[Field]:
        """Every visible column that `node` could mean."""
        for matcher, path in self._readings(node):
            if not path and (fields := matcher(self._visible)):
                return fields
        return []

    def resolve(self, node: s.Name | s.Bound) -> tuple[Field, Sequence[str]]:
        """The column that `node` names, and the struct fields to follow from it."""
        if found := self._search(node):
            return found
        if isinstance(node, s.Bound):
            raise EtlanticError(
                Code.UNKNOWN_COLUMN,
                f"The column {node.name!r} comes from another frame, or has since been dropped or replaced. "
                f"Name the current one with F.col({node.name!r}).",
            )
        raise self.unknown(node.text)

    def _search(self, node: s.Name | s.Bound) -> tuple[Field, Sequence[str]] | None:
        if isinstance(node, s.Name) and "." not in node.text and len(fields := self.find(node.text)) == 1:
            return fields[0], ()
        readings = self._readings(node)
        name = node.text if isinstance(node, s.Name) else node.name
        for search in (self._search_visible, self._search_earlier):
            for matcher, path in readings:
                if fields := self.prefer_left(node, search(matcher, node)):
                    if len(fields) > 1 and len({_identity(self.relation, field) for field in fields}) > 1:
                        raise ambiguous(name)
                    return fields[0], path
        if isinstance(node, s.Name) and name.lower().startswith(METADATA):
            first, *steps = name_parts(name)
            if first.lower() == METADATA and (field := self.file_column(-1)):
                return field, steps
        return None

    def file_column(self, position: int) -> Field | None:
        """One of the last two columns that `read_below` gives, if the rows come from files."""
        if not (found := self.dialect.session and read_below(self.relation, self.dialect.session)):
            return None
        field = found[1].schema[position]
        self.relation = carry([field], *found)
        return field

    def prefer_left(self, node: s.Syntax, fields: list[Field]) -> list[Field]:
        if len(fields) > 1 and isinstance(node, s.Bound) and self.dialect.self_joins_prefer_left:
            return left_side_only(self.relation, node, fields)
        return fields

    def unknown(self, name: str) -> EtlanticError:
        if "." in name and self.find(name):
            return EtlanticError(Code.UNKNOWN_COLUMN, f"A dot means a field. For the column, write '`{name}`'.")
        shown = (field.name for field in self._visible if not field.is_hidden)
        return EtlanticError(Code.UNKNOWN_COLUMN, f"There is no column {name!r}. {suggest(name, shown)}")

    def spelling(self, name: str, fields: Collection[str]) -> str:
        """The one of `fields` that `name` means under the dialect's rule for case, or else `name`."""
        if self.dialect.case_sensitive or name.lower() not in "".join(fields).lower() or name in fields:
            return name
        return next((known for known in fields if self.dialect.same_name(known, name)), name)

    def _qualifies(self, field: Field, qualifier: str) -> bool:
        return field.qualifier is not None and self.dialect.same_name(field.qualifier, qualifier)

    def _readings(self, node: s.Name | s.Bound) -> list[tuple[Matcher, Sequence[str]]]:
        """The ways to read `node`, best first. A column called `a.b` wins over the field `b` of `a`."""
        if isinstance(node, s.Bound):
            return [(partial(_with_id, node), ())]
        readings: list[tuple[Matcher, Sequence[str]]] = [(partial(self.find, node.text), ())]
        if "." in node.text or "`" in node.text:
            first, *rest = name_parts(node.text)
            if rest and self.dialect.dots_need_backticks:
                readings.clear()
            if rest:
                readings.append((partial(self._find_qualified, first, rest[0]), rest[1:]))
            readings.append((partial(self.find, first), rest))
        return readings

    def _find_qualified(self, qualifier: str, name: str, schema: Schema) -> list[Field]:
        return [field for field in self.find(name, schema, hidden=True) if self._qualifies(field, qualifier)]

    def _search_visible(self, matcher: Matcher, node: s.Syntax) -> list[Field]:
        return matcher(self._visible)

    def _search_earlier(self, matcher: Matcher, node: s.Syntax) -> list[Field]:
        reach = self._reach and (self.dialect.reaches_dropped_columns or isinstance(node, s.Bound))
        if reach and (fields := self._search_dropped(matcher)):
            return fields
        if isinstance(node, s.Name) and "." not in node.text:
            return []
        if len(fields := matcher(self.hidden_keys)) != 1:
            return fields
        self.relation = with_hidden_key(self.relation, fields[0])
        return [field for field in self.relation.schema if field.id is fields[0].id]

    @cached_property
    def hidden_keys(self) -> Schema:
        return Schema(hidden_keys(self._given))

    def _search_dropped(self, matcher: Matcher) -> list[Field]:
        passed: list[r.Unary] = []
        widen = widenable if self.dialect.reaches_dropped_columns else lambda step: step
        step = self.relation
        while isinstance(step := widen(step), PASSES_COLUMNS):
            passed.append(step)
            if len(fields := matcher(step.input.schema)) == 1:
                self.relation = carry(fields, passed, step.input)
            if fields:
                return fields
            step = step.input
        return []


def ambiguous(name: str) -> EtlanticError:
    return EtlanticError(
        Code.AMBIGUOUS_COLUMN,
        f"{name!r} is ambiguous: it fits more than one column.",
        advice=Advice(
            f"Give each frame an alias, as in frame.alias('a'), and write F.col('a.{name}'); or rename one "
            "column before the join.",
            f"Name its table too, as in t.{name}.",
        ),
    )


def _with_id(node: s.Bound, schema: Schema) -> list[Field]:
    named = [schema.fields[position] for position in schema.positions(node.name)]
    return [field for field in named if field.id is node.id] or [
        field for field in named if node.id in field.former_ids
    ]


def _identity(relation: r.Relation, field: Field) -> object:
    """`select("a", "a")` gives two columns that are one and the same, so naming them is not ambiguous."""
    if isinstance(relation, r.Project):
        for output, value in zip(relation.schema, relation.values, strict=True):
            if output.id is field.id and isinstance(value, FieldRef):
                return value.id
    return field.id
