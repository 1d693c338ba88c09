from __future__ import annotations

import json
import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from etlantic.cli.arguments import Subparsers, add_command, add_target
from etlantic.cli.targets import load_target
from etlantic.cli.text import visible

Entries = list[dict[str, Any]]


def add_parser(subparsers: Subparsers) -> None:
    summary = "show which input columns and parameters each output column comes from"
    parser = add_command(subparsers, "lineage", _lineage, summary, "job.py:normalize --format mermaid")
    add_target(parser)
    parser.add_argument("--format", choices=("text", "json", "mermaid"), default="text", help="default: text")
    parser.add_argument("--json", action="store_const", const="json", dest="format", help="short for --format json")


def _lineage(arguments: Namespace) -> None:
    entries = load_target(arguments.target).lineage
    if arguments.format == "json":
        print(json.dumps(entries, indent=2))
    else:
        print("\n".join(map(visible, _text(entries)) if arguments.format == "text" else _mermaid(entries)))


def _text(entries: Entries) -> Iterator[str]:
    for entry in entries:
        sources = [f"{port}.{name}" for port, names in entry["inputs"].items() for name in names]
        sources += [f"${name}" for name in entry["parameters"]]
        if entry["kind"] == "rows":
            decided = f", by {', '.join(sources)}" if sources else ""
            yield f"rows of {entry['output']} <- {', '.join(entry['inputs'])}{decided}"
        else:
            arrow = "=" if entry["kind"] == "copy" else "<-"
            yield f"{entry['output']}.{entry['field']} {arrow} {', '.join(sources) or 'no column'}"


def _label(text: str) -> str:
    """Mermaid reads `#38;` as a character, which keeps any name from being markup."""
    return re.sub(r"[^\w .]", lambda char: f"#{ord(char[0])};", text) or " "


def _mermaid(entries: Entries) -> Iterator[str]:
    groups: dict[str, dict[str | None, str]] = {}

    def node(group: str, name: str | None) -> str:
        nodes = groups.setdefault(group, {})
        return nodes.setdefault(name, f"n{list(groups).index(group)}_{len(nodes)}")

    edges = []
    for entry in entries:
        sources = [node(f"input {port}", name) for port, names in entry["inputs"].items() for name in names]
        sources += [node("parameters", name) for name in entry["parameters"]]
        if sources or entry["kind"] != "rows":
            target = node(f"output {entry['output']}", entry.get("field"))
            arrow = {"copy": "==>", "derived": "-->", "rows": "-.->"}[entry["kind"]]
            edges += [f"  {source} {arrow} {target}" for source in sources]
    yield "flowchart LR"
    for number, (group, nodes) in enumerate(groups.items()):
        yield f'  subgraph g{number}["{_label(group)}"]'
        yield from (
            f'    {id}(["rows"])' if name is None else f'    {id}["{_label(name)}"]' for name, id in nodes.items()
        )
        yield "  end"
    yield from edges
