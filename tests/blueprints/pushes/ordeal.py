"""Syncs the unruly shop into a table and pushes the changes back, in runs that are killed at random moments.

The table is read after each run, so the changes that were committed are known from plain Python.
"""

import contextlib
import logging
import os
import random
import signal
import tempfile
import traceback
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Annotated

import attrs

import etlantic as et
from etlantic.blueprints import Blueprint, oauth2
from etlantic.interface.store import Selection
from etlantic.stores import ledger
from etlantic.stores.outbox import entries
from tests.blueprints.pushes.unruly import CLIENT_SECRET, TOKEN_PREFIX
from tests.loads.mishaps import PRELOADED, PROCESSES, ending
from tests.loads.servers import PASSWORD

_OURS = ("loads.materializing", "loads.delivery", "stores.outbox.aftermath", "stores.delta.store", "wire.encoding")
_LIBRARIES = ("filelock", "httpcore", "oauthlib.oauth2", "pandas", "pyarrow.acero")
PRELOADED.extend([__name__, *(f"etlantic.{name}" for name in _OURS), *_LIBRARIES])
PROCESSES.set_forkserver_preload(PRELOADED)
# What a run that meets too many faults may fail with: credentials, a request, a page, or a cursor.
EXCUSED = ("PMXFORM611", "PMXFORM612", "PMXFORM613", "PMXFORM614")
# For some points of a run, the seconds after it in which a kill comes.
SPANS = {"first page": 0.05, "last page": 0.6, "first batch": 0.3}


@attrs.define
class Item:
    id: int
    version: int
    price: Annotated[Decimal, et.types.Decimal(20, 2)]
    gone: bool


def blueprint(url, **options):
    auth = oauth2(f"{url}/token", et.SecretValue("client-id"), et.SecretValue(CLIENT_SECRET))
    return Blueprint("shop", base_url=url, auth=auth, backoff=0.002, **options)


def push_to(shop, mode, reach=id, **options):
    @shop.push(batch_mode=mode, poll_interval=0.002, **options)
    def changes(http, rows):
        reach("first batch")
        answer = http.post("/jobs" if mode == "async" else "/changes", params={"mode": mode}, json=rows).json()
        return None if mode == "atomic" else answer

    if mode == "async":
        changes.poll(lambda http, job_ref: http.get("/job", params={"job": job_ref["job"]}).json())
    return changes()


@attrs.frozen
class Sync:
    """One job, as a process of its own is told about it."""

    url: str
    store: str
    folder: Path
    seed: int

    @property
    def table(self):
        kind = "scd2" if self.seed % 4 == 3 else "merge"
        options = {"key": "id", "latest_by": "version", "deleted_when": "gone"}
        return et.Table(f"items_{self.seed}", store=self.store, kind=kind, **options)

    def run(self, reach=id):
        """Gives the report, or None if the run failed. All that it says goes to the log."""
        draw, shop = random.Random(self.seed), blueprint(self.url, timeout=0.3, retry=2)

        @shop.fetch(page_size=3)
        def items(http, page, last_value):
            body = http.get("/items", params={"after": page.cursor, "since": last_value, "size": page.size}).json()
            reach("first page" if body["next"] else "last page")
            return {"rows": body["data"], "next": body["next"]}

        mode = ("sync", "async", "atomic", "sync", "async")[self.seed % 5]
        push = push_to(shop, mode, reach, batch_size=draw.choice([2, 3, 5]), max_concurrent=draw.choice([1, 3]))
        source = et.Incremental(items(), "version", lag=1) if draw.random() < 0.7 else items()
        with logged(self.folder / "log") as log:
            try:
                report = et.materialize(Item, source, attrs.evolve(self.table, push=push))
            except et.EtlanticError as error:
                log.info("%s %r", traceback.format_exc(), vars(error))
                if error.code not in EXCUSED:
                    raise
                return None
            log.info("%r %s %r %r", report, report._repr_html_(), source, push)
        return report


@contextlib.contextmanager
def logged(path):
    root, handler = logging.getLogger(), logging.FileHandler(path)
    level = root.level
    root.setLevel(logging.DEBUG)
    root.addHandler(handler)
    try:
        yield root
    finally:
        root.setLevel(level)
        root.removeHandler(handler)
        handler.close()


def _child(sync, environment, fuses):
    os.environ.update(environment)
    tempfile.tempdir = None

    def reach(point):
        # Nothing handles this signal, so it ends the process as SIGKILL does. Its clock is the processor's, so that
        # kills come at the same places on a busy machine.
        if seconds := fuses.pop(point, None):
            signal.setitimer(signal.ITIMER_PROF, seconds)

    sync.run(reach)


def start(sync, fuses=()):
    """`fuses` says how long the run goes on once it has reached some point."""
    process = PROCESSES.Process(target=_child, args=(sync, dict(os.environ), dict(fuses)))
    process.start()
    return process


class Ordeal:
    def __init__(self, shop, store, folder, seed):
        self.shop, self.sync, self.draw = shop, Sync(shop.url, store, folder, seed), random.Random(seed)
        self.rows, self.committed, self.refused, self.kills = {}, defaultdict(list), set(), 0
        shop.start_over()
        shop.draw, shop.fault_rate, shop.is_strict = random.Random(seed), 0.2, seed % 2 == 0

    def round(self):
        """One run that is to be killed. What it fetched is then out of date, and is pushed only if it is committed."""
        self.shop.change_items(self.draw)
        (point,) = self.draw.choices(list(SPANS), [1, 2, 2])
        ended = ending(start(self.sync, {point: self.draw.uniform(0.01, 1) * SPANS[point]}))
        assert ended in (0, -signal.SIGPROF)
        self.kills += ended != 0
        self.observe()

    def finish(self):
        # The first run may use the pages of one that was killed.
        outbox, runs = et.Outbox(self.sync.table), 2
        for _ in range(60):
            report = self.sync.run()
            self.observe()
            runs -= report is not None
            if runs <= 0 and report and not report.queued:
                if not self.shop.is_strict:
                    break
                self.shop.is_strict = False
                if not outbox.requeue():
                    break
        else:
            raise AssertionError("The runs come to no end")
        for row in outbox.rows():
            assert (row["_state"], row["_reason"]) == ("superseded", "not for the holder of ***")
            self.refused.add((row["_change"], row["version"]))
        assert self.rows == {id: item for id, item in self.shop.items.items() if not item["gone"]}
        self.verify(is_drained=True)

    def observe(self):
        table = self.sync.table
        # A transaction finishes a commit that was decided before the kill.
        with table._store.transaction([table._name]) as opened:
            found = [row for row in _contents(opened, table._name) if row.get("is_current", True)]
        rows = {row["id"]: _plain(row) | {"price": str(row["price"])} for row in found}
        assert len(rows) == len(found)
        for id in rows.keys() | self.rows.keys():
            old, new = self.rows.get(id), rows.get(id)
            if old != new:
                change = "insert" if old is None else "delete" if new is None else "update"
                self.committed[id].append((change, new or old, new and old))
        self.rows = rows
        self.verify(is_drained=False)

    def verify(self, is_drained):
        with self.shop.lock:
            received = list(self.shop.received)
        assert {row["id"] for row in received} <= self.committed.keys()
        assert len({(row["_id"], row["_change"], row["version"]) for row in received}) == len(
            {r["_id"] for r in received}
        )
        for id, changes in self.committed.items():
            # A change may come again, under its own `_id`, but only before the next.
            once = [next(same) for _, same in groupby((r for r in received if r["id"] == id), lambda r: r["_id"])]
            found = [(row["_change"], _plain(row), row.get("_before")) for row in once]
            rest = iter(changes)
            assert all(change in rest for change in found), f"Item {id} got {found} of {changes}"
            if is_drained:
                assert found == [c for c in changes if (c[0], c[1]["version"]) not in self.refused]
        self.repeats = len(received) - len({row["_id"] for row in received})

    def search_for_credentials(self):
        """Stores compress their files, so their records are searched too."""
        with self.sync.table._store.snapshot() as snapshot:
            records = [_contents(snapshot, kept.table) for kept in (ledger.RUNS, ledger.STATES, entries.ENTRIES)]
        texts = {path: path.read_bytes() for path in self.sync.folder.rglob("*") if path.is_file()}
        for place, text in (texts | {"the ledger": repr(records).encode()}).items():
            assert not any(secret.encode() in text for secret in (CLIENT_SECRET, TOKEN_PREFIX, PASSWORD)), place


def _plain(row):
    return {name: row[name] for name in attrs.fields_dict(Item)}


def _contents(snapshot, name):
    if (described := snapshot.describe(name)) is None:
        return []
    selection = Selection(described.schema)
    return [row for piece in snapshot.read(name, selection) for row in selection.typed(piece).to_pylist()]


def endure(shop, store, folder, seed, rounds):
    """Gives counts of what happened."""
    ordeal = Ordeal(shop, store, folder, seed)
    for _ in range(rounds):
        ordeal.round()
    ordeal.finish()
    ordeal.search_for_credentials()
    changes = sum(map(len, ordeal.committed.values()))
    return Counter(
        rounds=rounds, kills=ordeal.kills, changes=changes, repeats=ordeal.repeats, refused=len(ordeal.refused)
    )
