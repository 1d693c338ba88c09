"""The ETL jobs in lazy Polars."""

import polars as pl
from polars import col as c


def strings(t):
    cleaned = t.orders.select(
        comment=c.o_comment.str.strip_chars(" ").str.to_uppercase(),
        tag=pl.concat_str("o_orderstatus", "o_orderpriority", separator="-").str.to_lowercase(),
        clerk=c.o_clerk.str.replace_all("[^0-9]+", ""),
    )
    return (
        cleaned.group_by("tag")
        .agg(c.comment.str.len_chars().sum().alias("size"), c.comment.max(), c.clerk.max())
        .sort("tag")
    )


def integers(t):
    return (
        t.lineitem.with_columns(mixed=c.l_partkey * c.l_suppkey + c.l_orderkey - c.l_partkey)
        .group_by(bucket=c.mixed % 10)
        .agg(c.mixed.sum(), (c.l_orderkey * 3 + c.l_linenumber).max())
        .sort("bucket")
    )


def casts(t):
    return t.order_text.select(
        c.key.cast(pl.Int64).sum(), c.price.cast(pl.Decimal(15, 2)).sum(), c.day.str.to_date("%Y-%m-%d").max()
    )


def windows(t):
    return (
        t.orders.sort("o_orderkey")
        .select(
            nth=pl.int_range(1, pl.len() + 1).over("o_custkey"),
            spent=c.o_totalprice.cum_sum().over("o_custkey"),
            before=c.o_orderdate.shift().over("o_custkey"),
        )
        .select(c.nth.max(), c.spent.sum(), c.before.count())
    )


def latest(t):
    return (
        t.orders.sort("o_orderdate", "o_orderkey", descending=True)
        .unique("o_custkey", keep="first")
        .select(pl.len(), c.o_totalprice.sum(), c.o_clerk.max())
    )


def nested(t):
    return (
        t.baskets.filter(c.lines.list.len() > 2)
        .select("lines")
        .explode("lines")
        .unnest("lines")
        .group_by("mode")
        .agg(c.quantity.sum(), c.part.max())
        .sort("mode")
    )
