"""What stores share: the interface, and the five kinds of load in standard SQL."""

from etlantic.backend.toolkit.tables.database import Database, quote
from etlantic.backend.toolkit.tables.holding import held_columns
from etlantic.backend.toolkit.tables.pieces import joined
from etlantic.backend.toolkit.tables.sql_tables import SqlTables
from etlantic.backend.toolkit.tables.waiting import attempts, busy, failed, locked_file, overtaken
from etlantic.interface.store import (
    HISTORY,
    LEDGER,
    Counts,
    Description,
    EngineTransaction,
    Load,
    Selection,
    Snapshot,
    Store,
    TableName,
    Transaction,
)

__all__ = [
    "HISTORY",
    "LEDGER",
    "Counts",
    "Database",
    "Description",
    "EngineTransaction",
    "Load",
    "Selection",
    "Snapshot",
    "SqlTables",
    "Store",
    "TableName",
    "Transaction",
    "attempts",
    "busy",
    "failed",
    "held_columns",
    "joined",
    "locked_file",
    "overtaken",
    "quote",
]
