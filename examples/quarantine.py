"""Prices a feed of shipments. A row that cannot be priced is set aside with its reason, and the run goes on.

etlantic run examples/quarantine.py:price_shipments --input shipments=examples/data/shipments.csv
"""

from decimal import Decimal
from typing import Annotated, TypedDict

import attrs

import etlantic as et
from etlantic import Input, Invalid, InvalidOutput, Output
from etlantic import functions as F

Money = Annotated[Decimal, et.types.Decimal(12, 2)]


@attrs.define
class Shipment:
    shipment_id: int
    # A cell that is not a number arrives as invalid, instead of failing the read.
    parcels: int | Invalid
    charge: str


@attrs.define
class Priced:
    shipment_id: int
    parcels: int
    per_parcel: Money | None


@attrs.define
class Quarantined:
    shipment_id: int
    charge: str
    reason: str


class Outcome(TypedDict):
    valid: Output[Priced]
    invalid: InvalidOutput[Quarantined]


@et.transformation
def price_shipments(shipments: Input[Shipment]) -> Outcome:
    parcels = F.when(shipments.parcels < 0, F.invalid("a count cannot be negative")).otherwise(shipments.parcels)
    counted = shipments.withColumn("parcels", F.on_error(parcels, "route"))
    per_parcel = (counted.charge.cast("decimal(12,2)") / counted.parcels).cast("decimal(12,2)")
    priced = counted.withColumn("per_parcel", F.on_error(per_parcel, "route"))
    return {
        "valid": priced.select("shipment_id", "parcels", "per_parcel").orderBy("shipment_id"),
        "invalid": priced.routed("shipment_id", "charge").orderBy("shipment_id"),
    }
