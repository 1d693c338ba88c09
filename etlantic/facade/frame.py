"""A table, as the steps that would make it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import cached_property, reduce
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NoReturn, Self, overload

from etlantic.analysis import relations, sampling
from etlantic.analysis import syntax as s
from etlantic.analysis.agreement import in_dialect
from etlantic.analysis.dialect import Dialect, combined
from etlantic.analysis.error_modes import routed_rows
from etlantic.analysis.grouping_sets import GroupingSets, Sets, cube_of, rollup_of
from etlantic.analysis.provenance import port_read
from etlantic.analysis.scope import Scope
from etlantic.builders.calls import as_column, flattened
from etlantic.builders.time_windows import with_sessions_merged
from etlantic.builders.ways_round import WAYS_ROUND, lacking
from etlantic.catalog.registry import call
from etlantic.clock import zone_info
from etlantic.errors import Code, EtlanticAttributeError, EtlanticError, EtlanticTypeError, current_origin, suggest
from etlantic.facade import combining, gaps, projecting, selecting, storage
from etlantic.facade.column import Column, ColumnOrName, as_columns, unwrapped
from etlantic.facade.correlated import CorrelatedFrame
from etlantic.facade.grouped import GroupedData
from etlantic.facade.handles import HandleOfFrame, JavaDataset
from etlantic.facade.origins import checked, step
from etlantic.facade.queries import Query
from etlantic.facade.rows import Row, require_python_values, rows_of
from etlantic.facade.sql_text import sql_column
from etlantic.facade.storage import StorageLevel
from etlantic.facade.variant_values import with_variant_values
from etlantic.io.session import Dataset
from etlantic.ir.relations import Assignment, Relation, Source, steps
from etlantic.ir.walk import post_order
from etlantic.runtime.frames import Datasets, merge, require_data, source_of
from etlantic.types import model as t

if TYPE_CHECKING:
    import pyarrow as pa

    from etlantic.facade import summaries
    from etlantic.facade.checking import Check
    from etlantic.facade.observing import Observation
    from etlantic.facade.plotting import PlotAccessor
    from etlantic.facade.writer import DataFrameWriter
    from etlantic.facade.writer_v2 import DataFrameWriterV2
    from etlantic.types.spark import StructType

Columns = Column | str | int | Sequence[Column | str | int]
Names = ColumnOrName | Sequence[ColumnOrName]
Subset = str | Sequence[str] | None
_ROWS_AT_A_TIME = 10_000
_NO_VALUE: Any = object()
_EXPLAIN_MODES = ("simple", "extended", "codegen", "cost", "formatted")


class Frame(Query):
    """An immutable table. Each method checks names and types at once, and returns a new frame."""

    _shown_schema: tuple[Relation, StructType] | None = None

    def __init__(
        self,
        relation: Any = None,
        dialect: Any = None,
        datasets: Datasets | None = None,
        *,
        jdf: JavaDataset | None = None,
        sql_ctx: object = None,
    ) -> None:
        """A subclass starts as a copy of a frame, as in PySpark: `super().__init__(frame._jdf, frame.sparkSession)`."""
        if isinstance(handle := jdf or relation, JavaDataset):
            relation, dialect, datasets = handle.frame._relation, handle.frame._dialect, handle.frame._datasets
        self._relation: Relation
        self._dialect: Dialect
        self._relation, self._dialect, self._datasets = relation, dialect, datasets
        # The line that made this frame, to blame if it breaks an output's contract.
        self._origin = current_origin()

    @classmethod
    def _plain(cls, relation: Relation, dialect: Dialect, datasets: Datasets | None) -> Self:
        """As in PySpark, the result of a step is never of a subclass, whose constructor may take anything."""
        return Frame(relation, dialect, datasets)  # type: ignore[return-value]

    @classmethod
    def _of(cls, dataset: Dataset, dialect: Dialect) -> Self:
        return cls._plain(source_of(dataset), dialect, Datasets(dataset))

    def _in(self, dialect: Dialect) -> Self:
        return self._plain(self._relation, dialect, self._datasets)

    def _with(self, relation: Relation) -> Self:
        if self._dialect.guards:
            self._dialect.check("query", lambda: _steps_above(relation, self._relation))
        return self._plain(relation, self._dialect, self._datasets)

    def _then(self, build: Callable[..., Relation], *args: object) -> Self:
        if not self._dialect.readings:
            return self._with(build(self._relation, self._dialect, *args))
        return self._with(in_dialect(self._dialect, lambda dialect: build(self._relation, dialect, *args)))

    def _together(self, other: Frame, build: Callable[..., Relation], *args: object) -> Self:
        other = _require_frame(other)
        left, right = self._relation, other._relation
        shared = combined(self._dialect, other._dialect)
        relation = in_dialect(shared, lambda dialect: build(left, right, dialect, *args))
        shared.check("query", lambda: _steps_above(relation, left, right))
        return self._plain(relation, shared, merge(self._datasets, other._datasets))

    def _reading(self, subqueries: Iterable[Frame]) -> Self:
        dialect, datasets = self._dialect, self._datasets
        for frame in subqueries:
            dialect, datasets = combined(dialect, frame._dialect), merge(datasets, frame._datasets)
        return self._plain(self._relation, dialect, datasets)

    _waiting = CorrelatedFrame.of

    def _is_symbolic(self) -> bool:
        return self._datasets is None

    # Describing

    @property
    def columns(self) -> list[str]:
        """The names of the columns, in order."""
        # A name from a file may be of a class that marks it for messages, which YAML and the like would refuse.
        return list(map(str, self._relation.schema.names))

    @property
    def schema(self) -> Any:
        """The name, type and nullability of each column: a `StructType` in the `pyspark` dialect."""
        if not self._dialect.is_spark:
            return self._relation.schema
        # As in PySpark it is one object, which code edits and then passes to `createDataFrame`.
        if self._shown_schema is None or self._shown_schema[0] is not self._relation:
            self._shown_schema = self._relation, self._struct_type()
        return self._shown_schema[1]

    def _reporting(self, *, first: bool, rest: bool) -> Self:
        """This new frame, for which Spark says outright whether its first column and the others may be null."""
        from etlantic.analysis.shapes.model import Shape
        from etlantic.analysis.shapes.steps import declare

        declare(self._relation, [Shape(first), *[Shape(rest)] * (len(self._relation.schema) - 1)])
        return self

    def _struct_type(self) -> StructType:
        from etlantic.analysis.shapes.steps import struct_type_of
        from etlantic.types.spark import spark_schema

        if self._dialect.session is not None:
            return struct_type_of(self._relation)
        return spark_schema((str(field.name), field.type, field.nullable) for field in self._relation.schema)

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        """Each column's name, and its type as text."""
        from etlantic.types.spark import to_spark_type

        if self._dialect.is_spark:
            return [(str(field.name), to_spark_type(field.type).simpleString()) for field in self._relation.schema]
        return [(str(field.name), str(field.type)) for field in self._relation.schema]

    @property
    def isStreaming(self) -> bool:
        """False: ETLantic runs batches."""
        return False

    @checked
    def isLocal(self) -> bool:
        """Whether the frame is the answer to a statement such as SHOW TABLES, which needs no engine."""
        return isinstance(self._relation, Source) and any(dataset.is_answer for dataset in self._datasets_read())

    @checked
    def inputFiles(self) -> list[str]:
        """The URIs of the files that `spark.read` found for this frame."""
        if self._dialect.session is None:
            raise EtlanticError(Code.UNSUPPORTED_NAME, "Only a SparkSession's frames list their files. Use spark.read.")
        return sorted({uri for dataset in self._datasets_read() for uri in dataset.current().files})

    def _datasets_read(self) -> list[Dataset]:
        by_port = require_data(self._datasets).by_port()
        return [by_port[port_read(source)] for source in steps([self._relation]) if isinstance(source, Source)]

    @checked
    def sameSemantics(self, other: Frame) -> bool:
        """Whether both frames take the same steps from the same data, whatever they call their columns."""
        return self._digest() == _require_frame(other)._digest()

    @checked
    def semanticHash(self) -> int:
        """A 32-bit number that is equal for frames with the same semantics, within one process."""
        return int.from_bytes(self._digest()[:4], signed=True)

    def _digest(self) -> bytes:
        from etlantic.facade.semantics import digest_of

        return digest_of(self._relation, self._datasets.by_port() if self._datasets else {})

    @checked
    def printSchema(self, level: int | None = None) -> None:
        """Prints the columns as a tree, down to `level`."""
        print(self._struct_type().treeString(level))

    @overload
    def __getitem__(self, item: str | int) -> Column: ...
    @overload
    def __getitem__(self, item: Column | list[Any] | tuple[Any, ...]) -> Self: ...
    @step
    def __getitem__(self, item: Any) -> Column | Self:
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, list | tuple):
            return self.select(*item)
        if isinstance(item, int):
            return Column(projecting.column_at(self._relation, item))
        if self._dialect.readings:
            # Raises if the dialects read the name differently.
            self.select(item)
        return Column(projecting.column_named(self._relation, self._dialect, item))

    @checked
    def __getattr__(self, name: str) -> Column:
        if name.startswith("__") or "_relation" not in vars(self):
            raise AttributeError(name)
        for position in self._relation.schema.positions(name):
            if self._dialect.readings or self._dialect.same_name(name, self._relation.schema[position].name):
                return self[name]
        if name in WAYS_ROUND:
            raise lacking("DataFrame.", name)
        columns = self._relation.schema.names
        advice = suggest(name, [*columns, *(known for known in dir(Frame) if not known.startswith("_"))])
        advice = advice if advice.startswith("Did") else suggest(name, columns)
        raise EtlanticAttributeError(Code.UNKNOWN_COLUMN, f"The frame has no column or method {name!r}. {advice}")

    def __repr__(self) -> str:
        title = "DataFrame" if self._dialect.is_spark else "Frame"
        return f"{title}[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})

    def _ipython_key_completions_(self) -> list[str]:
        return self.columns

    def __len__(self) -> NoReturn:
        raise EtlanticTypeError(Code.UNSUPPORTED_NAME, "A frame has no `len`. Use frame.count() or len(frame.columns).")

    def __bool__(self) -> bool:
        return True

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise EtlanticTypeError(
            Code.UNSUPPORTED_NAME,
            "A frame cannot be pickled. Pass its rows with `toArrow()`, or its steps as a transformation's plan.",
        )

    # Columns

    @step
    def select(self, *cols: Columns) -> Self:
        """Exactly these columns. `"*"` stands for all of them."""
        return self._then(projecting.select, as_columns(cols))

    @step
    def selectExpr(self, *expr: str | Sequence[str]) -> Self:
        """Exactly these columns, each written as a SQL expression."""
        return self.select(*map(sql_column, flattened(expr)))

    @step
    def withColumn(self, colName: str, col: Column) -> Self:
        """Adds a column, or replaces the one of that name in its place."""
        return self._then(projecting.assign, {colName: unwrapped(col)})

    @step
    def withColumns(self, *colsMap: Mapping[str, Column]) -> Self:
        """Adds or replaces several columns, all computed from the row as it was."""
        if len(colsMap) != 1 or not isinstance(colsMap[0], Mapping):
            raise EtlanticError(Code.BAD_ARGUMENT, "`withColumns` takes one dict from names to columns.")
        return self._then(projecting.assign, {name: unwrapped(column) for name, column in colsMap[0].items()})

    @step
    def withColumnRenamed(self, existing: str, new: str) -> Self:
        """Renames a column."""
        return self.withColumnsRenamed({existing: new})

    @step
    def withColumnsRenamed(self, colsMap: Mapping[str, str]) -> Self:
        """Renames columns one after another, in the dict's order."""
        return self._then(projecting.rename, colsMap)

    @step
    def withMetadata(self, columnName: str, metadata: dict[str, Any]) -> Self:
        """Replaces a column's metadata, which only a SparkSession's frames report."""
        if not isinstance(metadata, dict):
            raise EtlanticError(Code.BAD_ARGUMENT, f"Metadata is a dict, not a {type(metadata).__name__}.")
        return self.withColumn(columnName, self[columnName].alias(columnName, metadata=metadata))

    @step
    def toDF(self, *cols: str) -> Self:
        """Renames every column, by position."""
        if len(cols) != len(self.columns) or not all(isinstance(name, str) for name in cols):
            raise EtlanticError(Code.BAD_ARGUMENT, f"`toDF` needs {len(self.columns)} names, one for each column.")
        return self._with(relations.rename(self._relation, cols))

    @step
    def drop(self, *cols: ColumnOrName) -> Self:
        """Removes columns. A name removes every column that has it; `other["k"]` removes that one."""
        return self._then(projecting.drop, unwrapped(cols))

    @step
    def alias(self, alias: str) -> Self:
        """Names the frame, so that `F.col("alias.column")` picks its column after a join."""
        if not isinstance(alias, str):
            raise EtlanticError(Code.BAD_ARGUMENT, "A frame's alias is a string.")
        return self._with(relations.alias(self._relation, alias))

    @step
    def unpivot(self, ids: Names, values: Names | None, variableColumnName: str, valueColumnName: str) -> Self:
        """One row per row and value column, holding `ids`, that column's name and its value. None is all the rest."""
        melted = None if values is None else as_columns([values])
        return self._then(projecting.unpivot, as_columns([ids]), melted, variableColumnName, valueColumnName)

    melt = unpivot

    @step
    def colRegex(self, colName: str) -> Column:
        """The columns whose whole names fit the regular expression that stands in backticks."""
        return Column(projecting.columns_matching(self._relation, self._dialect, colName))

    @step
    def to(self, schema: StructType) -> Self:
        """The columns and struct fields of `schema`, found by name and converted as an INSERT would."""
        from etlantic.analysis.assignment import reconciled

        return self._then(reconciled, schema)

    @step
    def transpose(self, indexColumn: ColumnOrName | None = None) -> Self:
        """Runs the frame, and gives a row for each column but the index, and a column for each value of the index."""
        from etlantic.facade import transposing

        index = self[0] if indexColumn is None else indexColumn
        dataset = self._then(transposing.indexed, as_column(unwrapped(index)))._dataset()
        return self._of(transposing.transposed(dataset), self._dialect)._reporting(first=False, rest=True)

    @checked
    def transform(self, func: Callable[..., Frame], *args: Any, **kwargs: Any) -> Frame:
        """`func(self, ...)`, for chaining."""
        result = func(self, *args, **kwargs)
        return result if isinstance(result, Query) else _require_frame(result)

    # Rows

    @step
    def filter(self, condition: Column | str) -> Self:
        """The rows where `condition`, a column or SQL text, is true."""
        condition = sql_column(condition) if isinstance(condition, str) else condition
        return self._then(selecting.filter_rows, as_column(unwrapped(condition)))

    where = filter

    @step
    def check(self, *checks: Check | Sequence[Check], on_failure: str = "fail") -> Self:
        """Records checks from `etlantic.checks`. Offending rows "fail" the run, "warn", or "route" to `routed()`."""
        from etlantic.facade.checking import with_checks

        return self._reading([found := with_checks(self, checks, on_failure)])._with(found._relation)

    @step
    def routed(self, *cols: str, reason: str = "reason") -> Self:
        """The rows that a check or `F.on_error(..., "route")` took out on the way to this frame.

        Each has `cols`, as they stood before the step that it failed, and then a column with the reason.
        """
        if not all(isinstance(name, str) for name in (*cols, reason)):
            raise EtlanticError(Code.BAD_ARGUMENT, "`routed` takes the names of columns.")
        return self._with(routed_rows(self._relation, cols, reason))

    @step
    def distinct(self) -> Self:
        """Each different row once."""
        return self._with(relations.distinct(self._relation))

    @step
    def dropDuplicates(self, subset: Iterable[str] | None = None, *more: str) -> Self:
        """One row for each value of `subset`: the first, if the frame is sorted, and otherwise any."""
        return self.distinct() if subset is None else self._then(selecting.deduplicate, _terms([subset, *more]))

    drop_duplicates = dropDuplicates

    @step
    def orderBy(self, *cols: Columns, ascending: bool | int | Sequence[bool | int] = True) -> Self:
        """Sorts. Nulls come first when ascending and last when descending, unless a key says otherwise."""
        terms = _terms(cols)
        if not isinstance(ascending, int | Iterable):
            raise EtlanticError(Code.BAD_ARGUMENT, "`ascending` is a bool, or a list with one for each column.")
        directions = [ascending] * len(terms) if isinstance(ascending, int) else list(ascending)
        return self._then(selecting.sort, terms, directions)

    sort = orderBy
    # There is one partition.
    sortWithinPartitions = orderBy

    @step
    def limit(self, num: int) -> Self:
        """The first `num` rows of a sorted frame, or any `num` rows of an unsorted one."""
        return self._with(relations.limit(self._relation, -1 if num is None else num))

    @step
    def offset(self, num: int) -> Self:
        """All but the first `num` rows."""
        return self._with(relations.limit(self._relation, None, num))

    @step
    def sample(self, withReplacement: Any = None, fraction: Any = None, seed: int | None = None) -> Self:
        """Keeps each row with probability `fraction`, or with replacement that many times on average.

        As in PySpark, `withReplacement` may be left out: `sample(0.1)`, `sample(0.1, 42)`.
        """
        if isinstance(withReplacement, float):
            withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else fraction
        if fraction is None:
            raise EtlanticError(Code.BAD_ARGUMENT, "Give `sample` a fraction, such as 0.1.")
        if not isinstance(withReplacement, bool | None):
            raise EtlanticError(Code.BAD_ARGUMENT, "Write sample(fraction, seed) or sample(True, fraction, seed).")
        seed = sampling.fresh_seed() if seed is None and self._dialect.fixes_seeds else seed
        return self._with(sampling.sample_each(self._relation, fraction, seed, replacement=bool(withReplacement)))

    @step
    def sampleBy(self, col: ColumnOrName, fractions: Mapping[Any, float], seed: int | None = None) -> Self:
        """Keeps each row with the probability that `fractions` gives its value of `col`, or else leaves it out."""
        seed = sampling.fresh_seed() if seed is None and self._dialect.fixes_seeds else seed
        return self._then(selecting.sample_by, as_column(unwrapped(col)), fractions, seed)

    @step
    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[Self]:
        """One frame per weight. Every row is in exactly one."""
        if seed is None and not self._is_symbolic():
            # Each part of a frame that has data is a run of its own, so the run's seed would differ between them.
            seed = sampling.fresh_seed()
        return [self._with(part) for part in sampling.random_split(self._relation, list(weights), seed)]

    # Gaps

    @step
    def fillna(self, value: Any, subset: Subset = None) -> Self:
        """Fills nulls and NaN in the columns of the value's kind: number, string or boolean. A dict fills by name."""
        return self._then(gaps.fill, value, _subset(subset))

    @step
    def dropna(self, how: str = "any", thresh: int | None = None, subset: Subset = None) -> Self:
        """Drops the rows in which any or all of `subset` are null or NaN, or fewer than `thresh` are not."""
        return self._then(gaps.drop, how, thresh, _subset(subset))

    @step
    def replace(self, to_replace: Any, value: Any = _NO_VALUE, subset: Subset = None) -> Self:
        """Replaces values in the columns of their kind: one, several in a list, or a dict from old to new."""
        return self._then(gaps.replace, to_replace, value, _subset(subset))

    @property
    def na(self) -> gaps.DataFrameNaFunctions[Self]:
        """`fillna`, `dropna` and `replace`, as `na.fill`, `na.drop` and `na.replace`."""
        return gaps.DataFrameNaFunctions(self.fillna, self.dropna, self.replace)

    # Two frames

    @step
    def join(self, other: Frame, on: Columns | None = None, how: str | None = None) -> Self:
        """Joins on column names or on a condition. `how` is inner, left, right, full, semi, anti or cross."""
        return self._together(other, combining.join, _terms([] if on is None else [on]), how or "inner")

    @step
    def crossJoin(self, other: Frame) -> Self:
        """Pairs every row with every row of `other`."""
        return self.join(other, how="cross")

    @step
    def lateralJoin(self, other: Frame, on: Column | None = None, how: str | None = None) -> Self:
        """Joins each row with the rows that `other` has for it. `how` is inner, left or cross.

        `other` names this frame's columns with `Column.outer`.
        """
        query = other if isinstance(other, Query) else _require_frame(other)
        condition = None if on is None else as_column(unwrapped(on))
        return self._then(combining.lateral, query._as_subquery, condition, how or "inner")

    @step
    def nearestByJoin(
        self,
        other: Frame,
        rankingExpression: Column,
        numResults: int,
        mode: str,
        direction: str,
        *,
        joinType: str = "inner",
    ) -> Self:
        """Joins each row with the rows of `other` that have the least `distance` or the greatest `similarity`."""
        ranking = as_column(unwrapped(rankingExpression))
        return self._together(other, combining.nearest, ranking, numResults, mode, direction, joinType)

    @step
    def zip(self, other: Frame) -> Self:
        """The columns of both frames, which must be selected from the same rows."""
        return self._together(other, combining.zipped)

    @step
    def zipWithIndex(self, indexColName: str = "index") -> Self:
        """Adds a column that numbers the rows from 0, as `F.monotonically_increasing_id` does."""
        from etlantic.builders.table import BUILDERS

        return self.select("*", Column(BUILDERS["monotonically_increasing_id"]()).alias(indexColName))

    @step
    def union(self, other: Frame) -> Self:
        """The rows of both frames, duplicates kept, with columns matched by position."""
        return self._together(other, combining.union)

    unionAll = union

    @step
    def unionByName(self, other: Frame, allowMissingColumns: bool = False) -> Self:
        """The rows of both frames, with columns matched by name. A column that one lacks may be filled with nulls."""
        return self._together(other, combining.union_by_name, allowMissingColumns)

    @step
    def intersect(self, other: Frame) -> Self:
        """The distinct rows that both frames have. Nulls match."""
        return self._together(other, combining.compare, "dtcs:intersect", False)

    @step
    def intersectAll(self, other: Frame) -> Self:
        """Each row as often as both frames have it."""
        return self._together(other, combining.compare, "dtcs:intersect", True)

    @step
    def subtract(self, other: Frame) -> Self:
        """The distinct rows that `other` does not have. Nulls match."""
        return self._together(other, combining.compare, "dtcs:except", False)

    @step
    def exceptAll(self, other: Frame) -> Self:
        """Each row as many more times as this frame has it than `other`."""
        return self._together(other, combining.compare, "dtcs:except", True)

    # Subqueries

    @checked
    def scalar(self) -> Column:
        """The frame's one value, as a column of another frame. It is null without a row, and a second row fails."""
        return Column(s.Subquery("scalar", self._as_subquery))

    @checked
    def exists(self) -> Column:
        """Whether the frame has a row, as a column of another frame."""
        return Column(s.Subquery("exists", self._as_subquery))

    # Groups

    @step
    def groupBy(self, *cols: Columns) -> GroupedData[Frame]:
        """Groups the rows by these keys, for `agg` and its relatives."""
        return self._grouped(cols)

    groupby = groupBy

    @step
    def rollup(self, *cols: Columns) -> GroupedData[Frame]:
        """Groups by all the keys, then by all but the last, and so on up to the grand total."""
        return self._grouped(cols, rollup_of, "RollUp")

    @step
    def cube(self, *cols: Columns) -> GroupedData[Frame]:
        """Groups by every subset of the keys."""
        return self._grouped(cols, cube_of, "Cube")

    @step
    def groupingSets(self, groupingSets: Sequence[Sequence[Columns]], *cols: Columns) -> GroupedData[Frame]:
        """Groups by each of the sets, all of whose keys are among `cols`."""
        if not (isinstance(groupingSets, list | tuple) and groupingSets):
            raise EtlanticError(Code.BAD_ARGUMENT, "`groupingSets` takes a list of lists of keys, and then the keys.")
        keys = [value for _, value in self._grouped(cols)._keys]
        sets = [[value for _, value in self._grouped([listed])._keys] for listed in groupingSets]
        if not all(key in keys for listed in sets for key in listed):
            raise EtlanticError(Code.BAD_ARGUMENT, "List every key of the grouping sets after them, too.")
        positions = [[at for at, key in enumerate(keys) if key in own] for own in sets]
        return self._grouped(cols, lambda _: positions, "GroupingSets")

    @step
    def agg(self, *exprs: Column | dict[str, str]) -> Frame:
        """Aggregates the whole frame into one row."""
        return self.groupBy().agg(*exprs)

    def _grouped(
        self, cols: Iterable[Columns], sets_of: Callable[[Sets], Sets] | None = None, kind: str = "GroupBy"
    ) -> GroupedData[Frame]:
        nodes = with_sessions_merged([selecting.by_position(self._relation, term) for term in _terms(cols)])

        def bound(dialect: Dialect) -> tuple[list[Assignment], Relation]:
            scope = Scope(self._relation, dialect)
            return scope.bind_columns(nodes), scope.relation

        keys, relation = in_dialect(self._dialect, bound)
        sets = GroupingSets.of(relation, keys, sets_of([[at] for at in range(len(keys))])) if sets_of else None
        return GroupedData(relation, self._dialect, self._datasets, keys, self._with, sets, kind)

    # A user's own Python

    @step
    def mapInPandas(
        self, func: Callable[..., Any], schema: object, barrier: bool = False, profile: object = None
    ) -> Self:
        """The rows that `func` makes of the frame's. It takes an iterator of pandas frames, and gives another."""
        from etlantic.facade.python import steps as python

        return self._with(python.map_batches(self._relation, func, schema, "pandas"))

    @step
    def mapInArrow(
        self, func: Callable[..., Any], schema: object, barrier: bool = False, profile: object = None
    ) -> Self:
        """As `mapInPandas`, with Arrow's record batches."""
        from etlantic.facade.python import steps as python

        return self._with(python.map_batches(self._relation, func, schema, "arrow"))

    @step
    def foreach(self, f: Callable[[Row], object]) -> None:
        """Runs the frame, and calls `f` on each row."""
        from etlantic.facade.python import steps as python

        self._dataset(python.visit_partitions(self._relation, lambda rows: (f(row) for row in rows), f)).to_arrow()

    @step
    def foreachPartition(self, f: Callable[[Iterator[Row]], object]) -> None:
        """Runs the frame, and calls `f` on an iterator of each partition's rows."""
        from etlantic.facade.python import steps as python

        self._dataset(python.visit_partitions(self._relation, f, f)).to_arrow()

    @property
    def rdd(self) -> Any:
        """The frame's rows as an RDD, whose functions run in this process."""
        return self.sparkSession.sparkContext._rows_of(self)

    @step
    def toJSON(self, use_unicode: bool = True) -> Any:
        """An RDD with each row as JSON text."""
        return self.selectExpr("to_json(struct(*))").rdd.map(lambda row: row[0] if use_unicode else row[0].encode())

    def _rows_in(self, pieces: Iterable[pa.Table]) -> Iterator[Row]:
        schema, local = self._relation.schema, self._gives_naive_instants(self._relation)
        require_python_values(schema)
        small = (piece[at : at + _ROWS_AT_A_TIME] for piece in pieces for at in range(0, len(piece), _ROWS_AT_A_TIME))
        return (row for piece in small for row in rows_of(piece, schema, local_times=local))

    # Statistics

    @step
    def summary(self, *statistics: str | Sequence[str]) -> Self:
        """A row of text for each statistic of the numeric and string columns, such as `count`, `mean` and `25%`."""
        from etlantic.facade import summaries

        return self._then(summaries.summary, flattened(statistics) or summaries.USUAL)

    @step
    def describe(self, *cols: str | Sequence[str]) -> Self:
        """The count, mean, standard deviation, minimum and maximum of these columns, or of all."""
        return self.select(flattened(cols) or "*").summary("count", "mean", "stddev", "min", "max")

    @step
    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """Runs the frame, and gives Pearson's correlation of two columns. As in PySpark, a null counts as 0."""
        from etlantic.facade import summaries

        if method not in (None, "pearson"):
            raise EtlanticError(Code.BAD_ARGUMENT, "The only method of `corr` is 'pearson'.")
        return float(self._then(summaries.of_pair, "corr", col1, col2, float("nan")).collect()[0][0])

    @step
    def cov(self, col1: str, col2: str) -> float:
        """Runs the frame, and gives the sample covariance of two columns. As in PySpark, a null counts as 0."""
        from etlantic.facade import summaries

        return float(self._then(summaries.of_pair, "covar_samp", col1, col2, 0.0).collect()[0][0])

    @step
    def approxQuantile(self, col: str | Sequence[str], probabilities: Sequence[float], relativeError: float) -> Any:
        """Runs the frame, and gives the exact quantiles of a column, or of each of several, without nulls and NaN."""
        from etlantic.facade import summaries

        (row,) = self._then(summaries.quantiles, flattened([col]), probabilities, relativeError).collect()
        return (row[0] or []) if isinstance(col, str) else [found or [] for found in row]

    @step
    def crosstab(self, col1: str, col2: str) -> Frame:
        """The number of rows for each pair of values: a row for each of `col1`, and a column for each of `col2`."""
        from etlantic.facade import summaries

        labels = self._then(summaries.labels, col1, col2)
        counts = labels.groupBy("row").pivot("column").count().fillna(0)
        first = self.select(col1)._struct_type()[0].nullable
        return counts.toDF(f"{col1}_{col2}", *counts.columns[1:])._reporting(first=first, rest=False)

    @step
    def freqItems(self, cols: Sequence[str], support: float | None = None) -> Frame:
        """One row, with a sorted list for each column: the values that at least `support` of the rows have (1%)."""
        from etlantic.facade import summaries

        support = 0.01 if support is None else support
        if not (isinstance(cols, list | tuple) and cols and all(isinstance(name, str) for name in cols)):
            raise EtlanticError(Code.BAD_ARGUMENT, "`freqItems` takes a list of the names of one or more columns.")
        if not (isinstance(support, int | float) and 1e-4 <= support <= 1):
            raise EtlanticError(Code.BAD_ARGUMENT, "The support of `freqItems` is a number from 0.0001 to 1.")
        return reduce(Frame.crossJoin, (self._then(summaries.frequent_items, name, float(support)) for name in cols))

    @property
    def stat(self) -> summaries.DataFrameStatFunctions:
        """`approxQuantile`, `corr`, `cov`, `crosstab`, `freqItems` and `sampleBy`."""
        from etlantic.facade import summaries

        return summaries.DataFrameStatFunctions(
            self.approxQuantile, self.corr, self.cov, self.crosstab, self.freqItems, self.sampleBy
        )

    @property
    def plot(self) -> PlotAccessor:
        """Plotly figures of the rows, as in `plot.line(x, y)` or `plot.hist()`."""
        from etlantic.facade.plotting import PlotAccessor

        return PlotAccessor(self)

    @step
    def withWatermark(self, eventTime: str, delayThreshold: str) -> Self:
        """The same rows: in a batch, none is late."""
        self.select(eventTime)
        return self._with(self._relation)

    # PySpark's tuning methods never change a frame's rows or their order, and no transformation records them.

    def _in_partitions(self, count: int) -> Self:
        if self._dialect.session is None or self._is_symbolic():
            return self._in(self._dialect)
        relation = storage.another(self._relation)
        self._dialect.session.partitions[relation] = count
        return self._with(relation)

    def _partition_count(self) -> int:
        from etlantic.analysis.partitions import partition_count

        return partition_count(self._relation, self._dialect.session) if self._dialect.session else 1

    @step
    def repartition(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> Self:
        """The same rows, once the arguments are checked."""
        if not isinstance(numPartitions, int):
            # Where it may choose, Spark makes one partition of a small frame.
            return self.repartition(1, numPartitions, *cols)
        self._grouped(map(Column, as_columns(cols)))
        return self._in_partitions(_require_partitions(numPartitions))

    @step
    def repartitionByRange(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> Self:
        """The same rows, once the arguments are checked."""
        self.orderBy(*([] if isinstance(numPartitions, int) else [numPartitions]), *cols)
        return self.repartition(numPartitions if isinstance(numPartitions, int) else 1)

    @step
    def repartitionById(self, numPartitions: int, partitionIdCol: ColumnOrName) -> Self:
        """The same rows, once the arguments are checked."""
        return self.repartition(_require_partitions(numPartitions), partitionIdCol)

    @step
    def coalesce(self, numPartitions: int) -> Self:
        """The same rows."""
        return self._in_partitions(min(_require_partitions(numPartitions), self._partition_count()))

    @step
    def hint(self, name: str, *parameters: object) -> Self:
        """The same rows. On a SparkSession's frame, a join's hint gives the joined rows the order that Spark would."""
        if not isinstance(name, str):
            raise EtlanticError(Code.BAD_ARGUMENT, "A hint's name is a string, such as 'broadcast'.")
        if self._datasets is None or self._dialect.session is None:
            return self._in(self._dialect)
        return self._plain(self._relation, self._dialect, Datasets(merged=(self._datasets,), join_hint=name.lower()))

    @checked
    def cache(self) -> Self:
        """Keeps the rows from the first action on, for this frame and all that are made from it."""
        return self.persist()

    @checked
    def persist(self, storageLevel: object = None) -> Self:
        """The same as `cache`. The first level that is asked for becomes the frame's `storageLevel`."""
        storage.cache(self._relation, self._datasets, StorageLevel.of(storageLevel))
        return self

    @checked
    def unpersist(self, blocking: bool = False) -> Self:
        """Gives up the rows that `cache` or `persist` kept."""
        storage.uncache(self._relation, self._datasets)
        return self

    @property
    def storageLevel(self) -> StorageLevel:
        """What `cache` or `persist` asked for. Inside a transformation nothing is kept."""
        return storage.level_of(self._relation, self._datasets)

    @property
    def is_cached(self) -> bool:
        """Whether `cache` or `persist` was called, and `unpersist` not since."""
        return self.storageLevel != StorageLevel.NONE

    @step
    def localCheckpoint(self, eager: bool = True, storageLevel: object = None) -> Self:
        """A frame that reads these rows as they are now or, if not `eager`, at its first action."""
        if self._is_symbolic():
            return self._in(self._dialect)
        if eager:
            relation, datasets = storage.checkpoint(self._relation, self._dataset, StorageLevel.of(storageLevel))
            return self._plain(relation, self._dialect, datasets)._in_partitions(self._partition_count())
        relation = storage.another(self._relation)
        storage.cache(relation, self._datasets, None)
        return self._with(storage.another(relation))

    @step
    def checkpoint(self, eager: bool = True) -> Self:
        """The same as `localCheckpoint`."""
        return self.localCheckpoint(eager)

    @step
    def observe(self, observation: Observation | str, *exprs: Column) -> Self:
        """The same rows. Their first action also computes these aggregates, for `observation.get`."""
        from etlantic.facade.observing import Observation
        from etlantic.runtime.caching import sessions_of

        if not (isinstance(observation, Observation | str) and exprs and all(isinstance(e, Column) for e in exprs)):
            raise EtlanticError(Code.BAD_ARGUMENT, "`observe` takes an Observation or a name, and then aggregates.")
        metrics, session = self.agg(*exprs)._relation, sessions_of(require_data(self._datasets))[0]
        observed = storage.another(self._relation)
        # Only a listener could read the metrics of a name.
        if isinstance(observation, Observation):
            observation._watch(observed, metrics, session)
        return self._with(storage.another(observed))

    # Actions

    def _dataset(self, relation: Relation | None = None) -> Dataset:
        """The lazy result of this frame, or of a `relation` that is built on it."""
        from etlantic.runtime.python.entrance import result_of

        relation = relation or self._relation
        self._dialect.check("query", lambda: steps([relation]))
        return result_of(relation, self._datasets)

    def _rows(self, relation: Relation) -> list[Row]:
        require_python_values(relation.schema)
        local = self._gives_naive_instants(relation)
        return rows_of(self._dataset(relation).to_arrow(), relation.schema, local_times=local)

    def _gives_naive_instants(self, relation: Relation) -> bool:
        """PySpark hands an instant to Python without its zone."""
        parts = (part for field in relation.schema for part in field.type.parts())
        has_instants = any(isinstance(part, t.Datetime) and part.zone for part in parts)
        return has_instants and in_dialect(self._dialect, lambda dialect: dialect.meaning.naive_datetimes_are_zoned)

    @step
    def toArrow(self) -> pa.Table:
        """Runs the frame. The table's types are the same on every engine."""
        from etlantic.analysis.shapes.steps import shapes_of
        from etlantic.facade.arrow_shapes import with_shapes

        table = self._dataset().to_arrow()
        return table if self._dialect.session is None else with_shapes(table, shapes_of(self._relation))

    @step
    def toPandas(self) -> Any:
        """Runs the frame. In the `pyspark` dialect, instants become naive times in the session's zone."""
        dataset = self._dataset()
        if find_spec("pandas") is None:
            raise EtlanticError(Code.ENGINE_UNAVAILABLE, "`toPandas` needs pandas. Run: pip install pandas")
        from etlantic.io.pandas import to_pandas

        table = to_pandas(dataset, as_pyspark=self._gives_naive_instants(self._relation))
        return with_variant_values(table, self._relation.schema)

    @step
    def to_native(self) -> Any:
        """The engine's own lazy frame. Collect it inside `et.coded_errors()` to get coded errors."""
        return self._dataset().to_native()

    @step
    def collect(self) -> list[Row]:
        """Runs the frame, and gives all its rows."""
        return self._rows(self._relation)

    @step
    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        """Runs the frame, and gives its rows one by one. A large result waits on disk meanwhile."""
        from etlantic.runtime.spool import spooled

        return self._rows_in(spooled(self._dataset()))

    @step
    def count(self) -> int:
        """Runs the frame, and gives the number of its rows."""
        counted = relations.group(self._relation, [], [("count", call("dtcs:count_all"))])
        return int(self._rows(counted)[0][0])

    @step
    def take(self, num: int) -> list[Row]:
        """The first `num` rows."""
        return self._rows(relations.limit(self._relation, num))

    @step
    def tail(self, num: int) -> list[Row]:
        """The last `num` rows of a sorted frame, or any `num` rows of an unsorted one."""
        if type(num) is not int or num < 0:
            raise EtlanticError(Code.BAD_ARGUMENT, "`tail` takes a Python int of 0 or more.")
        data, schema = self.toArrow(), self._relation.schema
        return rows_of(data[max(len(data) - num, 0) :], schema, local_times=self._gives_naive_instants(self._relation))

    @overload
    def head(self) -> Row | None: ...
    @overload
    def head(self, n: int) -> list[Row]: ...
    @checked
    def head(self, n: int | None = None) -> Row | list[Row] | None:
        """The same as `first`, or with `n` the same as `take`."""
        return self.first() if n is None else self.take(n)

    @checked
    def first(self) -> Row | None:
        """The first row, or None if there is none."""
        return next(iter(self.take(1)), None)

    @step
    def isEmpty(self) -> bool:
        """Whether the frame has no rows."""
        return not self._dataset(relations.limit(self._relation, 1)).to_arrow().num_rows

    @step
    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Prints the first `n` rows."""
        from etlantic.facade.layout import table_text

        if type(n) is not int or not isinstance(vertical, bool) or not isinstance(truncate, int):
            raise EtlanticError(Code.BAD_ARGUMENT, "`show` takes a number of rows, a width or a bool, and a bool.")
        rows, zone = self._preview(max(n, 0))
        print(table_text(rows, self._relation.schema, max(n, 0), 20 if truncate is True else truncate, vertical, zone))

    def _preview(self, n: int) -> tuple[list[Row], tzinfo]:
        """The first `n` rows, one more if there is one, and the zone to show them in."""
        dataset = self._dataset(relations.limit(self._relation, n + 1))
        return rows_of(dataset.to_arrow(), self._relation.schema), zone_info(dataset.session.zone)

    def _repr_html_(self) -> str:
        from etlantic.facade.layout import PREVIEW_ROWS, table_html

        schema = self._relation.schema
        try:
            rows, zone = self._preview(PREVIEW_ROWS)
        except EtlanticError as error:
            return table_html(
                [], schema, "no data yet" if error.code == Code.NO_DATA else f"{error.code}: {error.message}"
            )
        count = f"first {PREVIEW_ROWS}" if len(rows) > PREVIEW_ROWS else len(rows)
        engine = self._datasets_read()[0].session.compiler.name
        return table_html(rows, schema, f"{count} row{'' if count == 1 else 's'} · {engine}", zone)

    @step
    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Prints the SQL or engine plan that the frame compiles to. Every mode prints the same."""
        from etlantic.runtime.python.entrance import explanation_of

        chosen = extended if isinstance(extended, str) else mode
        if chosen is not None and chosen not in _EXPLAIN_MODES:
            raise EtlanticError(Code.BAD_ARGUMENT, f"The modes of `explain` are {', '.join(_EXPLAIN_MODES)}.")
        print(explanation_of(self._relation, self._datasets))

    @property
    def sparkSession(self) -> Any:
        """The `etlantic.pyspark.SparkSession` that made this frame."""
        owners = (dataset.session.owner for dataset in require_data(self._datasets).by_port().values())
        if (owner := next(filter(None, owners), None)) is None:
            raise EtlanticError(Code.UNSUPPORTED_NAME, "No SparkSession made this frame. Use SparkSession.active().")
        return owner

    @cached_property
    def sql_ctx(self) -> Any:
        """The `SQLContext` of this frame's session."""
        return self.sparkSession._wrapped

    _session = cached_property(lambda self: self.sparkSession)
    _sc = cached_property(lambda self: self.sparkSession.sparkContext)
    _jdf = HandleOfFrame()

    @step
    def createTempView(self, name: str) -> None:
        """Names the frame for its session's `sql` and `table`."""
        self.sparkSession._register_view(name, self, is_global=False, replace=False)

    @step
    def createOrReplaceTempView(self, name: str) -> None:
        """As `createTempView`, but a view that has the name gives it up."""
        self.sparkSession._register_view(name, self, is_global=False, replace=True)

    registerTempTable = createOrReplaceTempView

    @step
    def createGlobalTempView(self, name: str) -> None:
        """Names the frame `global_temp.name` for its session's `sql` and `table`."""
        self.sparkSession._register_view(name, self, is_global=True, replace=False)

    @step
    def createOrReplaceGlobalTempView(self, name: str) -> None:
        """As `createGlobalTempView`, but a view that has the name gives it up."""
        self.sparkSession._register_view(name, self, is_global=True, replace=True)

    @property
    def write(self) -> DataFrameWriter:
        """Writes files, as in PySpark. A local output appears only when it is complete."""
        from etlantic.facade.writer import DataFrameWriter

        # The dialects write different layouts.
        in_dialect(self._dialect, lambda dialect: dialect.is_spark)
        return DataFrameWriter(self)

    @checked
    def writeTo(self, table: str) -> DataFrameWriterV2:
        """Writes to a table of the frame's `SparkSession`, with columns matched by name."""
        from etlantic.facade.writer_v2 import DataFrameWriterV2

        return DataFrameWriterV2(self, table)


def _require_frame(other: object) -> Frame:
    other = other._as_frame() if isinstance(other, Query) else other
    if not isinstance(other, Frame):
        raise EtlanticError(
            Code.BAD_ARGUMENT,
            f"Expected a frame, not a {type(other).__name__}. Declare it as an Input, or wrap it in et.frame(...).",
        )
    return other


def _require_partitions(count: object) -> int:
    if type(count) is not int or count < 1:
        raise EtlanticError(Code.BAD_ARGUMENT, "The number of partitions is an int of 1 or more.")
    return count


def _terms(cols: Iterable[object]) -> list[Any]:
    return [unwrapped(term) for term in flattened(cols)]


def _subset(subset: Subset) -> gaps.Subset:
    return None if subset is None else _terms([subset])


def _steps_above(relation: Relation, *known: Relation) -> Iterable[Relation]:
    return post_order([relation], lambda step: [below for below in step.inputs if below not in known])
