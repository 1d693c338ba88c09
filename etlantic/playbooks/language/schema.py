"""The JSON Schema for editors. `python -m etlantic.playbooks.language.schema` writes the copy that is shipped."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from etlantic.playbooks.language.grammar import PARTS, SHORT_TASKS, TASK_KEYS, part
from etlantic.playbooks.shapes import ANY, TEXT, Shape, record, templated
from etlantic.playbooks.tool import installed_tools, tool_named

SHIPPED = Path(__file__).parents[1] / "playbook.schema.json"
_TEMPLATE = {"type": "string", "pattern": r"\{[{%]"}


def schema_text() -> str:
    kinds = sorted(entry.name for entry in installed_tools() if entry.module.startswith("etlantic."))
    parts = {**PARTS, **_tasks(kinds)}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "ETLantic playbook",
        **part("playbook"),
        "$defs": {name: _standard(shape, False) for name, shape in parts.items()},
    }
    return json.dumps(schema, indent=1) + "\n"


def _tasks(kinds: Iterable[str]) -> dict[str, Shape]:
    """A kind that is not listed may be a plugin's, so its options are left open."""
    by_kind = [
        {
            "if": {"properties": {"kind": {"const": kind}}},
            "then": record(
                dict.fromkeys(TASK_KEYS, ANY)
                | {name: templated(each) for name, each in tool_named(kind).options.items()}
            ),
        }
        for kind in kinds
    ]
    kind = {"anyOf": [{"enum": [*kinds, "workbook"]}, TEXT]}
    forms = [{"required": ["kind"], "allOf": by_kind}, *({"required": [each]} for each in SHORT_TASKS)]
    labelled = {"type": "object", "minProperties": 1, "maxProperties": 1, "additionalProperties": part("task_body")}
    return {
        "task_body": {"type": "object", "properties": {**TASK_KEYS, "kind": kind}, "anyOf": forms},
        "task": {"anyOf": [part("task_body"), labelled]},
        "workbook_entry": {
            "anyOf": [part("task_body"), record({"name": TEXT, "desc": TEXT, "tool": part("task_body")}, "tool")]
        },
    }


def _standard(shape: Any, may_be_template: bool) -> Any:
    """Spells `templated` out, in the words that every validator knows."""
    if isinstance(shape, list):
        return [_standard(each, may_be_template) for each in shape]
    if not isinstance(shape, dict):
        return shape
    may_be_template = may_be_template or shape.get("templated", False)
    result = {key: value for key, value in shape.items() if key not in ("templated", "format")}
    for key in result.keys() & {"items", "additionalProperties", "anyOf", "allOf", "then"}:
        result[key] = _standard(result[key], may_be_template)
    if "properties" in result:
        result["properties"] = {key: _standard(each, may_be_template) for key, each in result["properties"].items()}
    takes_text = not result or ("string" in result.get("type", ()) and "enum" not in result)
    return {"anyOf": [result, _TEMPLATE]} if may_be_template and not takes_text else result


if __name__ == "__main__":
    SHIPPED.write_text(schema_text())
