"""Diagnostic codes, the one exception class, and where in the user's code a failure belongs."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from enum import StrEnum
from types import FrameType
from typing import Any, NamedTuple


class Code(StrEnum):
    """Every expected failure, with the DTCS diagnostic that it maps to, its cause and its remedy."""

    dtcs_id: str
    cause: str
    remedy: str

    def __new__(cls, number: int, dtcs_id: str, cause: str, remedy: str) -> Code:
        member = str.__new__(cls, f"PMXFORM{number}")
        member._value_ = f"PMXFORM{number}"
        member.dtcs_id, member.cause, member.remedy = f"dtcs:{dtcs_id}", cause, remedy
        return member

    # 1xx: writing a transformation
    UNKNOWN_COLUMN = 101, "unresolved-reference", "No column has that name", "Use a name from `frame.columns`"
    AMBIGUOUS_COLUMN = 102, "ambiguous-reference", "A name fits several columns", "Alias each frame, or rename"
    WRONG_TYPE = 103, "expression-type-error", "An operation does not take that type", "Cast the operand"
    MISPLACED = (
        104,
        "invalid-expression",
        "An aggregate, window, generator or sort order stands where it has no meaning",
        "Compute it in a step of its own",
    )
    OUTPUT_CONTRACT = 105, "incompatible-contract", "An output breaks its contract", "Mend each listed mismatch"
    COLUMN_TRUTH = 106, "invalid-expression", "Python asked for a column's value", "Use `&`, `|`, `~` and `F.when`"
    NO_DATA = 107, "invalid-semantic-action", "An action was called inside a definition", "Call it on a run's output"
    BAD_ARGUMENT = 108, "invalid-function", "An argument has no meaning there", "Pass one that the message lists"
    BAD_CONTRACT = 109, "invalid-type", "A contract cannot be read", "Annotate every field with a supported type"
    BAD_DEFINITION = 110, "invalid-interface", "A transformation's ports are wrong", "Mend the signature or the return"
    BAD_LITERAL = 111, "executable-object-rejected", "A value cannot be a literal", "Pass plain data, or a parameter"
    UNSUPPORTED_NAME = 112, "unsupported-portable-feature", "ETLantic lacks that name", "Use the way round it suggests"
    DUPLICATE_COLUMN = 113, "duplicate-identifier", "Two columns have one name", "Rename or drop one"
    BAD_PATTERN = 114, "invalid-expression", "A pattern or format is malformed or not portable", "Rewrite that part"
    AMBIGUOUS_DIALECT = (
        115,
        "invalid-expression",
        "A call means different things in the two dialects, and nothing says which is meant",
        "Write it with `etlantic.pyspark.functions`, or give the frames one dialect",
    )

    # 2xx: saved plans
    INVALID_PLAN = 201, "invalid-plan", "A plan document is malformed", "Export the plan again"
    PLAN_VERSION = 202, "unsupported-version", "A plan has an unknown version", "Upgrade ETLantic"
    LIMIT_EXCEEDED = (
        203,
        "plan-budget-exceeded",
        "A plan or a file is past a size limit",
        "Split it, or raise the limit",
    )
    UNKNOWN_OPERATION = 204, "unknown-registry-entry", "A plan names an unknown operation", "Upgrade ETLantic"
    ALTERED_PLAN = (
        205,
        "invalid-plan",
        "A plan's stored fingerprint, requirements or lineage do not match its content",
        "Find out who changed it, and export it again",
    )
    REFUSED_PLAN = (
        206,
        "unsupported-portable-feature",
        "`etlantic check` was told to refuse extensions or nondeterminism, and found some",
        "Rewrite what it lists, or leave the option out",
    )

    # 3xx: engines
    UNKNOWN_ENGINE = 301, "unsupported-capability", "No engine has that name", "See `etlantic engines`"
    ENGINE_UNAVAILABLE = 302, "unsupported-capability", "An engine is not installed", "Install what the message names"
    UNSUPPORTED = 303, "unsupported-capability", "The engine cannot do this exactly", "Choose another engine or form"
    BROKEN_PLUGIN = 304, "invalid-capability", "A plugin is broken or incompatible", "Upgrade or remove the plugin"
    ENGINE_FAILED = 305, "runtime-error", "The engine itself failed", "Check its memory, disk and connection"

    # 4xx: what a run is given
    BAD_INPUT = 401, "invalid-runtime-input", "An input is absent or breaks its contract", "Mend the data or contract"
    BAD_PARAMETER = 402, "invalid-runtime-input", "A parameter is absent, unknown or mistyped", "Pass a fitting value"
    BAD_FILE = 403, "invalid-runtime-input", "A file cannot be found, read or written", "Check its path and format"
    BAD_TARGET = 404, "unresolved-reference", "The command line's target cannot be loaded", "Give `file.py:name`"

    # 5xx: a row fails while the plan runs
    OVERFLOW = 501, "runtime-error", "A value does not fit its type", "Cast to a wider type, or use a `try_` function"
    DIVIDE_BY_ZERO = 502, "runtime-error", "A divisor is zero", "Guard it with `F.when`, or use `F.try_divide`"
    BAD_CAST = 503, "invalid-conversion", "A value cannot be converted", "Clean it first, or use the `try_` form"
    NULL_VALUE = (
        504,
        "null-semantics-violation",
        "A value that must not be null is null",
        "Filter or fill the nulls, or declare the field optional",
    )
    BAD_INDEX = 505, "runtime-error", "An index is out of range", "Use `F.get` or `F.try_element_at`"
    BAD_MAP_KEY = 506, "runtime-error", "A map key is null or repeated", "Filter or deduplicate the keys first"
    BAD_VALUE = 507, "runtime-error", "A value is outside what the function takes", "Guard it with `F.when`"
    LOSSY_INPUT = (
        508,
        "invalid-runtime-input",
        "An input value cannot be converted without loss",
        "Round nanoseconds to microseconds, or cast 64-bit unsigned integers to a decimal, before the run",
    )
    BAD_STATE = (
        509,
        "null-semantics-violation",
        "A value is missing or invalid where its contract forbids that, or a filter's condition is invalid",
        "Allow the state in the contract, or deal with it first: `F.is_missing`, `F.is_invalid`, `F.on_error`",
    )
    BROKEN_RULE = (
        510,
        "invalid-runtime-input",
        "A value breaks a rule of its contract",
        "Mend the data or the rule, or allow `et.Invalid` in that field",
    )
    TOO_MANY_ROWS = (
        511,
        "runtime-error",
        "A scalar subquery has more than one row",
        "Aggregate its rows, or sort them and keep one",
    )
    RAISED = 512, "runtime-error", "A row reached `raise_error` or failed `assert_true`", "Mend the data or the check"
    PYTHON_FAILED = (
        513,
        "runtime-error",
        "A user's own Python raised an exception, or gave what it had not declared",
        "Mend the function that the traceback shows",
    )
    NAMED_ZONE = (
        520,
        "invalid-conversion",
        "Text in a column ends in the name of a time zone, which a cast to `timestamp` does not look up",
        "Split the name off, and pass it to `F.to_utc_timestamp`",
    )
    WIDE_FRAME = (
        521,
        "runtime-error",
        "A window frame has over 10,000 rows, and this aggregate reads all of them again for each row",
        "Narrow the frame, or use `groupBy` and a join",
    )
    CHECK_FAILED = 530, "runtime-error", "Rows fail a check or an audit", "Mend the data, or warn or route instead"

    # 6xx: tables
    BAD_TABLE = 601, "invalid-runtime-input", "A table cannot take an output", "Mend the table's options or the output"
    BAD_KEY = 602, "runtime-error", "A table's key is null or repeated", "Filter the rows, or pass `latest_by`"
    BAD_INCREMENT = 603, "invalid-runtime-input", "What is new in an input cannot be told", "Follow the message"
    STORE_BUSY = 604, "runtime-error", "Another run or program has the store", "Close it, or wait longer"
    STORE_FAILED = 605, "runtime-error", "The store itself failed", "Check its disk and connection, and run again"
    BAD_PUSH = 620, "invalid-runtime-input", "A push or an outbox cannot be used so", "Follow the message"

    # 61x: blueprints
    BAD_BLUEPRINT = 610, "invalid-interface", "A blueprint is declared or called wrongly", "Follow the message"
    BAD_CREDENTIAL = 611, "invalid-runtime-input", "A credential is absent or refused", "Set the variable, or renew it"
    HTTP_FAILED = 612, "runtime-error", "A request failed, after any retries", "Check the API, and run again"
    BAD_PAGE = (
        613,
        "invalid-runtime-input",
        "A page is not JSON, is cut short, has the wrong shape or is too large",
        "Check what the API answers, and what the fetch returns",
    )
    REPEATED_CURSOR = (
        614,
        "runtime-error",
        "An API's pages go round in a circle",
        "Check what the fetch gives as `next`",
    )
    JOB_TIMED_OUT = 615, "runtime-error", "An API's job was not done in time", "Run again, or raise `poll_timeout`"

    # 7xx: playbooks
    BAD_PLAYBOOK = 701, "invalid-plan", "A playbook is not written as the grammar asks", "Mend each listed line"
    UNKNOWN_IN_PLAYBOOK = (
        702,
        "unresolved-reference",
        "A playbook names a step, label, tool or value that is not there, or has a step that nothing leads to",
        "Use a name that the message offers, or add an arc",
    )
    BAD_TEMPLATE = 703, "invalid-expression", "A template is malformed, or fails on its values", "Mend the template"
    UNFIT_TASKS = (
        704,
        "incompatible-contract",
        "What one `transform` task writes does not fit the contract of a task that reads it",
        "Mend either contract",
    )
    BAD_OPTION = 705, "invalid-runtime-input", "A task's option has a value that its tool cannot take", "Mend the value"
    TASK_FAILED = 706, "runtime-error", "A task's tool failed", "Mend the cause, or add a rule that retries"
    STATE_FAILED = (
        720,
        "runtime-error",
        "The database of playbook runs cannot be used",
        "Check `--state` and its server",
    )
    BAD_RUN = 721, "invalid-runtime-input", "No such run is there, or it cannot do what is asked", "Check the id"
    ENDLESS = 722, "runtime-error", "A playbook went past one of its limits", "End the cycle, or raise `limits`"
    TIMED_OUT = 723, "runtime-error", "A signal or a sub-playbook did not come in time", "Raise `timeout`, or route it"
    BAD_RESULT = 724, "runtime-error", "A stored result is gone or changed", "Restore it, or begin a new run"
    BAD_SCHEDULE = 725, "invalid-runtime-input", "A schedule is malformed, or is not there", "Follow the message"


class Origin(NamedTuple):
    """Where an expression comes from: its path in the plan and, for authored code, the user's line."""

    path: str = ""
    file: str | None = None
    line: int | None = None
    # For a run-time check: the function that it guards and the type of its result, as in `dtcs:cast int`.
    operation: str = ""


_NOWHERE = Origin()
_origin: ContextVar[Origin] = ContextVar("origin", default=_NOWHERE)
_PACKAGE = os.path.dirname(__file__)
_OUR_FOLDERS = tuple(_PACKAGE + suffix + os.sep for suffix in ("", "_duckdb", "_polars", "_spark"))
_PLUMBING = [os.path.join(os.path.dirname(os.__file__), name) for name in ("contextlib", "functools", "importlib")]
_NOT_THE_USER = (*_OUR_FOLDERS, "<attrs", "<frozen", *_PLUMBING)


def is_ours(filename: str) -> bool:
    """Whether a stack frame in this file is ETLantic's, or the standard library's on its behalf."""
    return filename.startswith(_NOT_THE_USER)


def caller(path: str = "") -> Origin:
    """The innermost line on the stack that is not ours."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and is_ours(frame.f_code.co_filename):
        frame = frame.f_back
    # The installed `etlantic` script is not the user's code either.
    if frame is None or frame.f_code.co_filename.endswith(os.sep + "etlantic"):
        return Origin(path)
    return Origin(path, frame.f_code.co_filename, frame.f_lineno)


def current_origin() -> Origin:
    return _origin.get()


class located:
    """Attributes the errors raised and the checks built inside the block to `origin`; with None, to the caller."""

    def __init__(self, origin: Origin | None) -> None:
        self._origin = origin or _NOWHERE

    def __enter__(self) -> None:
        self._token = _origin.set(self._origin)

    def __exit__(self, *exception: object) -> None:
        _origin.reset(self._token)


def within(step: str) -> located:
    """Extends the current expression path by `step`."""
    path, file, line, _ = _origin.get()
    return located(Origin(f"{path}/{step}" if path else step, file, line))


class Advice(NamedTuple):
    """What to do next, for a check that frame methods and SQL text share."""

    on_frames: str
    in_sql: str

    @classmethod
    def cast(cls, target: object, what: str = "it") -> Advice:
        return cls(f"Cast {what}, as in .cast('{target}').", f"Cast {what}, as in CAST(... AS {target}).")


class EtlanticError(Exception):
    """An expected failure. It says what to do next, and holds no row or parameter values."""

    def __init__(
        self, code: Code, message: str | None = None, *, advice: Advice | None = None, origin: Origin | None = None
    ) -> None:
        if origin is None:
            origin = _origin.get()
            origin = caller() if origin is _NOWHERE else origin
        self.code: str = code.value
        self.dtcs_id = code.dtcs_id
        self.message = f"{message} {advice.on_frames}" if advice else message or f"{code.cause}. {code.remedy}."
        self.message_in_sql = f"{message} {advice.in_sql}" if advice else None
        self.path, self.file, self.line, self.operation = origin
        super().__init__(self.message)

    def __str__(self) -> str:
        lines = [f"{self.code}: {self.message}"]
        if self.path:
            lines.append(f"  in {self.path}")
        if self.file:
            lines.append(f"  at {self.file}:{self.line}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"EtlanticError({self.code}: {self.message})"

    def _render_traceback_(self) -> list[str]:
        """What IPython prints: the user's own lines and the message, without our frames."""
        import linecache
        import traceback

        stack = [(entry.filename, entry.lineno or 0) for entry in traceback.extract_tb(self.__traceback__)]
        stack += [(self.file, self.line or 0)] if self.file else []
        lines = [
            f"{os.path.basename(file)}:{line}:  {linecache.getline(file, line).strip()}"
            for file, line in dict.fromkeys(stack)
            if not file.startswith(_NOT_THE_USER) and f"{os.sep}IPython{os.sep}" not in file
        ]
        return [*lines, f"EtlanticError {self.code}: {self.message}", *([f"  in {self.path}"] if self.path else [])]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self.code, self.message, Origin(self.path, self.file, self.line, self.operation))


def code_named(value: str) -> Code | None:
    """The code written as `PMXFORMnnn`, if there is one."""
    return next((code for code in Code if code == value), None)


def _restore(cls: type[EtlanticError], code: str, message: str, origin: Origin) -> EtlanticError:
    return cls(code_named(code) or Code.ENGINE_FAILED, message, origin=origin)


class EtlanticAttributeError(EtlanticError, AttributeError):
    """A coded error that `hasattr` and `getattr` with a default still understand."""


class EtlanticTypeError(EtlanticError, TypeError):
    """A coded error where Python itself would raise a TypeError."""


class DataName(str):
    """A column's name that may be a cell's value, since nothing shows that its line is a header or its key a field."""

    __slots__ = ()


def may_be_data(name: str) -> bool:
    """Whether a message must not quote `name`. Wherever it came from, an address or a long number is no name."""
    return isinstance(name, DataName) or len(name) > 80 or bool(re.search(r"\w@\w+\.|(?:\d[-. ]?){7}", name))


def suggest(name: str, known: Iterable[str], noun: str = "columns") -> str:
    """A sentence that offers the nearest of the `known` names, or lists them.

    One that may be data is offered only if it is all but what the user typed.
    """
    from difflib import get_close_matches

    names = list(known)
    by_folded = {candidate.lower(): candidate for candidate in reversed(names)}
    for close in get_close_matches(name[:200].lower(), by_folded, n=3):
        if not may_be_data(by_folded[close]) or get_close_matches(name[:200].lower(), [close], cutoff=0.75):
            return f"Did you mean {by_folded[close]!r}?"
    if not names:
        return f"There are no {noun}."
    shown = [candidate for candidate in names if not may_be_data(candidate)][:20]
    if not shown:
        return f"The {noun} are not listed here, as their names may be data."
    return f"The {noun} are {', '.join(map(repr, shown))}{', ...' if len(shown) < len(names) else ''}."
