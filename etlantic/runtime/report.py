"""What a run did. It holds no cell or parameter value, and no credentials."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence

import attrs

from etlantic.io.check_report import CheckReport


@attrs.frozen
class InputReport:
    # What the source decided for itself, such as a separator or a decimal mark.
    inferred: Mapping[str, str]


@attrs.frozen
class OutputReport:
    rows: int
    # None for an output that was only counted or previewed.
    path: str | None
    # These are None for an output that is not a table.
    run_type: str | None = None
    inserted: int | None = None
    updated: int | None = None
    deleted: int | None = None
    # For a table with an outbox: the changes that this run delivered, those that still wait, and those rejected.
    pushed: int | None = None
    queued: int | None = None
    rejected: int | None = None


@attrs.frozen
class RunReport:
    """What a run did: its `outputs` with their counts, its `checks`, its `run_type`, and whether any `changed`."""

    engine: str
    engine_version: str
    started: dt.datetime
    seconds: float
    inputs: Mapping[str, InputReport]
    outputs: Mapping[str, OutputReport]
    # The seconds of each stage, in the order in which they ran.
    stages: Mapping[str, float]
    checks: tuple[CheckReport, ...] = ()
    # "backfill" if a table is new or was asked to be made again, else "incremental" if an input is, else "full".
    run_type: str = "full"
    # False if the run wrote only to tables, and left their rows and columns as they were.
    changed: bool = True
    warnings: tuple[str, ...] = ()
    # Under which the store recorded the run.
    run_id: str | None = None
    # What blueprints sent, with retries and redirects, and how many of those requests were retries.
    requests: int = 0
    retries: int = 0

    @property
    def pushed(self) -> int:
        """The changes that this run delivered, over all its tables."""
        return sum(output.pushed or 0 for output in self.outputs.values())

    @property
    def queued(self) -> int:
        """The changes that still wait in the outboxes of its tables."""
        return sum(output.queued or 0 for output in self.outputs.values())

    @property
    def rejected(self) -> int:
        """The changes of its tables that their receivers have rejected."""
        return sum(output.rejected or 0 for output in self.outputs.values())

    def _repr_html_(self) -> str:
        from html import escape

        def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
            def cell(value: object) -> str:
                return "" if value is None else f"{value:,}" if isinstance(value, int) else escape(str(value))

            body = "".join(f"<tr>{''.join(f'<td>{cell(value)}</td>' for value in row)}</tr>" for row in rows)
            return body and f"<table><tr>{''.join(f'<th>{name}</th>' for name in header)}</tr>{body}</table>"

        outputs = ((name, o.path, o.rows, o.inserted, o.updated, o.deleted) for name, o in self.outputs.items())
        pushes = ((name, o.pushed, o.queued, o.rejected) for name, o in self.outputs.items() if o.queued is not None)
        summary = f"This {self.run_type} run took {self.seconds:.2f} s on {self.engine}"
        notes = [summary + ("." if self.changed else ", and changed nothing."), *self.warnings]
        return (
            "".join(f"<p>{escape(note)}</p>" for note in notes)
            + table(("output", "written to", "rows", "inserted", "updated", "deleted"), outputs)
            + table(("output", "pushed", "queued", "rejected"), pushes)
            + table(("check", "outcome", "offending rows"), map(attrs.astuple, self.checks))
        )
