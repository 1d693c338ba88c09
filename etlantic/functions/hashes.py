"""Digests and encodings of binary values, and of text as UTF-8."""

from __future__ import annotations

from etlantic.facade.building import ColumnOrName, apply, text
from etlantic.facade.column import Column

__all__ = ["base64", "hash_sha256", "hex", "md5", "sha2"]


def md5(col: ColumnOrName) -> Column:
    """The MD5 digest, in small hexadecimal digits."""
    return apply("md5", "etlantic:md5", col)


def sha2(col: ColumnOrName, numBits: int) -> Column:
    """The SHA-2 digest of 224, 256, 384 or 512 bits, in small hexadecimal digits. 0 means 256."""
    if isinstance(numBits, int) and numBits == 0:
        return apply("sha2({0}, 0)", "etlantic:sha2", col, 256)
    return apply("sha2", "etlantic:sha2", col, text(numBits))


def hash_sha256(col: ColumnOrName) -> Column:
    """The same as `sha2` with 256 bits."""
    return apply("hash_sha256({0})", "etlantic:sha2", col, 256)


def hex(col: ColumnOrName) -> Column:
    """Bytes, or an integer as 64 bits of two's complement, in capital hexadecimal digits."""
    return apply("hex", "etlantic:hex", col)


def base64(col: ColumnOrName) -> Column:
    """Base64, in lines of 76 characters that CR LF separates."""
    return apply("base64", "etlantic:base64", col)
