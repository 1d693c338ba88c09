"""Joins as the facade writes them: on names or on a condition, with PySpark's spellings of the kinds."""

from __future__ import annotations

from collections.abc import Sequence

from etlantic.analysis import relations
from etlantic.analysis import syntax as s
from etlantic.analysis.dialect import Dialect
from etlantic.analysis.hidden_keys import showing
from etlantic.analysis.scope import Scope
from etlantic.catalog.terms import all_of
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.ir import relations as r
from etlantic.ir.schema import Field, Schema
from etlantic.types.model import quote_name

_KINDS = {kind: kind for kind in r.JOIN_KINDS} | {
    "outer": "full",
    "fullouter": "full",
    "leftouter": "left",
    "rightouter": "right",
    "leftsemi": "semi",
    "leftanti": "anti",
}
_EQUALITIES = ("dtcs:eq", "dtcs:not_eq", "dtcs:null_safe_eq")


def join_kind(how: str) -> str:
    if (kind := _KINDS.get(str(how).lower().replace("_", ""))) is None:
        raise EtlanticError(Code.BAD_ARGUMENT, f"There is no join {how!r}. {suggest(str(how), r.JOIN_KINDS, 'kinds')}")
    return kind


def join_on_names(left: r.Relation, right: r.Relation, kind: str, names: Sequence[str], dialect: Dialect) -> r.Relation:
    """The keys come once, first, in the order given."""
    left, right = relations.separate(left, right)
    scopes = Scope(left, dialect), Scope(right, dialect)
    pairs = [tuple(_key(scope, name) for scope in scopes) for name in dict.fromkeys(names)]
    condition = scopes[0].finished(all_of(scopes[0].call("dtcs:eq", a.ref, b.ref) for a, b in pairs))
    joined = relations.join(left, right, kind, condition)
    remaining = {field.id: field for field in joined.schema}
    columns: list[r.Assignment] = []
    for a, b in pairs:
        a, b = remaining.pop(a.id, a), remaining.pop(b.id, b)
        if kind == "full":
            merged = scopes[0].finished(scopes[0].call("dtcs:coalesce", a.ref, b.ref))
            # Every row has at least one side.
            nullable = any(side.schema[key.name].nullable for side, key in ((left, a), (right, b)))
            value = merged if nullable else scopes[0].call("etlantic:assert_not_null", merged)
            columns.append((Field.of(a.name, value), value))
        else:
            key = b if kind == "right" else a
            columns.append((key, key.ref))
    columns += [(field, field.ref) for field in remaining.values()]
    return relations.project(joined, columns, merges_keys=True)


def _key(scope: Scope, name: str) -> Field:
    if not scope.find(name):
        raise EtlanticError(
            Code.UNKNOWN_COLUMN, f"{scope.unknown(name).message} A join on names needs it on both sides."
        )
    return scope.resolve(s.Name(quote_name(name)))[0]


def join_on_condition(
    left: r.Relation, right: r.Relation, kind: str, condition: s.Syntax | None, dialect: Dialect
) -> r.Relation:
    left, right = relations.separate(left, right)
    if condition is None:
        return relations.join(left, right, kind, None)
    scope = _JoinScope(left, right, dialect)
    predicate, both = scope.bind(condition), scope.relation
    if not isinstance(both, r.Project):
        return relations.join(left, right, kind, predicate)
    # The condition names a key that a join on names hid.
    while isinstance(both, r.Project):
        both = both.input
    joined = relations.join(both.inputs[0], both.inputs[1], kind, predicate)
    shown = {field.id for side in (left, right) for field in side.schema}
    return showing([field for field in joined.schema if field.id in shown], joined)


class _JoinScope(Scope):
    """Sees both sides. In a self-join, `a["k"] == b["k"]` compares the left side's column with the right's."""

    def __init__(self, left: r.Relation, right: r.Relation, dialect: Dialect) -> None:
        super().__init__(r.Join(Schema([*left.schema, *right.schema]), left, right, "cross", None), dialect)

    def arguments(self, node: s.Apply) -> list[s.Syntax]:
        match node:
            case s.Apply(build=build, args=(s.Bound() as a, s.Bound() as b)) if a.id is b.id and build in _EQUALITIES:
                if len(fields := self.candidates(a)) == 2:
                    return [s.Resolved(field.ref, field.name) for field in fields]
        return super().arguments(node)
