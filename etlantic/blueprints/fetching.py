"""One fetch in one run: it resumes or starts, types its pages, and removes them."""

from __future__ import annotations

import datetime as dt
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.blueprints.client import Http
from etlantic.blueprints.columns import described
from etlantic.blueprints.declaration import Declaration
from etlantic.blueprints.failures import HttpError, bad_blueprint
from etlantic.blueprints.identity import constants, digest
from etlantic.blueprints.keys import keys_of
from etlantic.blueprints.page_bodies import body_of
from etlantic.blueprints.page_reading import PageFile
from etlantic.blueprints.pages import Pages, Position
from etlantic.blueprints.paging import Paging, rows_of
from etlantic.blueprints.parents import Parents
from etlantic.blueprints.since import form_of, spelled
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable
from etlantic.io.files.reading.textual import checked_pieces
from etlantic.io.files.tables import stored
from etlantic.io.files.text import inference
from etlantic.io.names import fold
from etlantic.io.source import ReadRequest, Source
from etlantic.io.traffic import Traffic
from etlantic.ir.provenance import CELL, provenance_field
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import flattened
from etlantic.loads.occasion import Occasion
from etlantic.secrets import SecretValue, revealed

# What a fetch that feeds no table is given, and one that another depends on.
NO_LOAD: dict[str, Any] = {"columns": [], "is_backfill": False} | dict.fromkeys(
    ("target", "last_value", "last_run", "cursor", "initial_value")
)
# Typed rows past this size go to disk.
_ROOM = 32 << 20
# These failures are no fault of the rows, so the next run can use them.
_NOT_THE_ROWS = (Code.STORE_BUSY, Code.STORE_FAILED, Code.ENGINE_FAILED)
# How many rows are looked at for the form of a time.
_SAMPLE = 100
_WHERE_FILE_OPTIONS_GO = " (in `et.File(path, ...)`, or with `--option`)"
# Gives some of the rows of a piece, from the number of their parent and the position of their cursor.
_Choice = Callable[[pa.Table, int, int], pa.Table]


class Reading(Source):
    """A fetch in one run."""

    def __init__(self, fetch: Declaration, occasion: Occasion | None) -> None:
        self._fetch, self._occasion = fetch, occasion
        self._chain = fetch.chain
        self._parents = Parents.of(fetch, occasion)
        self._is_resumed = False
        # The highest cursor that the first attempt of a resumed fetch saw.
        self._early_highest: Any = None

    @property
    def origin(self) -> str:
        return self._fetch.origin

    def watermark(self, highest: Any) -> Any:
        """A row that the first attempt fetched may have changed since, to a cursor below those of later pages."""
        if not self._is_resumed or self._fetch.in_cursor_order:
            return highest
        return None if highest is None or self._early_highest is None else min(highest, self._early_highest)

    def open(self, request: ReadRequest) -> EngineTable:
        given, occasion = self._given(request), self._occasion
        pages, position = self._pages(given, request)
        try:
            deletes_missing = self._fetch_all(pages, position, given, request)
        except BaseException as failure:
            is_circle = isinstance(failure, EtlanticError) and failure.code == Code.REPEATED_CURSOR
            (pages.remove if is_circle else pages.keep)()
            raise
        if occasion is None:
            try:
                return self._typed(pages, request)
            finally:
                pages.remove()
        occasion.ending.push(partial(_after_the_load, pages))
        if not pages.rows(len(self._chain) - 1):
            occasion.found_nothing(is_whole=deletes_missing)
        if self._fetch.goes_by_last_run:
            occasion.note_reading(self.origin, pages.began)
        if self._fetch.sends_since and occasion.cursor:
            self._note_form(pages, occasion, fold(occasion.cursor))
        if self._parents:
            self._note_parents(pages, self._parents)
        return self._typed(pages, request)

    def _note_form(self, pages: Pages, occasion: Occasion, cursor: str) -> None:
        rows = islice(rows_of(pages, len(self._chain) - 1), _SAMPLE)
        if form := form_of(value for row in rows for name, value in row.items() if fold(name) == cursor):
            occasion.note(self.origin, "times", form)

    def _note_parents(self, pages: Pages, parents: Parents) -> None:
        marks = list(map(parents.mark, rows_of(pages, len(self._chain) - 2)))
        for parts in parents.occasion.parts:
            if any(parts.behind(mark) is not None for mark in marks):
                parts.backlog = _Backlog(self, pages, partial(parents.unread, parts, marks))
            parts.keep(marks)

    def _for_parent(self, given: Mapping[str, Any], parent: Mapping[str, Any] | None) -> Mapping[str, Any]:
        if self._parents and parent is not None:
            given = {**given, **self._parents.start_of(parent, given)}
        if self._fetch.sends_since and self._occasion and isinstance(given["last_value"], dt.date):
            form = self._occasion.noted(self.origin, "times")
            given = {**given, "last_value": spelled(given["last_value"], self._fetch.spelling, form)}
        return given

    def _given(self, request: ReadRequest) -> dict[str, Any]:
        contract, supported = request.contract or Schema(), self._fetch.supported_columns
        names = request.columns.in_order(contract.names)
        if supported is not None and (other := next((name for name in names if name not in supported), None)):
            raise bad_blueprint(
                f"The fetch {self._fetch.steps.name} has no column {other!r}. {suggest(other, supported)}"
            )
        given = NO_LOAD | {"columns": described(field for field in contract if field.name in names)}
        if occasion := self._occasion:
            given |= {
                "target": occasion.places[0].table.name,
                "is_backfill": occasion.is_backfill,
                "last_value": request.since[1] if request.since else None,
                "last_run": occasion.last_reading(self.origin),
                "cursor": occasion.cursor,
                "initial_value": occasion.initial,
            }
        return given

    def _pages(self, given: Mapping[str, Any], request: ReadRequest) -> tuple[Pages, Position | None]:
        occasion = self._occasion
        tables = [(place.shown, place.identity) for place in occasion.places] if occasion else []
        slot = [self.origin, tables, [str(each.service.base_url) for each in self._chain]]
        identity: list[Any] = [given, self._fetch.code, occasion and occasion.runs_so_far()]
        identity += [
            [(f.name, str(f.type), sorted(f.states)) for f in request.contract or ()],
            request.columns.defaults,
        ]
        for each in self._chain:
            service, functions = each.service, [function.function for function in each.steps.functions]
            identity += [each.asked, each.steps.page_size, service.headers, each.settings, constants(functions)]
            # A credential that is not set fails the first request that needs it.
            with suppress(EtlanticError):
                identity.append(service.auth and service.auth.identity())
        if any(each.service.is_fake for each in self._chain):
            return Pages.opened(digest(uuid.uuid4()), "", 0)
        return Pages.opened(digest(slot), digest(identity, _exact), self._fetch.resume_within)

    def _fetch_all(self, pages: Pages, start: Position | None, given: Mapping[str, Any], request: ReadRequest) -> bool:
        """Gives what the last page said of an empty result."""
        position, traffic, said = start or Position(), [], False
        try:
            for level, fetch in list(enumerate(self._chain))[position.level :]:
                is_own = level == len(self._chain) - 1
                traffic.append(Traffic(f"fetching {fetch.steps.name}"))
                with Http(fetch.service, traffic[-1]) as http:
                    rules = None if fetch.spelling.null or fetch.spelling.date_format else request.columns
                    contract = request.contract if is_own else None
                    kept = partial(body_of, contract=contract, rules=rules)
                    keys = partial(keys_of, key=fetch.steps.key, contract=contract, options=fetch.spelling)
                    arguments = partial(self._for_parent, given) if is_own else lambda parent: NO_LOAD
                    paging = Paging(fetch.steps, fetch.arguments, arguments, http, pages, kept, keys)
                    paging.run(position if level == position.level else Position(level))
                    said = paging.deletes_missing
        except EtlanticError as failure:
            if start is None or any(each.pages for each in traffic) or _may_pass(failure):
                raise
        else:
            if start:
                self._is_resumed = True
                request.inferred["start"] = f"{_place(start)}, where an earlier run stopped"
            return said
        # The kept cursor or job has run out, or the rows have moved.
        pages.start_again()
        return self._fetch_all(pages, None, given, request)

    def _typed(self, pages: Pages, request: ReadRequest, choice: _Choice | None = None) -> EngineTable:
        contract, session, spelling = request.contract, request.session, self._fetch.spelling
        file = PageFile(
            partial(pages.read, len(self._chain) - 1),
            spelling,
            None if contract is None else contract.names,
            request.columns,
            parts_parents=choice is not None,
        )
        if contract is None:
            contract = Schema(Field(name, inference.settled(of)) for name, of in file.infer(whole=True).fields)
            if not contract.fields:
                message = f"{self._fetch.steps.name} gave no rows to tell its columns from. Give a contract."
                raise EtlanticError(Code.BAD_INPUT, message)
        schema, cursor = flattened(contract), self._occasion and self._occasion.cursor

        # The room that rows took on their way to disk would stay taken.
        room = _ROOM if pages.size(len(self._chain) - 1) < 2 * _ROOM else 0

        def pieces(cells: Sequence[str] = ()) -> Iterator[pa.Table]:
            for columns, _ in checked_pieces(file, contract.fields, cells):
                if file.is_early and cursor:
                    found = self._early_highest, pc.max(columns[schema.names.index(cursor)]).as_py()
                    self._early_highest = max((each for each in found if each is not None), default=None)
                piece = pa.table(columns, list(map(str, range(len(columns)))))
                yield choice(piece, file.parent, schema.names.index(cursor)) if choice and cursor else piece

        try:
            with engine_errors(session.compiler.name):
                table = stored(pieces(), schema, session.compiler, session.connection, room)
                if file.has_bad_cells:
                    # Rejected rows show them, and the pages may be gone by the time that is asked.
                    cells = list(dict.fromkeys(CELL + request.columns.own_name(name) for name in contract.names))
                    wider = Schema([*schema, *map(provenance_field, cells)])
                    whole = stored(pieces(cells), wider, session.compiler, session.connection, room)
                    table = attrs.evolve(table, trace=lambda names: whole)
        except EtlanticError as failure:
            failure.message = failure.message.replace(_WHERE_FILE_OPTIONS_GO, "").replace(
                "file option", "fetch's option"
            )
            failure.args = (failure.message,)
            raise
        request.inferred.update(file.inferred)
        return table


@attrs.frozen
class _Backlog(Source):
    reading: Reading
    pages: Pages
    choice: _Choice

    def open(self, request: ReadRequest) -> EngineTable:
        return self.reading._typed(self.pages, request, self.choice)


def _place(position: Position) -> str:
    whose = f"row {position.parents + 1:,} of its parent"
    if position.pages:
        return f"after page {position.pages:,}" + (f" for {whose}" if position.level else "")
    return f"at {whose}" if position.level else "at its job"


def _after_the_load(pages: Pages, kind: object, failure: BaseException | None, traceback: object) -> None:
    """Rows that failed a run are fetched afresh, so that mending them at the source helps."""
    is_blameless = failure.code in _NOT_THE_ROWS if isinstance(failure, EtlanticError) else failure is not None
    (pages.keep if is_blameless else pages.remove)()


def _may_pass(failure: EtlanticError) -> bool:
    if isinstance(failure, HttpError):
        return failure.status in (None, 401, 429) or (failure.status or 0) >= 500
    return failure.code in (Code.BAD_CREDENTIAL, Code.JOB_TIMED_OUT, Code.BAD_FILE, Code.REPEATED_CURSOR)


def _exact(argument: object) -> str:
    """An object that shows nothing of itself may be anything, so pages that were fetched with it fit no later run."""
    if isinstance(argument, SecretValue):
        return digest(revealed(argument))
    return uuid.uuid4().hex if " at 0x" in (text := repr(argument)) else text
