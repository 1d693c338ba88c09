"""Several paths as one input, ZIP archives, and the name of each row's file."""

import stat
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from annotated_types import Gt

import etlantic as et
from etlantic import Input, Output, checks
from etlantic import functions as F
from etlantic.cli import main
from etlantic.io.files.reading import zip_file
from etlantic.pyspark import SparkSession

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@dataclass
class Count:
    n: Annotated[int, Gt(0), et.Alias("Number")]


@dataclass
class Named:
    n: int
    file: str


@et.transformation
def named(counts: Input[Count]) -> Output[Named]:
    return counts.filter(counts.n < 100).check(checks.unique("n")).select("n", F.input_file_name().alias("file"))


@et.transformation
def calling(counts: Input[Count]) -> Output[Named]:
    return named(counts.filter(F.input_file_name() != ""))


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def packed(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def names(frame):
    return sorted((n, uri.removeprefix(Path.cwd().as_uri() + "/")) for n, uri in frame.collect())


def numbers(data, schema="n int"):
    return sorted(row.n for row in et.frame(data, schema).collect())


def test_a_list_may_mix_places_options_and_text_formats():
    et.write({"out": et.frame([{"n": 5}])}, {"out": "e.xlsx"})
    put("days/b.csv", "k;n\nx;2\n")
    paths = [Path(put("a.csv", "n\n1\n")), "days", et.File(put("c.txt", "3\n"), header=False), put("d.json", '{"n":4}')]
    assert numbers([*paths, "e.xlsx", packed("f.zip", {"f.csv": "n\n6\n"})]) == [1, 2, 3, 4, 5, 6]
    assert et.frame(("a.csv", put("g.csv", "n\n0.5\n"))).dtypes == [("n", "double")]
    with pytest.warns(UserWarning, match="named twice"):
        assert numbers(["a.csv", "./a.csv"]) == [1]
    pq.write_table(pa.table({"n": [1]}), "p.parquet")
    for other, problem in [("p.parquet", "each format an input"), ("absent.csv", "no such file")]:
        with pytest.raises(et.EtlanticError, match=problem):
            et.frame(["a.csv", other])


@pytest.mark.long_on_spark
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_each_row_knows_its_file(engine, kind):
    paths = [f"one/a b.{kind}", f"two/c.{kind}"]
    for n, path in enumerate(paths, 1):
        Path(path).parent.mkdir()
        et.write({"out": et.frame([{"n": n, "other": "x"}])}, {"out": path})
    expected = [(1, f"one/a%20b.{kind}"), (2, f"two/c.{kind}")]
    for schema in (None, "n bigint", Count):
        assert names(et.frame(paths, schema, engine=engine).select("n", F.input_file_name())) == expected
    assert names(et.run(et.load_plan(calling.plan.to_json()), {"counts": paths}, engine=engine)["result"]) == expected


def test_the_name_follows_a_row_as_far_as_it_has_one():
    frame = et.frame([put("a.csv", "n\n1\n"), put("b.csv", "n\n2\n")], Count)
    expected, file = [(1, "a.csv"), (2, "b.csv")], F.input_file_name()
    assert frame.withColumn("file", file).columns == ["n", "file"] and frame.select("*", file).columns[0] == "n"
    assert frame.check(checks.that("first", file.endswith("a.csv")), on_failure="route").collect() == [(1,)]
    assert frame.groupBy(file).count().count() == 2
    assert names(frame.join(et.frame([{"n": 1}, {"n": 2}]), "n").orderBy("n").select("n", file)) == expected
    assert names(frame.union(et.frame([{"n": 3}])).withColumn("file", file).cache()) == [*expected, (3, "")]
    assert names(frame.select(F.udf(lambda n: n, "bigint")("n"), file)) == expected
    assert names(named(frame)) == names(named(SparkSession().read.csv("?.csv", "n long", header=True))) == expected
    assert names(named([{"n": 1}])) == [(1, "")] and named.plan.inputs["counts"].names == ["n"]
    with pytest.raises(et.EtlanticError, match="no one file"):
        frame.distinct().select(file)


def test_an_archive_reads_as_a_folder():
    litter = {"__MACOSX/day=1/._a.csv": "\0\5", ".DS_Store": "\0", "README.txt": "Hello", "day=1/": ""}
    path = packed("in.ZIP", {"day=1/a.csv": "n\n1\n", "day=2\\b.csv": "n\n2\n", **litter})
    assert sorted(et.frame(path).collect()) == [(1, 1), (2, 2)]
    assert names(named(path)) == [(1, "in.ZIP/day=1/a.csv"), (2, "in.ZIP/day=2/b.csv")]
    path = packed("mixed.zip", {"a.csv": "n\n1\nx\n", "in/b.json": '{"n": 2}'})
    with pytest.raises(et.EtlanticError, match=r"mixed\.zip: its files are in several formats.*`members`"):
        et.frame(path)
    assert numbers(et.File(path, members="*.json")) == [2]
    with pytest.raises(et.EtlanticError, match=r"mixed\.zip/a\.csv, line 3"):
        numbers(et.File(path, members="a.csv"))


def test_no_member_leaves_the_private_folder(tmp_path):
    link = zipfile.ZipInfo("link.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    members = {"../a.csv": "n\n1\n", f"{tmp_path}/b.csv": "n\n2\n", "a.csv": "n\n3\n", link: "n\n4\n"}
    assert numbers(packed("in.zip", members)) == [1, 2, 3, 4]
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


def test_an_archive_that_cannot_be_read_is_refused(monkeypatch):
    whole = Path(packed("in.zip", {"a.csv": "n\n" + "1\n" * 100})).read_bytes()
    Path("cut.zip").write_bytes(whole[:-30])
    put("both/a.csv", "n\n1\n")
    Path("both/a.zip").write_bytes(whole)
    for path, problem in [
        ("cut.zip", "cut short"),
        (packed("none.zip", {}), "no data file"),
        (packed("outer.zip", {"in.zip": whole}), "further archives"),
        ("both", "several formats"),
    ]:
        with pytest.raises(et.EtlanticError, match=f"{path}: .*{problem}"):
            et.frame(path)
    monkeypatch.setattr(zip_file, "MAX_BYTES", 200)
    with pytest.raises(et.EtlanticError, match="unpacks to more than"):
        et.frame("in.zip")


def test_only_the_new_files_of_a_list_are_loaded():
    table = et.Table("counts", store="w.duckdb", kind="append")
    et.write({"out": et.frame([{"n": 3}])}, {"out": "c.xlsx"})
    paths = [put("a.csv", "n\n1\n"), packed("b.zip", {"b.csv": "n\n2\n"}), "c.xlsx"]
    loaded = [et.materialize(named, et.Incremental(paths[:end]), table).outputs["result"].rows for end in (1, 0, 3, 3)]
    assert loaded == [1, 0, 2, 0]
    assert names(et.frame(table)) == [(1, "a.csv"), (2, "b.zip/b.csv"), (3, "c.xlsx")]


def test_a_row_at_the_watermark_is_not_new_for_being_in_another_file():
    table = et.Table("counts", store="w.duckdb", kind="append")
    for path in (put("a.csv", "n\n1\n"), put("b.csv", "n\n1\n2\n")):
        et.materialize(named, et.Incremental([path], cursor="n"), table)
    assert names(et.frame(table)) == [(1, "a.csv"), (2, "b.csv")]


def test_the_command_takes_an_input_several_times():
    put("plan.json", named.plan.to_json())
    paths = put("a.csv", "n\n1\n"), packed("b.zip", {"b.csv": "n\n2\n"})
    flags = "--input {} --input counts={} --output out.xlsx --option result.sheet=Named --quiet".format(*paths)
    assert main(["run", "plan.json", *flags.split()]) == 0
    assert names(et.frame(et.File("out.xlsx", sheet="Named"))) == [(1, "a.csv"), (2, "b.zip/b.csv")]
