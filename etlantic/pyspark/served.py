"""What each module of `pyspark`, `py4j` and `delta` holds under the stand-in."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from etlantic.facade.lacking import lacking_class
from etlantic.facade.plotting import PlotAccessor
from etlantic.facade.writer import DataFrameWriter
from etlantic.facade.writer_v2 import DataFrameWriterV2
from etlantic.pyspark import assertions, catalog_records, companions, errors
from etlantic.pyspark.delta_lake.table import DeltaMergeBuilder, DeltaTable
from etlantic.pyspark.ml import params, stages
from etlantic.pyspark.ml.bucketizer import Bucketizer
from etlantic.pyspark.reader import DataFrameReader
from etlantic.pyspark.settings import RuntimeConfig
from etlantic.pyspark.spark_context import VERSION

# The modules under these two are listed, so that a probe for a vendor's, such as `pyspark.dbutils`, fails.
_SUBMODULES = {
    "pyspark": """
        _globals accumulators broadcast cloudpickle conf context core daemon errors errors_doc_gen files find_spark_home
        install instrumentation_utils java_gateway join logger loose_version memory_profiler_ext messages ml mllib
        pandas pipelines profiler rdd rddsampler resource resultiterable serializers shell shuffle sql statcounter
        status storagelevel streaming taskcontext testing threaddump traceback_utils util version worker worker_message
        worker_util
    """,
    "pyspark.sql": """
        avro catalog classic column conf connect context conversion dataframe datasource datasource_internal functions
        geo_utils group interchange internal merge metrics observation pandas plot profiler protobuf readwriter session
        sql_formatter streaming table_arg transpile tvf tvf_argument types udf udtf utils variant_utils window worker
    """,
}
SUBMODULES = {package: names.split() for package, names in _SUBMODULES.items()}
_LACKED_AT_THE_TOP = """
    BarrierTaskContext BarrierTaskInfo BasicProfiler CPickleSerializer MarshalSerializer Profiler RDDBarrier
    SparkExecutorInfo SparkJobInfo SparkStageInfo StatusTracker TaskContext
"""


def _names(module: ModuleType, names: str = "") -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split() or module.__all__}


def _lacked(owner: str, names: str) -> dict[str, Any]:
    return {name: lacking_class(owner, name) for name in names.split()}


def contents(sql: ModuleType) -> dict[str, Mapping[str, Any] | ModuleType]:
    """Each module that has something of ours, as a module or as the names in it. `sql` is `etlantic.pyspark`.

    A class is at home in the first module that lists it, other than `pyspark` and `pyspark.sql`.
    """
    functions = _names(sql.functions) | _names(sql.functions, "Column chr random uuid")
    readwriter = {
        "DataFrameReader": DataFrameReader,
        "DataFrameWriter": DataFrameWriter,
        "DataFrameWriterV2": DataFrameWriterV2,
    }
    remote = {"is_remote": lambda: False}
    threads = {"InheritableThread": threading.Thread, **_names(companions, "inheritable_thread_target")}
    frames = _names(sql, "DataFrame DataFrameNaFunctions DataFrameStatFunctions")
    columns = _names(sql, "Column") | _lacked("pyspark.sql.column.", "_to_java_column _to_list _to_seq")
    vectors = _names(companions, "DenseVector SparseVector Vector VectorUDT Vectors")
    declaring = _names(params, "Param Params TypeConverters")
    mixins = _names(params, "HasFeaturesCol HasHandleInvalid HasInputCol HasInputCols HasLabelCol HasOutputCol")
    mixins |= _names(params, "HasOutputCols HasPredictionCol")
    bases, pipelines = _names(stages, "Estimator Model Transformer"), _names(stages, "Pipeline PipelineModel")
    delta = _names(companions, "configure_spark_with_delta_pip")
    delta_tables = _lacked("delta.", "DeltaOptimizeBuilder DeltaTableBuilder")
    delta_tables |= {"DeltaMergeBuilder": DeltaMergeBuilder, "DeltaTable": DeltaTable}
    return {
        "pyspark": {
            **_lacked("pyspark.", _LACKED_AT_THE_TOP),
            **_names(sql, "HiveContext Row SQLContext SparkConf SparkContext SparkFiles StorageLevel"),
            **_names(sql, "Accumulator AccumulatorParam Broadcast RDD"),
            **_names(companions, "keyword_only since"),
            **threads,
            "__version__": VERSION,
            "__etlantic__": True,
            "__file__": sql.__file__,
        },
        "pyspark.sql": _names(sql) | _names(sql, " ".join(sql.LACKED)) | readwriter | remote,
        "pyspark._globals": {"_NoValue": ...},
        "pyspark.conf": _names(sql, "SparkConf"),
        "pyspark.core.context": _names(sql, "SparkContext"),
        "pyspark.core.files": _names(sql, "SparkFiles"),
        "pyspark.core.broadcast": _names(sql, "Broadcast"),
        "pyspark.core.rdd": _names(sql, "RDD"),
        "pyspark.accumulators": _names(sql, "Accumulator AccumulatorParam"),
        "pyspark.broadcast": _names(sql, "Broadcast"),
        "pyspark.rdd": _names(sql, "RDD"),
        "pyspark.context": _names(sql, "SparkContext"),
        "pyspark.storagelevel": _names(sql, "StorageLevel"),
        "pyspark.util": threads,
        "pyspark.version": {"__version__": VERSION},
        "pyspark.errors": _names(errors),
        **{f"pyspark.errors.exceptions.{kind}": _names(errors) for kind in ("base", "captured", "connect")},
        "pyspark.testing.utils": _names(assertions),
        "pyspark.testing": _names(assertions),
        "pyspark.sql.types": sql.types,
        "pyspark.sql.catalog": _names(sql, "Catalog")
        | _names(catalog_records, "CatalogMetadata Column Database Function Table TablePartition"),
        "pyspark.sql.column": columns,
        "pyspark.sql.conf": {"RuntimeConfig": RuntimeConfig},
        "pyspark.sql.context": _names(sql, "HiveContext SQLContext"),
        "pyspark.sql.dataframe": frames,
        "pyspark.sql.group": _names(sql, "GroupedData"),
        "pyspark.sql.observation": _names(sql, "Observation"),
        "pyspark.sql.pandas.functions": _names(sql.functions, "ArrowUDFType PandasUDFType arrow_udf pandas_udf"),
        "pyspark.sql.pandas.group_ops": _names(sql, "PandasCogroupedOps"),
        **{f"pyspark.sql.{name}": {"PySparkPlotAccessor": PlotAccessor} for name in ("plot.core", "plot")},
        "pyspark.sql.readwriter": readwriter,
        "pyspark.sql.session": _names(sql, "SparkSession"),
        "pyspark.sql.udf": _names(sql.functions, "UserDefinedFunction") | _names(sql, "UDFRegistration"),
        "pyspark.sql.udtf": _names(sql, "UDTFRegistration"),
        "pyspark.sql.utils": _names(errors) | remote,
        "pyspark.sql.window": _names(sql, "Window WindowSpec"),
        "pyspark.sql.functions": sql.functions,
        "pyspark.sql.functions.builtin": functions,
        "pyspark.sql.classic.column": columns,
        "pyspark.sql.classic.dataframe": frames,
        "pyspark.ml.common": {"inherit_doc": companions.unchanged},
        "pyspark.ml.feature": {"Bucketizer": Bucketizer},
        "pyspark.ml.linalg": vectors,
        "pyspark.mllib.linalg": vectors,
        "pyspark.ml.param": declaring,
        "pyspark.ml.param.shared": declaring | mixins,
        "pyspark.ml.base": bases,
        "pyspark.ml.pipeline": bases | pipelines,
        "pyspark.ml": bases | pipelines,
        "pyspark.ml.util": _names(stages, "DefaultParamsReadable DefaultParamsWritable")
        | _names(params, "Identifiable"),
        "py4j.protocol": _names(companions, "Py4JError Py4JJavaError Py4JNetworkError"),
        "py4j.java_gateway": _names(companions, "is_instance_of java_import"),
        "delta.pip_utils": delta,
        "delta.tables": delta_tables,
        "delta": delta | {"DeltaTable": DeltaTable},
    }
