"""`rest`, its paginators, and the answers that it must not take for rows."""

import attrs
import httpx
import pytest

import etlantic as et
from etlantic.blueprints import Blueprint, cursor, fake_api, in_turn, link_header, next_url, offset, page_number

shop = Blueprint("shop", "https://shop.example/v1")
ROWS = [{"id": n} for n in range(5)]


@attrs.define
class Item:
    id: int


def ids(source):
    return et.frame(source, "id int", engine="polars").toArrow()["id"].to_pylist()


def api(request):
    """It speaks every way of paging, and gives at most two rows whatever it is asked for."""
    asked = request.url.params
    at = int(asked.get("cursor") or asked.get("offset") or 0) + (int(asked.get("page", 1)) - 1) * 2
    at = int(asked["after"]) + 1 if "after" in asked else at
    link = f"?cursor={at + 2}" if (more := at + 2 < len(ROWS)) else None
    meta = {"cursor": at + 2 if more else "", "more": more, "url": link, "total": len(ROWS), "pages": 3}
    headers = {"Link": f'<?cursor=0>; rel="first", <{link}>; rel="next"'} if more else {}
    return httpx.Response(200, json={"data": ROWS[at : at + 2], "meta": meta}, headers=headers)


@pytest.mark.parametrize(
    ("paginate", "requests"),
    [
        (cursor("meta.cursor"), 3),
        (cursor("data.-1.id", "after", has_more="meta.more"), 3),
        ("page_number", 4),
        (page_number(total_pages="meta.pages"), 3),
        ("offset", 4),
        (offset(total="meta.total"), 3),
        (link_header(), 3),
        (next_url("meta.url"), 3),
    ],
)
def test_each_paginator_reads_all_rows(paginate, requests):
    with fake_api(shop, {"GET /items": api}) as fake:
        assert ids(shop.rest("/items", rows="data", paginate=paginate, page_size=3)) == [0, 1, 2, 3, 4]
    assert len(fake.requests) == requests
    assert "3" in fake.requests[0].url.params.values()


@pytest.mark.parametrize(
    ("answer", "options", "code", "words"),
    [
        ("<html>hunter2</html>", {}, 613, "HTML"),
        ('{"data": [{"id": "hunter2', {}, 613, "cut short"),
        ("", {}, 613, "empty"),
        ("[" * 100_000, {}, 613, "nested too deeply"),
        ({"other": "hunter2"}, {}, 613, "no member 'data'"),
        ({"error": "hunter2"}, {}, 613, "failure in its member 'error'"),
        ({"data": [], "errors": ["hunter2"]}, {}, 613, "failure in its member 'errors'"),
        (in_turn({"data": ROWS, "next": "a"}, {}), {"paginate": "cursor"}, 613, "the pages before it"),
        (304, {}, 612, "304 Not Modified"),
        ({"data": ROWS, "next": "/b"}, {"paginate": "link_header"}, 613, "'next'"),
        ({"data": ROWS, "a": {"b": {"hasMore": True}}}, {"paginate": "link_header"}, 613, "'a.b.hasMore'"),
        ({"data": ROWS, "next": None, "has_more": True}, {"paginate": "cursor"}, 613, "'has_more'"),
        ({"data": [], "has_more": True}, {"paginate": "offset"}, 613, "'has_more'"),
        *(
            ({"data": ROWS, "meta": {"after": "hunter2"}}, {"paginate": cursor(path)}, 613, "'meta.after'")
            for path in ("meta.aftr", "meta.atfer", "mtea.After", "after")
        ),
        ({"data": ROWS}, {"paginate": cursor("data.-1.ID")}, 613, "'data.-1.id'"),
        (in_turn({"data": ROWS, "n": 6}, {"data": [], "n": 5}), {"paginate": offset(total="n")}, 613, "fallen"),
        ({"data": ROWS, "n": 10}, {"paginate": offset(total="n")}, 614, "'offset'"),
        ({"data": ROWS, "n": 2}, {"paginate": page_number(total_pages="n")}, 614, "'page'"),
        *(
            (in_turn({"data": ROWS, "n": 9}, last), {"paginate": paginate}, 613, "there are 9")
            for last in ({"data": [], "n": 9}, [], 204)
            for paginate in (offset(total="n"), page_number(total_pages="n"))
        ),
        ({"data": {"id": 1}}, {}, 613, "list of dicts"),
        ({"data": None}, {}, 613, "list of dicts"),
        (404, {}, 612, "404 Not Found"),
        (api, {}, 613, "Pass paginate="),
        ({"data": ROWS, "next_cursor": "a"}, {"paginate": "cursor"}, 613, "'next_cursor'"),
        ({"data": ROWS, "next": "a"}, {"paginate": "cursor"}, 614, "cursor"),
        ({"data": ROWS}, {"paginate": "offset"}, 614, "'offset'"),
        ({"data": ROWS, "next": 5}, {"paginate": "next_url"}, 613, "not a URL"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_answer_is_an_error_that_names_its_page(answer, options, code, words):
    with fake_api(shop, {"/items": answer}), pytest.raises(et.EtlanticError, match=r"shop\.items, page \d") as raised:
        ids(shop.rest("/items", **options))
    assert raised.value.code == f"PMXFORM{code}"
    assert words in raised.value.message
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("answer", "paginate", "count"),
    [
        ({"data": ROWS, "meta": {"before": "a", "after": None}}, cursor("meta.after"), 5),
        ({"data": ROWS, "prevPageToken": "a"}, cursor("nextPageToken"), 5),
        ({"data": ROWS, "text": "a", "has_more": False}, "cursor", 5),
        (in_turn({"data": ROWS, "after": "a"}, {"data": ROWS, "asked": {"after": "a"}}), cursor("after"), 10),
        ({"data": [], "n": 1}, page_number(total_pages="n"), 0),
        (in_turn(ROWS, 204), "offset", 5),
    ],
)
def test_a_last_page_needs_no_cursor(answer, paginate, count):
    with fake_api(shop, {"/items": answer}):
        assert len(ids(shop.rest("/items", paginate=paginate))) == count


def test_a_childs_pages_are_counted_for_each_parent():
    lines = shop.rest("/p/{c}", parent=shop.rest("/p"), paginate="offset")
    for bad in (404, in_turn([{"id": "x"}], [])):
        routes = {"/p": [{"c": "a"}, {"c": "b"}], "/p/a": in_turn(ROWS, []), "/p/b": bad}
        with fake_api(shop, routes), pytest.raises(et.EtlanticError, match=r"shop\.p_c, page 1 \(for row 2 of its"):
            ids(lines)


def test_values_stay_text_in_a_url():
    orders = shop.rest("/orders", paginate="none")
    lines = shop.rest("/{region}/orders/{key}/lines", parent=orders, from_parent={"id": "n"}, paginate="cursor")

    def answer(request):
        if request.url.path == "/v1/orders":
            return [{"key": "../a?b=c#d", "n": 1}, {"key": "..", "n": 2}]
        return {"data": [{}], "next": None if "cursor" in request.url.params else "x&admin=1"}

    with fake_api(shop, answer) as fake:
        assert ids(lines(region="e u", kind=True)) == [1, 1, 2, 2]
    assert [request.url.raw_path.decode() for request in fake.requests[2:4]] == [
        "/v1/e%20u/orders/..%2Fa%3Fb%3Dc%23d/lines?kind=true&cursor=x%26admin%3D1",
        "/v1/e%20u/orders/%2E%2E/lines?kind=true",
    ]


def test_a_search_is_paged_in_its_body_and_gets_the_last_value(tmp_path):
    search = shop.rest("/search", paginate="cursor", method="POST", json={"q": "a"}, since="from", page_size=9)
    table = et.Table("items", store=tmp_path / "w.duckdb", kind="append")
    with fake_api(shop, {"POST /search": {"data": ROWS}}) as fake:
        for _ in range(2):
            et.materialize(Item, et.Incremental(search, "id"), table)
    assert [str(request.url.params) for request in fake.requests] == ["", "from=4"]
    assert fake.bodies == [{"q": "a", "limit": 9}] * 2
