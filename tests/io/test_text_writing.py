"""The quick ways of writing text and partitions give what Python's own libraries read back."""

import csv
import datetime as dt
import json
import random
from collections import Counter

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.io.files.writing import streams


@pytest.mark.parametrize("seed", range(4))
def test_long_columns_read_back(seed, tmp_path):
    draw = random.Random(seed)
    words = ["a", 'say "x"', "x,y", "é\\", "a\nb", " a", "\x01\t", "+49 30"] + [None] * (seed % 2)
    rows = [
        {
            "few": draw.choice(words),
            "many": f"{draw.choice(words)}{n}",
            "x": draw.choice([1.0, -0.0, 2.5, 1e21, 123456789.0, draw.random()]),
            "at": dt.datetime(1969, 12, 31, 23) + dt.timedelta(seconds=n, microseconds=n % 2 * (seed > 1)),
        }
        for n in range(2500)
    ]
    frame = et.frame(pa.Table.from_pylist(rows), engine="duckdb").orderBy("at")
    et.write({"csv": frame, "jsonl": frame}, {name: tmp_path / f"out.{name}" for name in ("csv", "jsonl")})
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
        found = [(row["few"] or None, row["many"], row["x"], row["at"]) for row in csv.DictReader(file)]
    assert found == [(row["few"], row["many"], repr(row["x"]), str(row["at"])) for row in rows]
    lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines == [
        json.dumps(row, ensure_ascii=False, separators=(",", ":"), default=dt.datetime.isoformat) for row in rows
    ]


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_each_partition_gets_one_file_however_many_there_are(kind, tmp_path, monkeypatch):
    for name, value in {"_MAX_OPEN_FILES": 3, "_DEAL_BYTES": 500, "_PIECE_ROWS": 20}.items():
        monkeypatch.setattr(streams, name, value)
    rows = [{"n": n, "tags": [str(n)] * (n % 3), "key": n % 11 + n // 290 * 20} for n in range(300)]
    frame = et.frame(pa.Table.from_pylist(rows), engine="duckdb").orderBy("n")
    et.write({"out": frame}, {"out": et.File(out := tmp_path / "out", format=kind, partition_by="key")})
    assert Counter(part.parent.name for part in out.glob("*/part-*")) == {f"key={row['key']}": 1 for row in rows}
    found = et.frame(out, engine="duckdb").toArrow().to_pylist()
    assert sorted(found, key=lambda row: row["key"]) == sorted(rows, key=lambda row: row["key"])
