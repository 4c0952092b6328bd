"""The time for a receive, and this process's memory, as a store fills with a million events."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor

from tests.harness.deliveries import delivery
from tests.harness.servers import Postgres, Redis, Sqlite, output

from .measure import race, timed
from .receive import ours, require

EVENTS = 1_000_000
STORES = {"SQLite": Sqlite, "Redis": Redis, "Postgres": Postgres}


def receive_many(receive, count):
    # Random ids are the worst case for an index.
    requests = [delivery(f"evt_{secrets.token_hex(13)}") for _ in range(count)]
    return timed(count, lambda: require(all(receive(*request) for request in requests)))


def megabytes():
    return int(output("ps", "-o", "rss=", "-p", os.getpid())) / 1024


def measure(make_store):
    with make_store() as full, make_store() as empty, ThreadPoolExecutor(32) as threads:
        into_full, into_empty, memory = ours(full.url), ours(empty.url), []
        for _ in range(10):
            list(threads.map(receive_many, [into_full] * 1000, [EVENTS // 10_000] * 1000))
            memory.append(megabytes())
        times = race(
            {
                "empty": lambda: receive_many(into_empty, 300),
                "full": lambda: receive_many(into_full, 300),
            }
        )
    return times["empty"], times["full"], memory[0], memory[-1]


def main():
    print("\n### With a million events stored\n")
    print(
        "| | empty, µs | full, µs | MB after 100,000 | MB after a million |\n|---|---|---|---|---|"
    )
    for name, make_store in STORES.items():
        empty, full, early, late = measure(make_store)
        print(
            f"| {name} | {empty:.0f} | {full:.0f} ({full / empty:.2f}x) | {early:.0f} | {late:.0f} |",
            flush=True,
        )
