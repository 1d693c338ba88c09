"""Plans that are wide or long, and rows that come from Python or go to it."""

import random
from functools import reduce

import pyarrow as pa

from benchmarks.everyday.job import Job

_SALES = """
SELECT i AS id, CAST(hash(i, 1) % $2 AS BIGINT) AS customer, 'item ' || hash(i, 2) % 5000 AS item,
  CASE WHEN hash(i, 3) % 50 > 0 THEN hash(i, 4) % 100000 / 100 END AS price,
  DATE '2021-01-01' + CAST(hash(i, 5) % 1500 AS INTEGER) AS day
FROM range($1) AS t(i)"""


class OnSales(Job):
    rows = None
    customers = 2_000_000

    @property
    def path(self):
        return str(self.folder / "sales.parquet")

    def prepare(self):
        import duckdb

        duckdb.sql(_SALES, params=[self.rows or self.size, self.customers]).write_parquet(self.path)


class WideParquet(Job):
    """Parquet of 2,000 columns, each plus one"""

    size = 2_000
    rows = 2_000

    @property
    def path(self):
        return str(self.folder / "readings.parquet")

    def prepare(self):
        import pyarrow.compute as pc
        import pyarrow.parquet as pq

        readings = pc.floor(pc.multiply(pc.random(self.rows + self.size, initializer=1), 1e6)).cast(pa.int64())
        pq.write_table(pa.table({f"sensor_{at}": readings.slice(at, self.rows) for at in range(self.size)}), self.path)

    def ours(self, engine):
        import etlantic as et
        from etlantic import functions as F

        readings = et.frame(self.path, engine=engine)
        return readings.select([(F.col(name) + 1).alias(name) for name in readings.columns]).toArrow()

    def duckdb(self):
        import duckdb

        return duckdb.sql("SELECT COLUMNS(*) + 1 FROM read_parquet($1)", params=[self.path]).to_arrow_table()

    def polars(self):
        import polars as pl

        return pl.scan_parquet(self.path).select(pl.all() + 1).collect().to_arrow()


class LongIsin(OnSales):
    """`isin` with 50,000 values"""

    size = 50_000
    order = ("id",)

    @property
    def rows(self):
        return 20 * self.size

    @property
    def customers(self):
        """At any size the same share of the rows is kept, so that the result grows no faster than the input."""
        return 40 * self.size

    def load(self):
        self.wanted = random.Random(1).sample(range(self.customers), self.size)
        self.wanted[::10] = self._first_customers(len(self.wanted[::10]))

    def _first_customers(self, count):
        import pyarrow.parquet as pq

        return next(pq.ParquetFile(self.path).iter_batches(count, columns=["customer"]))[0].to_pylist()

    def ours(self, engine):
        import etlantic as et
        from etlantic import functions as F

        return et.frame(self.path, engine=engine).filter(F.col("customer").isin(self.wanted)).toArrow()

    def duckdb(self):
        import duckdb

        text = "FROM read_parquet($1) WHERE customer IN (SELECT unnest($2))"
        return duckdb.sql(text, params=[self.path, self.wanted]).to_arrow_table()

    def polars(self):
        import polars as pl

        return pl.scan_parquet(self.path).filter(pl.col("customer").is_in(self.wanted)).collect().to_arrow()


class LongWhen(OnSales):
    """`when` with 1,000 branches"""

    size = 1_000
    rows = 50_000
    order = ("id",)

    def load(self):
        limits = sorted(random.Random(1).sample(range(1_900_000), self.size))
        self.bands = [(limit, f"band {number}") for number, limit in enumerate(limits)]

    def ours(self, engine):
        import etlantic as et
        from etlantic import functions as F

        chain = F
        for limit, name in self.bands:
            chain = chain.when(F.col("customer") < limit, name)
        band = chain.otherwise("other")
        return et.frame(self.path, engine=engine).select("id", band.alias("band")).toArrow()

    def duckdb(self):
        import duckdb

        branches = " ".join(f"WHEN customer < {limit} THEN '{name}'" for limit, name in self.bands)
        text = f"SELECT id, CASE {branches} ELSE 'other' END FROM read_parquet($1)"
        return duckdb.sql(text, params=[self.path]).to_arrow_table()

    def polars(self):
        import polars as pl

        # One chain takes time and memory that grow with its square, too much at ten times the size.
        sales = pl.scan_parquet(self.path).with_columns(band=pl.lit("other"))
        for start in reversed(range(0, self.size, 100)):
            chain = pl
            for limit, name in self.bands[start : start + 100]:
                chain = chain.when(pl.col("customer") < limit).then(pl.lit(name))
            sales = sales.with_columns(band=chain.otherwise("band"))
        return sales.select("id", "band").collect().to_arrow()


class LongUnion(OnSales):
    """Union of 500 frames"""

    size = 500
    order = ("id",)

    @property
    def rows(self):
        return 1_000 * self.size

    def load(self):
        import pyarrow.parquet as pq

        self.tables = [pa.table(batch) for batch in pq.ParquetFile(self.path).iter_batches(1_000)]

    def ours(self, engine):
        import etlantic as et

        return reduce(et.Frame.unionByName, (et.frame(table, engine=engine) for table in self.tables)).toArrow()

    def duckdb(self):
        import duckdb

        with duckdb.connect(config={"max_expression_depth": 10 * self.size + 1000}) as connection:
            for number, table in enumerate(self.tables):
                connection.register(f"part_{number}", table)
            text = " UNION ALL BY NAME ".join(f"FROM part_{number}" for number in range(len(self.tables)))
            return connection.sql(text).to_arrow_table()

    def polars(self):
        import polars as pl

        return pl.concat([pl.from_arrow(table).lazy() for table in self.tables], how="diagonal").collect().to_arrow()


class FromTuples(OnSales):
    """`createDataFrame` of 200,000 tuples"""

    size = 200_000
    order = ("item",)
    names = ("id", "customer", "item", "price", "day")

    def load(self):
        import pyarrow.parquet as pq

        batches = pq.ParquetFile(self.path).iter_batches(10_000)
        self.tuples = [row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True)]

    def ours(self, engine):
        from etlantic.pyspark import SparkSession
        from etlantic.pyspark import functions as F

        sales = SparkSession(engine=engine).createDataFrame(self.tuples, self.names)
        return sales.groupBy("item").agg(F.max("price"), F.max("day")).toArrow()

    def duckdb(self):
        import duckdb

        columns = {name: [row[at] for row in self.tuples] for at, name in enumerate(self.names)}
        return duckdb.from_arrow(pa.table(columns)).aggregate("item, max(price), max(day)").to_arrow_table()

    def polars(self):
        import polars as pl

        sales = pl.DataFrame(self.tuples, list(self.names), orient="row")
        return sales.group_by("item").agg(pl.max("price"), pl.max("day")).to_arrow()


class Collect(OnSales):
    """`collect` of a million rows"""

    size = 1_000_000
    order = ("0",)

    def ours(self, engine):
        import etlantic as et

        return et.frame(self.path, engine=engine).collect()

    def duckdb(self):
        import duckdb

        return duckdb.read_parquet(self.path).fetchall()

    def polars(self):
        import polars as pl

        return pl.read_parquet(self.path).rows()

    def as_table(self, result):
        return pa.table({str(at): pa.array(column) for at, column in enumerate(zip(*result, strict=True))})


JOBS = [WideParquet, LongIsin, LongWhen, LongUnion, FromTuples, Collect]
