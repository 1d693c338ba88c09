"""From the SQL of a task to statements with bound values. DuckDB and Postgres spell these things alike."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.pieces import Bound, Name, Pieces
from etlantic.playbooks.shapes import FLAG, TEXTS

OPTIONS = {"command": TEXTS, "query": TEXTS, "transaction": FLAG}
COMMANDS = ("command", "query")
_MOST_LISTED = 1000

# A NUL stands for a template, since no template's own text has one.
_TOKEN = re.compile(
    r"""
      (?P<comment> --[^\n]* | /\*.*?\*/ )
    | (?P<closed> \b[eE]'(?:[^'\\]|''|\\.)*+' | "(?:[^"]|"")*+" | (?<![\w$])(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) )
    | (?:\b(?P<type>date|time|timestamp|timestamptz|interval)\s*)? '(?P<text>(?:[^']|'')*+)'
    | \b(?P<negated>not\s+)? (?P<list>in)\s* (?:\0|\(\s*\0\s*\))
    | (?P<value>\0)
    | (?P<end>;)
    | \w+ | .
    """,
    re.S | re.X | re.I,
)


class Statement(NamedTuple):
    # With $1, $2 and so on.
    text: str
    values: list[Any]


def statements_of(options: Mapping[str, Any]) -> list[Statement]:
    given = options.get("command", options.get("query"))
    found = [each for sql in (given if isinstance(given, list) else [given]) for each in _split(sql) if each.text]
    if not found:
        raise _bad("The command has no statement.")
    return found


def needs_transaction(statements: Sequence[Statement], options: Mapping[str, Any]) -> bool:
    """One statement is its own transaction, and some cannot run inside another."""
    has_own = any(re.match(r"(begin|start\s+transaction)\b", each.text, re.I) for each in statements)
    return bool(options.get("transaction", len(statements) > 1 and not has_own))


def result_of(columns: Sequence[str], rows: list[dict[str, Any]], count: int) -> dict[str, Any]:
    if len(set(columns)) < len(columns):
        raise _bad("Two columns of the result have one name. Rename one, with AS.")
    return {"columns": list(columns), "rows": rows, "row_count": count}


def without_values(message: str) -> str:
    """A database quotes the value that it could not take."""
    return re.sub(r"""(["']).*\1|(?<![\w(,])-?\d[\d.:+e-]*""", "...", message.partition("\n")[0])


def with_advice(message: str) -> str:
    """A database that finds a bound value where it takes none says only that it found a dollar."""
    if not re.search(r'syntax error at or near "\$\d*"', message):
        return message
    return (
        f"{message.splitlines()[0]}. A template is a bound value, and SQL takes none there. For a table or a column, "
        "write {{ name | identifier }}; for a file, read_csv('{{ name }}.csv'); for an interval, "
        "INTERVAL '{{ n }} days'; and for a keyword, {% if ... %}."
    )


def _split(sql: Pieces) -> Iterator[Statement]:
    kept = (piece for piece in sql.pieces if not isinstance(piece, str))
    words: list[str] = []
    values: list[Any] = []

    def bound(value: Any) -> str:
        values.append(value)
        return f"${len(values)}"

    for token in _TOKEN.finditer("".join(piece if isinstance(piece, str) else "\0" for piece in sql.pieces)):
        inside = [next(kept) for _ in range(token[0].count("\0"))]
        if token["end"]:
            yield Statement("".join(words).strip(), values)
            words, values = [], []
        elif token["comment"]:
            words.append(" ")
        elif not inside:
            words.append(token[0])
        elif token["closed"]:
            raise _bad(
                "A template cannot stand in double quotes, E'' or $$. For a name, write {{ name | identifier }}."
            )
        elif token["text"] is not None:
            place = bound(_filled(token["text"], inside))
            words.append(f"CAST({place} AS {token['type']})" if token["type"] else f" {place} ")
        elif token["list"] and isinstance(inside[0], Bound) and isinstance(inside[0].value, list):
            # Each item then takes the type of the column, which a list bound whole does not in DuckDB.
            if 0 < len(items := inside[0].value) <= _MOST_LISTED:
                words.append(f"{token['negated'] or ''}IN ({', '.join(map(bound, items))})")
            else:
                words.append(f" {'<> ALL' if token['negated'] else '= ANY'}({bound(items)})")
        else:
            spelled = _quoted(inside[0]) if isinstance(inside[0], Name) else bound(inside[0].value)
            words.append(token[0].replace("\0", f" {spelled} "))
    yield Statement("".join(words).strip(), values)


def _filled(literal: str, inside: Sequence[Bound | Name]) -> str:
    """A quoted text with templates in it is one value."""
    first, *rest = literal.replace("''", "'").split("\0")
    parts = [first]
    for piece, after in zip(inside, rest, strict=True):
        if isinstance(piece, Name) or piece.value is None:
            raise _bad("A template in single quotes gave null or a name. Leave the quotes out.")
        parts += piece.value if isinstance(piece.value, str) else json.dumps(piece.value), after
    return "".join(parts)


def _quoted(name: Name) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in name.parts)


def _bad(message: str) -> EtlanticError:
    return EtlanticError(Code.BAD_OPTION, message)
