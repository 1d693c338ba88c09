"""`etlantic.functions`, where PySpark code looks for it."""

from etlantic.facade.column import Column as Column
from etlantic.functions import *  # noqa: F403
from etlantic.functions import __all__ as __all__
from etlantic.functions import __getattr__ as __getattr__
