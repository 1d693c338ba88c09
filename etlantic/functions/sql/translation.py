"""A parsed SQL expression as the column that the same code in Python would make."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import singledispatchmethod
from typing import Any

from sqlglot import exp

from etlantic import functions as F
from etlantic.analysis import syntax as s
from etlantic.analysis.naming import default_name
from etlantic.errors import Code, EtlanticError
from etlantic.facade import operators
from etlantic.facade.building import apply, text
from etlantic.facade.column import Column
from etlantic.facade.window import Window, WindowSpec
from etlantic.functions.sql import literals
from etlantic.functions.sql.calls import call_function, labelled
from etlantic.functions.sql.parsing import function_name, is_typed_literal, parse, spelling
from etlantic.ir.walk import Recursion, unwind
from etlantic.types import model as t
from etlantic.types.parsing import parse_type

_BINARY: dict[type[exp.Expr], Callable[[Column, Column], Column]] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: operator.truediv,
    exp.Mod: operator.mod,
    exp.IntDiv: lambda a, b: apply("({0} div {1})", operators.whole_quotient, a, b),
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.NullSafeEQ: Column.eqNullSafe,
    exp.NullSafeNEQ: lambda a, b: ~a.eqNullSafe(b),
    exp.And: operator.and_,
    exp.Or: operator.or_,
    exp.RegexpLike: Column.rlike,
    exp.DPipe: lambda a, b: F.concat(a, b),
}
_ADDITIVE = (exp.Add, exp.Sub, exp.DPipe)
_NULL_OPTION = {"first": "ignorenulls", "last": "ignorenulls"} | dict.fromkeys(
    ("first_value", "last_value", "nth_value"), "ignoreNulls"
)
# The aggregates that skip a row whose first argument is null, which is how FILTER is recorded.
_SKIP_NULLS = (
    "count count_if sum avg mean min max stddev stddev_samp stddev_pop variance var_samp var_pop median percentile "
    "mode corr covar_samp covar_pop collect_list collect_set bool_and bool_or any some every"
)


def translate(sql: str) -> Column:
    if not isinstance(sql, str):
        raise EtlanticError(Code.BAD_ARGUMENT, f"A SQL expression is a string, not a {type(sql).__name__}.")
    return unwind(_Translator({}).column(parse(sql)))


def _unsupported(node: exp.Expr) -> EtlanticError:
    return EtlanticError(
        Code.UNSUPPORTED_NAME,
        f"The SQL {spelling(node)[:200]!r} is not supported in an expression. Write it with frame methods and the "
        "functions in F; a subquery becomes a join.",
    )


def _only(node: exp.Expr, *understood: str) -> None:
    """Refuses a node with a clause that would otherwise be ignored."""
    if any(value and key not in understood for key, value in node.args.items()):
        raise _unsupported(node)


def _type(node: exp.Expr) -> t.DataType:
    return parse_type(spelling(node))


class _Translator:
    """`variables` are the parameters of the enclosing lambdas, by lower-case name."""

    def __init__(self, variables: Mapping[str, Column]) -> None:
        self._variables = variables

    def column(self, node: exp.Expr) -> Recursion[Column]:
        result = self._visit(node)
        return result if isinstance(result, Column) else (yield result)

    def _columns(self, nodes: Iterable[exp.Expr | None]) -> Recursion[list[Any]]:
        columns = []
        for node in nodes:
            if node is not None:
                columns.append(self._lambda(node) if isinstance(node, exp.Lambda) else (yield self.column(node)))
        return columns

    @singledispatchmethod
    def _visit(self, node: exp.Expr) -> Column | Recursion[Column]:
        if type(node) in _BINARY:
            return self._binary(node)
        if isinstance(node, exp.CurrentDate | exp.CurrentTimestamp):
            _only(node)
            return F.current_date() if isinstance(node, exp.CurrentDate) else F.current_timestamp()
        raise _unsupported(node)

    def _binary(self, node: exp.Expr) -> Recursion[Column]:
        if not isinstance(node, _ADDITIVE):
            left, right = yield self._columns([node.this, node.expression])
            return _BINARY[type(node)](left, right)
        # Spark gives `||`, `+` and `-` one precedence, where sqlglot has two.
        (_, first), *rest = _additive_terms(node)
        total: Column = yield self._term(first)
        for kind, term in rest:
            total = _BINARY[kind](total, (yield self._term(term)))
        return total

    def _term(self, nodes: list[exp.Expr]) -> Recursion[Column]:
        return _interval(nodes) if isinstance(nodes[0], exp.Interval) else (yield self.column(nodes[0]))

    @_visit.register(exp.Literal)
    @_visit.register(exp.RawString)
    @_visit.register(exp.Boolean)
    @_visit.register(exp.Null)
    def _literal(self, node: exp.Expr) -> Column:
        return literals.number(node.this) if node.is_number else text(node.this)

    @_visit.register
    def _bytes(self, node: exp.HexString) -> Column:
        return text(bytes.fromhex("0" * (len(node.this) % 2) + node.this))

    @_visit.register
    def _lone_interval(self, node: exp.Interval) -> Column:
        return _interval([node])

    @_visit.register(exp.Column)
    @_visit.register(exp.Identifier)
    @_visit.register(exp.Star)
    def _name(self, node: exp.Expr) -> Column:
        parts = node.parts if isinstance(node, exp.Column) else [node]
        if isinstance(parts[-1], exp.Star):
            _only(parts[-1])
        if (variable := self._variables.get(parts[0].name.lower())) is not None:
            for part in parts[1:]:
                variable = variable.getField(part.name)
            return variable
        return F.col(".".join("*" if isinstance(part, exp.Star) else t.quote_name(part.name) for part in parts))

    @_visit.register
    def _field(self, node: exp.Dot) -> Recursion[Column]:
        if not isinstance(node.expression, exp.Identifier):
            raise _unsupported(node)
        owner: Column = yield self.column(node.this)
        if isinstance(owner._syntax, s.Name):
            return F.col(f"{owner._syntax.text}.{t.quote_name(node.expression.name)}")
        return owner.getField(node.expression.name)

    @_visit.register
    def _item(self, node: exp.Bracket) -> Recursion[Column]:
        if len(node.expressions) != 1:
            raise _unsupported(node)
        owner, key = yield self._columns([node.this, *node.expressions])
        return Column.getItem(owner, key)

    @_visit.register
    def _parentheses(self, node: exp.Paren) -> Recursion[Column]:
        return self.column(node.this)

    @_visit.register(exp.Alias)
    @_visit.register(exp.Aliases)
    def _alias(self, node: exp.Expr) -> Recursion[Column]:
        names = [name.name for name in node.expressions] or [node.alias]
        if node.text("alias").lower() in ("asc", "desc") and not node.args["alias"].quoted:
            raise EtlanticError(Code.MISPLACED, "SQL text cannot give a sort order. Write F.expr(...).desc().")
        return Column.alias((yield self.column(node.this)), *names)

    @_visit.register
    def _not(self, node: exp.Not) -> Recursion[Column]:
        inner = node.this
        if isinstance(inner, exp.Is) and isinstance(inner.expression, exp.Null):
            return Column.isNotNull((yield self.column(inner.this)))
        return Column.__invert__((yield self.column(inner)))

    @_visit.register
    def _negative(self, node: exp.Neg) -> Recursion[Column]:
        if isinstance(node.this, exp.Literal) and node.this.is_number:
            return literals.number("-" + node.this.this)
        return labelled(-(yield self.column(node.this)), "(- {0})")

    @_visit.register
    def _positive(self, node: exp.BitwiseNot) -> Recursion[Column]:
        return call_function("+", [(yield self.column(node.this))])

    @_visit.register
    def _is(self, node: exp.Is) -> Recursion[Column]:
        _only(node, "this", "expression")
        if not isinstance(node.expression, exp.Null | exp.Boolean):
            raise _unsupported(node)
        value: Column = yield self.column(node.this)
        return value.isNull() if isinstance(node.expression, exp.Null) else value.eqNullSafe(node.expression.this)

    @_visit.register
    def _between(self, node: exp.Between) -> Recursion[Column]:
        _only(node, "this", "low", "high")
        return labelled(Column.between(*(yield self._columns(map(node.args.get, ("this", "low", "high"))))), "between")

    @_visit.register
    def _in(self, node: exp.In) -> Recursion[Column]:
        _only(node, "this", "expressions")
        return Column.isin(*(yield self._columns([node.this, *node.expressions])))

    @_visit.register(exp.Like)
    @_visit.register(exp.ILike)
    @_visit.register(exp.Escape)
    def _like(self, node: exp.Expr) -> Recursion[Column]:
        like, escape = (node.this, node.expression) if isinstance(node, exp.Escape) else (node, None)
        if not isinstance(like, exp.Like | exp.ILike):
            raise _unsupported(node)
        matches = call_function(like.key, (yield self._columns([like.this, like.expression, escape])))
        return ~matches if like.args.get("negate") else matches

    @_visit.register
    def _case(self, node: exp.Case) -> Recursion[Column]:
        subject, args = (yield self._columns([node.this])), []
        for branch in node.args["ifs"]:
            test, value = yield self._columns([branch.this, branch.args["true"]])
            args += [subject[0] == test if subject else test, value]
        return operators.branches(*args, *(yield self._columns([node.args.get("default")])))

    @_visit.register
    def _cast(self, node: exp.Cast) -> Recursion[Column]:
        _only(node, "this", "to", "safe")
        if isinstance(node.this, exp.Literal) and is_typed_literal(node):
            kind = _type(node.to)
            return (
                literals.number(node.this.this, kind) if kind.is_numeric else literals.typed_text(node.this.this, kind)
            )
        value: Column = yield self.column(node.this)
        return value.try_cast(_type(node.to)) if node.args.get("safe") else value.cast(_type(node.to))

    @_visit.register
    def _extract(self, node: exp.Extract) -> Recursion[Column]:
        return F.extract(node.name.lower(), (yield self.column(node.expression)))

    @_visit.register
    def _substring(self, node: exp.Substring) -> Recursion[Column]:
        return call_function("substring", (yield self._columns(map(node.args.get, ("this", "start", "length")))))

    @_visit.register
    def _position(self, node: exp.StrPosition) -> Recursion[Column]:
        return call_function("locate", (yield self._columns(map(node.args.get, ("substr", "this", "position")))))

    @_visit.register
    def _trim(self, node: exp.Trim) -> Recursion[Column]:
        _only(node, "this", "expression", "position")
        function = {"LEADING": F.ltrim, "TRAILING": F.rtrim}.get(node.args.get("position") or "", F.trim)
        return function(*(yield self._columns([node.this, node.expression])))

    @_visit.register(exp.Anonymous)
    @_visit.register(exp.IgnoreNulls)
    @_visit.register(exp.RespectNulls)
    @_visit.register(exp.Filter)
    def _call(self, node: exp.Expr) -> Recursion[Column]:
        call, kept, options = node, None, {}
        if isinstance(call, exp.Filter):
            call, kept = call.this, (yield self.column(call.expression.this))
        nulls = call if isinstance(call, exp.IgnoreNulls | exp.RespectNulls) else None
        call = call if nulls is None else call.this
        name, nodes = function_name(call), call.expressions
        distinct = len(nodes) == 1 and isinstance(nodes[0], exp.Distinct)
        if (
            not isinstance(call, exp.Anonymous)
            or (nulls and name not in _NULL_OPTION)
            or (distinct and name not in ("count", "sum"))
            or (kept is not None and (name not in _SKIP_NULLS.split() or not nodes))
        ):
            raise _unsupported(node)
        if nulls:
            options[_NULL_OPTION[name]] = isinstance(nulls, exp.IgnoreNulls)
        args = yield self._columns(nodes[0].expressions if distinct else nodes)
        if kept is not None:
            counted = F.lit(1) if isinstance(nodes[0], exp.Star) else args[0]
            args[0] = labelled(F.when(kept, counted), "{1}")
        result = call_function(name, args, distinct=distinct, **options)
        return result if kept is None else _named_with_filter(result, kept)

    def _lambda(self, node: exp.Lambda) -> Callable[..., Column]:
        names = [parameter.name.lower() for parameter in node.expressions]

        def body(*symbols: Column) -> Column:
            return unwind(_Translator({**self._variables, **dict(zip(names, symbols, strict=True))}).column(node.this))

        parameters = [inspect.Parameter(f"x{at}", inspect.Parameter.POSITIONAL_ONLY) for at in range(len(names))]
        body.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return body

    @_visit.register
    def _over(self, node: exp.Window) -> Recursion[Column]:
        _only(node, "this", "partition_by", "order", "spec", "over")
        window = Window.partitionBy((yield self._columns(node.args.get("partition_by") or [])))
        keys = []
        for key in node.args["order"].expressions if node.args.get("order") else []:
            value = yield self.column(key.this)
            keys.append(Column(s.Ordering(value._syntax, bool(key.args.get("desc")), bool(key.args["nulls_first"]))))
        window = _framed(window.orderBy(*keys), node.args.get("spec"))
        function: Column = yield self.column(node.this)
        return Column(s.Over(function._syntax, window._partition, window._order, window._frame, from_sql=True))


def _additive_terms(root: exp.Expr) -> list[tuple[type[exp.Expr], list[exp.Expr]]]:
    """The operands of a chain of `+`, `-` and `||`, each after its operator. An interval's parts stay together."""
    terms: list[tuple[type[exp.Expr], list[exp.Expr]]] = []
    pending: list[tuple[type[exp.Expr], exp.Expr]] = [(exp.Add, root)]
    while pending:
        kind, node = pending.pop()
        parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Add) and _is_interval(node) else [node]
        if isinstance(node, _ADDITIVE) and len(parts) == 1:
            pending += [(type(node), node.expression), (kind, node.this)]
        else:
            terms.append((kind, parts))
    return terms


def _is_interval(node: exp.Expr) -> bool:
    """sqlglot reads `INTERVAL 1 DAY 2 HOURS` as a sum."""
    return isinstance(node.this, exp.Interval) and all(
        isinstance(part, exp.Interval) for part in node.flatten(unnest=False)
    )


def _interval(parts: Iterable[exp.Expr]) -> Column:
    return literals.interval(
        [f"{part.this.name} {spelling(part.args['unit']) if part.args.get('unit') else ''}" for part in parts]
    )


def _named_with_filter(aggregate: Column, kept: Column) -> Column:
    name = f"{default_name(aggregate._syntax)} FILTER (WHERE {default_name(kept._syntax, nested=True)})"
    return labelled(aggregate, lambda *args: name)


def _framed(window: WindowSpec, frame: exp.Expr | None) -> WindowSpec:
    if frame is None:
        return window
    _only(frame, "kind", "start", "start_side", "end", "end_side")
    between = {"rows": window.rowsBetween, "range": window.rangeBetween}.get(frame.text("kind").lower())
    if between is None:
        raise _unsupported(frame)
    return between(_bound(frame, "start"), _bound(frame, "end"))


def _bound(frame: exp.Expr, side: str) -> int:
    bound, sign = frame.args.get(side), -1 if frame.text(f"{side}_side").lower() == "preceding" else 1
    if bound is None or bound == "CURRENT ROW":
        return 0
    if bound == "UNBOUNDED":
        return sign * Window.unboundedFollowing
    if not (isinstance(bound, exp.Literal) and bound.is_int):
        raise _unsupported(frame)
    return sign * int(bound.this)
