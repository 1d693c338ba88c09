"""The coded error for a PySpark name that ETLantic lacks, with the way round it."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from etlantic.errors import Code, EtlanticAttributeError, suggest

_ON_SPARK = "Compose it from what there is, or run that step on real Spark, passing the data with `toArrow()`."
_ADVICE = {
    "Write it with the functions in F: a Python function cannot run alike on every engine.": (
        "udf pandas_udf arrow_udf udtf arrow_udtf call_udf mapInPandas mapInArrow apply applyInPandas applyInArrow "
        "cogroup UserDefinedFunction"
    ),
    "Use frame methods, or `collect()` the rows and go on in Python.": (
        "rdd RDD sparkContext SparkContext foreach foreachPartition toLocalIterator"
    ),
    "Keep frames in variables and use their methods. SQL expressions work in `F.expr`, `selectExpr` and `filter`.": (
        "sql SQLContext HiveContext createOrReplaceTempView createTempView createGlobalTempView "
        "createOrReplaceGlobalTempView registerTempTable catalog table"
    ),
    "ETLantic runs batches: use `spark.read` and `frame.write`.": (
        "readStream writeStream streams streaming withWatermark dropDuplicatesWithinWatermark writeTo mergeInto"
    ),
    "Use `F.row_number().over(Window.orderBy(...))`, or `F.uuid()`.": "monotonically_increasing_id zipWithIndex",
    "Use the exact `F.count_distinct`.": "approx_count_distinct approxCountDistinct",
    "Use the exact `F.percentile`.": "percentile_approx approx_percentile approxQuantile",
    "Use `F.sha2` or `F.md5`.": "hash xxhash64 crc32 sha1 sha",
    "Use `F.concat` with casts.": "format_string printf format_number",
    "Group by `F.date_trunc(...)`.": "window session_window",
    "Use `agg` with F.count, F.avg, F.stddev, F.min, F.max, F.percentile or F.corr.": "describe summary stat corr cov",
    "Use `groupBy(...).pivot(...).count()`.": "crosstab",
    "Use `rollup`, `cube` and `F.grouping`.": "groupingSets grouping_id",
    "Use `orderBy` in reverse, then `take`.": "tail",
    "Use `orderBy`.": "sortWithinPartitions",
    "Use `repartition`.": "repartitionByRange repartitionById",
    "Use `cache`.": "checkpoint localCheckpoint",
    "Select from `frame.columns`.": "colRegex",
    "Select each column with a `cast`.": "to",
    "Use `F.to_json(F.struct('*'))`.": "toJSON",
    "Use `unpivot`.": "stack",
    "Use `F.explode`, then select `col.*`.": "inline inline_outer",
    "Use `StringType()`.": "CharType VarcharType",
    _ON_SPARK: (
        "freqItems sampleBy observe pandas_api pandas ml mllib transpose lateralJoin withMetadata inputFiles "
        "storageLevel sameSemantics semanticHash isStreaming isLocal plot asTable scalar executionInfo metadataColumn "
        "exists nearestByJoin zip is_cached"
    ),
}
WAYS_ROUND = {name: advice for advice, names in _ADVICE.items() for name in names.split()}


def lacking(owner: str, name: str, known: Iterable[str] = ()) -> EtlanticAttributeError:
    """The error for `owner.name`, where `owner` has the `known` names."""
    advice = WAYS_ROUND.get(name)
    if advice is None:
        nearest = suggest(name, (other for other in known if not other.startswith("_")))
        advice = f"{nearest} If not: {_ON_SPARK}" if nearest.startswith("Did") else _ON_SPARK
    return EtlanticAttributeError(Code.UNSUPPORTED_NAME, f"`{owner}{name}` is not supported. {advice}")


class Lacks:
    """Gives a class the coded error for any public name that it does not define."""

    __slots__ = ()

    # Hidden from type checkers, which would otherwise accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if name.startswith("_"):
                raise AttributeError(name)
            raise lacking(f"{type(self).__name__}.", name, dir(self))


def module_lacks(owner: str, name: str, known: Iterable[str]) -> Any:
    """What a module's `__getattr__` answers for a name that it does not define.

    `from module import name` would replace our error with a bare ImportError, and stop code that never uses the name.
    So an import gets a stand-in, which raises when it is called.
    """
    from opcode import opmap

    if name.startswith("_"):
        raise AttributeError(name)
    user = sys._getframe(2)
    if user.f_code.co_code[user.f_lasti] != opmap["IMPORT_FROM"]:
        raise lacking(owner, name, known)

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise lacking(owner, name, known)

    return type("Lacking", (type,), {"__call__": refuse, "__getattr__": _on_public(refuse)})(name, (), {})


def _on_public(refuse: Any) -> Any:
    def look_up(owner: object, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return refuse()

    return look_up
