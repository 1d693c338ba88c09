"""What facade functions use to record a call."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from etlantic.analysis import syntax as s
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import Expr

if TYPE_CHECKING:
    from etlantic.facade.column import Column

ColumnOrName: TypeAlias = "Column | str"


class Symbol:
    """The base of `Column`, so that this module need not import it."""

    __slots__ = ("_syntax",)
    _syntax: s.Syntax
    _column_class: type[Column]


def wrap(syntax: s.Syntax) -> Column:
    return Symbol._column_class(syntax)


def as_value(arg: object) -> s.Syntax:
    """A column, or else a literal. A string is text."""
    return arg._syntax if isinstance(arg, Symbol) else s.Constant(literal(arg))


def as_column(arg: object) -> s.Syntax:
    """A column, or a string that names one."""
    if isinstance(arg, Symbol):
        return arg._syntax
    if isinstance(arg, str):
        return s.Name(arg)
    raise EtlanticError(
        Code.BAD_ARGUMENT, f"Expected a column or its name, not a {type(arg).__name__}. Wrap a constant in F.lit(...)."
    )


def text(arg: object) -> Column:
    """For the arguments where PySpark reads a string as text and not as a column's name."""
    return wrap(as_value(arg))


def apply(label: str | Callable[..., str], build: str | Callable[..., Expr], *args: object) -> Column:
    """Records a call. A string argument names a column, and any other plain value is a literal.

    `build` is a catalogue id, or `build(scope, *typed arguments)`. `label` gives the default name; see `syntax.Apply`.
    """
    return wrap(s.Apply(label, build, tuple(s.Name(arg) if isinstance(arg, str) else as_value(arg) for arg in args)))


def flatten(args: Iterable[Any]) -> list[Any]:
    """PySpark takes `f(a, b)` and `f([a, b])` alike."""
    return [item for arg in args for item in (arg if isinstance(arg, list | tuple | set | frozenset) else (arg,))]


def symbolic_function(function: Callable[..., object]) -> Column:
    """Calls a Python lambda once, with symbols, and keeps only what it returns."""
    import inspect

    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise EtlanticError(Code.BAD_ARGUMENT, f"Expected a function, not a {type(function).__name__}.") from None
    symbols = tuple(s.Placeholder(parameter.name) for parameter in parameters if parameter.default is parameter.empty)
    return wrap(s.Function(as_value(function(*map(wrap, symbols))), symbols))
