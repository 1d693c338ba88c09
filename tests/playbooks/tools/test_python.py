import base64
import hashlib

import pytest


def python(code, **args):
    return {"kind": "python", "code": code, "args": args}


@pytest.mark.parametrize(
    "code",
    [
        "result = a + 1",
        "def main(a):\n    return a + 1",
        "def main():\n    result = a + 1\n    return result",
        "def main(**given):\n    return given['a'] + 1",
        "async def main(a):\n    return a + 1",
        "def main(a):\n    return a\nresult = main(a) + 1",
    ],
)
def test_code_sets_result_or_defines_main(do, code):
    assert do(python(code, a="{{ n }}", unused=0), n=41)["data"] == 42


def test_code_is_not_a_template(do):
    assert do(python("result = '{{ m }}' + f'{{{1}}}' + '{{n}}'.format()"), n=1)["data"] == "{{ m }}{1}{n}"


@pytest.mark.parametrize("target", ["helpers:double", "helpers.py:double"])
def test_call_finds_the_module_of_its_own_folder(do, tmp_path, target):
    (tmp_path / "helpers.py").write_text(f"def double(n, context):\n    return [2 * n, context.key, {target!r}]")
    assert do({"kind": "python", "call": target, "args": {"n": 2}}, key="k")["data"] == [4, "k", target]


def test_a_module_may_have_the_name_of_a_library(do, tmp_path):
    (tmp_path / "json.py").write_text("import json\ndef f():\n    return json.dumps(1)")
    assert do({"kind": "python", "call": "json.py:f"})["data"] == "1"


def test_a_result_becomes_json_and_keeps_its_digits(do):
    code = """
import datetime, decimal
D = decimal.Decimal
result = {1: (D("1.50"), D("0.12345678901234567890"), D(7)), "at": datetime.date(2024, 1, 2), "b": b"a", "s": {2, 1}}
"""
    expected = {"1": [1.5, "0.12345678901234567890", 7], "at": "2024-01-02", "b": "YQ==", "s": [1, 2]}
    assert do(python(code))["data"] == expected


@pytest.mark.parametrize("code", ["result = object()", "result = []\nresult.append(result)", "result = {1: 1, '1': 2}"])
def test_a_result_that_json_cannot_hold_is_an_error(do, code):
    assert do(python(code))["error"]["code"] == "PMXFORM706"


@pytest.mark.parametrize(("code", "name"), [("x = 1\nraise KeyError('k')", "KeyError"), ("\nexit(3)", "SystemExit")])
def test_an_exception_is_an_outcome(do, code, name):
    outcome = do(python(code))
    assert (outcome["status"], outcome["py"]) == ("error", {"exception_type": name})
    assert outcome["error"]["details"]["traceback"][0] == "<code>:2 in <module>"


def test_a_task_past_its_timeout_fails(do):
    outcome = do({**python("import time\ntime.sleep(30)"), "spec": {"timeout": "20ms"}})
    assert (outcome["error"]["kind"], outcome["error"]["retryable"]) == ("timeout", True)


@pytest.mark.parametrize(
    "code",
    [
        "result = {token: ['is ' + token]}",
        "raise ValueError([token])",
        "import os\nresult = os.environ['VAULT']",
        "result = basic",
    ],
)
def test_a_credential_never_comes_back(do, monkeypatch, code):
    monkeypatch.setenv("VAULT", "hunter\\2-quince")
    task = python(code, token="{{ keychain.vault }}", basic="{{ ('me:' ~ keychain.vault) | b64encode }}")
    shown = str(do(task, keychain=[{"name": "vault"}]))
    assert "***" in shown and "quince" not in shown and "bWU6" not in shown


def test_a_credential_may_be_in_a_file(do, tmp_path):
    task, keychain = python("result = len(token)", token="{{ keychain.k }}"), [{"name": "k", "file": "token.txt"}]
    assert do(task, keychain=keychain)["error"]["kind"] == "credential"
    (tmp_path / "token.txt").write_text("seven-7\n")
    assert do(task, keychain=keychain)["data"] == 7


LONG = "".join(hashlib.sha256(bytes([number])).hexdigest() for number in range(5))


@pytest.mark.parametrize(
    ("code", "ending"),
    [("int(k)", "'***"), *((f"raise ValueError('a ' + k[{at}:{at + 16}] + '.')", "a ***.") for at in (0, 3, 304))],
)
def test_a_credential_that_is_cut_short_is_hidden_in_an_error(do, monkeypatch, code, ending):
    monkeypatch.setenv("VAULT", LONG)
    assert do(python(code, k="{{ keychain.vault }}"), keychain=[{"name": "vault"}])["error"]["message"].endswith(ending)


def test_a_credential_is_hidden_in_bytes_and_in_long_pieces_of_a_result(do, monkeypatch):
    monkeypatch.setenv("VAULT", LONG)
    task = python("result = [b'\\xff' + k.encode() + b'!', k[5:69] + ' ' + k[100:], k[:20]]", k="{{ keychain.vault }}")
    expected = [base64.b64encode(b"\xff***!").decode(), "*** ***", LONG[:20]]
    assert do(task, keychain=[{"name": "vault"}])["data"] == expected
