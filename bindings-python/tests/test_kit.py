"""The test kit."""

import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest

from rolchat_webhooks import Event
from rolchat_webhooks.testing import Clock, Sender
from tests.harness.deliveries import SECRET, sign


@pytest.mark.parametrize(
    ("scheme", "replayed"), [("plugin", "replay"), ("automation", "duplicate")]
)
def test_each_form_gets_its_outcome(make, scheme, replayed):
    events = []
    receiver = make(handler=events.append, scheme=scheme, check_user_agent=True, tolerance=86_400)
    sender = Sender(SECRET, scheme=scheme)
    first = sender.event("a.b", {"n": "é"}) if scheme == "plugin" else sender.request({"n": "é"})
    forms = [first, first.replay(), first.retry(), first.stale(), first.tampered()]
    codes = [receiver.handle(*form).code for form in forms]
    assert codes == ["processed", replayed, "duplicate", "stale_timestamp", "bad_signature"]
    assert [(event.id, event.data) for event in events] == [(first.id, {"n": "é"})]


def test_events_carry_the_clocks_time_and_a_true_signature():
    clock = Clock(datetime(2024, 4, 20, 12, 23, 45, tzinfo=timezone.utc))
    body, headers = Sender(SECRET, clock=clock).event("a.b", id="e")
    assert body == b'{"id":"e","type":"a.b","occurred_at":"2024-04-20T12:23:45Z","data":{}}'
    assert headers["X-RolChat-Signature"] == sign(body, 1_713_615_825)["X-RolChat-Signature"]


def test_the_memory_store_follows_the_clock(make):
    def handler(event):
        if event.attempt == 1:
            raise RuntimeError("on purpose")

    clock = Clock()
    receiver = make(handler=handler, clock=clock, mode="inbox")
    first = Sender(SECRET, clock=clock).event("a.b")
    receiver.handle(*first)
    clock.advance(timedelta(days=30))
    assert (receiver.health().backlog, receiver.drain(), receiver.drain()) == (1, 1, 0)
    clock.advance(6)
    assert receiver.drain() == 1
    clock.advance(timedelta(days=7, seconds=-1))
    assert receiver.handle(*first.retry()).code == "duplicate"
    clock.advance(2)
    assert receiver.handle(*first.retry()).code == "queued"


def test_event_can_be_subscripted_at_run_time():
    assert Event[int].__args__ == (int,)


def test_no_framework_is_imported_until_it_is_used():
    script = "import sys, rolchat_webhooks.testing; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"django", "flask", "starlette", "typing_extensions"} & set(modules)
