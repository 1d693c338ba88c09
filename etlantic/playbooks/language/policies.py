"""Reads `spec`, with its rules, and what `set` assigns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from etlantic.playbooks.language.model import Admission, Assignment, Rule
from etlantic.playbooks.language.nodes import Node
from etlantic.playbooks.shapes import keys_of, seconds

# One level's settings, flat, so that a level is laid over another with `|`.
Spec = dict[str, Any]


def read_spec(spec: Node) -> Spec:
    policy, result = spec["policy"].as_a("policy"), spec["result"].as_a("result")
    admit = policy["admit"].as_a("admit")["rules"]
    settings = {
        "rules": tuple(_rule(*pair) for pair in _branches(policy["rules"], "")) if policy["rules"] else None,
        "admit": tuple(_admission(*pair) for pair in _branches(admit, "admit_")) if admit else None,
        "failure_mode": policy["failure"]["mode"].value,
        "exec": policy["exec"].value,
        "timeout": spec["timeout"].optional_template(),
        **(result.value or {}),
        "ttl": seconds(result["ttl"].value),
        "select": {each["as"].value: _path(each["path"]) for each in result["select"]} if result["select"] else None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _branches(rules: Node, prefix: str) -> Iterator[tuple[Node, Node]]:
    """The `when` and the action of each rule."""
    is_closed = False
    for written in rules:
        if not (rule := written.as_a(f"{prefix}rule")):
            continue
        if is_closed:
            rule.complain("This rule is never tried, since the rule before it always applies.")
        is_closed = "when" not in written.value
        if "else" in written.value:
            if len(rule.value) > 1:
                rule["else"].complain("`else` is a rule of its own. Start it with a dash.")
            action = rule["else"].as_a(f"{prefix}otherwise")
            if action["then"] and len(action.value) > 1:
                action.complain("With `then`, the whole action goes inside it.")
            yield rule["when"], action["then"].as_a(f"{prefix}action") or action
        elif rule["then"]:
            yield rule["when"], rule["then"].as_a(f"{prefix}action")
        elif rule.value == written.value:
            rule.complain("A rule needs `then`, which says what to do.")


def _rule(when: Node, then: Node) -> Rule:
    do = then["do"].otherwise("continue").value
    if do == "jump" and not then["to"]:
        then.complain("`do: jump` needs `to`, with a task's label.")
    for key, action in {"to": "jump", "attempts": "retry", "backoff": "retry", "message": "fail"}.items():
        if then[key] and do != action and not then["do"].is_faulty:
            then[key].complain(f"`{key}` goes with `do: {action}`.")
    return Rule(
        when=when.condition(),
        do=do,
        to=then["to"].value,
        attempts=then["attempts"].otherwise(3).template(),
        delay=then["delay"].otherwise(0).template(),
        backoff=then["backoff"].otherwise("fixed").value,
        max_delay=then["max_delay"].optional_template(),
        set=read_assignments(then, ("ctx", "iter", "step")),
        message=then["message"].optional_template(),
        origin=then["to"].origin,
    )


def _admission(when: Node, then: Node) -> Admission:
    return Admission(when=when.condition(), allow=then["allow"].condition() or then.holding(True).template())


def _path(written: Node) -> tuple[str | int, ...]:
    if (keys := keys_of(written.value)) is None:
        written.complain("A path is made of keys and indexes, as in $.paging.pages[0].")
    return keys or ()


def read_assignments(owner: Node, scopes: tuple[str, ...]) -> tuple[Assignment, ...]:
    targets: list[tuple[Any, str, Node]] = []
    for key, node in owner.entries().items():
        if key in ("set_ctx", "set_iter"):
            targets += _within(key.removeprefix("set_"), node.entries())
        elif key == "set":
            for target, value in node.entries().items():
                scope, _, name = target.partition(".")
                is_group = not name and scope in scopes and isinstance(value.value, dict)
                targets += _within(scope, value.entries()) if is_group else [(scope, name, value)]
    found = []
    for scope, name, value in targets:
        if scope not in scopes or not name or "." in name:
            forms = " or ".join(f"{each}.NAME" for each in scopes)
            value.complain(f"{value.path[-1]!r} cannot be set here. What can be set is {forms}.")
        else:
            found.append(Assignment(scope=scope, name=name, value=value.template()))
    return tuple(found)


def _within(scope: str, values: Mapping[str, Node]) -> list[tuple[Any, str, Node]]:
    return [(scope, name, value) for name, value in values.items()]
