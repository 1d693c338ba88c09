"""`python`: the playbook's own code, or a function beside it."""

from __future__ import annotations

import ast
import inspect
import re
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

from etlantic.errors import EtlanticError, is_ours
from etlantic.playbooks.shapes import TEXT
from etlantic.playbooks.tool import Context, Failure, Outcome, Problem, Tool, may_pass
from etlantic.playbooks.tools.targets import find, problem_with

_CODE = "<code>"
_TEMPLATE = re.compile(r"\{\{-?\s*([A-Za-z_]\w*)[^{}]*\}\}")


class PythonTool(Tool):
    options = {"code": TEXT, "call": TEXT}
    required = (("code", "call"),)
    verbatim = ("code", "call")
    takes_args = True

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        try:
            if "call" in options:
                return Outcome(_called(find(options["call"], context.folder), options["args"], context))
            variables = {"__name__": "task", "context": context, **options["args"]}
            exec(_compiled(options["code"]), variables)
            if callable(main := variables.get("main")) and "result" not in variables.keys() - options["args"].keys():
                return Outcome(_called(main, options["args"], context))
            return Outcome(variables.get("result"))
        except (Exception, SystemExit) as failure:
            return _failed(failure)

    def check(self, options: Mapping[str, Any], folder: Path) -> Iterator[Problem]:
        if "call" in options and (problem := problem_with(options["call"], folder)):
            yield ("call",), problem
        elif "call" in options and "args" in options:
            yield from ((("call",), each) for each in _unfit(find(options["call"], folder), options["args"]))
        try:
            _compiled(options.get("code", ""))
        except (SyntaxError, ValueError) as failure:
            line = getattr(failure, "lineno", None) or 1
            yield ("code", line - 1), f"The code is not valid Python: {getattr(failure, 'msg', failure)}."


def _unfit(function: Callable[..., Any], args: Mapping[str, Any]) -> Iterator[str]:
    """An argument that the function does not declare is left out, so a misspelt one would go unnoticed."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        return
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    spare = [name for name in args if name not in parameters]
    for name, each in parameters.items():
        if name in args or name == "context" or each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            continue
        close = get_close_matches(name, spare, n=1, cutoff=0.8)
        hint = f" Is {close[0]!r} meant to be it?" if close else ""
        if each.default is each.empty:
            yield f"The function needs {name!r}, which `args` does not give.{hint}"
        elif close and not takes_any:
            yield f"The function has no parameter {close[0]!r}. Did you mean {name!r}?"


def lines_with_templates(code: str, names: Collection[str]) -> list[int]:
    """Where `{{ name }}` stands as an expression, or in text that the code does not fill in itself."""
    try:
        parts = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):
        return []
    patterns = {part.value for part in parts if isinstance(part, ast.Attribute) and part.attr.startswith("format")}
    lines = set()
    for part in parts:
        match part:
            # Python cannot put a set in a set.
            case ast.Set(elts=[ast.Set()]):
                lines.add(part.lineno)
            case ast.Constant(value=str(text)) if part not in patterns and "jinja2" not in code:
                lines |= {part.lineno for name in _TEMPLATE.findall(text) if name in names}
    return sorted(lines)


@lru_cache(maxsize=1024)
def _compiled(code: str) -> CodeType:
    return compile(code, _CODE, "exec", dont_inherit=True)


def _called(function: Callable[..., Any], args: Mapping[str, Any], context: Context) -> Any:
    """A function gets the arguments that it declares."""
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    given = {name: value for name, value in args.items() if takes_any or name in parameters}
    result = function(**({"context": context} | given if "context" in parameters else given))
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return list(result) if inspect.isgenerator(result) else result


def _failed(failure: BaseException) -> Outcome:
    name = type(failure).__name__
    frames = [frame for frame in traceback.extract_tb(failure.__traceback__) if not is_ours(frame.filename)]
    details = {"traceback": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames[-20:]]}
    if isinstance(failure, EtlanticError):
        error = Failure("python", failure.message, failure.code, may_pass(failure), details)
    else:
        error = Failure("python", f"{name}: {failure}", retryable=may_pass(failure), details=details)
    return Outcome(error=error, facts={"py": {"exception_type": name}})
