"""A column expression. It is bound and typed by the frame method that it is passed to."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from etlantic.analysis import syntax as s
from etlantic.analysis.naming import FIELD_LABEL, ITEM_LABEL, default_name, name_parts
from etlantic.errors import Code, EtlanticAttributeError, EtlanticError
from etlantic.facade import access, operators
from etlantic.facade.building import Symbol, apply, as_value, flatten, text
from etlantic.types.parsing import parse_type

if TYPE_CHECKING:
    from etlantic.facade.window import WindowSpec


def _functions() -> ModuleType:
    # The functions are written in terms of this class.
    from etlantic import functions

    return functions


def _with_field_label(path: str, struct: str, value: str) -> str:
    parts = name_parts(str(path))
    for depth in reversed(range(len(parts))):
        value = f"update_fields({'.'.join([struct, *parts[:depth]])}, WithField({value}))"
    return value


class Column(Symbol):
    """An expression over the columns of a frame. Combine conditions with `&`, `|` and `~`."""

    __slots__ = ()
    # Makes `numpy_value + column` come to `__radd__`.
    __array_ufunc__ = None

    def __init__(self, syntax: s.Syntax) -> None:
        self._syntax = syntax

    def _operator(self, symbol: str, other: object, *, reflected: bool = False) -> Column:
        label, build = operators.BINARY[symbol]
        pair = (self._syntax, as_value(other))
        if shifted := operators.calendar_shift(symbol, *pair):
            return Column(shifted)
        return Column(s.Apply(label, build, pair[::-1] if reflected else pair))

    def _function(self, name: str, *args: object) -> Column:
        column: Column = getattr(_functions(), name)(self, *map(text, args))
        return column

    def __eq__(self, other: object) -> Column:  # type: ignore[override]
        return self._operator("==", other)

    def __ne__(self, other: object) -> Column:  # type: ignore[override]
        return self._operator("!=", other)

    def __lt__(self, other: object) -> Column:
        return self._operator("<", other)

    def __le__(self, other: object) -> Column:
        return self._operator("<=", other)

    def __gt__(self, other: object) -> Column:
        return self._operator(">", other)

    def __ge__(self, other: object) -> Column:
        return self._operator(">=", other)

    def __and__(self, other: object) -> Column:
        return self._operator("&", other)

    def __rand__(self, other: object) -> Column:
        return self._operator("&", other)

    def __or__(self, other: object) -> Column:
        return self._operator("|", other)

    def __ror__(self, other: object) -> Column:
        return self._operator("|", other)

    def __invert__(self) -> Column:
        return apply("(NOT {0})", "dtcs:not", self)

    def __add__(self, other: object) -> Column:
        return self._operator("+", other)

    def __radd__(self, other: object) -> Column:
        return self._operator("+", other)

    def __sub__(self, other: object) -> Column:
        return self._operator("-", other)

    def __rsub__(self, other: object) -> Column:
        return self._operator("-", other, reflected=True)

    def __mul__(self, other: object) -> Column:
        return self._operator("*", other)

    def __rmul__(self, other: object) -> Column:
        return self._operator("*", other)

    def __truediv__(self, other: object) -> Column:
        return self._operator("/", other)

    def __rtruediv__(self, other: object) -> Column:
        return self._operator("/", other, reflected=True)

    def __mod__(self, other: object) -> Column:
        return self._operator("%", other)

    def __rmod__(self, other: object) -> Column:
        return self._operator("%", other, reflected=True)

    def __pow__(self, other: object) -> Column:
        return self._function("pow", other)

    def __rpow__(self, other: object) -> Column:
        return text(other)._function("pow", self)

    def __neg__(self) -> Column:
        return self._function("negative")

    def __bool__(self) -> NoReturn:
        raise EtlanticError(
            Code.COLUMN_TRUTH,
            "A column has no truth value while the plan is being written. Use & | ~ (with parentheses around each "
            "comparison) instead of and, or, not; F.when instead of if; and .isin or .contains instead of in.",
        )

    def __contains__(self, item: object) -> NoReturn:
        self.__bool__()

    def __iter__(self) -> Iterator[NoReturn]:
        raise EtlanticError(
            Code.COLUMN_TRUTH, "A column cannot be iterated. Use F.transform or F.explode for its items."
        )

    def __int__(self) -> NoReturn:
        raise EtlanticError(
            Code.COLUMN_TRUTH,
            "A column or parameter has no value while the plan is being written. Use .cast(...) to change its type, "
            "and F.concat to put it into text.",
        )

    __float__ = __int__

    def __round__(self, digits: object = None) -> NoReturn:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "Python's `round` does not take a column. Use F.round.")

    def __abs__(self) -> NoReturn:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "Python's `abs` does not take a column. Use F.abs.")

    def __floordiv__(self, other: object) -> NoReturn:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "A column has no `//`. Use F.floor(a / b), or F.expr('a div b').")

    __rfloordiv__ = __floordiv__

    def __format__(self, spec: str) -> str:
        # f"{parameter}%" would quietly put the parameter's name into the plan, not its value.
        return self.__int__() if spec or isinstance(self._syntax, s.Resolved) else repr(self)

    def __hash__(self) -> int:
        return id(self._syntax)

    def __repr__(self) -> str:
        return f"Column<{default_name(self._syntax, nested=True)[:500]!r}>"

    def __getitem__(self, key: Any) -> Column:
        if not isinstance(key, slice):
            return self.getItem(key)
        if key.step is not None:
            raise EtlanticError(Code.BAD_ARGUMENT, "A column slice takes no step. Use .substr(start, length).")
        return self.substr(key.start, key.stop)

    def __getattr__(self, name: str) -> Column:
        if name.startswith("_"):
            raise EtlanticAttributeError(
                Code.UNSUPPORTED_NAME, f"A column has no {name!r}. For a field, use [{name!r}]."
            )
        return self.getField(name)

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        name = default_name(self._syntax).rpartition(".")[2]
        raise EtlanticError(
            Code.UNSUPPORTED_NAME,
            f"Column has no method {name!r}. Look for it among the functions, as F.{name}(column).",
        )

    def alias(self, *alias: str, **kwargs: Any) -> Column:
        """Names the column. A generator such as `posexplode` takes one name per column that it makes."""
        if kwargs or not alias or not all(isinstance(name, str) for name in alias):
            raise EtlanticError(Code.BAD_ARGUMENT, "`alias` takes one or more strings, and no metadata.")
        return Column(s.Alias(self._syntax, alias))

    name = alias

    def cast(self, dataType: object) -> Column:
        """Converts to another type. A value that cannot be converted fails the run."""
        return operators.conversion(self, parse_type(dataType), tolerant=False)

    astype = cast

    def try_cast(self, dataType: object) -> Column:
        """Converts to another type. A value that cannot be converted becomes null."""
        return operators.conversion(self, parse_type(dataType), tolerant=True)

    def eqNullSafe(self, other: object) -> Column:
        """Equality under which two nulls are equal, and which is never null."""
        return self._operator("<=>", other)

    def between(self, lowerBound: object, upperBound: object) -> Column:
        """Whether the value lies within the bounds, both included."""
        return apply("(({0} >= {1}) AND ({0} <= {2}))", operators.between, self, text(lowerBound), text(upperBound))

    def isin(self, *cols: object) -> Column:
        """Whether the value equals one of these; null if none does and one of them is null.

        A lone list column or list parameter stands for its items.
        """
        label = lambda value, *items: f"({value} IN ({', '.join(items)}))"  # noqa: E731
        return apply(label, operators.is_in, self, *map(text, operators.in_stable_order(flatten(cols), cols)))

    def isNull(self) -> Column:
        return apply("({0} IS NULL)", "dtcs:is_null", self)

    def isNotNull(self) -> Column:
        return apply("({0} IS NOT NULL)", operators.is_not_null, self)

    def isNaN(self) -> Column:
        return self._function("isnan")

    def contains(self, other: object) -> Column:
        return self._function("contains", other)

    def startswith(self, other: object) -> Column:
        return self._function("startswith", other)

    def endswith(self, other: object) -> Column:
        return self._function("endswith", other)

    def like(self, other: Column | str) -> Column:
        return self._function("like", other)

    def ilike(self, other: Column | str) -> Column:
        return self._function("ilike", other)

    def rlike(self, other: Column | str) -> Column:
        return self._function("rlike", other)

    def substr(self, startPos: Column | int, length: Column | int) -> Column:
        """The same as `F.substring`."""
        return self._function("substr", startPos, length)

    def getItem(self, key: object) -> Column:
        """An item of a list by its position from 0, of a map by its key, or of a struct by its name."""
        return apply(ITEM_LABEL, access.item, self, text(key))

    def getField(self, name: str) -> Column:
        return apply(FIELD_LABEL, access.item, self, text(name))

    def withField(self, fieldName: str, col: Column) -> Column:
        """The struct with one field replaced or added. A dotted name reaches into inner structs."""
        return apply(partial(_with_field_label, fieldName), partial(access.with_field, fieldName), self, text(col))

    def dropFields(self, *fieldNames: str) -> Column:
        """The struct without these fields. A dotted name reaches into inner structs."""
        return apply(
            f"update_fields({{0}}{', dropfield()' * len(fieldNames)})", partial(access.drop_fields, fieldNames), self
        )

    def when(self, condition: Column, value: object) -> Column:
        """Adds a branch to the chain that `F.when` began."""
        return operators.branches(*operators.open_branches(self, "when"), condition, value)

    def otherwise(self, value: object) -> Column:
        """Ends a chain of `when` with the value for all other rows."""
        return operators.branches(*operators.open_branches(self, "otherwise"), value)

    def over(self, window: WindowSpec) -> Column:
        """Evaluates an aggregate or window function over each row's window."""
        from etlantic.facade.window import WindowSpec

        if not isinstance(window, WindowSpec):
            raise EtlanticError(Code.BAD_ARGUMENT, "`over` takes a window, such as Window.partitionBy('key').")
        return Column(s.Over(self._syntax, window._partition, window._order, window._frame))

    def asc(self) -> Column:
        return self.asc_nulls_first()

    def desc(self) -> Column:
        return self.desc_nulls_last()

    def asc_nulls_first(self) -> Column:
        return Column(s.Ordering(self._syntax, descending=False, nulls_first=True))

    def asc_nulls_last(self) -> Column:
        return Column(s.Ordering(self._syntax, descending=False, nulls_first=False))

    def desc_nulls_first(self) -> Column:
        return Column(s.Ordering(self._syntax, descending=True, nulls_first=True))

    def desc_nulls_last(self) -> Column:
        return Column(s.Ordering(self._syntax, descending=True, nulls_first=False))


Symbol._column_class = Column
