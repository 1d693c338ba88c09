"""Loads a playbook from its file, and checks it."""

from __future__ import annotations

import codecs
import os
from collections.abc import Collection
from pathlib import Path

from etlantic.errors import Code, EtlanticError, Origin
from etlantic.playbooks.language import yaml_text
from etlantic.playbooks.language.checking import problems_of
from etlantic.playbooks.language.model import Playbook
from etlantic.playbooks.language.nodes import PlaybookError, Source
from etlantic.playbooks.language.reading import FORMAT, read_playbook
from etlantic.playbooks.shapes import described, is_template

PlaybookOrPath = str | os.PathLike[str] | Playbook


def as_playbook(playbook: PlaybookOrPath, given: Collection[str] = ()) -> Playbook:
    return playbook if isinstance(playbook, Playbook) else load(playbook, given)


def load(path: str | os.PathLike[str], given: Collection[str] = ()) -> Playbook:
    """The playbook in a file. If `check` finds problems, they are raised together, as a `PlaybookError`."""
    playbook, problems = _examined(_path(path), given, set())
    if playbook is None or problems:
        raise PlaybookError.of(problems)
    return playbook


def check(path: str | os.PathLike[str], given: Collection[str] = ()) -> list[EtlanticError]:
    """Every problem of a playbook and of those that it calls, by line. It runs no task, and reads no data.

    `given` are the keys that a run will add to the workload.
    """
    return _examined(_path(path), given, set())[1]


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise EtlanticError(Code.BAD_ARGUMENT, f"A playbook is given by its file's path, not as {described(given)}.")
    return Path(given)


def _examined(path: Path, given: Collection[str], seen: set[str]) -> tuple[Playbook | None, list[EtlanticError]]:
    try:
        content, lines, problems = yaml_text.parse(_text_of(path), str(path))
    except EtlanticError as problem:
        return None, [problem]
    seen.add(os.path.realpath(path))
    # The model names its file as it will in any process that resumes a run. Only the problems name it as it was given.
    file = os.path.abspath(path)
    document = {"format": FORMAT, "path": file, "content": content, "lines": lines}
    playbook = read_playbook(document, Source(file, lines, problems))
    problems += problems_of(playbook, given)
    called = []
    for task in (task for _, task in playbook.tasks() if task.kind == "playbook"):
        if is_template(name := task.written.get("path", "{{")):
            continue
        if not os.path.isfile(other := path.parent / name):
            message = f"There is no playbook {name} in {playbook.folder}."
            problems.append(EtlanticError(Code.UNKNOWN_IN_PLAYBOOK, message, origin=task.place_of("path")))
        elif os.path.realpath(other) not in seen:
            args = [each.source for each in (task.args, task.default_args) if each]
            if all(isinstance(each, dict) for each in args):
                called += _examined(other, [key for each in args for key in each], seen)[1]
    for each in problems:
        each.file = str(path) if each.file == file else each.file
    # A workbook's entry and an inherited rule are looked at once for each use.
    distinct = {(each.line or 0, each.message): each for each in problems}
    return playbook, [*sorted(distinct.values(), key=lambda each: each.line or 0), *called]


def _text_of(path: Path) -> str:
    origin = Origin("", str(path), 1)
    try:
        with path.open("rb") as file:
            data = file.read(yaml_text.MOST_BYTES + 1)
    except OSError as failure:
        raise EtlanticError(Code.BAD_FILE, f"The playbook cannot be read: {failure.strerror}.", origin=origin) from None
    if len(data) > yaml_text.MOST_BYTES:
        message = f"The playbook is larger than {yaml_text.MOST_BYTES >> 20} MiB. Keep data in other files."
        raise EtlanticError(Code.LIMIT_EXCEEDED, message, origin=origin)
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as failure:
        origin = origin._replace(line=data.count(b"\n", 0, failure.start) + 1)
        raise EtlanticError(Code.BAD_PLAYBOOK, "The playbook is not in UTF-8. Save it so.", origin=origin) from None
