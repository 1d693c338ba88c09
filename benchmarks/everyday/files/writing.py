"""Jobs that write the rows of a Parquet file in another form. Each run writes to a new path, and gives that path."""

import shutil
import tempfile

from benchmarks.everyday.files.orders import save_orders
from benchmarks.everyday.files.reading import DUCKDB_COLUMNS
from benchmarks.everyday.job import Job


class Export(Job):
    order = ("id",)

    @property
    def source(self):
        return str(self.folder / "orders.parquet")

    def prepare(self):
        save_orders(self.source, self.size, "FORMAT parquet")

    def load(self):
        shutil.rmtree(self.folder / "outputs", ignore_errors=True)
        (self.folder / "outputs").mkdir()

    def new_path(self):
        return f"{tempfile.mkdtemp(dir=self.folder / 'outputs')}/{self.file}"

    def ours(self, engine, **options):
        import etlantic as et

        et.write(
            {"orders": et.frame(self.source, engine=engine)}, {"orders": et.File(path := self.new_path(), **options)}
        )
        return path

    def duckdb(self):
        import duckdb

        duckdb.execute(f"COPY (FROM '{self.source}') TO '{(path := self.new_path())}' ({self.copy_options})")
        return path

    def polars(self):
        import polars as pl

        self.sink(pl, pl.scan_parquet(self.source), path := self.new_path())
        return path

    def as_table(self, result):
        import duckdb

        return duckdb.sql(f"FROM {self.table(result)}").to_arrow_table()


class WriteCsv(Export):
    """Writing CSV"""

    size = 500_000
    file = "orders.csv"
    copy_options = "FORMAT csv"

    def sink(self, pl, rows, path):
        rows.sink_csv(path)

    def table(self, path):
        return f"read_csv('{path}', {DUCKDB_COLUMNS})"


class WriteJsonLines(Export):
    """Writing JSON Lines"""

    size = 400_000
    file = "orders.jsonl"
    copy_options = "FORMAT json"

    def sink(self, pl, rows, path):
        rows.sink_ndjson(path)

    def table(self, path):
        return f"read_json('{path}', {DUCKDB_COLUMNS})"


class WritePartitions(Export):
    """Writing 2,000 partitions"""

    size = 2_000
    file = "orders"
    copy_options = "FORMAT parquet, PARTITION_BY shop"

    def prepare(self):
        columns = f"*, CAST(hash(id) % {self.size} AS BIGINT) AS shop"
        save_orders(self.source, self.size * 100, "FORMAT parquet", columns)

    def ours(self, engine):
        return super().ours(engine, partition_by="shop")

    def sink(self, pl, rows, path):
        rows.sink_parquet(pl.PartitionBy(path, key="shop", include_key=False), mkdir=True)

    def table(self, path):
        return f"read_parquet('{path}/*/*.parquet', hive_partitioning = true)"


JOBS = [WriteCsv, WriteJsonLines, WritePartitions]
