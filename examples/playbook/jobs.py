"""The contracts, the transformation and the blueprint that daily.yaml names."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, TypedDict

import attrs
import shop_api

import etlantic as et
from etlantic import Input, InvalidOutput, Output
from etlantic import functions as F
from etlantic.blueprints import Blueprint

Money = Annotated[Decimal, et.types.Decimal(12, 2)]
# Retries are left to the playbook here, so that they show in its log.
shop = Blueprint("shop", base_url=shop_api.address(), retry=0)


@shop.fetch()
def orders(http, page, region):
    body = http.get("/orders", params={"region": region, "after": page.cursor}).json()
    return {"rows": body["data"], "next": body["next"]}


@attrs.define
class Order:
    id: int
    region: str
    amount: Money | None
    updated_at: datetime


class Cleaned(TypedDict):
    valid: Output[Order]
    invalid: InvalidOutput[Order]


@et.transformation
def clean(orders: Input[Order]) -> Cleaned:
    tidy = orders.withColumn("region", F.lower(F.trim("region")))
    return {"valid": tidy.filter(tidy.amount.isNotNull()), "invalid": tidy.filter(tidy.amount.isNull())}


def report(totals, rejected):
    lines = [f"{row['region']}: {row['orders']} orders, {row['revenue']:,.2f}" for row in totals]
    return "\n".join([*lines, f"{rejected} rejected\n"])
