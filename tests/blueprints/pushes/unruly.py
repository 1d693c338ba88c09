"""An API on loopback that serves items and takes changes, and misbehaves on a seeded schedule."""

import json
import random
import socket
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

CLIENT_SECRET, TOKEN_PREFIX = "hunter2-client-secret", "hunter2-token-"
FAULTS = ("429", "5xx", "dropped", "dropped late", "cut short", "stall", "expired", "repeated cursor")


class UnrulyShop(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.lock = f"http://127.0.0.1:{self.server_port}", threading.Lock()
        self.draw, self.fault_rate, self.happened = random.Random(0), 0.0, Counter()
        self._token, self._jobs = 0, []
        self.start_over()

    def start_over(self):
        self.items, self._clock, self.is_strict = {}, 0, False
        # The changes that it took, as they came, and the time of each request.
        self.received, self.arrivals = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients are killed in the middle of requests."""

    def change_items(self, draw):
        with self.lock:
            for id in draw.sample(range(12), draw.randint(1, 7)):
                self._clock += 1
                price = f"{draw.randrange(10**17)}.{draw.randrange(100):02}"
                self.items[id] = {"id": id, "version": self._clock, "price": price, "gone": draw.random() < 0.2}

    @property
    def token(self):
        return f"{TOKEN_PREFIX}{self._token}"

    def next_fault(self):
        fault = self.draw.choice(FAULTS) if self.draw.random() < self.fault_rate else None
        self._token += fault == "expired"
        self.happened[fault] += 1
        return fault

    def answer(self, path, query, body, fault):
        if path == "/items":
            return self._page(int(query.get("since", 0)), query.get("after"), int(query["size"]), fault)
        if path == "/changes":
            return self._take(json.loads(body, parse_float=str), by_row=query["mode"] == "sync")
        if path == "/jobs":
            self._jobs.append({"rows": json.loads(body, parse_float=str), "polls": self.draw.randrange(3)})
            return {"job": len(self._jobs) - 1, "echo": self.token}
        job = self._jobs[int(query["job"])]
        job["polls"] -= 1
        if job["polls"] < 0 and "per_row" not in job:
            job["per_row"] = self._take(job["rows"], by_row=True)
        return {"done": "per_row" in job, "per_row": job.get("per_row")}

    def _page(self, since, after, size, fault):
        items = sorted((item for item in self.items.values() if item["version"] >= since), key=lambda i: i["version"])
        start = sum(item["version"] <= int(after or 0) for item in items)
        overlaps = start > 0 and self.draw.random() < 0.4
        self.happened["overlap"] += overlaps
        page = items[start - overlaps : start + size]
        if fault == "repeated cursor" and after:
            return {"data": page, "next": after}
        return {"data": page, "next": str(page[-1]["version"]) if items[start + size :] else None}

    def _take(self, rows, by_row):
        statuses = {}
        for row in rows:
            if by_row and self.is_strict and zlib.crc32(f"{row['version']} {row['_change']}".encode()) % 12 == 0:
                statuses[row["_id"]] = f"reject: not for the holder of {self.token}"
            elif by_row and self.draw.random() < self.fault_rate / 3:
                statuses[row["_id"]] = f"error: try later with {self.token}"
            else:
                statuses[row["_id"]] = "ok"
                self.received.append(row)
        return statuses


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        shop, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with shop.lock:
            shop.arrivals.append(time.monotonic())
            # On a busy machine, a request that was given up could otherwise be carried out after later ones.
            fault = "dropped" if self._is_abandoned() else shop.next_fault()
            status, answer = {"429": 429, "5xx": 503}.get(fault, 200), {"error": dict(self.headers)}
            if status != 200 or fault == "dropped":
                pass
            elif url.path == "/token":
                answer = {"access_token": shop.token, "token_type": "Bearer", "expires_in": 3600}
            elif self.headers["Authorization"] != f"Bearer {shop.token}":
                status = 401
            else:
                answer = shop.answer(url.path, dict(parse_qsl(url.query)), body, fault)
        self._reply(status, json.dumps(answer).encode(), fault)

    do_POST = do_GET

    def _is_abandoned(self):
        with suppress(BlockingIOError):
            return self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        return False

    def _reply(self, status, text, fault):
        self.close_connection = fault in ("dropped", "dropped late", "stall", "cut short")
        if fault == "stall":
            self.connection.recv(1)
        elif fault not in ("dropped", "dropped late"):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            if status == 429:
                self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(text[: len(text) // 2] if fault == "cut short" else text)
