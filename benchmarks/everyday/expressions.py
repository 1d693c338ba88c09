"""Functions over many rows."""

from benchmarks.everyday.job import Job


def _drawn(salt, count):
    """SQL for a whole number below `count`, which is the same in each run."""
    return f"CAST(hash(i, {salt}) % {count} AS BIGINT)"


def _one_of(salt, words):
    return f"{words.split()}[1 + {_drawn(salt, len(words.split()))}]"


_WORDS = "order parcel late invoice refund refunded error errors terror Müller Köln größe the was for again 4711 café"
_MOMENT = f"TIMESTAMP '2015-01-01' + to_seconds({_drawn(1, 300_000_000)})"
_PRICE = f"{_drawn(2, 1_000_000)} / 100"


class OneColumn(Job):
    """Computes one column from a Parquet file."""

    # The file's columns, as SQL over the row's number `i`.
    columns: str
    # The plain code for DuckDB.
    sql: str

    @property
    def path(self):
        return str(self.folder / "rows.parquet")

    def prepare(self):
        import duckdb

        duckdb.sql(f"SELECT {self.columns} FROM range({self.size}) AS rows(i)").write_parquet(self.path)

    def column(self, F):
        raise NotImplementedError

    def expression(self, pl):
        raise NotImplementedError

    def ours(self, engine):
        import etlantic as et
        from etlantic.pyspark import functions

        return et.frame(self.path, engine=engine).select(*self.order, self.column(functions).alias("result")).toArrow()

    def duckdb(self):
        import duckdb

        return duckdb.sql(f"SELECT {', '.join([*self.order, self.sql])} FROM '{self.path}'").to_arrow_table()

    def polars(self):
        import polars as pl

        return pl.scan_parquet(self.path).select(*self.order, result=self.expression(pl)).collect().to_arrow()


class WordSearch(OneColumn):
    r"""`rlike` with `\b`, on text with an umlaut"""

    size = 1_000_000
    columns = f"concat_ws(' ', {', '.join(_one_of(salt, _WORDS) for salt in range(8))}, 'Jürgen') AS text"
    sql = r"regexp_matches(text, '\b(error|refund)\b')"

    def column(self, F):
        return F.col("text").rlike(r"\b(error|refund)\b")

    def expression(self, pl):
        return pl.col("text").str.contains(r"\b(error|refund)\b")


class Moving(OneColumn):
    order = ("id",)
    columns = f"i AS id, {_drawn(1, 50)} AS sensor, {_PRICE} AS reading"
    rows: int
    function: str

    @property
    def sql(self):
        return f"{self.function}(reading) OVER (PARTITION BY sensor ORDER BY id ROWS {self.rows - 1} PRECEDING)"

    def column(self, F):
        from etlantic import Window

        frame = Window.partitionBy("sensor").orderBy("id").rowsBetween(1 - self.rows, 0)
        return getattr(F, self.function)("reading").over(frame)

    def expression(self, pl):
        rolling = getattr(pl.col("reading"), f"rolling_{self.function}")
        return rolling(self.rows, min_samples=1).over("sensor", order_by="id")


class MovingMedian(Moving):
    """Moving median of 100 rows"""

    size, rows, function = 500_000, 100, "median"


class MovingMean(Moving):
    """Moving mean of 30 rows"""

    size, rows, function = 1_000_000, 30, "mean"


class Documents(OneColumn):
    size = 300_000
    columns = f"""CAST(json_object(
        'id', i, 'name', {_one_of(1, _WORDS)}, 'price', {_PRICE}, 'paid', {_drawn(3, 2)} = 1,
        'tags', [{_one_of(4, _WORDS)}, {_one_of(5, _WORDS)}],
        'address', json_object('city', {_one_of(6, "Köln Leeds Lyon Porto")}, 'zip', {_drawn(7, 99_999)})
    ) AS VARCHAR) AS document"""


class FromJson(Documents):
    """`from_json`, fields in order"""

    names = ("id", "name", "price", "paid", "tags")

    def fields(self, *types):
        of = dict(zip(FromJson.names, types, strict=True))
        return {name: of[name] for name in self.names}

    @property
    def sql(self):
        fields = self.fields("BIGINT", "VARCHAR", "DOUBLE", "BOOLEAN", ["VARCHAR"])
        return f"""from_json(document, '{str(fields).replace("'", '"')}')"""

    def column(self, F):
        fields = self.fields("bigint", "string", "double", "boolean", "array<string>")
        return F.from_json("document", ", ".join(map(" ".join, fields.items())))

    def expression(self, pl):
        fields = self.fields(pl.Int64, pl.String, pl.Float64, pl.Boolean, pl.List(pl.String))
        return pl.col("document").str.json_decode(pl.Struct(fields))


class FromJsonReordered(FromJson):
    """`from_json`, fields in another order"""

    names = ("tags", "price", "id", "paid", "name")


class GetJsonObject(Documents):
    """`get_json_object`"""

    sql = "json_extract_string(document, '$.address.city')"

    def column(self, F):
        return F.get_json_object("document", "$.address.city")

    def expression(self, pl):
        return pl.col("document").str.json_path_match("$.address.city")


class ToDate(OneColumn):
    """`to_date`"""

    size = 2_000_000
    columns = f"strftime({_MOMENT}, '%d/%m/%Y') AS text"
    sql = "CAST(strptime(text, '%d/%m/%Y') AS DATE)"

    def column(self, F):
        return F.to_date("text", "dd/MM/yyyy")

    def expression(self, pl):
        return pl.col("text").str.to_date("%d/%m/%Y")


class DateFormat(OneColumn):
    """`date_format`"""

    size = 1_000_000
    columns = f"{_MOMENT} AS moment"
    sql = "strftime(moment, '%d.%m.%Y %H:%M')"

    def column(self, F):
        return F.date_format("moment", "dd.MM.yyyy HH:mm")

    def expression(self, pl):
        return pl.col("moment").dt.strftime("%d.%m.%Y %H:%M")


class RegexpExtract(OneColumn):
    """`regexp_extract`"""

    size = 500_000
    columns = f"concat({_one_of(1, _WORDS)}, ' ', {_one_of(2, _WORDS)}, ' ref-', {_drawn(3, 10**7)}, ' sent') AS text"
    sql = r"regexp_extract(text, 'ref-(\d+)', 1)"

    def column(self, F):
        return F.regexp_extract("text", r"ref-(\d+)", 1)

    def expression(self, pl):
        return pl.col("text").str.extract(r"ref-(\d+)", 1)


class RoundDouble(OneColumn):
    """`round` of a double"""

    size = 5_000_000
    columns = f"{_drawn(1, 2**50)} / 2 ** 38 - 1000 AS amount"
    sql = "round(amount, 2)"

    def column(self, F):
        return F.round("amount", 2)

    def expression(self, pl):
        return pl.col("amount").round(2, "half_away_from_zero")


class AddDecimals(OneColumn):
    """Adding `decimal(38,18)`"""

    size = 2_000_000
    columns = ", ".join(
        f"CAST(({_drawn(salt, 10**9)} - 200_000_000) * 0.0001 AS DECIMAL(38, 18)) AS {name}"
        for salt, name in enumerate(("net", "tax"))
    )
    sql = "net + tax"

    def column(self, F):
        return F.col("net") + F.col("tax")

    def expression(self, pl):
        return pl.col("net") + pl.col("tax")


JOBS = [
    WordSearch,
    MovingMedian,
    MovingMean,
    FromJsonReordered,
    FromJson,
    GetJsonObject,
    ToDate,
    DateFormat,
    RegexpExtract,
    RoundDouble,
    AddDecimals,
]
