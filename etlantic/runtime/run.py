"""One run, from its sources to its destinations. `et.run`, `et.write`, `frame.write` and the command all use it."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import combinations
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.interface.discovery import Engine
from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable
from etlantic.io.check_report import CheckReport
from etlantic.io.destination import Destination
from etlantic.io.memory import LEFT_OUT, MemorySource
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest, Source, choose_engine, open_session
from etlantic.ir.definition import Definition, InputPort
from etlantic.ir.schema import Schema
from etlantic.ir.states import flattened
from etlantic.runtime.committing import commit_all
from etlantic.runtime.execution import compile_definition, execute
from etlantic.runtime.frames import count_rows
from etlantic.runtime.inputs import MENDED, open_input
from etlantic.runtime.parameters import bind_parameters
from etlantic.runtime.rejects import ready_to_run, with_file_names
from etlantic.runtime.report import InputReport, OutputReport, RunReport
from etlantic.runtime.rules import check_inputs, check_parameters, enforced
from etlantic.runtime.stages import COMMITTING, Observer, Stage, run_stages
from etlantic.types.model import check_zone

# Is given the outputs and their numbers of rows once all are prepared, and names those that are not to be committed.
Settle = Callable[[Mapping[str, Dataset], Mapping[str, int]], Collection[str]]


@attrs.frozen
class Job:
    """A plan, with all that one run of it is given."""

    definition: Definition
    sources: Mapping[str, Source]
    params: Mapping[str, Any] = attrs.field(repr=False)
    engine: Engine | None = None
    connection: Any = None
    zone: str | None = None
    # Makes the connection, once the job has passed its checks.
    connect: Callable[[], Any] | None = None
    # For an output that reads other rows than its fellows do, the sources that stand in for some of `sources`.
    sources_by_output: Mapping[str, Mapping[str, Source]] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        optional = (port.name for port in self.definition.inputs if port.is_optional)
        empty = {name: MemorySource([]) for name in optional if self.sources.get(name, LEFT_OUT) is LEFT_OUT}
        object.__setattr__(self, "sources", {**self.sources, **empty})

    def start_engine(self) -> Session:
        compiler = choose_engine(self.sources.values(), self.engine, self.connection)
        with engine_errors(compiler.name):
            connection = self.connect() if self.connect else self.connection
        return open_session(self.sources.values(), compiler, connection, self.zone)

    def check(self) -> dict[str, Any]:
        """Refuses whatever can be refused before an engine starts or a file is read. Gives the parameters' values."""
        name, ports = self.definition.name, [port.name for port in self.definition.inputs]
        for given in self.sources:
            if given not in ports:
                advice = suggest(str(given), ports, "inputs")
                raise EtlanticError(Code.BAD_INPUT, f"`{name}` has no input {given!r}. {advice}")
        if absent := [port for port in ports if port not in self.sources]:
            raise EtlanticError(Code.BAD_INPUT, f"`{name}` also needs {', '.join(map(repr, absent))} as input.")
        values = bind_parameters(self.definition, self.params)
        if any(source.reads_when_opened for source in self.sources.values()):
            compiler = choose_engine(self.sources.values(), self.engine, self.connection)
            compile_definition(enforced(self.definition), compiler, check_zone(self.zone or "UTC"))
        return values


@attrs.frozen
class Run:
    """A graph of stages that ends in lazy outputs. `deliver` extends it to their destinations."""

    _schemas: Mapping[str, Schema]
    _outputs: Stage[dict[str, Dataset]]
    # What each source inferred, once it is open.
    _inferred: Mapping[str, dict[str, str]] = attrs.field(factory=dict)
    # Counts the offending rows of every check, and so raises with their names and numbers.
    _recount: Callable[[], object] = object

    @classmethod
    def of_job(cls, job: Job, whole: Collection[str] = ()) -> Run:
        """`whole` names the outputs that will be delivered with all their rows."""
        definition = job.definition
        inferred: dict[str, dict[str, str]] = {port.name: {} for port in definition.inputs}

        def start_engine() -> Session:
            opened = job.start_engine()
            check_parameters(definition, values.result, opened)
            return opened

        def read(port: InputPort, source: Source | None) -> EngineTable:
            request = ReadRequest(session.result, port.contract, f"Input {port.name!r}", inferred[port.name])
            return open_input(source or job.sources[port.name], request, port.terms)

        def build(reading: tuple[Stage[EngineTable], ...], whole: Collection[str]) -> dict[str, Dataset]:
            opened = {port.name: stage.result for port, stage in zip(definition.inputs, reading, strict=True)}
            native = [name for name, source in job.sources.items() if source.native is not None]
            named = with_file_names(definition, opened, session.result)
            check_inputs(definition, named, values.result, session.result, native)
            ready, given = ready_to_run(definition, opened, named, values.result, session.result)
            return execute(ready, given, values.result, session.result, whole)

        def build_all(whole: Collection[str] = ()) -> dict[str, Dataset]:
            built = {
                reading: build(reading, [name for name in whole if readings[name] == reading])
                for reading in dict.fromkeys(readings.values())
            }
            return {name: built[reading][name] for name, reading in readings.items()}

        def stage_of(port: InputPort, output: str) -> Stage[EngineTable]:
            source = job.sources_by_output.get(output, {}).get(port.name)
            stage = Stage(f"reading {port.name}", partial(read, port, source), (session,))
            return tables.setdefault((port.name, source), stage)

        values = Stage("checking the plan", job.check)
        session = Stage("starting the engine", start_engine, (values,))
        tables: dict[tuple[str, Source | None], Stage[EngineTable]] = {}
        schemas = {port.name: flattened(port.relation.schema) for port in enforced(definition).outputs}
        readings = {name: tuple(stage_of(port, name) for port in definition.inputs) for name in schemas}
        return cls(
            schemas, Stage("compiling", partial(build_all, whole), (session, *tables.values())), inferred, build_all
        )

    @classmethod
    def of_datasets(cls, datasets: Mapping[str, Dataset]) -> Run:
        """A run whose outputs exist already, as lazy datasets."""
        schemas = {name: dataset.table.schema for name, dataset in datasets.items()}
        return cls(schemas, Stage("taking the frames", lambda: dict(datasets)))

    def outputs(self) -> dict[str, Dataset]:
        """Each output, still lazy."""
        run_stages([self._outputs])
        return self._outputs.result

    def checks(self) -> tuple[CheckReport, ...]:
        """Outputs of one plan share its reports. Where they read different rows, each check shows its worst."""
        found: dict[tuple[int, str], CheckReport] = {}
        for dataset in self._outputs.result.values():
            for position, report in enumerate(dataset.checks):
                known = found.get((position, report.name), report)
                found[position, report.name] = max(known, report, key=lambda each: each.offending_rows)
        return tuple(found.values())

    def reads_rejects(self) -> bool:
        """Whether an input, which must be open, has turned out to hold rows that were rejected and mended."""
        return any(MENDED in found for found in self._inferred.values())

    def deliver(
        self, destinations: Mapping[str, Destination], observer: Observer | None = None, settle: Settle | None = None
    ) -> RunReport:
        """Writes the outputs that have a destination, all or none of them, and counts the others."""
        committed = dict(destinations)
        started, clock = dt.datetime.now(dt.UTC), time.monotonic()
        with ExitStack() as closing, ExitStack() as pending:

            def prepare(name: str) -> int:
                closing.callback(destinations[name].close)
                pending.callback(destinations[name].abort)
                try:
                    return destinations[name].prepare(self._outputs.result[name])
                except EtlanticError as error:
                    if error.code != Code.CHECK_FAILED or not error.path.startswith("checks/"):
                        raise
                    in_passing = error
                self._recount()
                raise in_passing

            def count(name: str) -> int:
                return count_rows(self._outputs.result[name])

            def commit() -> None:
                spared = settle(self._outputs.result, {n: rows[n].result for n in destinations}) if settle else ()
                left = [committed.pop(name) for name in spared]
                commit_all(list(committed.values()), pending)
                for destination in left:
                    destination.abort()

            needs = (Stage("checking the destinations", partial(self._check, destinations)), self._outputs)
            rows = {
                name: Stage(
                    f"writing {name} ({at} of {len(destinations)})", partial(prepare, name), needs, place.bytes_prepared
                )
                for at, (name, place) in enumerate(destinations.items(), 1)
            }
            for name in self._schemas:
                rows.setdefault(name, Stage(f"counting {name}", partial(count, name), needs))
            stages = run_stages([*needs, Stage(COMMITTING, commit, (*rows.values(),))], observer)
        compiler = next((dataset.session.compiler for dataset in self._outputs.result.values()), None)
        paths = {name: place.shown for name, place in committed.items()}
        return RunReport(
            compiler.name if compiler else "",
            compiler.engine_version() if compiler else "",
            started,
            time.monotonic() - clock,
            {name: InputReport(found) for name, found in self._inferred.items()},
            {name: OutputReport(rows[name].result, paths.get(name)) for name in self._schemas},
            {stage.name: stage.seconds or 0.0 for stage in stages},
            self.checks(),
        )

    def _check(self, destinations: Mapping[str, Destination]) -> None:
        for name, destination in destinations.items():
            destination.check(self._schemas[name])
        for one, other in combinations(destinations, 2):
            if destinations[one].overlaps(destinations[other]):
                message = f"The outputs {one!r} and {other!r} go to the same place. Give each one of its own."
                raise EtlanticError(Code.BAD_FILE, message)
