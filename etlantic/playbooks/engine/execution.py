"""What one workflow knows of the run that it is a part of."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from etlantic.errors import EtlanticError
from etlantic.playbooks.engine.journal import Journal
from etlantic.playbooks.engine.results import Results
from etlantic.playbooks.engine.serializing import FORMAT, require_format
from etlantic.playbooks.engine.state import State
from etlantic.playbooks.keychain import Keychain
from etlantic.playbooks.language.model import Assignment, Playbook
from etlantic.playbooks.language.reading import from_document
from etlantic.playbooks.language.templates import Template
from etlantic.playbooks.language.walking import OUTCOMES, parts_of
from etlantic.playbooks.tool import Failure, Outcome

# An error as it is stored: `kind`, `code`, `message`, `retryable` and `details`.
Error = dict[str, Any]


def error_of(failure: EtlanticError, kind: str = "template") -> Error:
    details = {"file": failure.file, "line": failure.line} if failure.file and kind == "template" else {}
    error: Error = Outcome(error=Failure(kind, failure.message, failure.code, details=details)).envelope()["error"]
    return error


class Program:
    """A playbook, and what its templates read."""

    def __init__(self, playbook: Playbook) -> None:
        self.playbook = playbook
        parts = {name: list(parts_of(step)) for name, step in playbook.steps.items()}
        readings = {
            name: {reading.path for part in found if isinstance(part, Template) for reading in part.readings}
            for name, found in parts.items()
        }
        self.names_read = {name: {path[0] for path in paths} for name, paths in readings.items()}
        # Pages are kept in memory only for a playbook that could ask for their manifest, or for an outcome whole.
        outcomes = {*playbook.steps, *(task.label for _, task in playbook.tasks()), *OUTCOMES, "event"}
        self.gathers = any(
            "manifest" in path or outcomes.issuperset(path) for paths in readings.values() for path in paths
        )
        self.assignments = [part for found in parts.values() for part in found if isinstance(part, Assignment)]
        self.numbers = {assignment: number for number, assignment in enumerate(self.assignments)}


# By their documents, the playbooks that runs began with in this process, which need no second reading.
_begun = WeakValueDictionary[str, Playbook]()


@lru_cache(maxsize=64)
def _program(document: str) -> Program:
    return Program(_begun.get(document) or from_document(json.loads(document)))


def beginning(
    results: Results, run: str, playbook: Playbook, workload: Mapping[str, Any], key: str, **calling: Any
) -> dict[str, Any]:
    """What each workflow of a run is given. `key` tells this run from one of the same id in another state."""
    _begun[json.dumps(document := playbook.document)] = playbook
    origin = {"document": document, "workload": workload, "key": key, "id": run, "depth": 0, "parent": None, **calling}
    return {"format": FORMAT, "run": run, "origin": results.pack(origin)}


class Execution:
    def __init__(self, state: State, journal: Journal, given: Mapping[str, Any]) -> None:
        require_format(given["format"], "The run")
        self.state, self.journal = state, journal
        # The run that the user began. A sub-playbook shares its signals, results and queue.
        self.run: str = given["run"]
        self.results = Results(state, self.run)
        self.beginning = {name: given[name] for name in ("format", "run", "origin")}
        self.origin: dict[str, Any] = self.results.unpack(given["origin"])
        self.program = _program(json.dumps(self.origin["document"]))
        self.playbook = self.program.playbook
        self.workload = {**self.playbook.workload, **self.origin["workload"]}

    @cached_property
    def keychain(self) -> Keychain:
        return Keychain(self.playbook.keychain, self.playbook.folder)
