"""`Row`, the value of a struct and of a frame's row."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from itertools import repeat
from typing import Any

from etlantic.errors import Code, EtlanticAttributeError, EtlanticError, suggest


class UnknownFieldError(EtlanticError, KeyError):
    """PySpark raises ValueError for `row["absent"]`, and a mapping raises KeyError."""


class Row(tuple[Any, ...]):
    """A tuple whose values also answer to names: `Row(id=1).id`. `Row("id", "name")` is a maker of such rows."""

    __fields__: list[str]

    def __new__(cls, *values: Any, **named: Any) -> Row:
        if values and named:
            message = "Give a Row its values either by position or by name, not both."
            raise _as_pysparks(EtlanticError(Code.BAD_ARGUMENT, message), "PySparkValueError", "CANNOT_SET_TOGETHER")
        row = tuple.__new__(cls, named.values() if named else values)
        if named:
            row.__fields__ = list(named)
        return row

    def __call__(self, *values: Any) -> Row:
        if len(values) > len(self):
            message = f"This Row has {len(self)} names but got {len(values)} values."
            raise _as_pysparks(EtlanticError(Code.BAD_ARGUMENT, message), "PySparkValueError", "TOO_MANY_VALUES")
        return named_row(list(self), values)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The values by name; with `recursive`, the rows inside them become dicts too."""
        if "__fields__" not in self.__dict__:
            message = "This Row has no names. Build it as Row(name=value)."
            raise _as_pysparks(EtlanticError(Code.BAD_ARGUMENT, message), "PySparkTypeError", "CANNOT_CONVERT_TYPE")
        return dict(zip(self.__fields__, map(_as_dicts, self) if recursive else self, strict=False))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return tuple.__getitem__(self, key)
        names = self.__dict__.get("__fields__", ())
        if key not in names:
            error = UnknownFieldError(Code.UNKNOWN_COLUMN, f"The row has no field {key!r}. {suggest(key, names)}")
            raise _as_pysparks(error, "PySparkValueError")
        return tuple.__getitem__(self, names.index(key))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            return self[name]
        except UnknownFieldError as error:
            absent = EtlanticAttributeError(Code.UNKNOWN_COLUMN, error.message)
        raise _as_pysparks(absent, "PySparkAttributeError", "ATTRIBUTE_NOT_SUPPORTED", {"attr_name": name})

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            error = EtlanticAttributeError(Code.BAD_ARGUMENT, "A Row cannot be changed. Change a copy from `asDict()`.")
            raise _as_pysparks(error, "PySparkRuntimeError", "READ_ONLY")
        # The rows of one result share their `__dict__`.
        _set_attributes(self, {name: value})

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if "__fields__" in self.__dict__ else tuple.__contains__(self, item)

    def __reduce__(self) -> tuple[Any, ...]:
        return (named_row, (self.__fields__, tuple(self))) if "__fields__" in self.__dict__ else (Row, tuple(self))

    def __repr__(self) -> str:
        if "__fields__" not in self.__dict__:
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self, strict=False))})"


_set_attributes = vars(Row)["__dict__"].__set__


def named_row(names: list[str], values: Iterable[Any]) -> Row:
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def named_rows(names: list[str], records: Iterable[Iterable[Any]]) -> list[Row]:
    rows: list[Row] = list(map(tuple.__new__, repeat(Row), records))
    deque(map(_set_attributes, rows, repeat({"__fields__": names})), maxlen=0)
    return rows


def _as_dicts(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, dict):
        return {key: _as_dicts(item) for key, item in value.items()}
    return list(map(_as_dicts, value)) if isinstance(value, list) else value


def _as_pysparks(error: EtlanticError, kind: str, *condition: Any) -> EtlanticError:
    # PySpark's classes are slow to import.
    from etlantic.spark_errors import classes
    from etlantic.spark_errors.conversion import recast

    converted: EtlanticError = recast(error, getattr(classes, kind), *condition)
    return converted
