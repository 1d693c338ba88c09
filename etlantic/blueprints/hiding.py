"""Knows every credential that this process has sent, so that no message, log or file gets one."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

_MASK = "***"
# Anything shorter is a filler, such as the password "x" beside a key, and would garble every message.
_SHORTEST = 4
# A message may quote a credential cut short. No shorter piece of one is told from chance.
SHORTEST_PIECE = 16
_spellings: dict[str, None] = {}


def conceal(secret: str) -> str:
    """Gives `secret` back, and hides it from now on."""
    if len(secret) >= _SHORTEST and secret not in _spellings:
        encoded = quote(secret), quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1]
        _spellings.update(dict.fromkeys((secret, *encoded)))
    return secret


def hidden(text: str, shortest_piece: int = SHORTEST_PIECE) -> str:
    for spelling in sorted((each for each in list(_spellings) if each in text), key=len, reverse=True):
        text = text.replace(spelling, _MASK)
    if len(text) < shortest_piece:
        return text
    kept, shown_from = list[str](), 0
    for start, end in sorted(span for each in list(_spellings) for span in _pieces(each, text, shortest_piece)):
        if start >= shown_from:
            kept += text[shown_from:start], _MASK
        shown_from = max(shown_from, end)
    return "".join((*kept, text[shown_from:]))


def _pieces(spelling: str, text: str, shortest: int) -> Iterator[tuple[int, int]]:
    """The spans of `text` that are long pieces of `spelling`. Each holds a whole block, so only those are sought."""
    size = shortest // 2
    for at in range(0, len(spelling) - size + 1, size) if len(spelling) > shortest else ():
        found = -1
        while (found := text.find(spelling[at : at + size], found + 1)) >= 0:
            back = _alike(text[max(found - size, 0) : found][::-1], spelling[max(at - size, 0) : at][::-1])
            onward = _alike(text[found : found + shortest], spelling[at : at + shortest])
            if back + onward >= shortest:
                yield found - back, found + onward


def _alike(one: str, other: str) -> int:
    """The number of characters that both begin with."""
    length = min(len(one), len(other))
    return next((at for at in range(length) if one[at] != other[at]), length)


def is_credential(text: str) -> bool:
    return text in _spellings


def holds_credential(text: str | bytes) -> bool:
    if isinstance(text, bytes):
        return any(spelling.encode() in text for spelling in list(_spellings))
    return any(spelling in text for spelling in list(_spellings))


def _hide_in_record(record: logging.LogRecord) -> bool:
    if holds_credential(message := record.getMessage()):
        record.msg, record.args = hidden(message), ()
    return True


# These log each URL and the headers of each answer.
for _name in ("httpx", "httpcore.http11", "httpcore.http2", "httpcore.proxy"):
    logging.getLogger(_name).addFilter(_hide_in_record)
