"""JSON paths and options, and the decompositions that stand in where an engine's own functions differ."""

from etlantic.catalog.json.options import corrupt_field, options_of
from etlantic.catalog.json.ordinary import extract, member_text
from etlantic.catalog.json.paths import last_member
from etlantic.catalog.json.reading import without_repeated_keys
from etlantic.catalog.json.writing import DEFAULT_FORMATS, write
from etlantic.patterns.json import Wildcard, parse_path
from etlantic.patterns.json_shapes import LONG_NUMBER, standard

__all__ = [
    "DEFAULT_FORMATS",
    "LONG_NUMBER",
    "Wildcard",
    "corrupt_field",
    "extract",
    "last_member",
    "member_text",
    "options_of",
    "parse_path",
    "standard",
    "without_repeated_keys",
    "write",
]
