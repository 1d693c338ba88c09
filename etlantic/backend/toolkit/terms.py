"""Builders of catalogue calls, for the function of a `Rewrite`."""

from etlantic.backend.toolkit.constant_collections import (
    against_constant_list,
    in_constant_list,
    in_constant_map,
    over_constant_list,
)
from etlantic.backend.toolkit.folds import without_fold
from etlantic.backend.toolkit.searches import as_search
from etlantic.catalog.families.logic import in_one_list
from etlantic.catalog.nested_terms import constant as constant_text
from etlantic.catalog.nested_terms import each, member, rebuilt, struct_of, unless_null
from etlantic.catalog.registry import call
from etlantic.catalog.temporal.rules import constant as constant_argument
from etlantic.catalog.terms import case, is_null, is_present

__all__ = [
    "against_constant_list",
    "as_search",
    "call",
    "case",
    "constant_argument",
    "constant_text",
    "each",
    "in_constant_list",
    "in_constant_map",
    "in_one_list",
    "is_null",
    "is_present",
    "member",
    "over_constant_list",
    "rebuilt",
    "struct_of",
    "unless_null",
    "without_fold",
]
