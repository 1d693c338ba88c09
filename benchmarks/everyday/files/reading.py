"""Jobs that read files. Most sum up every column by region, so that no reader can leave one out."""

from benchmarks.everyday.files.orders import ORDERS, save_orders
from benchmarks.everyday.job import Job

SCHEMA = (
    "id bigint, region string, customer string, units bigint, price double, day date, seen timestamp_ntz, paid boolean"
)
DUCKDB_COLUMNS = (
    "columns = {id: 'BIGINT', region: 'VARCHAR', customer: 'VARCHAR', units: 'BIGINT', price: 'DOUBLE', "
    "day: 'DATE', seen: 'TIMESTAMP', paid: 'BOOLEAN'}"
)
SUMMED, GREATEST = ("id", "units", "price"), ("customer", "day", "seen", "paid")


def polars_schema(**others):
    """Polars reads a time several times faster as text that is then parsed with its format."""
    import polars as pl

    numbers = {"id": pl.Int64, "region": pl.String, "customer": pl.String, "units": pl.Int64, "price": pl.Float64}
    return numbers | {"day": pl.Date, "seen": pl.String, "paid": pl.Boolean} | others


class Summary(Job):
    order = ("region",)
    file = "orders.csv"
    schema = SCHEMA
    greatest = GREATEST
    time_format = "%Y-%m-%d %H:%M:%S"

    @property
    def path(self):
        return str(self.folder / self.file)

    def frame(self, engine):
        import etlantic as et

        return et.frame(self.path, self.schema, engine=engine)

    def ours(self, engine):
        from etlantic import functions as F

        return self.frame(engine).groupBy("region").agg(*map(F.sum, SUMMED), *map(F.max, self.greatest)).toArrow()

    def duckdb(self):
        import duckdb

        columns = [*map("sum({})".format, SUMMED), *map("max({})".format, self.greatest)]
        return duckdb.sql(f"SELECT region, {', '.join(columns)} FROM {self.table()} GROUP BY region").to_arrow_table()

    def polars(self):
        import polars as pl

        rows = self.scan(pl)
        if self.time_format:
            rows = rows.with_columns(pl.col("seen").str.to_datetime(self.time_format))
        return rows.group_by("region").agg(pl.sum(*SUMMED), pl.max(*self.greatest)).collect().to_arrow()


class PlainCsv(Summary):
    """Plain CSV with a contract"""

    size = 500_000

    def prepare(self):
        save_orders(self.path, self.size, "FORMAT csv")

    def table(self):
        return f"read_csv('{self.path}', {DUCKDB_COLUMNS})"

    def scan(self, pl):
        return pl.scan_csv(self.path, schema=polars_schema())


class InferredCsv(PlainCsv):
    """CSV with inferred types"""

    schema = None

    def table(self):
        return f"read_csv('{self.path}')"

    def scan(self, pl):
        return pl.scan_csv(self.path).with_columns(pl.col("day").str.to_date())


class DayFirstDates(PlainCsv):
    """CSV with day-first dates"""

    def prepare(self):
        save_orders(self.path, self.size, "FORMAT csv, DATEFORMAT '%d/%m/%Y'")

    def table(self):
        return f"read_csv('{self.path}', {DUCKDB_COLUMNS}, dateformat = '%d/%m/%Y')"

    def scan(self, pl):
        texts = pl.scan_csv(self.path, schema=polars_schema(day=pl.String))
        return texts.with_columns(pl.col("day").str.to_date("%d/%m/%Y"))


class DayFirstTimes(PlainCsv):
    """CSV with day-first times"""

    time_format = "%d/%m/%Y %H:%M:%S"

    def prepare(self):
        save_orders(self.path, self.size, "FORMAT csv, TIMESTAMPFORMAT '%d/%m/%Y %H:%M:%S'")

    def table(self):
        return f"read_csv('{self.path}', {DUCKDB_COLUMNS}, timestampformat = '%d/%m/%Y %H:%M:%S')"


class DecimalCommas(PlainCsv):
    """CSV with decimal commas"""

    def prepare(self):
        columns = "* REPLACE (replace(CAST(price AS VARCHAR), '.', ',') AS price)"
        save_orders(self.path, self.size, "FORMAT csv, DELIMITER ';'", columns)

    def table(self):
        return f"read_csv('{self.path}', {DUCKDB_COLUMNS}, delim = ';', decimal_separator = ',')"

    def scan(self, pl):
        return pl.scan_csv(self.path, schema=polars_schema(), separator=";", decimal_comma=True)


class PlainJsonLines(Summary):
    """Plain JSON Lines"""

    size = 250_000
    file = "orders.jsonl"

    def prepare(self):
        save_orders(self.path, self.size, "FORMAT json")

    def table(self):
        return f"read_json('{self.path}', {DUCKDB_COLUMNS})"

    def scan(self, pl):
        return pl.scan_ndjson(self.path, schema=polars_schema())


class LateJsonKey(PlainJsonLines):
    """JSON Lines where one late row has a new key"""

    schema = time_format = None
    greatest = (*GREATEST, "coupon")

    def prepare(self):
        super().prepare()
        with open(self.path, "a") as file:
            file.write('{"id":7,"region":"west","coupon":"SPRING","customer":"Fay 1","units":2,"price":3.5}\n')

    def table(self):
        # Both engines would miss the key if they looked only at the first rows.
        return f"read_json('{self.path}', sample_size = -1)"

    def scan(self, pl):
        return pl.scan_ndjson(self.path, infer_schema_length=None)

    def require_same(self, ours, plain):
        # DuckDB takes some strings for times, and their text differs when they are cast back.
        super().require_same(plain, ours)


class JsonArray(Summary):
    """A JSON array"""

    size = 250_000
    file = "orders.json"

    def prepare(self):
        save_orders(self.path, self.size, "FORMAT json, ARRAY true")

    def table(self):
        return f"read_json('{self.path}', {DUCKDB_COLUMNS})"

    def scan(self, pl):
        return pl.read_json(self.path, schema=polars_schema()).lazy()


class SmallParquetFiles(Summary):
    """A folder of 2,000 small Parquet files"""

    size = 2_000
    file = "orders"
    schema = time_format = None

    def prepare(self):
        import duckdb
        import pyarrow.parquet as pq

        rows = duckdb.sql(ORDERS.format(rows=self.size * 100)).to_arrow_table()
        (self.folder / self.file).mkdir(exist_ok=True)
        for number in range(self.size):
            pq.write_table(rows.slice(number * 100, 100), f"{self.path}/{number:05}.parquet")

    def table(self):
        return f"read_parquet('{self.path}/*.parquet')"

    def scan(self, pl):
        return pl.scan_parquet(f"{self.path}/*.parquet")


class WideCsv(Job):
    """CSV of 2,000 columns, each plus one"""

    size = 2_000
    rows = 1_000

    @property
    def path(self):
        return str(self.folder / "sensors.csv")

    def prepare(self):
        import pyarrow as pa
        import pyarrow.compute as pc
        import pyarrow.csv

        readings = pc.multiply(pc.random(self.size * self.rows, initializer=7), 100_000).cast(pa.int64(), safe=False)
        columns = {f"sensor_{at}": readings.slice(at * self.rows, self.rows) for at in range(self.size)}
        pyarrow.csv.write_csv(pa.table(columns), self.path, pyarrow.csv.WriteOptions(quoting_header="none"))

    def ours(self, engine):
        import etlantic as et
        from etlantic import functions as F

        frame = et.frame(self.path, engine=engine)
        return frame.select([(F.col(name) + 1).alias(name) for name in frame.columns]).toArrow()

    def duckdb(self):
        import duckdb

        return duckdb.sql(f"SELECT COLUMNS(*) + 1 FROM read_csv('{self.path}')").to_arrow_table()

    def polars(self):
        import polars as pl

        return pl.scan_csv(self.path).select(pl.all() + 1).collect().to_arrow()


JOBS = [
    WideCsv,
    DayFirstTimes,
    DayFirstDates,
    InferredCsv,
    DecimalCommas,
    PlainCsv,
    PlainJsonLines,
    LateJsonKey,
    JsonArray,
    SmallParquetFiles,
]
