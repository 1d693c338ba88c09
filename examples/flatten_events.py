"""Nested JSON events as one row for each item ordered. Events that cannot be read go to a second output.

etlantic run examples/flatten_events.py:flatten_events --input events=examples/data/events.jsonl
"""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, TypedDict

import etlantic as et
from etlantic import Input, InvalidOutput, Output
from etlantic import functions as F

PAYLOAD = """
    day date,
    user struct<name: string, address: struct<city: string>>,
    items array<struct<sku: string, quantity: int, price: decimal(8,2), tags: array<string>>>
"""


@dataclass
class Event:
    event_id: int
    payload: str


@dataclass
class Line:
    event_id: int
    position: Annotated[int, et.types.Int32]
    day: date | None
    user: str | None
    city: str | None
    sku: str | None
    amount: Annotated[Decimal, et.types.Decimal(12, 2)] | None
    tags: str | None


class Flattened(TypedDict):
    lines: Output[Line]
    unreadable: InvalidOutput[Event]


@et.transformation
def flatten_events(events: Input[Event]) -> Flattened:
    parsed = events.withColumn("order", F.from_json("payload", PAYLOAD))
    ordered = F.filter("order.items", lambda item: item.quantity > 0)
    lines = parsed.select("event_id", "order", F.posexplode(ordered).alias("position", "item")).select(
        "event_id",
        "position",
        "order.day",
        F.col("order.user.name").alias("user"),
        "order.user.address.city",
        "item.sku",
        (F.col("item.price") * F.col("item.quantity")).cast("decimal(12,2)").alias("amount"),
        F.array_join(F.array_sort(F.array_distinct(F.transform("item.tags", F.lower))), ", ").alias("tags"),
    )
    unreadable = parsed.filter(F.col("order.items").isNull()).select("event_id", "payload")
    return {"lines": lines.orderBy("event_id", "position"), "unreadable": unreadable.orderBy("event_id")}
