"""Inputs, timing and tables. measure.mjs times in the same way."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from tests.harness.deliveries import SECRET, sign

ROUNDS = 15
# What a proxy and a client add. A framework hands these over too.
USUAL_HEADERS = {
    "host": "hooks.example.com",
    "user-agent": "RolChat-Webhook/1.0",
    "accept-encoding": "gzip",
    "x-forwarded-for": "203.0.113.7",
    "x-forwarded-proto": "https",
}


def body_of(size, event_id="evt_01HKQN9Z8X7W6V5T4S3R2Q1P0N"):
    """An event of exactly this size, made of short messages."""
    data = {"messages": [], "note": ""}
    event = {"id": event_id, "type": "conversation.created", "occurred_at": "2024-04-20T12:23:45Z"}
    message = {"from": "+15550100", "text": "Is my order on its way?", "read": True, "parts": 2}
    room = size - len(json.dumps(event | {"data": data}))
    data["messages"] = [message] * (room // (len(json.dumps(message)) + 2))
    data["note"] = "x" * (size - len(json.dumps(event | {"data": data})))
    return json.dumps(event | {"data": data}).encode()


def headers_for(body, event_id="evt_01HKQN9Z8X7W6V5T4S3R2Q1P0N"):
    signed = {name.lower(): value for name, value in sign(body).items()}
    more = {"x-rolchat-event-id": event_id, "content-length": str(len(body))}
    return USUAL_HEADERS | signed | more


def race(contenders):
    """Each contender runs a batch and returns its microseconds for one item.

    They take turns, so that a slow spell falls on all alike. The first round warms them up.
    """
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(ROUNDS + 1)]
    return {name: statistics.median(one[name] for one in rounds[1:]) for name in contenders}


def timed(count, work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e6 / count


def calling(count, call):
    """A contender that makes one call again and again."""

    def batch():
        for _ in range(count):
            call()

    return lambda: timed(count, batch)


def in_node(script, **given):
    command = ["node", Path(__file__).with_name(script)]
    return json.loads(
        subprocess.check_output(command, input=json.dumps(given | {"secret": SECRET}), text=True)
    )


def table(title, rows):
    """Prints times by contender, with how many times as fast we are as each rival."""
    rivals = list(
        dict.fromkeys(name for times in rows.values() for name in times if name != "ours")
    )
    print(f"\n### {title}\n\n| | ours, µs | {' | '.join(rivals)} |\n|{'---|' * (len(rivals) + 2)}")
    for label, times in rows.items():
        ours = times["ours"]
        cells = [f"{times[n]:.1f} ({times[n] / ours:.2f}x)" if n in times else "" for n in rivals]
        print(f"| {label} | {ours:.2f} | {' | '.join(cells)} |", flush=True)
