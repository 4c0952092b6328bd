"""A store that goes away, goes silent, or loses a reply."""

import contextlib
import socket
import threading

import pytest

from tests.harness.deliveries import delivery
from tests.harness.servers import Postgres, Redis, free_port, until


@pytest.fixture(scope="module", params=["redis", "postgres"])
def server(request):
    with Redis(*Redis.DURABLE) if request.param == "redis" else Postgres() as server:
        yield server


class Relay:
    """Stands between us and the store. It counts round trips, and can swallow a reply."""

    def __init__(self, server):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = server.url.replace(str(server.port), str(self.listener.getsockname()[1]))
        self.target, self.trips, self.next_reply = server.port, 0, "pass"
        self.is_waiting = False
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            near, far = (
                self.listener.accept()[0],
                socket.create_connection(("127.0.0.1", self.target)),
            )
            for ends in [(near, far, False), (far, near, True)]:
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source, sink, is_reply):
        with contextlib.suppress(OSError), source:
            while data := source.recv(1 << 16):
                self.trips += is_reply and self.is_waiting
                self.is_waiting = not is_reply
                if is_reply and self.next_reply != "pass":
                    fate, self.next_reply = self.next_reply, "pass"
                    if fate == "silence":
                        threading.Event().wait()
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("scheme", ["redis", "postgres"])
def test_a_server_that_is_down_fails_closed_and_not_at_start_up(make, scheme):
    calls = []
    receiver = make(f"{scheme}://u:hunter2@127.0.0.1:{free_port()}", calls.append)
    outcome = receiver.handle(*delivery())
    assert (outcome.status, outcome.code, calls) == (503, "store_unavailable", [])
    assert ("refused" in outcome.hint, "hunter2" in outcome.hint) == (True, False)
    assert not receiver.health().reachable


def test_a_frozen_store_gets_503_at_the_deadline_and_then_recovers(make, server):
    calls = []
    receiver = make(server.url, calls.append)
    receiver.handle(*delivery("before"))
    with server.frozen():
        outcome = receiver.handle(*delivery())
    assert (outcome.status, "no answer in 3000 ms" in outcome.hint) == (503, True)
    # Sooner than its lease: the claim that landed on thawing is taken back.
    until(lambda: receiver.handle(*delivery()).code == "processed", seconds=30)
    assert [event.id for event in calls] == ["before", "evt_1"]


def test_the_first_request_after_a_restart_succeeds(make, server):
    receiver = make(server.url, lambda _: None)
    assert receiver.handle(*delivery()).code == "processed"
    server.restart()
    assert receiver.handle(*delivery()).code == "duplicate"


def test_admitting_is_one_round_trip_and_completing_another(make, server):
    relay = Relay(server)
    for mode, trips in [("inline", 2), ("inbox", 1)]:
        receiver = make(relay.url, lambda _: None, mode=mode)
        receiver.handle(*delivery(f"{mode} warm"))
        before = relay.trips
        assert receiver.handle(*delivery(mode)).status == 200
        assert relay.trips - before == trips


def test_a_lost_reply_is_harmless(make, server):
    relay, calls = Relay(server), []
    receiver = make(relay.url, calls.append, mode="inbox")
    receiver.handle(*delivery("warm"))
    receiver.drain()
    for code in ["queued", "duplicate"]:
        relay.next_reply = "hang up"
        assert receiver.handle(*delivery()).code == code
    relay.next_reply = "hang up"
    assert receiver.drain() == 1
    assert [(event.id, event.attempt) for event in calls] == [("warm", 1), ("evt_1", 1)]


def test_a_completion_on_a_dead_connection_is_answered_200_and_recorded_later(make, server):
    relay = Relay(server)

    def handler(event):
        if event.id == "evt_1":
            relay.next_reply = "silence"

    receiver = make(relay.url, handler, store_timeout=3)
    until(lambda: receiver.health().reachable)
    outcome = receiver.handle(*delivery())
    assert (outcome.code, "has not recorded" in outcome.hint) == ("processed", True)
    assert receiver.handle(*delivery()).code == "duplicate"
