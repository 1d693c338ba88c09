"""Assertions, the remaining null helpers, and facts about the session."""

from __future__ import annotations

from collections.abc import Callable

from etlantic.analysis.partitions import partition_count
from etlantic.analysis.provenance import with_provenance
from etlantic.analysis.scope import Scope
from etlantic.analysis.session_facts import SessionFacts
from etlantic.analysis.syntax import Syntax
from etlantic.builders.calls import Operand, apply, as_value, by_name
from etlantic.catalog.constants import folded
from etlantic.catalog.registry import call, literal
from etlantic.catalog.terms import null
from etlantic.errors import Code, EtlanticError, within
from etlantic.ir.expressions import Expr, Literal
from etlantic.ir.provenance import URI
from etlantic.types import model as t


def _raised(scope: Scope, message: Expr) -> Expr:
    # A message that is computed may hold a cell's value, so only a constant one is shown.
    message = folded(message)
    shown = str(message.value)[:500] if isinstance(message, Literal) else "a computed message"
    with within(f"raise_error({shown})"):
        return call("etlantic:raise_error", shown)


def assert_true(col: Operand, errMsg: Operand | None = None) -> Syntax:
    def build(scope: Scope, condition: Expr, message: Expr) -> Expr:
        return scope.call("dtcs:case_when", condition, null(t.Null), _raised(scope, message))

    label = "assert_true({0}, '{0}' is not true!)" if errMsg is None else "assert_true"
    return apply(label, build, col, as_value("The condition is not true" if errMsg is None else errMsg))


def decode_cases(subject: Syntax, *others: Syntax) -> Syntax:
    """SQL's `decode(subject, search, result, ..., [default])`, in which a null finds a null."""

    def build(scope: Scope, value: Expr, *parts: Expr) -> Expr:
        branches = list(parts)
        for at in range(0, len(parts) - 1, 2):
            branches[at] = scope.call("dtcs:null_safe_eq", value, parts[at])
        return scope.call("dtcs:case_when", *branches, *([] if len(parts) % 2 else [null(t.String)]))

    return apply("decode", build, subject, *others)


def _fact(name: str, read: Callable[[Scope, SessionFacts], object]) -> Syntax:
    def build(scope: Scope) -> Expr:
        if scope.dialect.session is None:
            raise EtlanticError(
                Code.UNSUPPORTED_NAME, f"`{name}` needs a SparkSession's frame. Pass the value as a parameter."
            )
        return literal(read(scope, scope.dialect.session))

    return apply(name, build)


def _user(scope: Scope, session: SessionFacts) -> str:
    import getpass
    import os

    return os.environ.get("SPARK_USER") or getpass.getuser()


def _partition(scope: Scope, session: SessionFacts) -> int:
    if partition_count(scope.relation, session) > 1:
        raise EtlanticError(
            Code.UNSUPPORTED_NAME,
            "This frame asked for several partitions, and each engine plans its own. Leave `spark_partition_id` out.",
        )
    return 0


def _file_name(scope: Scope) -> Expr:
    if scope.dialect.session is None:
        if URI not in scope.relation.schema.names:
            scope.relation = with_provenance(scope.relation, [URI])
        return scope.relation.schema[URI].ref
    return field.ref if (field := scope.file_column(-2)) else literal("")


BUILDERS = by_name(
    assert_true=assert_true,
    raise_error=lambda errMsg: apply(
        "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))", _raised, as_value(errMsg)
    ),
    nullifzero=lambda col: apply("nullifzero", lambda scope, value: scope.call("dtcs:null_if", value, 0), col),
    zeroifnull=lambda col: apply("zeroifnull", lambda scope, value: scope.call("dtcs:coalesce", value, 0), col),
    current_catalog=lambda: _fact("current_catalog", lambda scope, session: session.catalog),
    current_database=lambda: _fact("current_schema", lambda scope, session: session.database()),
    current_path=lambda: _fact(
        "current_path", lambda scope, session: f"system.builtin,system.session,{session.catalog}.{session.database()}"
    ),
    current_schema=lambda: _fact("current_schema", lambda scope, session: session.database()),
    current_user=lambda: _fact("current_user", _user),
    session_user=lambda: _fact("session_user", _user),
    user=lambda: _fact("user", _user),
    version=lambda: _fact("version", lambda scope, session: f"{session.version} etlantic"),
    input_file_name=lambda: apply("input_file_name", _file_name),
    spark_partition_id=lambda: _fact("SPARK_PARTITION_ID", _partition),
)
