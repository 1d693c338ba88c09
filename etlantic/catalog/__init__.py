"""Every operator and function as data: signature, type rule, nullability, failures and decomposition."""

from etlantic.catalog.registry import FUNCTIONS, call, import_families

import_families("etlantic.catalog.families")

__all__ = ["FUNCTIONS", "call"]
