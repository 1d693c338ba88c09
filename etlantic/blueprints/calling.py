"""Calls a user's function with the keyword arguments that it declares, and no others."""

from __future__ import annotations

import dis
import inspect
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import TracebackType
from typing import Any, get_type_hints

import msgspec

from etlantic.blueprints.failures import bad_blueprint, is_users, users_line
from etlantic.blueprints.hiding import hidden
from etlantic.errors import Code, EtlanticError, suggest


class Declared:
    """A function of a blueprint. The runtime has the arguments that are `offered`, and the user gives the rest."""

    def __init__(self, function: Callable[..., Any], offered: Collection[str]) -> None:
        if not callable(function) or inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise bad_blueprint("A blueprint takes plain functions, defined with `def`.")
        self.function, self.offered = function, offered
        self.name: str = getattr(function, "__name__", type(function).__name__)
        parameters = inspect.signature(function).parameters.values()
        if any(each.kind is each.POSITIONAL_ONLY for each in parameters):
            raise bad_blueprint(f"`{self.name}` is called with keywords, so it can have no `/` among its parameters.")
        self.takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self._named = {p.name: p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        self.own = {name: each for name, each in self._named.items() if name not in offered}

    def declares(self, name: str) -> bool:
        return self.takes_any or name in self._named

    def typed(self, name: str, text: str) -> Any:
        """`text` as the parameter's annotation, or else as the type of its default."""
        parameter = self.own[name]
        wanted = str if parameter.default in (None, parameter.empty) else type(parameter.default)
        with suppress(NameError, TypeError):
            wanted = get_type_hints(self.function).get(name, wanted)
        for read in (partial(msgspec.convert, strict=False), msgspec.json.decode):
            with suppress(ValueError, TypeError):
                return read(text, type=wanted)
        raise bad_blueprint(
            f"The value for {name!r} is not a {getattr(wanted, '__name__', wanted)}, as `{self.name}` takes."
        )

    def __call__(self, available: Mapping[str, Any]) -> Any:
        """Whatever the function raises comes out as it is."""
        return self.function(**{name: value for name, value in available.items() if self.declares(name)})


def own_arguments(functions: Sequence[Declared], positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """What the user gave for functions that work together, by name. It refuses what is unknown or absent."""
    subject = f"`{functions[0].name}`"
    known = list(dict.fromkeys(name for function in functions for name in function.own))
    given = dict(zip(known, positional, strict=False))
    if len(positional) > len(known) or given.keys() & named.keys():
        raise bad_blueprint(f"{subject} got too many arguments. {suggest('', known, 'parameters of its own')}")
    for name in named:
        if any(name in function.offered for function in functions):
            raise bad_blueprint(f"{subject} gets {name!r} from the run, so it cannot be passed.")
        if not any(function.declares(name) for function in functions):
            raise bad_blueprint(f"{subject} has no parameter {name!r}. {suggest(name, known, 'parameters of its own')}")
    given |= named
    for function in functions:
        for name, parameter in function.own.items():
            if name not in given and parameter.default is parameter.empty:
                offered = ", ".join(function.offered)
                raise bad_blueprint(f"`{function.name}` needs a value for {name!r}. The run itself gives {offered}.")
    return given


def explained(failure: Exception, subject: str) -> EtlanticError:
    """What a user's function raised, as a coded error at their line. Raise it outside of the `except` block."""
    origin = users_line(reversed(list(traceback.walk_tb(failure.__traceback__))))
    if isinstance(failure, EtlanticError):
        failure.message = hidden(f"{subject}: {failure.message}")
        failure.args = (failure.message,)
        failure.file, failure.line = origin.file or failure.file, origin.line or failure.line
        return failure
    said = f": {str(failure).rstrip('.')}" if str(failure) and _may_be_shown(failure) else ""
    return EtlanticError(Code.PYTHON_FAILED, hidden(f"{subject} raised {type(failure).__name__}{said}."), origin=origin)


def _may_be_shown(failure: Exception) -> bool:
    """A text that the user wrote, or one about names. Others, such as that of `int(...)`, quote a row's values."""
    if isinstance(failure, KeyError):
        return (
            isinstance(key := next(iter(failure.args), ""), str)
            and key in _innermost(failure).tb_frame.f_code.co_consts
        )
    last = _innermost(failure)
    code = last.tb_frame.f_code
    is_own = is_users(code.co_filename) and code.co_code[last.tb_lasti] == dis.opmap["RAISE_VARARGS"]
    return is_own or isinstance(failure, TypeError | AttributeError | NameError | IndexError | ImportError)


def _innermost(failure: Exception) -> TracebackType:
    last = failure.__traceback__
    assert last
    while last.tb_next:
        last = last.tb_next
    return last
