"""A plan as a value: immutable, canonical, and identified by its fingerprint."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs

from etlantic.analysis.determinism import determinism_of
from etlantic.analysis.enforcement import with_guarded_outputs, with_guards
from etlantic.ir.definition import Definition
from etlantic.ir.schema import Schema
from etlantic.limits import Limits, limited
from etlantic.wire.documents import canonical, check_budgets, read_document


@attrs.frozen(eq=False, repr=False, slots=False)
class Plan:
    """A checked transformation as data. It holds no rows and no run-time parameter values."""

    _definition: Definition
    # A plan that ETLantic wrote keeps its text, so the fingerprint that was reviewed is the one that runs.
    _saved: str | None = None
    # What a loaded document said that its definition does not.
    _extensions: Mapping[str, Any] = attrs.field(factory=dict)
    _migrated_from: str | None = None

    @cached_property
    def _canonical(self) -> str:
        # A program that only runs its transformations never loads the encoder or the loader.
        from etlantic.wire.encoding import encode

        if self._saved is not None:
            return self._saved
        document = encode(self._definition)
        document["extensions"].update(self._extensions)
        if self._migrated_from:
            document["requirements"]["migratedFrom"] = self._migrated_from
        return canonical(document)

    @cached_property
    def fingerprint(self) -> str:
        """The DTCS fingerprint: the same for equal plans in every process."""
        from etlantic.wire.loading import dtcs_fingerprint, fingerprint_of

        # Only someone else's extension can hold a float, which DTCS spells in its own way.
        theirs = dtcs_fingerprint(json.loads(self._canonical)) if self._extensions else None
        return theirs or fingerprint_of(self._canonical)

    @property
    def name(self) -> str:
        """The transformation's name."""
        return self._definition.name

    @property
    def inputs(self) -> dict[str, Schema]:
        """Each input's schema."""
        return {port.name: port.contract for port in self._definition.inputs}

    @property
    def outputs(self) -> dict[str, Schema]:
        """Each output's schema."""
        return {port.name: port.relation.schema for port in with_guarded_outputs(self._definition).outputs}

    @property
    def roles(self) -> dict[str, str]:
        """Each output's role: valid, invalid or side."""
        return {port.name: port.role for port in self._definition.outputs}

    @property
    def requirements(self) -> dict[str, Any]:
        """What the plan needs of an engine, as its document lists it under `requirements`."""
        requirements: dict[str, Any] = self.to_dict()["requirements"]
        return requirements

    @cached_property
    def determinism(self) -> str:
        """`deterministic`, `run-stable` (it reads the run's clock, id or seed) or `nondeterministic`."""
        return determinism_of(with_guards(self._definition))

    @property
    def lineage(self) -> list[dict[str, Any]]:
        """The input columns and parameters behind each output column, and behind each output's rows."""
        from etlantic.review.lineage import lineage_of

        return lineage_of(self._definition)

    def to_dict(self) -> dict[str, Any]:
        """The document as JSON data, with its fingerprint."""
        return {**json.loads(self._canonical), "fingerprint": self.fingerprint}

    def to_json(self, *, limits: Limits | None = None) -> str:
        """The `dtcs.transform-plan/2` document, with sorted keys. One past the `limits` is refused."""
        with limited(limits) as budget:
            document = self.to_dict()
            check_budgets(document, budget)
            text = canonical(document)
            budget.check("bytes", len(text.encode()))
        return text

    def to_contract(self, *, version: str = "1.0.0") -> dict[str, Any]:
        """The ports as a DTCS contract, which `dtcs.validate` accepts."""
        from etlantic.wire.contracts import export_contract

        return export_contract(self._definition, version)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __copy__(self) -> Plan:
        return self

    def __deepcopy__(self, memo: object) -> Plan:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._canonical,)

    def _repr_svg_(self) -> str:
        from etlantic.review.drawing import draw

        return draw(self._definition)

    def __repr__(self) -> str:
        return f"<Plan {self.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"


def _unpickled(text: str) -> Plan:
    """Whoever unpickles trusts the data already, so no limit applies."""
    unlimited = {field.name: sys.maxsize for field in attrs.fields(Limits) if field.name != "depth"}
    return load_plan(text.encode(), limits=Limits(**unlimited))


def load_plan(source: str | bytes | os.PathLike[str] | Mapping[str, Any], *, limits: Limits | None = None) -> Plan:
    """Reads a plan from JSON text, a path or a parsed document. Nothing is imported or executed.

    A string that is not JSON text is a path, so pass text from someone you do not trust as bytes.
    """
    from etlantic.wire.loading import OUR_EXTENSIONS, load

    with limited(limits) as budget:
        document = read_document(source, budget)
        loaded = load(document, budget)
    document.pop("fingerprint", None)
    extensions = {key: value for key, value in (document.get("extensions") or {}).items() if key not in OUR_EXTENSIONS}
    return Plan(loaded.definition, canonical(document) if loaded.is_ours else None, extensions, loaded.migrated_from)
