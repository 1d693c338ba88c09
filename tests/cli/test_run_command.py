import glob
import json
import os
import pty
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from etlantic.cli import main
from etlantic.cli.targets import load_target

JOBS = Path(__file__).with_name("jobs.py")
SALES = "id,region,amount\n1,north,5\n2,south,20\n3,north,\n4,,30\n"
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(SALES)


@pytest.fixture
def run(capsys):
    def run(job, arguments):
        status = main(["run", f"{JOBS}:{job}", *arguments.split()])
        return status, *capsys.readouterr()

    return run


def start(job, arguments, **options):
    command = [sys.executable, "-c", "import sys, etlantic.cli; sys.exit(etlantic.cli.main())", "run", f"{JOBS}:{job}"]
    return subprocess.Popen([*command, *arguments.split()], **{"env": ENVIRONMENT} | options)


def test_outputs_and_report(run, engine):
    outputs = "--output large=a/b.csv --output unpriced=c.parquet"
    status, out, _ = run("split", f"--input sales=sales.csv {outputs} --param least=21 --engine {engine} --json")
    report = json.loads(out)
    assert (status, report["engine"], report["retry_gives_same_result"]) == (0, engine, True)
    assert report["fingerprint"] == load_target(f"{JOBS}:split").fingerprint
    assert report["outputs"] == {
        "large": {"role": "valid", "rows": 1, "path": "a/b.csv"},
        "unpriced": {"role": "invalid", "rows": 1, "path": "c.parquet"},
        "totals": {"role": "side", "rows": 3, "path": None},
    }
    assert Path("a/b.csv").read_text() == "id,region,amount\n4,,30\n"
    assert pq.read_table("c.parquet").to_pylist() == [{"id": 3, "region": "north", "amount": None}]


def test_preview_goes_to_stdout_and_the_report_to_stderr(run):
    status, out, err = run("split", "--input sales.csv --rows 2")
    assert status == 0
    assert "|  2| south|    20|" in out
    assert "only showing top 2 rows" in out
    assert "large (valid): 2 rows, not written" in err
    assert "totals (side): 3 rows, not written" in err
    assert os.listdir() == ["sales.csv"]


def test_saved_report_counts_every_row_and_warns_about_retries(run):
    assert run("any_two", "--input sales.csv --rows 1 --report r.json --quiet")[2] == ""
    report = json.loads(Path("r.json").read_text())
    assert (report["outputs"]["result"]["rows"], report["retry_gives_same_result"]) == (2, False)


ECHO = "--input sales.csv --param day=2024-02-29 --param price=1.5 --param strict=no --param cap="


def test_parameters_are_typed_and_secrets_stay_out_of_sight(run, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    _, out, err = run("echo", f"{ECHO} --secret token --output out.csv --report r.json")
    assert Path("out.csv").read_text() == "day,price,strict,cap,token_fits\n2024-02-29,1.50,false,,true\n"
    assert "hunter2" not in out + err + Path("r.json").read_text()


@pytest.mark.parametrize(
    ("job", "arguments", "message"),
    [
        ("split", "", "also needs --input sales=PATH"),
        ("split", "--input sale=sales.csv", "Did you mean 'sales'?"),
        ("split", "--input sales=sale.csv", "Did you mean 'sales.csv'?"),
        ("split", "--input sales.csv --param least=hunter2", "'least' is not a bigint"),
        ("split", "--input sales.csv --param least=1.5", "not a whole number"),
        ("split", "--input sales.csv --param hunter2", "Write --param NAME=VALUE"),
        ("split", "--input sales.csv --output out.csv", "Write --output NAME=VALUE"),
        ("split", "--input sales.csv --output large=out.ods", "extension is not one of"),
        ("split", "--input sales.csv --output large=x.csv --output totals=x.csv", "same place"),
        ("split", "--input sales.csv --output large=.", "which no run wrote"),
        ("split", "--input sales.csv --output large=sales.csv/x.csv", "cannot write it (not a directory)"),
        ("split", "--input sales.csv --option sales.decimals=,", "Did you mean 'decimal'?"),
        ("split", "--input sales.csv --option sales.skip_rows=x", "must be a whole number"),
        ("split", "--input sales.csv --option sales.partition_by=id", "no meaning for reading csv"),
        ("split", "--input sales.csv --master local", "duckdb engine takes no --master"),
        ("split", "--input table:sales --database none.db", "no DuckDB database"),
        ("echo", f"{ECHO} --secret token=hunter2", "variable for --secret token is not set"),
    ],
)
def test_mistakes_get_a_coded_message(run, job, arguments, message):
    status, out, err = run(job, arguments)
    assert (status, out) == (1, "")
    assert err.startswith("error: PMXFORM")
    assert message in err
    assert "hunter2" not in err
    assert os.listdir() == ["sales.csv"]


def test_table_of_a_duckdb_database(run):
    with duckdb.connect("shop.db") as connection:
        connection.execute("CREATE SCHEMA eu; CREATE TABLE eu.sales AS FROM 'sales.csv'")
    assert "south" in run("split", "--input table:eu.sales --database shop.db")[1]
    assert "there is no table 'sales'" in run("split", "--input table:sales --database shop.db")[2]


def test_pipes():
    process = start("split", "--input - --output large=- --option large.format=jsonl", stdin=-1, stdout=-1, stderr=-1)
    out, _ = process.communicate(SALES.encode())
    assert out == b'{"id":2,"region":"south","amount":20}\n{"id":4,"region":null,"amount":30}\n'


def test_failure_on_the_second_output_leaves_the_old_ones(run, engine):
    Path("sales.csv").write_text(f"{SALES}5,west,{2**40}\n")
    Path("1.parquet").write_text("old")
    status, _, err = run(
        "copy_then_square", f"--input sales.csv --output first=1.parquet --output second=new/2.csv --engine {engine}"
    )
    assert (status, "PMXFORM501" in err) == (1, True)
    assert Path("1.parquet").read_text() == "old"
    assert sorted(os.listdir()) == ["1.parquet", "sales.csv"]


def start_long_write(engine, extension, **options):
    """Gives a process that has finished its first output and is part of the way through its second."""
    Path("sales.csv").write_text("id,region,amount\n" + "".join(f"{n},north,1\n" for n in range(1000)))
    for name in ("1.csv", f"2.{extension}"):
        Path(name).write_text("old")
    outputs = f"--output first=1.csv --output second=2.{extension}"
    environment = ENVIRONMENT | {"TMPDIR": tempfile.gettempdir()}
    process = start("multiply", f"--input sales.csv {outputs} --engine {engine}", env=environment, **options)
    while process.poll() is None and len(staged()) < 2:
        time.sleep(0.02)
    return process


@pytest.fixture
def own_temporary_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))


def staged():
    return glob.glob(f"{tempfile.gettempdir()}/**/*.partial", recursive=True)


@pytest.mark.parametrize(("engine", "extension"), [("duckdb", "parquet"), ("polars", "csv")])
@pytest.mark.usefixtures("own_temporary_folder")
def test_killed_run_leaves_the_old_outputs_and_the_next_run_tidies_up(run, engine, extension):
    with start_long_write(engine, extension) as process:
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("1.csv").read_text() == Path(f"2.{extension}").read_text() == "old"
    expected = ["1.csv", f"2.{extension}", "sales.csv"]
    assert sorted(str(path) for path in Path().rglob("*") if path.suffix in (".csv", ".parquet")) == expected
    run("any_two", "--input sales.csv --output 1.csv")
    assert (sorted(os.listdir()), staged()) == (expected, [])


@pytest.mark.parametrize(
    ("engine", "number", "extension"),
    [("duckdb", signal.SIGINT, "parquet"), ("polars", signal.SIGINT, "parquet"), ("duckdb", signal.SIGTERM, "csv")],
)
@pytest.mark.usefixtures("own_temporary_folder")
def test_interrupted_run_ends_cleanly(engine, number, extension):
    process = start_long_write(engine, extension, stderr=subprocess.PIPE)
    try:
        process.send_signal(number)
        assert (process.communicate(timeout=15)[1], process.returncode) == (b"interrupted\n", 130)
    finally:
        process.kill()
    assert sorted(os.listdir()) == ["1.csv", f"2.{extension}", "sales.csv"]
    assert (Path("1.csv").read_text(), staged()) == ("old", [])


@pytest.mark.usefixtures("own_temporary_folder")
def test_progress_shows_on_a_terminal():
    ours, theirs = pty.openpty()
    with start_long_write("duckdb", "csv", stderr=theirs) as process, open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        try:
            shown = b""
            while b"writing second (2 of 2), " not in shown:
                shown += terminal.read(1000)
        finally:
            process.kill()
    assert b"\n" not in shown
