"""Cleans a customer list, and sets aside the rows that cannot be used.

etlantic run examples/customers.py:clean_customers --input customers=examples/data/customers.csv
"""

from datetime import date
from typing import TypedDict

import attrs

import etlantic as et
from etlantic import Input, InvalidOutput, Output, Parameter
from etlantic import functions as F


@attrs.define
class RawCustomer:
    customer_id: int
    name: str | None
    email: str | None
    age: int | None
    postcode: str | None
    joined: date


@attrs.define
class Customer:
    customer_id: int
    name: str
    email: str
    postcode: str | None
    joined_year: int


@attrs.define
class Rejected:
    customer_id: int
    reason: str


class Cleaned(TypedDict):
    valid: Output[Customer]
    invalid: InvalidOutput[Rejected]


@et.transformation
def clean_customers(customers: Input[RawCustomer], minimum_age: Parameter[int] = 18) -> Cleaned:
    tidy = customers.withColumns({"name": F.trim("name"), "email": F.lower(F.trim("email"))})
    judged = tidy.withColumn(
        "reason",
        F.when(tidy.email.isNull() | ~tidy.email.contains("@"), "no usable email")
        .when(tidy.age.isNull(), "no age")
        .when(tidy.age < minimum_age, "too young"),
    ).orderBy("customer_id")
    return {
        "valid": judged.filter(judged.reason.isNull()).select(
            "customer_id",
            F.coalesce("name", F.lit("unknown")).alias("name"),
            F.assert_not_null("email"),
            "postcode",
            F.year("joined").alias("joined_year"),
        ),
        "invalid": judged.filter(judged.reason.isNotNull()).select("customer_id", "reason"),
    }
