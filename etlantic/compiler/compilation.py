"""What the passes share while one plan is compiled for one engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from etlantic.analysis.ranges import Ranges
from etlantic.interface.compiler import Compiler
from etlantic.interface.program import NO_FACTS, Facts
from etlantic.ir.definition import Arrival
from etlantic.ir.expressions import ColumnId
from etlantic.ir.relations import Relation
from etlantic.ir.schema import Field, Schema

# A plan as a pass takes and gives it: the last step of each output.
Outputs = Mapping[str, Relation]


@attrs.frozen(eq=False)
class Compilation:
    compiler: Compiler[Any]
    zone: str
    # The schema of each input's table.
    given: Mapping[str, Schema]
    # What is certain of an input's column, by port and position.
    facts: Callable[[str, int], Facts] = lambda port, position: NO_FACTS
    # Without rewrites, nothing optional is done.
    rewrites: bool = True
    # By port, for a SparkSession's frame. No other plan's rows have an order before they are sorted.
    arrivals: Mapping[str, Arrival] = attrs.field(factory=dict)
    # Whether the inputs are known to be so large that time for each row matters more than time for planning.
    has_large_inputs: bool = False
    # The physical columns, and what is known of their values. Planning fills these in.
    fields: dict[ColumnId, Field] = attrs.field(factory=dict, init=False)
    ranges: Ranges = attrs.field(factory=Ranges, init=False)
