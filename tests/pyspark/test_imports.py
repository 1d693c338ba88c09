"""What `import pyspark` gives under `activate`."""

import importlib
import importlib.metadata
import importlib.util
import pickle
import pkgutil
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

import etlantic as et
from etlantic import Input, Output
from etlantic import pyspark as ours

REAL = Path(importlib.util.find_spec("pyspark").origin).parent


@pytest.fixture
def served():
    with ours.activate(set_aside=True):
        yield


def test_every_module_of_the_installed_pyspark_imports(served):
    files = (path.relative_to(REAL.parent) for path in REAL.rglob("*.py"))
    names = {".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in files}
    names = {name for name in names if not {"tests", "examples", "python", "data"} & set(name.split("."))}
    assert len(names) > 300
    for name in sorted(names):
        assert not getattr(importlib.import_module(name), "__file__", "").startswith(str(REAL)), name


@pytest.mark.parametrize(
    "source", ["import pyspark.dbutils", "from pyspark import dbutils", "from pyspark.sql import X"]
)
def test_what_pyspark_lacks_too_does_not_import(served, source):
    with pytest.raises(ImportError):
        exec(source, {})


def test_a_star_import_brings_no_submodule(served):
    names = {}
    exec("from pyspark.sql.functions import *\nfrom pyspark.sql import *\nfrom pyspark import *", names)
    assert all(callable(names[name]) for name in ("udf", "window", "broadcast", "SparkSession", "SparkConf"))
    assert "types" not in names


def test_checks_of_the_version_agree(served):
    import pyspark

    assert importlib.util.find_spec("pyspark.sql.connect")
    assert pyspark.__version__ == importlib.metadata.version("pyspark") == pyspark.sql.SparkSession.version == "4.3.0"


def test_classes_are_at_home_only_while_served():
    with ours.activate(set_aside=True), ours.SparkSession() as spark:
        from pyspark.sql import classic, connect
        from pyspark.sql.session import SparkContext

        frame = spark.range(1)
        assert [f"{type(each).__module__}.{type(each).__name__}" for each in (frame, frame.id, frame.first())] == [
            "pyspark.sql.dataframe.DataFrame",
            "pyspark.sql.column.Column",
            "pyspark.sql.types.Row",
        ]
        assert isinstance(frame, classic.dataframe.DataFrame) and isinstance(spark.sparkContext, SparkContext)
        assert not isinstance(frame, connect.dataframe.DataFrame)
        assert pickle.loads(pickle.dumps(frame.first())).id == 0
        assert et.frame(frame).count() == 1
    assert repr(et.Frame) == "<class 'etlantic.facade.frame.Frame'>"
    assert not hasattr(et.Frame, "mergeInto")
    assert not hasattr(sys.modules.get("pyspark"), "__etlantic__")


def test_a_pipeline_runs_a_users_own_stages(served):
    from pyspark import keyword_only
    from pyspark.ml import Estimator, Pipeline, Transformer
    from pyspark.ml.feature import Bucketizer, Tokenizer
    from pyspark.ml.param.shared import HasInputCol, Param, Params, TypeConverters
    from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable

    class Shift(Transformer, HasInputCol, DefaultParamsReadable, DefaultParamsWritable):
        by = Param(Params._dummy(), "by", "how far", typeConverter=TypeConverters.toInt)

        @keyword_only
        def __init__(self, inputCol=None, by=1):
            super().__init__()
            self._setDefault(by=1)._set(**self._input_kwargs)

        def _transform(self, dataset):
            return dataset.withColumn(self.getInputCol(), dataset[self.getInputCol()] + self.getOrDefault(self.by))

    class Halves(Estimator):
        def _fit(self, dataset):
            return Bucketizer(splits=[0, dataset.agg({"id": "avg"}).first()[0], 99], inputCol="id", outputCol="half")

    shift = Shift(inputCol="id")
    pipeline = Pipeline(stages=[shift, Halves()])
    with ours.SparkSession() as spark:
        frame = spark.range(3)
        assert pipeline.fit(frame).transform(frame).collect() == [(1, 0.0), (2, 1.0), (3, 1.0)]
        assert pipeline.fit(frame, {shift.by: 10.0}).transform(frame).first() == (10, 0.0)
    assert (shift.isSet("by"), shift.getOrDefault("by"), shift.params) == (False, 1, [shift.by, shift.inputCol])
    with pytest.raises(TypeError):
        Shift(by=1.5)
    for lacked in (lambda: shift.save("stage"), Tokenizer):
        with pytest.raises(et.EtlanticError, match="PMXFORM112"):
            lacked()


def test_vectors_can_be_written_down_and_fail_in_a_frame(served):
    from pyspark.ml.linalg import Vectors, VectorUDT
    from pyspark.sql.functions import StructType

    rows, schema = [(Vectors.dense([1.0]),)], StructType().add("v", VectorUDT())
    with ours.SparkSession() as spark, pytest.raises(et.EtlanticError, match=r"PMXFORM112.*VectorUDT"):
        spark.createDataFrame(rows, schema)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM112: `DenseVector.toArray`"):
        rows[0][0].toArray()


def test_delta_and_py4j_import(served):
    from delta import configure_spark_with_delta_pip
    from delta.exceptions import ConcurrentAppendException
    from delta.tables import DeltaTable
    from py4j.protocol import Py4JError, Py4JJavaError

    spark = configure_spark_with_delta_pip(ours.SparkSession.builder).create()
    with spark, pytest.raises(et.EtlanticError, match=r"delta.DeltaTable.convertToDelta"):
        DeltaTable.convertToDelta(spark, "somewhere")
    for error in (Py4JJavaError("x", None), ConcurrentAppendException()):
        with pytest.raises((Py4JError, ConcurrentAppendException)):
            raise error


def test_a_projects_own_delta_module_is_left_alone(served, tmp_path, monkeypatch):
    (tmp_path / "delta.py").write_text("STEP = 3")
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.import_module("delta").STEP == 3
    del sys.modules["delta"]


def test_members_that_we_lack_can_be_mocked(served):
    from pyspark.sql import DataFrame, SparkSession

    assert mock.Mock(spec=DataFrame).writeStream and mock.create_autospec(SparkSession).readStream
    assert mock.Mock(spec=SparkSession).conf
    with SparkSession() as spark:
        with mock.patch("pyspark.sql.DataFrameReader.jdbc", return_value=3):
            assert spark.read.jdbc("url", "t") == 3
        for use in (lambda: spark.read.jdbc("url", "t"), lambda: spark.range(1).writeStream):
            with pytest.raises(et.EtlanticError, match="PMXFORM112"):
                use()


@pytest.mark.parametrize(
    "path",
    [
        "sql.readwriter.DataFrameWriter",
        "sql.types.StructType",
        "sql.functions.col",
        "sql.functions.xpath",
        "sql.utils.is_remote",
        "ml.feature.Tokenizer",
    ],
)
def test_a_name_in_a_module_is_no_submodule(served, path):
    module, _, name = f"pyspark.{path}".rpartition(".")
    found = getattr(importlib.import_module(module), name)
    assert pkgutil.resolve_name(f"{module}.{name}") is found is getattr(sys.modules[module], name)


def test_a_patched_writer_writes_nothing(served, tmp_path):
    with ours.SparkSession() as spark, mock.patch("pyspark.sql.readwriter.DataFrameWriter.parquet") as parquet:
        spark.range(1).write.parquet(tmp_path / "out")
        assert repr(type(spark.range(1).plot)) == "<class 'pyspark.sql.plot.core.PySparkPlotAccessor'>"
    assert parquet.called and not (tmp_path / "out").exists()


def test_every_public_member_of_pysparks_classes_can_be_patched():
    names = "Accumulator Broadcast RDD SparkConf SparkContext SQLContext sql.Catalog sql.Column sql.DataFrame"
    names += " sql.DataFrameReader sql.DataFrameWriter sql.DataFrameWriterV2 sql.GroupedData sql.SparkSession"
    paths = [f"pyspark.{name}" for name in [*names.split(), "sql.UDFRegistration"]]
    members = [f"{path}.{name}" for path in paths for name in dir(pkgutil.resolve_name(path)) if name[0] != "_"]
    with ours.activate(set_aside=True):
        for member in members:
            with mock.patch(member, "patched"):
                assert pkgutil.resolve_name(member) == "patched"


def test_a_transformation_calls_a_helper_that_imports_pyspark(engine):
    with ours.activate(set_aside=True):
        from pyspark.sql import functions as F

    @dataclass
    class Word:
        text: str

    @et.transformation
    def initials(words: Input[Word]) -> Output[Word]:
        return words.select(F.substring("text", 1, 1).alias("text"))

    assert et.run(initials, {"words": [{"text": "abc"}]}, engine=engine)["result"].collect() == [("a",)]


def test_activating_again_changes_the_engine_and_the_mode(served):
    with ours.activate("polars", ansi=False), ours.SparkSession.builder.create() as spark:
        assert spark.conf.get("spark.etlantic.engine") == "polars"
        assert spark.sql("SELECT 1 / 0").first() == (None,)
    assert sys.modules["pyspark.sql"].DataFrame is et.Frame


def test_the_real_pyspark_is_not_replaced_unasked():
    import pyspark

    with pytest.raises(et.EtlanticError, match="imported already"):
        ours.activate()
    assert sys.modules["pyspark"] is pyspark


@pytest.mark.parametrize(
    "use",
    [
        "frame.select(real)",
        "frame.select([real])",
        "frame.withColumn('x', real)",
        "frame.where(real)",
        "frame[real]",
        "frame.join(frame, real)",
        "frame.groupBy().agg(real)",
        "frame.orderBy(real)",
        "frame.id + real",
        "frame.id.isin(real)",
        "F.coalesce('id', real)",
    ],
)
def test_a_real_pyspark_column_is_named_as_such(use):
    from pyspark.sql.classic.column import Column

    with ours.SparkSession() as spark, pytest.raises(et.EtlanticError, match="made by the real PySpark"):
        eval(use, {"frame": spark.range(1), "F": ours.functions, "real": Column(None)})
