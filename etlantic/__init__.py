"""Write a transformation once, in PySpark style; get the same values, types and errors on every engine."""

from importlib import import_module
from typing import TYPE_CHECKING

from etlantic import types
from etlantic.authoring.notes import Alias, Unchecked
from etlantic.authoring.ports import Input, InvalidOutput, Output, Parameter, SideOutput
from etlantic.authoring.rejects import Rejects, rejects
from etlantic.authoring.running import compile, frame, run
from etlantic.authoring.transformation import Transformation, transformation
from etlantic.errors import EtlanticError
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.facade.rows import Row
from etlantic.facade.sql_queries import sql
from etlantic.facade.window import Window
from etlantic.interface.failures import coded_errors
from etlantic.io.destination import Destination
from etlantic.io.files.options import File
from etlantic.io.session import Dataset
from etlantic.io.source import ReadRequest, Source
from etlantic.limits import Limits
from etlantic.secrets import SecretValue
from etlantic.types.states import MISSING, Invalid, Missing
from etlantic.wire.plan import Plan, load_plan

if TYPE_CHECKING:
    from etlantic import checks, functions
    from etlantic.loads.incremental import Incremental
    from etlantic.loads.materializing import materialize, write
    from etlantic.runtime.report import RunReport
    from etlantic.stores.outbox.outbox import Outbox
    from etlantic.stores.table import Table
else:
    # A program that only defines jobs needs none of these, and one that runs saved plans needs no functions.
    _WHEN_USED = {
        "Incremental": "loads.incremental",
        "Outbox": "stores.outbox.outbox",
        "RunReport": "runtime.report",
        "Table": "stores.table",
        "materialize": "loads.materializing",
        "write": "loads.materializing",
    }

    def __getattr__(name):
        if name in ("checks", "functions"):
            return import_module(f"etlantic.{name}")
        if name not in _WHEN_USED:
            raise AttributeError(f"module 'etlantic' has no attribute {name!r}")
        return getattr(import_module(f"etlantic.{_WHEN_USED[name]}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})


__version__ = "0.1.0"

__all__ = [
    "MISSING",
    "Alias",
    "Column",
    "Dataset",
    "Destination",
    "EtlanticError",
    "File",
    "Frame",
    "Incremental",
    "Input",
    "Invalid",
    "InvalidOutput",
    "Limits",
    "Missing",
    "Outbox",
    "Output",
    "Parameter",
    "Plan",
    "ReadRequest",
    "Rejects",
    "Row",
    "RunReport",
    "SecretValue",
    "SideOutput",
    "Source",
    "Table",
    "Transformation",
    "Unchecked",
    "Window",
    "checks",
    "coded_errors",
    "compile",
    "frame",
    "functions",
    "load_plan",
    "materialize",
    "rejects",
    "run",
    "sql",
    "transformation",
    "types",
    "write",
]
