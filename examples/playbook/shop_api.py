"""A shop's API on loopback. It has pages, untidy rows, and a hiccup at each region's first request."""

import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

REGIONS = ("north", "south", "west")
ORDERS, PAGE = 120, 50


def order(region, number):
    """Every twentieth has no amount, and every tenth is a later version of the one before it."""
    is_update = number % 10 == 0 and number % 20 != 0
    return {
        "id": 1000 * REGIONS.index(region) + number - is_update,
        "region": f" {region.upper()} " if number % 3 else region,
        "amount": None if number % 20 == 0 else f"{number}.50",
        "updated_at": f"2024-03-01T{number // 60:02}:{number % 60:02}:00",
    }


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        region, after = query["region"], int(query.get("after", 0))
        if region not in self.server.woken:
            self.server.woken.add(region)
            self.send_error(503)
            return
        last = min(after + PAGE, ORDERS)
        page = {"data": [order(region, n) for n in range(after + 1, last + 1)], "next": last if last < ORDERS else None}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *arguments):
        pass


@cache
def address():
    """Starts the server in this process."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    server.woken = set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
