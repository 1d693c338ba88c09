"""Goes through the model, for the templates and assignments in a part of it and for what they read."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import attrs

from etlantic.playbooks.language.model import Assignment, Playbook, Step
from etlantic.playbooks.language.templates import Template

OUTCOMES = ("outcome", "output")
# These mean the same wherever they are defined, whatever else has the name.
RESERVED = (*OUTCOMES, "workload", "ctx", "step", "iter", "input", "args", "event", "execution_id", "keychain")
OUTCOME_KEYS = ("status", "data", "result", "ref", "error", "meta", "extracted", "manifest", "http", "pg", "py")


def parts_of(node: Any) -> Iterator[Any]:
    """Depth first, in the order of the fields."""
    unvisited = [node]
    while unvisited:
        yield (node := unvisited.pop())
        if isinstance(node, tuple | dict):
            unvisited += reversed(node.values() if isinstance(node, dict) else node)
        else:
            unvisited += [part for name in _fields_backwards(node.__class__) if (part := getattr(node, name))]


@cache
def _fields_backwards(kind: type) -> list[str]:
    return [field.name for field in reversed(attrs.fields(kind))] if attrs.has(kind) else []


def templates_in(*nodes: Any) -> list[Template]:
    return [part for part in parts_of(nodes) if isinstance(part, Template)]


def assignments_in(*nodes: Any) -> list[Assignment]:
    return [part for part in parts_of(nodes) if isinstance(part, Assignment)]


def labels_of(step: Step) -> list[str]:
    return [task.label for task in (*step.tasks, *step.compensate)]


class Referent(NamedTuple):
    """An outcome that a template names: the step that it is of or in, and the keys that are asked of it."""

    step: Step
    keys: tuple[str, ...]


def referent_of(path: tuple[str, ...], reader: Step, playbook: Playbook) -> Referent | None:
    name, keys = path[0], path[1:]
    if name in OUTCOMES:
        return Referent(reader, keys[1:] if keys[1:2] == ("manifest",) and keys[0] in labels_of(reader) else keys)
    if name in RESERVED or (reader.loop and name == reader.loop.iterator):
        return None
    if name in labels_of(reader):
        return Referent(reader, keys)
    if (step := playbook.steps.get(name)) is None:
        return None
    return Referent(step, keys[1:] if keys and keys[0] in labels_of(step) and keys[0] not in OUTCOME_KEYS else keys)
