"""What `et.materialize` does to a table beyond the kit: schemas, audits, reports, and other tools."""

import os
import subprocess
import sys
from decimal import Decimal
from typing import Annotated

import attrs
import duckdb
import pyarrow as pa
import pytest

import etlantic as et
from etlantic import Input, Output, checks
from etlantic import functions as F
from etlantic import types as t
from etlantic.stores.history import past_runs
from tests.loads.servers import PASSWORD


def contract(**fields):
    return attrs.make_class("Row", {name: attrs.field(type=of) for name, of in fields.items()})


Item = contract(id=int, n=int | None)


def rows_of(table, **options):
    return [tuple(row) for row in et.frame(table, **options).orderBy("id").collect()]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "warehouse.duckdb"


def test_other_tools_read_an_ordinary_table(store, request):
    table = et.Table("shop.items", store=store, kind="merge", key="id")
    for rows in ([Item(1, 1), Item(2, 2)], [Item(2, 3)]):
        et.materialize(Item, rows, table)
    if store.startswith("delta:"):
        import deltalake

        found = pa.table(deltalake.DeltaTable(f"{store[6:]}/shop.db/items").scan()).to_pylist()
        assert sorted(tuple(row.values()) for row in found) == [(1, 1), (2, 3)]
    elif store.startswith("postgresql:"):
        assert request.getfixturevalue("postgres").psql(store, "TABLE shop.items ORDER BY id") == ["1|1", "2|3"]
    else:
        assert duckdb.connect(store).sql("FROM shop.items ORDER BY id").fetchall() == [(1, 1), (2, 3)]


def test_an_empty_run_creates_and_reshapes_the_table_and_is_recorded(store):
    table = et.Table("items", store=store, kind="tracked", key="id", audits=[checks.unique("id")])
    narrow = contract(id=Annotated[int, t.Int8], price=Annotated[Decimal, t.Decimal(5, 2)])
    wide = contract(id=int, price=Annotated[Decimal, t.Decimal(5, 3)], note=str | None)
    reports = [
        et.materialize(job, rows, table) for job, rows in [(narrow, []), (narrow, [narrow(1, Decimal("999.99"))])]
    ]
    reports += [et.materialize(wide, [], table) for _ in range(2)]
    assert [(each.run_type, each.changed) for each in reports] == [
        ("backfill", True),
        *[("full", c) for c in (1, 1, 0)],
    ]
    assert et.frame(table).dtypes == [("id", "bigint"), ("price", "decimal(6,3)"), ("note", "string")]
    assert rows_of(table) == [(1, Decimal("999.99"), None)]
    assert [(run["run_id"], len(run["checks"])) for run in past_runs(store, "items")] == [
        (r.run_id, 1) for r in reports
    ]


def test_a_run_that_changes_nothing_gives_delta_no_version(tmp_path):
    import deltalake

    for kind in ("table", "merge", "tracked", "scd2"):
        table = et.Table(kind, store=f"delta:{tmp_path}", kind=kind, key=() if kind == "table" else "id")
        for _ in range(2):
            et.materialize(Item, [Item(1, None)], table)
        assert deltalake.DeltaTable(tmp_path / kind).version() == 0
        assert len(list((tmp_path / kind).glob("*.parquet"))) == 1


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (contract(id=int, n=str | None), "stored as bigint and arrives as string"),
        (contract(id=int, m=int), "new and required"),
    ],
)
def test_any_other_change_of_schema_takes_a_backfill(store, changed, words):
    table, row = et.Table("items", store=store, kind="merge", key="id"), changed(2, None if "string" in words else 7)
    et.materialize(Item, [Item(1, 1)], table)
    with pytest.raises(et.EtlanticError, match=f"PMXFORM601.*{words}.*backfill=True"):
        et.materialize(changed, [row], table)
    assert rows_of(table) == [(1, 1)]
    output = et.materialize(changed, [row], table, backfill=True).outputs["result"]
    assert (output.inserted, output.deleted, rows_of(table)) == (
        1,
        1,
        [(2, None) if "string" in words else (2, None, 7)],
    )


@pytest.mark.parametrize("scheme", ["duckdb", "delta"])
def test_a_struct_gains_fields(tmp_path, scheme):
    table = et.Table("items", store=f"{scheme}:{tmp_path / 'store'}", kind="merge", key="id")
    for row, of in (
        ({"id": 1, "s": {"a b": 1}}, "`a b`:int"),
        ({"id": 2, "s": {"c": "x", "a b": 2}}, "c:string,`a b`:bigint"),
    ):
        et.write({"rows": et.frame([row], f"id int, s struct<{of}>")}, {"rows": table})
    assert rows_of(table) == [(1, (1, None)), (2, (2, "x"))]


def test_a_failed_audit_undoes_the_rows_and_the_watermark(store):
    known = et.frame([{"id": 1}, {"id": 2}], engine="polars")
    audits = [checks.row_count(at_most=2), checks.references("id", known, "id")]
    table = et.Table("items", store=store, kind="append", audits=audits)
    et.materialize(Item, et.Incremental([Item(1, 1)], "n"), table)
    with pytest.raises(et.EtlanticError, match=r"PMXFORM530.*row_count \(1 .*references\(id\) \(1 offending row\)"):
        et.materialize(Item, et.Incremental([Item(2, 2), Item(3, 9)], "n"), table)
    report = et.materialize(Item, et.Incremental([Item(2, 2)], "n"), table)
    assert (rows_of(table), [check.outcome for check in report.checks]) == ([(1, 1), (2, 2)], ["passed"] * 2)


def test_a_history_has_no_gap_and_survives_a_backfill(store):
    table = et.Table("items", store=store, kind="scd2", key="id")
    for rows, backfill in (([Item(1, 1), Item(2, 1)], False), ([Item(1, 2)], True)):
        et.materialize(Item, rows, table, backfill=backfill)
    old, new, gone = et.frame(table).orderBy("id", "valid_from").collect()
    assert old.valid_from < old.valid_to == new.valid_from == gone.valid_to
    assert (new.valid_to, [row.is_current for row in (old, new, gone)]) == (None, [False, True, False])
    with pytest.raises(et.EtlanticError, match="keeps the history"):
        et.materialize(Item, [], et.Table("items", store=store), backfill=True)


def test_a_changed_plan_warns_unless_it_may_backfill(file):
    @et.transformation
    def doubled(rows: Input[Item]) -> Output[Item]:
        return rows.withColumn("n", F.col("n") * 2)

    for on_change, wanted in (("warn", [(1, 1), (2, 4)]), ("backfill", [(1, 2), (2, 4)])):
        table = et.Table(on_change, store=file, kind="append", on_change=on_change)
        et.materialize(Item, et.Incremental([Item(1, 1)], "id"), table)
        report = et.materialize(doubled, et.Incremental([Item(1, 1), Item(2, 2)], "id"), table)
        assert (rows_of(table), len(report.warnings)) == (wanted, on_change == "warn")


def test_a_dropped_table_starts_again_under_any_spelling_of_its_name(file):
    def load(name):
        return et.materialize(Item, et.Incremental([Item(1, 1)], "id"), et.Table(name, store=file, kind="append"))

    assert [load(name).outputs["result"].inserted for name in ("items", "main.ITEMS")] == [1, 0]
    with duckdb.connect(file) as connection:
        connection.execute("DROP TABLE items")
    assert (load("items").run_type, rows_of(et.Table("items", store=file))) == ("backfill", [(1, 1)])


def test_a_connections_own_tables_are_loaded_and_its_columns_kept():
    connection = duckdb.connect()
    connection.execute(
        "CREATE TABLE items AS SELECT 1 AS id, 1 AS n, 'mine' AS note; CREATE VIEW new AS SELECT 1 id, 2 n"
    )
    et.materialize(Item, et.Table("new"), et.Table("items", kind="merge", key="id"), connection=connection)
    assert connection.sql("FROM items").fetchall() == [(1, 2, "mine")]
    with pytest.raises(et.EtlanticError, match="nowhere to be kept"):
        et.materialize(Item, [], et.Table("items"))


@pytest.mark.slow
def test_a_duckdb_file_is_free_between_actions(file):
    et.materialize(Item, [Item(1, 1)], et.Table("items", store=file))
    items = et.frame(et.Table("items", store=file))
    subprocess.run(
        [sys.executable, "-c", f"import duckdb; duckdb.connect({str(file)!r}).sql('CREATE TABLE t(n int)')"], check=True
    )
    assert items.count() == 1


def test_files_and_tables_commit_together(file, tmp_path):
    rows = et.frame([Item(1, 1)] * 2, Item)
    with pytest.raises(et.EtlanticError, match="PMXFORM602"):
        et.write(
            {"a": rows, "b": rows}, {"a": tmp_path / "a.csv", "b": et.Table("b", store=file, kind="merge", key="id")}
        )
    assert os.listdir(tmp_path) == [file.name]


@pytest.mark.parametrize(
    "location",
    [
        "postgresql://loader:{password}x@127.0.0.1:{port}/postgres",
        "postgresql://loader:{password}@127.0.0.1:{port}/absent",
        "postgresql://loader:{password}%zz@127.0.0.1:{port}/postgres",
        "postgres://127.0.0.1:{port}/absent?user=loader&password={password}",
        "host=127.0.0.1 password={password}",
        "delta:s3://key:{password}@bucket/lake",
    ],
)
def test_no_error_shows_a_password(postgres, location):
    with pytest.raises(et.EtlanticError) as raised:
        et.materialize(Item, [], et.Table("items", store=location.format(password=PASSWORD, port=postgres.port)))
    assert PASSWORD not in str(raised.value)
    assert raised.value.__context__ is None


def test_no_report_or_record_shows_a_password_or_a_value(postgres):
    table, named = et.Table("<b>", store=postgres.new_database(), kind="append"), contract(id=str)
    report = et.materialize(named, et.Incremental([named("confidential")], "id"), table)
    with pytest.raises(et.EtlanticError, match="NUL") as raised:
        et.materialize(named, [named("confidential\0")], table)
    shown = f"{table!r} {report!r} {report._repr_html_()} {past_runs(table.store)} {raised.value}"
    assert PASSWORD not in shown
    assert "confidential" not in shown
    assert "table &lt;b&gt; in postgresql://127.0.0.1" in report._repr_html_()


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "upsert"},
        {"kind": "merge"},
        {"key": "id"},
        {"kind": "tracked", "key": "id", "latest_by": "n"},
        {"kind": "merge", "key": "di"},
        {"kind": "merge", "key": "id", "deleted_when": "n"},
        {"store": "mysql://127.0.0.1/shop"},
        {"name": "_etlantic.runs"},
    ],
)
def test_a_mistake_is_refused_before_the_store_is_touched(file, options):
    with pytest.raises(et.EtlanticError, match="PMXFORM601"):
        et.materialize(Item, [Item(1, 1)], et.Table(**{"name": "items", "store": file} | options))
    assert not file.exists()


def test_a_run_with_an_id_takes_effect_once(store):
    log = et.Table("log", store=store, kind="append", audits=[checks.row_count(at_least=1)])
    first, again = (et.materialize(Item, [Item(1, 1)], log, run_id="monday") for _ in range(2))
    assert (again.outputs, again.checks, again.run_type) == (first.outputs, first.checks, "backfill")
    assert (again.run_id, len(again.warnings)) == ("monday", 1)
    et.materialize(Item, [Item(2, 2)], log, run_id="tuesday")
    with pytest.raises(et.EtlanticError, match="by another job"):
        et.materialize(attrs.make_class("Other", {}, (Item,)), [Item(3, 3)], log, run_id="monday")
    assert rows_of(log) == [(1, 1), (2, 2)]


def test_a_cell_that_is_larger_than_the_usual_memory_of_a_store_can_be_merged(file):
    Note = contract(id=int, text=str)
    table = et.Table("notes", store=file, kind="merge", key="id")
    et.materialize(Note, pa.table({"id": [1, 2], "text": ["a" * 150_000_000, "b"]}), table)
    assert et.materialize(Note, [Note(1, "a"), Note(2, "b")], table).outputs["result"].updated == 1


def test_a_merge_leaves_the_settings_and_foreign_keys_of_an_open_database(file):
    with duckdb.connect(file) as connection:
        connection.execute("""
            SET memory_limit = '1GiB';
            CREATE TABLE items (id BIGINT PRIMARY KEY, n BIGINT); INSERT INTO items VALUES (1, 1);
            CREATE TABLE lines (item BIGINT REFERENCES items (id)); INSERT INTO lines VALUES (1)""")
        et.materialize(Item, [Item(1, 2)], et.Table("items", store=file, kind="merge", key="id"))
        assert connection.sql("SELECT *, current_setting('memory_limit') FROM items").fetchall() == [(1, 2, "1.0 GiB")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "step", "others"),
    [(24_000_000, 2000, ""), (2_000_000, 1, ", NULL AS theirs")],
    ids=["deletes far apart", "updates of text"],
)
def test_what_duckdb_cannot_spill_fits_the_memory_of_a_store(file, rows, step, others):
    with duckdb.connect(file) as connection:
        connection.execute(f"CREATE TABLE notes AS SELECT range AS id, 'a' AS text {others} FROM range({rows})")
    changed = pa.table({"id": pa.arange(0, rows, step), "text": pa.repeat("b" * 100, rows // step)})
    report = et.materialize(contract(id=int, text=str), changed, et.Table("notes", store=file, kind="merge", key="id"))
    assert report.outputs["result"].updated == rows // step
