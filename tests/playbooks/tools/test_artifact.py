import hashlib

import pytest


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def place(request):
    return request.getfixturevalue("bucket") if request.param == "s3" else "out"


@pytest.mark.parametrize(
    ("name", "data"), [("a.json", {"é": [1, None]}), ("a.jsonl", [{"n": 1}, {"n": 2}]), ("a.txt", "007")]
)
def test_what_is_put_is_got_by_path_and_by_reference(do, place, name, data):
    path = f"{place}/day 1/{name}"
    reference = do({"kind": "artifact", "path": path, "data": "{{ data_ }}"}, data_=data)["data"]
    assert (reference["kind"], reference["store"]) == ("result_ref", "folder" if place == "out" else "s3")
    assert do({"kind": "artifact", "path": path})["data"] == data
    assert do({"kind": "artifact", "ref": "{{ ref }}"}, ref=reference)["data"] == data
    do({"kind": "artifact", "path": path, "data": "other"})
    assert "has changed" in do({"kind": "artifact", "ref": "{{ ref }}"}, ref=reference)["error"]["message"]


def test_a_file_is_copied_with_its_checksum(do, tmp_path):
    (tmp_path / "a.bin").write_bytes(body := bytes(range(256)))
    meta = do({"kind": "artifact", "path": "kept/b.bin", "file": "a.bin"})["data"]["meta"]
    assert (meta["bytes"], meta["sha256"]) == (256, hashlib.sha256(body).hexdigest())
    assert [(file.name, file.read_bytes()) for file in (tmp_path / "kept").iterdir()] == [("b.bin", body)]


def test_a_value_cannot_leave_the_folder_of_its_path(do):
    assert do({"kind": "artifact", "path": "out/{{ name }}.json", "data": 1}, name="../a")["error"]["kind"] == "option"


@pytest.mark.slow
def test_s3_takes_its_keys_from_the_keychain(do, bucket, monkeypatch):
    monkeypatch.setenv("LAKE", "secret-access-key")
    keychain = [{"name": "lake", "kind": "s3", "access_key_id": "mine"}]
    do({"kind": "artifact", "path": f"{bucket}/a.json", "data": [1], "auth": "lake"}, keychain=keychain)
    assert do({"kind": "artifact", "path": f"{bucket}/a.json"})["data"] == [1]
    assert do({"kind": "artifact", "path": f"{bucket}/absent.json"})["error"]["code"] == "PMXFORM403"
