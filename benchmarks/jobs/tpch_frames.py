"""The 22 TPC-H queries with their validation parameters, in PySpark style."""

from datetime import date
from decimal import Decimal


def net(F):
    return F.col("l_extendedprice") * (1 - F.col("l_discount"))


def during(column, first, end):
    return (column >= first) & (column < end)


def on(F, left, right):
    return F.col(left) == F.col(right)


def nations_of(t, F, region):
    return t.nation.join(t.region.filter(F.col("r_name") == region), on(F, "n_regionkey", "r_regionkey"))


def suppliers_of(t, F, nation):
    return t.supplier.join(t.nation.filter(F.col("n_name") == nation), on(F, "s_nationkey", "n_nationkey"))


def q01(t, F, Window):
    return (
        t.lineitem.filter(F.col("l_shipdate") <= date(1998, 9, 2))
        .groupBy("l_returnflag", "l_linestatus")
        .agg(
            F.sum("l_quantity").alias("sum_qty"),
            F.sum("l_extendedprice").alias("sum_base_price"),
            F.sum(net(F)).alias("sum_disc_price"),
            F.sum(net(F) * (1 + F.col("l_tax"))).alias("sum_charge"),
            F.avg("l_quantity").alias("avg_qty"),
            F.avg("l_extendedprice").alias("avg_price"),
            F.avg("l_discount").alias("avg_disc"),
            F.count("*").alias("count_order"),
        )
        .orderBy("l_returnflag", "l_linestatus")
    )


def q02(t, F, Window):
    suppliers = t.supplier.join(nations_of(t, F, "EUROPE"), on(F, "s_nationkey", "n_nationkey"))
    parts = t.part.filter((F.col("p_size") == 15) & F.col("p_type").like("%BRASS"))
    offers = t.partsupp.join(parts, on(F, "ps_partkey", "p_partkey")).join(suppliers, on(F, "ps_suppkey", "s_suppkey"))
    return (
        offers.withColumn("least", F.min("ps_supplycost").over(Window.partitionBy("p_partkey")))
        .filter(on(F, "ps_supplycost", "least"))
        .select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
        .orderBy(F.desc("s_acctbal"), "n_name", "s_name", "p_partkey")
        .limit(100)
    )


def q03(t, F, Window):
    day = date(1995, 3, 15)
    customers = t.customer.filter(F.col("c_mktsegment") == "BUILDING")
    orders = t.orders.filter(F.col("o_orderdate") < day).join(customers, on(F, "o_custkey", "c_custkey"))
    return (
        t.lineitem.filter(F.col("l_shipdate") > day)
        .join(orders, on(F, "l_orderkey", "o_orderkey"))
        .groupBy("l_orderkey", "o_orderdate", "o_shippriority")
        .agg(F.sum(net(F)).alias("revenue"))
        .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .orderBy(F.desc("revenue"), "o_orderdate")
        .limit(10)
    )


def q04(t, F, Window):
    late = t.lineitem.filter(F.col("l_commitdate") < F.col("l_receiptdate"))
    return (
        t.orders.filter(during(F.col("o_orderdate"), date(1993, 7, 1), date(1993, 10, 1)))
        .join(late, on(F, "o_orderkey", "l_orderkey"), "semi")
        .groupBy("o_orderpriority")
        .agg(F.count("*").alias("order_count"))
        .orderBy("o_orderpriority")
    )


def q05(t, F, Window):
    customers = t.customer.join(nations_of(t, F, "ASIA"), on(F, "c_nationkey", "n_nationkey"))
    orders = t.orders.filter(during(F.col("o_orderdate"), date(1994, 1, 1), date(1995, 1, 1)))
    return (
        t.lineitem.join(orders.join(customers, on(F, "o_custkey", "c_custkey")), on(F, "l_orderkey", "o_orderkey"))
        .join(t.supplier, on(F, "l_suppkey", "s_suppkey") & on(F, "c_nationkey", "s_nationkey"))
        .groupBy("n_name")
        .agg(F.sum(net(F)).alias("revenue"))
        .orderBy(F.desc("revenue"))
    )


def q06(t, F, Window):
    return t.lineitem.filter(
        during(F.col("l_shipdate"), date(1994, 1, 1), date(1995, 1, 1))
        & F.col("l_discount").between(Decimal("0.05"), Decimal("0.07"))
        & (F.col("l_quantity") < 24)
    ).agg(F.sum(F.col("l_extendedprice") * F.col("l_discount")).alias("revenue"))


def q07(t, F, Window):
    pair = t.nation.filter(F.col("n_name").isin("FRANCE", "GERMANY"))
    sellers = t.supplier.join(pair, on(F, "s_nationkey", "n_nationkey")).select(
        "s_suppkey", F.col("n_name").alias("supp_nation")
    )
    buyers = t.customer.join(pair, on(F, "c_nationkey", "n_nationkey")).select(
        "c_custkey", F.col("n_name").alias("cust_nation")
    )
    return (
        t.lineitem.filter(F.col("l_shipdate").between(date(1995, 1, 1), date(1996, 12, 31)))
        .join(sellers, on(F, "l_suppkey", "s_suppkey"))
        .join(t.orders.join(buyers, on(F, "o_custkey", "c_custkey")), on(F, "l_orderkey", "o_orderkey"))
        .filter(F.col("supp_nation") != F.col("cust_nation"))
        .groupBy("supp_nation", "cust_nation", F.year("l_shipdate").alias("l_year"))
        .agg(F.sum(net(F)).alias("revenue"))
        .orderBy("supp_nation", "cust_nation", "l_year")
    )


def q08(t, F, Window):
    buyers = t.customer.join(nations_of(t, F, "AMERICA"), on(F, "c_nationkey", "n_nationkey")).select("c_custkey")
    orders = t.orders.filter(F.col("o_orderdate").between(date(1995, 1, 1), date(1996, 12, 31)))
    share = F.sum(F.when(F.col("n_name") == "BRAZIL", net(F)).otherwise(0)) / F.sum(net(F))
    return (
        t.lineitem.join(t.part.filter(F.col("p_type") == "ECONOMY ANODIZED STEEL"), on(F, "l_partkey", "p_partkey"))
        .join(orders, on(F, "l_orderkey", "o_orderkey"))
        .join(buyers, on(F, "o_custkey", "c_custkey"))
        .join(t.supplier, on(F, "l_suppkey", "s_suppkey"))
        .join(t.nation, on(F, "s_nationkey", "n_nationkey"))
        .groupBy(F.year("o_orderdate").alias("o_year"))
        .agg(share.alias("mkt_share"))
        .orderBy("o_year")
    )


def q09(t, F, Window):
    offers = (
        t.partsupp.join(t.part.filter(F.col("p_name").contains("green")), on(F, "ps_partkey", "p_partkey"))
        .join(t.supplier, on(F, "ps_suppkey", "s_suppkey"))
        .join(t.nation, on(F, "s_nationkey", "n_nationkey"))
    )
    return (
        t.lineitem.join(offers, on(F, "l_partkey", "ps_partkey") & on(F, "l_suppkey", "ps_suppkey"))
        .join(t.orders, on(F, "l_orderkey", "o_orderkey"))
        .groupBy("n_name", F.year("o_orderdate").alias("o_year"))
        .agg(F.sum(net(F) - F.col("ps_supplycost") * F.col("l_quantity")).alias("sum_profit"))
        .orderBy("n_name", F.desc("o_year"))
    )


def q10(t, F, Window):
    orders = t.orders.filter(during(F.col("o_orderdate"), date(1993, 10, 1), date(1994, 1, 1)))
    return (
        t.lineitem.filter(F.col("l_returnflag") == "R")
        .join(orders, on(F, "l_orderkey", "o_orderkey"))
        .join(t.customer, on(F, "o_custkey", "c_custkey"))
        .join(t.nation, on(F, "c_nationkey", "n_nationkey"))
        .groupBy("c_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment")
        .agg(F.sum(net(F)).alias("revenue"))
        .orderBy(F.desc("revenue"), "c_custkey")
        .limit(20)
    )


def q11(t, F, Window):
    stock = t.partsupp.join(suppliers_of(t, F, "GERMANY"), on(F, "ps_suppkey", "s_suppkey"))
    values = stock.groupBy("ps_partkey").agg(F.sum(F.col("ps_supplycost") * F.col("ps_availqty")).alias("value"))
    threshold = values.agg((F.sum("value") * Decimal("0.0001")).alias("threshold"))
    return (
        values.crossJoin(threshold)
        .filter(F.col("value") > F.col("threshold"))
        .select("ps_partkey", "value")
        .orderBy(F.desc("value"), "ps_partkey")
    )


def q12(t, F, Window):
    urgent = F.col("o_orderpriority").isin("1-URGENT", "2-HIGH")
    lines = t.lineitem.filter(
        F.col("l_shipmode").isin("MAIL", "SHIP")
        & (F.col("l_commitdate") < F.col("l_receiptdate"))
        & (F.col("l_shipdate") < F.col("l_commitdate"))
        & during(F.col("l_receiptdate"), date(1994, 1, 1), date(1995, 1, 1))
    )
    return (
        t.orders.join(lines, on(F, "o_orderkey", "l_orderkey"))
        .groupBy("l_shipmode")
        .agg(F.sum(F.when(urgent, 1).otherwise(0)).alias("high"), F.sum(F.when(urgent, 0).otherwise(1)).alias("low"))
        .orderBy("l_shipmode")
    )


def q13(t, F, Window):
    return (
        t.customer.join(
            t.orders, on(F, "c_custkey", "o_custkey") & ~F.col("o_comment").like("%special%requests%"), "left"
        )
        .groupBy("c_custkey")
        .agg(F.count("o_orderkey").alias("c_count"))
        .groupBy("c_count")
        .agg(F.count("*").alias("custdist"))
        .orderBy(F.desc("custdist"), F.desc("c_count"))
    )


def q14(t, F, Window):
    promoted = F.sum(F.when(F.col("p_type").like("PROMO%"), net(F)).otherwise(0))
    return (
        t.lineitem.filter(during(F.col("l_shipdate"), date(1995, 9, 1), date(1995, 10, 1)))
        .join(t.part, on(F, "l_partkey", "p_partkey"))
        .agg((100 * promoted / F.sum(net(F))).alias("promo_revenue"))
    )


def q15(t, F, Window):
    revenue = (
        t.lineitem.filter(during(F.col("l_shipdate"), date(1996, 1, 1), date(1996, 4, 1)))
        .groupBy("l_suppkey")
        .agg(F.sum(net(F)).alias("total_revenue"))
    )
    return (
        revenue.join(revenue.agg(F.max("total_revenue").alias("best")), on(F, "total_revenue", "best"))
        .join(t.supplier, on(F, "l_suppkey", "s_suppkey"))
        .select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue")
        .orderBy("s_suppkey")
    )


def q16(t, F, Window):
    parts = t.part.filter(
        (F.col("p_brand") != "Brand#45")
        & ~F.col("p_type").like("MEDIUM POLISHED%")
        & F.col("p_size").isin(49, 14, 23, 45, 19, 3, 36, 9)
    )
    criticised = t.supplier.filter(F.col("s_comment").like("%Customer%Complaints%"))
    return (
        t.partsupp.join(parts, on(F, "ps_partkey", "p_partkey"))
        .join(criticised, on(F, "ps_suppkey", "s_suppkey"), "anti")
        .groupBy("p_brand", "p_type", "p_size")
        .agg(F.count_distinct("ps_suppkey").alias("supplier_cnt"))
        .orderBy(F.desc("supplier_cnt"), "p_brand", "p_type", "p_size")
    )


def q17(t, F, Window):
    parts = t.part.filter((F.col("p_brand") == "Brand#23") & (F.col("p_container") == "MED BOX"))
    return (
        t.lineitem.join(parts, on(F, "l_partkey", "p_partkey"))
        .withColumn("usual", F.avg("l_quantity").over(Window.partitionBy("l_partkey")))
        .filter(F.col("l_quantity") < Decimal("0.2") * F.col("usual"))
        .agg((F.sum("l_extendedprice") / 7).alias("avg_yearly"))
    )


def q18(t, F, Window):
    large = t.lineitem.groupBy("l_orderkey").agg(F.sum("l_quantity").alias("quantity")).filter(F.col("quantity") > 300)
    return (
        t.orders.join(large, on(F, "o_orderkey", "l_orderkey"))
        .join(t.customer, on(F, "o_custkey", "c_custkey"))
        .select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "quantity")
        .orderBy(F.desc("o_totalprice"), "o_orderdate")
        .limit(100)
    )


# Brand, containers, least quantity and largest size.
Q19_OFFERS = [
    ("Brand#12", ["SM CASE", "SM BOX", "SM PACK", "SM PKG"], 1, 5),
    ("Brand#23", ["MED BAG", "MED BOX", "MED PKG", "MED PACK"], 10, 10),
    ("Brand#34", ["LG CASE", "LG BOX", "LG PACK", "LG PKG"], 20, 15),
]


def q19(t, F, Window):
    small, medium, large = (
        (F.col("p_brand") == brand)
        & F.col("p_container").isin(containers)
        & F.col("l_quantity").between(least, least + 10)
        & F.col("p_size").between(1, size)
        for brand, containers, least, size in Q19_OFFERS
    )
    return (
        t.lineitem.filter(F.col("l_shipmode").isin("AIR", "AIR REG") & (F.col("l_shipinstruct") == "DELIVER IN PERSON"))
        .join(t.part, on(F, "l_partkey", "p_partkey"))
        .filter(small | medium | large)
        .agg(F.sum(net(F)).alias("revenue"))
    )


def q20(t, F, Window):
    forest = t.part.filter(F.col("p_name").startswith("forest"))
    shipped = (
        t.lineitem.filter(during(F.col("l_shipdate"), date(1994, 1, 1), date(1995, 1, 1)))
        .join(forest, on(F, "l_partkey", "p_partkey"), "semi")
        .groupBy("l_partkey", "l_suppkey")
        .agg(F.sum("l_quantity").alias("shipped"))
    )
    excess = t.partsupp.join(shipped, on(F, "ps_partkey", "l_partkey") & on(F, "ps_suppkey", "l_suppkey")).filter(
        F.col("ps_availqty") > Decimal("0.5") * F.col("shipped")
    )
    return (
        suppliers_of(t, F, "CANADA")
        .join(excess, on(F, "s_suppkey", "ps_suppkey"), "semi")
        .select("s_name", "s_address")
        .orderBy("s_name")
    )


def q21(t, F, Window):
    late = F.col("l_receiptdate") > F.col("l_commitdate")
    waiting = (
        t.lineitem.filter(late)
        .join(suppliers_of(t, F, "SAUDI ARABIA"), on(F, "l_suppkey", "s_suppkey"))
        .join(t.orders.filter(F.col("o_orderstatus") == "F"), on(F, "l_orderkey", "o_orderkey"))
        .select("o_orderkey", "s_suppkey", "s_name")
    )
    other = on(F, "o_orderkey", "l_orderkey") & (F.col("s_suppkey") != F.col("l_suppkey"))
    return (
        waiting.join(t.lineitem, other, "semi")
        .join(t.lineitem.filter(late), other, "anti")
        .groupBy("s_name")
        .agg(F.count("*").alias("numwait"))
        .orderBy(F.desc("numwait"), "s_name")
        .limit(100)
    )


Q22_CODES = ["13", "31", "23", "29", "30", "18", "17"]


def q22(t, F, Window):
    customers = t.customer.withColumn("code", F.left("c_phone", F.lit(2))).filter(F.col("code").isin(Q22_CODES))
    usual = customers.filter(F.col("c_acctbal") > 0).agg(F.avg("c_acctbal").alias("usual"))
    return (
        customers.crossJoin(usual)
        .filter(F.col("c_acctbal") > F.col("usual"))
        .join(t.orders, on(F, "c_custkey", "o_custkey"), "anti")
        .groupBy("code")
        .agg(F.count("*").alias("numcust"), F.sum("c_acctbal").alias("totacctbal"))
        .orderBy("code")
    )
