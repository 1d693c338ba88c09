"""Runs one attempt of one task: renders its options, calls its tool, and makes the outcome fit to be stored."""

from __future__ import annotations

import threading
from collections import ChainMap
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.json_data import as_json
from etlantic.playbooks.keychain import hidden
from etlantic.playbooks.language.model import Task
from etlantic.playbooks.language.templates import Scope
from etlantic.playbooks.shapes import departures
from etlantic.playbooks.tool import Context, Failure, Outcome, Race, Request, Tool, may_pass, timed_out, tool_named

_KINDS = {Code.BAD_TEMPLATE.value: "template", Code.BAD_CREDENTIAL.value: "credential", Code.BAD_OPTION.value: "option"}
_LONGEST_MESSAGE = 4000


def perform(task: Task, scope: Scope, context: Context) -> Outcome | Request:
    """A failure is an outcome too. An outcome holds only JSON, and no credential.

    For a durable task this is pure, and gives a request unless the task's options are wrong.
    """
    try:
        tool = tool_named(task.kind)
        if not tool.is_durable:
            context.keychain.conceal_all()
            scope = ChainMap({"keychain": context.keychain}, scope)  # type: ignore[arg-type]
        timeout = task.timeout.seconds(scope) if task.timeout else None
        race = Race() if timeout and not (tool.keeps_time or tool.is_durable) else None
        workload = scope.get("workload", {})
        context = attrs.evolve(context, timeout=timeout, race=race, written=task.written, workload=workload)
        run = partial(tool.run, _options(task, tool, scope), context)
        outcome = _within(timeout, race, run) if timeout and race else run()
        return _fit_to_store(outcome) if isinstance(outcome, Outcome) else _checked_request(outcome, task)
    except EtlanticError as failure:
        kind = _KINDS.get(failure.code, task.kind)
        details = {"file": failure.file, "line": failure.line} if failure.file and kind == "template" else {}
        error = Failure(kind, failure.message, failure.code, may_pass(failure), details)
    except (Exception, SystemExit) as failure:
        kind = "timeout" if isinstance(failure, TimeoutError) else task.kind
        error = Failure(kind, f"{type(failure).__name__}: {failure}", retryable=may_pass(failure))
    return _fit_to_store(Outcome(error=error))


def _within(seconds: float, race: Race, run: Callable[[], Outcome | Request]) -> Outcome | Request:
    ended: Future[Outcome | Request] = Future()

    def work() -> None:
        try:
            ended.set_result(run())
        except BaseException as failure:
            ended.set_exception(failure)

    # A pool's thread would keep the process from ending.
    threading.Thread(target=work, daemon=True).start()
    return timed_out(seconds) if not wait([ended], seconds).done and race.is_won_by("timeout") else ended.result()


def _checked_request(request: object, task: Task) -> Request:
    if task.is_durable and isinstance(request, Request):
        return request
    raise EtlanticError(Code.BROKEN_PLUGIN, f"The tool {task.kind!r} must return an Outcome. Upgrade or remove it.")


def _options(task: Task, tool: Tool, scope: Scope) -> dict[str, Any]:
    args = task.args.mapping(scope) if task.args else {}
    if task.default_args:
        args = {**task.default_args.mapping(_with_args(scope, args)), **args}
    scope = _with_args(scope, args)
    rendered = {name: template.render(scope) for name, template in task.options.items()}
    options = {name: value for name, value in rendered.items() if value is not None}
    for name, value in options.items():
        if name not in tool.in_pieces:
            for _, problem in departures(value, tool.options[name], (name,)):
                raise EtlanticError(Code.BAD_OPTION, problem)
    for group in tool.required:
        if not any(name in options for name in group):
            raise EtlanticError(Code.BAD_OPTION, f"The template of `{'` or `'.join(group)}` gave nothing.")
    return {**options, "args": args} if tool.takes_args else options


def _with_args(scope: Scope, args: Mapping[str, Any]) -> Scope:
    if not args:
        return scope
    merged = ChainMap(args, scope.get("input") or {})  # type: ignore[arg-type]
    return ChainMap({"input": merged, "args": merged}, scope)  # type: ignore[arg-type]


def _fit_to_store(outcome: Outcome) -> Outcome:
    def stored(value: Any) -> Any:
        return hidden(as_json(value), is_failure=outcome.error is not None)

    if error := outcome.error:
        error = attrs.evolve(error, message=stored(error.message)[:_LONGEST_MESSAGE], details=stored(error.details))
    return Outcome(stored(outcome.data), error, stored(outcome.facts))
