"""Names from a plan, made safe to print."""

from __future__ import annotations


def visible(text: str) -> str:
    """Escapes control characters, with which a plan under review could hide or forge a line of the report."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
