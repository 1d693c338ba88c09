"""Records real PySpark's answers: `python -m tests.differential.record [--new] [family ...]`."""

import argparse
import json

import pyspark.sql
import pyspark.sql.functions
from pyspark import StorageLevel

from tests.differential.corpus import FAMILIES, Runner, answers_path, read_answers, read_cases, zones_of


def describe(error):
    condition = error.getCondition() if hasattr(error, "getCondition") else None
    return {"error": condition or type(error).__name__}


def record(runner, family, only_new):
    cases, known = read_cases(family), read_answers(family)
    wanted = [case for case in cases if not (only_new and case.key in known)]
    if pyspark.sql.is_remote():
        wanted = [case for case in wanted if "classic" not in case.marks]
    answers = known | runner.run(wanted, alone=lambda case: "error" in known.get(case.key, {"error"}))
    lines = [json.dumps({"case": case.key, **answers[case.key]}, ensure_ascii=False) + "\n" for case in cases]
    answers_path(family).write_text("".join(lines), encoding="utf-8")
    print(f"{family}: recorded {len(wanted)} of {len(cases)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--new", action="store_true", help="record only the cases that have no answer yet")
    arguments = parser.parse_args()
    spark = pyspark.sql.SparkSession.builder.getOrCreate()
    spark.conf.set("spark.sql.shuffle.partitions", "1")
    runner = Runner(spark, pyspark.sql, StorageLevel, describe)
    for family in arguments.families:
        with zones_of(family, spark):
            record(runner, family, arguments.new)


if __name__ == "__main__":
    main()
