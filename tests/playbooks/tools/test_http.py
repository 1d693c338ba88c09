import base64
import json
import threading

import pytest

from tests.playbooks.web import Web


def get(url="{{ api }}/items", **options):
    return {"kind": "http", "url": url, **options}


def test_a_request_has_its_parts_and_the_answer_its_facts(do, web):
    web.answer = lambda request: (
        201,
        b'{"price": 0.10, "n": 1}',
        {"Link": '</items?p=2>; rel="next"', "Set-Cookie": "s=1"},
    )
    outcome = do(
        get(params={"page": "{{ n }}", "no": None}, headers={"X-N": "{{ n }}"}, json={"n": "{{ n }}"}), api=web.url, n=2
    )
    (request,) = web.requests
    assert (request.method, request.query, request.headers["X-N"]) == ("POST", {"page": "2"}, "2")
    assert json.loads(request.body) == {"n": 2}
    assert (outcome["data"], outcome["http"]["status"]) == ({"price": 0.1, "n": 1}, 201)
    assert (
        outcome["http"]["links"] == {"next": f"{web.url}/items?p=2"} and "set-cookie" not in outcome["http"]["headers"]
    )
    do(get(), api=web.url)
    assert "Cookie" not in web.requests[1].headers


def test_a_value_stays_text_in_a_url(do, web):
    do(
        get("{{ api }}{{ path }}/{{ id }}/{{ id | segment }}?q={{ id }}&r={{ id | urlencode }}"),
        api=web.url,
        path="/v1/a",
        id="../b?c&d=%20#",
    )
    assert web.requests[0].path == "/v1/a/%2E%2E/b%3Fc%26d%3D%2520%23/..%2Fb%3Fc%26d%3D%2520%23"
    assert web.requests[0].query == {"q": "../b?c&d=%20#", "r": "../b?c&d=%20#"}


@pytest.mark.parametrize(("status", "retryable"), [(404, False), (429, True), (503, True)])
def test_a_refusal_is_an_error_after_one_request(do, web, status, retryable):
    web.answer = lambda request: (status, {"why": "no"})
    outcome = do(get(), api=web.url)
    assert (outcome["http"]["status"], outcome["error"]["retryable"], outcome["data"]) == (
        status,
        retryable,
        {"why": "no"},
    )
    assert len(web.requests) == 1


def test_no_answer_has_no_status(do, web):
    over = threading.Event()
    web.answer = lambda request: over.wait(30)
    outcome = do(get(timeout="30ms"), api=web.url)
    over.set()
    assert (outcome["error"]["kind"], outcome["error"]["retryable"], outcome["http"]["status"]) == (
        "timeout",
        True,
        None,
    )


@pytest.mark.parametrize(
    ("body", "kind", "data"),
    [
        (b"007", "text/plain", "007"),
        (b"\xe9", "text/csv; charset=latin-1", "é"),
        (b"\xff", "image/png", "/w=="),
        (b"", "", None),
    ],
)
def test_a_body_is_read_by_its_type(do, web, body, kind, data):
    web.answer = lambda request: (200, body, {"Content-Type": kind})
    assert do(get(), api=web.url)["data"] == data


def test_json_that_is_cut_short_is_an_error(do, web):
    web.answer = lambda request: b'{"a": ['
    assert do(get(), api=web.url)["error"]["code"] == "PMXFORM613"


@pytest.mark.parametrize(
    ("entry", "seen", "expected"),
    [
        ({"kind": "bearer"}, lambda r: r.headers["Authorization"], "Bearer tok-plum"),
        ({"kind": "header", "header": "X-Key"}, lambda r: r.headers["X-Key"], "tok-plum"),
        ({"kind": "query", "param": "key"}, lambda r: r.query["key"], "tok-plum"),
        ({"kind": "basic", "user": "me"}, lambda r: base64.b64decode(r.headers["Authorization"][6:]), b"me:tok-plum"),
    ],
)
def test_a_credential_is_sent_and_hidden_where_it_is_echoed(do, web, monkeypatch, entry, seen, expected):
    monkeypatch.setenv("SHOP_KEY", "tok-plum")
    web.answer = lambda request: (401, [dict(request.headers), request.query], {"X-Echo": "tok-plum"})
    outcome = do(get(auth="shop"), keychain=[{"name": "shop", "env": "SHOP_KEY", **entry}], api=web.url)
    assert seen(web.requests[0]) == expected
    assert "***" in str(outcome["data"]) and "plum" not in str(outcome)


def test_oauth2_gets_its_token_once(do, web, monkeypatch):
    monkeypatch.setenv("CRM", "client-secret")
    web.answer = lambda request: {"access_token": "access-pear", "token_type": "Bearer"}
    keychain = [{"name": "crm", "kind": "oauth2", "token_url": f"{web.url}/token", "client_id": "us"}]
    outcomes = [do(get(auth="crm"), keychain=keychain, api=web.url) for _ in range(2)]
    assert [request.path for request in web.requests] == ["/token", "/items", "/items"]
    assert web.requests[2].headers["Authorization"] == "Bearer access-pear" and "pear" not in str(outcomes)


def test_a_credential_follows_no_link_or_redirect_to_another_origin(do, web, monkeypatch):
    monkeypatch.setenv("SHOP", "tok-plum")
    with Web() as other:
        web.answer = lambda request: (302, b"", {"Location": other.url})
        do(get(auth="shop"), keychain=[{"name": "shop"}], api=web.url)
        linked = get("{{ input.next }}", auth="shop")
        refused = do(linked, keychain=[{"name": "shop"}], data={"next": other.url}, api=web.url)
        assert refused["error"]["kind"] == "credential"
        do(linked, keychain=[{"name": "shop", "origin": other.url}], data={"next": other.url})
        assert [request.headers["Authorization"] for request in other.requests] == [None, "Bearer tok-plum"]
