"""What a row UDF costs: `python -m benchmarks.udf [--rows N] [--engines duckdb,polars]`.

A job reads a Parquet column, calls a function on each value and aggregates the results. It is held against a loop that
does the same in plain Python, and against the calls alone, on a list that is ready. Each figure has its own process.
"""

import argparse
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.measures import apart, least_seconds, peak_megabytes

ROUNDS = 5
PIECE = 100_000


def plus_one(number):
    return number + 1


def tidy(text):
    return " ".join(text.split()).title()


FUNCTIONS = {"plus_one": (plus_one, "number", "bigint"), "tidy": (tidy, "text", "string")}


def write(path, rows):
    schema = pa.schema({"number": pa.int64(), "text": pa.string()})
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, PIECE):
            numbers = pa.arange(start, min(start + PIECE, rows))
            texts = pc.binary_join_element_wise("  flat", numbers.cast(pa.string()), " high street ", " ")
            writer.write_table(pa.table([numbers, texts], schema=schema))


def job(engine, name, path):
    from etlantic.pyspark import SparkSession
    from etlantic.pyspark import functions as F

    function, column, kind = FUNCTIONS[name]
    spark = SparkSession(engine=engine)
    return lambda: spark.read.parquet(path).agg(F.max(F.udf(function, kind)(column))).first()[0]


def ratios(engine, name, path):
    """Processor time, the least of some rounds that take turns."""
    function, column, _ = FUNCTIONS[name]
    ready = pq.read_table(path, columns=[column])[0].to_pylist()

    def loop():
        return max([function(value) for value in pq.read_table(path, columns=[column])[0].to_pylist()])

    runs = (job(engine, name, path), loop, lambda: [function(value) for value in ready])
    assert runs[0]() == loop()
    ours, plain, calls = least_seconds(runs, ROUNDS)
    return ours / plain, ours / calls


def peak(engine, name, path):
    job(engine, name, path)()
    return peak_megabytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--engines", default="duckdb,polars")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, large = (str(Path(folder, name)) for name in ("small.parquet", "large.parquet"))
        write(small, arguments.rows)
        write(large, arguments.rows * 10)
        print("| Engine | Function | Over the loop | Over the calls alone | Peak MB | At ten times the rows |")
        print("|---|---|--:|--:|--:|--:|")
        for engine in arguments.engines.split(","):
            for name in FUNCTIONS:
                loop, calls = apart(ratios, engine, name, small)
                peaks = " | ".join(f"{apart(peak, engine, name, path):.0f}" for path in (small, large))
                print(f"| {engine} | `{name}` | {loop:.2f} | {calls:.2f} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
