"""A plan as a value: immutable, canonical, and identified by its fingerprint."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs

from etlantic.ir.definition import Definition
from etlantic.ir.schema import Schema
from etlantic.wire.decoding import decode
from etlantic.wire.encoding import encode


@attrs.frozen(eq=False, repr=False, slots=False)
class Plan:
    """A checked transformation as data. It holds no rows and no run-time parameter values."""

    _definition: Definition

    @cached_property
    def _canonical(self) -> str:
        return json.dumps(encode(self._definition), sort_keys=True, separators=(",", ":"), ensure_ascii=False)

    @cached_property
    def fingerprint(self) -> str:
        """The DTCS fingerprint: the same for equal plans in every process."""
        from hashlib import sha256

        return sha256(self._canonical.encode()).hexdigest()

    @property
    def name(self) -> str:
        return self._definition.name

    @property
    def inputs(self) -> dict[str, Schema]:
        return {port.name: port.source.schema for port in self._definition.inputs}

    @property
    def outputs(self) -> dict[str, Schema]:
        return {port.name: port.relation.schema for port in self._definition.outputs}

    @property
    def roles(self) -> dict[str, str]:
        """Each output's role: valid, invalid or side."""
        return {port.name: port.role for port in self._definition.outputs}

    @property
    def requirements(self) -> dict[str, Any]:
        requirements: dict[str, Any] = self.to_dict()["requirements"]
        return requirements

    def to_dict(self) -> dict[str, Any]:
        return {**json.loads(self._canonical), "fingerprint": self.fingerprint}

    def to_json(self) -> str:
        """The `dtcs.transform-plan/2` document, with sorted keys."""
        return json.dumps(self.to_dict(), sort_keys=True, separators=(",", ":"), ensure_ascii=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def _repr_svg_(self) -> str:
        from etlantic.analysis.drawing import draw

        return draw(self._definition)

    def __repr__(self) -> str:
        return f"<Plan {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"


def load_plan(source: str | bytes | os.PathLike[str] | Mapping[str, Any]) -> Plan:
    """Reads a plan from JSON text, a path or a parsed document. Nothing is imported or executed."""
    if isinstance(source, os.PathLike):
        with open(source, "rb") as file:
            source = file.read()
    return Plan(decode(dict(source) if isinstance(source, Mapping) else json.loads(source)))
