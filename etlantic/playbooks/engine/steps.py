"""Runs the body of a step: its pipeline, once or for each item of its loop."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.execution import Error, Execution, error_of
from etlantic.playbooks.engine.journal import PART
from etlantic.playbooks.engine.pipeline import Pipeline
from etlantic.playbooks.engine.scopes import Scope, Write
from etlantic.playbooks.engine.views import Envelope, part_of
from etlantic.playbooks.language.model import Loop, Step
from etlantic.playbooks.shapes import described

# A child workflow costs as much as several tasks, so quick iterations are handed out in batches of about this long.
_BATCH_SECONDS = 0.5
_LARGEST_BATCH = 250
# What one iteration leaves: `index`, `error`, `result`, `parts`, `seconds` and `writes`.
Iteration = dict[str, Any]


def run_step(step: Step, scope: Scope) -> Envelope:
    if step.loop:
        return _looped(step, step.loop, scope)
    error = Pipeline(step.tasks, scope, {"step": step.name}).run(step.while_, step.until)
    parts = {task.label: scope.parts.get(task.label, []) for task in step.tasks}
    return {**scope.previous, **ending(error), "tasks": scope.tasks, "parts": parts}


def ending(error: Error | None) -> Envelope:
    return {"status": "error" if error else "ok", "error": error}


def handed_over(step: Step, scope: Scope) -> dict[str, Any]:
    """What a child needs to run the step, or some of its iterations."""
    execution, steps = scope.execution, scope.shared["steps"]
    read = {name: steps[name] for name in sorted(execution.program.names_read[step.name]) if name in steps}
    return {**execution.beginning, "step": step.name, "shared": execution.results.pack({**scope.shared, "steps": read})}


def run_part(execution: Execution, given: dict[str, Any]) -> Any:
    """In a child: a step that runs beside others, or a batch of iterations."""
    step, shared = execution.playbook.steps[given["step"]], execution.results.unpack(given["shared"])
    if "items" not in given:
        scope = Scope(execution, shared, [])
        return {"envelope": run_step(step, scope), "writes": scope.writes}
    done: list[Iteration] = []
    seconds = 0.0
    for index, item in execution.results.unpack(given["items"]):
        own = {**shared, "ctx": {**shared["ctx"]}, "step": {**shared["step"]}}
        done.append(iteration := _iteration(step, Scope(execution, own, []), index, item))
        seconds += iteration["seconds"]
        if seconds > 2 * _BATCH_SECONDS or _stops(step, iteration):
            break
    return done


def _looped(step: Step, loop: Loop, scope: Scope) -> Envelope:
    journal, where = scope.execution.journal, {"step": step.name}
    try:
        items = _items(loop, scope)
        width = loop.max_in_flight.count(scope) if loop.mode == "parallel" else 1
    except EtlanticError as failure:
        return ending(error_of(failure, "limit" if failure.code == Code.ENDLESS else "template"))
    journal.emit("loop.started", where, items=len(items), mode=loop.mode)
    is_parallel = loop.mode == "parallel"
    iterations = _in_parallel(step, scope, items, width) if is_parallel else _in_turn(step, scope, items)
    results: list[Any] = []
    parts: dict[str, list[Any]] = {task.label: [] for task in step.tasks}
    error, failed = None, 0
    for iteration in iterations:
        results.append(iteration["result"])
        for label, found in iteration["parts"].items():
            parts[label] += found
        if is_parallel:
            iteration["error"] = repeated(scope, iteration["writes"]) or iteration["error"]
        failed += bool(iteration["error"])
        if _stops(step, iteration):
            error = {**iteration["error"], "iteration": iteration["index"]}
            break
    else:
        journal.emit("loop.done", where, items=len(items), failed=failed)
    tasks = {label: ending(error) for label in parts}
    is_stored = any("ref" in each for each in results)
    gathered = {"iterations": results} if is_stored else {"data": [each["data"] for each in results]}
    return {**ending(error), **gathered, "failed": failed, "tasks": tasks, "parts": parts}


def repeated(scope: Scope, writes: Iterable[Write]) -> Error | None:
    try:
        scope.repeat(writes)
    except EtlanticError as failure:
        return error_of(failure)
    return None


def _items(loop: Loop, scope: Scope) -> list[Any]:
    items = loop.items.render(scope)
    if isinstance(items, dict) and items.get("kind") == "manifest":
        items = list(scope.execution.results.parts(items))
    elif isinstance(items, dict) and items.get("kind") == "result_ref":
        items = scope.execution.results.resolve(items)
    if not isinstance(items, list):
        message = f"A loop's `in` must give a list, and what it gave is {described(items)}."
        raise EtlanticError(Code.BAD_TEMPLATE, message, origin=loop.items.origin)
    if len(items) > (most := scope.execution.playbook.limits.items):
        raise EtlanticError(Code.ENDLESS, f"The loop has more than {most:,} items. If it must, raise `limits.items`.")
    return items


def _stops(step: Step, iteration: Iteration) -> bool:
    return bool(iteration["error"]) and step.failure_mode == "fail_fast"


def _iteration(step: Step, scope: Scope, index: int, item: Any) -> Iteration:
    assert step.loop
    journal, where = scope.execution.journal, {"step": step.name, "iteration": index}
    scope.iterator = step.loop.iterator
    scope.iter |= {scope.iterator: item, "index": index}
    journal.emit("loop.iteration.started", where)
    pipeline = Pipeline(step.tasks, scope, where)
    if error := pipeline.run(step.while_, step.until):
        journal.emit("loop.iteration.failed", where, error=error)
    else:
        journal.emit("loop.iteration.done", where)
    return {
        "index": index,
        "error": error,
        "result": part_of({} if error else scope.previous),
        "parts": {} if error else scope.parts,
        "seconds": pipeline.seconds,
        "writes": scope.writes,
    }


def _in_turn(step: Step, scope: Scope, items: Sequence[Any]) -> Iterator[Iteration]:
    for index, item in enumerate(items):
        yield _iteration(step, Scope(scope.execution, scope.shared, scope.writes), index, item)


def _in_parallel(step: Step, scope: Scope, items: Sequence[Any], width: int) -> list[Iteration]:
    """In the order of the items. At most `width` children run, and each runs one iteration at a time."""
    assert step.loop
    journal, results = scope.execution.journal, scope.execution.results
    given = handed_over(step, scope)
    waits = any(task.is_durable for task in step.tasks)
    largest = 1 if waits else min(len(items) // (2 * width), _LARGEST_BATCH)
    unstarted, running = list(range(len(items))), dict[str, list[int]]()
    done: dict[int, Iteration] = {}
    size, end = 1, len(items)
    while running or (unstarted and unstarted[0] < end):
        while len(running) < width and unstarted and unstarted[0] < end:
            batch = [index for _ in range(min(size, len(unstarted))) if (index := heapq.heappop(unstarted)) < end]
            packed = results.pack([[index, items[index]] for index in batch])
            running[journal.start(PART, {**given, "items": packed}, is_local=step.loop.exec == "local")] = batch
        for child, answer in journal.collect(running).items():
            iterations = results.unpack(answer)
            done |= {each["index"]: each for each in iterations}
            for index in running.pop(child)[len(iterations) :]:
                heapq.heappush(unstarted, index)
            if _stops(step, iterations[-1]):
                # The items before it still run, as they would in turn.
                end = min(end, iterations[-1]["index"])
            fitting = _BATCH_SECONDS * len(iterations) / (sum(each["seconds"] for each in iterations) or 1e-3)
            # Batches begin small, so that an early failure stops the loop early.
            size = max(1, min(int(fitting), len(done), largest))
    return [done[index] for index in sorted(done)]
