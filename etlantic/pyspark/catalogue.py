"""What the names of tables and views stand for in a session."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import attrs

from etlantic.analysis.dialect import CASE_SENSITIVE
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.facade.frame import Frame
from etlantic.facade.sql_queries import names_files
from etlantic.facade.storage import clear_cache
from etlantic.ir.walk import post_order
from etlantic.pyspark.effects import refusal
from etlantic.pyspark.views import QueryView
from etlantic.pyspark.warehouse import folders
from etlantic.pyspark.warehouse.definitions import DELTA, DatabaseDefinition, storable
from etlantic.pyspark.warehouse.metastore import DEFAULT_DATABASE, GLOBAL_VIEWS, Entry, Metastore, Namespace
from etlantic.pyspark.warehouse.stored_tables import StoredTable

CATALOG = "spark_catalog"
MAX_VIEW_DEPTH = 100


class Catalogue:
    def __init__(self, metastore: Metastore, spark: Any) -> None:
        self.metastore, self.spark = metastore, spark
        self.temporary_views = Namespace("")
        self.current_database = DEFAULT_DATABASE
        # How each view's name was last written, by its namespace and key.
        self._spellings: dict[tuple[str, str], str] = {}
        is_lasting = spark.conf.get("spark.sql.catalogImplementation", None) == "hive"
        metastore.configure(spark.conf.get("spark.sql.warehouse.dir", None), is_lasting=is_lasting)

    def outside(self, parts: Sequence[str]) -> Frame | None:
        """The table of that name that the session's connection has, if there is one."""
        return self.spark._connections_table(parts)  # type: ignore[no-any-return]

    def _changing(self, home: Namespace) -> AbstractContextManager[None]:
        return nullcontext() if home.is_temporary else self.metastore.changing()

    # Databases

    def database_name(self, parts: Sequence[str]) -> str:
        names = [part.lower() for part in parts]
        if len(names) > 1 and names[:-1] != [CATALOG]:
            raise EtlanticError(Code.BAD_INPUT, f"There is no catalog {'.'.join(parts[:-1])!r}. Use {CATALOG!r}.")
        return names[-1] if names else self.current_database

    def database(self, parts: Sequence[str]) -> Namespace:
        """The database of that name, or without a name the current one."""
        name, databases = self.database_name(parts), self.metastore.databases
        if name not in databases:
            raise EtlanticError(
                Code.BAD_INPUT, f"There is no database {name!r}. {suggest(name, databases, 'databases')}"
            )
        return databases[name]

    def create_database(self, parts: Sequence[str], definition: DatabaseDefinition, *, if_absent: bool) -> None:
        name, metastore = storable(self.database_name(parts)), self.metastore
        with metastore.changing():
            if if_absent and name in metastore.databases:
                return
            if name in metastore.databases or name == GLOBAL_VIEWS:
                raise EtlanticError(Code.BAD_ARGUMENT, f"The database {name!r} exists already. Write IF NOT EXISTS.")
            location = definition.location and folders.resolved(definition.location, metastore.warehouse)
            database = Namespace(name, attrs.evolve(definition, location=location))
            folders.make(metastore.location_of(database))
            metastore.databases[name] = database

    def drop_database(self, parts: Sequence[str], *, if_present: bool, cascades: bool) -> None:
        with self.metastore.changing():
            if if_present and self.database_name(parts) not in self.metastore.databases:
                return
            database = self.database(parts)
            if database.name == DEFAULT_DATABASE:
                raise EtlanticError(Code.BAD_ARGUMENT, "The default database cannot be dropped. Drop its tables.")
            if database.entries and not cascades:
                raise EtlanticError(Code.BAD_ARGUMENT, f"The database {database.name!r} is not empty. Write CASCADE.")
            for name in list(database.entries):
                self.remove(database, name)
            folders.remove_if_empty(self.metastore.location_of(database))
            del self.metastore.databases[database.name]

    def listed(self, database: Sequence[str], fits: Callable[[str], bool]) -> list[tuple[Namespace, str]]:
        """The tables and views of a database, and then the temporary views."""
        is_global = self.database_name(database) == GLOBAL_VIEWS
        homes = self.metastore.global_views if is_global else self.database(database), self.temporary_views
        return [(home, name) for home in homes for name in sorted(home.entries) if fits(name)]

    # Tables and views

    def home_of(self, parts: Sequence[str], *, database: str | None = None) -> Namespace | None:
        """The namespace that has this table or view. A name without a database may also be a temporary view's."""
        *prefix, name = (part.lower() for part in parts)
        databases = self.metastore.databases
        if not prefix:
            places = [self.temporary_views, databases.get(database or self.current_database)]
        elif prefix == [GLOBAL_VIEWS]:
            places = [self.metastore.global_views]
        else:
            places = [databases.get(prefix[-1])] if prefix[:-1] in ([], [CATALOG]) else []
        return next((place for place in places if place and name in place.entries), None)

    def own_home(self, parts: Sequence[str], *, required: bool) -> Namespace | None:
        """As `home_of`, for a statement that changes what it finds."""
        if (home := self.home_of(parts)) is None and self.outside(parts) is not None:
            raise EtlanticError(
                Code.UNSUPPORTED_NAME, f"The table {parts[-1]!r} is the connection's own. Change it through that."
            )
        if home is None and required:
            raise self.unknown(parts)
        return home

    def table(self, parts: Sequence[str]) -> StoredTable:
        if not isinstance(table := self.find(parts), StoredTable):
            self.own_home(parts, required=True)
            raise EtlanticError(Code.BAD_ARGUMENT, f"{parts[-1]!r} is a view, which holds no rows. Name a table.")
        return table

    def find(self, parts: Sequence[str], *, database: str | None = None) -> Entry | None:
        """The table or view of that name, here or in the connection. `database` stands in for the current one."""
        home = self.home_of(parts, database=database)
        found = home.entries[parts[-1].lower()] if home else self.outside(parts)
        if isinstance(found, StoredTable):
            found.follow_log()
        elif found is None and len(parts) == 2 and parts[0].lower() == DELTA:
            self.metastore.has_read_files = True
            return table if (table := StoredTable.delta_at(parts[1])).definition.columns else None
        return found

    def entry(self, parts: Sequence[str]) -> Entry:
        if (found := self.find(parts)) is None:
            raise self.unknown(parts)
        return found

    def read(self, parts: Sequence[str], inside: Sequence[QueryView] = ()) -> Frame:
        """The frame that a name stands for, in a query or `inside` these nested views."""
        database = inside[-1].definition.database if inside else None
        if self.metastore.has_read_files and not inside:
            self.metastore.revision += 1
        if (entry := self.find(parts, database=database)) is None:
            if not names_files(parts):
                raise self.unknown(parts)
            self.metastore.has_read_files = True
            return self.spark.read.load(parts[1], parts[0])  # type: ignore[no-any-return]
        if isinstance(entry, QueryView) and entry.revision != self.metastore.revision:
            if len(inside) >= MAX_VIEW_DEPTH:
                raise _too_deep()
            plan = entry.refresh if entry.is_planned else partial(entry.define, self.spark)
            plan(partial(self.read, inside=[*inside, entry]))
            entry.revision = self.metastore.revision
        if isinstance(entry, QueryView):
            entry.check_zone()
        elif not isinstance(entry, Frame):
            return entry.frame(self.spark)
        return self.spark._adopted(entry if isinstance(entry, Frame) else entry.frame)  # type: ignore[no-any-return]

    def _sources(self, view: QueryView) -> list[Entry]:
        homes = ((self.home_of(parts, database=view.definition.database), parts[-1].lower()) for parts in view.sources)
        return [home.entries[name] for home, name in homes if home]

    def _views_under(self, view: QueryView) -> list[QueryView]:
        return [source for source in self._sources(view) if isinstance(source, QueryView)]

    def _depends_on(self, view: QueryView, target: Entry) -> bool:
        return any(target is source for each in post_order([view], self._views_under) for source in self._sources(each))

    def unknown(self, parts: Sequence[str]) -> EtlanticError:
        current = self.metastore.databases.get(self.current_database)
        advice = suggest(parts[-1], [*self.temporary_views.entries, *(current.entries if current else ())], "tables")
        return EtlanticError(Code.BAD_INPUT, f"There is no table or view {'.'.join(parts)[:200]!r}. {advice}")

    def add(self, home: Namespace, name: str, view: Frame | QueryView, *, replace: bool = False) -> None:
        key = name.lower() if home.is_temporary else storable(name.lower())
        folded = self.spark._dialect.folded
        with self._changing(home):
            if key in home.entries and (not replace or isinstance(home.entries[key], StoredTable)):
                raise already_exists(name)
            if key in home.entries and folded(self._spellings.get((home.name, key), name)) != folded(name):
                raise refusal(CASE_SENSITIVE)
            self._spellings[home.name, key] = name
            if isinstance(view, QueryView):
                self._check(view, home, home.entries.get(key))
            home.entries[key] = view
            self.metastore.revision += 1

    def _check(self, view: QueryView, home: Namespace, replaced: Entry | None) -> None:
        if not home.is_temporary and any((place := self.home_of(each)) and place.is_temporary for each in view.sources):
            raise EtlanticError(Code.BAD_ARGUMENT, "A permanent view cannot read a temporary one. Write TEMPORARY.")
        if replaced is not None and self._depends_on(view, replaced):
            raise EtlanticError(Code.BAD_ARGUMENT, f"The view {view.name!r} would read itself. Give it another name.")
        view.depth = 1 + max((source.depth for source in self._views_under(view)), default=0)
        if view.depth > MAX_VIEW_DEPTH:
            raise _too_deep()

    def remove(self, home: Namespace, name: str) -> None:
        """A managed table's folder goes with it."""
        with self._changing(home):
            if isinstance(entry := home.entries.get(name.lower()), StoredTable):
                if not entry.is_external:
                    folders.remove(entry.location)
                entry.is_dropped = True
            home.entries.pop(name.lower(), None)
            self.metastore.revision += 1

    def rename(self, old: Sequence[str], new: Sequence[str]) -> None:
        home = self.own_home(old, required=True)
        assert home
        if len(new) > 1 and (home.is_temporary or self.database(new[:-1]) is not home):
            raise EtlanticError(Code.BAD_ARGUMENT, "A rename stays in one database. Use CREATE TABLE ... AS.")
        name = new[-1].lower() if home.is_temporary else storable(new[-1].lower())
        with self._changing(home):
            if name in home.entries:
                raise already_exists(name)
            if isinstance(entry := self.entry(old), StoredTable):
                renamed = self.metastore.table_in(home, name, entry.definition)
                if not entry.is_external:
                    folders.move(entry.location, renamed.location)
                entry.is_dropped, entry = True, renamed
            del home.entries[old[-1].lower()]
            home.entries[name] = entry
            self.metastore.revision += 1

    def clear_cache(self) -> None:
        clear_cache(self.spark._session)

    def plan_views_again(self) -> None:
        """A temporary view may read a variable or call a function that has changed."""
        self.metastore.revision += 1
        for home in (self.temporary_views, self.metastore.global_views):
            for view in home.entries.values():
                if isinstance(view, QueryView):
                    view.is_stale = True

    def temporary_home(self, parts: Sequence[str], *, is_global: bool) -> Namespace:
        if len(parts) > 1:
            raise EtlanticError(Code.BAD_ARGUMENT, "A temporary view belongs to no database. Give it a one-part name.")
        return self.metastore.global_views if is_global else self.temporary_views


def _too_deep() -> EtlanticError:
    return EtlanticError(Code.LIMIT_EXCEEDED, f"Views nest at most {MAX_VIEW_DEPTH} deep. Store one as a table.")


def already_exists(name: str) -> EtlanticError:
    return EtlanticError(Code.BAD_ARGUMENT, f"There is already a table or view {name!r}. Drop it first, or replace it.")


def name_pattern(text: str | None) -> Callable[[str], bool]:
    """`*` is any text, and `|` parts alternatives."""
    if text is None:
        return lambda name: True
    if not re.fullmatch(r"[\w*|%. -]{0,200}", text) or text.count("*") > 8:
        raise EtlanticError(Code.UNSUPPORTED_NAME, "This pattern is not supported. Write names with `*` and `|`.")
    pattern = re.compile(text.strip().replace("*", ".*"), re.I)
    return lambda name: bool(pattern.fullmatch(name))
