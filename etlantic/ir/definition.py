"""A whole transformation: its ports, and the relation behind each output."""

from __future__ import annotations

from enum import IntEnum

import attrs

from etlantic.ir.expressions import Literal, ParamRef
from etlantic.ir.provenance import without_provenance
from etlantic.ir.relations import Relation, Source
from etlantic.ir.rules import NO_TERMS, Terms
from etlantic.ir.schema import Schema

OUTPUT_ROLES = ("valid", "invalid", "side")


class Measured(IntEnum):
    """For which joins Spark learns the size of some rows in time to broadcast them."""

    NEVER = 0
    FOR_OUTER_JOINS = 1
    FOR_JOINS_ON_KEYS = 2
    ALWAYS = 3


@attrs.frozen
class Arrival:
    """What decides the order that Spark would give the rows of an input, and of the steps over it."""

    # Whether they are local rows, or files that Spark reads as one partition.
    is_small: bool
    size: int
    measured: Measured


@attrs.frozen
class InputPort:
    source: Source
    contract_id: str | None = None
    terms: Terms = NO_TERMS
    # Only for a SparkSession's frame, whose rows keep their order. No saved plan has it.
    arrival: Arrival | None = None
    # Whether a run may leave it out, and then reads no rows.
    is_optional: bool = False

    @property
    def name(self) -> str:
        return self.source.port

    @property
    def contract(self) -> Schema:
        """The columns that the data must have."""
        return without_provenance(self.source.schema)


@attrs.frozen
class ParameterPort:
    ref: ParamRef
    default: Literal | None = None
    terms: Terms = NO_TERMS

    @property
    def name(self) -> str:
        return self.ref.name


@attrs.frozen
class OutputPort:
    name: str
    relation: Relation
    role: str = "valid"
    contract_id: str | None = None
    # The contract's columns. It may allow nulls and states that the relation never has.
    declared: Schema | None = None
    terms: Terms = NO_TERMS

    @property
    def schema(self) -> Schema:
        return self.relation.schema if self.declared is None else self.declared


@attrs.frozen(eq=False)
class Definition:
    name: str
    inputs: tuple[InputPort, ...]
    parameters: tuple[ParameterPort, ...]
    outputs: tuple[OutputPort, ...]
    # The name of the dialect that the frames of its outputs have.
    dialect: str = "portable"
    # The release of the zone database that a loaded plan names, if the installed one has other rules for its zones.
    absent_zone_data: str | None = None
