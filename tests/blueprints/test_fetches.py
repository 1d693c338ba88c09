"""What a fetch is given, what it may return, and what a load does with it."""

import datetime as dt
import json
from decimal import Decimal
from typing import Annotated

import attrs
import pyarrow as pa
import pytest

import etlantic as et
from etlantic import checks
from etlantic import types as t
from etlantic.blueprints import Blueprint, fake_api, in_turn, to_json_schema
from etlantic.cli import main

pytestmark = pytest.mark.usefixtures("in_tmp_path")
STORE = "warehouse.duckdb"
shop = Blueprint("shop", "https://shop.example/v1")


@attrs.define
class Item:
    id: int
    at: int | None = None


def table(kind="table", **options):
    return et.Table("items", store=STORE, kind=kind, key=() if kind in ("table", "append") else "id", **options)


def pairs(source):
    return sorted((row.id, row.at) for row in et.frame(source, Item).collect())


def giving(*results, **options):
    """A fetch whose pages are `results`. A list stands for its rows, with a cursor to the next."""

    @shop.fetch(**options)
    def items(page):
        at = page.cursor or 0
        if isinstance(results[at], list | pa.Table):
            return {"rows": results[at], "next": at + 1 if results[at + 1 :] else None}
        return results[at]

    return items


def failure(work, *arguments):
    with pytest.raises(et.EtlanticError) as raised:
        work(*arguments)
    return raised.value


def test_a_fetch_is_an_input_on_every_engine(engine):
    @et.transformation
    def later(items: et.Input[Item]) -> et.Output[Item]:
        return items.filter("at > 1")

    source = giving([{"id": 1, "at": 1}, {"id": 2, "at": 2}], [], [{"id": 3, "at": "3", "other": [1]}])
    assert sorted(map(tuple, et.run(later, {"items": source()}, engine=engine)["result"].collect())) == [(2, 2), (3, 3)]
    assert et.materialize(Item, source, "items.parquet", engine=engine).outputs["result"].rows == 3


def test_a_function_gets_what_it_declares_with_typed_values_and_the_apis_names():
    @attrs.define
    class Order:
        number: Annotated[int, et.Alias("Order No")]
        changed: Annotated[dt.datetime, t.Zoned, et.Alias("updatedAt")]
        total: Annotated[Decimal, t.Decimal(12, 2)] | None
        tags: list[str] | None
        sizes: dict[str, list[int]] | None

    seen = []

    @shop.fetch(page_size=50)
    def orders(page, columns, target, is_backfill, last_value, last_run, cursor, initial_value, status="all"):
        seen.append((page.size, target, is_backfill, last_value, cursor, initial_value, status, last_run, columns))
        return {"rows": [{"Order No": 1, "updatedAt": "2024-05-01T12:00:00Z"}]}

    new = et.Incremental(orders(status="paid"), "changed", "2024-01-01", dt.timedelta(hours=1))
    before = dt.datetime.now(dt.UTC)
    reports = [et.materialize(Order, new, et.Table("o", store=STORE, kind="append"), backfill=b) for b in (0, 0, 1)]
    start, lagged = dt.datetime(2024, 1, 1, tzinfo=dt.UTC), dt.datetime(2024, 5, 1, 11, tzinfo=dt.UTC)
    assert [each[:7] for each in seen] == [
        (50, "o", True, start, "updatedAt", start, "paid"),
        (50, "o", False, lagged, "updatedAt", start, "paid"),
        (50, "o", True, start, "updatedAt", start, "paid"),
    ]
    assert (seen[0][7], seen[2][7]) == (None, None)
    assert before <= seen[1][7] <= reports[1].started
    assert [report.run_type for report in reports] == ["backfill", "incremental", "backfill"]
    assert not reports[1].changed
    assert {column["name"]: column["type"] for column in seen[0][8]} == {
        "Order No": "BIGINT",
        "updatedAt": "TIMESTAMPTZ",
        "total": "DECIMAL(12,2)",
        "tags": ["VARCHAR"],
        "sizes": "MAP(VARCHAR, BIGINT[])",
    }


def test_json_schemas():
    assert to_json_schema({"n": "UBIGINT", "at": ["TIMESTAMPTZ"], "x": "DECIMAL(18,3)", "m": "MAP(VARCHAR, INT)"}) == {
        "type": "object",
        "properties": {
            "n": {"type": "integer"},
            "at": {"type": "array", "items": {"type": "string", "format": "date-time"}},
            "x": {"type": "number"},
            "m": {"type": "string"},
        },
    }
    assert [to_json_schema(name) for name in ("DATE", "BOOLEAN", "INTERVAL")] == [
        {"type": "string", "format": "date"},
        {"type": "boolean"},
        {"type": "string"},
    ]


def test_wrong_arguments_and_options_are_refused_before_any_request():
    @shop.fetch(supported_kinds=["append"], supported_columns=["id"])
    def items(http, region):
        raise AssertionError

    assert "needs a value for 'region'" in failure(items).message
    assert "Did you mean 'region'" in failure(lambda: items(regoin=1)).message
    assert "from the run" in failure(lambda: items("eu", http=1)).message
    assert "Did you mean 'page_size'" in failure(lambda: shop.fetch(pagesize=1)(failure)).message
    assert "only the kinds 'append'" in failure(et.materialize, Item, items("eu"), table("merge")).message
    assert "no column 'at'" in failure(et.frame, items("eu"), Item).message
    assert "pass cursor=" in failure(et.materialize, Item, et.Incremental(items("eu")), table("append")).message


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "this is None"),
        ({"data": []}, "without 'rows'"),
        ({"rows": None}, "this is None"),
        ({"rows": {"id": 1}}, "type dict"),
        ({"rows": [{"id": 1}, "hunter2"]}, "row 2 is"),
        ({"rows": [], "nxt": 2}, "no 'next', and the key 'nxt'"),
        ({"rows": [{"id": object()}]}, "not plain data"),
    ],
)
def test_a_page_of_the_wrong_shape_is_named_and_the_table_stays(result, words):
    et.materialize(Item, [Item(7, 7)], table())
    error = failure(et.materialize, Item, giving([{"id": 1}], result), table())
    assert (error.code, error.message.startswith("shop.items, page 2: ")) == ("PMXFORM613", True)
    assert words in error.message
    assert "hunter2" not in str(error)
    assert pairs(table()) == [(7, 7)]


def test_a_cursor_that_repeats_is_an_error():
    error = failure(pairs, giving([{"id": 1}], [{"id": 2}], {"rows": [], "next": 1}))
    assert (error.code, "page 3" in error.message) == ("PMXFORM614", True)


def test_an_exception_shows_its_line_and_only_words_that_the_user_wrote():
    @shop.fetch
    def items(how):
        if how == "own":
            raise ValueError("the account is closed")
        return {"rows": [int("hunter" + "2")] if how == "value" else {}["data"]}

    errors = [failure(pairs, items(how)) for how in ("own", "value", "member")]
    assert [error.message.partition(" raised ")[2] for error in errors] == [
        "ValueError: the account is closed.",
        "ValueError.",
        "KeyError: 'data'.",
    ]
    assert {(error.file, error.__context__) for error in errors} == {(__file__, None)}


@pytest.mark.parametrize("kind", ["tracked", "scd2"])
def test_an_empty_fetch_deletes_only_if_it_says_so(kind):
    def run(rows, said=None):
        return et.materialize(Item, giving({"rows": rows, "empty_result": said}), table(kind))

    run([{"id": 1}, {"id": 2}])
    assert [run([], said).changed for said in (None, "no_change", "unknown")] == [False] * 3
    assert run([], "delete_missing").outputs["result"].deleted == 2


def test_an_empty_run_makes_the_table_evolves_it_and_is_audited():
    wider = attrs.make_class("Wider", {"note": attrs.field(type=str | None, default=None)}, (Item,))
    first, again = (et.materialize(Item, giving([]), table("merge")) for _ in range(2))
    assert (first.run_type, first.changed, again.run_type, again.changed) == ("backfill", True, "full", False)
    assert et.materialize(wider, giving([]), table("merge")).changed
    assert et.frame(table()).dtypes == [("id", "bigint"), ("at", "bigint"), ("note", "string")]
    audited = table("merge", audits=[checks.row_count(at_least=1)])
    assert failure(et.materialize, wider, giving([]), audited).code == "PMXFORM530"


def test_a_fetch_that_goes_by_the_last_run_is_incremental_without_a_cursor():
    @shop.fetch
    def items(last_run):
        return {"rows": [{"id": 2 if last_run else 1}]}

    reports = [et.materialize(Item, et.Incremental(items), table("tracked")) for _ in range(2)]
    assert (reports[1].run_type, pairs(table())) == ("incremental", [(1, None), (2, None)])


def test_rows_that_overlap_between_pages():
    same, moved = [{"id": 1, "at": 1}, {"id": 2, "at": 1}], [{"id": 2, "at": 5}]
    et.materialize(Item, giving(same, same[1:]), table("merge"))
    assert pairs(table()) == [(1, 1), (2, 1)]
    assert "latest_by=" in failure(et.materialize, Item, giving(same, moved), table("merge")).message
    assert pairs(giving(same, same[1:])) == [(1, 1), (2, 1), (2, 1)]
    assert pairs(giving(pa.Table.from_pylist(same), same, moved, key="id")) == [(1, 1), (2, 5)]
    assert "page 1, row 2," in failure(pairs, giving([{"id": 2}, {"id": 1, "at": "x"}], moved, key="id")).message


@pytest.mark.parametrize(
    ("of", "keys", "staying"),
    [
        ("int", [1, "1", Decimal("1.0"), "01", 2, None, None], [3, 4, 5, 6]),
        ("string", [1, "1", "01"], [1, 2]),
        ("decimal(5,2)", [Decimal("1.5"), "1.50", 15], [1, 2]),
        ("timestamp", ["2026-01-01T01:00:00+01:00", "2026-01-01T00:00:00Z"], [1]),
        (None, [10, "10", Decimal("10.0"), 1], [2, 3]),
    ],
)
def test_a_key_is_compared_as_it_is_typed(of, keys, staying):
    source = giving(*([{"id": key, "at": at}] for at, key in enumerate(keys)), key="id")
    assert sorted(row.at for row in et.frame(source, f"at int, id {of}" if of else "at int").collect()) == staying


def test_changed_code_counts_as_a_changed_plan(tmp_path):
    def run(helper="id", constant=1, comment="", **options):
        (file := tmp_path / f"v{len(list(tmp_path.iterdir()))}.py").write_text(
            f"AT = {constant}\ndef row():\n    return {{{helper!r}: 1, 'id': 1, 'at': AT}}\n"
            f"@shop.fetch\ndef items():\n    return {{'rows': [row()]}} {comment}\n"
        )
        exec(compile(file.read_text(), str(file), "exec"), names := {"shop": shop})
        report = et.materialize(Item, names["items"](), table("merge", **options))
        return report.run_type, len(report.warnings)

    assert [run(), run(comment="# why"), run("x"), run("x", 2)] == [("backfill", 0), ("full", 0), *[("full", 1)] * 2]
    assert run(on_change="backfill") == ("backfill", 0)


def test_other_arguments_have_a_watermark_of_their_own():
    @shop.fetch
    def items(last_value, n):
        return {"rows": [] if last_value else [{"id": n, "at": 10 - n}]}

    for n in (1, 2):
        et.materialize(Item, et.Incremental(items(n=n), "at"), table("merge"))
    assert pairs(table()) == [(1, 9), (2, 8)]


def test_an_export_is_submitted_polled_and_read():
    def submit(http, month):
        return http.post("/exports", json={"month": month}).json()["id"]

    def check(http, job_ref):
        return http.get(f"/exports/{job_ref}").json().get("url")

    @shop.fetch(submit=submit, check=check, poll_backoff=2)
    def items(http, result_ref, page):
        return http.get(result_ref, params={"part": page.cursor}).json()

    routes = {
        "POST /exports": {"id": 7},
        "/exports/7": in_turn({}, 503, {}, {"url": "https://files.example/7"}),
        "https://files.example/7": {"rows": [{"id": 1}], "next": "b"},
        "https://files.example/7?part=b": {"rows": [{"id": 2}]},
    }
    with fake_api(shop, routes) as api:
        report = et.materialize(Item, items(month=dt.date(2024, 5, 1)), table())
    assert (report.requests, report.retries, api.bodies) == (7, 1, [{"month": "2024-05-01"}])
    assert pairs(table()) == [(1, None), (2, None)]
    with fake_api(shop, routes | {"/exports/7": {}}):
        assert failure(pairs, items(month=1)).code == "PMXFORM615"


def test_a_fetch_may_depend_on_the_rows_of_another():
    @shop.fetch(parent=giving([{"n": 2}, {"n": 0}], [{"n": 1}]))
    def lines(parent, page):
        more = page.number < parent["n"]
        return {"rows": [{"id": parent["n"], "at": page.number}][: parent["n"]], "next": more and "again"}

    assert pairs(lines) == [(1, 1), (2, 1), (2, 2)]


def test_the_command_takes_a_fetch_with_typed_arguments(tmp_path, capsys):
    (tmp_path / "job.py").write_text(
        "import attrs, etlantic as et\nfrom etlantic.blueprints import Blueprint\n"
        "@attrs.define\nclass Item:\n    id: int\n"
        "@et.transformation\ndef copy(rows: et.Input[Item]) -> et.Output[Item]:\n    return rows\n"
        "@Blueprint('shop').fetch\ndef items(last_value, skip: list[int], n=1):\n"
        "    return {'rows': [{'id': i} for i in range(last_value or 0, n) if i not in skip]}\n"
    )
    command = f"run job.py --input job.py:items --incremental rows=id --store {STORE} --output table:items --json"
    options = "--option rows.n=5 --option rows.skip=[1] --option result.kind=append"
    for inserted in (4, 0):
        assert main([*command.split(), *options.split()]) == 0
        report = json.loads(capsys.readouterr().out)
        assert (report["outputs"]["result"]["inserted"], report["retry_gives_same_result"]) == (inserted, False)
    assert sorted(row.id for row in et.frame(table()).collect()) == [0, 2, 3, 4]
