"""The one way from a job to its destinations. `et.materialize`, `et.write` and the command all take it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial, wraps
from operator import attrgetter
from typing import ParamSpec

import attrs

from etlantic.analysis.dialect import PORTABLE
from etlantic.facade.checking import Check, require_checks
from etlantic.facade.frame import Frame
from etlantic.io.check_report import CheckReport
from etlantic.io.destination import Destination
from etlantic.io.session import Dataset
from etlantic.io.traffic import tallied
from etlantic.ir.schema import Schema
from etlantic.ir.states import flattened
from etlantic.loads.incremental import Incremental
from etlantic.runtime.report import RunReport
from etlantic.runtime.run import Job, Run
from etlantic.runtime.stages import Observer
from etlantic.stores.table import Table
from etlantic.wire.plan import Plan

Places = Mapping[str, Destination | Table]
Given = ParamSpec("Given")


def _counting_requests(deliver: Callable[Given, RunReport]) -> Callable[Given, RunReport]:
    @wraps(deliver)
    def counted(*positional: Given.args, **named: Given.kwargs) -> RunReport:
        with tallied() as tally:
            report = deliver(*positional, **named)
        return attrs.evolve(report, requests=sum(t.requests for t in tally), retries=sum(t.retries for t in tally))

    return counted


@_counting_requests
def deliver_job(
    plan: Plan,
    job: Job,
    places: Places,
    *,
    backfill: bool = False,
    run_id: str | None = None,
    observer: Observer | None = None,
) -> RunReport:
    tables, others = _split(places)
    whole = [name for name, place in places.items() if isinstance(place, Table) or place.takes_all_rows]
    if not tables:
        return Run.of_job(job, whole).deliver(others, observer)
    from etlantic.loads.feeding import Feeds
    from etlantic.stores.loading import Loading, Subject, store_of

    given = job.sources
    job = attrs.evolve(
        job, sources={n: each.source if isinstance(each, Incremental) else each for n, each in given.items()}
    )
    job.check()
    feeds = Feeds(job.definition, given, tables)
    session = job.start_engine()
    outputs = {port.name: _declared(port.relation.schema, port.schema) for port in job.definition.outputs}
    subject = Subject(plan.name, feeds.fingerprint(plan.fingerprint), session.compiler.name, run_id)
    opening = Loading.opened(store_of(tables, session), tables, outputs, subject, _judged, backfill=backfill)
    with ExitStack() as ending, opening as loading:
        if not (report := loading.repeated()):
            started = attrs.evolve(job, engine=session.compiler, connection=session.connection, connect=None)
            run = Run.of_job(attrs.evolve(started, sources_by_output=feeds.sources_by_output(loading, ending)), whole)
            loading.checks = run.checks
            for place in loading.tables.values():
                place.reads_rejects = run.reads_rejects
            destinations = {name: (others | loading.tables)[name] for name in places}
            report = loading.completed(run.deliver(destinations, observer, partial(feeds.settle, loading, others)))
    return loading.pushed(report)


@_counting_requests
def deliver_datasets(datasets: Mapping[str, Dataset], places: Places) -> RunReport:
    tables, others = _split(places)
    run = Run.of_datasets(datasets)
    if not tables:
        return run.deliver(others)
    from etlantic.stores.loading import Loading, Subject, store_of

    session = datasets[next(iter(tables))].session
    # Without a contract, no column is declared to be required.
    outputs = {name: Schema(f.with_nullable(True) for f in datasets[name].table.schema) for name in tables}
    subject = Subject(None, None, session.compiler.name)
    with Loading.opened(store_of(tables, session), tables, outputs, subject, _judged, backfill=False) as loading:
        loading.checks = run.checks
        report = loading.completed(run.deliver({name: (others | loading.tables)[name] for name in places}))
    return loading.pushed(report)


def _judged(audits: Sequence[Check], table: Dataset) -> list[CheckReport]:
    rows = Frame._of(table, PORTABLE)
    counts = [audit.offending(rows).count() for audit in audits]
    return [CheckReport(a.name, "failed" if n else "passed", n) for a, n in zip(audits, counts, strict=True)]


def _split(places: Places) -> tuple[dict[str, Table], dict[str, Destination]]:
    tables = {name: place for name, place in places.items() if isinstance(place, Table)}
    for table in filter(attrgetter("audits"), tables.values()):
        require_checks(table.audits)
    return tables, {name: place for name, place in places.items() if not isinstance(place, Table)}


def _declared(computed: Schema, contract: Schema) -> Schema:
    """An output's columns as it is written, each required only if the contract says so."""
    pairs = zip(computed, contract, strict=True)
    return flattened(Schema(field.with_nullable(said.nullable or bool(said.states)) for field, said in pairs))
