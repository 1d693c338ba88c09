"""Dotted names, and the name that a column has when the user gives it none."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import attrs

from etlantic.analysis import syntax as s
from etlantic.analysis.display import value_text
from etlantic.ir.expressions import OUTER, Expr, Literal
from etlantic.ir.relations import WindowFrame
from etlantic.ir.walk import post_order
from etlantic.types import model as t

# A column that is reused at every level would otherwise double its name each time.
_MAX_NAME = 20_000
LAMBDA_VARIABLE = "namedlambdavariable()"
_PART = r"`(?:[^`]|``)*`|[^.`]+"


def name_parts(text: str) -> list[str]:
    """`t.a` as its parts; backticks keep dots. Text that is not of that form is one part."""
    if text.isidentifier() or not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text):
        return [text]
    return [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in re.findall(_PART, text)]


@attrs.frozen
class CastLabel:
    """The label of a cast, which as a whole column keeps the name of the column that it converts."""

    keyword: str
    target: t.DataType
    # A nested target as it was given, which may also say where nulls stand.
    declared: object = None

    def __call__(self, name: str) -> str:
        return name if self.target.is_nested else f"{self.keyword}({name} AS {str(self.target).upper()})"


@attrs.frozen
class FieldEditLabel:
    """The label of `withField`."""

    path: str

    def __call__(self, struct: str, value: str) -> str:
        parts = name_parts(self.path)
        for depth in reversed(range(len(parts))):
            value = f"update_fields({'.'.join([struct, *parts[:depth]])}, WithField({value}))"
        return value


@attrs.frozen
class LabelByKind:
    """The label of an operator that Spark rewrites, and so renames, for some kinds of operand."""

    usual: str
    special: Mapping[tuple[str, ...], str]

    def __call__(self, *names: str) -> str:
        return self.usual.format(*names)

    def chosen(self, operands: Sequence[t.DataType]) -> str:
        """A key may give whole days as `days`, and a datetime without a zone as `naive`."""
        finer = tuple({t.Days: "days", t.Naive: "naive"}.get(found, found.kind) for found in operands)
        return self.special.get(finer) or self.special.get(tuple(found.kind for found in operands), self.usual)


@attrs.frozen
class LabelByResult(LabelByKind):
    """The label of a call that Spark names after the kind of its result."""


@attrs.frozen
class EqualityLabel(LabelByKind):
    """With ANSI mode off, Spark rewrites a boolean's equality with a literal 0 or 1 as a `test` of the boolean."""

    test: str = "{truth}"

    def of(self, operands: Sequence[Expr], names: Sequence[str]) -> str:
        for flag, number, name in zip(operands, reversed(operands), names, strict=True):
            is_exact = number.type.kind in ("integer", "decimal")
            if flag.type is t.Boolean and is_exact and isinstance(number, Literal) and number.value in (0, 1):
                return self.test.format(name=name, truth=name if number.value else f"(NOT {name})")
        return self(*names)


ITEM_LABEL = LabelByKind("{0}[{1}]", {("object", "string"): "{0}.{1}", ("list", "string"): "{0}.{1}"})
FIELD_LABEL = LabelByKind("{0}.{1}", {("map", "string"): "{0}[{1}]"})


def default_name(
    root: s.Syntax,
    bound: Mapping[s.Syntax, Expr] | None = None,
    children: Callable[[s.Syntax], Sequence[s.Syntax]] = attrgetter("children"),
    *,
    nested: bool = False,
    limit: int = _MAX_NAME,
) -> str:
    """Spark's name for `root`, as a whole column or `nested` in another.

    A few names depend on the `bound` types, or on the `children` that a star stands for.
    """
    if not nested:
        named = root
        while isinstance(named, s.Apply) and isinstance(named.label, CastLabel):
            named = named.args[0]
        if isinstance(named, s.Name) and (named is root or "." not in named.text or not _is_field(named, bound or {})):
            return name_parts(named.text)[-1]
        if isinstance(named, s.Bound) or (isinstance(named, s.Alias) and named is not root):
            return named.name if isinstance(named, s.Bound) else named.names[0]
    names: dict[s.Syntax, str] = {}
    nodes = list(post_order([root], children))
    # A long chain would otherwise hold a long name for each of its links.
    last_reader = {child: node for node in nodes for child in children(node)}
    for node in nodes:
        parts = children(node)
        names[node] = call_name(node, [names[child] for child in parts], bound or {})[:limit]
        for child in parts:
            if last_reader[child] is node:
                names.pop(child, None)
    return names[root]


def given_name(node: s.Syntax) -> str | None:
    """The name that a column lends to a struct's field: its alias, or the name that it was asked for by."""
    match node:
        case s.Alias():
            return node.names[0]
        case s.Name():
            return name_parts(node.text)[-1]
        case s.Bound() | s.Resolved():
            return node.name
        case s.Apply(label=label, args=(_, s.Constant(literal=key))) if label in (ITEM_LABEL, FIELD_LABEL):
            return key.value if key.type.kind == "string" else None
    return None


def _is_field(node: s.Name, bound: Mapping[s.Syntax, Expr]) -> bool:
    """Whether a dotted name reaches into a value, rather than naming an aliased frame's column."""
    return node not in bound or bool(bound[node].args)


def call_name(node: s.Syntax, children: list[str], bound: Mapping[s.Syntax, Expr]) -> str:
    match node:
        case s.Name() if node in bound and bound[node].traits & OUTER and not bound[node].args:
            return f"outer({getattr(bound[node], 'name', '')})"
        case s.Name():
            parts = name_parts(node.text)
            return ".".join(parts) if _is_field(node, bound) else parts[-1]
        case s.Bound() | s.Resolved():
            return node.name
        case s.Placeholder():
            return LAMBDA_VARIABLE
        case s.Constant():
            return _literal_name(node.literal.value, node.literal.type)
        case s.Constants(literals=many):
            return ", ".join(_literal_name(value, many.type) for value in many.values[: _MAX_NAME // 2])
        case s.Apply(label=str(label)):
            return label.format(*children) if "{" in label else f"{label}({', '.join(children)})"
        case s.Apply(label=LabelByResult() as label) if node in bound:
            return label.special.get((bound[node].type.kind,), label.usual).format(*children)
        case s.Apply(label=EqualityLabel() as label) if all(arg in bound for arg in node.args):
            return label.of([bound[arg] for arg in node.args], children)
        case s.Apply(label=LabelByKind() as label) if all(arg in bound for arg in node.args):
            return label.chosen([bound[arg].type for arg in node.args]).format(*children)
        case s.Apply(label=label) if callable(label):
            return label(*children)
        case s.Case():
            cases = "".join(
                f" WHEN {test} THEN {value}" for test, value in zip(children[::2], children[1::2], strict=False)
            )
            return f"CASE{cases}{f' ELSE {children[-1]}' if len(children) % 2 else ''} END"
        case s.Alias():
            return f"{children[0]} AS {', '.join(node.names)}"
        case s.Outer():
            return children[0]
        case s.Subquery():
            return _subquery_name(node, children, bound)
        case s.Ordering():
            return (
                f"{children[0]} {'DESC' if node.descending else 'ASC'} NULLS {'FIRST' if node.nulls_first else 'LAST'}"
            )
        case s.Over():
            return f"{children[0]} OVER ({_window_name(node, children[0], bound)})"
        case s.Function():
            return f"lambdafunction({children[0]}{f', {LAMBDA_VARIABLE}' * len(node.parameters)})"
    return "*"


def _subquery_name(node: s.Subquery, operands: list[str], bound: Mapping[s.Syntax, Expr]) -> str:
    outer = ", ".join(getattr(bound.get(node), "names", ()))
    if node.kind != "in":
        return f"{'exists' if node.kind == 'exists' else 'scalarsubquery'}({outer})"
    row = f"named_struct({', '.join(f'{name!r}, {name}' for name in operands)})"
    return f"({operands[0] if len(operands) == 1 else row} IN (listquery({outer})))"


_COUNTS_ROWS = ("counter_diff", "row_number", "RANK", "DENSE_RANK", "PERCENT_RANK", "ntile")


def _window_name(node: s.Over, function: str, bound: Mapping[s.Syntax, Expr]) -> str:
    order = [key if isinstance(key, s.Ordering) else s.Ordering(key, False, True) for key in node.order]
    clauses = [
        f"{keyword} {', '.join(default_name(key, bound, nested=True) for key in keys)}"
        for keyword, keys in (("PARTITION BY", node.partition), ("ORDER BY", order))
        if keys
    ]
    function = function.partition("(")[0]
    offset = node.child.children[1] if function in ("lag", "lead") and len(node.child.children) > 1 else None
    if isinstance(offset, s.Constant) and isinstance(offset.literal.value, int):
        edge = f"{offset.literal.value * (-1 if function == 'lag' else 1)} FOLLOWING"
        return " ".join([*clauses, f"ROWS BETWEEN {edge} AND {edge}"])
    if offset is not None:
        edge = _bound_name((-1 if function == "lag" else 1, offset), "")
        return " ".join([*clauses, f"ROWS BETWEEN {edge} AND {edge}"])
    if isinstance(node.frame, s.WrittenFrame):
        key = bound.get(order[0].child) if order and node.frame.kind == "range" else None
        converted = (
            key and key.type.is_numeric and any(bound.get(at, key).type != key.type for at in node.frame.distances)
        )
        first, last = (
            _bound_name(edge, side, bool(converted))
            for edge, side in zip(node.frame.bounds, ("PRECEDING", "FOLLOWING"), strict=True)
        )
        return " ".join([*clauses, f"{node.frame.kind.upper()} BETWEEN {first} AND {last}"])
    kind = "range" if order and function not in _COUNTS_ROWS else "rows"
    frame = node.frame or WindowFrame(kind, None, 0 if order else None)

    def spelled(edge: int | None, side: str) -> str:
        if not edge:
            return f"UNBOUNDED {side}" if edge is None else "CURRENT ROW"
        return f"{edge} FOLLOWING"

    edges = f"{spelled(frame.start, 'PRECEDING')} AND {spelled(frame.end, 'FOLLOWING')}"
    return " ".join([*clauses, f"{frame.kind.upper()} BETWEEN {edges}"])


def _bound_name(bound: tuple[int, s.Syntax | None] | None, side: str, converted: bool = False) -> str:
    """Spark does not see the minus sign of a distance that it has `converted` to the key's type."""
    if bound is None or bound[1] is None:
        return "CURRENT ROW" if bound else f"UNBOUNDED {side}"
    distance = default_name(bound[1], nested=True)
    if bound[0] > 0:
        return f"{distance} FOLLOWING"
    return f"(- {distance}) FOLLOWING" if converted else f"{distance} PRECEDING"


def _literal_name(value: Any, kind: t.DataType) -> str:
    if value is None:
        return "NULL"
    if isinstance(kind, t.List):
        return f"array({', '.join(_literal_name(item, kind.element) for item in value)})"
    if isinstance(kind, t.Map):
        items = (_literal_name(item, part) for pair in value for item, part in zip(pair, kind.children, strict=True))
        return f"map({', '.join(items)})"
    if kind is t.Binary:
        return f"X'{value.hex().upper()}'"
    keyword = {"date": "DATE", "time": "TIME", "datetime": "TIMESTAMP"}.get(kind.kind)
    return f"{keyword} '{value_text(value, kind)}'" if keyword else value_text(value, kind)
