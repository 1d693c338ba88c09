"""Finds what `jobs.py:name` or `jobs:name` stands for, starting from a playbook's folder."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from etlantic.errors import Code, EtlanticError, suggest

_importing = threading.RLock()
# Each file's module, and the time and size that the file had.
_loaded: dict[Path, tuple[tuple[int, int], ModuleType]] = {}


def find(target: str, folder: Path) -> Any:
    place, _, name = target.rpartition(":")
    if not (place and name):
        raise EtlanticError(Code.BAD_TARGET, f"{target!r} must be written as file.py:name or module:name.")
    try:
        found: Any = _module(place, folder)
    except EtlanticError:
        raise
    except (Exception, SystemExit) as failure:
        message = f"{place} cannot be imported: {type(failure).__name__}: {failure}"
        raise EtlanticError(Code.BAD_TARGET, message) from failure
    for part in name.split("."):
        if not hasattr(found, part):
            known = [each for each in dir(found) if not each.startswith("_")]
            raise EtlanticError(Code.BAD_TARGET, f"{place} has no {name!r}. {suggest(part, known, 'names')}")
        found = getattr(found, part)
    return found


def problem_with(target: str, folder: Path) -> str | None:
    """Why `target` is not something to call."""
    try:
        return None if callable(find(target, folder)) else f"{target} is not a function."
    except EtlanticError as failure:
        return failure.message


def _module(place: str, folder: Path) -> ModuleType:
    file = (folder / (place if place.endswith(".py") else f"{place}.py")).resolve()
    with _importing:
        is_file = file.is_file()
        if not is_file and place.endswith(".py"):
            raise EtlanticError(Code.BAD_TARGET, f"There is no file {place} in {folder}.")
        # The module may import its neighbours, now or when it is called.
        if (home := str(file.parent if is_file else folder)) not in sys.path:
            sys.path.insert(0, home)
        if not is_file:
            return importlib.import_module(place)
        status = file.stat()
        stamp = status.st_mtime_ns, status.st_size
        if file not in _loaded or _loaded[file][0] != stamp:
            _loaded[file] = stamp, _executed(file)
        return _loaded[file][1]


def _executed(file: Path) -> ModuleType:
    """A worker runs the playbooks of many folders, and each may have its own `jobs.py`."""
    name = file.stem
    if name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) != str(file):
            name = f"{name}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
        elif file not in _loaded:
            return sys.modules[name]
    elif (other := importlib.util.find_spec(name.replace(".", "_"))) and other.origin != str(file):
        name = f"{name}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    try:
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
