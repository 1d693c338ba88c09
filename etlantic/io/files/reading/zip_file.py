"""A ZIP file, be it an archive or a workbook, that is small enough to unpack."""

from __future__ import annotations

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from etlantic.errors import Code, EtlanticError
from etlantic.io.files.options import file_error

MAX_BYTES, MAX_MEMBERS = 8 << 30, 100_000


@contextmanager
def opened_zip(path: str) -> Iterator[zipfile.ZipFile]:
    """No member gives more bytes than it declares, so the declared sizes are enough to judge by."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_BYTES:
                message = (
                    f"{path} unpacks to more than {MAX_BYTES >> 30} GiB or {MAX_MEMBERS:,} files. "
                    "If it is meant to, unpack it yourself and name the folder."
                )
                raise EtlanticError(Code.LIMIT_EXCEEDED, message)
            yield archive
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError):
        raise file_error(
            path, "it is damaged or cut short, or is not what its name says. Copy or export it again"
        ) from None
    except NotImplementedError:
        raise file_error(path, "it is packed by a method that Python lacks. Unpack it, and name the folder") from None
