"""Failures under the conditions that Delta has for them."""

from __future__ import annotations

from etlantic.errors import Code, EtlanticError
from etlantic.spark_errors.classes import AnalysisException
from etlantic.spark_errors.conversion import spark_error


def refused(condition: str, message: str, code: Code = Code.BAD_ARGUMENT) -> EtlanticError:
    return spark_error(AnalysisException, code, message, condition)


def not_a_table(name: str) -> EtlanticError:
    return refused("DELTA_MISSING_DELTA_TABLE", f"`{name}` is not a Delta table. Check the name.", Code.BAD_INPUT)


def unsupported(what: str, advice: str = "Leave it out.") -> EtlanticError:
    return EtlanticError(Code.UNSUPPORTED_NAME, f"For a Delta table, {what} is not supported. {advice}")
