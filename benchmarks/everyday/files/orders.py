"""The rows that the jobs on files read and write."""

ORDERS = """
    SELECT
        i + 1000 AS id,
        ['north', 'south', 'east', 'west', 'Zürich'][CAST(hash(i, 1) % 5 AS INT) + 1] AS region,
        ['Ada', 'Björn', 'Chen', 'Dana', 'Emil', 'Lee, Ann'][CAST(hash(i, 2) % 6 AS INT) + 1]
            || ' ' || hash(i, 3) % 50000 AS customer,
        CASE WHEN hash(i, 4) % 50 > 0 THEN CAST(hash(i, 5) % 400 AS BIGINT) END AS units,
        CAST(hash(i, 6) % 900000 AS DOUBLE) / 100 AS price,
        DATE '2019-01-01' + CAST(hash(i, 7) % 2000 AS INT) AS day,
        TIMESTAMP '2019-01-01' + to_seconds(CAST(hash(i, 8) % 170000000 AS BIGINT)) AS seen,
        hash(i, 9) % 3 = 0 AS paid
    FROM range({rows}) AS t(i)
"""


def save_orders(path, rows, options, columns="*"):
    import duckdb

    duckdb.execute(f"COPY (SELECT {columns} FROM ({ORDERS.format(rows=rows)})) TO '{path}' ({options})")
