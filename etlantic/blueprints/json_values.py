"""JSON to Python and back, with no number passing through a float."""

from __future__ import annotations

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from etlantic.errors import Code, EtlanticError

_DECODER = msgspec.json.Decoder(float_hook=Decimal)


def decoded(body: bytes) -> Any:
    """A number with a fraction or an exponent becomes a `Decimal`."""
    try:
        return _DECODER.decode(body)
    except (ValueError, ArithmeticError, RecursionError):
        pass
    try:
        # Slower, but it also takes a byte order mark, UTF-16 and NaN.
        return json.loads(body, parse_float=Decimal, parse_constant=Decimal)
    except json.JSONDecodeError as failure:
        if not failure.doc.strip():
            problem = "is empty, where JSON was expected"
        elif failure.doc.lstrip().startswith("<"):
            problem = "is HTML or XML, not JSON"
        elif failure.pos >= len(failure.doc.rstrip()) or failure.msg.startswith("Unterminated"):
            problem = f"is JSON that is cut short after {len(body):,} bytes"
        else:
            problem = f"is not JSON from character {failure.pos + 1:,} on"
    except UnicodeDecodeError:
        problem = "is not JSON in UTF-8"
    except (ValueError, ArithmeticError, RecursionError):
        problem = "is JSON that is nested too deeply, or has a number of thousands of digits"
    raise EtlanticError(Code.BAD_PAGE, f"The answer {problem}.")


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"JSON has no form for a {type(value).__name__}")


ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=_plain)


def as_text(value: object) -> str:
    """A value as a URL or a header spells it: as in JSON, without the quotes."""
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    plain = msgspec.to_builtins(value, enc_hook=str)
    return plain if isinstance(plain, str) else ENCODER.encode(plain).decode()
