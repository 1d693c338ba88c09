"""The ETL jobs as DuckDB SQL."""

strings = """
SELECT tag, sum(length(comment)), max(comment), max(clerk) FROM (
  SELECT upper(trim(o_comment)) AS comment, lower(concat_ws('-', o_orderstatus, o_orderpriority)) AS tag,
         regexp_replace(o_clerk, '[^0-9]+', '', 'g') AS clerk FROM orders)
GROUP BY ALL ORDER BY 1"""

integers = """
SELECT mixed % 10, sum(mixed), max(l_orderkey * 3 + l_linenumber)
FROM (SELECT *, l_partkey * l_suppkey + l_orderkey - l_partkey AS mixed FROM lineitem) GROUP BY ALL ORDER BY 1"""

casts = "SELECT sum(key::BIGINT), sum(price::DECIMAL(15, 2)), max(day::DATE) FROM order_text"

windows = """
SELECT max(nth), sum(spent), count(before) FROM (
  SELECT row_number() OVER history AS nth, sum(o_totalprice) OVER (history ROWS UNBOUNDED PRECEDING) AS spent,
         lag(o_orderdate) OVER history AS before
  FROM orders WINDOW history AS (PARTITION BY o_custkey ORDER BY o_orderkey))"""

latest = """
SELECT count(*), sum(o_totalprice), max(o_clerk) FROM (
  FROM orders QUALIFY row_number() OVER (PARTITION BY o_custkey ORDER BY o_orderdate DESC, o_orderkey DESC) = 1)"""

nested = """
SELECT line.mode, sum(line.quantity), max(line.part)
FROM (SELECT unnest(lines) AS line FROM baskets WHERE len(lines) > 2)
GROUP BY ALL ORDER BY 1"""
