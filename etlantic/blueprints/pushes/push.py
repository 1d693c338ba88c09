"""What `@blueprint.push` makes of a function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import attrs

from etlantic.blueprints.calling import Declared, own_arguments
from etlantic.blueprints.client import Http, Service
from etlantic.blueprints.failures import bad_blueprint
from etlantic.blueprints.options import Duration, count
from etlantic.blueprints.pacing import Rate, RateLimit
from etlantic.blueprints.polling import Polling
from etlantic.blueprints.pushes.sending import FunctionSender, Stoppable
from etlantic.interface.store import KINDS
from etlantic.stores.outbox.pushing import Push

Function = TypeVar("Function", bound=Callable[..., Any])
_MODES = ("sync", "atomic", "async")
_OF_A_BATCH = ("http", "rows", "batch_number", "kind", "key_columns", "columns")
_OFFERED = {"push": _OF_A_BATCH, "poll": (*_OF_A_BATCH, "job_ref"), "finalize": ("http", "succeeded", "failed")}


@attrs.define(repr=False, eq=False, kw_only=True)
class BlueprintPush(Push):
    """Call it with the function's own arguments, and pass that as a table's `push=`."""

    name: str
    batch_size: int
    max_concurrent: int
    supported_kinds: Sequence[str] | None
    _service: Service
    _mode: str
    _limit: RateLimit | None
    _polling: Polling
    # By their roles. The copies that calls make share them, as they do the rate limit.
    _functions: dict[str, Declared] = attrs.field(factory=dict)
    _arguments: Mapping[str, Any] = attrs.field(factory=dict)

    def __call__(self, *positional: Any, **named: Any) -> BlueprintPush:
        return attrs.evolve(self, arguments=own_arguments(list(self._functions.values()), positional, named))

    def poll(self, function: Function) -> Function:
        """Declares the function that gets a `job_ref`, and gives `{"done": ..., "per_row": ...}`."""
        if self._mode != "async":
            raise bad_blueprint(f"The push {self.name!r} has no jobs to poll. Give it batch_mode='async'.")
        return self._declare("poll", function)

    def finalize(self, function: Function) -> Function:
        """Declares the function that gets `succeeded` and `failed`, once nothing is left to send."""
        return self._declare("finalize", function)

    def _declare(self, role: str, function: Function) -> Function:
        if inspect.isgeneratorfunction(function):
            raise bad_blueprint(f"A function of the push {self.name!r} has `yield`, so it would never run. Use return.")
        self._functions[role] = Declared(function, _OFFERED[role])
        return function

    @property
    def has_finalize(self) -> bool:
        return "finalize" in self._functions

    def check(self) -> None:
        if self._mode == "async" and "poll" not in self._functions:
            decorator = f"@{self._functions['push'].name}.poll"
            raise bad_blueprint(f"The push {self.name!r} is async, so it needs a function under {decorator}.")
        own_arguments(list(self._functions.values()), (), self._arguments)

    @contextmanager
    def opened(self) -> Iterator[FunctionSender]:
        traffic = Stoppable(f"pushing to {self.name}", unit="batch")
        # A function that brings a client of its own makes requests that we do not see, so its calls are paced.
        calls_limit = None if self._functions["push"].declares("http") else self._limit
        with Http(self._service, traffic, self._limit) as http:
            given = {**self._arguments, "http": http}
            yield FunctionSender(self._functions, given, self._mode, self._polling, traffic, calls_limit)

    def __repr__(self) -> str:
        return f"<push {self.name}>"


def declared_push(
    blueprint: str,
    service: Service,
    function: Callable[..., Any],
    /,
    *,
    batch_size: int = 1,
    batch_mode: str = "sync",
    max_concurrent: int = 1,
    rate_limit: Rate | None = None,
    supported_kinds: Sequence[str] | None = None,
    poll_interval: Duration = 30,
    poll_timeout: Duration = "1h",
    poll_backoff: float = 1,
    poll: Callable[..., Any] | None = None,
    finalize: Callable[..., Any] | None = None,
    **unknown: Any,
) -> BlueprintPush:
    if unknown:
        options = ", ".join(declared_push.__kwdefaults__ or ())
        raise bad_blueprint(f"A push has no option {next(iter(unknown))!r}. It has {options}.")
    if batch_mode not in _MODES:
        raise bad_blueprint(f"batch_mode= is one of {', '.join(map(repr, _MODES))}.")
    kinds = [supported_kinds] if isinstance(supported_kinds, str) else supported_kinds
    if kinds is not None and not (isinstance(kinds, list | tuple | set) and kinds and all(k in KINDS for k in kinds)):
        raise bad_blueprint(f"supported_kinds= lists some of {', '.join(map(repr, KINDS))}.")
    push = BlueprintPush(
        name=f"{blueprint}.{Declared(function, ()).name}",
        batch_size=count(batch_size, "batch_size=", 1),
        max_concurrent=count(max_concurrent, "max_concurrent=", 1),
        supported_kinds=kinds,
        service=service,
        mode=batch_mode,
        limit=RateLimit.of(rate_limit),
        polling=Polling.of(poll_interval, poll_timeout, poll_backoff),
    )
    push._declare("push", function)
    for declare, given in ((push.poll, poll), (push.finalize, finalize)):
        if given is not None:
            declare(given)
    return push
