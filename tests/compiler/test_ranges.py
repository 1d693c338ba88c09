"""Checks are left out only where an input's statistics prove that they cannot fire."""

from decimal import Decimal
from fractions import Fraction

import attrs
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import etlantic as et
from etlantic import Input, Output
from etlantic import functions as F
from etlantic.errors import Code
from etlantic.testing import run_conformance


@attrs.define
class Number:
    x: int


@et.transformation
def squared(numbers: Input[Number]) -> Output[Number]:
    return numbers.select((numbers.x * numbers.x).alias("x"))


def as_file(table, path, **options):
    pq.write_table(table, path, row_group_size=1, **options)
    return path


def test_small_values_need_no_check(tmp_path, capsys, monkeypatch):
    for data in (table := pa.table({"x": [3, -4]}), as_file(table, tmp_path / "x.parquet")):
        for setting, checked in (("on", False), ("off", True)):
            monkeypatch.setenv("ETLANTIC_REWRITES", setting)
            et.frame(data).select(F.col("x") * F.col("x")).explain()
            assert (Code.OVERFLOW in capsys.readouterr().out) is checked


@pytest.mark.parametrize("statistics", [True, False])
@pytest.mark.parametrize(("bad", "code"), [(-(2**32), Code.OVERFLOW), (None, Code.NULL_VALUE)])
def test_a_plan_compiled_for_good_data_still_fails_on_bad(bad, code, statistics, engine, tmp_path):
    def run(name, *values):
        path = as_file(pa.table({"x": values}), tmp_path / name, write_statistics=statistics)
        return sorted(et.run(squared, {"numbers": path}, engine=engine)["result"].collect())

    assert run("good.parquet", 3, -4) == [(9,), (16,)]
    with pytest.raises(et.EtlanticError) as caught:
        run("bad.parquet", 3, bad)
    assert caught.value.code == code


@pytest.mark.parametrize("price", ["12.34", "9999999.99", "9999999999999.99"])
def test_decimal_products_are_exact_on_both_sides_of_64_bits(price, engine):
    price = Decimal(price)
    frame = et.frame([(price,), (-price,)], "p decimal(15,2)", engine=engine)
    total = frame.agg(F.sum(frame.p * frame.p - frame.p)).first()[0]
    assert Fraction(total) == 2 * Fraction(price) ** 2


@pytest.mark.parametrize("name", ["duckdb", "polars"])
def test_the_kit_passes_with_the_rewrites_off(name, monkeypatch):
    monkeypatch.setenv("ETLANTIC_REWRITES", "off")
    report = run_conformance(name, families=["arithmetic", "aggregates", "failures", "relations", "windows"])
    assert report.ok, str(report)


@pytest.mark.parametrize(("amount", "is_checked"), [("12.34", False), ("9" * 24 + ".99", True)])
def test_a_total_has_the_bounds_of_its_values_times_any_count(amount, is_checked, engine, tmp_path):
    path = as_file(pa.table({"x": pa.array([Decimal(amount)] * 2, pa.decimal128(26, 2))}), tmp_path / "x.parquet")
    total = et.frame(path, engine=engine).agg(F.sum("x").cast("decimal(38,6)"))
    assert Fraction(total.first()[0]) == 2 * Fraction(amount)
    finer = et.frame(path, engine=engine).agg(F.sum("x").cast("decimal(38,14)"))
    if not is_checked:
        assert Fraction(finer.first()[0]) == 2 * Fraction(amount)
        return
    with pytest.raises(et.EtlanticError) as caught:
        finer.collect()
    assert caught.value.code == Code.OVERFLOW


def test_the_cast_of_a_small_total_needs_no_check(tmp_path, capsys):
    path = as_file(pa.table({"x": pa.array([Decimal("12.34")], pa.decimal128(26, 2))}), tmp_path / "x.parquet")
    for kind, is_checked in (("decimal(38,6)", False), ("decimal(20,2)", True)):
        et.frame(path).agg(F.sum("x").cast(kind)).explain()
        assert (Code.OVERFLOW in capsys.readouterr().out) is is_checked
