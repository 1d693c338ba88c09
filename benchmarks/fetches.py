"""What a fetch into DuckDB costs: `python -m benchmarks.fetches [time] [memory] [--pages 200] [--rounds 3]`.

The API is a process of its own on loopback, and is not counted. Each load has a fresh process, whose processor time is
counted once it has imported its libraries and loaded two pages. The loaders of a round run at the same time, so that
whatever else slows the machine slows them alike. dlt is one of them if it is installed.
"""

import argparse
import datetime as dt
import importlib.util
import json
import multiprocessing
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import lru_cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import mean
from typing import Annotated
from urllib.parse import parse_qsl, urlsplit

import attrs
import duckdb
import httpx
import pyarrow as pa

from benchmarks.measures import apart, peak_megabytes, seconds

ROWS = 1000
ROW = (
    '{"id":%d,"customer":%d,"email":"c%d@shop.example","status":"%s","amount":%d.%02d,"weight":%s,"is_gift":%s,'
    '"note":%s,"tags":["t%d","u%d"],"quantity":%d,"due":"2024-%02d-%02d","changed":"2024-05-%02dT%02d:%02d:%02dZ"}'
)
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "customer": pa.int64(),
        "email": pa.string(),
        "status": pa.string(),
        "amount": pa.decimal128(12, 2),
        "weight": pa.float64(),
        "is_gift": pa.bool_(),
        "note": pa.string(),
        "tags": pa.list_(pa.string()),
        "quantity": pa.int64(),
        "due": pa.date32(),
        "changed": pa.timestamp("us", "UTC"),
    }
)
# Arrow makes these from what `json` gives far faster than Python would.
PARSED_AS = {"amount": pa.float64(), "due": pa.string(), "changed": pa.string()}
PARSED = pa.schema([(field.name, PARSED_AS.get(field.name, field.type)) for field in SCHEMA])


def row(n, version):
    """Every version of a row differs from the last."""
    customer, status = n * 7919 % 100003, ("open", "paid", "sent")[(n + version) % 3]
    note = f'"Leave it at door {n % 977}"' if n % 4 else "null"
    amounts = n * 31 % 9973 + version, n % 100, n % 977 / 8, "false" if n % 9 else "true"
    times = n % 12 + 1, n % 28 + 1, n % 27 + 1, n % 24, n % 59, n % 60
    return ROW % (n, customer, customer, status, *amounts, note, n % 7, n % 13, n % 5 + 1, *times)


@lru_cache(256)
def rows_of(page, version):
    return ",".join(row(n, version) for n in range(page * ROWS, (page + 1) * ROWS))


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        asked = {name: int(value) for name, value in parse_qsl(urlsplit(self.path).query)}
        page = asked.get("cursor", 0)
        rows = rows_of(page, asked["version"])
        body = f'{{"data":[{rows}],"next":{page + 1 if page + 1 < asked["pages"] else "null"}}}'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def arrow_pages(url, asked):
    with httpx.Client() as client:
        cursor = 0
        while cursor is not None:
            body = json.loads(
                client.get(f"{url}/orders", params={**asked, "cursor": cursor}).raise_for_status().content
            )
            yield pa.Table.from_pylist(body["data"], PARSED).cast(SCHEMA)
            cursor = body["next"]


def by_hand(url, asked, path, kind):
    with duckdb.connect(path) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.begin()
        connection.register("empty", SCHEMA.empty_table())
        connection.execute("CREATE TABLE IF NOT EXISTS orders AS FROM empty")
        connection.register("arriving", pa.concat_tables(arrow_pages(url, asked)))
        merge = "MERGE INTO orders USING arriving USING (id) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
        connection.execute(merge if kind == "merge" else "INSERT INTO orders FROM arriving")
        connection.commit()


def ours(url, asked, path, kind, *, with_function):
    import etlantic as et
    from etlantic import types as t
    from etlantic.blueprints import Blueprint

    @attrs.define
    class Order:
        id: int
        customer: int
        email: str
        status: str
        amount: Annotated[Decimal, t.Decimal(12, 2)]
        weight: float
        is_gift: bool
        note: str | None
        tags: list[str]
        quantity: int
        due: dt.date
        changed: Annotated[dt.datetime, t.Zoned]

    shop = Blueprint("shop", url)

    @shop.fetch
    def orders(http, page):
        body = http.get("/orders", params={**asked, "cursor": page.cursor}).json()
        return {"rows": body["data"], "next": body["next"]}

    source = orders if with_function else shop.rest("/orders", "data", "cursor")(**asked)
    et.materialize(Order, source, et.Table("orders", store=path, kind=kind, key="id" if kind == "merge" else ()))


def with_dlt(url, asked, path, kind):
    """At its fastest: a resource that yields Arrow, and Parquet files for the loader."""
    os.environ |= {"RUNTIME__DLTHUB_TELEMETRY": "false", "RUNTIME__LOG_LEVEL": "ERROR", "DLT_DATA_DIR": f"{path}.dlt"}
    import dlt

    resource = dlt.resource(
        arrow_pages(url, asked), name="orders", write_disposition=kind, primary_key="id" if kind == "merge" else None
    )
    pipeline = dlt.pipeline("orders", destination=dlt.destinations.duckdb(path), dataset_name="main")
    pipeline.run(resource, loader_file_format="parquet")


LOADERS = {
    "By hand": by_hand,
    "ETLantic, a function": partial(ours, with_function=True),
    "ETLantic, rest": partial(ours, with_function=False),
    "dlt": with_dlt,
}


def load(loader, url, pages, version, path, kind):
    """Processor seconds, peak megabytes, and sums over the table."""
    for warm in range(2):
        LOADERS[loader](url, {"pages": 1, "version": warm}, f"{path}-{version}-warm.duckdb", kind)
    took = seconds(partial(LOADERS[loader], url, {"pages": pages, "version": version}, f"{path}.duckdb", kind))
    peak = peak_megabytes()
    with duckdb.connect(f"{path}.duckdb") as connection:
        connection.execute("SET enable_progress_bar = false")
        sums = "count(*), sum(amount), sum(weight), count(note), sum(len(tags::TEXT[])), sum(epoch(changed)), max(due)"
        return took, peak, str(connection.execute(f"SELECT {sums} FROM orders").fetchall())


def loads(loader, url, pages, kind, rounds):
    """The measures of each round. A merge is into a table that has every row, and changes them all."""
    with tempfile.TemporaryDirectory() as folder:
        if kind == "merge":
            apart(load, loader, url, pages, 0, f"{folder}/store", kind)
        for version in range(1, rounds + 1):
            yield apart(load, loader, url, pages, version, f"{folder}/store{version if kind == 'append' else ''}", kind)


def time(url, pages, rounds, kinds):
    loaders = [name for name in LOADERS if name != "dlt" or importlib.util.find_spec("dlt")]
    print("| Load | Loader | Processor seconds | Over the hand loop | Peak MB |\n|---|---|--:|--:|--:|")
    for kind in kinds:
        series = [loads(loader, url, pages, kind, rounds) for loader in loaders]
        with ThreadPoolExecutor(len(series)) as threads:
            turns = [list(threads.map(next, series)) for _ in range(rounds)]
        assert all(len({sums for _, _, sums in turn}) == 1 for turn in turns), turns
        means = [(mean(m[0] for m in own), mean(m[1] for m in own)) for own in zip(*turns, strict=True)]
        for loader, (took, peak) in zip(loaders, means, strict=True):
            print(f"| {kind} | {loader} | {took:.2f} | {took / means[0][0]:.2f} | {peak:.0f} |", flush=True)


def memory(url, pages, rounds, kinds):
    print("| Load | Peak MB | At ten times the pages |\n|---|--:|--:|")
    for kind in kinds:
        (small,), (large,) = (loads("ETLantic, a function", url, size, kind, 1) for size in (pages, pages * 10))
        print(f"| {kind} | {small[1]:.0f} | {large[1]:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["time", "memory"])
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--kinds", nargs="+", default=["append", "merge"])
    arguments = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
        for part in arguments.parts:
            url = f"http://127.0.0.1:{server.server_port}"
            {"time": time, "memory": memory}[part](url, arguments.pages, arguments.rounds, arguments.kinds)


if __name__ == "__main__":
    main()
