"""The requests that are timed."""

import functools
import itertools
import json
import random

from tests.harness.deliveries import sign

SIZES = {"200 B": 200, "1 KiB": 1024, "64 KiB": 65_536, "1 MB": 1_000_000, "5 MB": 5_000_000}
ID = "evt_01HKQN9Z8X7W6V5T4S3R2Q1P0N"
# What a proxy and a client add. A framework hands these over too.
USUAL_HEADERS = {
    "host": "hooks.example.com",
    "user-agent": "RolChat-Webhook/1.0",
    "accept-encoding": "gzip",
    "x-forwarded-for": "203.0.113.7",
    "x-forwarded-proto": "https",
}
PLAIN = ["is", "my", "order", "on", "its", "way,", "thanks", "tomorrow.", "a", "refund", "2041"]
FOREIGN = ["où", "livraison", "Größe", "заказ", "спасибо", "注文", "ありがとう", "طلب", "👍", "ok"]
ESCAPED = ['"quoted"', "line\n", "\ttab", "C:\\files", "café", "注文", "👍", "plain", "words"]


def _messages(draw):
    text = " ".join(draw.choices(PLAIN, k=3))
    return {"to": f"+1555{draw.randrange(10**4):04}", "text": text, "parts": draw.randrange(9)}


# Each shape: what its data is made of, how those are joined, and whether JSON escapes non-ASCII.
SHAPES = {
    "small objects": (_messages, list, False),
    "long text": (lambda draw: draw.choice(PLAIN), " ".join, False),
    "non-ASCII": (lambda draw: draw.choice(FOREIGN), " ".join, False),
    "escapes": (lambda draw: draw.choice(ESCAPED), " ".join, True),
}


@functools.cache
def body_of(size, shape="small objects"):
    """A seeded event of exactly this size."""
    make, join, escaped = SHAPES[shape]
    draw, items = random.Random(size), []

    def text(value):
        return json.dumps(value, ensure_ascii=escaped, separators=(",", ":")).encode()

    def event(padding):
        data = {"items": join(items), "note": "x" * padding}
        return text({"id": ID, "type": "a.b", "occurred_at": "2024-04-20T12:23:45Z", "data": data})

    room = size - len(event(0))
    while (room := room - len(text(item := make(draw))) + (1 if join is not list else -1)) >= 0:
        items.append(item)
    return event(size - len(event(0)))


def request(body, event_id=ID):
    """A body, as text, and its eleven headers."""
    signed = {name.lower(): value for name, value in sign(body).items()}
    more = {"x-rolchat-event-id": event_id, "content-length": str(len(body))}
    return body.decode(), USUAL_HEADERS | signed | more


def with_id(body, event_id):
    return request(body.replace(ID.encode(), event_id.encode(), 1), event_id)


_serials = itertools.count()


def fresh(count, size=1024, shape="small objects"):
    """Requests whose events no receiver has seen."""
    ids = [f"evt_{next(_serials):026}" for _ in range(count)]
    return [with_id(body_of(size, shape), one) for one in ids]
