"""Serves `import pyspark...` from this package, for test suites that should run with no edit."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import etlantic.pyspark as sql
from etlantic.errors import Code, EtlanticError
from etlantic.facade.lacking import lacking, module_lacks
from etlantic.facade.writer import DataFrameWriter
from etlantic.pyspark import assertions
from etlantic.pyspark.reader import DataFrameReader
from etlantic.pyspark.session import set_default_engine

# ETLantic has one exception class, and tells failures apart by their code.
_ERRORS = dict.fromkeys(
    (
        *("AnalysisException", "ArithmeticException", "ArrayIndexOutOfBoundsException", "DateTimeException"),
        *("IllegalArgumentException", "NumberFormatException", "ParseException", "PySparkException"),
        *("PySparkAttributeError", "PySparkTypeError", "PySparkValueError", "SparkRuntimeException"),
    ),
    EtlanticError,
) | {"PySparkAssertionError": AssertionError}


class LackingModuleError(EtlanticError, ModuleNotFoundError):  # type: ignore[misc]
    """A coded error that `try: import ... except ImportError` still understands."""


def _names(module: ModuleType, names: str = "") -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split() or module.__all__}


def _contents() -> dict[str, Mapping[str, Any] | ModuleType]:
    """Each module that is served, parents first, as a module of ours or as the names in it."""
    return {
        "pyspark": {"__version__": sql.SparkSession.version, **_names(sql, "Row SparkConf StorageLevel")},
        "pyspark.conf": _names(sql, "SparkConf"),
        "pyspark.storagelevel": _names(sql, "StorageLevel"),
        "pyspark.errors": _ERRORS,
        "pyspark.errors.exceptions": {},
        "pyspark.errors.exceptions.base": _ERRORS,
        "pyspark.errors.exceptions.captured": _ERRORS,
        "pyspark.testing": _names(assertions),
        "pyspark.testing.utils": _names(assertions),
        "pyspark.sql": _names(sql),
        "pyspark.sql.column": _names(sql, "Column"),
        "pyspark.sql.dataframe": _names(sql, "DataFrame"),
        "pyspark.sql.functions": sql.functions,
        "pyspark.sql.group": _names(sql, "GroupedData"),
        "pyspark.sql.readwriter": {"DataFrameReader": DataFrameReader, "DataFrameWriter": DataFrameWriter},
        "pyspark.sql.session": _names(sql, "SparkSession"),
        "pyspark.sql.types": sql.types,
        "pyspark.sql.utils": _ERRORS,
        "pyspark.sql.window": _names(sql, "Window WindowSpec"),
    }


def _module(name: str, names: Mapping[str, Any]) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(
        names,
        __path__=[],
        __spec__=ModuleSpec(name, None, is_package=True),
        __getattr__=lambda attribute: module_lacks(f"{name}.", attribute, names),
    )
    return module


class _RefuseTheRest:
    """Keeps the modules of an installed PySpark from mixing with ours."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name.startswith("pyspark."):
            parent, _, last = name.rpartition(".")
            error = LackingModuleError(Code.UNSUPPORTED_NAME, lacking(f"{parent}.", last).message)
            error.name = name
            raise error


def serve_pyspark(engine: str) -> Callable[[], None]:
    """From now on `pyspark` is this package, and its sessions run on `engine`. Returns the function that undoes it."""
    if "pyspark" in sys.modules:
        raise EtlanticError(
            Code.BAD_ARGUMENT, "pyspark has been imported already, perhaps by a plugin. Turn that off with -p no:NAME."
        )
    set_default_engine(engine)
    if "pyspark" in sys.modules:
        set_default_engine(None)
        raise EtlanticError(Code.BAD_ARGUMENT, f"The {engine} engine needs the real pyspark. Leave the flag out.")
    contents, finder = _contents(), _RefuseTheRest()
    for name, content in contents.items():
        sys.modules[name] = content if isinstance(content, ModuleType) else _module(name, content)
        parent, _, last = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], last, sys.modules[name])
    sys.meta_path.insert(0, finder)

    def undo() -> None:
        sys.meta_path.remove(finder)
        for name in contents:
            sys.modules.pop(name, None)
        set_default_engine(None)

    return undo
