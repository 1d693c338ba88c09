"""The 22 TPC-H queries as DuckDB SQL, by the same method as the frame versions."""

from benchmarks.jobs.tpch_frames import Q19_OFFERS, Q22_CODES

_NET = "l_extendedprice * (1 - l_discount)"
_Q19 = " OR ".join(
    f"(p_brand = '{brand}' AND p_container IN {tuple(containers)} "
    f"AND l_quantity BETWEEN {least} AND {least + 10} AND p_size BETWEEN 1 AND {size})"
    for brand, containers, least, size in Q19_OFFERS
)

q01 = f"""
SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({_NET}), sum({_NET} * (1 + l_tax)),
       avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY 1, 2"""

q02 = """
SELECT s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
FROM partsupp JOIN part ON ps_partkey = p_partkey JOIN supplier ON ps_suppkey = s_suppkey
JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey
WHERE p_size = 15 AND p_type LIKE '%BRASS' AND r_name = 'EUROPE'
QUALIFY ps_supplycost = min(ps_supplycost) OVER (PARTITION BY p_partkey)
ORDER BY s_acctbal DESC, n_name, s_name, p_partkey LIMIT 100"""

q03 = f"""
SELECT l_orderkey, sum({_NET}) AS revenue, o_orderdate, o_shippriority
FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
GROUP BY ALL ORDER BY revenue DESC, o_orderdate LIMIT 10"""

q04 = """
SELECT o_orderpriority, count(*)
FROM orders SEMI JOIN lineitem ON o_orderkey = l_orderkey AND l_commitdate < l_receiptdate
WHERE o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01' GROUP BY ALL ORDER BY 1"""

q05 = f"""
SELECT n_name, sum({_NET}) AS revenue
FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
JOIN supplier ON l_suppkey = s_suppkey AND c_nationkey = s_nationkey
JOIN nation ON c_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey
WHERE r_name = 'ASIA' AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
GROUP BY ALL ORDER BY revenue DESC"""

q06 = """
SELECT sum(l_extendedprice * l_discount) FROM lineitem
WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
  AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"""

q07 = f"""
SELECT seller.n_name, buyer.n_name, year(l_shipdate), sum({_NET})
FROM lineitem JOIN supplier ON l_suppkey = s_suppkey JOIN nation seller ON s_nationkey = seller.n_nationkey
JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
JOIN nation buyer ON c_nationkey = buyer.n_nationkey
WHERE seller.n_name IN ('FRANCE', 'GERMANY') AND buyer.n_name IN ('FRANCE', 'GERMANY')
  AND seller.n_name <> buyer.n_name AND l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
GROUP BY ALL ORDER BY 1, 2, 3"""

q08 = f"""
SELECT year(o_orderdate), sum(CASE WHEN seller.n_name = 'BRAZIL' THEN {_NET} ELSE 0 END) / sum({_NET})
FROM lineitem JOIN part ON l_partkey = p_partkey JOIN orders ON l_orderkey = o_orderkey
JOIN customer ON o_custkey = c_custkey JOIN nation buyer ON c_nationkey = buyer.n_nationkey
JOIN region ON buyer.n_regionkey = r_regionkey
JOIN supplier ON l_suppkey = s_suppkey JOIN nation seller ON s_nationkey = seller.n_nationkey
WHERE r_name = 'AMERICA' AND p_type = 'ECONOMY ANODIZED STEEL'
  AND o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
GROUP BY ALL ORDER BY 1"""

q09 = f"""
SELECT n_name, year(o_orderdate), sum({_NET} - ps_supplycost * l_quantity)
FROM lineitem JOIN partsupp ON l_partkey = ps_partkey AND l_suppkey = ps_suppkey JOIN part ON ps_partkey = p_partkey
JOIN supplier ON ps_suppkey = s_suppkey JOIN nation ON s_nationkey = n_nationkey JOIN orders ON l_orderkey = o_orderkey
WHERE p_name LIKE '%green%' GROUP BY ALL ORDER BY 1, 2 DESC"""

q10 = f"""
SELECT c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment, sum({_NET}) AS revenue
FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
JOIN nation ON c_nationkey = n_nationkey
WHERE l_returnflag = 'R' AND o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1994-01-01'
GROUP BY ALL ORDER BY revenue DESC, c_custkey LIMIT 20"""

q11 = """
WITH stock AS (
  SELECT ps_partkey, sum(ps_supplycost * ps_availqty) AS value
  FROM partsupp JOIN supplier ON ps_suppkey = s_suppkey JOIN nation ON s_nationkey = n_nationkey
  WHERE n_name = 'GERMANY' GROUP BY ALL)
FROM stock WHERE value > (SELECT sum(value) * 0.0001 FROM stock) ORDER BY value DESC, ps_partkey"""

q12 = """
SELECT l_shipmode, sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END),
       sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 0 ELSE 1 END)
FROM orders JOIN lineitem ON o_orderkey = l_orderkey
WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
  AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
GROUP BY ALL ORDER BY 1"""

q13 = """
SELECT c_count, count(*) FROM (
  SELECT c_custkey, count(o_orderkey) AS c_count
  FROM customer LEFT JOIN orders ON c_custkey = o_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY ALL)
GROUP BY ALL ORDER BY 2 DESC, 1 DESC"""

q14 = f"""
SELECT 100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN {_NET} ELSE 0 END) / sum({_NET})
FROM lineitem JOIN part ON l_partkey = p_partkey
WHERE l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'"""

q15 = f"""
WITH revenue AS (
  SELECT l_suppkey, sum({_NET}) AS total FROM lineitem
  WHERE l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1996-04-01' GROUP BY ALL)
SELECT s_suppkey, s_name, s_address, s_phone, total FROM revenue JOIN supplier ON l_suppkey = s_suppkey
WHERE total = (SELECT max(total) FROM revenue) ORDER BY 1"""

q16 = """
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey)
FROM partsupp JOIN part ON ps_partkey = p_partkey
ANTI JOIN supplier ON ps_suppkey = s_suppkey AND s_comment LIKE '%Customer%Complaints%'
WHERE p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
GROUP BY ALL ORDER BY 4 DESC, 1, 2, 3"""

q17 = """
SELECT sum(l_extendedprice) / 7 FROM (
  SELECT l_extendedprice FROM lineitem JOIN part ON l_partkey = p_partkey
  WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX'
  QUALIFY l_quantity < 0.2 * avg(l_quantity) OVER (PARTITION BY l_partkey))"""

q18 = """
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity
FROM orders JOIN (SELECT l_orderkey, sum(l_quantity) AS quantity FROM lineitem GROUP BY ALL HAVING quantity > 300)
  ON o_orderkey = l_orderkey
JOIN customer ON o_custkey = c_custkey ORDER BY o_totalprice DESC, o_orderdate LIMIT 100"""

q19 = f"""
SELECT sum({_NET}) FROM lineitem JOIN part ON l_partkey = p_partkey
WHERE l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON' AND ({_Q19})"""

q20 = """
WITH shipped AS (
  SELECT l_partkey, l_suppkey, sum(l_quantity) AS quantity
  FROM lineitem SEMI JOIN part ON l_partkey = p_partkey AND p_name LIKE 'forest%'
  WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' GROUP BY ALL)
SELECT s_name, s_address FROM supplier JOIN nation ON s_nationkey = n_nationkey
WHERE n_name = 'CANADA' AND s_suppkey IN (
  SELECT ps_suppkey FROM partsupp JOIN shipped ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey
  WHERE ps_availqty > 0.5 * quantity)
ORDER BY 1"""

q21 = """
SELECT s_name, count(*)
FROM lineitem own JOIN supplier ON own.l_suppkey = s_suppkey JOIN nation ON s_nationkey = n_nationkey
JOIN orders ON own.l_orderkey = o_orderkey
SEMI JOIN lineitem other ON o_orderkey = other.l_orderkey AND s_suppkey <> other.l_suppkey
ANTI JOIN lineitem late ON o_orderkey = late.l_orderkey AND s_suppkey <> late.l_suppkey
  AND late.l_receiptdate > late.l_commitdate
WHERE n_name = 'SAUDI ARABIA' AND o_orderstatus = 'F' AND own.l_receiptdate > own.l_commitdate
GROUP BY ALL ORDER BY 2 DESC, 1 LIMIT 100"""

q22 = f"""
WITH chosen AS (SELECT left(c_phone, 2) AS code, c_custkey, c_acctbal FROM customer WHERE code IN {tuple(Q22_CODES)})
SELECT code, count(*), sum(c_acctbal) FROM chosen ANTI JOIN orders ON c_custkey = o_custkey
WHERE c_acctbal > (SELECT avg(c_acctbal) FROM chosen WHERE c_acctbal > 0) GROUP BY ALL ORDER BY 1"""
