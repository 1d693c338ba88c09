"""State is JSON. Nothing is pickled, and a row that claims to be a pickle is refused."""

from __future__ import annotations

import json
import threading
from datetime import datetime
from typing import Any

from dbos import Serializer, _serialization

from etlantic.errors import Code, EtlanticError

# Of the tables, the records and the order in which a run writes them. docs/playbook-runs.md describes it.
FORMAT = 1


class JsonSerializer(Serializer):
    def serialize(self, data: Any) -> str:
        return json.dumps(data, separators=(",", ":"), default=_as_json)

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "etlantic_json"


def _as_json(value: Any) -> Any:
    """DBOS itself stores two things that are not JSON: a schedule's time, and what a workflow raised."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, EtlanticError):
        return {"code": value.code, "message": value.message}
    if isinstance(value, Exception):
        return {"code": Code.STATE_FAILED.value, "message": f"The run was stopped by {type(value).__name__}."}
    raise TypeError(f"A {type(value).__name__} cannot be stored as JSON")


def require_format(version: Any, what: str) -> None:
    if version != FORMAT:
        raise EtlanticError(
            Code.STATE_FAILED, f"{what} has format {version}, and this release reads {FORMAT}. Upgrade."
        )


class _Pickles(_serialization.DefaultSerializer):
    """DBOS unpickles any row that is tagged as a pickle, whatever its serializer. A host's own DBOS still may."""

    refused_everywhere = False

    def __init__(self) -> None:
        self._thread = threading.local()

    def refuse_in_this_thread(self) -> None:
        self._thread.refuses = True

    def deserialize(self, serialized_data: str) -> Any:
        if self.refused_everywhere or hasattr(self._thread, "refuses"):
            raise EtlanticError(Code.STATE_FAILED, "The state holds a pickle, which ETLantic neither writes nor reads.")
        return super().deserialize(serialized_data)


pickles = _serialization.DBOSDefaultSerializer = _Pickles()
