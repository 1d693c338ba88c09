"""The front door for plugins: the interface, and the toolkit's namespaces. `docs/write-a-backend.md` is its manual."""

from etlantic.backend.toolkit import (
    aggregates,
    conversions,
    formulas,
    hashing,
    ir,
    json_text,
    numbers,
    regex,
    sql,
    strings,
    tables,
    temporal,
    terms,
    text_tables,
)
from etlantic.backend.toolkit.sql.expressions import STANDARD_LOGIC, SqlEmitter, SqlOp, checks, fill, parameter_value
from etlantic.backend.toolkit.sql.queries import Query, QueryBuilder
from etlantic.compiler.support import support
from etlantic.errors import Code, EtlanticError
from etlantic.interface.compiler import (
    INTERFACE_VERSION,
    KERNEL_ACTIONS,
    RELATIONAL_ACTIONS,
    BatchFunction,
    Compiler,
    Executable,
)
from etlantic.interface.discovery import missing_engine
from etlantic.interface.emitter import Emitter
from etlantic.interface.files import COMMON_TRAITS, Abilities, Files, Scan
from etlantic.interface.forks import after_fork, inherited, parent_threads, tie_to_process
from etlantic.interface.lowering import SHARED, Closure, Lowering, Op, Rewrite, Staged, combined, refusal, shared
from etlantic.interface.program import EngineTable as Table
from etlantic.interface.program import Program, column_name
from etlantic.interface.sink import Sink
from etlantic.ir.schema import Field, Schema
from etlantic.scratch.paths import scratch_path

__all__ = [
    "COMMON_TRAITS",
    "INTERFACE_VERSION",
    "KERNEL_ACTIONS",
    "RELATIONAL_ACTIONS",
    "SHARED",
    "STANDARD_LOGIC",
    "Abilities",
    "BatchFunction",
    "Closure",
    "Code",
    "Compiler",
    "Emitter",
    "EtlanticError",
    "Executable",
    "Field",
    "Files",
    "Lowering",
    "Op",
    "Program",
    "Query",
    "QueryBuilder",
    "Rewrite",
    "Scan",
    "Schema",
    "Sink",
    "SqlEmitter",
    "SqlOp",
    "Staged",
    "Table",
    "after_fork",
    "aggregates",
    "checks",
    "column_name",
    "combined",
    "conversions",
    "fill",
    "formulas",
    "hashing",
    "inherited",
    "ir",
    "json_text",
    "missing_engine",
    "numbers",
    "parameter_value",
    "parent_threads",
    "refusal",
    "regex",
    "scratch_path",
    "shared",
    "sql",
    "strings",
    "support",
    "tables",
    "temporal",
    "terms",
    "text_tables",
    "tie_to_process",
]
