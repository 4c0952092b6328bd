"""Every example, started as `make example` starts it."""

import json

import pytest

from rolchat_webhooks.testing import Sender
from tests.harness.apps import ROOT, running
from tests.harness.blackbox import BlackBox, event
from tests.harness.deliveries import PATH, SECRET, post, sign
from tests.harness.servers import until

PLUGIN = sorted({file.parent.name for file in ROOT.glob("examples/*/start")} - {"automation"})
# Each is a folder, a command and a path. The Flask example forks four workers after loading.
WAYS = {name: (name, "sh start", PATH) for name in PLUGIN} | {
    "nextjs, on its edge runtime": ("nextjs", "sh start", f"{PATH}/edge"),
    "hono, on Deno": ("hono", "deno run -A --no-lock main.mjs", PATH),
    "hono, on Bun": ("hono", "bun main.mjs", PATH),
}


# Puma comes from Debian.
@pytest.fixture(
    scope="module",
    params=[pytest.param(way, marks=[pytest.mark.debian] * (way == "ruby")) for way in WAYS],
)
def example(request):
    folder, command, path = WAYS[request.param]
    with running(f"examples/{folder}", command) as app:
        yield app, path


class TestExample(BlackBox):
    @pytest.fixture
    def target(self, example):
        return example[0].port, example[1]

    @pytest.fixture
    def spools(self, example):
        return example[1].endswith("/edge") or example[0].options["cwd"].name in ("php", "ruby")

    def test_the_handler_gets_the_text_intact(self, example, target):
        body = event(subject="Café 😀")
        assert post(target[0], body, sign(body), path=target[1]) == (200, "processed")
        said = json.loads(body)["id"]
        lines = until(lambda: [x for x in example[0].log.read_text().splitlines() if said in x])
        assert "Café 😀" in lines[0]


def test_the_automation_example():
    sender, payment = Sender(SECRET, scheme="automation"), {"payment": {"id": "A-1", "total": 59}}
    first = sender.request(payment)
    requests = [first, first.retry(), sender.request(payment), first.tampered(), first.stale()]
    with running("examples/automation") as app:
        codes = [post(app.port, *request)[1] for request in requests]
        assert codes == ["processed", "duplicate", "duplicate", "bad_signature", "stale_timestamp"]
        assert post(app.port, first.body, sign(first.body)) == (401, "bad_signature")
        assert app.log.read_text().count("A-1 came to 59") == 1
