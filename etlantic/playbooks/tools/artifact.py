"""`artifact`: writes a file to a folder or to S3 and gives its ResultRef, or reads one back."""

from __future__ import annotations

import hashlib
import json
import mimetypes
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etlantic.errors import Code, EtlanticError
from etlantic.io.files.filesystems import Uri, filesystem_of, storage_errors
from etlantic.io.files.options import File, os_errors
from etlantic.playbooks.pieces import Name, Pieces
from etlantic.playbooks.shapes import ANY, MAPPING, TEXT, one_of
from etlantic.playbooks.tool import Context, Outcome, Problem, Tool

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_STORES = ("folder", "s3")
_JSON, _LINES = "application/json", "application/x-ndjson"


class ArtifactTool(Tool):
    options = {"action": one_of("put", "get"), "path": TEXT, "ref": MAPPING, "data": ANY, "file": TEXT, "auth": TEXT}
    required = (("path", "ref"),)
    in_pieces = ("path", "file")

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        auth = options.get("auth")
        if "ref" in options:
            if not is_reference(options["ref"]):
                raise EtlanticError(Code.BAD_OPTION, "`ref` must be a ResultRef or a manifest.")
            return Outcome(resolved(options["ref"], context, auth))
        place = File(context.path(_path(options["path"])))
        if _action(context.written) == "get":
            return Outcome(_decoded(_read(place, context, auth), place))
        if "file" in options:
            body = _read(File(context.path(_path(options["file"]))), context, auth)
        else:
            body = _encoded(resolved(options.get("data"), context), _content_type(place))
        context.begin_commit()
        _write(place, body, context, auth)
        meta = {"content_type": _content_type(place), "bytes": len(body), "sha256": hashlib.sha256(body).hexdigest()}
        store = _STORES[place.is_remote]
        return Outcome({"kind": "result_ref", "ref": place.shown, "store": store, "scope": "permanent", "meta": meta})

    def check(self, options: Mapping[str, Any], folder: Path) -> Iterator[Problem]:
        given = [name for name in ("data", "file") if name in options]
        if _action(options) == "put" and (len(given) != 1 or "ref" in options):
            yield (), "To write an artifact, give `path`, and either `data` or `file`."
        elif _action(options) == "get" and given:
            yield (given[0],), f"`{given[0]}` is for writing, and this task reads."
        elif _action(options) not in ("get", "put"):
            yield ("action",), "`action` takes no template."


def is_reference(value: Any) -> bool:
    """A row may have a column named `kind` too."""
    match value:
        case {"kind": "manifest", "parts": [] | [{"ref": _} | {"data": _}, *_]}:
            return len(value.keys() - {"strategy", "merge_path"}) == 2
        case {"kind": "result_ref", "ref": str(), "meta": {"sha256": str()}}:
            return True
    return False


def is_artifact(value: Any) -> bool:
    return is_reference(value) and value.get("store") in _STORES


def resolved(value: Any, context: Context, auth: str | None = None) -> Any:
    """What a ResultRef stands for, or the list of a manifest's parts. Anything else is itself."""
    if not is_reference(value):
        return value
    if value["kind"] == "manifest":
        return [resolved(part, context, auth) for part in context.results.parts(value)]
    if not is_artifact(value):
        return context.results.resolve(value)
    return _decoded(verified(value, context, auth), File(value["ref"]))


def verified(artifact: Mapping[str, Any], context: Context, auth: str | None = None) -> bytes:
    body = _read(place := File(artifact["ref"]), context, auth)
    if hashlib.sha256(body).hexdigest() != artifact["meta"]["sha256"]:
        raise EtlanticError(Code.BAD_FILE, f"{place.shown} has changed since its reference was made.")
    return body


def _action(written: Mapping[str, Any]) -> str:
    return str(written.get("action", "put" if written.keys() & {"data", "file"} else "get"))


def _path(given: Pieces) -> str:
    """A value may begin the path. After that, none may lead out of the folder that the path names."""
    path = ""
    for piece in given.pieces:
        if isinstance(piece, str):
            path += piece
        elif isinstance(piece, Name) or not isinstance(piece.value, str | int | float):
            raise EtlanticError(Code.BAD_OPTION, "A template in a path must give text or a number.")
        elif path and ".." in re.split(r"[/\\]", str(piece.value)):
            raise EtlanticError(Code.BAD_OPTION, "A template inside a path gave `..`, which would leave its folder.")
        else:
            path += str(piece.value)
    return path


def _content_type(place: File) -> str:
    if place.shown.lower().endswith((".jsonl", ".ndjson")):
        return _LINES
    return mimetypes.guess_type(os.path.basename(place.shown))[0] or "application/octet-stream"


def _encoded(data: Any, content_type: str) -> bytes:
    if content_type == _LINES and isinstance(data, list):
        return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in data).encode()
    if isinstance(data, str) and content_type != _JSON:
        return data.encode()
    if content_type not in (_JSON, _LINES, "application/octet-stream", "text/plain"):
        message = "`data` that is not text is written as JSON. Name the file .json or .jsonl, or use a transform."
        raise EtlanticError(Code.BAD_OPTION, message)
    return json.dumps(data, ensure_ascii=False).encode()


def _decoded(body: bytes, place: File) -> Any:
    from decimal import Decimal

    try:
        if _content_type(place) == _LINES:
            return [json.loads(line, parse_float=Decimal) for line in body.splitlines() if line.strip()]
        return json.loads(body, parse_float=Decimal) if _content_type(place) == _JSON else body.decode("utf-8-sig")
    except UnicodeError:
        return body
    except ValueError:
        raise EtlanticError(Code.BAD_FILE, f"{place.shown} is not JSON, as its name says.") from None


def _remote(place: File, context: Context, auth: str | None) -> tuple[FileSystem, str]:
    system, path = filesystem_of(place)
    if auth is None:
        return system, path
    if (entry := context.keychain.entry(auth)).kind != "s3" or not Uri.of(place).scheme.startswith("s3"):
        raise EtlanticError(Code.BAD_CREDENTIAL, "`auth` names a credential of the kind s3, for an s3:// path.")
    # Arrow tells the endpoint and the region that it has settled on only to pickle.
    settings = system.__reduce__()[1][0]
    keys = {"access_key": entry.settings["access_key_id"], "secret_key": context.keychain[auth], "session_token": None}
    return type(system)(**settings | keys), path


def _read(place: File, context: Context, auth: str | None) -> bytes:
    if not place.is_remote:
        with os_errors(place.path, "read"):
            return Path(place.path).read_bytes()
    system, path = _remote(place, context, auth)
    with storage_errors(place, "read"), system.open_input_stream(path, compression=None) as stream:
        return bytes(stream.read())


def _write(place: File, body: bytes, context: Context, auth: str | None) -> None:
    """The file appears whole or not at all."""
    if place.is_remote:
        system, path = _remote(place, context, auth)
        with storage_errors(place, "write"), system.open_output_stream(path, compression=None) as stream:
            stream.write(body)
        return
    target = Path(place.path)
    # An attempt after a crash takes over what the interrupted one left.
    draft = target.with_name(f".{uuid.uuid5(uuid.NAMESPACE_URL, context.key).hex}.part")
    with os_errors(place.path, "write"):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(body)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
