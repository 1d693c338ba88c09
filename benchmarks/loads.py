"""What loading a table costs: `python -m benchmarks.loads [merge] [incremental] [memory] [checks] [--stores ...]`.

Times are the least of some rounds that take turns. Those of stores are by the clock, since Postgres works in a server,
which the benchmark starts.
"""

import argparse
import datetime as dt
import itertools
import shutil
import tempfile
import time
from contextlib import ExitStack
from decimal import Decimal
from functools import cached_property, partial
from typing import Annotated

import attrs
import duckdb
import pyarrow.parquet as pq

import etlantic as et
from benchmarks.measures import apart, least_seconds, peak_megabytes
from etlantic import Input, Output, checks
from etlantic import functions as F
from etlantic import types as t

ROUNDS = 3
MERGE = """
    MERGE INTO orders AS t USING arriving AS s ON t.id = s.id
    WHEN MATCHED THEN UPDATE
        SET customer = s.customer, status = s.status, amount = s.amount, weight = s.weight, changed = s.changed
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.customer, s.status, s.amount, s.weight, s.changed)"""


@attrs.define
class Order:
    id: int
    customer: int | None
    status: str | None
    amount: Annotated[Decimal, t.Decimal(12, 2)] | None
    weight: float | None
    changed: Annotated[dt.datetime, t.Naive] | None


def orders(folder, first, stop, step=1, version=0):
    """A Parquet file. Each version of a row differs from the last."""
    path = f"{folder}/orders-{first}-{stop}-{step}-{version}.parquet"
    query = """
        SELECT id, id * 7919 % 100003 AS customer, ['open', 'paid', 'sent'][1 + (id + $version) % 3] AS status,
            CAST((id * 31 + $version) % 99991 / 100 AS DECIMAL(12, 2)) AS amount, id % 977 / 8 + $version AS weight,
            TIMESTAMP '2020-01-01' + to_seconds(id + $version) AS changed
        FROM range($first, $stop, $step) AS ids(id)"""
    duckdb.sql(query, params={"first": first, "stop": stop, "step": step, "version": version}).write_parquet(path)
    return path


def load(source, store, name="orders", kind="merge"):
    table = et.Table(name, store=store, kind=kind, key="id" if kind == "merge" else ())
    return et.materialize(Order, source, table).outputs["result"]


class Stores:
    """Makes empty stores, and copies of them."""

    def __init__(self, stack):
        self._stack, self._numbers = stack, itertools.count()
        self.folder = stack.enter_context(tempfile.TemporaryDirectory())

    @cached_property
    def server(self):
        from tests.loads.servers import Postgres

        server = Postgres()
        self._stack.callback(server.remove)
        return server

    def new(self, kind, like=None):
        name = f"store{next(self._numbers)}"
        if kind == "postgres":
            template = f" TEMPLATE {like.rpartition('/')[2]} STRATEGY FILE_COPY" if like else ""
            self.server.psql(self.server.uri("postgres"), f"CREATE DATABASE {name}{template}")
            return self.server.uri(name)
        if like:
            (shutil.copytree if kind == "delta" else shutil.copy)(like.partition(":")[2], f"{self.folder}/{name}")
        return f"{kind}:{self.folder}/{name}"


def merge_duckdb(path, store):
    with duckdb.connect(store.partition(":")[2]) as connection:
        connection.execute(MERGE.replace("arriving", "read_parquet($1)"), [path])


def merge_duckdb_with_care(path, store):
    """The least SQL that also refuses a bad key, counts what changed, and records the run."""
    values = ("customer", "status", "amount", "weight", "changed")
    differ = " OR ".join(f"t.{name} IS DISTINCT FROM s.{name}" for name in values)
    with duckdb.connect(store.partition(":")[2]) as connection:
        connection.execute("BEGIN; CREATE TABLE IF NOT EXISTS runs (inserted BIGINT, updated BIGINT)")
        connection.execute("CREATE TEMPORARY TABLE s AS FROM read_parquet($1)", [path])
        assert connection.execute("SELECT count(*) = count(DISTINCT id) FROM s").fetchone()[0]
        (updated,) = connection.execute(f"DELETE FROM orders AS t USING s WHERE t.id = s.id AND ({differ})").fetchone()
        (added,) = connection.execute("INSERT INTO orders SELECT * FROM s ANTI JOIN orders USING (id)").fetchone()
        connection.execute("INSERT INTO runs VALUES ($1, $2)", [added - updated, updated]).commit()


def merge_delta(path, store):
    from deltalake import DeltaTable

    table = DeltaTable(f"{store.partition(':')[2]}/orders")
    merger = table.merge(pq.read_table(path), "t.id = s.id", "s", "t", streamed_exec=False)
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


def merge_postgres(path, store):
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(store) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("arriving", pq.read_table(path), temporary=True)
        cursor.execute("ANALYZE arriving")
        cursor.execute(MERGE)
        connection.commit()


BY_HAND = {"duckdb": [merge_duckdb, merge_duckdb_with_care], "delta": [merge_delta], "postgres": [merge_postgres]}


def summary(store):
    sums = [F.sum(name) for name in ("id", "customer", "amount", "weight", F.col("id") * F.ascii("status"))]
    return et.frame(et.Table("orders", store=store)).agg(F.count("*"), F.max("changed"), *sums).first()


def each_of(paths, merge, store):
    return lambda paths=iter(paths): merge(next(paths), store)  # noqa: B008


def merge(stores, kinds, rows):
    """A fiftieth of the rows change."""
    print("| Store | Changed keys | By hand, s | Ours over that | By hand, with care |\n|---|---|--:|--:|--:|")
    whole = orders(stores.folder, 0, rows)
    for kind in kinds:
        load(whole, ours := stores.new(kind), kind="append")
        # The first merge gives a Postgres table its index.
        load(orders(stores.folder, rows, rows + 1), ours)
        sides = {load: ours} | {by_hand: stores.new(kind, ours) for by_hand in BY_HAND[kind]}
        for number, (keys, first, step) in enumerate([("Newest", rows - rows // 50, 1), ("Scattered", 0, 50)]):
            paths = [orders(stores.folder, first, rows, step, 1 + number * ROUNDS + at) for at in range(ROUNDS)]
            runs = [each_of(paths, *side) for side in sides.items()]
            loaded, by_hand, *careful = least_seconds(runs, ROUNDS, time.perf_counter)
            with_care = "".join(f"{seconds / by_hand:.2f}" for seconds in careful)
            print(f"| {kind} | {keys} | {by_hand:.2f} | {loaded / by_hand:.2f} | {with_care} |", flush=True)
        assert len({summary(store) for store in sides.values()}) == 1


def incremental(stores, kinds, rows):
    """10,000 new rows go from one table of a store into a merged one."""
    print("| Store | Seconds | At ten times the table |\n|---|--:|--:|")
    for kind in kinds:
        times = []
        for size in (rows // 20, rows // 2):
            load(orders(stores.folder, 0, size), store := stores.new(kind), "source", "append")
            if kind == "postgres":
                stores.server.psql(store, "CREATE INDEX ON source (changed); ANALYZE source")
            run = partial(load, et.Incremental(et.Table("source", store=store), "changed"), store)
            rounds = []
            assert run().inserted == size
            for first in range(size, size + ROUNDS * 10_000, 10_000):
                load(orders(stores.folder, first, first + 10_000), store, "source", "append")
                start = time.perf_counter()
                assert run().inserted == 10_000
                rounds.append(time.perf_counter() - start)
            times.append(min(rounds))
        print(f"| {kind} | {times[0]:.2f} | {times[1]:.2f} |", flush=True)


def peak(source, store, kind):
    load(source, store, kind, kind)
    return peak_megabytes()


def memory(stores, kinds, rows):
    """Peak MB of a process that appends a file, that merges it into a new table, and that then changes a fiftieth."""
    print("| Store | Load | Peak MB | At ten times the rows |\n|---|---|--:|--:|")
    files = [(orders(stores.folder, 0, n), orders(stores.folder, 0, n, 50, 1)) for n in (rows // 5, rows * 2)]
    for kind in kinds:
        places = [stores.new(kind) for _ in files]
        for title, file, how in (("Append", 0, "append"), ("First merge", 0, "merge"), ("Later merge", 1, "merge")):
            small, large = (apart(peak, each[file], store, how) for each, store in zip(files, places, strict=True))
            print(f"| {kind} | {title} | {small:.0f} | {large:.0f} |", flush=True)


@et.transformation
def unchecked(rows: Input[Order]) -> Output[Order]:
    return rows


@et.transformation
def checked(rows: Input[Order]) -> Output[Order]:
    return rows.check(
        checks.between("id", 0, 10**12),
        checks.between("customer", 0, 200_000),
        checks.between("amount", 0, 1000),
        checks.between("weight", 0, 500),
        checks.one_of("status", ["open", "paid", "sent"]),
        checks.that("is not a test", ~F.col("status").startswith("test")),
        checks.that("has a customer", F.col("customer").isNotNull()),
        checks.that("has a status", F.length("status") > 0),
        checks.that("is recent", F.col("changed") >= dt.datetime(2020, 1, 1)),
        checks.that("paid has an amount", (F.col("status") != "paid") | F.col("amount").isNotNull()),
    )


@et.transformation
def matched(rows: Input[Order]) -> Output[Order]:
    return rows.check(checks.matches("status", "^[a-z]+$"))


def row_checks(stores, kinds, rows):
    """Processor time of a copy from Parquet to Parquet."""
    print("| Engine | Seconds | With ten checks | With one regular expression |\n|---|--:|--:|--:|")
    path, copy = orders(stores.folder, 0, rows), f"{stores.folder}/copy.parquet"
    for engine in ("duckdb", "polars"):
        runs = [partial(et.materialize, job, path, copy, engine=engine) for job in (unchecked, checked, matched)]
        plain, with_checks, with_pattern = least_seconds(runs, ROUNDS)
        assert [check.outcome for check in runs[1]().checks] == ["passed"] * 10
        print(f"| {engine} | {plain:.2f} | {with_checks / plain:.2f} | {with_pattern / plain:.2f} |", flush=True)


PARTS = {"merge": merge, "incremental": incremental, "memory": memory, "checks": row_checks}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=list(PARTS))
    parser.add_argument("--stores", default=",".join(BY_HAND))
    parser.add_argument("--rows", type=int, default=5_000_000)
    arguments = parser.parse_args()
    for part in arguments.parts:
        with ExitStack() as stack:
            PARTS[part](Stores(stack), arguments.stores.split(","), arguments.rows)
        print()


if __name__ == "__main__":
    main()
