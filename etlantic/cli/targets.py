"""Loads what a command is pointed at: `file.py:name`, `module:name` or `plan.json`."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from types import ModuleType

from etlantic.authoring.transformation import Transformation
from etlantic.errors import Code, EtlanticError, Origin, is_ours, suggest
from etlantic.wire.plan import Plan, load_plan

_loaded_files: ContextVar[dict[Path, ModuleType]] = ContextVar("loaded_files")


@contextmanager
def each_file_once() -> Iterator[None]:
    """Targets in one file then come from one module, so that a fetch and a push share their blueprint's rate limit."""
    token = _loaded_files.set({})
    try:
        yield
    finally:
        _loaded_files.reset(token)


def load_target(target: str) -> Plan:
    if target.lower().endswith(".json"):
        if not os.path.isfile(target):
            raise EtlanticError(Code.BAD_TARGET, f"There is no file {target!r}.")
        return load_plan(Path(target))
    source, name = _split(target)
    with _loading(source):
        return _choose(_import(source), source, name).plan


def load_all(target: str) -> dict[str, Callable[[], Plan]]:
    """For a target that names no transformation, a way to load each one that its module defines."""
    source, name = _split(target)
    if name or target.lower().endswith(".json"):
        return {target: partial(load_target, target)}

    def load(module: ModuleType, name: str) -> Plan:
        with _loading(source):
            return _choose(module, source, name).plan

    with _loading(source):
        module = _import(source)
    names = {value: key for key, value in vars(module).items() if isinstance(value, Transformation)}
    return {name: partial(load, module, name) for name in names.values() or [""]}


def load_object(target: str) -> object:
    source, name = _split(target)
    with _loading(source):
        found = vars(_import(source))
    if name not in found:
        raise EtlanticError(Code.BAD_TARGET, f"Name something that {source} defines, as in {source}:name.")
    return found[name]


def _split(target: str) -> tuple[str, str]:
    source, colon, name = target.rpartition(":")
    return (source, name) if colon and name.isidentifier() else (target, "")


@contextmanager
def _loading(source: str) -> Iterator[None]:
    try:
        # What the user's module prints must not mix with the command's result.
        with redirect_stdout(sys.stderr):
            yield
    except EtlanticError:
        raise
    except Exception as failure:
        frames = [frame for frame in traceback.extract_tb(failure.__traceback__) if not is_ours(frame.filename)]
        origin = Origin("", frames[-1].filename, frames[-1].lineno) if frames else Origin()
        message = f"Loading {source} raised {type(failure).__name__}: {failure}"
        raise EtlanticError(Code.BAD_TARGET, message, origin=origin) from failure


def _import(source: str) -> ModuleType:
    if not source.endswith(".py"):
        sys.path.insert(0, os.getcwd())
        return importlib.import_module(source)
    path = Path(source).resolve()
    if not path.is_file():
        raise EtlanticError(Code.BAD_TARGET, f"There is no file {source!r}.")
    if path in (loaded := _loaded_files.get({})):
        return loaded[path]
    sys.path.insert(0, str(path.parent))
    # A name of its own, so that two versions of one file, or one called json.py, can be loaded.
    spec = importlib.util.spec_from_file_location(f"etlantic_target_{len(sys.modules)}", path)
    assert spec and spec.loader
    module = loaded[path] = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _choose(module: ModuleType, source: str, name: str) -> Transformation:
    found = {key: value for key, value in vars(module).items() if isinstance(value, Transformation)}
    if name in found or (not name and len(found) == 1):
        return found[name or next(iter(found))]
    problem = f"{source} has no transformation {name!r}." if name else f"Name a transformation, as in {source}:name."
    raise EtlanticError(Code.BAD_TARGET, f"{problem} {suggest(name, found, 'transformations')}")
