"""What follows a run's commit: each table's outbox is drained, and the report says how that went."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from etlantic.errors import EtlanticError
from etlantic.interface.store import Store
from etlantic.runtime.report import RunReport
from etlantic.stores.destination import TableDestination
from etlantic.stores.outbox.draining import Drain, Drained
from etlantic.stores.outbox.queue import Queue
from etlantic.stores.table import Table


def pushed(report: RunReport, store: Store, places: Mapping[str, TableDestination]) -> RunReport:
    """`places` have outboxes, and are named by their outputs."""
    for name, place in places.items():
        counts, warnings = _drained(store, place.table, place.identity)
        outputs = {**report.outputs, name: attrs.evolve(report.outputs[name], **counts)}
        report = attrs.evolve(report, outputs=outputs, warnings=(*report.warnings, *warnings))
    return report


def _drained(store: Store, table: Table, identity: str) -> tuple[dict[str, Any], tuple[str, ...]]:
    try:
        if table.push is None:
            drained = _left(store, table)
        else:
            with Queue.held(store, identity) as queue:
                drained = Drain(queue, table.push).run()
    except EtlanticError as error:
        # To raise would say that the run had not committed, and a second one might append its rows again.
        warning = f"Table {table.name!r} is loaded, but its outbox was not drained. The next run goes on. {error}"
        return {"queued": _still_queued(store, table)}, (warning,)
    return {"pushed": drained.pushed, "queued": drained.queued, "rejected": drained.rejected}, drained.warnings


def _left(store: Store, table: Table) -> Drained:
    queue = Queue.seen(store, table._name)
    warning = (
        f"Table {table.name!r} has an outbox for the push {queue.push!r}, and this run has no push=. Its changes are "
        f"kept there, {queue.waiting:,} in all. To keep no more, use `etlantic outbox remove`."
    )
    return Drained(queued=queue.waiting, warnings=(warning,) if queue.waiting else ())


def _still_queued(store: Store, table: Table) -> int | None:
    try:
        return Queue.seen(store, table._name).waiting
    except EtlanticError:
        return None
