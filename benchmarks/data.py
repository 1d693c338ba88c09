"""Generates the benchmark's Parquet files."""

import subprocess
import sys
from pathlib import Path

import duckdb

DERIVED = {
    "order_text": (
        "SELECT o_orderkey::TEXT AS key, o_totalprice::TEXT AS price, o_orderdate::TEXT AS day FROM '{}/orders.parquet'"
    ),
    "baskets": (
        "SELECT l_orderkey, list(struct_pack(part := l_partkey, quantity := l_quantity, mode := l_shipmode)) AS lines "
        "FROM '{}/lineitem.parquet' GROUP BY ALL"
    ),
}


def generate(folder: Path, scale: float) -> Path:
    """The folder of one scale factor. It is filled on first use."""
    folder = folder / f"scale-{scale:g}"
    if not (folder / "supplier.parquet").exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", str(scale), "--output-dir", folder], check=True)
    for name, query in DERIVED.items():
        if not (folder / f"{name}.parquet").exists():
            duckdb.sql(query.format(folder)).write_parquet(str(folder / f"{name}.parquet"))
    return folder
