"""Which inputs feed which tables, and so what each output of a run reads."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack

import attrs

from etlantic.io.destination import Destination
from etlantic.io.session import Dataset
from etlantic.io.source import Source
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, InputPort
from etlantic.loads.accepted import accepted_cursors
from etlantic.loads.cursors import CursorIncrement
from etlantic.loads.incremental import Incremental
from etlantic.loads.increments import Increment, Memory
from etlantic.loads.new_files import FileIncrement
from etlantic.loads.occasion import Informed, Occasion
from etlantic.loads.parts import Parts, Reached
from etlantic.stores.loading import Loading
from etlantic.stores.table import Table


class Feeds:
    def __init__(self, definition: Definition, given: Mapping[str, Source], tables: Mapping[str, Table]) -> None:
        self._outputs = [port.name for port in definition.outputs]
        self._incremental_outputs: set[str] = set()
        # All of these go by the input's name.
        self._fed: dict[str, list[str]] = {}
        self._increments: dict[str, Increment] = {}
        self._informed: dict[str, Informed] = {}
        for port in (port for port in definition.inputs if port.name in given):
            source = given[port.name]
            inner = source.source if isinstance(source, Incremental) else source
            if not isinstance(source, Incremental | Informed):
                continue
            readers = [output.name for output in definition.outputs if port.source in r.steps([output.relation])]
            if isinstance(source, Incremental):
                self._incremental_outputs.update(readers)
            self._fed[port.name] = fed = [name for name in tables if name in readers]
            if fed and isinstance(inner, Informed):
                self._informed[port.name] = inner
            if not isinstance(source, Incremental):
                continue
            self._increments[port.name] = increment = _increment(source, port, definition)
            if not fed:
                raise increment.bad("how far it has been read is kept with a table, and it feeds none")
            if replaced := next((tables[name] for name in fed if tables[name].kind == "table"), None):
                raise increment.bad(
                    f"each run would replace all of {replaced.name!r} by the new rows alone. "
                    "Give that table kind='append', or kind='merge' and a key"
                )

    def fingerprint(self, of_plan: str) -> str:
        """That of the plan, and of any code that gets its inputs."""
        code = " ".join(source.code for source in self._informed.values())
        return f"{of_plan}+{hashlib.sha256(code.encode()).hexdigest()[:16]}" if code else of_plan

    def sources_by_output(self, loading: Loading, ending: ExitStack) -> dict[str, dict[str, Source]]:
        """An output that is no table reads what the first table does."""
        sources: dict[str, dict[str, Source]] = defaultdict(dict)
        for port, fed in self._fed.items():
            increment, places = self._increments.get(port), [loading.tables[name] for name in fed]
            views: dict[str, Source] = {}
            memories = {n: Memory(loading, loading.tables[n], increment.stream) for n in fed} if increment else {}
            if informed := self._informed.get(port):
                occasion = Occasion(places, loading.transaction, ending)
                if increment:
                    occasion = _told_of(increment, occasion, loading, memories)
                views = dict.fromkeys(fed, informed.on(occasion))
                if increment:
                    increment.given = attrs.evolve(increment.given, source=views[fed[0]])
                for place in places:
                    place.rows_may_repeat = True
            if increment:
                views = increment.views(memories)
                for place in places:
                    place.is_incremental = True
            for name in self._outputs if views else ():
                sources[name][port] = views.get(name) or views[fed[0]]
        return sources

    def settle(
        self,
        loading: Loading,
        files: Mapping[str, Destination],
        outputs: Mapping[str, Dataset],
        rows: Mapping[str, int],
    ) -> list[str]:
        """The last step before the commit. Gives the files that a run with nothing new leaves as they are."""
        for increment in self._increments.values():
            increment.settle(outputs)
        if any(place.changed or place.is_backfill for place in loading.tables.values()):
            return []
        return [n for n, file in files.items() if n in self._incremental_outputs and not rows[n] and file.may_hold_rows]


class _SinceLastRun(Increment):
    """The source itself asks only for what is new."""

    @property
    def stream(self) -> str:
        return f"{self.given.name or self.given.source.origin}: {self.port.name} since the last run"

    def views(self, memories: Mapping[str, Memory]) -> dict[str, Source]:
        for memory in memories.values():
            self.require_continuity(memory)
            memory.keep({"input": self.port.name}, None)
        return dict.fromkeys(memories, self.given.source)


def _told_of(increment: Increment, occasion: Occasion, loading: Loading, memories: Mapping[str, Memory]) -> Occasion:
    occasion = attrs.evolve(occasion, name=increment.given.name)
    began = occasion.last_reading(increment.given.source.origin)
    parts = {
        memory: Parts(
            Memory(loading, loading.tables[name], f"{increment.stream}: parts"),
            Reached((memory.position or {}).get("watermark"), began.isoformat() if began else None),
        )
        for name, memory in memories.items()
    }
    occasion = attrs.evolve(occasion, parts=list(parts.values()))
    if not isinstance(increment, CursorIncrement):
        return occasion
    increment.parts = parts
    cursor, initial = increment.outside_name, increment.initial
    return attrs.evolve(occasion, cursor=cursor, initial=initial, typed=increment.typed, start_at=increment.start_at)


def _increment(given: Incremental, port: InputPort, definition: Definition) -> Increment:
    if given.cursor is not None:
        return CursorIncrement(given, port, accepted_cursors(definition, port, given.cursor))
    if not isinstance(given.source, Informed):
        return FileIncrement(given, port)
    increment = _SinceLastRun(given, port)
    if not given.source.goes_by_last_run:
        raise increment.bad("pass cursor=, the field that tells what is new, or let the fetch take `last_run`")
    return increment
