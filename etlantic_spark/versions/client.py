"""The calls that PySpark 3.5 lacks. Its releases no longer change, so these use its private parts."""

from __future__ import annotations

import json
import uuid
import weakref
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.serializers import ArrowStreamSerializer
from pyspark.sql.types import StructType

from etlantic.backend import Code, EtlanticError, conversions
from etlantic_spark.types import read_type
from etlantic_spark.versions.numbers import CLIENT, V4_0, Version, version_named
from etlantic_spark.versions.table import NEWER_CLIENTS

_BATCH_ROWS = 10_000
_versions: weakref.WeakKeyDictionary[SparkSession, Version] = weakref.WeakKeyDictionary()
_unknown_settings: weakref.WeakKeyDictionary[SparkSession, set[str]] = weakref.WeakKeyDictionary()
_unused_views: weakref.WeakKeyDictionary[SparkSession, list[str]] = weakref.WeakKeyDictionary()


def is_connect(session: SparkSession) -> bool:
    return ".connect." in type(session).__module__


def version_of(session: SparkSession) -> Version:
    """The server's, which on Spark Connect need not be the client's."""
    if session not in _versions:
        version = version_named(session.version)
        if is_connect(session) and version < NEWER_CLIENTS.until <= CLIENT:
            raise EtlanticError(
                Code.UNSUPPORTED,
                f"A Spark {version} server cannot read the queries of PySpark {CLIENT}. "
                f'Run: pip install "pyspark[connect]=={version}.*"',
            )
        _versions[session] = version
    return _versions[session]


def can_observe_and_checkpoint(session: SparkSession) -> bool:
    return CLIENT >= V4_0 or not is_connect(session)


def filter_query_logs(is_logged: Callable[[Any], bool]) -> None:
    if CLIENT >= V4_0:
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            import_module("pyspark.logger").PySparkLogger.getLogger(name).addFilter(is_logged)


def settings(session: SparkSession, names: Iterable[str]) -> Mapping[str, str]:
    """At least those of `names` that may differ from the newest version's default."""
    if CLIENT >= V4_0 and is_connect(session):
        return session.conf.getAll
    if CLIENT >= V4_0:
        # Through Py4J, a list of them all takes ten times as long.
        return {name: value for name in names if (value := session.conf.get(name, None)) is not None}
    found, unknown = {}, _unknown_settings.setdefault(session, set())
    for name in set(names) - unknown:
        try:
            # Only a call without a default gives the server's own.
            found[name] = session.conf.get(name)
        except Exception as failure:
            if "SQL_CONF_NOT_FOUND" not in str(failure):
                raise
            unknown.add(name)
    return {name: value for name, value in found.items() if value is not None}


def from_arrow(session: Any, data: pa.Table) -> DataFrame:
    spelled = conversions.to_spark_json(conversions.from_arrow_type(pa.struct(data.schema)))
    frame: DataFrame
    if CLIENT >= V4_0:
        frame = session.createDataFrame(data, StructType.fromJson(json.loads(spelled)))
    elif is_connect(session):
        plans = import_module("pyspark.sql.connect.plan")
        plan = plans.LocalRelation(data if data.num_rows else None, spelled)
        if data.nbytes >= int(session.conf.get("spark.sql.session.localRelationCacheThreshold")):
            plan = plans.CachedLocalRelation(session._cache_local_relation(plan))
        frame = import_module("pyspark.sql.connect.dataframe").DataFrame.withPlan(plan, session)
    else:
        jvm = session._jvm
        batches = data.to_batches(_BATCH_ROWS) or [pa.RecordBatch.from_pylist([], data.schema)]
        sent = session._sc._serialize_to_jvm(
            batches, ArrowStreamSerializer(), jvm.PythonSQLUtils.readArrowStreamFromFile, jvm.ArrowIteratorServer
        )
        frame = DataFrame(jvm.PythonSQLUtils.toDataFrame(sent, spelled, session._jsparkSession), session)
    return frame


def to_arrow(frame: Any) -> pa.Table:
    if CLIENT >= V4_0:
        return frame.toArrow()
    session = frame.sparkSession
    if is_connect(session):
        return session.client.to_table(frame._plan.to_proto(session.client))[0]
    if batches := frame._collect_as_arrow():
        return pa.Table.from_batches(batches)
    return pa.schema(conversions.to_arrow_type(read_type(frame.schema))).empty_table()


def sql(session: SparkSession, template: str, args: dict[str, Any], tables: Mapping[str, DataFrame]) -> DataFrame:
    if CLIENT >= V4_0 or not is_connect(session):
        return session.sql(template, args, **tables)
    # The server looks the views up whenever the result runs, so they stay for as long as any frame holds its plan.
    unused = _unused_views.setdefault(session, [])
    while unused:
        session.catalog.dropTempView(unused.pop())
    views = {name: f"etlantic_{uuid.uuid4().hex}" for name in tables}
    for name, frame in tables.items():
        frame.createOrReplaceTempView(views[name])
    try:
        result = session.sql(template.format(**views), args)
    except BaseException:
        unused.extend(views.values())
        raise
    weakref.finalize(result._plan, unused.extend, list(views.values()))
    return result
