"""What reading and writing workbooks share."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from etlantic.interface.discovery import missing_engine

MAX_ROWS, MAX_COLUMNS, MAX_TEXT = 1_048_576, 16_384, 32_767
# Excel shows and keeps no more digits of a number.
DIGITS = 15
# It looks like the default format. On an empty cell it marks a row of nulls, which would else be a blank row.
NULL_ROW_FORMAT = "General;-General;General;@"


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as missing:
        raise missing_engine("excel", missing, "openpyxl", "xlsxwriter", kind="format") from None
