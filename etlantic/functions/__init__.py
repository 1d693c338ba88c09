"""Column functions, with PySpark's names and signatures: `from etlantic import functions as F`."""

# ruff: noqa: F403

from etlantic.functions.aggregates import *
from etlantic.functions.arithmetic import *
from etlantic.functions.casts import *
from etlantic.functions.dates import *
from etlantic.functions.formats import *
from etlantic.functions.hashes import *
from etlantic.functions.json import *
from etlantic.functions.lambdas import *
from etlantic.functions.lists import *
from etlantic.functions.logic import *
from etlantic.functions.maps import *
from etlantic.functions.math import *
from etlantic.functions.randomness import *
from etlantic.functions.regex import *
from etlantic.functions.reshape import *
from etlantic.functions.sql import *
from etlantic.functions.states import *
from etlantic.functions.statistics import *
from etlantic.functions.strings import *
from etlantic.functions.structs import *
from etlantic.functions.windows import *
from etlantic.functions.zones import *

__all__ = [name for name, value in globals().items() if callable(value) and not name.startswith("_")]


def __getattr__(name: str) -> object:
    from etlantic.facade.lacking import module_lacks

    return module_lacks("F.", name, __all__)
