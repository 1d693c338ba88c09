"""What a run has come to, as its events tell it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import attrs

_STATUSES = {"step.started": "running", "step.done": "done", "step.failed": "failed", "step.skipped": "skipped"}


@attrs.frozen(kw_only=True)
class Run:
    """A run of a playbook. Times are in seconds since 1970."""

    id: str
    playbook: str
    # `done`, `failed` or `cancelled`, and until then `queued`, `running` or `interrupted`.
    status: str
    started: float
    ended: float | None
    error: dict[str, Any] | None
    ctx: dict[str, Any] = attrs.field(factory=dict)
    steps: dict[str, dict[str, Any]] = attrs.field(factory=dict)


class Summary:
    """Each step that has been reached, in that order, and the small values of `ctx`."""

    def __init__(self) -> None:
        self.steps: dict[str, dict[str, Any]] = {}
        self.ctx: dict[str, Any] = {}

    def add(self, events: Iterable[dict[str, Any]]) -> None:
        for event in events:
            if "step" in event:
                self._add(event["name"], event)

    def _add(self, name: str, event: dict[str, Any]) -> None:
        if name == "step.scheduled":
            counts = {"runs": 0, "tasks": 0, "retries": 0}
            earlier = self.steps.get(event["step"], counts)
            times = {"started": event["at"], "ended": None}
            self.steps[event["step"]] = {"status": "scheduled", **{key: earlier[key] for key in counts}, **times}
        if name == "step.skipped" and event["step"] not in self.steps:
            self._add("step.scheduled", event)
        step = self.steps[event["step"]]
        match name:
            case "step.started":
                step["runs"] += 1
            case "step.done" | "step.failed" | "step.skipped":
                step.update({key: event[key] for key in ("error", "reason") if key in event}, ended=event["at"])
                step.pop("task", None)
                self.ctx |= event.get("ctx", {})
            case "loop.started":
                step["loop"] = {"items": event["items"], "done": 0, "failed": 0}
            case "loop.iteration.done" | "loop.iteration.failed" if "loop" in step:
                step["loop"][name.rpartition(".")[2]] += 1
            case "task.attempt.started":
                step["tasks" if event["attempt"] == 1 else "retries"] += 1
                if not step["ended"]:
                    step["task"] = event["task"]
            case "task.waiting" if not step["ended"] and "playbook" not in event:
                step |= {"status": "waiting", "awaits": {"signal": event.get("signal"), "until": event["until"]}}
            case "task.attempt.done" | "task.attempt.failed" if step.pop("awaits", None):
                step["status"] = "running"
            case "compensation.started" | "compensation.done" | "compensation.failed":
                step["compensation"] = name.rpartition(".")[2]
        step["status"] = _STATUSES.get(name, step["status"])
