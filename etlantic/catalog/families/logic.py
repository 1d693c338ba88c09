"""Comparisons, Kleene logic, branches, null handling, and the checks that the compile driver writes."""

from __future__ import annotations

from collections.abc import Sequence

from etlantic.catalog.registry import Determinism, Failure, Nulls, Signature, call, cast, define, same_as_first, takes
from etlantic.catalog.terms import all_of, any_of, case, is_null, is_present, is_true, null
from etlantic.errors import Code
from etlantic.ir.expressions import MANY_CANDIDATES, Call, Expr, Literal, Literals, written_out
from etlantic.types import model as t
from etlantic.types.promotion import named_like

_EQUALITIES = ("dtcs:eq", "dtcs:not_eq", "dtcs:null_safe_eq")
_READ_FROM_TEXT = ("boolean", "integer", "decimal", "float", "binary", "date", "time", "datetime")


def _binary_comparison(signature: Signature) -> t.DataType:
    """Without ANSI mode, text takes the other side's type, and a boolean may equal a number."""
    for index, other in () if signature.ansi else enumerate(reversed(signature.types)):
        value = signature.args[index]
        if value.type is t.String and other.kind in _READ_FROM_TEXT:
            signature.args[index] = cast(value, t.Float64 if other.kind == "decimal" else other)
        elif value.type is t.Boolean and other.is_numeric and signature.entry.id in _EQUALITIES:
            signature.args[index] = cast(value, other)
    return _comparison(signature)


def _comparison(signature: Signature) -> t.DataType:
    signature.narrow_literals()
    if signature.lenient and (model := signature.args[0].type).is_nested:
        signature.args[1:] = [cast(arg, named_like(arg.type, model)) for arg in signature.args[1:]]
    if _ordered(signature) is t.Null:
        signature.coerce(0, t.Boolean)
        signature.unify()
    return t.Boolean


def _membership_rule(signature: Signature) -> t.DataType:
    if t.String in signature.types and not signature.ansi:
        signature.unify()
    return _comparison(signature)


def _ordered(signature: Signature) -> t.DataType:
    return signature.orderable(signature.unify())


def _any_nullable(args: Sequence[Expr]) -> bool:
    return any(arg.nullable for arg in args)


def _all_nullable(args: Sequence[Expr]) -> bool:
    return all(arg.nullable for arg in args)


def _all_may_be_absent(args: Sequence[Expr]) -> bool:
    return all(arg.nullable or arg.states for arg in args)


def _branch_values(count: int) -> list[int]:
    return [*range(1, count, 2), *([count - 1] if count % 2 else [])]


def _branches(signature: Signature) -> t.DataType:
    for index in range(0, len(signature.args) - 1, 2):
        signature.require(index, "boolean", otherwise=t.Boolean if signature.args[index].type is t.Null else None)
    return signature.unify(_branch_values(len(signature.args)))


def _branches_nullable(args: Sequence[Expr]) -> bool:
    return len(args) % 2 == 0 or any(args[index].nullable for index in _branch_values(len(args)))


def _membership(node: Call) -> Expr:
    """Splits off the constants that an engine's own set lookup handles exactly."""
    value, *candidates = written_out(node.args)
    if not candidates:
        return Literal(False, t.Boolean)
    # Engines hash NaN and -0.0 in their own ways.
    hashable = value.type.kind != "float" and not value.type.is_nested
    constants = [item for item in candidates if hashable and isinstance(item, Literal) and not item.nullable]
    others = [item for item in candidates if not (hashable and isinstance(item, Literal) and not item.nullable)]
    lookup = [call("internal:in_constants", value, *constants)] if constants else []
    return any_of([*lookup, *(call("dtcs:eq", value, item) for item in others)])


def in_one_list(node: Call) -> Expr | None:
    """A `Rewrite` of `dtcs:in`, for an engine that can take many constants as one list to look a value up in."""
    value, *candidates = node.args
    others: list[Expr] = []
    if candidates and isinstance(packed := candidates[0], Literals):
        constants = [item for item in packed.values if item is not None] if packed.nullable else packed.values
        others += [null(value.type)] * packed.nullable
    elif value.type.is_numeric or value.type.kind in ("string", "date", "datetime"):
        constants = []
        for item in candidates:
            # Engines hash NaN and -0.0 in their own ways.
            if isinstance(item, Literal) and not item.nullable and (item.type.kind != "float" or abs(item.value) > 0):
                constants.append(item.value)
            else:
                others.append(item)
    else:
        return None
    if len(constants) <= MANY_CANDIDATES:
        return None
    lookup = call("internal:in_list", value, Literal(tuple(constants), t.List(value.type)))
    return any_of([lookup, *(call("dtcs:eq", value, item) for item in others)])


def _between(node: Call) -> Expr:
    value, low, high = node.args
    inside = all_of([call("dtcs:gte", value, low), call("dtcs:lte", value, high)])
    # Unlike SQL's, the DTCS operator gives null for a null bound even if the other bound decides.
    bounds = [is_present(bound) for bound in (low, high) if bound.nullable]
    return case(all_of(bounds), inside) if bounds else inside


def _null_if_rule(signature: Signature) -> t.DataType:
    call("dtcs:eq", *signature.args, lenient=signature.lenient)
    return signature.args[0].type


def _null_if(node: Call) -> Expr:
    return case(call("dtcs:eq", *node.args, lenient=True), null(node.type), node.args[0])


def _or_fail(node: Call) -> Expr:
    value, suspect, code = node.args
    bad = all_of([is_null(value), is_true(suspect)])
    return Call("internal:check", (value, bad, code), node.type, node.nullable, node.own_traits, origin=node.origin)


def _first_nullable(args: Sequence[Expr]) -> bool:
    return args[0].nullable


def _null_failure(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    return [Failure(Code.NULL_VALUE)] if args[0].nullable else []


ENTRIES = (
    *(define(f"dtcs:{operator}", 2, _binary_comparison) for operator in ("eq", "not_eq", "lt", "lte", "gt", "gte")),
    define("dtcs:null_safe_eq", 2, _binary_comparison, nulls=Nulls.NEVER),
    define("dtcs:between", 3, _comparison, decompose=_between, evaluation="decomposed"),
    # The candidates are flat here; on the wire they are one `dtcs:list`.
    define("dtcs:in", (1, None), _membership_rule, nulls=_any_nullable, decompose=_membership, evaluation="decomposed"),
    define("internal:in_constants", (2, None), _comparison),
    # (value, list): the list is a literal without nulls.
    define("internal:in_list", 2, lambda signature: t.Boolean),
    # (list, index): the index counts from 0, and gives null past the end.
    define("internal:item", 2, lambda signature: signature.types[0].children[0], nulls=Nulls.MAYBE),
    define("dtcs:and", 2, takes(t.Boolean, returns=t.Boolean), nulls=_any_nullable, evaluation="until_false"),
    define("dtcs:or", 2, takes(t.Boolean, returns=t.Boolean), nulls=_any_nullable, evaluation="until_true"),
    define("dtcs:not", 1, takes(t.Boolean, returns=t.Boolean)),
    define("dtcs:is_null", 1, lambda signature: t.Boolean, nulls=Nulls.NEVER),
    define("dtcs:case_when", (2, None), _branches, nulls=_branches_nullable, evaluation="branches"),
    define("dtcs:coalesce", (1, None), Signature.unify, nulls=_all_may_be_absent, evaluation="until_present"),
    define(
        "dtcs:if_null",
        2,
        Signature.unify,
        nulls=lambda args: _all_may_be_absent(args[:1]) and args[1].nullable,
        evaluation="until_present",
        decompose=lambda node: call("dtcs:coalesce", *node.args),
    ),
    define("dtcs:null_if", 2, _null_if_rule, nulls=Nulls.MAYBE, decompose=_null_if, evaluation="if_first_present"),
    define("etlantic:greatest", (2, None), _ordered, nulls=_all_nullable),
    define("etlantic:least", (2, None), _ordered, nulls=_all_nullable),
    define(
        "etlantic:assert_not_null",
        1,
        same_as_first,
        nulls=Nulls.NEVER,
        fails=_null_failure,
        decompose=lambda node: node.args[0],
    ),
    define("etlantic:run_zone", 0, takes(returns=t.String), nulls=Nulls.NEVER, determinism=Determinism.RUN_STABLE),
    # (value, bad, code): what a decomposition writes. The driver adds the branch's guard and the error mode.
    define("internal:fail_if", 3, same_as_first, nulls=_first_nullable, may_fail=True),
    # The same, for a row that raises in every error mode.
    define("internal:stop_if", 3, same_as_first, nulls=_first_nullable, may_fail=True),
    # (value, bad, code): raises where `bad` is true.
    define("internal:check", 3, same_as_first, nulls=_first_nullable),
    # (value, suspect, code): raises where `value` is null and `suspect` is true.
    define("internal:or_fail", 3, same_as_first, nulls=_first_nullable, decompose=_or_fail),
    # A float with -0.0 as 0.0, so that every engine shows the same group key.
    define("internal:group_key", 1, same_as_first),
)
