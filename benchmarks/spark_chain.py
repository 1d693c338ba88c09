"""A long chain of steps that each read a column twice, over plain PySpark: python -m benchmarks.spark_chain [steps]

The rows come from `range`, so Spark generates code for the plan as it does over files.
"""

import os
import sys
import time
from functools import partial, reduce

import etlantic as et
from benchmarks.measures import seconds
from etlantic.interface.discovery import get_compiler

ROWS = 1_000


def chain(frame, functions, steps, start):
    def step(frame, number):
        value = functions.col("id")
        return frame.withColumn("id", (value * 3 + value + number) % 1009)

    return sorted(map(tuple, reduce(step, range(start, start + steps), frame).collect()))


def ratio(steps=1_000):
    """Of wall times, as the work is the JVM's. The warm-up has other constants, so no generated code is used again."""
    from pyspark.sql import functions

    # Spark recurses over the plan, and a few hundred projections fill the JVM's usual stack.
    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", "--driver-memory 4g --driver-java-options -Xss64m pyspark-shell")
    numbers = get_compiler("spark").connect(None, []).range(ROWS)
    sides = partial(chain, et.frame(numbers), et.functions), partial(chain, numbers, functions)
    for side in sides:
        side(steps // 10, steps)
    results = []
    ours, plain = (seconds(lambda side=side: results.append(side(steps, 0)), time.perf_counter) for side in sides)
    assert results[0] == results[1]
    return ours / plain


if __name__ == "__main__":
    print(f"{ratio(*map(int, sys.argv[1:])):.2f}")
