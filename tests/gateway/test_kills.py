"""Gateways are killed again and again, and every event that one accepted still has its end."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from tests.harness.gateway import FAST, Gateway, Sink
from tests.harness.servers import until

EVENTS, KILLS = 10_000, 20


def test_every_accepted_event_is_delivered_or_a_dead_letter(address):
    dice, delivered, accepted = random.Random(1), [], []

    def flaky(request):
        # One event in a hundred is refused, and one in a hundred always fails.
        fate = {0: 400, 1: 500}.get(request.event["data"] % 100)
        answer = fate or dice.choices([200, 503, None], [85, 10, 5])[0]
        if answer == 200:
            delivered.append(request.event["id"])
        return answer

    def emit(number):
        while True:
            with contextlib.suppress(OSError, HTTPException):
                status, answer = dice.choice(gateways).ask(
                    "POST", f"{plugin}/events", {"type": "a", "data": number}
                )
                if status == 202:
                    return accepted.append(answer["id"])
            time.sleep(0.02)

    def kill():
        for turn in range(1, KILLS + 1):
            until(lambda due=turn * EVENTS // (KILLS + 1): len(accepted) >= due, 600)
            gateways[turn % len(gateways)].restart()

    with contextlib.ExitStack() as stack:
        sink, count = stack.enter_context(Sink(flaky)), 2 if address.startswith("postgres") else 1
        gateways = [
            stack.enter_context(Gateway(address, *FAST, RUST_LOG="error")) for _ in range(count)
        ]
        plugin, _ = gateways[0].plugin(sink.url)
        with ThreadPoolExecutor(9) as threads:
            killing = threads.submit(kill)
            list(threads.map(emit, range(EVENTS)))
            killing.result()
        until(lambda: time.sleep(0.5) or gateways[0].gauge("backlog") == 0, 600)

        dead, cursor = set(), ""
        while page := gateways[0].ok("GET", f"{plugin}/webhook-dlq?limit=500{cursor}"):
            dead, cursor = (
                dead | {letter["event_id"] for letter in page},
                f"&cursor={page[-1]['id']}",
            )

    twice = len(delivered) - len(set(delivered))
    print(f"{len(set(delivered))} delivered, with {twice} repeats; {len(dead)} dead")
    assert len(set(accepted)) == EVENTS
    assert set(accepted) - set(delivered) - dead == set()
    assert EVENTS // 50 <= len(dead) < EVENTS // 25
