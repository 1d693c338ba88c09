"""Turns the text of one template into a function, and finds the names that it reads."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import attrs
import jinja2
from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from etlantic.errors import Code, EtlanticError, Origin, suggest
from etlantic.playbooks.language.sandbox import METHODS, SANDBOX, Rendering, plain, rendering
from etlantic.playbooks.pieces import Pieces

_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
_GUARDS = ("d", "default", "defined", "undefined")
_RESULT = "result_of_the_expression"
_ABSENT = object()


@attrs.frozen
class Program:
    template: jinja2.Template
    text: str
    in_pieces: bool
    is_expression: bool
    readings: tuple[tuple[tuple[str, ...], bool, tuple[Any, ...]], ...]
    names: frozenset[str]

    def run(self, scope: Any, origin: Origin) -> Any:
        token = rendering.set(spent := Rendering())
        try:
            known = {name: value for name in self.names if (value := scope.get(name, _ABSENT)) is not _ABSENT}
            context = self.template.new_context({**SANDBOX.globals, **known}, shared=True)
            text = "".join(self.template.root_render_func(context))
            if self.is_expression:
                return plain(context.vars[_RESULT])
            if not self.in_pieces:
                return text
            first, *rest = text.split("\0")
            return Pieces((first, *(piece for pair in zip(spent.kept, rest, strict=True) for piece in pair)))
        except jinja2.TemplateError as failure:
            problem = str(failure)
        except (TypeError, ZeroDivisionError) as failure:
            problem = f"{str(failure).capitalize()}."
        except (ArithmeticError, AttributeError, LookupError, RecursionError, ValueError) as failure:
            # Their messages quote values.
            problem = f"An operation cannot take its value ({type(failure).__name__})."
        finally:
            rendering.reset(token)
        shown = " ".join(self.text.split())
        shown = shown if len(shown) <= 100 else f"{shown[:97]}..."
        raise EtlanticError(Code.BAD_TEMPLATE, f"The template `{shown}` failed. {problem}", origin=origin)


@lru_cache(maxsize=4096)
def compiled(text: str, in_pieces: bool) -> Program:
    """An error's line counts from the start of `text`."""
    try:
        if "\0" in text:
            raise jinja2.TemplateSyntaxError("it holds a NUL character", 1)
        tree = SANDBOX.parse(text)
        for node in tree.find_all(nodes.Node):
            if problem := _forbidden(node, in_pieces):
                raise jinja2.TemplateSyntaxError(problem, node.lineno or 1)
        own = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
        own |= {"loop"} if tree.find(nodes.For) else set()
        found = list(_readings(tree, False))
        compared = list(_comparisons(tree))
        readings = tuple(
            (path, is_guarded, tuple(value for other, value in compared if other == path))
            for path, is_guarded in dict.fromkeys(found)
            if path[0] not in own | SANDBOX.globals.keys()
        )
        if expression := None if in_pieces else _lone_expression(tree):
            tree = nodes.Template([nodes.Assign(nodes.Name(_RESULT, "store"), expression)])
        tree = _Metering(" apart" if in_pieces else " text").visit(tree).set_lineno(1).set_environment(SANDBOX)
        names = frozenset(path[0] for path, _ in found)
        return Program(SANDBOX.from_string(tree), text, in_pieces, expression is not None, readings, names)
    except jinja2.TemplateSyntaxError as failure:
        problem, line = (failure.message or "").rstrip("."), failure.lineno
    except (RecursionError, SyntaxError, MemoryError, ValueError):
        problem, line = "it is nested too deeply, or has too long a number", 1
    ending = "" if problem.endswith("?") else "."
    raise EtlanticError(Code.BAD_TEMPLATE, f"A template is malformed: {problem}{ending}", origin=Origin(line=line))


def _forbidden(node: nodes.Node, in_pieces: bool) -> str | None:
    if (isinstance(node, nodes.Stmt) and not isinstance(node, _STATEMENTS)) or getattr(node, "recursive", False):
        return "the only statements are if, for, and set with an equals sign"
    if isinstance(node, nodes.Getattr) and node.attr.startswith("__"):
        return f"{node.attr!r} belongs to Python, which a template cannot reach"
    if isinstance(node, nodes.NSRef) or (isinstance(node, nodes.Name) and node.name == "self"):
        return "it uses `self` or a namespace, and there are none"
    if isinstance(node, nodes.Filter) and node.name not in SANDBOX.public_filters:
        return f"there is no filter {node.name!r}. {suggest(node.name, SANDBOX.public_filters, 'filters')}"
    if isinstance(node, nodes.Filter) and node.name == "identifier" and not in_pieces:
        return "`identifier` quotes a name in SQL, and this is not SQL"
    if isinstance(node, nodes.Test) and node.name not in SANDBOX.tests:
        return f"there is no test {node.name!r}. {suggest(node.name, SANDBOX.public_tests, 'tests')}"
    if isinstance(node, nodes.Call):
        if isinstance(node.node, nodes.Getattr) and node.node.attr not in METHODS:
            return f"there is no method {node.node.attr!r}. {suggest(node.node.attr, sorted(METHODS), 'methods')}"
        if not isinstance(node.node, nodes.Getattr) and getattr(node.node, "name", None) not in SANDBOX.globals:
            return "the only functions are range and dict"
    return None


def _lone_expression(tree: nodes.Template) -> nodes.Expr | None:
    if len(tree.body) != 1 or not isinstance(output := tree.body[0], nodes.Output):
        return None
    # A block of YAML ends in a line break that nobody means.
    parts = [part for part in output.nodes if part is not output.nodes[-1] or getattr(part, "data", "") != "\n"]
    return parts[0] if len(parts) == 1 and not isinstance(parts[0], nodes.TemplateData) else None


def _readings(node: nodes.Node, is_guarded: bool) -> Iterator[tuple[tuple[str, ...], bool]]:
    if path := _spelled_path(node):
        yield path, is_guarded
        return
    match node:
        case nodes.Call(
            node=nodes.Getattr(node=nodes.Name(name="ctx" | "step" as scope), attr="get"),
            args=[nodes.Const(value=str(key)), *defaults],
            kwargs=[],
            dyn_args=None,
            dyn_kwargs=None,
        ):
            yield (scope, key), True
            yield from (reading for default in defaults for reading in _readings(default, is_guarded))
            return
    guards = isinstance(node, nodes.Filter | nodes.Test) and node.name in _GUARDS
    for child in node.iter_child_nodes():
        if isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr):
            yield from _readings(child.node, is_guarded)
        else:
            yield from _readings(child, is_guarded or guards)


def _comparisons(tree: nodes.Template) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each path that is tested for equality with a constant, and that constant."""
    for test in tree.find_all(nodes.Compare):
        left, operator, right = test.expr, test.ops[0].op, test.ops[0].expr
        pairs = [(left, right), (right, left)] if operator in ("eq", "ne") else []
        if operator in ("in", "notin") and isinstance(right, nodes.List | nodes.Tuple):
            pairs = [(left, item) for item in right.items]
        for one, other in pairs:
            if isinstance(other, nodes.Const) and (path := _spelled_path(one)):
                yield path, other.value


def _spelled_path(node: nodes.Node) -> tuple[str, ...] | None:
    if isinstance(node, nodes.Name):
        return (node.name,) if node.ctx == "load" else None
    if isinstance(node, nodes.Getattr | nodes.Getitem):
        key = node.attr if isinstance(node, nodes.Getattr) else getattr(node.arg, "value", None)
        if isinstance(key, str) and (owner := _spelled_path(node.node)):
            return (*owner, key)
    return None


def _through(name: str, node: nodes.Node, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None)


def _guard_conditions(node: nodes.Node) -> None:
    """Wherever Jinja would take a value as true or false, text such as `no` is refused."""
    match node:
        case nodes.If() | nodes.CondExpr() | nodes.For() if node.test:
            node.test = _through(" tested", node.test)
        case nodes.And() | nodes.Or():
            node.left = _through(" tested", node.left)
        case nodes.Not():
            node.node = _through(" tested", node.node)
        case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne", expr=nodes.Const(value=bool()))]):
            node.expr = _through(" flag", node.expr)
        case nodes.Compare(expr=nodes.Const(value=bool()), ops=[nodes.Operand(op="eq" | "ne") as other]):
            other.expr = _through(" flag", other.expr)
        case nodes.Test(name="true" | "false"):
            node.node = _through(" flag", node.node)
        case nodes.Filter(name="select" | "reject", args=[]) | nodes.Filter(name="selectattr" | "rejectattr", args=[_]):
            node.args.append(nodes.Const(" holds"))


class _Metering(NodeTransformer):
    """Sends all that a template builds, repeats or prints through the sandbox's hidden filters."""

    def __init__(self, printer: str) -> None:
        self._printer = printer

    def visit(self, node: nodes.Node, *arguments: Any, **named: Any) -> Any:
        node = self.generic_visit(node)
        _guard_conditions(node)
        match node:
            case nodes.Output():
                node.nodes = [self._printed(part) for part in node.nodes]
            case nodes.For():
                node.iter = _through(" counted", node.iter)
            case nodes.Call(node=nodes.Getattr(node=owner, attr=name)):
                node.node = _through(" method", owner, nodes.Const(name))
            case nodes.Concat():
                node.nodes = [_through(" text", part) for part in node.nodes]
            case nodes.CondExpr(expr2=None):
                node.expr2 = nodes.Const("")
            case nodes.Compare():
                # In Jinja, `misspelt in []` is quietly false.
                node.expr = _through(" compared", node.expr)
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load") | nodes.Getitem(arg=nodes.Slice()):
                return _through(" charged", node)
        return node

    def _printed(self, part: nodes.Expr) -> nodes.Expr:
        if isinstance(part, nodes.TemplateData):
            return _through(" text", nodes.Const(part.data))
        return _through(" text" if _is_separator(part) else self._printer, part)


def _is_separator(part: nodes.Expr) -> bool:
    """`{{ ',' if not loop.last }}` is the playbook's own text, and no value to bind."""
    branches = (part.expr1, part.expr2) if isinstance(part, nodes.CondExpr) else ()
    return {str(getattr(each, "value", None)).strip() for each in branches} == {",", ""}
