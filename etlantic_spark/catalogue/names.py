"""How the store names what is in the catalogue, and its failures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from etlantic.backend import EtlanticError, tables
from etlantic_spark.types import quoted

SHOWN = "Spark's catalogue"


def own(name: str) -> str:
    return f"{quoted(tables.LEDGER)}.{quoted(name)}"


def own_names(session: SparkSession, prefix: str) -> list[str]:
    found = session.sql(f"SHOW TABLES IN {quoted(tables.LEDGER)} LIKE '{prefix}*'").collect()
    return sorted(row.tableName for row in found if not row.isTemporary)


@contextmanager
def coded() -> Iterator[None]:
    """Spark's own message may quote a row, so only the name of its condition is passed on."""
    try:
        yield
    except EtlanticError:
        raise
    except Exception as failure:
        condition = re.search(r"\[([A-Z][A-Z_.]+)\]", str(failure))
        reason = condition[1] if condition else type(failure).__name__
        tables.failed(SHOWN, f"Spark reported {reason}. ETLANTIC_DEBUG=1 shows its own message", failure)
