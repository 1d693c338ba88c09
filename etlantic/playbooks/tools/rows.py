"""The rows in a result, a ResultRef or a manifest, for a `transform` to read."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.io.names import fold
from etlantic.ir.definition import InputPort
from etlantic.playbooks.shapes import described, keys_of
from etlantic.playbooks.tool import Context
from etlantic.playbooks.tools.artifact import is_reference, resolved

# What a template gives for a task or a step by its name alone.
_ENVELOPE = {"status", "error", "result"}


def write_rows(given: Any, at: str | None, port: InputPort, context: Context, file: Path) -> bool:
    """As JSON Lines, one part at a time, so that a contract types them as it does a file. False if there are none."""
    if isinstance(given, dict) and given.keys() >= _ENVELOPE and given.keys() & {"manifest", "extracted"}:
        given = given.get("manifest", given["result"])
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(f"{json.dumps(row, default=str)}\n" for row in _Finder(port, context).rows(given, at))
        return lines.tell() > 0


class _Finder:
    def __init__(self, port: InputPort, context: Context) -> None:
        self._context, fields = context, port.terms.of_fields(port.source.schema)
        self._columns = {fold(name): field.name for field, said in fields for name in said.names(field.name)}
        self._width = len(port.source.schema.names)

    def rows(self, given: Any, at: str | None, *, is_whole_result: bool = True) -> Iterator[dict[str, Any]]:
        if is_reference(given) and given["kind"] == "manifest":
            for number, part in enumerate(self._context.results.parts(given), 1):
                try:
                    yield from self.rows(part, at or given.get("merge_path"))
                except EtlanticError as failure:
                    if failure.code != Code.BAD_INPUT:
                        raise
                    message = (
                        f"{failure.message} This is page {number:,} of the {len(given['parts']):,} in the manifest."
                    )
                    raise EtlanticError(Code.BAD_INPUT, message) from None
        elif is_reference(given):
            yield from self.rows(resolved(given, self._context), at)
        elif isinstance(given, list):
            for item in given:
                yield from self.rows(item, at, is_whole_result=False)
        elif not isinstance(given, dict):
            if given is not None:
                raise _no_rows(f"a row is a mapping, and this is {described(given)}")
        elif at:
            yield from self.rows(_part_at(given, at), None, is_whole_result=False)
        elif not self._matches(given):
            yield from self.rows(_only_list(given), None)
        elif is_whole_result and self._may_be_a_page(given):
            raise _no_rows(
                "a result may be one row, or a page of them. Say where they are, as in `at: data` or `at: $`"
            )
        else:
            yield given

    def _matches(self, row: Any) -> int:
        """The number of the contract's columns that it has."""
        return len({self._columns.get(fold(key)) for key in row} - {None}) if isinstance(row, dict) else 0

    def _may_be_a_page(self, given: dict[str, Any]) -> bool:
        lists = (value for key, value in given.items() if isinstance(value, list) and fold(key) not in self._columns)
        own = self._matches(given)
        return any(self._matches(items[0]) >= own if items else own < self._width for items in lists)


def _part_at(page: Any, at: str) -> Any:
    if (keys := keys_of(at)) is None:
        raise _no_rows("`at` is made of keys and indexes, as in data.pages[0]")
    try:
        for key in keys:
            page = page[key]
    except (LookupError, TypeError):
        raise _no_rows(f"a page has nothing at {at!r}") from None
    return page


def _only_list(page: dict[str, Any]) -> list[Any]:
    """A mapping with none of the contract's columns is a page, with its rows inside."""
    lists = [value for key, value in page.items() if isinstance(value, list) and key != "columns"]
    if len(lists) != 1:
        raise _no_rows("a mapping has none of the contract's columns, and not just one list. Say where, with `at`")
    return lists[0]


def _no_rows(problem: str) -> EtlanticError:
    return EtlanticError(Code.BAD_INPUT, f"The rows of an input cannot be found: {problem}.")
