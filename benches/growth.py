"""The time for a receive, and this process's memory, as a store fills with a million events."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor

from tests.harness.deliveries import delivery
from tests.harness.servers import Postgres, Redis, Sqlite, output

from .measure import race, timed
from .receive import ours, require

STORES = {"SQLite": Sqlite, "Redis": Redis, "Postgres": Postgres}
STEP = 100_000
# Receiving them all would take Postgres many minutes, so it gets most of them in bulk.
BULK = """INSERT INTO rolchat_entries
    SELECT 'rolchat:{bench}:' || kind || left(md5(n::text), 26), 'safe:0', now() + interval '1 day'
    FROM generate_series(1, 900000) n, unnest(ARRAY['event:evt_', 'nonce:nonce_']) kind;
    CHECKPOINT"""


def receive_many(receive, count=100):
    # Random ids are the worst case for an index.
    requests = [delivery(f"evt_{secrets.token_hex(13)}") for _ in range(count)]
    return timed(count, lambda: require(all(receive(*request) for request in requests)))


def megabytes():
    return int(output("ps", "-o", "rss=", "-p", os.getpid())) / 1024


def measure(make_store):
    with make_store() as full, make_store() as empty, ThreadPoolExecutor(32) as threads:
        into = {"empty": ours(empty.url), "full": ours(full.url)}
        memory = []
        for _ in range(1 if make_store is Postgres else 10):
            list(threads.map(receive_many, [into["full"]] * (STEP // 100)))
            memory.append(megabytes())
        if make_store is Postgres:
            full.sql(BULK)
            require(int(full.sql("SELECT count(*) FROM rolchat_entries")) > 1_900_000)
        times = race({name: lambda to=to: receive_many(to, 300) for name, to in into.items()})
    ratio = times["full"] / times["empty"]
    held = f"{memory[0]:.0f} | {memory[-1]:.0f}" if len(memory) > 1 else " | "
    return f"{times['empty']:.0f} | {times['full']:.0f} ({ratio:.2f}x) | {held}"


def main():
    print("\n### With a million events stored\n")
    print("| | empty, µs | full, µs | MB after 100,000 | MB after a million |")
    print("|---|---|---|---|---|")
    for name, make_store in STORES.items():
        print(f"| {name} | {measure(make_store)} |", flush=True)
