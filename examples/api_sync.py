"""Syncs a shop's orders into a table, and pushes the changes on to a CRM. It serves both APIs itself.

python examples/api_sync.py [STORE]
"""

import json
import sys
import tempfile
import threading
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

import attrs
import httpx

import etlantic as et
from etlantic.blueprints import Blueprint, Page, bearer


@attrs.define
class Order:
    id: int
    total: Annotated[Decimal, et.types.Decimal(12, 2)]
    is_cancelled: bool
    updated_at: Annotated[datetime, et.types.Datetime("UTC")]


def sync(url: str, store: str) -> et.RunReport:
    # A real job would name an environment variable: bearer("SHOP_TOKEN").
    api = Blueprint("demo", base_url=url, auth=bearer(et.SecretValue("demo-token")), rate_limit=(20, "1s"))

    @api.fetch(page_size=2)
    def orders(http: httpx.Client, page: Page, last_value: datetime | None) -> dict[str, Any]:
        query: dict[str, Any] = {"since": last_value, "skip": page.cursor, "limit": page.size}
        body = http.get("/orders", params=query).json()
        return {"rows": body["data"], "next": body["next"]}

    @api.push(batch_size=100, batch_mode="atomic")
    def crm(http: httpx.Client, rows: list[dict[str, Any]]) -> None:
        http.post("/crm", json=rows)

    table = et.Table("orders", store=store, kind="merge", key="id", deleted_when="is_cancelled", push=crm())
    return et.materialize(Order, et.Incremental(orders(), cursor="updated_at"), table)


# The rest stands in for the shop and the CRM.
SHOP: dict[int, dict[str, Any]] = {}
CRM: dict[int, str] = {}


def place(id: int, total: str, is_cancelled: bool = False) -> None:
    SHOP[id] = {"id": id, "total": total, "is_cancelled": is_cancelled, "updated_at": datetime.now(UTC)}


class Services(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        since = datetime.fromisoformat(query.get("since", "2000-01-01T00:00Z"))
        found = [order for order in SHOP.values() if order["updated_at"] >= since]
        start = int(query.get("skip", 0))
        end = start + int(query["limit"])
        self.reply({"data": found[start:end], "next": end if found[end:] else None})

    def do_POST(self) -> None:
        for row in json.loads(self.rfile.read(int(self.headers["Content-Length"])), parse_float=str):
            print(f"  the CRM gets the {row['_change']} of order {row['id']}")
            CRM.pop(row["id"], None)
            if row["_change"] != "delete":
                CRM[row["id"]] = row["total"]
        self.reply({})

    def reply(self, body: object) -> None:
        self.send_response(200 if self.headers["Authorization"] == "Bearer demo-token" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body, default=datetime.isoformat).encode())

    def log_message(self, *arguments: Any) -> None:
        pass


if __name__ == "__main__":
    days: list[list[tuple[Any, ...]]] = [
        [(1, "19.90"), (2, "5.00"), (3, "120.00")],
        [(2, "7.50"), (3, "120.00", True), (4, "42.00")],
        [],
    ]
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        store = sys.argv[1] if len(sys.argv) > 1 else f"{folder}/warehouse.duckdb"
        for day in days:
            for order in day:
                place(*order)
            report = sync(f"http://127.0.0.1:{server.server_port}", store)
            print(f"{report.run_type}: {report.pushed} pushed, {report.queued} queued")
        server.shutdown()
    print(f"The CRM has {dict(sorted(CRM.items()))}")
