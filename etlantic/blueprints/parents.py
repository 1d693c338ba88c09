"""Where each parent's rows start in an incremental run. One that the last run did not read has older rows to give."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.blueprints.declaration import Declaration
from etlantic.blueprints.failures import bad_blueprint, bad_page
from etlantic.blueprints.identity import digest
from etlantic.blueprints.json_values import as_text
from etlantic.blueprints.members import ABSENT, member
from etlantic.loads.occasion import Occasion
from etlantic.loads.parts import Parts


@attrs.frozen
class Parents:
    occasion: Occasion
    # The members that tell one parent from another.
    names: tuple[str, ...]

    @classmethod
    def of(cls, fetch: Declaration, occasion: Occasion | None) -> Parents | None:
        if not (fetch.parent and occasion and occasion.parts):
            return None
        if fetch.placeholders is not None:
            return cls(occasion, tuple(name for name in fetch.placeholders if name not in fetch.arguments))
        if not fetch.parent.steps.key:
            raise bad_blueprint(
                f"The fetch {fetch.steps.name} is incremental, so it must tell which rows of its parent are new. "
                f"Give {fetch.parent.steps.name} key=."
            )
        return cls(occasion, fetch.parent.steps.key)

    def mark(self, parent: Mapping[str, Any]) -> str:
        values = [member(parent, name) for name in self.names]
        if lacking := next((name for name, value in zip(self.names, values, strict=True) if value is ABSENT), None):
            raise bad_page(f"The parent's row has no member {lacking!r}")
        return digest(list(map(as_text, values)))[:32]

    def start_of(self, parent: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """`last_value` and `last_run` for one parent, from those that are `given` for the others."""
        mark = self.mark(parent)
        behind = [reached for parts in self.occasion.parts if (reached := parts.behind(mark)) is not None]
        return {
            "last_value": _earliest(given["last_value"], (self.occasion.start_at(r.watermark) for r in behind)),
            "last_run": _earliest(given["last_run"], (reached.last_run for reached in behind)),
        }

    def unread(self, parts: Parts, marks: Sequence[str], rows: pa.Table, parent: int, cursor: int) -> pa.Table:
        """Of one parent's rows, those that a table may lack because its last run did not read that parent."""
        if (reached := parts.behind(marks[parent - 1])) is None:
            return rows.slice(0, 0)
        if parts.is_appended:
            # It has forgotten which rows it took up to that watermark.
            bound, is_past = self.occasion.typed(reached.watermark), pc.greater
        else:
            bound, is_past = self.occasion.start_at(reached.watermark), pc.greater_equal
        return rows if bound is None else rows.filter(is_past(rows[cursor], pa.scalar(bound, rows[cursor].type)))


def _earliest(first: Any, others: Iterable[Any]) -> Any:
    values = [first, *others]
    return None if None in values else min(values)
