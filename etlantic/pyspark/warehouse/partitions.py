"""Which partitions a table has."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.io.files import hive
from etlantic.pyspark.warehouse import folders
from etlantic.pyspark.warehouse.definitions import Partition
from etlantic.pyspark.warehouse.stored_tables import StoredTable

# The text of some partition columns' values, by the column's position among them.
Spec = Mapping[int, str | None]


def require_partitioned(table: StoredTable) -> None:
    if table.is_delta:
        message = f"The Delta table {table.name!r} keeps its partitions in its log. Query or delete its rows instead."
        raise EtlanticError(Code.UNSUPPORTED_NAME, message)
    if not table.definition.partitioned_by:
        raise EtlanticError(Code.BAD_ARGUMENT, f"The table {table.name!r} is not partitioned. Name one that is.")


def matching(table: StoredTable, spec: Spec) -> set[Partition]:
    def fits(partition: Partition) -> bool:
        pairs = hive.pairs_of(partition)
        return all(pairs[at][1] == text for at, text in spec.items())

    return set(filter(fits, table.definition.partitions))


def named(table: StoredTable, spec: Spec) -> Partition:
    require_partitioned(table)
    if len(spec) != len(keys := table.definition.partitioned_by):
        raise EtlanticError(Code.BAD_ARGUMENT, f"A partition of {table.name!r} needs a value for {', '.join(keys)}.")
    return tuple(hive.folder_name(key, spec[at]) for at, key in enumerate(keys))


def record(table: StoredTable, partitions: Iterable[Partition]) -> None:
    table.definition = attrs.evolve(table.definition, partitions=frozenset(partitions))


def add(table: StoredTable, partition: Partition) -> None:
    folders.make(folders.below(table.location, *partition))
    record(table, {*table.definition.partitions, partition})


def drop(table: StoredTable, partitions: Iterable[Partition], *, with_files: bool) -> None:
    gone = set()
    try:
        for partition in partitions:
            if with_files:
                folders.remove(table.location, partition)
            gone.add(partition)
    finally:
        record(table, table.definition.partitions - gone)


def recover(table: StoredTable, *, adds: bool = True, drops: bool = False) -> None:
    """Brings the list in line with the folders."""
    require_partitioned(table)
    known = table.definition.partitions
    kept = {each for each in known if not drops or folders.exists(folders.below(table.location, *each))}
    record(table, kept | folders.partitions_in(table.location, table.definition.partitioned_by) if adds else kept)


def truncate(table: StoredTable, spec: Spec) -> None:
    """As in Spark, the partitions stay."""
    if table.is_external:
        raise EtlanticError(Code.BAD_ARGUMENT, f"The table {table.name!r} is external. Use INSERT OVERWRITE.")
    chosen = matching(table, spec) if table.definition.partitioned_by else {()}
    if spec and not chosen and len(spec) == len(table.definition.partitioned_by):
        raise not_found(table)
    for partition in chosen:
        folders.remove(table.location, partition)
        folders.make(folders.below(table.location, *partition))


def not_found(table: StoredTable) -> EtlanticError:
    return EtlanticError(Code.BAD_INPUT, f"The table {table.name!r} has no such partition. Use SHOW PARTITIONS.")
