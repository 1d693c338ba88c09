"""What a tool is, what it is given, and what it gives back. Tools register in the group `etlantic.tools`."""

from __future__ import annotations

import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

import attrs

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.playbooks.shapes import Shape

if TYPE_CHECKING:
    from etlantic.playbooks.keychain import Keychain

GROUP = "etlantic.tools"
# A path among a task's options, and a sentence.
Problem = tuple[tuple[str | int, ...], str]


@attrs.frozen
class Failure:
    """Why a task failed. `kind` is a word for rules to test, such as `http`, `timeout` or `template`."""

    kind: str
    message: str
    code: str = Code.TASK_FAILED.value
    retryable: bool = False
    details: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class Outcome:
    """How one attempt ended. `facts` are the tool's own parts of the envelope, such as `http`, `pg` and `py`."""

    data: Any = None
    error: Failure | None = None
    facts: Mapping[str, Mapping[str, Any]] = attrs.field(factory=dict)

    def envelope(self) -> dict[str, Any]:
        """As rules see it, without what the interpreter adds: `result`, `ref` and `meta`."""
        error = attrs.asdict(self.error) if self.error else None
        return {"status": "error" if error else "ok", "data": self.data, "error": error, **self.facts}


def may_pass(failure: BaseException) -> bool:
    """Whether another attempt could go better."""
    if not isinstance(failure, EtlanticError):
        return isinstance(failure, ConnectionError | TimeoutError)
    if failure.code == Code.HTTP_FAILED:
        return (status := getattr(failure, "status", None)) is None or status in (408, 425, 429) or status >= 500
    return failure.code in (Code.STORE_BUSY, Code.STORE_FAILED, Code.ENGINE_FAILED, Code.BAD_PAGE)


def timed_out(seconds: float | None) -> Outcome:
    return Outcome(error=Failure("timeout", f"The task took longer than its timeout of {seconds:g} s.", retryable=True))


@attrs.frozen
class Sleep:
    """Asks the interpreter to wait for `seconds`, or else `until` a time in seconds since 1970."""

    seconds: float | None = None
    until: float | None = None


@attrs.frozen
class Await:
    """Asks the interpreter for the payload of a signal. One with no name has the name of its task."""

    signal: str | None
    timeout: float | None


@attrs.frozen
class SubPlaybook:
    """Asks the interpreter to run another playbook, with these values over its workload."""

    path: Path
    workload: Mapping[str, Any]


Request = Sleep | Await | SubPlaybook


class Results(Protocol):
    """Where the interpreter keeps the results that are too large for the log."""

    def resolve(self, reference: Mapping[str, Any]) -> Any:
        """The value behind a ResultRef."""

    def parts(self, manifest: Mapping[str, Any]) -> Iterator[Any]:
        """The value of each part of a manifest, in order and one at a time."""


class Race:
    """Between an attempt's commit and its time-out. Whichever asks first happens, and the other does not."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.winner: str | None = None

    def is_won_by(self, side: Literal["commit", "timeout"]) -> bool:
        with self._lock:
            self.winner = self.winner or side
            return self.winner == side


@attrs.frozen(kw_only=True)
class Context:
    """What a tool knows besides its options."""

    # The playbook's folder, which relative paths start from.
    folder: Path
    # Names this run of this task. It stays the same after a crash or a failed attempt, but not after a success.
    key: str
    keychain: Keychain
    results: Results
    attempt: int = 1
    # The task's `spec.timeout`, in seconds.
    timeout: float | None = None
    race: Race | None = None
    # What the playbook's author said, as opposed to data: the task's options as they are written, and the workload.
    written: Mapping[str, Any] = attrs.field(factory=dict)
    workload: Mapping[str, Any] = attrs.field(factory=dict)

    def stop_if_late(self) -> None:
        """Raises if the attempt has already failed by its time-out."""
        if self.race and self.race.winner == "timeout":
            raise TimeoutError("The task's time is up.")

    def begin_commit(self) -> None:
        """Raises if the attempt has timed out. Otherwise it no longer can, and ends as its tool says."""
        if self.race and not self.race.is_won_by("commit"):
            self.stop_if_late()

    def path(self, given: str) -> str:
        """A path from an option, made absolute. A URI stays as it is."""
        return path_from(self.folder, given)


def path_from(folder: Path, given: str) -> str:
    return given if re.match(r"[A-Za-z][\w+.-]+://|file:/", given) else os.path.join(folder, os.path.expanduser(given))


class Tool(ABC):
    """One `kind` of task. A single instance serves all threads."""

    # The shape of each option, in JSON Schema.
    options: ClassVar[Mapping[str, Shape]] = {}
    # Of each group, a task gives exactly one.
    required: ClassVar[tuple[tuple[str, ...], ...]] = ()
    # Options that are never read as templates.
    verbatim: ClassVar[tuple[str, ...]] = ()
    # Options that arrive as `Pieces`, with the values of their templates still apart from their text.
    in_pieces: ClassVar[tuple[str, ...]] = ()
    # Whether `run` gets the task's `args`, as the option of that name.
    takes_args: ClassVar[bool] = False
    # Whether `run` stops by itself after `context.timeout`. If not, its attempt fails then, and its thread runs on.
    keeps_time: ClassVar[bool] = False
    # A durable tool does nothing itself: `run` is pure, and returns a request to the interpreter.
    is_durable: ClassVar[bool] = False

    @abstractmethod
    def run(self, options: Mapping[str, Any], context: Context) -> Outcome | Request:
        """Does the task, with its options rendered and checked. An exception becomes an outcome with an error."""

    def check(self, options: Mapping[str, Any], folder: Path) -> Iterator[Problem]:
        """Problems that shapes cannot express, in the options as they are written, with `args` if that is a mapping."""
        return iter(())


@cache
def installed_tools() -> EntryPoints:
    return entry_points(group=GROUP)


@cache
def tool_named(kind: str) -> Tool:
    if kind not in (installed := installed_tools()).names:
        advice = suggest(kind, sorted({*installed.names, "workbook"}), "tools")
        raise EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, f"There is no tool {kind!r}. {advice}")
    try:
        tool = installed[kind].load()()
    except Exception as failure:
        problem = f"cannot be loaded: {type(failure).__name__}: {failure}"
    else:
        if isinstance(tool, Tool):
            return tool
        problem = "is not a subclass of Tool"
    raise EtlanticError(Code.BROKEN_PLUGIN, f"The tool {kind!r} {problem}. Upgrade or remove it.")
