"""The interface for backend plugins. `docs/write-a-backend.md` is its manual."""

from etlantic.backend import join_planning, planning, window_planning  # noqa: F401 (they register the planner's steps)
from etlantic.backend.compiler import INTERFACE_VERSION, KERNEL_ACTIONS, RELATIONAL_ACTIONS, Compiler, Executable
from etlantic.backend.files import Files, Remote, Scan, Sink
from etlantic.backend.lowering import SHARED, Lowering, Op, Rewrite, shared
from etlantic.backend.program import Program, Table
from etlantic.backend.sql.expressions import STANDARD_LOGIC, SqlEmitter, checks, fill, parameter_value
from etlantic.backend.sql.queries import Query, QueryBuilder
from etlantic.backend.staging import Emitter
from etlantic.backend.support import support
from etlantic.ir.schema import Field, Schema

__all__ = [
    "INTERFACE_VERSION",
    "KERNEL_ACTIONS",
    "RELATIONAL_ACTIONS",
    "SHARED",
    "STANDARD_LOGIC",
    "Compiler",
    "Emitter",
    "Executable",
    "Field",
    "Files",
    "Lowering",
    "Op",
    "Program",
    "Query",
    "QueryBuilder",
    "Remote",
    "Rewrite",
    "Scan",
    "Schema",
    "Sink",
    "SqlEmitter",
    "Table",
    "checks",
    "fill",
    "parameter_value",
    "shared",
    "support",
]
