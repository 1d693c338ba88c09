"""A fetch for the command line. Its pages are made up here, where a real one would ask `http`.

etlantic run examples/invoices.py:paid --input examples/invoices.py:invoices --option rows.country=NO
"""

import attrs

import etlantic as et
from etlantic.blueprints import Blueprint, Page

shop = Blueprint("shop")


@shop.fetch
def invoices(page: Page, last_value: int | None, country: str) -> dict[str, object]:
    first = page.cursor or last_value or 1
    rows = [{"number": number, "country": country, "is_paid": number != 2} for number in range(first, 6)[:2]]
    return {"rows": rows, "next": first + 2 if first < 4 else None}


@attrs.define
class Invoice:
    number: int
    country: str
    is_paid: bool


@et.transformation
def paid(rows: et.Input[Invoice]) -> et.Output[Invoice]:
    return rows.filter(rows.is_paid)
