"""A whole receive of a new 1 KiB event whose data is read, beside the five checks by hand.

"By hand" claims, handles and completes, as we do. "Marking first" saves a write by marking the
event before it is handled, and so loses it if the handler fails. All use the same Redis. On SQLite
all use a write-ahead log, and flush it to disk for the write that finishes an event, and no other.
"""

import asyncio
import itertools
import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import redis
import redis.asyncio

from rolchat_webhooks import Receiver
from tests.harness.deliveries import SECRET
from tests.harness.servers import Redis, Sqlite

from .measure import body_of, headers_for, in_node, race, table, timed
from .verify import by_hand

AT_ONCE = 64
WEEK = 7 * 86_400
TEMPLATE = body_of(1024, "evt_" + "?" * 26)
_numbers = itertools.count()


def fresh(count):
    ids = [f"evt_{next(_numbers):026}" for _ in range(count)]
    bodies = [TEMPLATE.replace(b"evt_" + b"?" * 26, id_.encode()) for id_ in ids]
    return [(body, headers_for(body, id_)) for body, id_ in zip(bodies, ids, strict=True)]


def ours(store):
    receiver = Receiver(SECRET, name="bench", store=store)
    receiver.on("*")(lambda event: event.data)
    return lambda body, headers: receiver.handle(body, headers).code == "processed"


def ours_async(store):
    receiver = Receiver(SECRET, name="bench", store=store)

    @receiver.on("*")
    async def read(event):
        return event.data

    async def receive(body, headers):
        return (await receiver.handle_async(body, headers)).code == "processed"

    return receive


def on_redis(url, *, marks_first):
    client = redis.Redis.from_url(url)

    def receive(body, headers):
        by_hand(body, headers)
        if not client.set("nonce:" + headers["x-rolchat-nonce"], 1, nx=True, ex=600):
            return False
        key = "event:" + json.loads(body)["id"]
        if not client.set(key, "claimed", nx=True, ex=WEEK if marks_first else 60):
            return False
        return marks_first or client.set(key, "done", ex=WEEK)

    return receive


def on_redis_async(url, *, marks_first):
    client = redis.asyncio.Redis.from_url(url)

    async def receive(body, headers):
        by_hand(body, headers)
        if not await client.set("nonce:" + headers["x-rolchat-nonce"], 1, nx=True, ex=600):
            return False
        key = "event:" + json.loads(body)["id"]
        if not await client.set(key, "claimed", nx=True, ex=WEEK if marks_first else 60):
            return False
        return marks_first or await client.set(key, "done", ex=WEEK)

    return receive


def on_sqlite(path, *, marks_first):
    # One connection behind a lock, which is faster than letting SQLite's own lock arbitrate.
    db, lock = sqlite3.connect(path, check_same_thread=False), threading.Lock()
    db.executescript(
        "PRAGMA journal_mode = WAL;"
        "CREATE TABLE seen (key TEXT PRIMARY KEY, expires INTEGER) WITHOUT ROWID;"
        "CREATE INDEX by_expiry ON seen (expires)"
    )

    def write(verb, rows, *, flush):
        with lock, db:
            db.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            now = int(time.time())
            sql = f"INSERT OR {verb} INTO seen VALUES (?, ?)"
            return db.executemany(sql, [(key, now + ttl) for key, ttl in rows]).rowcount == len(
                rows
            )

    def receive(body, headers):
        by_hand(body, headers)
        key = "event:" + json.loads(body)["id"]
        rows = [("nonce:" + headers["x-rolchat-nonce"], 600), (key, WEEK if marks_first else 60)]
        if not write("IGNORE", rows, flush=marks_first):
            return False
        return marks_first or write("REPLACE", [(key, WEEK)], flush=True)

    return receive


def in_threads(receive, at_once, count):
    threads = ThreadPoolExecutor(at_once)

    def share(requests):
        return all(receive(*request) for request in requests)

    def run():
        shares = [fresh(count // at_once) for _ in range(at_once)]
        return timed(count, lambda: require(all(threads.map(share, shares))))

    return run


def in_tasks(loop, receive, at_once, count):
    async def share(requests):
        for request in requests:
            require(await receive(*request))

    async def together(shares):
        await asyncio.gather(*map(share, shares))

    def run():
        shares = [fresh(count // at_once) for _ in range(at_once)]
        return timed(count, lambda: loop.run_until_complete(together(shares)))

    return run


def require(handled):
    if not handled:
        raise RuntimeError("an event was not handled")


def main():
    rows, loop = {}, asyncio.new_event_loop()
    rivals = {"by hand": False, "marking first": True}
    loads = {"one at a time": 1, f"{AT_ONCE} at once": AT_ONCE}
    node = {"template": TEMPLATE.decode(), "headers": headers_for(TEMPLATE)}
    for load, at_once in loads.items():
        with Redis() as server:
            url = server.url
            all_ = {"ours": ours(url)} | {
                n: on_redis(url, marks_first=m) for n, m in rivals.items()
            }
            rows[f"Python, Redis, {load}"] = race(
                {n: in_threads(r, at_once, 1280) for n, r in all_.items()}
            )
            all_ = {"ours": ours_async(url)} | {
                n: on_redis_async(url, marks_first=m) for n, m in rivals.items()
            }
            rows[f"asyncio, Redis, {load}"] = race(
                {n: in_tasks(loop, r, at_once, 1280) for n, r in all_.items()}
            )
            rows[f"Node, Redis, {load}"] = in_node(
                "receive.mjs",
                store=url,
                atOnce=at_once,
                count=5120 if at_once > 1 else 1280,
                **node,
            )
    for load, at_once in loads.items():
        with Sqlite() as file:
            all_ = {"ours": ours(file.url)} | {
                n: on_sqlite(file.folder / n, marks_first=m) for n, m in rivals.items()
            }
            rows[f"Python, SQLite, {load}"] = race(
                {n: in_threads(r, at_once, 640) for n, r in all_.items()}
            )
            rows[f"Node, SQLite, {load}"] = in_node(
                "receive.mjs", store=file.url, atOnce=at_once, count=640, **node
            )
    table("A whole receive", rows)
