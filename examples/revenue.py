"""A revenue report: a join and an aggregate on exact decimals.

etlantic run examples/revenue.py:revenue --input orders=examples/data/orders.csv \
    --input products=examples/data/products.csv
"""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

import etlantic as et
from etlantic import Input, Output, Parameter
from etlantic import functions as F

Money = Annotated[Decimal, et.types.Decimal(12, 2)]


@dataclass
class Order:
    order_id: int
    product_id: int
    quantity: Annotated[int, et.types.Int32]
    discount: Annotated[Decimal, et.types.Decimal(3, 2)] | None
    ordered_on: date


@dataclass
class Product:
    product_id: int
    category: str
    price: Money


@dataclass
class Revenue:
    category: str
    orders: int
    units: int
    revenue: Money
    average_order: Money


@et.transformation
def revenue(
    orders: Input[Order], products: Input[Product], since: Parameter[date] = date(2024, 1, 1)
) -> Output[Revenue]:
    lines = orders.filter(orders.ordered_on >= since).join(products, "product_id")
    amount = lines.price * lines.quantity * (1 - F.coalesce("discount", F.lit(Decimal("0.00"))))
    return (
        lines.groupBy("category")
        .agg(
            F.count("*").alias("orders"),
            F.sum("quantity").alias("units"),
            F.round(F.sum(amount), 2).cast("decimal(12,2)").alias("revenue"),
            F.round(F.avg(amount), 2).cast("decimal(12,2)").alias("average_order"),
        )
        .orderBy(F.desc("revenue"), "category")
    )
