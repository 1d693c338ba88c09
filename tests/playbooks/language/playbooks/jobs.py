from dataclasses import dataclass
from datetime import date
from typing import Annotated

import etlantic as et


@dataclass
class Sale:
    id: int
    amount: float
    day: date


@dataclass
class Renamed:
    id: int
    amounts: float
    day: int


@dataclass
class Lenient:
    number: Annotated[int, et.Alias("id")]
    note: str = ""


@dataclass
class Version:
    id: int
    is_current: bool


@et.transformation
def since(sales: et.Input[Sale], first: et.Parameter[date]) -> et.Output[Sale]:
    return sales.filter(sales.day >= first)


def greet(name, context, greeting="Hello"):
    return f"{greeting}, {name}"
