import importlib.util
import os
import shutil

import pytest

from etlantic.backend.discovery import get_compiler

ENGINES = ["duckdb", "polars", "spark"]


def require(name):
    """Skips where an engine is not installed, except in CI."""
    module = {"spark": "pyspark"}.get(name, name)
    if importlib.util.find_spec(module) and (name != "spark" or shutil.which("java") or "SPARK_REMOTE" in os.environ):
        return
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def spark():
    """The one Spark session: local, or the Connect server that SPARK_REMOTE names."""
    require("spark")
    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", "--driver-memory 4g pyspark-shell")
    session = get_compiler("spark").connect(None, [])
    session.conf.set("spark.sql.shuffle.partitions", 1)
    return session


@pytest.fixture(params=ENGINES)
def engine(request):
    """The name of each engine in turn."""
    require(request.param)
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture
def engines(spark):
    """The names of all engines, for a test that compares them."""
    require("polars")
    return ENGINES
