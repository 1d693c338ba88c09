"""A SQL function call as a call of the facade function of that name."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import attrs

from etlantic import functions as F
from etlantic.analysis import syntax as s
from etlantic.analysis.naming import default_name
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import cast
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import apply
from etlantic.facade.column import Column
from etlantic.facade.lacking import lacking
from etlantic.ir.expressions import Expr


def labelled(column: Column, label: str | Callable[..., str]) -> Column:
    """The same call under the default name that Spark gives its SQL spelling."""
    node = column._syntax
    return Column(attrs.evolve(node, label=label)) if isinstance(node, s.Apply) else column


def _cast(kind: str) -> Callable[[Column], Column]:
    return lambda value: value.cast(kind)


def _count(first: Column, *others: Column) -> Column:
    """With several arguments, the rows in which none is null."""
    if not others:
        return F.count(first)
    complete = F.when(reduce(operator.and_, map(Column.isNotNull, others)), first)
    names = ", ".join(default_name(column._syntax, nested=True) for column in (first, *others))
    return labelled(F.count(complete), lambda name: f"count({names})")


def _log(base: Column, value: Column | None = None) -> Column:
    return labelled(F.ln(base), "LOG(E(), {0})") if value is None else F.log(base, value)


def _positive(scope: Scope, value: Expr) -> Expr:
    # It takes the types that a minus sign takes.
    return cast(value, scope.call("dtcs:negate", value).type)


def _trim(function: str) -> Callable[..., Column]:
    # SQL writes the characters first.
    return lambda first, second=None: getattr(F, function)(*([first] if second is None else [second, first]))


_CAST_NAMES = "tinyint smallint int bigint float double decimal string boolean binary date timestamp"
_RENAMED = {
    "any": "bool_or",
    "cardinality": "size",
    "character_length": "char_length",
    "curdate": "current_date",
    "dateadd": "date_add",
    "every": "bool_and",
    "lcase": "lower",
    "len": "length",
    "now": "current_timestamp",
    "random": "rand",
    "regexp": "rlike",
    "some": "bool_or",
    "std": "stddev",
    "ucase": "upper",
    "array_agg": "collect_list",
}
_LABELS = {name: name for name in {*_RENAMED, "mean", "pow"} - {"array_agg", "curdate", "dateadd"}} | {
    "regexp": "REGEXP"
}
# Where SQL's name, defaults or order of arguments are not PySpark's.
_SQL_FORMS: dict[str, Callable[..., Column]] = {
    **{kind: _cast(kind) for kind in _CAST_NAMES.split()},
    "+": lambda value: apply("(+ {0})", _positive, value),
    "count": _count,
    "if": lambda test, yes, no: labelled(F.when(test, yes).otherwise(no), "(IF({0}, {1}, {2}))"),
    "locate": lambda part, whole, start=None: labelled(
        F.position(part, whole, F.lit(1) if start is None else start), "locate"
    ),
    "log": _log,
    "lpad": lambda value, length, pad=" ": F.lpad(value, length, pad),
    "rpad": lambda value, length, pad=" ": F.rpad(value, length, pad),
    "ltrim": _trim("ltrim"),
    "rtrim": _trim("rtrim"),
    "map": lambda *items: F.create_map(*items),
    "mod": lambda a, b: labelled(operator.mod(a, b), "mod"),
    "substring": lambda value, start, length=2**31 - 1: F.substring(value, start, length),
}
_NOT_IN_SQL = {"col", "column", "lit", "expr", "when", "broadcast", "create_map", "count_distinct", "sum_distinct"}


def call_function(name: str, args: Sequence[Any], *, distinct: bool = False, **options: Any) -> Column:
    """`name(args)`, where each argument is a column or a Python lambda over columns."""
    name = name.lower()
    if name == "regexp_extract" and len(args) == 2:
        args = [*args, F.lit(1)]
    function = getattr(F, f"{name}_distinct") if distinct else _SQL_FORMS.get(name)
    if function is None:
        if _RENAMED.get(name, name) not in F.__all__ or name in _NOT_IN_SQL:
            raise lacking("", name, F.__all__)
        function = getattr(F, _RENAMED.get(name, name))
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*args, **options)
    except TypeError:
        message = f"The SQL function `{name}` cannot take these {len(args)} arguments. See the signature of F.{name}."
        raise EtlanticError(Code.BAD_ARGUMENT, message) from None
    for parameter, arg in bound.arguments.items():
        if isinstance(arg, Column) and _takes_plain_value(signature.parameters[parameter]):
            bound.arguments[parameter] = _plain(arg)
    result = function(*bound.args, **bound.kwargs)
    return labelled(result, _LABELS[name]) if name in _LABELS else result


def _takes_plain_value(parameter: inspect.Parameter) -> bool:
    annotation = parameter.annotation
    return isinstance(annotation, str) and "Column" not in annotation and annotation not in ("object", "Any")


def _plain(column: Column) -> Any:
    return column._syntax.literal.value if isinstance(column._syntax, s.Constant) else column
