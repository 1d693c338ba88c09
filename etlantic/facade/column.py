"""A column expression. It is bound and typed by the frame method that it is passed to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NoReturn, Self

import attrs

from etlantic.analysis import syntax as s
from etlantic.analysis.naming import default_name
from etlantic.builders import access, operators
from etlantic.builders.calls import COLLECTIONS, as_column, as_value, flattened, refuse_real_column
from etlantic.errors import Code, EtlanticAttributeError, EtlanticError, EtlanticTypeError
from etlantic.facade.handles import JavaColumn
from etlantic.facade.origins import checked
from etlantic.facade.queries import Query
from etlantic.ir.relations import WindowFrame
from etlantic.types.parsing import parse_cast_type


@attrs.frozen(repr=False)
class WindowClauses:
    """What `Column.over` reads of a `WindowSpec`."""

    _partition: tuple[s.Syntax, ...] = ()
    _order: tuple[s.Syntax, ...] = ()
    _frame: WindowFrame | None = None


class Column:
    """An expression over the columns of a frame. Combine conditions with `&`, `|` and `~`."""

    # Makes `numpy_value + column` come to `__radd__`.
    __array_ufunc__ = None

    def __init__(self, syntax: s.Syntax | JavaColumn, written: int = 0) -> None:
        """A subclass starts as a copy of a column, as in PySpark: `super().__init__(column._jc)`."""
        self._syntax = syntax.syntax if isinstance(syntax, JavaColumn) else syntax
        s.sign(self._syntax, written)

    @property
    def _jc(self) -> JavaColumn:
        return JavaColumn(self._syntax)

    @_jc.setter
    def _jc(self, handle: JavaColumn) -> None:
        self._syntax = handle.syntax

    def _method(self, build: Callable[..., s.Syntax], *args: object) -> Column:
        """`build(self, *args)`, which means what its operands were written with."""
        written, operands = self._syntax.written or 0, []
        for arg in args:
            if isinstance(arg, Column):
                arg = arg._syntax
                written |= arg.written or 0
            operands.append(arg)
        return Column(build(self._syntax, *operands), written)

    def _operator(self, symbol: str, other: object, *, reflected: bool = False) -> Column:
        written = self._syntax.written or 0
        if isinstance(other, Column):
            other = other._syntax
            written |= other.written or 0
        return Column(operators.binary(symbol, self._syntax, other, reflected=reflected), written)

    def _function(self, name: str, *args: object) -> Column:
        # `import etlantic` alone does not load the functions.
        from etlantic.builders.table import BUILDERS

        return self._method(lambda *operands: BUILDERS[name](*map(as_value, operands)), *args)

    def _converted(self, dataType: object, *, tolerant: bool) -> Column:
        target = parse_cast_type(dataType)
        declared = dataType if target.is_nested else None
        return self._method(partial(operators.conversion, tolerant=tolerant, declared=declared), target)

    def _ordered(self, *, descending: bool, nulls_first: bool) -> Column:
        return self._method(s.Ordering, descending, nulls_first)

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
        return self._method(operators.invert)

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
        return Column(as_value(unwrapped(other)), self._syntax.written or 0) ** self

    def __neg__(self) -> Column:
        return self._function("negative")

    @checked
    def __bool__(self) -> NoReturn:
        raise EtlanticError(
            Code.COLUMN_TRUTH,
            "A column has no truth value while the plan is being written. Use & | ~ (with parentheses around each "
            "comparison) instead of and, or, not; F.when instead of if; and .isin or .contains instead of in.",
        )

    def __contains__(self, item: object) -> NoReturn:
        self.__bool__()

    @checked
    def __iter__(self) -> Iterator[NoReturn]:
        raise EtlanticError(
            Code.COLUMN_TRUTH, "A column cannot be iterated. Use F.transform or F.explode for its items."
        )

    @checked
    def __int__(self) -> NoReturn:
        raise EtlanticError(
            Code.COLUMN_TRUTH,
            "A column or parameter has no value while the plan is being written. Use .cast(...) to change its type, "
            "and F.concat to put it into text.",
        )

    __float__ = __int__

    @checked
    def __round__(self, digits: object = None) -> NoReturn:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "Python's `round` does not take a column. Use F.round.")

    @checked
    def __abs__(self) -> NoReturn:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "Python's `abs` does not take a column. Use F.abs.")

    @checked
    def __floordiv__(self, other: object) -> NoReturn:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "A column has no `//`. Use F.floor(a / b), or F.expr('a div b').")

    __rfloordiv__ = __floordiv__

    def __xor__(self, other: object) -> NoReturn:
        raise EtlanticTypeError(
            Code.UNSUPPORTED_NAME, "A column has no `^`. Use `a.bitwiseXOR(b)`, `a != b` for conditions, or `a ** b`."
        )

    __rxor__ = __xor__

    def __lshift__(self, other: object) -> NoReturn:
        raise EtlanticTypeError(Code.UNSUPPORTED_NAME, "A column has no `<<` or `>>`. Use F.shiftleft or F.shiftright.")

    __rlshift__ = __rshift__ = __rrshift__ = __lshift__

    def __pos__(self) -> NoReturn:
        raise EtlanticTypeError(Code.UNSUPPORTED_NAME, "A column has no unary `+`. Leave it out.")

    def __len__(self) -> NoReturn:
        raise EtlanticTypeError(Code.UNSUPPORTED_NAME, "Python's `len` does not take a column. Use F.length or F.size.")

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
        return _Attribute(self.getField(name)._syntax)

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    @checked
    def alias(self, *alias: str, **kwargs: Any) -> Column:
        """Names the column. A generator such as `posexplode` takes one name per column that it makes."""
        metadata = kwargs.pop("metadata", None)
        if kwargs or not alias or not all(isinstance(name, str) for name in alias):
            raise EtlanticError(Code.BAD_ARGUMENT, "`alias` takes one or more strings, and perhaps `metadata`.")
        if metadata is not None and len(alias) > 1:
            raise EtlanticError(Code.BAD_ARGUMENT, "Metadata is for a single column. Give it one name.")
        return self._method(s.Alias, alias, None if metadata is None else _as_json(metadata))

    name = alias

    @checked
    def cast(self, dataType: object) -> Column:
        """Converts to another type. A value that cannot be converted fails the run."""
        return self._converted(dataType, tolerant=False)

    astype = cast

    @checked
    def try_cast(self, dataType: object) -> Column:
        """Converts to another type. A value that cannot be converted becomes null."""
        return self._converted(dataType, tolerant=True)

    @checked
    def bitwiseAND(self, other: object) -> Column:
        """The bits that are set in both integers."""
        return self._operator("bit&", other)

    @checked
    def bitwiseOR(self, other: object) -> Column:
        """The bits that are set in either of two integers."""
        return self._operator("bit|", other)

    @checked
    def bitwiseXOR(self, other: object) -> Column:
        """The bits that are set in just one of two integers."""
        return self._operator("bit^", other)

    @checked
    def eqNullSafe(self, other: object) -> Column:
        """Equality under which two nulls are equal, and which is never null."""
        return self._operator("<=>", other)

    @checked
    def between(self, lowerBound: object, upperBound: object) -> Column:
        """Whether the value lies within the bounds, both included."""
        return self._method(operators.between, lowerBound, upperBound)

    @checked
    def isin(self, *cols: object) -> Column:
        """Whether the value equals one of these; null if none does and one of them is null.

        A lone list column or list parameter stands for its items, and a lone frame for its rows. Beside a number or a
        date, at most 300 of the texts may be in an unusual spelling.
        """
        if len(cols) == 1 and isinstance(cols[0], Query):
            return self._method(lambda value, rows: s.Subquery("in", rows._as_subquery, (value,)), cols[0])
        items = flattened(cols)
        if any(isinstance(arg, set | frozenset) for arg in cols):
            # A set's order differs between processes, and would change the plan's fingerprint.
            items.sort(key=repr)
        if any(issubclass(kind, Column) for kind in set(map(type, items))):
            return self._method(operators.is_in, *items)
        return self._method(operators.is_in_list, items)

    @checked
    def outer(self) -> Column:
        """Lets a subquery name a column of the query around it. As in SQL, its own column of that name comes first."""
        return self._method(s.Outer)

    @checked
    def isNull(self) -> Column:
        """Whether the value is null. NaN is not."""
        return self._method(operators.is_null)

    @checked
    def isNotNull(self) -> Column:
        """Whether the value is not null."""
        return self._method(operators.is_not_null)

    @checked
    def isNaN(self) -> Column:
        """Whether the value is NaN. Null is not."""
        return self._function("isnan")

    @checked
    def contains(self, other: object) -> Column:
        """Whether `other` occurs in the text."""
        return self._function("contains", other)

    @checked
    def startswith(self, other: object) -> Column:
        """Whether the text begins with `other`."""
        return self._function("startswith", other)

    @checked
    def endswith(self, other: object) -> Column:
        """Whether the text ends with `other`."""
        return self._function("endswith", other)

    @checked
    def like(self, other: Column | str) -> Column:
        """Whether the whole text fits the pattern, in which `%` is any text and `_` any one character."""
        return self._function("like", other)

    @checked
    def ilike(self, other: Column | str) -> Column:
        """As `like`, with both sides in small letters."""
        return self._function("ilike", other)

    @checked
    def rlike(self, other: Column | str) -> Column:
        """Whether the regular expression is found anywhere in the text."""
        return self._function("rlike", other)

    @checked
    def substr(self, startPos: Column | int, length: Column | int) -> Column:
        """The same as `F.substring`. Offsets start at 0, or at 1 with Spark's meaning."""
        return self._function("substr", startPos, length)

    @checked
    def getItem(self, key: object) -> Column:
        """An item of a list by its position from 0, of a map by its key, or of a struct by its name."""
        return self._method(access.item, key)

    @checked
    def getField(self, name: str) -> Column:
        """A struct's field."""
        return self._method(access.field, name)

    @checked
    def withField(self, fieldName: str, col: Column) -> Column:
        """The struct with one field replaced or added. A dotted name reaches into inner structs."""
        return self._method(access.with_field, fieldName, col)

    @checked
    def dropFields(self, *fieldNames: str) -> Column:
        """The struct without these fields. A dotted name reaches into inner structs."""
        return self._method(access.drop_fields, *fieldNames)

    @checked
    def when(self, condition: Column, value: object) -> Column:
        """Adds a branch to the chain that `F.when` began."""
        return self._method(operators.more_branches, condition, value)

    @checked
    def otherwise(self, value: object) -> Column:
        """Ends a chain of `when` with the value for all other rows."""
        return self._method(operators.more_branches, value)

    @checked
    def transform(self, f: Callable[[Column], Column]) -> Column:
        """`f(self)`, for chaining."""
        return f(self)

    @checked
    def over(self, window: WindowClauses) -> Column:
        """Evaluates an aggregate or window function over each row's window."""
        if not isinstance(window, WindowClauses):
            raise EtlanticError(Code.BAD_ARGUMENT, "`over` takes a window, such as Window.partitionBy('key').")
        return self._method(s.Over, window._partition, window._order, window._frame)

    @checked
    def asc(self) -> Column:
        """Ascending order, nulls first."""
        return self._ordered(descending=False, nulls_first=True)

    @checked
    def desc(self) -> Column:
        """Descending order, nulls last."""
        return self._ordered(descending=True, nulls_first=False)

    @checked
    def asc_nulls_first(self) -> Column:
        """Ascending order, nulls first."""
        return self._ordered(descending=False, nulls_first=True)

    @checked
    def asc_nulls_last(self) -> Column:
        """Ascending order, nulls last."""
        return self._ordered(descending=False, nulls_first=False)

    @checked
    def desc_nulls_first(self) -> Column:
        """Descending order, nulls first."""
        return self._ordered(descending=True, nulls_first=True)

    @checked
    def desc_nulls_last(self) -> Column:
        """Descending order, nulls last."""
        return self._ordered(descending=True, nulls_first=False)


class _Attribute(Column):
    """`column.name`, which may be a slip for a method. No other column is callable, as code asks that of arguments."""

    @checked
    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        name = default_name(self._syntax).rpartition(".")[2]
        raise EtlanticError(
            Code.UNSUPPORTED_NAME,
            f"Column has no method {name!r}. Look for it among the functions, as F.{name}(column).",
        )


ColumnOrName = Column | str


def _as_json(metadata: object) -> dict[str, Any]:
    """A copy of it as Spark would give it back, which keeps it as JSON."""
    import json

    if not isinstance(metadata, dict):
        raise EtlanticError(Code.BAD_ARGUMENT, f"Metadata is a dict, not a {type(metadata).__name__}.")
    try:
        return dict(json.loads(json.dumps(metadata)))
    except (TypeError, ValueError):
        raise EtlanticTypeError(Code.BAD_ARGUMENT, "Metadata holds only what JSON can. Convert its values.") from None


def unwrapped(arg: Any) -> Any:
    """An argument as a builder takes it: a column, alone or in a list, becomes its syntax."""
    if isinstance(arg, Column):
        return arg._syntax
    if isinstance(arg, COLLECTIONS) and any(isinstance(item, Column) for item in arg):
        return [unwrapped(item) for item in arg]
    refuse_real_column(arg)
    return arg


def as_columns(args: Iterable[object]) -> list[s.Syntax]:
    """Columns and their names, given one by one or in lists."""
    return [as_column(unwrapped(arg)) for arg in flattened(args)]
