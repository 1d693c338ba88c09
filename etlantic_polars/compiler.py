"""The plugin class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import polars as pl

from etlantic.backend import (
    RELATIONAL_ACTIONS,
    Code,
    Compiler,
    EtlanticError,
    Executable,
    Field,
    Program,
    Schema,
    Table,
    column_name,
    conversions,
    inherited,
    ir,
    parent_threads,
    regex,
    tie_to_process,
)
from etlantic.types import stored_type, with_leaves
from etlantic_polars import types
from etlantic_polars.checks import HIDDEN_MARKERS
from etlantic_polars.expressions import PolarsEmitter
from etlantic_polars.files import PolarsFiles
from etlantic_polars.functions.editing import OPEN_DISTANCES
from etlantic_polars.functions.lambdas import GENERAL_FOLDS
from etlantic_polars.functions.row_hashes import HASHED_LISTS
from etlantic_polars.functions.table import LOWERINGS
from etlantic_polars.nested import renamed
from etlantic_polars.pipeline import Pipeline
from etlantic_polars.windows import rereads_frame

if TYPE_CHECKING:
    import pyarrow as pa

# Importing Polars starts none of these threads, so a forked child may be the first to run a query.
_WORKERS = ("async-executor", *(f"polars-{digit}" for digit in range(10)))


class PolarsExecutable(Executable[None]):
    def __init__(self, compiler: PolarsCompiler, program: Program) -> None:
        self._compiler, self._program = compiler, program
        emitter = PolarsEmitter(compiler, program, None)
        self._pipeline = Pipeline.of(emitter)
        self._uses_parameters = emitter.uses_parameters

    def explain(self) -> str:
        """Parameters show as null."""
        empty: dict[str, dict[str, pl.DataType]] = {}
        for step in self._pipeline.steps:
            if isinstance(step, ir.Source):
                empty.setdefault(step.port, {}).update({field.name: types.dtype(field.type) for field in step.schema})
        outputs = self._pipeline({port: pl.LazyFrame(schema=schema) for port, schema in empty.items()})
        return "\n\n".join(f"-- {name!r}\n{frame.explain(optimized=False)}" for name, frame in outputs.items())

    def build(self, inputs: Mapping[str, Any], values: Mapping[str, Any], connection: None) -> dict[str, Any]:
        # Polars has no placeholders, so a plan with parameters is lowered again with their values.
        if self._uses_parameters:
            return Pipeline.of(PolarsEmitter(self._compiler, self._program, values))(inputs)
        return self._pipeline(inputs)


class PolarsCompiler(Compiler[None]):
    """A handle is a LazyFrame."""

    name = "polars"
    interface = 1
    files = PolarsFiles()
    lowerings = LOWERINGS
    actions = RELATIONAL_ACTIONS | {"dtcs:explode", "dtcs:window"}
    failures = HIDDEN_MARKERS
    restrictions = MappingProxyType(
        {
            **regex.BACKTRACKING_RESTRICTIONS,
            "dtcs:reduce": GENERAL_FOLDS,
            "etlantic:levenshtein": OPEN_DISTANCES,
            "etlantic:hash": HASHED_LISTS,
            "etlantic:xxhash64": HASHED_LISTS,
        }
    )

    def rereads_frame(self, measure: ir.Call, spec: ir.WindowSpec) -> bool:
        return rereads_frame(measure, spec)

    def engine_version(self) -> str:
        return pl.__version__

    def translate(self, program: Program) -> PolarsExecutable:
        return PolarsExecutable(self, program)

    def owns(self, data: object) -> bool:
        return isinstance(data, pl.LazyFrame | pl.DataFrame)

    def connect(self, connection: Any, natives: Sequence[Any]) -> None:
        if connection is not None:
            raise EtlanticError(Code.BAD_ARGUMENT, "The polars engine takes no connection. Leave connection= out.")
        if any(name.startswith(_WORKERS) for name in parent_threads()):
            raise inherited("The polars engine", can_start_anew=False)
        tie_to_process(self.name)

    def from_arrow(self, data: pa.Table, schema: Schema, connection: None) -> pl.LazyFrame:
        # Polars rejects a zone that it does not know, such as +05:30.
        in_utc = {at: with_leaves(field.type, types.unlabelled) for at, field in enumerate(schema)}
        data = conversions.recast(data, {at: ours for at, ours in in_utc.items() if ours != schema[at].type})
        # As a stream of structs, the pieces are neither joined nor handed to other threads.
        frame = pl.Series(data).struct.unnest()
        pairs = enumerate(zip((types.dtype(field.type) for field in schema), frame.dtypes, strict=False))
        casts: dict[Any, pl.DataType] = {column_name(at): wanted for at, (wanted, found) in pairs if wanted != found}
        return frame.lazy().cast(casts) if casts else frame.lazy()

    def adopt(self, native: pl.LazyFrame | pl.DataFrame, connection: None) -> Table:
        frame = native.lazy()
        fields: list[Field] = []
        columns, unreadable = {}, {}
        theirs = frame.collect_schema()
        has_floats = any(dtype.is_float() for dtype in theirs.values())
        # Arrow would apply a filter by its own rules for NaN, and by statistics that leave NaN out.
        if has_floats and isinstance(native, pl.LazyFrame) and "PYTHON" in native.explain(optimized=False):
            frame = frame.with_columns(pl.col(pl.Float32, pl.Float64).fill_nan(float("nan")))
        if plain := types.plain_types(theirs.dtypes()):
            names = {name: column_name(position) for position, name in enumerate(theirs)}
            return Table(frame.rename(names), Schema(map(Field, theirs, plain)))
        # A name such as `*` or `^x$` would be read as a pattern.
        frame = frame.rename({name: f"u{position}" for position, name in enumerate(theirs)})
        for position, (name, dtype) in enumerate(theirs.items()):
            try:
                found, columns[column_name(len(fields))] = types.read_column(pl.col(f"u{position}"), dtype)
            except conversions.Misfit as misfit:
                unreadable[name] = str(misfit)
                continue
            fields.append(Field(name, found))
        return Table(frame.select(**columns), Schema(fields), unreadable)

    def to_arrow(self, table: Table, connection: None) -> pa.Table:
        return table.handle.collect().to_arrow()

    def export(self, table: Table, connection: None) -> pl.LazyFrame:
        names = table.schema.names
        if len(set(names)) < len(names):
            raise EtlanticError(
                Code.DUPLICATE_COLUMN, "A Polars frame cannot have two columns of one name. Rename one."
            )
        frame: pl.LazyFrame = table.handle
        labelled = {
            column_name(position): wanted
            for position, field in enumerate(table.schema)
            if (wanted := types.dtype(field.type, labelled=True)) != types.dtype(field.type)
        }
        respelled = (
            renamed(pl.col(column_name(position)), field.type, attrgetter("names"))
            for position, field in enumerate(table.schema)
            if stored_type(field.type) != field.type
        )
        frame = frame.cast(pl.Schema(labelled)).with_columns(respelled)
        return frame.rename({column_name(position): name for position, name in enumerate(names)})
