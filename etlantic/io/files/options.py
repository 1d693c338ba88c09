"""`File`: a path, with whatever has to be said about how it is read or written."""

from __future__ import annotations

import codecs
import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.types.model import check_zone

FORMATS = ("parquet", "csv", "tsv", "json", "jsonl", "ipc", "xlsx")
_EXTENSIONS = {name: name for name in FORMATS} | {
    "pq": "parquet",
    "txt": "csv",
    "psv": "csv",
    "tab": "tsv",
    "ndjson": "jsonl",
    "arrow": "ipc",
    "arrows": "ipc",
    "feather": "ipc",
    "xlsm": "xlsx",
}
# One letter before the colon is a drive.
_URI = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
# Hadoop writes `file:/data`.
_FILE_URI = re.compile(r"file:(?://(?:localhost(?=/))?|(?=/))", re.I)
# A secret may hold a `/` or a `?` that was not escaped. After a colon, only a port is known not to start one.
_CREDENTIALS = re.compile(r"(?s)(?<=://)(?:[^/:]*:(?!\d{1,5}/).*|[^/]*)@")


def _names(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _sheets(value: str | Iterable[str] | None) -> tuple[str, ...]:
    names = () if value is None else _names(value) if isinstance(value, Iterable) else (value,)
    # Some libraries count sheets from 0, and others from 1.
    if not all(isinstance(name, str) for name in names):
        raise _bad_option("sheet", "the name of a sheet, a list of names, or '*' for all")
    return names


def _path(value: str | os.PathLike[str]) -> str:
    if isinstance(value, list | tuple):
        raise EtlanticError(
            Code.BAD_ARGUMENT, "A file has one path. For several, pass a list with an et.File for each."
        )
    if not isinstance(value, str | os.PathLike) or not (path := os.fsdecode(value)) or "\0" in path:
        raise EtlanticError(Code.BAD_ARGUMENT, "A file needs a path, as a non-empty `str` or a `Path`.")
    if found := _FILE_URI.match(path):
        from urllib.request import url2pathname

        return url2pathname(path[found.end() :])
    return os.path.expanduser(path)


@attrs.frozen(repr=False)
class File:
    """A file, folder, glob or URI to read or write. An option left out is decided from the file itself."""

    path: str = attrs.field(converter=_path)
    format: str | None = attrs.field(default=None, kw_only=True)
    separator: str | None = attrs.field(default=None, kw_only=True)
    header: bool = attrs.field(default=True, kw_only=True)
    sheet: tuple[str, ...] = attrs.field(default=(), converter=_sheets, kw_only=True)
    # Reading
    members: str | None = attrs.field(default=None, kw_only=True)
    encoding: str | None = attrs.field(default=None, kw_only=True)
    escape: str = attrs.field(default='"', kw_only=True)
    skip_lines: int | None = attrs.field(default=None, kw_only=True)
    skip_rows: int = attrs.field(default=0, kw_only=True)
    skip_footer: int | None = attrs.field(default=None, kw_only=True)
    trim: bool = attrs.field(default=False, kw_only=True)
    null: tuple[str, ...] = attrs.field(default=(), converter=_names, kw_only=True)
    decimal: str | None = attrs.field(default=None, kw_only=True)
    date_order: str | None = attrs.field(default=None, kw_only=True)
    date_format: str | None = attrs.field(default=None, kw_only=True)
    time_zone: str | None = attrs.field(default=None, kw_only=True)
    # Writing
    partition_by: tuple[str, ...] = attrs.field(default=(), converter=_names, kw_only=True)
    compression: str | None = attrs.field(default=None, kw_only=True)
    replace: str | None = attrs.field(default=None, kw_only=True)
    spreadsheet_safe: bool = attrs.field(default=True, kw_only=True)

    def __attrs_post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise _bad_option(name, f"one of {', '.join(map(repr, choices))}")
        for name in _COUNTS:
            if (count := getattr(self, name)) is not None and (type(count) is not int or count < 0):
                raise _bad_option(name, "a whole number, 0 or more")
        for name in _FLAGS:
            if not isinstance(getattr(self, name), bool):
                raise _bad_option(name, "true or false")
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]', str(self.separator)):
            raise _bad_option("separator", "one character other than a quote or a line end")
        if not isinstance(self.members, str | None):
            raise _bad_option("members", "a name or a pattern, such as '*.csv'")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, TypeError):
                raise _bad_option("encoding", "the name of an encoding, such as 'cp1251'") from None
        if self.time_zone is not None:
            check_zone(self.time_zone)

    @property
    def is_remote(self) -> bool:
        return _URI.match(self.path) is not None

    @property
    def shown(self) -> str:
        """The path for messages and reports: a URI loses its credentials and its query."""
        return _CREDENTIALS.sub("", self.path, count=1).partition("?")[0] if self.is_remote else self.path

    @property
    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in attrs.fields(File)[1:] if getattr(self, f.name) != f.default}

    def refuse_options_but(self, allowed: set[str], purpose: str) -> None:
        if unused := [name for name in self.given if name not in allowed]:
            message = f"{self.shown}: the file option `{unused[0]}` has no meaning for {purpose}. Leave it out."
            raise EtlanticError(Code.BAD_ARGUMENT, message)

    def __repr__(self) -> str:
        return f"File({self.shown!r}{''.join(f', {name}={value!r}' for name, value in self.given.items())})"


_CHOICES = {
    "format": FORMATS,
    "escape": ('"', "\\"),
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy"),
    "replace": ("all", "partitions"),
}
_COUNTS = ("skip_lines", "skip_rows", "skip_footer")
_FLAGS = ("header", "trim", "spreadsheet_safe")
OPTIONS = tuple(field.name for field in attrs.fields(File)[1:])


def _bad_option(name: str, wanted: str) -> EtlanticError:
    return EtlanticError(Code.BAD_ARGUMENT, f"The file option `{name}` must be {wanted}.")


def as_file(value: str | os.PathLike[str] | File) -> File:
    return value if isinstance(value, File) else File(value)


def with_typed_options(file: File, texts: Mapping[str, str]) -> File:
    """`file` with options as they are typed on a command line."""
    options: dict[str, Any] = {}
    for name, text in texts.items():
        if name not in OPTIONS:
            raise EtlanticError(
                Code.BAD_ARGUMENT, f"There is no file option {name!r}. {suggest(name, OPTIONS, 'options')}"
            )
        if name in _COUNTS:
            options[name] = int(text) if text.isdecimal() else text
        elif name in _FLAGS:
            options[name] = {"true": True, "false": False}.get(text.lower(), text)
        elif name in ("null", "partition_by"):
            options[name] = text.split(",")
        else:
            options[name] = "\t" if name == "separator" and text in ("\\t", "tab") else text
    return attrs.evolve(file, **options)


def format_of(path: str) -> str | None:
    """The format that a name's extension stands for, behind any `.gz`."""
    name = re.sub(r"\?.*", "", path) if _URI.match(path) else path
    return _EXTENSIONS.get(os.path.splitext(name.lower().rstrip("/").removesuffix(".gz"))[1][1:])


def option_advice(option: str) -> str:
    return f"Set the file option {option} (in `et.File(path, ...)`, or with `--option`)."


def file_error(place: str, problem: str, option: str | None = None) -> EtlanticError:
    """An error about the file at `place`; `option` is the setting that would settle it."""
    stop = "" if problem.endswith("?") else "."
    return EtlanticError(Code.BAD_FILE, f"{place}: {problem}{stop}{f' {option_advice(option)}' if option else ''}")


@contextmanager
def os_errors(path: str | None, action: str) -> Iterator[None]:
    """Turns what the operating system reports into a coded error."""
    try:
        yield
    except OSError as failure:
        if not failure.errno or failure.errno == errno.EPIPE:
            raise
        place = path or failure.filename2 or failure.filename or "An output"
        raise file_error(place, f"cannot {action} it ({os.strerror(failure.errno).lower()})") from None
