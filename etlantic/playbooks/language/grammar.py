"""The keys of each part of a playbook, in both spellings. The reader and the schema for editors both come from here."""

from __future__ import annotations

import attrs

from etlantic.playbooks.language.model import Limits
from etlantic.playbooks.shapes import ANY, COUNT, DURATION, FLAG, MAPPING, TEXT, TEXTS, Shape, one_of, record, templated


def part(name: str) -> Shape:
    """Stands for `PARTS[name]`, or for the schema's own `task`."""
    return {"$ref": f"#/$defs/{name}"}


def _list_of(name: str) -> Shape:
    return {"type": "array", "items": part(name)}


def _one_or_more(name: str) -> Shape:
    return {"anyOf": [part(name), _list_of(name)]}


def _listed_or_named(name: str) -> Shape:
    return {"type": ["array", "object"], "items": part(name), "additionalProperties": part(name)}


_CONDITION: Shape = {"type": ["string", "boolean"]}
_VALUES = templated(MAPPING)
_SETTING = {"set": MAPPING, "set_ctx": MAPPING, "set_iter": MAPPING}
_REPEATING = {"while": _CONDITION, "until": _CONDITION}
_INHERITED = {"policy": part("policy"), "timeout": templated(DURATION), "result": part("result")}
_ROUTING = {"mode": one_of("exclusive", "inclusive"), "on_no_match": one_of("complete", "quiet")}
_ACTION = {
    "do": one_of("continue", "retry", "jump", "break", "fail"),
    "to": TEXT,
    "attempts": templated(COUNT),
    "delay": templated(DURATION),
    "backoff": one_of("none", "fixed", "linear", "exponential"),
    "max_delay": templated(DURATION),
    "message": TEXT,
    **_SETTING,
}
_ALLOW = {"allow": templated(FLAG)}

# Tasks that a step or a pipeline may give by their kind alone, and the option that a lone value is.
SHORT_TASKS = {"sleep": "duration", "await": "signal"}
# The keys of a task besides the options of its tool.
TASK_KEYS = {
    "kind": TEXT,
    "name": TEXT,
    "desc": TEXT,
    "args": _VALUES,
    "input": _VALUES,
    "spec": part("spec"),
    **_SETTING,
    **_REPEATING,
}
# What each kind of credential must say besides where its secret is.
CREDENTIAL_KINDS = {
    "secret": (),
    "env": (),
    "credential": (),
    "bearer": (),
    "header": ("header",),
    "query": ("param",),
    "basic": ("user",),
    "oauth2": ("token_url", "client_id"),
    "postgres": (),
    "s3": ("access_key_id",),
}
CREDENTIAL_SETTINGS = (*(key for keys in CREDENTIAL_KINDS.values() for key in keys), "prefix", "scope", "origin")

PARTS: dict[str, Shape] = {
    "playbook": record(
        {
            "apiVersion": one_of("noetl.io/v2", "noetl.io/v10"),
            "kind": one_of("Playbook"),
            "metadata": {"type": "object", "properties": {"name": TEXT, "description": TEXT}},
            "workload": MAPPING,
            "keychain": _listed_or_named("credential"),
            "workbook": _listed_or_named("workbook_entry"),
            "executor": part("executor"),
            "limits": part("limits"),
            "schedule": _one_or_more("schedule"),
            "workflow": _list_of("step"),
        },
        "workflow",
    ),
    "credential": record(
        {"name": TEXT, "kind": one_of(*CREDENTIAL_KINDS), "env": TEXT, "file": TEXT}
        | dict.fromkeys(CREDENTIAL_SETTINGS, TEXT)
    ),
    "executor": record({"profile": TEXT, "version": TEXT, "spec": part("executor_spec")}),
    "executor_spec": record({"entry_step": TEXT, "final_step": TEXT, **_INHERITED}),
    "limits": record(dict.fromkeys(attrs.fields_dict(Limits), COUNT)),
    "schedule": record(
        {"name": TEXT, "cron": TEXT, "timezone": TEXT, "workload": MAPPING}, "cron", or_else=("string",)
    ),
    "step": record(
        {
            "step": TEXT,
            "desc": TEXT,
            "spec": part("spec"),
            "args": _VALUES,
            "input": _VALUES,
            "join": part("join"),
            "loop": part("loop"),
            "tool": _one_or_more("task"),
            **dict.fromkeys(SHORT_TASKS, ANY),
            **_REPEATING,
            "set": MAPPING,
            "set_ctx": MAPPING,
            "next": {"anyOf": [part("next"), TEXT, _list_of("arc")]},
            "compensate": _one_or_more("task"),
        },
        "step",
    ),
    "spec": record(_INHERITED),
    "policy": record(
        {
            "rules": _list_of("rule"),
            "admit": part("admit"),
            "failure": record({"mode": one_of("fail_fast", "best_effort")}),
            "exec": one_of("local", "distributed"),
        }
    ),
    "rule": record({"when": _CONDITION, "then": part("action"), "else": part("otherwise")}),
    "action": record(_ACTION),
    "otherwise": record({"then": part("action"), **_ACTION}),
    "admit": record({"rules": _list_of("admit_rule")}),
    "admit_rule": record({"when": _CONDITION, "then": part("admit_action"), "else": part("admit_otherwise")}),
    "admit_action": record(_ALLOW, "allow"),
    "admit_otherwise": record({"then": part("admit_action"), **_ALLOW}),
    "result": record(
        {
            "inline_max_bytes": {"type": "integer", "minimum": 0},
            "preview_max_bytes": {"type": "integer", "minimum": 0},
            "select": {"type": "array", "items": record({"path": TEXT, "as": TEXT}, "path", "as")},
            "scope": one_of("step", "execution", "workflow", "permanent"),
            "ttl": DURATION,
        }
    ),
    "loop": record(
        {"in": templated({"type": "array"}), "iterator": TEXT, "spec": part("loop_spec"), **_REPEATING},
    ),
    "loop_spec": record({"mode": one_of("sequential", "parallel"), "max_in_flight": templated(COUNT), **_INHERITED}),
    "join": record({"mode": one_of("all", "any", "each", "n_of_m"), "steps": TEXTS, "n": COUNT}),
    "next": record({"spec": record(_ROUTING), "arcs": _list_of("arc")}),
    "arc": record(
        {"step": TEXT, "when": _CONDITION, "args": _VALUES, "input": _VALUES, "set": MAPPING, "set_ctx": MAPPING},
        "step",
        or_else=("string",),
    ),
}
