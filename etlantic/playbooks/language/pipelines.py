"""Reads tasks, in either spelling, and fills in those that call an entry of the workbook."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

import attrs

from etlantic.errors import Code, EtlanticError, Origin, suggest
from etlantic.playbooks.language import templates
from etlantic.playbooks.language.grammar import SHORT_TASKS, TASK_KEYS
from etlantic.playbooks.language.model import ResultSpec, Task
from etlantic.playbooks.language.nodes import Node
from etlantic.playbooks.language.policies import Spec, read_assignments, read_spec
from etlantic.playbooks.shapes import ANY, MAPPING, TEXT, record, templated
from etlantic.playbooks.tool import Tool, tool_named

_OWN_KEYS = {**record(TASK_KEYS), "additionalProperties": ANY}


def read_pipeline(items: Iterable[Node], spec: Spec, workbook: Mapping[str, Node]) -> tuple[Task, ...]:
    tasks: dict[str, Task] = {}
    for index, item in enumerate(items):
        if not item.fits(MAPPING):
            continue
        label, body = _labelled(item)
        task = read_task(label or f"task_{index}", body, spec, workbook)
        if task.label in tasks:
            item.complain(f"Two tasks of this pipeline have the label {task.label!r}. Rename one.")
        tasks[task.label] = task
    return tuple(tasks.values())


def _labelled(item: Node) -> tuple[str | None, Node]:
    if len(item.value) == 1 and "kind" not in item.value:
        ((key, body),) = item.entries().items()
        is_short = key in SHORT_TASKS and not body["kind"]
        if isinstance(body.value, dict) and not is_short:
            return key, body
    return name if isinstance(name := item["name"].value, str) else None, item


def read_task(label: str, written: Node, spec: Spec, workbook: Mapping[str, Node]) -> Task:
    """A task that cannot be read has no kind."""
    body = written.as_a(_OWN_KEYS)
    kind, options = _kind_and_options(body)
    args, entry = body.either("args", "input"), body.holding(None)
    if kind.value == "workbook":
        entry = _workbook_entry(options.pop("task", body["name"].otherwise(label)), workbook).as_a(_OWN_KEYS)
        kind, shared = _kind_and_options(entry) if entry else (entry, {})
        options = shared | options
        spec = spec | read_spec(entry["spec"].as_a("spec"))
    spec = spec | (own := read_spec(body["spec"].as_a("spec")))
    if own.keys() & {"admit", "failure_mode", "exec"}:
        body["spec"]["policy"].complain("A task's policy has only `rules`. The rest belongs to its step or loop.")
    defaults = entry.either("args", "input")
    if isinstance(defaults.value, dict):
        defaults = defaults.holding({key: each for key, each in defaults.value.items() if key not in args.entries()})
    if tool := _tool(kind):
        if not tool.takes_args:
            # In the newer spelling, a tool's options may stand in `input`.
            inside = defaults.entries() | args.entries()
            options = {key: node for key, node in inside.items() if key in tool.options} | options
        options = _fitting(options, tool, body, kind.value)
    return Task(
        label=label,
        kind=kind.value if tool else "",
        written={name: node.value for name, node in options.items()},
        options={name: _option(name, node, tool) for name, node in options.items()} if tool else {},
        args=args.optional_template(),
        default_args=defaults.optional_template(),
        rules=spec.get("rules", ()),
        set=tuple(each for owner in (entry, body) for each in read_assignments(owner, ("ctx", "iter", "step"))),
        while_=(body["while"] or entry["while"]).condition(),
        until=(body["until"] or entry["until"]).condition(),
        timeout=spec.get("timeout"),
        result=ResultSpec(**{name: spec[name] for name in attrs.fields_dict(ResultSpec) if name in spec}),
        is_durable=bool(tool and tool.is_durable),
        origin=body.origin,
        place_of=partial(_place_of, options, body),
    )


def _place_of(options: Mapping[str, Node], body: Node, name: str = "", *rest: str | int) -> Origin:
    """Inside text, a number counts its lines."""
    if name not in options:
        return body.origin
    node = options[name]
    if isinstance(node.value, str) and rest and isinstance(rest[0], int):
        return node.origin._replace(line=(node.origin.line or 1) + rest[0])
    return node.source.origin((*node.path, *rest))


def _kind_and_options(body: Node) -> tuple[Node, dict[str, Node]]:
    options = {key: node for key, node in body.entries().items() if key not in TASK_KEYS}
    if body["kind"] or body["kind"].is_faulty:
        return body["kind"], options
    for kind, main in SHORT_TASKS.items():
        if (short := options.pop(kind, None)) is not None:
            return short.holding(kind), options | (short.entries() if isinstance(short.value, dict) else {main: short})
    near = [key for key in options if suggest(key, ["kind"]).startswith("Did")]
    body.complain(
        "A task needs `kind`, the name of its tool." + "".join(f" Is {key!r} meant to be it?" for key in near)
    )
    return body["kind"], options


def _workbook_entry(name: Node, workbook: Mapping[str, Node]) -> Node:
    if name.fits(TEXT) and name.value not in workbook:
        advice = suggest(name.value, workbook, "entries")
        name.complain(f"The workbook has no entry {name.value!r}. {advice}", Code.UNKNOWN_IN_PLAYBOOK)
    return name.holding(None) if name.is_faulty else workbook[name.value]


def _tool(kind: Node) -> Tool | None:
    if kind.value == "workbook":
        kind.complain("An entry of the workbook cannot call another.")
    elif kind:
        try:
            return tool_named(kind.value)
        except EtlanticError as problem:
            kind.complain(problem.message, next(code for code in Code if code == problem.code))
    return None


def _fitting(options: Mapping[str, Node], tool: Tool, body: Node, kind: str) -> dict[str, Node]:
    fitting = {}
    for name, node in options.items():
        if name not in tool.options and not node and name == next(iter(body.value)):
            node.complain(f"The label {name!r} has nothing under it. Indent the task's keys further than the label.")
        elif name not in tool.options:
            advice = suggest(name, [*tool.options, *TASK_KEYS], "keys")
            node.complain(f"The tool {kind!r} has no option {name!r}. {advice}")
        elif node and node.fits(tool.options[name] if name in tool.verbatim else templated(tool.options[name])):
            fitting[name] = node
    for group in tool.required:
        if len(given := [name for name in group if options.get(name)]) != 1:
            wanted = " or ".join(f"`{name}`" for name in given or group)
            body.complain(f"The tool {kind!r} {'takes only one of' if given else 'needs'} {wanted}.")
    return fitting


def _option(name: str, node: Node, tool: Tool) -> templates.Template:
    if name in tool.verbatim:
        return templates.constant(node.value, node.origin)
    return node.template(in_pieces=name in tool.in_pieces)
