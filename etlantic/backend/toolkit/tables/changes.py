"""Works out what a load would change, in temporary tables.

There, a load's columns are named by their positions. `IS DISTINCT FROM` decides what has changed, so that null equals
null, and NaN equals NaN.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from etlantic.backend.toolkit.tables.database import Database, quote
from etlantic.errors import Code, EtlanticError
from etlantic.interface.program import column_name
from etlantic.interface.store import Counts, Load
from etlantic.ir.schema import Field, Schema

if TYPE_CHECKING:
    import pyarrow as pa

# The column that says "insert", "update" or "delete".
CHANGE = "change"
# The alias of the stored table itself, whose columns have their own names.
_TARGET = "target"


class Changes:
    """One load's rows beside `target`, which is the stored table as a statement names it."""

    def __init__(self, database: Database, load: Load, target: str) -> None:
        self._database, self._load, self._made = database, load, list[str]()
        self.names = [column_name(position) for position in range(len(load.columns))]
        self._name_of = dict(zip(load.columns.names, self.names, strict=True))
        self._keys = [self._name_of[name] for name in load.key]
        self._own_name = {ours: quote(theirs) for theirs, ours in self._name_of.items()}
        self._target, self._nulls_match = target, False
        self._all = ", ".join(self.names)
        renamed = ", ".join(f"{theirs} AS {ours}" for ours, theirs in self._own_name.items())
        self._stored = f"(SELECT {renamed} FROM {target}{' WHERE is_current' if load.kind == 'scd2' else ''})"

    def stage(self, pieces: Iterable[pa.Table]) -> int:
        """Fills the table `staged`, and gives the number of its rows."""
        database = self._database
        columns = Schema(Field(name, field.type) for name, field in zip(self.names, self._load.columns, strict=True))
        declared = ", ".join(f"{field.name} {database.type_name(field.type)}" for field in columns)
        self.staged = self._create("etlantic_staged", f"({declared})")
        renamed = (piece.rename_columns(self.names) for piece in pieces)
        self._rows = database.insert(database.temporary("etlantic_staged"), columns, renamed)
        database.filled("etlantic_staged")
        return self._rows

    def of_whole_table(self) -> Counts:
        """For the kind `table`: every row is replaced, unless the table has these very rows."""
        stored = self._count(f"{self._stored} AS t")
        is_same = stored == self._rows and not self._count(f"({self._unbalanced(self._stored)} LIMIT 1) AS t")
        return Counts(self._rows) if is_same else Counts(self._rows, inserted=self._rows, deleted=stored)

    def by_key(self) -> Counts:
        """Fills the table `found` with the load's columns and `CHANGE`. `tracked` deletes and inserts whole groups."""
        absent = self._load.deletes_absent
        deletes_absent = absent == "always" or (absent == "unless_empty" and self._rows > 0)
        if not (self._rows or deletes_absent):
            return Counts()
        query = self._changed_groups if self._load.kind == "tracked" else self._changed_rows
        null_keys = self._null_keys()
        # Plain equality can use an index.
        self._nulls_match = self._load.kind == "tracked" and (deletes_absent or null_keys > 0)
        if self._database.execute(f"SELECT 1 FROM {self._stored} AS t LIMIT 1"):
            self.found = self._filled("etlantic_changes", query(deletes_absent))
        else:
            # A first load only inserts, so its rows need no second copy.
            self._stored = f"(SELECT * FROM {self._stored} AS t WHERE false)"
            self.found = self._create("etlantic_changes", f"AS {query(False)}", "VIEW")
        found = dict(self._database.execute(f"SELECT {CHANGE}, count(*) FROM {self.found} GROUP BY 1"))
        return Counts(self._rows, *(found.get(change, 0) for change in ("insert", "update", "delete")))

    def upsert(self) -> Counts:
        """Applies a merge that deletes nothing, in statements that count their own rows and need no `found`."""
        self._null_keys()
        arriving, target = f"{self._one_row_for_each_key()} AS s", f"{self._target} AS {_TARGET}"
        matches, keys, updated, used = self._same_keys("s", _TARGET), ", ".join(self._of("s", self._keys)), 0, 0
        if len(self.names) > len(self._keys):
            applies = f"{matches} AND {self._differ('s', _TARGET)} AND {self._is_not_older(_TARGET)}"
            update = f"UPDATE {target} SET {self.assignments('s')} FROM {arriving} WHERE {applies} RETURNING {keys}"
            # The stored rows may repeat a key.
            counts = f"SELECT count(*), count(DISTINCT ({keys})) FROM s"
            ((updated, used),) = self._database.execute(f"WITH s AS ({update}) {counts}")
        if used == self._rows:
            return Counts(self._rows, updated=updated)
        absent = f"SELECT {self._all} FROM {arriving} WHERE NOT EXISTS (SELECT 1 FROM {target} WHERE {matches})"
        insert = f"INSERT INTO {self._target} ({', '.join(self._own_name.values())}) {absent} RETURNING 1"
        ((inserted,),) = self._database.execute(f"WITH w AS ({insert}) SELECT count(*) FROM w")
        return Counts(self._rows, inserted, updated)

    def assignments(self, rows: str) -> str:
        """What an update sets, from the alias of the staged or found rows."""
        values = [f"{theirs} = {rows}.{ours}" for ours, theirs in self._own_name.items() if ours not in self._keys]
        return ", ".join([*values, *(f"{quote(name)} = NULL" for name in self._load.dropped)])

    def matches(self, table: str, changes: str) -> str:
        """Whether a row of the stored table and one of `found` have the same key. Both are aliases."""
        return self._same_key([f"{table}.{quote(name)}" for name in self._load.key], self._of(changes, self._keys))

    def discard(self) -> None:
        while self._made:
            self._database.execute(f"DROP {self._made.pop()}")

    def _changed_rows(self, deletes_absent: bool) -> str:
        load, arriving = self._load, self._one_row_for_each_key()
        is_new = f"t.{self._keys[0]} IS NULL"
        is_deleted = f"coalesce(s.{self._name_of[load.deleted_when]}, false)" if load.deleted_when else "false"
        applies = f"({is_deleted} OR {self._differ('s', 't')}) AND {self._is_not_older('t')}"
        query = f"""
            SELECT {", ".join(self._of("s", self.names))},
                CASE WHEN {is_new} THEN 'insert' WHEN {is_deleted} THEN 'delete' ELSE 'update' END AS {CHANGE}
            FROM {arriving} AS s LEFT JOIN {self._stored} AS t ON {self._same_keys("s", "t")}
            WHERE CASE WHEN {is_new} THEN NOT {is_deleted} ELSE {applies} END"""
        absent = f"""
            SELECT {self._all}, 'delete' FROM {self._stored} AS t
            WHERE NOT EXISTS (SELECT 1 FROM {self.staged} AS s WHERE {self._same_keys("s", "t")})"""
        return f"{query} UNION ALL {absent}" if deletes_absent else query

    def _is_not_older(self, stored: str) -> str:
        if self._load.latest_by in (None, *self._load.key) or self._load.overrules_later:
            return "true"
        new, old = self._lateness("s"), self._lateness(stored)
        return f"coalesce({new} >= {old}, {old} IS NULL)"

    def _null_keys(self) -> int:
        count = self._count(f"{self.staged} WHERE {' OR '.join(f'{key} IS NULL' for key in self._keys)}")
        if count and self._load.kind != "tracked":
            raise self._bad_key(f"is null in {count:,} of the rows. Filter or route them")
        return count

    def _one_row_for_each_key(self) -> str:
        load, keys = self._load, ", ".join(self._keys)
        repeated = self._count(f"(SELECT 1 FROM {self.staged} GROUP BY {keys} HAVING count(*) > 1) AS t")
        if not repeated:
            return self.staged
        if not load.latest_by:
            raise self._bad_key(f"repeats ({repeated:,} of its values). Name the column that decides, as latest_by=")
        window = f"OVER (PARTITION BY {keys} ORDER BY {self._lateness('s')} DESC NULLS LAST)"
        ranked = f"SELECT {self._all}, rank() {window} AS place, row_number() {window} AS n FROM {self.staged} AS s"
        latest = self._filled("etlantic_latest", f"SELECT * FROM ({ranked}) AS s WHERE place = 1")
        pairs = f"{latest} AS s JOIN {latest} AS t ON {self._same_keys('s', 't')} AND s.n = 1 AND t.n > 1"
        if self._count(f"{pairs} WHERE {self._differ('s', 't')}"):
            if load.latest_by in load.key:
                raise self._bad_key("repeats in rows that differ. Name the column that decides, as latest_by=")
            raise self._bad_key(f"repeats in rows that differ and tie on {load.latest_by!r}. {self._advice(pairs)}")
        return f"(SELECT {self._all} FROM {latest} WHERE n = 1)"

    def _advice(self, pairs: str) -> str:
        """Names the columns in which tied rows differ."""
        counts = ", ".join(f"count(CASE WHEN s.{name} IS DISTINCT FROM t.{name} THEN 1 END)" for name in self.names)
        (found,) = self._database.execute(f"SELECT {counts} FROM {pairs}")
        columns = [repr(name) for name, count in zip(self._load.columns.names, found, strict=True) if count]
        return f"They differ in {', '.join(columns[:5])}. Keep one of them, as with dropDuplicates"

    def _changed_groups(self, deletes_absent: bool) -> str:
        def among(rows: str, groups: str) -> str:
            return f"{rows} AS t WHERE EXISTS (SELECT 1 FROM {groups} AS s WHERE {self._same_keys('s', 't')})"

        compared = self._stored if deletes_absent else f"(SELECT * FROM {among(self._stored, self.staged)})"
        changed = f"SELECT DISTINCT {', '.join(self._keys)} FROM ({self._unbalanced(compared)}) AS t"
        groups = self._filled("etlantic_groups", changed)
        return f"""
            SELECT {self._all}, 'insert' AS {CHANGE} FROM {among(self.staged, groups)}
            UNION ALL SELECT {self._all}, 'delete' FROM {among(self._stored, groups)}"""

    def _unbalanced(self, stored: str) -> str:
        """The rows that are not staged as often as they are stored."""
        both = f"SELECT {self._all}, 1 AS n FROM {self.staged} UNION ALL SELECT {self._all}, -1 FROM {stored} AS t"
        return f"SELECT {self._all} FROM ({both}) AS t GROUP BY {self._all} HAVING sum(n) <> 0"

    def _same_keys(self, left: str, right: str) -> str:
        return self._same_key(self._of(left, self._keys), self._of(right, self._keys))

    def _same_key(self, left: list[str], right: list[str]) -> str:
        load = self._load
        types = (load.columns[name].type for name in load.key)
        same = self._database.same_key if self._nulls_match else lambda a, b, _: f"{a} = {b}"
        return " AND ".join(map(same, left, right, types))

    def _differ(self, left: str, right: str) -> str:
        values = [name for name in self.names if name not in self._keys]
        return _any(list(map("{} IS DISTINCT FROM {}".format, self._of(left, values), self._of(right, values))))

    def _lateness(self, alias: str) -> str:
        name = self._load.latest_by
        assert name is not None
        return self._database.in_binary_order(self._of(alias, [self._name_of[name]])[0], self._load.columns[name].type)

    def _of(self, alias: str, names: list[str]) -> list[str]:
        return [f"{alias}.{self._own_name[name] if alias == _TARGET else name}" for name in names]

    def _count(self, source: str) -> int:
        return int(self._database.execute(f"SELECT count(*) FROM {source}")[0][0])

    def _create(self, name: str, definition: str, what: str = "TABLE") -> str:
        self._database.execute(f"CREATE TEMPORARY {what} {name} {definition}")
        made = self._database.reference(self._database.temporary(name))
        self._made.append(f"{what} {made}")
        return made

    def _filled(self, name: str, query: str) -> str:
        table = self._create(name, f"AS {query}")
        self._database.filled(name)
        return table

    def _bad_key(self, problem: str) -> EtlanticError:
        key = ", ".join(map(repr, self._load.key))
        return EtlanticError(Code.BAD_KEY, f"Table {str(self._load.table)!r} is unchanged: its key {key} {problem}.")


def _any(tests: list[str]) -> str:
    """As a balanced tree, since a parser's depth is limited."""
    if len(tests) < 2:
        return tests[0] if tests else "false"
    return f"({_any(tests[: len(tests) // 2])} OR {_any(tests[len(tests) // 2 :])})"
