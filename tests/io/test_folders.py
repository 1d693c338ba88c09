"""Folders, globs and tables as inputs."""

import gc
from pathlib import Path
from typing import TypedDict

import attrs
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import etlantic as et
from etlantic import functions as F
from etlantic.io.files import tables
from etlantic.io.files.options import File
from etlantic.pyspark import SparkSession
from etlantic.scratch.paths import scratch_path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns or {"v": [1]}), path)


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def rows(frame):
    return sorted((tuple(row) for row in frame.collect()), key=repr)


@attrs.define
class Number:
    n: int


class Halves(TypedDict):
    heads: et.Output[Number]
    tails: et.Output[Number]


@et.transformation
def toss(numbers: et.Input[Number]) -> Halves:
    tossed = numbers.withColumn("heads", F.rand() < 0.5)
    return {"heads": tossed.filter(tossed.heads).select("n"), "tails": tossed.filter(~tossed.heads).select("n")}


@et.transformation
def top(numbers: et.Input[Number]) -> Halves:
    best = numbers.distinct().orderBy(F.col("n").desc()).limit(3)
    return {"heads": best, "tails": best.filter(best.n < 199)}


def test_files_of_one_folder_are_matched_by_name(engine):
    Path("a.csv").write_text("x,y\n1,a\n")
    Path("b.csv").write_text("y;x\nb;2,5\n")
    pq.write_table(pa.table({"x": pa.array([1], pa.int32())}), "a.parquet")
    pq.write_table(pa.table({"y": ["b"], "x": [2]}), "b.parquet")
    assert rows(et.frame("*.csv", engine=engine)) == [(1.0, "a"), (2.5, "b")]
    assert rows(et.frame("*.parquet", engine=engine)) == [(1, None), (2, "b")]


def test_filter_and_projection_reach_the_scan(engine, capsys):
    pq.write_table(pa.table({"n": [1, 2], "kept": ["a", "b"], "unused": [1, 2]}), "in.parquet")
    native = et.frame("in.parquet", engine=engine).filter(F.col("n") > 1).select("kept").to_native()
    plan = f"{native.explain()}{capsys.readouterr().out}"
    assert {"duckdb": "Filters", "polars": "SELECTION", "spark": "GreaterThan(n,1)"}[engine] in plan
    assert "unused" not in plan


def test_large_irregular_file_goes_through_a_temporary_one(engine, monkeypatch):
    monkeypatch.setattr(tables, "MEMORY_BYTES", 1)
    Path("in.csv").write_text("a;A\n1,5;x\n")
    scratch = Path(scratch_path()).parent
    before = set(scratch.iterdir())
    frame = et.frame("in.csv", engine=engine)
    assert rows(frame) == [(1.5, "x")]
    (temporary,) = set(scratch.iterdir()) - before
    del frame
    gc.collect()
    assert not temporary.exists()


def test_shared_work_keeps_its_order(engine):
    outputs = et.run(top, {"numbers": {"n": list(range(200))}}, engine=engine)
    assert [[row.n for row in frame.collect()] for frame in outputs.values()] == [[199, 198, 197], [198, 197]]


def test_costly_shared_work_is_done_once_and_only_when_asked_for():
    connection, reads = duckdb.connect(), []
    connection.create_function("noted", lambda n: reads.append(n) or n, ["BIGINT"], "BIGINT", side_effects=True)
    connection.execute("CREATE VIEW numbers AS SELECT noted(7) AS n")
    outputs = et.run(top, {"numbers": et.Table("numbers")}, connection=connection)
    assert reads == []
    assert rows(outputs["heads"]) == rows(outputs["tails"]) == [(7,)]
    assert reads == [7]


def test_table_of_a_spark_catalogue(spark):
    spark.range(2).toDF("n").createOrReplaceTempView("etlantic_numbers")
    assert rows(et.frame(et.Table("etlantic_numbers"), connection=spark)) == [(0,), (1,)]
    with pytest.raises(et.EtlanticError, match="there is no table 'absent'"):
        et.frame(et.Table("absent"), connection=spark)


def values(source, **options):
    return [row[0] for row in rows(et.frame(source, **options))]


TABLES = {
    "Delta": {"_delta_log/00000000000000000000.json": "{}"},
    "Hudi": {".hoodie/hoodie.properties": ""},
    "Iceberg": {"metadata/00001-a.metadata.json": "{}", "metadata/snap-1.avro": "x"},
    "DuckLake": {"data/k=1/ducklake-01977a3c-0000-7000-8000-000000000000.parquet": "x"},
    "Spark stream": {"data/_spark_metadata/0": "v1"},
    "uncommitted": {"data/k=1/_started_7": ""},
    "replaced": {"data/k=1/_committed_8": '{"added": [], "removed": ["part-tid-7-0.parquet"]}'},
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("path", ["lake/t", "lake", "lake/t/data/k=1", "lake/**/*.parquet", "lake/*/data/*/*.parquet"])
def test_table_with_a_log_is_refused_by_name(kind, path):
    put("lake/t/data/k=1/part-tid-7-0.parquet")
    for name, text in TABLES[kind].items():
        write(f"lake/t/{name}", text)
    with pytest.raises(et.EtlanticError, match=kind):
        et.frame(path)
    assert values("lake/t/data/k=1/part-tid-7-0.parquet") == [1]


def test_table_is_found_from_inside_and_through_a_link(monkeypatch):
    put("t/k=1/a.parquet")
    write("t/_delta_log/0.json", '{"v": 5}')
    write("t/exports/a.csv", "v\n3\n")
    Path("link").symlink_to("t/k=1")
    assert values("t/_delta_log/*.json") == [5]
    assert values("t/exports") == [3]
    with SparkSession() as session, pytest.raises(et.EtlanticError, match="Delta"):
        session.read.parquet("link")
    monkeypatch.chdir("t/k=1")
    with pytest.raises(et.EtlanticError, match="Delta"):
        et.frame("*.parquet")


def test_committed_transactions_and_a_folder_named_metadata_are_read():
    put("t/part-tid-7-0.parquet")
    put("t/metadata/a.parquet", v=[2])
    for name in ("_started_7", "_started_9"):
        write(f"t/{name}")
    write("t/_committed_7", '{"added": ["part-tid-7-0.parquet"], "removed": []}')
    assert values("t") == [1, 2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", ["t", "t/", "t/*", "t/**", "t/**/*.csv", "t/**/*", "t/*/*.csv", "t/**/**/?.csv", "*"])
def test_hidden_names_are_skipped_and_no_file_is_read_twice(path):
    for name in ("k=1", "_temporary/0/k=1", ".staging", "k=1/_temporary", ".k=1.tmp", "k=1/.ipynb_checkpoints"):
        write(f"t/{name}/a.csv", "v\n1\n")
    for name in ("_SUCCESS", "k=1/._k=a.csv", "README.md", "README", "k=1/a.csv.crc", "k=1/~$a.csv", "Thumbs.db"):
        write(f"t/{name}", "v\n9\n")
    write("t/k=1/e.csv")
    assert rows(et.frame(path)) == [(1, 1)]


def test_hidden_name_that_is_spelled_out_is_read():
    write("_in/a/_old/_x.csv", "v\n1\n")
    write("_in/a/y.csv.bak", "v\n2\n")
    assert values("_in/*/_old/_*.csv") == [1]
    assert values("_in/a/*.bak") == [2]


def test_data_with_a_name_like_a_note_is_read():
    for number, name in enumerate(("README.csv", "readme_clicks.csv", "license.csv", "readme/a.csv", "a.md/b.csv")):
        write(f"t/{name}", f"v\n{number}\n")
    assert values("t") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("name", ["b.parquet.partial", "b.tmp/c.parquet", "_b.parquet", "b.csv", "_tmp_k=1/b.parquet"])
def test_what_may_be_data_is_not_left_out_in_silence(name):
    put("t/k=1/a.parquet")
    put(f"t/{name}", v=[2])
    with pytest.warns(UserWarning, match="is left out"):
        assert values(File("t", format="parquet")) == [1]


def test_parquet_file_of_no_bytes_is_refused():
    put("t/a.parquet")
    write("t/done")
    assert values("t") == [1]
    write("t/b.parquet")
    with pytest.raises(et.EtlanticError, match=r"'b\.parquet' has no bytes"):
        et.frame("t")
    assert values("t/a*") == [1]


def test_a_folders_own_name_chooses_no_format():
    write("t.csv/a.csv", "v\n1\n")
    write("t.csv/b.json", '{"v": 2}')
    with pytest.raises(et.EtlanticError, match="several formats"):
        et.frame("t.csv")


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a.csv": "Id,v\n1,2\n", "b.csv": "id,v\n3,4\n"}, "a column 'id', which .* calls 'Id'"),
        ({"a.jsonl": '{"Ada": 1}', "b.jsonl": '{"ada": 2}'}, "number 1, which .* spells otherwise"),
        ({"a.csv": "Ada,Oslo\nBo,Rome\n", "b.csv": "Cy,Bern\n"}, "no column in common"),
    ],
)
def test_text_files_whose_names_do_not_meet(files, problem):
    for name, text in files.items():
        write(f"t/{name}", text)
    with pytest.raises(et.EtlanticError, match=problem):
        et.frame("t")


def test_txt_is_json_where_the_format_says_so():
    write("t/a.json", '{"v": 1}')
    write("t/b.txt", '{"v": 2}')
    assert values(File("t", format="json")) == [1, 2]


@pytest.mark.parametrize(("name", "problem"), [("b.json", "several formats"), ("load.py", "may or may not be csv")])
def test_folder_of_mixed_files_is_refused(name, problem):
    write("t/a.csv", "v\n1\n")
    write(f"t/{name}", "v\n2\n")
    with pytest.raises(et.EtlanticError, match=problem):
        et.frame("t")


def test_links():
    put("t/k=2/a.parquet")
    put("elsewhere/a.parquet", v=[3])
    for link, target in {"k=2/loop": "..", "up": "..", "k=3": "../elsewhere", "k=0": "k=2"}.items():
        Path("t", link).symlink_to(target)
    for path in ("t", "t/**/*.parquet"):
        with pytest.warns(UserWarning, match="a second name"):
            assert rows(et.frame(path)) == [(1, 2), (3, 3)]
    Path("t/gone.parquet").symlink_to("nowhere")
    with pytest.raises(et.EtlanticError, match=r"gone\.parquet: it leads to no file"):
        et.frame("t")


def test_signs_of_a_glob_in_real_names(engine):
    put("run[1]/k=[a]/b[2].parquet")
    put("run1/k=a/b2.parquet", v=[2])
    for path in ("run[1]", "run[1]/*/*.parquet", "run[1]/*/b[2].parquet"):
        assert rows(et.frame(path, engine=engine)) == [(1, "[a]")]


def test_frame_reads_the_files_that_it_listed(engine):
    put("t/k=1/a.parquet")
    frame = et.frame("t", engine=engine)
    put("t/k=1/b.parquet")
    put("t/k=2/a.parquet")
    assert rows(frame) == [(1, 1)]


def test_the_globs_that_a_mixed_folder_is_told_to_use_read_it():
    write("t/a.csv", "v\n1\n")
    write("t/b.jsonl", '{"v": 2}')
    for path in ("t", "t/", "t/*", "t/?.*"):
        with pytest.raises(et.EtlanticError) as caught:
            et.frame(path)
        assert "['t/*.csv', 't/*.jsonl']" in str(caught.value)
    write("t/old/c.csv", "v\n3\n")
    globs = ["t/**/*.csv", "t/**/*.jsonl"]
    with pytest.raises(et.EtlanticError) as caught:
        et.frame("t")
    assert str(globs) in str(caught.value)
    assert sorted(row.v for row in et.frame(globs, "v int").collect()) == [1, 2, 3]


def test_a_delta_folder_is_told_how_to_be_read():
    put("lake/accounts/a.parquet")
    write("lake/accounts/_delta_log/0.json", "{}")
    with pytest.raises(et.EtlanticError, match=r"et.Table\('accounts', store='delta:.*lake'\).*format\('delta'\)"):
        et.frame("lake/accounts")
    with pytest.raises(et.EtlanticError, match=r"is a folder.*'delta:lake'"):
        et.frame(et.Table("accounts", store="lake"))


@pytest.mark.parametrize("footer", ["Total,,3", "Rows:,1,", ",,3", "End of the report,,", "1 row"])
@pytest.mark.parametrize("last", ["3,c,3", "3,c,2O", "3,,"])
@pytest.mark.parametrize("name", ["a", "c"])
def test_skip_footer_drops_no_data_from_a_file_that_has_no_footer(footer, last, name):
    file, schema = File("t", skip_footer=1), "v int, s string, n int"
    write("t/b.csv", f"v,s,n\n1,a,1\n{footer}\n")
    write(f"t/{name}.csv", f"v,s,n\n2,b,2\n{last}\n")
    with pytest.raises(et.EtlanticError, match=rf"{name}.csv, line 3: `skip_footer`.*looks like data.*b.csv"):
        et.frame(file, schema)


@pytest.mark.parametrize("footer", ["Total,3", "99,3"])
def test_skip_footer_takes_files_that_all_end_alike(footer):
    write("t/a.csv", f"v,n\n1,1\n{footer}\n")
    write("t/b.csv", f"v,n\n2,2\n{footer}\n")
    write("t/c.csv", "v,n\n")
    assert values(File("t", skip_footer=1)) == [1, 2]
    assert values(File("t/a.csv", skip_footer=1)) == [1]
