"""Which partition keys the text files below them store too."""

from __future__ import annotations

from etlantic.io import names
from etlantic.io.files.reading.delimited import DelimitedFile
from etlantic.io.files.reading.locate import Located
from etlantic.io.files.reading.textual import text_files
from etlantic.io.source import ReadRequest


def stored_keys(located: Located, request: ReadRequest) -> list[str]:
    """The contract's keys that every file has. Mostly the first file shows that there are none."""
    wanted = request.contract.names if request.contract else ()
    keys = [key for key in located.keys if key in wanted]
    for each in text_files(located, request):
        if not keys or not each.file.header:
            return []
        found = each.labels if isinstance(each, DelimitedFile) else each.infer(whole=False).names
        positions = dict(zip(wanted, names.candidates(wanted, found), strict=True))
        keys = [key for key in keys if positions[key]]
    return keys
