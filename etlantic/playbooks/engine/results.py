"""Values that are too large for the log. They lie in files beside a SQLite state, and in a table of a Postgres one."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
import uuid
import zlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.state import State
from etlantic.playbooks.language.model import ResultSpec

_SCHEME = "etlantic://results/"
# A key is the hash of the run's id, then the checksum.
_KEY = re.compile(r"[0-9a-f]{16}-([0-9a-f]{64})")
_MOST_RECENT = 6
_NEVER = 2**62
_MOST_PACKED_INLINE = 16 * 1024
_MOST_IN_POSTGRES = 1000 * 1000 * 1000


def encoded(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="backslashreplace")


class _Fetched:
    """A large result also answers to the keys of its ResultRef, unless it has such a key itself."""

    reference: Mapping[str, Any]

    def __getitem__(self, key: Any) -> Any:
        try:
            return super().__getitem__(key)  # type: ignore[misc]
        except (KeyError, TypeError):
            return self.reference[key]


_FETCHED: dict[type, type] = {kind: type(kind.__name__, (_Fetched, kind), {}) for kind in (dict, list, str)}


class Results:
    def __init__(self, state: State, run: str) -> None:
        self._state, self._run = state, run
        # Templates read the same few values again and again.
        self._recent: dict[str, Any] = {}

    def fields_for(self, value: Any, spec: ResultSpec) -> dict[str, Any]:
        """An outcome's `data`, `ref` and `extracted`. A large value is stored, and is then not in `data`."""
        extracted = {name: _selected(value, path) for name, path in spec.select.items()}
        if value is None or len(content := encoded(value)) <= spec.inline_max_bytes:
            return {"data": value, "ref": None, "extracted": extracted}
        ttl = 0 if spec.scope == "step" else spec.ttl
        expires = _NEVER if ttl is None else int(time.time() + ttl)
        key = self._put(content, expires)
        extracted = {
            name: each if len(encoded(each)) <= _MOST_PACKED_INLINE else None for name, each in extracted.items()
        }
        reference = {
            "kind": "result_ref",
            "ref": _SCHEME + key,
            "store": "file" if self._state.file else "postgres",
            "scope": spec.scope,
            "expires_at": None if ttl is None else datetime.fromtimestamp(expires, UTC).isoformat(),
            "meta": {
                "content_type": "application/json",
                "bytes": len(content),
                "sha256": key.partition("-")[2],
                "compression": "none" if self._state.file else "zlib",
            },
            "extracted": extracted,
            "preview": content[: spec.preview_max_bytes].decode(errors="ignore"),
        }
        return {"data": None, "ref": reference, "extracted": extracted}

    def resolve(self, reference: Mapping[str, Any]) -> Any:
        return self._read(_key_of(reference))

    def shared(self, reference: Mapping[str, Any]) -> Any:
        """As `resolve`, for templates, which change nothing."""
        if (value := self._recent.pop(key := _key_of(reference), None)) is None:
            value = self._read(key)
            value = _FETCHED[type(value)](value) if type(value) in _FETCHED else value
        if isinstance(value, _Fetched):
            value.reference = reference
        self._recent[key] = value
        if len(self._recent) > _MOST_RECENT:
            del self._recent[next(iter(self._recent))]
        return value

    def parts(self, manifest: Mapping[str, Any]) -> Iterator[Any]:
        return (self.resolve(part["ref"]) if part.get("ref") else part.get("data") for part in manifest["parts"])

    def pack(self, value: Any) -> dict[str, Any]:
        """For what one workflow hands to another."""
        if len(content := encoded(value)) > _MOST_PACKED_INLINE:
            return {"stored": self._put(content, _NEVER)}
        # A copy, since a child in this process is given the very object.
        return {"value": json.loads(content)}

    def unpack(self, packed: Mapping[str, Any]) -> Any:
        return self._read(packed["stored"]) if "stored" in packed else packed["value"]

    def _put(self, content: bytes, expires: int) -> str:
        key = f"{hashlib.sha256(self._run.encode()).hexdigest()[:16]}-{hashlib.sha256(content).hexdigest()}"
        known = self._state.execute("SELECT expires FROM {}etlantic_results WHERE key = :key", key=key)
        if known and known[0][0] >= expires:
            return key
        if self._state.file:
            with self._state.coded_failures():
                _write(_path(self._state, key), content)
        elif len(content := zlib.compress(content, 1)) > _MOST_IN_POSTGRES:
            raise EtlanticError(Code.LIMIT_EXCEEDED, "A result is over 1 GB when compressed. Write it to a file.")
        self._state.execute(
            "INSERT INTO {}etlantic_results AS kept VALUES (:key, :run, :expires, :content) "
            "ON CONFLICT (key) DO UPDATE SET expires = :expires WHERE kept.expires < :expires",
            key=key,
            run=self._run,
            expires=expires,
            content=None if self._state.file else content,
        )
        return key

    def _read(self, key: str) -> Any:
        found = _KEY.fullmatch(key)
        rows = self._state.execute("SELECT content FROM {}etlantic_results WHERE key = :key", key=key) if found else ()
        if not (found and rows):
            raise EtlanticError(Code.BAD_RESULT, "A result is not in this state. It has expired, or was never here.")
        try:
            content = _path(self._state, key).read_bytes() if self._state.file else zlib.decompress(rows[0][0])
        except (OSError, zlib.error):
            content = b""
        if hashlib.sha256(content).hexdigest() != found[1]:
            raise EtlanticError(Code.BAD_RESULT, f"The stored result {key} is lost, or does not match its checksum.")
        return json.loads(content)


def remove_expired(state: State) -> None:
    """A run that has not ended may need its results again to resume, so those stay."""
    expired = state.execute("SELECT key, run FROM {}etlantic_results WHERE expires < :now", now=time.time())
    ended = set(state.ended({run for _, run in expired}))
    for key in (key for key, run in expired if run in ended):
        if state.file:
            _path(state, key).unlink(missing_ok=True)
        state.execute("DELETE FROM {}etlantic_results WHERE key = :key", key=key)


def _key_of(reference: Mapping[str, Any]) -> str:
    return str(reference.get("ref")).removeprefix(_SCHEME)


def _path(state: State, key: str) -> Path:
    return state.folder("results") / f"{key}.json"


def _write(path: Path, content: bytes) -> None:
    with open(unfinished := path.with_name(f".{uuid.uuid4().hex}"), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def _selected(value: Any, path: tuple[str | int, ...]) -> Any:
    for key in path:
        try:
            value = None if isinstance(value, str) else value[key]
        except (LookupError, TypeError):
            return None
    return value
