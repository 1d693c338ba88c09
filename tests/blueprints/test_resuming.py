"""Pages on disk: who may use them again, and when they go."""

import os
import stat

import attrs
import httpx
import pytest

import etlantic as et
from etlantic import checks
from etlantic.blueprints import Blueprint, query

pytestmark = pytest.mark.usefixtures("in_tmp_path")
KEY = "k3y/of+the-shop"


@attrs.define
class Item:
    id: int
    at: int


@attrs.define
class Shop:
    """Each page is one row, and repeats the key in its links. `broken` gives a status for some paths or pages."""

    rows: list = attrs.field(factory=lambda: [{"id": n, "at": n} for n in range(4)])
    broken: dict = attrs.field(factory=dict)
    asked: list = attrs.field(factory=list)

    def __call__(self, request):
        params = request.url.params
        at, rows = int(params.get("at", 0)), [row for row in self.rows if row["at"] >= int(params.get("since", 0))]
        self.asked.append(what := at if request.url.path == "/items" else request.url.path)
        if status := self.broken.pop(what, None) or (params["key"] != os.environ["SHOP_KEY"] and 401):
            return httpx.Response(status)
        link = str(request.url.copy_set_param("at", at + 1)) if rows[at + 1 :] and what == at else None
        return httpx.Response(
            200, json={"data": [row | {"self": str(request.url)} for row in rows[at:][:1]], "next": link}
        )

    def since_last_time(self):
        asked, self.asked = self.asked, []
        return asked


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    return Shop()


def blueprint(shop):
    made = Blueprint("shop", "https://shop.example", auth=query("key", "SHOP_KEY"), retry=0)
    made.service.transport = httpx.MockTransport(shop)
    return made


def items(shop, **options):
    return blueprint(shop).rest("/items", paginate="next_url", since="since", **options)


def table(**options):
    return et.Table("items", store="w.duckdb", kind="merge", key="id", **options)


def read(source, schema=Item):
    return et.frame(source, schema, engine="polars").toArrow().select(["id", "at"]).to_pylist()


def interrupted(shop, work, *arguments, at=2):
    shop.broken[at] = 503
    with pytest.raises(et.EtlanticError, match="503"):
        work(*arguments)
    shop.since_last_time()


@pytest.mark.parametrize("schema", [Item, None])
def test_a_failed_fetch_goes_on_from_private_pages_without_its_key(shop, pages, schema):
    interrupted(shop, read, items(shop), schema, at=3)
    (folder,) = pages.iterdir()
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, folder / "pages.sqlite")} == {0}
    assert not any(b"the-shop" in file.read_bytes() for file in folder.iterdir())
    assert (read(items(shop), schema), shop.asked, list(pages.iterdir())) == (shop.rows, [0, 2, 3], [])


@pytest.mark.parametrize("change", ["argument", "key", "contract", "size", "age", "damage"])
def test_pages_serve_no_other_fetch(shop, pages, monkeypatch, change):
    interrupted(shop, read, items(shop), at=3)
    (folder,) = pages.iterdir()
    if change == "key":
        monkeypatch.setenv("SHOP_KEY", "another account")
    elif change == "age":
        os.utime(folder / "until", (0, 0))
    elif change == "damage":
        (folder / "pages.sqlite").write_bytes(b"x" * 5000)
    source = items(shop, page_size=1) if change == "size" else items(shop)
    assert read(source(x=1) if change == "argument" else source, None if change == "contract" else Item) == shop.rows
    assert (shop.asked, folder.exists()) == ([0, 1, 2, 3], change == "argument")


def test_functions_that_differ_only_in_what_they_close_over_share_no_pages(shop):
    def made(label, settings):
        @blueprint(shop).fetch
        def rows(http, page):
            body = http.get(page.cursor or "/items", params={"label": label, **settings}).json()
            return {"rows": body["data"], "next": body["next"]}

        return rows

    for label, settings, second in [("b", {}, 1), ("a", {"x": 1}, 1), ("a", {}, 2)]:
        interrupted(shop, read, made("a", {}), at=3)
        read(made(label, settings))
        assert shop.since_last_time()[1] == second


def test_a_cursor_that_has_run_out_starts_the_fetch_again(shop):
    interrupted(shop, read, items(shop))
    shop.broken[2] = 410
    assert (read(items(shop)), shop.asked) == (shop.rows, [0, 1, 2, 0, 1, 2, 3])


@pytest.mark.parametrize("is_incremental", [False, True])
def test_rows_that_shift_before_a_fetch_resumes_start_it_again(shop, is_incremental):
    load = et.materialize, Item, et.Incremental(items(shop), "at") if is_incremental else items(shop), table()
    interrupted(shop, *load, at=3)
    del shop.rows[1]
    assert "start" not in load[0](*load[1:]).inputs["rows"].inferred
    assert sorted(read(table()), key=str) == shop.rows


def test_a_row_that_moves_to_the_front_before_a_full_fetch_resumes_is_not_lost(shop):
    interrupted(shop, read, items(shop), at=3)
    shop.rows[0], shop.rows[3] = shop.rows[3], shop.rows[0]
    assert read(items(shop)) == shop.rows


def test_a_row_that_changes_before_a_fetch_resumes_is_not_lost(shop, pages):
    load = et.materialize, Item, et.Incremental(items(shop), "at"), table()
    interrupted(shop, *load)
    shop.rows[0]["at"], shop.rows[3]["at"] = 10, 11
    assert "after page 2" in load[0](*load[1:]).inputs["rows"].inferred["start"]
    load[0](*load[1:])
    assert sorted(read(table()), key=str) == shop.rows
    assert not list(pages.iterdir())


def test_rows_that_fail_a_run_are_fetched_afresh_but_not_those_of_a_failed_commit(shop, pages, monkeypatch):
    with pytest.raises(et.EtlanticError, match="PMXFORM530"):
        et.materialize(Item, items(shop), table(audits=[checks.row_count(at_least=5)]))
    assert not list(pages.iterdir())

    def interrupt(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("etlantic_duckdb.stored_tables.DuckDBTables.commit", interrupt)
        et.materialize(Item, items(shop), table())
    shop.since_last_time()
    shop.rows.append({"id": 4, "at": 4})
    assert (et.materialize(Item, items(shop), table()).outputs["result"].rows, shop.asked) == (5, [0, 2, 3, 4])


def test_pages_that_outlive_their_commit_are_not_loaded_again(shop, monkeypatch):
    et.materialize(Item, [], table())
    with monkeypatch.context() as patch:
        patch.setattr("etlantic.blueprints.pages.Pages.remove", lambda pages: pages.keep())
        et.materialize(Item, items(shop), table())
    shop.rows[0]["at"] = 9
    assert et.materialize(Item, items(shop), table()).outputs["result"].updated == 1


def test_a_dependent_fetch_goes_on_at_its_parents_row(shop):
    lines = blueprint(shop).rest("/items/{id}", parent=items(shop), from_parent={"id": "id"})
    interrupted(shop, read, lines, at="/items/2")
    assert ([row["id"] for row in read(lines)], shop.asked) == ([0, 1, 2, 3], ["/items/2", "/items/3"])


def test_an_export_is_not_submitted_twice(shop):
    def submit(http):
        return {"id": http.post("/submit").status_code}

    @blueprint(shop).fetch(submit=submit, check=lambda http, job_ref: http.get(f"/job/{job_ref['id']}").json())
    def export(result_ref):
        return {"rows": result_ref["data"]}

    interrupted(shop, read, export, at="/job/200")
    assert (read(export), shop.asked) == (shop.rows[:1], ["/job/200"])
