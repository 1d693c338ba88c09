"""Finds or starts a Spark session, and runs SQL over data frames."""

from __future__ import annotations

import os
import shutil
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from pyspark.sql import DataFrame, SparkSession

from etlantic.backend import Code, EtlanticError, scratch_path, tie_to_process
from etlantic_spark import state
from etlantic_spark.storage import PARQUET_SETTINGS
from etlantic_spark.versions import client

# What each of our frames relies on. Spark reads some settings only when a frame runs.
_needs: WeakKeyDictionary[DataFrame, state.Needs] = WeakKeyDictionary()
_opened: WeakSet[SparkSession] = WeakSet()


@cache
def prepare_process() -> None:
    # A child would talk to Spark over its parent's sockets, and each would take the other's answers.
    tie_to_process("spark")
    client.filter_query_logs(_is_not_about_our_query)


def _is_not_about_our_query(record: object) -> bool:
    """PySpark logs a failure's whole message, with the values that it quotes, before it raises."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return not any(name.startswith("etlantic_spark.") for name in callers)


def check(frame: DataFrame) -> None:
    """Comes before a frame runs or is handed out."""
    state.check(frame.sparkSession, _needs.get(frame, frozenset()))


def derived(result: DataFrame, source: DataFrame) -> DataFrame:
    """Notes that `result` relies on whatever `source` does."""
    _needs[result] = _needs.get(source, frozenset())
    return result


def active_or_local_session() -> SparkSession:
    if session := SparkSession.getActiveSession():
        return session
    builder = SparkSession.builder
    if "SPARK_REMOTE" in os.environ or "PYSPARK_GATEWAY_PORT" in os.environ:
        return builder.getOrCreate()
    try:
        return SparkSession.active()
    except Exception:
        require_java()
    return _start("local[*]")


@contextmanager
def session_at(master: str | None = None, remote: str | None = None) -> Iterator[SparkSession]:
    """A session of our own on a master or a Connect server, which stops at the end."""
    _opened.add(session := _new_session(master, remote))
    try:
        yield session
    finally:
        session.stop()


def is_passing(session: SparkSession) -> bool:
    """Whether its catalogue ends with the command that started it."""
    is_ours = session in _opened and not client.is_connect(session)
    return is_ours and session.conf.get("spark.sql.catalogImplementation") != "hive"


def _new_session(master: str | None, remote: str | None) -> SparkSession:
    if remote:
        if not remote.startswith("sc://"):
            raise EtlanticError(Code.BAD_ARGUMENT, "--remote takes a Spark Connect URL, such as sc://host:15002.")
        return SparkSession.builder.remote(remote).create()
    require_java()
    # PySpark refuses to be given both.
    os.environ.pop("SPARK_REMOTE", None)
    return _start(master or "local[*]")


def _start(master: str) -> SparkSession:
    # Spark logs a failed task with its row's values.
    settings: dict[str, Any] = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
    # The SQL parser's cache otherwise grows with every new statement until the driver runs out of memory.
    settings |= {"spark.sql.parser.manageParserCaches": "true", "spark.sql.parser.parserDfaCacheFlushRatio": 30}
    # An older Spark can be told these only as settings.
    settings |= {**PARQUET_SETTINGS, "spark.sql.legacy.timeParserPolicy": "CORRECTED"}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.local.dir": scratch_path(),
            "spark.sql.warehouse.dir": Path(scratch_path()).as_uri(),
            "spark.sql.shuffle.partitions": 2 * (os.cpu_count() or 1),
            "spark.sql.session.timeZone": "UTC",
        }
    return SparkSession.builder.master(master).appName("etlantic").config(map=settings).getOrCreate()


def require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise EtlanticError(
            Code.ENGINE_UNAVAILABLE,
            "The spark engine needs Java 17 or later, and none was found. Install a JDK "
            "(for example: apt-get install openjdk-17-jre-headless), and put it on PATH or set JAVA_HOME.",
        )


def as_template(text: str) -> str:
    """`text` quoted for `query`, where a brace would start the name of a table."""
    return text.replace("{", "{{").replace("}", "}}")


def query(
    session: SparkSession, template: str, tables: Mapping[str, DataFrame], values: Sequence[Any], needs: state.Needs
) -> DataFrame:
    """Runs a statement that reads each of its `tables` as `{name}`. Its `needs` have been checked."""
    args = {f"p{number}": value for number, value in enumerate(values, 1)}
    result = client.sql(session, template, args, tables)
    _needs[result] = needs.union(*(_needs.get(frame, ()) for frame in tables.values()))
    return result
