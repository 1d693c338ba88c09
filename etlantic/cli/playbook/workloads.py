"""Reads `--set KEY=VALUE`."""

from __future__ import annotations

import copy
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from etlantic.errors import Code, EtlanticError, suggest

if TYPE_CHECKING:
    from etlantic.playbooks.language.model import Playbook


def keys_of(settings: Sequence[str]) -> list[str]:
    return [setting.partition("=")[0].partition(".")[0] for setting in settings]


def workload_of(settings: Sequence[str], playbook: Playbook) -> dict[str, Any]:
    """A key with dots names a value inside a mapping of the playbook's workload."""
    whole, given = copy.deepcopy(dict(playbook.workload)), {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not (key and equals):
            raise EtlanticError(Code.BAD_ARGUMENT, "--set takes KEY=VALUE.")
        *outer, name = path = [key] if key in whole else key.split(".")
        if path[0] not in json.dumps(playbook.document["content"], ensure_ascii=False):
            advice = suggest(path[0], playbook.workload, "keys") if playbook.workload else "It declares no `workload`."
            print(f"warning: the playbook never uses {path[0]!r}. {advice}", file=sys.stderr)
        owner = whole
        for part in outer:
            if not isinstance(owner := owner.setdefault(part, {}), dict):
                raise EtlanticError(Code.BAD_ARGUMENT, f"--set {key}: {part!r} is not a mapping in the workload.")
        owner[name] = _typed(text, owner.get(name), key)
        given[path[0]] = whole[path[0]]
    return given


def _typed(text: str, default: Any, key: str) -> Any:
    """What is text in the playbook stays text, so that 1.10 is not read as 1.1."""
    from etlantic.playbooks.language import yaml_text

    if isinstance(default, str):
        return text
    if not text.lstrip().startswith(("[", "{", '"')):
        return yaml_text.scalar(text)
    try:
        content, _, problems = yaml_text.parse(f"value: {text}", "--set")
        if problems:
            raise problems[0]
    except EtlanticError:
        if isinstance(default, list | dict):
            raise EtlanticError(
                Code.BAD_ARGUMENT, f"--set {key}: write a list as [a, b], a mapping as {{a: 1}}."
            ) from None
        return text
    return content["value"]
