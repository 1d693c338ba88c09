"""What builders use to record a call. Their arguments are syntax, or the plain values that the user passed."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import gives_null, literal
from etlantic.errors import Code, EtlanticError
from etlantic.ir.expressions import MANY_CANDIDATES, Call, Expr, Literals

COLLECTIONS = (list, tuple, set, frozenset)
Operand = s.Syntax | str
Builders = dict[str, Callable[..., s.Syntax]]
# Most constants are the same few small numbers.
_integer = lru_cache(maxsize=256)(literal)


def by_name(**builders: Callable[..., s.Syntax]) -> Builders:
    """One family's part of the table."""
    return builders


def apply(label: str | Callable[..., str], build: str | Callable[..., Expr], *args: object) -> s.Syntax:
    """Records a call. A string argument names a column, and any other plain value is a literal.

    `build` is a catalogue id, or `build(scope, *typed arguments)`. `label` gives the default name; see `syntax.Apply`.
    """
    return s.Apply(label, build, tuple([s.Name(arg) if isinstance(arg, str) else as_value(arg) for arg in args]))


def tolerant(build: str | Callable[..., Expr]) -> Callable[..., Expr]:
    """The `try_` form of a build that ends in a call: null where that call would fail."""

    def tried(scope: Scope, *args: Expr) -> Expr:
        node = scope.call(build, *args) if isinstance(build, str) else build(scope, *args)
        return gives_null(node) if isinstance(node, Call) else node

    return tried


def labelled(node: s.Syntax, label: str | Callable[..., str]) -> s.Syntax:
    """The same call under another default name."""
    return s.Apply(label, node.build, node.args) if isinstance(node, s.Apply) else node


def as_value(arg: object) -> s.Syntax:
    """A column, or else a literal. A string is text."""
    if isinstance(arg, s.Syntax):
        return arg
    refuse_real_column(arg)
    return s.Constant(_integer(arg) if type(arg) is int else literal(arg))


def as_literals(items: Sequence[Any]) -> Literals | None:
    """Many plain integers, texts or dates as one node, of the type that their literals have in common."""
    if len(items) <= MANY_CANDIDATES:
        return None
    classes = set(map(type, items))
    has_null = type(None) in classes
    present = [item for item in items if item is not None] if has_null else items
    classes.discard(type(None))
    try:
        if classes == {int}:
            kind = literal([min(present), max(present)]).type.children[0]
        elif classes == {str}:
            kind = literal("".join(present)).type
        elif classes == {dt.date}:
            kind = literal(present[0]).type
        else:
            return None
    except EtlanticError:
        return None
    return Literals(tuple(items), kind, has_null)


def as_column(arg: object) -> s.Syntax:
    """A column, or a string that names one."""
    if isinstance(arg, s.Syntax):
        return arg
    if isinstance(arg, str):
        return s.Name(arg)
    refuse_real_column(arg)
    raise EtlanticError(
        Code.BAD_ARGUMENT, f"Expected a column or its name, not a {kind_of(arg)}. Wrap a constant in F.lit(...)."
    )


def refuse_real_column(arg: object) -> None:
    kind = type(arg)
    # Under the stand-in, our own Column bears PySpark's name and module.
    if kind.__name__ == "Column" and kind.__module__.startswith("pyspark.") and not hasattr(kind, "_method"):
        raise EtlanticError(
            Code.BAD_ARGUMENT,
            "This Column was made by the real PySpark, and ETLantic cannot read it. Import the functions from "
            "etlantic.pyspark, or call etlantic.pyspark.activate() before importing the code that made it.",
        )


def as_function(arg: object) -> s.Function:
    if not isinstance(arg, s.Function):
        raise EtlanticError(Code.BAD_ARGUMENT, f"Expected a function, not a {kind_of(arg)}.")
    return arg


def plain(arg: object) -> Any:
    """An option's value, which SQL can only write as a literal."""
    return arg.literal.value if isinstance(arg, s.Constant) else arg


def kind_of(arg: object) -> str:
    """The name of the class that the user passed."""
    return "Column" if isinstance(arg, s.Syntax) else type(arg).__name__


def flattened(args: Iterable[Any]) -> list[Any]:
    """PySpark takes `f(a, b)` and `f([a, b])` alike."""
    return [item for arg in args for item in (arg if isinstance(arg, COLLECTIONS) else (arg,))]


def is_wrong_call(error: TypeError) -> bool:
    """Whether Python refused the arguments of a call made right where `error` was caught, and ran nothing."""
    return error.__traceback__ is not None and error.__traceback__.tb_next is None
