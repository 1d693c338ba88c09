"""How templates see outcomes and `ctx`. A stored result is fetched when it is read, so its size changes no value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from etlantic.playbooks.engine.results import Results

# As it is stored: `status`, `data`, `ref`, `extracted`, `error`, `meta` and the tool's facts. A step's may also have
# `tasks` and `parts` by label, and `iterations`.
Envelope = dict[str, Any]
# Marks a ResultRef that stands in `ctx` for its value.
STANDS_IN = "stands_in"
_INNER = ("tasks", "parts", "iterations")


def result_of(envelope: Envelope, results: Results) -> Any:
    if "iterations" in envelope:
        return [result_of(part, results) for part in envelope["iterations"]]
    return results.shared(envelope["ref"]) if envelope.get("ref") else envelope.get("data")


def part_of(envelope: Envelope) -> dict[str, Any]:
    return {"ref": envelope["ref"]} if envelope.get("ref") else {"data": envelope.get("data")}


class OutcomeView(Mapping[str, Any]):
    """A task's or a step's envelope. Other keys are those of a step's tasks, and then of the result."""

    def __init__(self, envelope: Envelope, parts: list[Any] | None, results: Results, *, is_attempt: bool = False):
        self._envelope, self._parts, self._results = envelope, parts, results
        # An attempt is copied without its manifest, or to keep each page would copy all those before it.
        self._lists_manifest = "parts" in envelope or (parts is not None and not is_attempt)

    def __getitem__(self, key: str) -> Any:
        envelope = self._envelope
        if key in ("result", "data"):
            return result_of(envelope, self._results)
        if key == "manifest":
            # A step's is that of the last of its tasks that gave anything.
            parts = self._parts or next(filter(None, reversed(envelope.get("parts", {}).values())), [])
            return {"kind": "manifest", "strategy": "append", "merge_path": None, "parts": parts}
        if key in envelope and key not in _INNER:
            return envelope[key]
        if key in envelope.get("tasks", ()):
            return OutcomeView(envelope["tasks"][key], envelope["parts"].get(key, []), self._results)
        result = None if "iterations" in envelope else result_of(envelope, self._results)
        if isinstance(result, dict):
            return result[key]
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        own = (key for key in self._envelope if key not in (*_INNER, "data"))
        return iter((*own, "result", *(["manifest"] if self._lists_manifest else [])))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class CtxView(Mapping[str, Any]):
    def __init__(self, values: dict[str, Any], results: Results) -> None:
        self._values, self._results = values, results

    def __getitem__(self, key: str) -> Any:
        value = self._values[key]
        is_reference = type(value) is dict and value.get(STANDS_IN) is True and value.get("kind") == "result_ref"
        return self._results.shared(value) if is_reference else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class EventName(str):
    """The grammar has had several names for the end of a step, and a guard may use any."""

    __slots__ = ()
    _ALIASES = {  # noqa: RUF012
        "step.done": ("call.done", "step.exit"),
        "loop.done": ("step.done", "call.done", "step.exit"),
        "step.failed": ("call.error", "step.exit"),
    }

    def __eq__(self, other: object) -> bool:
        return other in (name := "".join(self), *self._ALIASES.get(name, ()))

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
