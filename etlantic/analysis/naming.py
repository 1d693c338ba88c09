"""Dotted names, and the name that a column has when the user gives it none."""

from __future__ import annotations

import re
from operator import attrgetter

from etlantic.analysis import syntax as s
from etlantic.ir.expressions import Literal
from etlantic.ir.walk import post_order

# A column that is reused at every level would otherwise double its name each time.
_MAX_NAME = 20_000
_PART = r"`(?:[^`]|``)*`|[^.`]+"


def name_parts(text: str) -> list[str]:
    """`t.a` as its parts; backticks keep dots. Text that is not of that form is one part."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text):
        return [text]
    return [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in re.findall(_PART, text)]


def default_name(root: s.Syntax) -> str:
    names: dict[s.Syntax, str] = {}
    for node in post_order([root], attrgetter("children")):
        names[node] = _name(node, [names[child] for child in node.children])[:_MAX_NAME]
    return names[root]


def _name(node: s.Syntax, children: list[str]) -> str:
    match node:
        case s.Name():
            return name_parts(node.text)[-1]
        case s.Bound() | s.Resolved() | s.Placeholder():
            return node.name
        case s.Constant():
            return _literal_name(node.literal)
        case s.Apply(label=str(label)):
            return label.format(*children) if "{" in label else f"{label}({', '.join(children)})"
        case s.Apply(label=label) if callable(label):
            return label(*children)
        case s.Alias():
            return f"{children[0]} AS {', '.join(node.names)}"
        case s.Ordering():
            return (
                f"{children[0]} {'DESC' if node.descending else 'ASC'} NULLS {'FIRST' if node.nulls_first else 'LAST'}"
            )
        case s.Over():
            return f"{children[0]} OVER (...)"
        case s.Function():
            return f"lambdafunction({children[0]}, {', '.join(parameter.name for parameter in node.parameters)})"
    return "*"


def _literal_name(literal: Literal) -> str:
    if literal.value is None:
        return "NULL"
    return str(literal.value).lower() if literal.type.kind == "boolean" else str(literal.value)
