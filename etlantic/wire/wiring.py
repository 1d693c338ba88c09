"""How a document's actions connect. Ours name each result by its action's id; the reference's overwrite a port."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection

import attrs

from etlantic.errors import Code, EtlanticError, Origin, located
from etlantic.wire.entries import Json, choose, get, get_each, malformed, only_keys, quoted

_REASONS = ("lineage", "fieldRead", "fieldWrite", "explicitOrder", "rulePhase", "interfaceCondition")


@attrs.frozen
class Action:
    id: str
    action: str
    target: str
    parameters: Json

    @property
    def operands(self) -> list[str]:
        """The relations that it reads. A field action's target is `relation.field`."""
        others = (get(self.parameters, key, str) for key in ("right", "other") if key in self.parameters)
        return [self.target, *others]


@attrs.frozen
class Wiring:
    # In an order in which each can be built.
    actions: list[Action]
    in_place: bool
    # For each output, the relations that its `lineage` edges come from.
    feeds: dict[str, list[str]]


def read_wiring(document: Json, inputs: Collection[str], outputs: Collection[str]) -> Wiring:
    actions: dict[str, Action] = {}
    for position, entry in enumerate(get_each(document, "actions", dict, [])):
        with located(Origin(f"actions/{position}")):
            action = _action(entry)
            if action.id in actions or action.id in inputs:
                raise malformed(f"The id {quoted(action.id)} is used twice.")
        actions[action.id] = action
    made_by = {name: action.id for action in actions.values() for name in _further_results(action)}
    after: dict[str, set[str]] = {name: set() for name in actions}
    feeds: dict[str, list[str]] = defaultdict(list)
    with located(Origin("requirements/dependencies")):
        for edge in get_each(get(document, "requirements", dict, {}), "dependencies", dict, []):
            only_keys(edge, ("from", "to", "reason"))
            source, to, reason = get(edge, "from", str), get(edge, "to", str), choose(edge, "reason", *_REASONS)
            for name in (source, to):
                if not any(name in known for known in (actions, inputs, outputs, made_by)):
                    raise dangling(name)
            if reason == "lineage" and to in outputs:
                feeds[to].append(source)
            elif source in actions and to in actions:
                after[to].add(source)
    named = [name for action in actions.values() for name in action.operands if name not in outputs]
    in_place = actions.keys().isdisjoint([*named, *(name for names in feeds.values() for name in names)])
    for action in actions.values():
        earlier = (made_by.get(name, name) for name in action.operands if name not in inputs)
        after[action.id].update(name for name in earlier if name in actions and (not in_place or name not in outputs))

    # The reference orders by edges and then by id, and fills an output once the actions on its inputs are done.
    ranks = {
        name: (action.target.partition(".")[0] not in inputs, name) if in_place else (position, name)
        for position, (name, action) in enumerate(actions.items())
    }
    return Wiring([actions[name] for name in _in_order(after, ranks)], in_place, dict(feeds))


def _action(entry: Json) -> Action:
    only_keys(entry, ("id", "objectRef", "kind"))
    name, kind = get(entry, "id", str), get(entry, "kind", dict)
    if (what := get(kind, "kind", str)) != "semanticAction":
        raise EtlanticError(
            Code.UNKNOWN_OPERATION, f"A step of kind {quoted(what)} cannot be run. Write it as an action."
        )
    only_keys(kind, ("kind", "id", "action", "target", "parameters"))
    if get(kind, "id", str, name) != name:
        raise malformed("An action has two different ids.")
    return Action(name, get(kind, "action", str), get(kind, "target", str), get(kind, "parameters", dict, {}))


def _further_results(action: Action) -> list[str]:
    return get_each(action.parameters, "outputs", str) if action.action == "dtcs:random_split" else []


def dangling(name: object) -> EtlanticError:
    return malformed(f"{quoted(name)} is referred to, but no input, output or action has that id.")


def _in_order(after: dict[str, set[str]], ranks: dict[str, tuple[int, str]]) -> list[str]:
    followers = defaultdict(list)
    for name, earlier in after.items():
        for other in earlier:
            followers[other].append(name)
    ready = sorted(ranks[name] for name, earlier in after.items() if not earlier)
    order = []
    while ready:
        _, name = heapq.heappop(ready)
        order.append(name)
        for follower in followers[name]:
            after[follower].remove(name)
            if not after[follower]:
                heapq.heappush(ready, ranks[follower])
    if stuck := [name for name, earlier in after.items() if earlier]:
        raise malformed(f"The actions form a cycle, so {quoted(stuck[0])} can never be built.")
    return order
