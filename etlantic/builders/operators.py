"""What each of `Column`'s operators records, given the types of its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import attrs

from etlantic.analysis import syntax as s
from etlantic.analysis.naming import CastLabel, EqualityLabel, LabelByKind
from etlantic.analysis.padding import width_of
from etlantic.analysis.scope import Scope
from etlantic.analysis.syntax import Syntax
from etlantic.builders import intervals
from etlantic.builders.calls import Operand, apply, as_column, as_literals, as_value
from etlantic.builders.spelled_times import may_spell_a_time, spelled_time
from etlantic.builders.temporal import temporal_arithmetic
from etlantic.catalog.families.legacy_casts import is_legacy_only, legacy_cast
from etlantic.catalog.nested_terms import unless_null
from etlantic.catalog.registry import call, cast, type_literal
from etlantic.catalog.terms import FALSE, case, negate
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import Expr, Literal, Literals
from etlantic.types import model as t
from etlantic.types.promotion import as_decimal

Build = Callable[..., Expr]


def _arithmetic(function: str) -> Build:
    def build(scope: Scope, left: Expr, right: Expr) -> Expr:
        return temporal_arithmetic(scope, function, left, right) or scope.call(function, left, right)

    return build


def _divide(scope: Scope, left: Expr, right: Expr) -> Expr:
    quotient = _arithmetic("dtcs:divide")(scope, left, right)
    if quotient.type.kind != "integer":
        return quotient
    # The DTCS operator would drop the fraction. Only a string needs its cast to the integer type.
    operands = (
        given if given.type.is_numeric else typed for given, typed in zip((left, right), quotient.args, strict=True)
    )
    return call("dtcs:divide", *(cast(operand, t.Float64) for operand in operands))


def whole_quotient(scope: Scope, left: Expr, right: Expr) -> Expr:
    """SQL's `div`: the quotient without its fraction, as a 64-bit integer."""
    if left.type.kind in intervals.COUNTED or right.type.kind in intervals.COUNTED:
        return intervals.whole_quotient(left, right)
    operands = scope.call("dtcs:modulo", left, right).args
    if not all(operand.type.kind in ("integer", "decimal") for operand in operands):
        raise EtlanticError(Code.WRONG_TYPE, "`div` takes integers and decimals. For floats, cast `a / b`.")
    if all(operand.type.kind == "integer" for operand in operands):
        return call("dtcs:divide", *(cast(operand, t.Int64) for operand in operands))
    dividend, divisor = operands
    multiple = call("dtcs:subtract", dividend, call("dtcs:modulo", dividend, divisor))
    if as_decimal(multiple.type).scale < max(as_decimal(operand.type).scale for operand in operands):
        raise EtlanticError(Code.UNSUPPORTED_NAME, "`div` is not exact on decimals this wide. Cast to fewer digits.")
    if scope.meaning.ansi:
        return cast(call("dtcs:divide", multiple, divisor), t.Int64)
    # Spark would wrap a quotient that no decimal holds, so that one fails rather than give null.
    nonzero = case(call("dtcs:not_eq", divisor, 0), divisor)
    return cast(scope.as_ansi(call("dtcs:divide", scope.finished(multiple), scope.finished(nonzero))), t.Int64)


_MOVES = [*product(("date", "datetime", "string"), intervals.INTERVALS), ("date", "null"), ("datetime", "null")]
_SUM = LabelByKind(
    "({0} + {1})",
    {
        ("date", "integer"): "date_add({0}, {1})",
        ("integer", "date"): "date_add({1}, {0})",
        ("date", "days"): "date_add({0}, extractansiintervaldays({1}))",
        ("days", "date"): "date_add({1}, extractansiintervaldays({0}))",
        **dict.fromkeys(_MOVES, "{0} + {1}"),
        **{kinds[::-1]: "{1} + {0}" for kinds in _MOVES},
    },
)
_DIFFERENCE = LabelByKind(
    "({0} - {1})",
    {
        ("date", "integer"): "date_sub({0}, {1})",
        ("date", "days"): "date_add({0}, (- extractansiintervaldays({1})))",
        **{kinds: "{0} - {1}" for kinds in _MOVES if "null" not in kinds},
    },
)

_FACTORS = ("integer", "decimal", "float", "string", "null")
_PRODUCT = LabelByKind(
    "({0} * {1})",
    {
        **dict.fromkeys(product(_FACTORS, intervals.COUNTED), "({1} * {0})"),
        **{("calendar", kind): "multiply_interval({0}, {1})" for kind in _FACTORS},
        **{(kind, "calendar"): "multiply_interval({1}, {0})" for kind in _FACTORS},
    },
)
_QUOTIENT = LabelByKind("({0} / {1})", {("calendar", kind): "divide_interval({0}, {1})" for kind in _FACTORS})

# The default name and the builder of each binary operator.
BINARY: dict[str, tuple[str | LabelByKind, str | Build]] = {
    "==": (EqualityLabel("({0} = {1})", {}), "dtcs:eq"),
    "!=": (EqualityLabel("(NOT ({0} = {1}))", {}, "(NOT {truth})"), "dtcs:not_eq"),
    "<": ("({0} < {1})", "dtcs:lt"),
    "<=": ("({0} <= {1})", "dtcs:lte"),
    ">": ("({0} > {1})", "dtcs:gt"),
    ">=": ("({0} >= {1})", "dtcs:gte"),
    "<=>": (EqualityLabel("({0} <=> {1})", {}, "(({name} IS NOT NULL) AND {truth})"), "dtcs:null_safe_eq"),
    "&": ("({0} AND {1})", "dtcs:and"),
    "|": ("({0} OR {1})", "dtcs:or"),
    "bit&": ("({0} & {1})", "etlantic:bitwise_and"),
    "bit|": ("({0} | {1})", "etlantic:bitwise_or"),
    "bit^": ("({0} ^ {1})", "etlantic:bitwise_xor"),
    "+": (_SUM, _arithmetic("dtcs:add")),
    "-": (_DIFFERENCE, _arithmetic("dtcs:subtract")),
    "*": (_PRODUCT, _arithmetic("dtcs:multiply")),
    "/": (_QUOTIENT, _divide),
    "%": ("({0} % {1})", _arithmetic("dtcs:modulo")),
}


def _beside_spelled_time(function: str, scope: Scope, left: Expr, right: Expr) -> Expr:
    if scope.meaning.implicit_casts:
        left, right = spelled_time(left, right.type) or left, spelled_time(right, left.type) or right
    return scope.call(function, left, right)


def binary(symbol: str, operand: Syntax, other: object, *, reflected: bool = False) -> Syntax:
    label, build = BINARY[symbol]
    pair = (operand, as_value(other))
    if isinstance(build, str) and any(map(may_spell_a_time, pair)):
        build = partial(_beside_spelled_time, build)
    return s.Apply(label, build, pair[::-1] if reflected else pair)


def invert(condition: Syntax) -> Syntax:
    return apply("(NOT {0})", "dtcs:not", condition)


def conversion(column: Syntax, target: t.DataType, *, tolerant: bool = False, declared: object = None) -> Syntax:
    def build(scope: Scope, value: Expr) -> Expr:
        if scope.meaning.implicit_casts and (spelled := spelled_time(value, target, "null" if tolerant else "fail")):
            return spelled
        if value.type is t.String and target is t.CalendarInterval:
            # As in Spark, text that is no calendar interval gives null.
            return cast(value, target, mode="null")
        if not (tolerant or scope.meaning.ansi) and is_legacy_only(value.type, target):
            return legacy_cast(value, target)
        # Beside a decimal, a bare integer literal counts only its own digits, and one that was cast does not.
        if tolerant or (isinstance(value, Literal) and value.type.kind == target.kind == "integer"):
            return call("dtcs:try_cast" if tolerant else "dtcs:cast", value, type_literal(target))
        return cast(value, target)

    return apply(CastLabel("TRY_CAST" if tolerant else "CAST", target, declared), build, column)


def _between(scope: Scope, value: Expr, low: Expr, high: Expr) -> Expr:
    is_plain = not (low.nullable or high.nullable or value.states | low.states | high.states)
    if (
        is_plain
        and width_of(value) is None
        and low.type == high.type
        and (scope.meaning.ansi or value.type == low.type)
    ):
        return scope.call("dtcs:between", value, low, high)
    # The DTCS operator gives null for a null bound, where SQL may give false.
    return call("dtcs:and", scope.call("dtcs:gte", value, low), scope.call("dtcs:lte", value, high))


def between(value: Syntax, low: object, high: object) -> Syntax:
    return apply("(({0} >= {1}) AND ({0} <= {2}))", _between, value, as_value(low), as_value(high))


def unpadded(column: Syntax) -> Syntax:
    """The column as the result of a call, so that what it is compared with is not padded to a `char`'s width."""
    return apply("{0}", lambda scope, value: value, column)


def _is_in(scope: Scope, value: Expr, *items: Expr) -> Expr:
    if items and isinstance(many := items[0], Literals):
        # One candidate is typed for all. An integer keeps its value in a wider type.
        value, typed = scope.call("dtcs:in", value, Literal(None, many.type)).args
        return scope.call("dtcs:in", value, attrs.evolve(many, type=typed.type))
    if len(items) == 1 and items[0].type.kind == "list" and value.type.kind not in ("list", t.Null.kind):
        return scope.call("etlantic:array_contains", items[0], value)
    if not (items or scope.meaning.ansi):
        return unless_null([value], FALSE)
    return scope.call("dtcs:in", value, *items)


def is_in(value: Syntax, *items: object) -> Syntax:
    return is_in_list(value, items)


def is_in_list(value: Syntax, items: Sequence[object]) -> Syntax:
    candidates = map(as_value, items) if (many := as_literals(items)) is None else [s.Constants(many)]
    return apply(lambda name, *names: f"({name} IN ({', '.join(names)}))", _is_in, value, *candidates)


def is_null(value: Operand) -> Syntax:
    return apply("({0} IS NULL)", "dtcs:is_null", as_column(value))


def is_not_null(value: Operand) -> Syntax:
    return apply("({0} IS NOT NULL)", lambda scope, value: negate(call("dtcs:is_null", value)), as_column(value))


def branches(*args: object, earlier: s.Case | None = None) -> s.Case:
    """Conditions and values in turn, then perhaps the value for all other rows."""
    if len(args) % 2 == 0 and not isinstance(args[-2], Syntax):
        raise EtlanticError(Code.BAD_ARGUMENT, "The condition of `when` must be a column, such as F.col('a') > 1.")
    return s.Case(earlier, tuple(map(as_value, args)))


def more_branches(chain: Syntax, *args: object) -> Syntax:
    if not isinstance(chain, s.Case) or len(chain.parts) % 2:
        method = "when" if len(args) == 2 else "otherwise"
        raise EtlanticError(Code.BAD_ARGUMENT, f"`{method}` must follow F.when(...), and come before `otherwise`.")
    return branches(*args, earlier=chain)
