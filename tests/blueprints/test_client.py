"""The `http` client: credentials, retries, the rate limit and what its errors may say."""

import base64
import datetime as dt
import gzip
import logging
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from urllib.parse import parse_qsl

import httpx
import pytest

import etlantic as et
from etlantic.blueprints import Blueprint, HttpError, basic, bearer, fake_api, header, in_turn, oauth2, query
from etlantic.blueprints.client import Http
from etlantic.io.traffic import Traffic

HOME, SECRET = "https://shop.example", "s3cret/of+ours"


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", SECRET + "\n")
    monkeypatch.setenv("SHOP_USER", "ann")


def said(request):
    return f"{dict(request.url.params)} {dict(request.headers)}"


@pytest.mark.parametrize(
    ("auth", "sent"),
    [
        (bearer("SHOP_SECRET"), f"'authorization': 'Bearer {SECRET}'"),
        (header("X-Key", et.SecretValue(SECRET), prefix="Key "), f"'x-key': 'Key {SECRET}'"),
        (query("key", lambda: SECRET), f"'key': '{SECRET}'"),
        (basic("SHOP_USER", "SHOP_SECRET"), base64.b64encode(f"ann:{SECRET}".encode()).decode()),
        (oauth2("https://login.example/token", "SHOP_USER", "SHOP_SECRET"), "Bearer t0ken-1"),
    ],
)
def test_credentials_go_only_to_the_origin_and_show_nowhere(auth, sent, caplog):
    def answer(request):
        if request.url.host == "login.example":
            return {"access_token": "t0ken-1"}
        if request.url.path == "/away":
            link = request.url.copy_with(port=8443, path="/there")
            return httpx.Response(307, headers={"Location": str(link), "Set-Cookie": "session=private"})
        return 403 if request.url.path == "/closed" else {}

    caplog.set_level(logging.DEBUG)
    shop = Blueprint("shop", HOME, auth=auth, headers={"X-Tenant": "private"})
    with fake_api(shop, answer, credentials=True) as api, shop.client() as http:
        http.get("/away", headers={"X-Own": "private"})
        http.get("http://shop.example/plain")
        with pytest.raises(HttpError) as raised:
            http.get("/closed")
    home, redirected, plain, closed = map(said, api.requests[-4:])
    assert (sent in home, sent in closed, raised.value.status) == (True, True, 403)
    shown = [redirected, plain, caplog.text, repr((shop, auth, http)), *traceback.format_exception(raised.value)]
    assert not [text for text in shown for word in ("s3cret", "t0ken", "private", sent) if word in text]


def test_a_missing_credential_is_named_unless_it_may_be_the_secret():
    for name, is_named in (("NO_SUCH_TOKEN", True), ("ghp_a1B2c3D4e5", False)):
        shop = Blueprint("shop", HOME, auth=bearer(name))
        with fake_api(shop, {}, credentials=True), pytest.raises(et.EtlanticError, match="PMXFORM611") as raised:
            shop.client().get("/")
        assert (name in str(raised.value)) == is_named


def test_a_token_is_renewed_once_for_all_threads_and_a_new_refresh_token_is_used():
    grants, saved, valid = [], [], set()

    def token(request):
        grants.append(dict(parse_qsl(request.content.decode())))
        valid.add(f"Bearer access-{len(grants)}")
        return {"access_token": f"access-{len(grants)}", "refresh_token": f"refresh-{len(grants)}", "expires_in": 900}

    auth = oauth2(f"{HOME}/token", "SHOP_USER", refresh_token="SHOP_SECRET", on_refresh_token=saved.append)
    shop = Blueprint("shop", HOME, auth=auth, retry=0)
    routes = {
        "/token": token,
        "/a": lambda request: {} if request.headers["Authorization"] in valid else 401,
        "/b": 401,
    }
    with fake_api(shop, routes, credentials=True), shop.client() as http, ThreadPoolExecutor(4) as threads:
        for _ in range(2):
            list(threads.map(http.get, ["/a"] * 8))
            valid.clear()
        assert [(grant["grant_type"], grant["refresh_token"]) for grant in grants] == [
            ("refresh_token", SECRET),
            ("refresh_token", "refresh-1"),
        ]
        assert saved == ["refresh-1", "refresh-2"]
        with pytest.raises(HttpError, match=r"PMXFORM611.*401"):
            http.get("/b")
    for word, ending in (("invalid_client", " (invalid_client)."), ("hunter2", ".")):
        routes = {"/token": httpx.Response(400, json={"error": word}), "/b": 401}
        with fake_api(shop, routes, credentials=True), pytest.raises(et.EtlanticError, match="611") as raised:
            shop.client().get("/b")
        assert raised.value.message.endswith(f"with 400{ending}")


@pytest.mark.parametrize(
    ("method", "status", "location", "is_followed"),
    [
        *(("GET", status, "/b", True) for status in (301, 302, 303, 307, 308)),
        *(("POST", status, "/b", status > 303) for status in (300, 301, 302, 303, 307, 308)),
        ("PUT", 301, "/b", True),
        ("DELETE", 302, "/b", False),
        ("POST", 307, "/sign-in", False),
        ("GET", 302, None, False),
        ("GET", 304, None, False),
    ],
)
def test_a_redirect_is_followed_with_the_whole_request_or_raises(method, status, location, is_followed):
    shop, moved = Blueprint("shop", HOME), httpx.Response(status, headers={"Location": location} if location else {})
    routes = {"/a": moved, "/b": {}, "/sign-in": httpx.Response(200, html="<form>")}
    with fake_api(shop, routes) as api, shop.client() as http:
        if is_followed:
            http.request(method, "/a", json=[1])
            assert [(each.method, each.content) for each in api.requests] == [(method, b"[1]")] * 2
        with pytest.raises(HttpError, match=f"got {status}") as raised:
            http.request(method, "/a", json=[1], follow_redirects=not is_followed)
    assert raised.value.response.headers.get("Location") == location


def test_passing_faults_are_retried_after_the_wait_that_was_asked_for():
    shop, traffic = Blueprint("shop", HOME, retry=4, backoff=0), Traffic()
    dated = {"Date": "Wed, 01 May 2024 12:00:00 GMT", "Retry-After": "Wed, 01 May 2024 12:05:00 GMT"}
    faults = httpx.Response(429, headers={"Retry-After": "400"}), httpx.Response(503, headers=dated)
    routes = {
        "/a": in_turn(*faults, httpx.ReadTimeout(""), httpx.RemoteProtocolError(""), {}),
        "/down": 500,
        "/tomorrow": httpx.Response(429, headers={"Retry-After": "86400"}),
    }
    with fake_api(shop, routes) as api, Http(shop.service, traffic) as http:
        http.post("/a", content=iter([b"a", b"b"]))
        assert (traffic.requests, traffic.retries, round(traffic.now() - time.monotonic(), -1)) == (5, 4, 700)
        assert {request.read() for request in api.requests} == {b"ab"}
        with pytest.raises(HttpError, match="500 Internal Server Error on the last of 5 attempts"):
            http.get("/down")
        with pytest.raises(HttpError, match="max_wait"):
            http.get("/tomorrow")


def test_the_rate_limit_counts_retries_and_redirects_of_all_threads_and_clients():
    arrivals, lock = [], threading.Lock()

    def answer(request):
        with lock:
            arrivals.append(time.monotonic())
            return httpx.Response((200, 503, 307)[len(arrivals) % 3], headers={"Location": "/b"})

    def get(_):
        shop = Blueprint("paced", HOME, rate_limit=(4, "50ms"), retry=30, backoff=0)
        shop.service.transport = httpx.MockTransport(answer)
        with shop.client() as http:
            return http.get("/a").status_code

    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(get, range(8))) == {200}
    assert len(arrivals) == 24
    assert min(late - early for early, late in zip(arrivals, arrivals[4:], strict=False)) >= 0.05


def test_values_are_sent_and_read_exactly():
    shop = Blueprint("shop", f"{HOME}/v1?version=2")
    with fake_api(shop, {"/a": "\ufeff[0.1, 12345678901234567890123]"}) as api, shop.client() as http:
        values = {"at": dt.datetime(2024, 5, 1, tzinfo=dt.UTC), "no": None, "n": [Decimal("1E-7"), True]}
        answer = http.post("/a?b=c", params=values, json=values, headers={"X-Name": "Zoë", "X-No": None})
        with pytest.raises(HttpError, match="line break"):
            http.get("/a", headers={"X-Cursor": "a\r\nX-Admin: 1"})
    assert answer.json() == [Decimal("0.1"), 12345678901234567890123]
    ((url, body, name),) = [(str(each.url), each.content, each.headers["X-Name"]) for each in api.requests]
    assert url == f"{HOME}/v1/a?b=c&version=2&at=2024-05-01T00%3A00%3A00Z&n=0.0000001&n=true"
    assert (body, name) == (b'{"at":"2024-05-01T00:00:00Z","no":null,"n":[1E-7,true]}', "Zoë")


def test_the_size_limit_counts_an_answer_unpacked_and_redirects_end():
    shop = Blueprint("shop", HOME, max_page_bytes=1000)
    packed = httpx.Response(200, content=gzip.compress(b" " * 1001), headers={"Content-Encoding": "gzip"})
    with fake_api(shop, {"/a": packed, "/b": httpx.Response(302, headers={"Location": "/b"})}), shop.client() as http:
        with pytest.raises(et.EtlanticError, match=r"PMXFORM613.*max_page_bytes=1,000"):
            http.get("/a")
        with pytest.raises(HttpError, match="redirected"):
            http.get("/b")


def test_the_progress_line_has_pages_rows_and_waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    traffic = Traffic("fetching shop.orders")
    traffic.add(pages=1, rows=1200, retries=2)
    traffic.sleep(3600, "for the rate limit")
    assert str(traffic).startswith("fetching shop.orders: 1 page, 1,200 rows, 2 retried, waiting 3")


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "shop.example"},
        {"base_url": f"https://ann:{SECRET[:6]}@shop.example"},
        {"auth": bearer("SHOP_SECRET")},
        {"base_url": HOME, "auth": SECRET},
        {"rate_limit": 10},
        {"rate_limit": (0, "1s")},
        {"timeout": "soon"},
        {"retry": -1},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(et.EtlanticError, match="PMXFORM610") as raised:
        Blueprint("shop", **options)
    assert "s3cret" not in str(raised.value)
