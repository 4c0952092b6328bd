"""The time for a receive when the store holds a million events."""

import secrets

from tests.harness.servers import Postgres, Redis, Sqlite

from .inputs import body_of, with_id
from .measure import Runner, race

STORES = {"SQLite": Sqlite, "Redis": Redis, "Postgres": Postgres}
STEP, BATCH = 20_000, 300
# Receiving them all would take Postgres many minutes, so it gets most of them in bulk.
BULK = """INSERT INTO rolchat_entries
    SELECT 'rolchat:{bench}:' || kind || left(md5(n::text), 26), 'safe:0', now() + interval '1 day'
    FROM generate_series(1, 980000) n, unnest(ARRAY['event:evt_', 'nonce:nonce_']) kind;
    CHECKPOINT"""


def _scattered(count):
    # Random ids are the worst case for an index.
    return [with_id(body_of(200), f"evt_{secrets.token_hex(13)}") for _ in range(count)]


def _measure(start):
    with (
        start() as full,
        start() as empty,
        Runner("Python", "receive", store=full.url) as into_full,
        Runner("Python", "receive", store=empty.url) as into_empty,
    ):
        for _ in range(1 if start is Postgres else 1_000_000 // STEP):
            into_full.run("ours", _scattered(STEP), at_once=32)
        if start is Postgres:
            full.sql(BULK)
            assert int(full.sql("SELECT count(*) FROM rolchat_entries")) > 1_900_000
        runners = {"empty, µs": into_empty, "full, µs": into_full}
        return race(runners, lambda name: runners[name].run("ours", _scattered(BATCH)) / BATCH)


def growth():
    for name, start in STORES.items():
        yield (name,), _measure(start)
