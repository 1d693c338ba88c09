import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid

import pytest

from etlantic.interface.discovery import get_compiler
from tests.loads.servers import Postgres

ENGINES = ["duckdb", "polars", "spark"]
# Thousands of tiny queries fill the code cache, and never repay a collector with threads of its own.
JVM = "-XX:ReservedCodeCacheSize=512m -XX:+UseSerialGC -Xms4g"


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests that Spark is too slow for in CI")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Sorts the tests into tiers, and keeps those that need a JVM in one worker, so that there is one Spark."""
    for item in items:
        names_spark = hasattr(item, "callspec") and any(
            isinstance(value, str) and value == "spark" for value in item.callspec.params.values()
        )
        if names_spark or "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)
        if item.get_closest_marker("spark"):
            item.add_marker(pytest.mark.xdist_group("spark"))
        elif not (item.get_closest_marker("slow") or item.get_closest_marker("long_on_spark")):
            item.add_marker(pytest.mark.quick)
    if not config.getoption("long"):
        long = {item for item in items if item.get_closest_marker("spark") and item.get_closest_marker("long_on_spark")}
        config.hook.pytest_deselected(items=list(long))
        items[:] = [item for item in items if item not in long]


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
    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", f"--driver-memory 4g --driver-java-options '{JVM}' pyspark-shell")
    # Executors get this environment, and some tests send them to the S3 server.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    session = get_compiler("spark").connect(None, [])
    session.conf.set("spark.sql.shuffle.partitions", 1)
    session.conf.set("spark.sql.leafNodeDefaultParallelism", 1)
    return session


@pytest.fixture
def other_spark(spark):
    """A second session, with settings and functions of its own."""
    yield spark.newSession()
    # Making a frame is what makes a session the active one.
    spark.createDataFrame([], "n int")


@pytest.fixture
def spark_generates_code(spark):
    """As it does for a file. It would interpret a plan over local rows, and skip most of its optimiser."""
    setting = "spark.sql.optimizer.excludedRules"
    spark.conf.set(setting, "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation")
    yield
    spark.conf.unset(setting)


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


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def postgres():
    require("adbc_driver_postgresql")
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def s3_server():
    """The address of an S3 server on loopback."""
    require("moto")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """The URI of a new, empty bucket, with the environment set up to reach it."""
    import boto3

    for name, value in {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    name = uuid.uuid4().hex
    boto3.client("s3").create_bucket(Bucket=name)
    return f"s3://{name}"
