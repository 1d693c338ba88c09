"""Three TPC-H queries in whichever peers are installed: pip install sqlframe ibis-framework narwhals"""

import importlib.util
from datetime import date
from decimal import Decimal

from benchmarks.contenders import source, tables

JOBS = ["q01", "q03", "q06"]
LOW, HIGH = Decimal("0.05"), Decimal("0.07")


def sqlframe(folder):
    from sqlframe.duckdb import DuckDBSession, Window, functions

    frames = tables(folder, DuckDBSession().read.parquet)
    return lambda job: source(job, "frames")(frames, functions, Window).toArrow()


def ibis(folder):
    import ibis
    from ibis import _

    backend = ibis.duckdb.connect()
    t, net = tables(folder, backend.read_parquet), _.l_extendedprice * (1 - _.l_discount)

    def q01():
        sums = [_.l_quantity, _.l_extendedprice, net, net * (1 + _.l_tax)]
        measures = [
            *(value.sum() for value in sums),
            _.l_quantity.mean(),
            _.l_extendedprice.mean(),
            _.l_discount.mean(),
            _.count(),
        ]
        grouped = t.lineitem.filter(_.l_shipdate <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus")
        return grouped.agg(**{f"m{at}": value for at, value in enumerate(measures)}).order_by(
            "l_returnflag", "l_linestatus"
        )

    def q03():
        day = date(1995, 3, 15)
        orders = t.orders.filter(_.o_orderdate < day).join(
            t.customer.filter(_.c_mktsegment == "BUILDING"), [("o_custkey", "c_custkey")]
        )
        lines = t.lineitem.filter(_.l_shipdate > day).join(orders, [("l_orderkey", "o_orderkey")])
        grouped = lines.group_by("l_orderkey", "o_orderdate", "o_shippriority").agg(revenue=net.sum())
        return (
            grouped.select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
            .order_by(_.revenue.desc(), "o_orderdate")
            .limit(10)
        )

    def q06():
        year = _.l_shipdate.between(date(1994, 1, 1), date(1994, 12, 31))
        lines = t.lineitem.filter(year, _.l_discount.between(LOW, HIGH), _.l_quantity < 24)
        return lines.aggregate(revenue=(_.l_extendedprice * _.l_discount).sum())

    # Ibis gives a product its operands' scale, so its own conversion to Arrow fails on these results.
    return lambda job: backend.con.sql(backend.compile({"q01": q01, "q03": q03, "q06": q06}[job]())).to_arrow_table()


def narwhals(folder):
    import duckdb
    import narwhals as nw

    connection, c = duckdb.connect(), nw.col
    t, net = (
        tables(folder, lambda path: nw.from_native(connection.read_parquet(path))),
        c("l_extendedprice") * (1 - c("l_discount")),
    )

    def q01():
        lines = t.lineitem.filter(c("l_shipdate") <= date(1998, 9, 2)).with_columns(
            net=net, charge=net * (1 + c("l_tax"))
        )
        sums = c("l_quantity", "l_extendedprice", "net", "charge").sum()
        means = c("l_quantity", "l_extendedprice", "l_discount").mean().name.suffix("_mean")
        return (
            lines.group_by("l_returnflag", "l_linestatus")
            .agg(sums, means, nw.len())
            .sort("l_returnflag", "l_linestatus")
        )

    def q03():
        day, customers = date(1995, 3, 15), t.customer.filter(c("c_mktsegment") == "BUILDING")
        orders = t.orders.filter(c("o_orderdate") < day).join(customers, left_on="o_custkey", right_on="c_custkey")
        lines = t.lineitem.filter(c("l_shipdate") > day).join(orders, left_on="l_orderkey", right_on="o_orderkey")
        grouped = (
            lines.with_columns(revenue=net)
            .group_by("l_orderkey", "o_orderdate", "o_shippriority")
            .agg(c("revenue").sum())
        )
        ranked = grouped.sort("revenue", "o_orderdate", descending=[True, False])
        return ranked.select("l_orderkey", "revenue", "o_orderdate", "o_shippriority").head(10)

    def q06():
        year = c("l_shipdate").is_between(date(1994, 1, 1), date(1994, 12, 31))
        lines = t.lineitem.filter(year, c("l_discount").is_between(LOW, HIGH), c("l_quantity") < 24)
        return lines.select((c("l_extendedprice") * c("l_discount")).sum())

    return lambda job: {"q01": q01, "q03": q03, "q06": q06}[job]().to_native().to_arrow_table()


def installed():
    return [peer for peer in (sqlframe, ibis, narwhals) if importlib.util.find_spec(peer.__name__)]
