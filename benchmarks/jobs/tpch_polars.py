"""The 22 TPC-H queries in lazy Polars. Products keep Polars' own scale, so their sums are only close to exact."""

from datetime import date
from decimal import Decimal

import polars as pl
from polars import col as c

from benchmarks.jobs.tpch_frames import Q19_OFFERS, Q22_CODES

NET = c.l_extendedprice * (1 - c.l_discount)


def during(column, first, end):
    return column.is_between(first, end, closed="left")


def join(left, right, left_on, right_on, how="inner"):
    return left.join(right, left_on=left_on, right_on=right_on, how=how)


def nations_of(t, region):
    return join(t.nation, t.region.filter(c.r_name == region), "n_regionkey", "r_regionkey")


def suppliers_of(t, nation):
    return join(t.supplier, t.nation.filter(c.n_name == nation), "s_nationkey", "n_nationkey")


def q01(t):
    return (
        t.lineitem.filter(c.l_shipdate <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=c.l_quantity.sum(),
            sum_base_price=c.l_extendedprice.sum(),
            sum_disc_price=NET.sum(),
            sum_charge=(NET * (1 + c.l_tax)).sum(),
            avg_qty=c.l_quantity.mean(),
            avg_price=c.l_extendedprice.mean(),
            avg_disc=c.l_discount.mean(),
            count_order=pl.len(),
        )
        .sort("l_returnflag", "l_linestatus")
    )


def q02(t):
    suppliers = join(t.supplier, nations_of(t, "EUROPE"), "s_nationkey", "n_nationkey")
    parts = t.part.filter(c.p_size == 15, c.p_type.str.ends_with("BRASS"))
    return (
        join(join(t.partsupp, parts, "ps_partkey", "p_partkey"), suppliers, "ps_suppkey", "s_suppkey")
        .filter(c.ps_supplycost == c.ps_supplycost.min().over("ps_partkey"))
        .select("s_acctbal", "s_name", "n_name", "ps_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
        .sort("s_acctbal", "n_name", "s_name", "ps_partkey", descending=[True, False, False, False])
        .head(100)
    )


def q03(t):
    day = date(1995, 3, 15)
    customers = t.customer.filter(c.c_mktsegment == "BUILDING")
    orders = join(t.orders.filter(c.o_orderdate < day), customers, "o_custkey", "c_custkey")
    return (
        join(t.lineitem.filter(c.l_shipdate > day), orders, "l_orderkey", "o_orderkey")
        .group_by("l_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=NET.sum())
        .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .sort("revenue", "o_orderdate", descending=[True, False])
        .head(10)
    )


def q04(t):
    orders = t.orders.filter(during(c.o_orderdate, date(1993, 7, 1), date(1993, 10, 1)))
    late = t.lineitem.filter(c.l_commitdate < c.l_receiptdate)
    return (
        join(orders, late, "o_orderkey", "l_orderkey", "semi").group_by("o_orderpriority").len().sort("o_orderpriority")
    )


def q05(t):
    customers = join(t.customer, nations_of(t, "ASIA"), "c_nationkey", "n_nationkey")
    orders = t.orders.filter(during(c.o_orderdate, date(1994, 1, 1), date(1995, 1, 1)))
    lines = join(t.lineitem, join(orders, customers, "o_custkey", "c_custkey"), "l_orderkey", "o_orderkey")
    return (
        join(lines, t.supplier, ["l_suppkey", "c_nationkey"], ["s_suppkey", "s_nationkey"])
        .group_by("n_name")
        .agg(revenue=NET.sum())
        .sort("revenue", descending=True)
    )


def q06(t):
    return t.lineitem.filter(
        during(c.l_shipdate, date(1994, 1, 1), date(1995, 1, 1)),
        c.l_discount.is_between(Decimal("0.05"), Decimal("0.07")),
        c.l_quantity < 24,
    ).select((c.l_extendedprice * c.l_discount).sum())


def q07(t):
    pair = t.nation.filter(c.n_name.is_in(["FRANCE", "GERMANY"]))
    sellers = join(t.supplier, pair, "s_nationkey", "n_nationkey").select("s_suppkey", supp_nation="n_name")
    buyers = join(t.customer, pair, "c_nationkey", "n_nationkey").select("c_custkey", cust_nation="n_name")
    lines = t.lineitem.filter(c.l_shipdate.is_between(date(1995, 1, 1), date(1996, 12, 31)))
    orders = join(t.orders, buyers, "o_custkey", "c_custkey")
    return (
        join(join(lines, sellers, "l_suppkey", "s_suppkey"), orders, "l_orderkey", "o_orderkey")
        .filter(c.supp_nation != c.cust_nation)
        .group_by("supp_nation", "cust_nation", l_year=c.l_shipdate.dt.year())
        .agg(NET.sum())
        .sort("supp_nation", "cust_nation", "l_year")
    )


def q08(t):
    buyers = join(t.customer, nations_of(t, "AMERICA"), "c_nationkey", "n_nationkey").select("c_custkey")
    orders = t.orders.filter(c.o_orderdate.is_between(date(1995, 1, 1), date(1996, 12, 31)))
    return (
        join(t.lineitem, t.part.filter(c.p_type == "ECONOMY ANODIZED STEEL"), "l_partkey", "p_partkey")
        .pipe(join, orders, "l_orderkey", "o_orderkey")
        .pipe(join, buyers, "o_custkey", "c_custkey")
        .pipe(join, t.supplier, "l_suppkey", "s_suppkey")
        .pipe(join, t.nation, "s_nationkey", "n_nationkey")
        .group_by(o_year=c.o_orderdate.dt.year())
        .agg(part=pl.when(c.n_name == "BRAZIL").then(NET).sum(), whole=NET.sum())
        .select("o_year", c.part.cast(pl.Float64) / c.whole.cast(pl.Float64))
        .sort("o_year")
    )


def q09(t):
    offers = (
        join(t.partsupp, t.part.filter(c.p_name.str.contains("green", literal=True)), "ps_partkey", "p_partkey")
        .pipe(join, t.supplier, "ps_suppkey", "s_suppkey")
        .pipe(join, t.nation, "s_nationkey", "n_nationkey")
    )
    return (
        join(t.lineitem, offers, ["l_partkey", "l_suppkey"], ["ps_partkey", "ps_suppkey"])
        .pipe(join, t.orders, "l_orderkey", "o_orderkey")
        .group_by("n_name", o_year=c.o_orderdate.dt.year())
        .agg((NET - c.ps_supplycost * c.l_quantity).sum())
        .sort("n_name", "o_year", descending=[False, True])
    )


def q10(t):
    orders = t.orders.filter(during(c.o_orderdate, date(1993, 10, 1), date(1994, 1, 1)))
    return (
        join(t.lineitem.filter(c.l_returnflag == "R"), orders, "l_orderkey", "o_orderkey")
        .pipe(join, t.customer, "o_custkey", "c_custkey")
        .pipe(join, t.nation, "c_nationkey", "n_nationkey")
        .group_by("o_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment")
        .agg(revenue=NET.sum())
        .sort("revenue", "o_custkey", descending=[True, False])
        .head(20)
    )


def q11(t):
    return (
        join(t.partsupp, suppliers_of(t, "GERMANY"), "ps_suppkey", "s_suppkey")
        .group_by("ps_partkey")
        .agg(value=(c.ps_supplycost * c.ps_availqty).sum())
        .filter(c.value > c.value.sum() * Decimal("0.0001"))
        .sort("value", "ps_partkey", descending=[True, False])
    )


def q12(t):
    urgent = c.o_orderpriority.is_in(["1-URGENT", "2-HIGH"])
    lines = t.lineitem.filter(
        c.l_shipmode.is_in(["MAIL", "SHIP"]),
        c.l_commitdate < c.l_receiptdate,
        c.l_shipdate < c.l_commitdate,
        during(c.l_receiptdate, date(1994, 1, 1), date(1995, 1, 1)),
    )
    matched = join(t.orders, lines, "o_orderkey", "l_orderkey")
    return matched.group_by("l_shipmode").agg(high=urgent.sum(), low=(~urgent).sum()).sort("l_shipmode")


def q13(t):
    return (
        join(
            t.customer,
            t.orders.filter(~c.o_comment.str.contains("special.*requests")),
            "c_custkey",
            "o_custkey",
            "left",
        )
        .group_by("c_custkey")
        .agg(c_count=c.o_orderkey.count())
        .group_by("c_count")
        .len()
        .sort("len", "c_count", descending=True)
    )


def q14(t):
    lines = t.lineitem.filter(during(c.l_shipdate, date(1995, 9, 1), date(1995, 10, 1)))
    promoted = pl.when(c.p_type.str.starts_with("PROMO")).then(NET).sum()
    return join(lines, t.part, "l_partkey", "p_partkey").select(
        100 * promoted.cast(pl.Float64) / NET.sum().cast(pl.Float64)
    )


def q15(t):
    return (
        t.lineitem.filter(during(c.l_shipdate, date(1996, 1, 1), date(1996, 4, 1)))
        .group_by("l_suppkey")
        .agg(total=NET.sum())
        .filter(c.total == c.total.max())
        .pipe(join, t.supplier, "l_suppkey", "s_suppkey")
        .select("l_suppkey", "s_name", "s_address", "s_phone", "total")
        .sort("l_suppkey")
    )


def q16(t):
    parts = t.part.filter(
        c.p_brand != "Brand#45",
        ~c.p_type.str.starts_with("MEDIUM POLISHED"),
        c.p_size.is_in([49, 14, 23, 45, 19, 3, 36, 9]),
    )
    return (
        join(t.partsupp, parts, "ps_partkey", "p_partkey")
        .pipe(
            join, t.supplier.filter(c.s_comment.str.contains("Customer.*Complaints")), "ps_suppkey", "s_suppkey", "anti"
        )
        .group_by("p_brand", "p_type", "p_size")
        .agg(suppliers=c.ps_suppkey.n_unique())
        .sort("suppliers", "p_brand", "p_type", "p_size", descending=[True, False, False, False])
    )


def q17(t):
    parts = t.part.filter(c.p_brand == "Brand#23", c.p_container == "MED BOX")
    return (
        join(t.lineitem, parts, "l_partkey", "p_partkey")
        .filter(c.l_quantity < 0.2 * c.l_quantity.mean().over("l_partkey"))
        .select(pl.when(pl.len() > 0).then(c.l_extendedprice.sum().cast(pl.Float64) / 7))
    )


def q18(t):
    large = t.lineitem.group_by("l_orderkey").agg(quantity=c.l_quantity.sum()).filter(c.quantity > 300)
    return (
        join(join(t.orders, large, "o_orderkey", "l_orderkey"), t.customer, "o_custkey", "c_custkey")
        .select("c_name", "o_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "quantity")
        .sort("o_totalprice", "o_orderdate", descending=[True, False])
        .head(100)
    )


def q19(t):
    small, medium, large = (
        (c.p_brand == brand)
        & c.p_container.is_in(containers)
        & c.l_quantity.is_between(least, least + 10)
        & c.p_size.is_between(1, size)
        for brand, containers, least, size in Q19_OFFERS
    )
    lines = t.lineitem.filter(c.l_shipmode.is_in(["AIR", "AIR REG"]), c.l_shipinstruct == "DELIVER IN PERSON")
    return join(lines, t.part, "l_partkey", "p_partkey").filter(small | medium | large).select(NET.sum())


def q20(t):
    shipped = (
        t.lineitem.filter(during(c.l_shipdate, date(1994, 1, 1), date(1995, 1, 1)))
        .pipe(join, t.part.filter(c.p_name.str.starts_with("forest")), "l_partkey", "p_partkey", "semi")
        .group_by("l_partkey", "l_suppkey")
        .agg(shipped=c.l_quantity.sum())
    )
    stock = join(t.partsupp, shipped, ["ps_partkey", "ps_suppkey"], ["l_partkey", "l_suppkey"])
    excess = stock.filter(c.ps_availqty > Decimal("0.5") * c.shipped)
    return (
        join(suppliers_of(t, "CANADA"), excess, "s_suppkey", "ps_suppkey", "semi")
        .select("s_name", "s_address")
        .sort("s_name")
    )


def q21(t):
    late = t.lineitem.filter(c.l_receiptdate > c.l_commitdate)
    waiting = (
        join(late, suppliers_of(t, "SAUDI ARABIA"), "l_suppkey", "s_suppkey")
        .pipe(join, t.orders.filter(c.o_orderstatus == "F"), "l_orderkey", "o_orderkey")
        .select("l_orderkey", "s_name", own="l_suppkey")
    )

    def others(frame, lines, how):
        return frame.join(
            frame.join(lines, on="l_orderkey").filter(c.own != c.l_suppkey), on=["l_orderkey", "own"], how=how
        )

    alone = others(others(waiting, t.lineitem, "semi"), late, "anti")
    return alone.group_by("s_name").len().sort("len", "s_name", descending=[True, False]).head(100)


def q22(t):
    return (
        t.customer.with_columns(code=c.c_phone.str.head(2))
        .filter(c.code.is_in(Q22_CODES))
        .filter(c.c_acctbal > c.c_acctbal.filter(c.c_acctbal > 0).mean())
        .pipe(join, t.orders, "c_custkey", "o_custkey", "anti")
        .group_by("code")
        .agg(pl.len(), c.c_acctbal.sum())
        .sort("code")
    )
