"""Rows of text, in columns."""

from __future__ import annotations

from collections.abc import Collection, Sequence


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[str] = ()) -> None:
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(heading, line, widths, strict=True)
        print(
            "  ".join(cell.rjust(width) if name in right else cell.ljust(width) for name, cell, width in cells).rstrip()
        )
