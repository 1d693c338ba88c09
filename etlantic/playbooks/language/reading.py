"""Builds the model from a playbook's document, which is the JSON that a run stores.

Format 1 has `format`, the file's `path`, its `content` as it was written, and the `lines` of the content's parts.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.playbooks.keychain import Entry
from etlantic.playbooks.language.grammar import CREDENTIAL_KINDS, CREDENTIAL_SETTINGS, SHORT_TASKS
from etlantic.playbooks.language.model import Arc, Join, Limits, Loop, Playbook, Schedule, Step
from etlantic.playbooks.language.nodes import Node, PlaybookError, Source
from etlantic.playbooks.language.pipelines import read_pipeline, read_task
from etlantic.playbooks.language.policies import Spec, read_assignments, read_spec
from etlantic.playbooks.shapes import ANY, MAPPING, TEXT, is_template, record

FORMAT = 1
_MOST_IN_FLIGHT = 10


def from_document(document: Mapping[str, Any]) -> Playbook:
    """Reads no file, and does not repeat the checks that the playbook passed when its run began."""
    if document.get("format") != FORMAT:
        message = f"The playbook is stored in format {document.get('format')!r}, and this ETLantic reads {FORMAT}."
        raise EtlanticError(Code.PLAN_VERSION, f"{message} Upgrade ETLantic.")
    source = Source(document["path"], document["lines"])
    playbook = read_playbook(document, source)
    if source.problems:
        raise PlaybookError.of(source.problems)
    return playbook


def read_playbook(document: Mapping[str, Any], source: Source) -> Playbook:
    """As much of the model as can be read. What cannot is noted in `source`."""
    root = Node(document["content"], (), source).otherwise({}).as_a("playbook")
    path = Path(document["path"])
    executor = root["executor"].as_a("executor")["spec"].as_a("executor_spec")
    spec = read_spec(executor)
    workbook = {name: _workbook_task(entry) for name, entry in _named(root["workbook"]).items()}
    for name, entry in workbook.items():
        read_task(name, entry, {}, {})
    steps: dict[str, Step] = {}
    for written in root["workflow"]:
        if (node := written.as_a("step"))["step"]:
            step = _step(node, spec, workbook)
            if steps.setdefault(step.name, step) is not step:
                node["step"].complain(f"Two steps have the name {step.name!r}. Rename one.")
    if root["workflow"].value == []:
        root["workflow"].complain("`workflow` needs at least one step.")
    for end in (executor["entry_step"], executor["final_step"]):
        if end and end.value not in steps:
            advice = suggest(end.value, steps, "steps")
            end.complain(f"There is no step {end.value!r}. {advice}", Code.UNKNOWN_IN_PLAYBOOK)
    return Playbook(
        name=root["metadata"]["name"].value or path.stem,
        description=root["metadata"]["description"].value or "",
        path=path,
        workload=root["workload"].value or {},
        keychain={name: _credential(name, entry) for name, entry in _named(root["keychain"]).items()},
        steps=steps,
        entry_step=executor["entry_step"].value or ("start" if "start" in steps else next(iter(steps), "")),
        final_step=executor["final_step"].value,
        schedules=_schedules(root["schedule"]),
        limits=Limits(**{key: each.value for key, each in root["limits"].as_a("limits").entries().items() if each}),
        document=document,
    )


def _named(entries: Node) -> dict[str, Node]:
    """From a list whose items have a `name`, or from a mapping."""
    if isinstance(entries.value, dict):
        return {name: entry for name, entry in entries.entries().items() if entry.otherwise({}).fits(MAPPING)}
    found: dict[str, Node] = {}
    for entry in entries:
        is_named = entry.fits({**record({"name": TEXT}, "name"), "additionalProperties": ANY})
        if is_named and found.setdefault(entry["name"].value, entry) is not entry:
            entry.complain(f"Two entries have the name {entry['name'].value!r}. Rename one.")
    return found


def _workbook_task(entry: Node) -> Node:
    if entry["tool"]:
        entry = entry.as_a(record({"name": TEXT, "desc": TEXT, "tool": MAPPING}))["tool"]
    return entry.otherwise({})


def _credential(name: str, written: Node) -> Entry:
    inline = [key for key in written.entries() if key in ("value", "token", "password", "secret", "client_secret")]
    for key in inline:
        written[key].complain("A playbook is stored with each run, so it holds no secret. Give `env` or `file`.")
    entry = written.holding({key: each.value for key, each in written.entries().items() if key not in inline})
    entry = entry.as_a("credential")
    kind = entry["kind"].value or "secret"
    if entry["env"] and entry["file"]:
        entry.complain("A credential comes from `env` or from `file`, not from both.")
    if entry["env"] and not re.fullmatch(r"[A-Za-z_]\w*", entry["env"].value):
        entry["env"].complain("`env` is the name of an environment variable.")
    for key in CREDENTIAL_KINDS[kind]:
        if not entry[key]:
            entry.complain(f"A credential of the kind {kind!r} needs `{key}`.")
    for key in ("file", *CREDENTIAL_SETTINGS):
        if is_template(entry[key].value):
            entry[key].complain("The keychain takes no templates.")
    return Entry(
        name=name,
        kind=kind,
        env=None if entry["file"] else entry["env"].value or re.sub(r"\W", "_", name).upper(),
        file=entry["file"].value,
        settings={key: entry[key].value for key in CREDENTIAL_SETTINGS if entry[key]},
    )


def _schedules(written: Node) -> tuple[Schedule, ...]:
    found: dict[str, Schedule] = {}
    for index, item in enumerate(written):
        node = item.as_a("schedule")
        cron, name = node if isinstance(node.value, str) else node["cron"], node["name"].value or str(index)
        if name in found:
            node.complain(f"Two schedules have the name {name!r}. Rename one.")
        if cron:
            zone, workload = node["timezone"].value, node["workload"].value or {}
            found[name] = Schedule(name=name, cron=cron.value, timezone=zone, workload=workload, origin=cron.origin)
    return tuple(found.values())


def _step(node: Node, inherited: Spec, workbook: Mapping[str, Node]) -> Step:
    loop = node["loop"].as_a("loop")
    loop_spec = loop["spec"].as_a("loop_spec")
    step_spec = inherited | read_spec(node["spec"].as_a("spec"))
    spec = step_spec | read_spec(loop_spec)
    waits = [node.holding({kind: node[kind].value}) for kind in SHORT_TASKS if node[kind]]
    routing = node["next"].as_a("next") if isinstance(node["next"].value, dict) else node.holding(None)
    arcs = (each.as_a("arc") for each in (routing["arcs"] if routing else node["next"]))
    for key in ("while", "until"):
        if node[key] and loop[key]:
            loop[key].complain(f"The step has `{key}` already. Keep one.")
    return Step(
        name=node["step"].value,
        description=node["desc"].value or "",
        input=node.either("args", "input").optional_template(),
        admit=spec.get("admit", ()),
        join=_join(node["join"].as_a("join")),
        loop=_loop(loop, loop_spec, spec) if loop else None,
        tasks=read_pipeline([*waits, *node["tool"]], spec, workbook),
        while_=(node["while"] or loop["while"]).condition(),
        until=(node["until"] or loop["until"]).condition(),
        failure_mode=spec.get("failure_mode", "fail_fast"),
        set=read_assignments(node, ("ctx", "step")),
        arcs=tuple(_arc(arc) for arc in arcs if arc["step"] or isinstance(arc.value, str)),
        mode=routing["spec"]["mode"].value or "exclusive",
        on_no_match=routing["spec"]["on_no_match"].value or "complete",
        compensate=read_pipeline(node["compensate"], step_spec, workbook),
        origin=node.origin,
    )


def _loop(loop: Node, own: Node, spec: Spec) -> Loop | None:
    if not loop["in"] and not loop["in"].is_faulty:
        if loop["iterator"] or not (loop["while"] or loop["until"]):
            loop.complain("`loop` needs the key `in`, with its items.")
        return None
    if (iterator := loop["iterator"].value or "item") in ("index", "parent"):
        loop["iterator"].complain(f"iter.{iterator} has a meaning already. Choose another name.")
    return Loop(
        items=loop["in"].template(),
        iterator=iterator,
        mode=own["mode"].value or "sequential",
        max_in_flight=own["max_in_flight"].otherwise(_MOST_IN_FLIGHT).template(),
        exec=spec.get("exec"),
    )


def _join(join: Node) -> Join:
    mode: Any = join["mode"].value or ("n_of_m" if join["n"] else "all")
    if (mode == "n_of_m") != bool(join["n"]) and not (join["n"].is_faulty or join["mode"].is_faulty):
        join.complain("`mode: n_of_m` and `n`, the number of branches to wait for, go together.")
    return Join(
        mode=mode, steps=tuple(each.value for each in join["steps"]) or None, n=join["n"].value, origin=join.origin
    )


def _arc(arc: Node) -> Arc:
    target = arc["step"] or arc
    return Arc(
        step=target.value,
        when=arc["when"].condition(),
        args=arc.either("args", "input").optional_template(),
        set=read_assignments(arc, ("ctx", "step")),
        origin=target.origin,
    )
