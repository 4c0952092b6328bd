"""From the API to an endpoint: headers, retries, dead letters and destinations."""

import hmac
import re
import threading

import pytest

from tests.harness.gateway import FAST, KEY, Gateway, Sink
from tests.harness.servers import certificates, until


def test_an_event_arrives_as_the_protocol_says(gateway, sink):
    plugin, secret = gateway.plugin(f"{sink.url}/in?a=1")
    data = '{"n": 12345678901234567890.10, "é": "\\ud83d"}'
    made = gateway.ok(
        "POST", f"{plugin}/events", f'\ufeff{{"type": "a.b", "data": {data}}}'.encode()
    )
    [got] = sink.got()
    assert (got.path, got.is_signed_by(secret), len(secret)) == ("/in?a=1", True, 86)
    assert list(got.event) == ["id", "type", "occurred_at", "data"]
    assert data.encode() in got.body
    assert got.event["id"] == got.headers["X-RolChat-Event-Id"] == made["id"]
    assert re.fullmatch(r"nonce_\w{26}", got.headers["X-RolChat-Nonce"])
    assert (got.headers["User-Agent"], got.headers["Content-Type"]) == (
        "RolChat-Webhook/1.0",
        "application/json",
    )
    until(lambda: gateway.ok("GET", f"{plugin}/webhook-log")[0]["state"] == "delivered")


def test_eight_attempts_make_a_dead_letter_that_can_be_replayed(gateway, sink):
    sink.answer = lambda _: [None, 408, 429, (500, "no\0")][len(sink.requests) % 4]
    plugin, secret = gateway.plugin(sink.url)
    event_id = gateway.emit(plugin)
    [letter] = gateway.dead(plugin)
    assert (letter["reason"], letter["event_id"]) == ("attempts_exhausted", event_id)
    assert [attempt["status"] for attempt in letter["attempts"]] == [None, 408, 429, 500] * 2
    assert len({got.headers["X-RolChat-Nonce"] for got in sink.requests}) == 8

    sink.answer = lambda _: 204
    replay = f"{plugin}/webhook-dlq/{letter['id']}/replay"
    assert [gateway.ask("POST", replay)[0] for _ in range(2)] == [202, 404]
    last = sink.got(9)[-1]
    assert (last.body, last.is_signed_by(secret)) == (sink.requests[0].body, True)
    until(lambda: gateway.ok("GET", f"{plugin}/webhook-log")[0]["state"] == "delivered")
    assert len(gateway.ok("GET", f"{plugin}/webhook-log")[0]["attempts"]) == 9
    assert gateway.ok("GET", f"{plugin}/webhook-dlq") == []


def test_the_first_retry_waits_fifteen_seconds(sqlite, sink):
    sink.answer = lambda _: 503
    with Gateway(sqlite, "--dev") as gateway:
        plugin, _ = gateway.plugin(sink.url)
        gateway.emit(plugin)
        until(lambda: gateway.ok("GET", f"{plugin}/webhook-log")[0]["attempts"])
        [record] = gateway.ok("GET", f"{plugin}/webhook-log")
    assert 15 <= record["next_attempt_at"] - record["attempts"][0]["at"] < 30


@pytest.mark.parametrize(("status", "reason"), [(401, "rejected"), (307, "redirected")])
def test_a_refusal_or_a_redirect_is_not_tried_again(gateway, sink, status, reason):
    sink.answer = lambda _: (status, "x" * 3_000_000)
    plugin, _ = gateway.plugin(sink.url)
    gateway.emit(plugin)
    [letter] = gateway.dead(plugin)
    assert (letter["reason"], len(sink.requests)) == (reason, 1)
    assert letter["attempts"][0]["response"] == "x" * 400


def test_a_slow_endpoint_holds_up_no_other(sqlite, sink):
    release = threading.Event()
    with (
        Sink(lambda _: release.wait(60) and 200) as slow,
        Gateway(sqlite, *FAST, "--concurrency", 4) as gateway,
    ):
        (stuck, _), (quick, _) = gateway.plugin(slow.url), gateway.plugin(sink.url)
        for _ in range(20):
            gateway.emit(stuck)
            gateway.ok("POST", "automation/deliveries", {"url": slow.url, "body": {}})
        gateway.emit(quick)
        gateway.ok("POST", "automation/deliveries", {"url": sink.url, "body": {}})
        sink.got(2)
        assert slow.requests == []
        release.set()
        slow.got(40)


def test_an_endpoint_that_stays_silent_times_out(sqlite):
    with Sink(lambda _: threading.Event().wait(60)) as silent, Gateway(sqlite, "--dev") as gateway:
        gateway.ok("POST", "automation/deliveries", {"url": silent.url, "body": {}})
        [attempt] = until(lambda: gateway.ok("GET", "automation/webhook-log")[0]["attempts"])
    assert attempt["response"] == "no answer in 10 s"


def test_limits_types_and_repeats(gateway, sink):
    plugin, _ = gateway.plugin(sink.url, event_types=[" A.B "])

    def status(**event):
        return gateway.ask("POST", f"{plugin}/events", {"type": "a.b", "data": None} | event)[0]

    assert [status(type="c"), status(type=" "), status(extra=1)] == [422, 400, 400]
    assert [status(id="once"), status(id=" once\r"), status(id="é")] == [202, 202, 400]
    overhead = len(sink.got()[0].body) - len("null") + len('""')
    assert [status(id="full", data="x" * (10**6 - overhead + more)) for more in (1, 0)] == [
        413,
        202,
    ]
    assert [len(got.body) for got in sink.got(2)][1:] == [10**6]
    gateway.ok("PATCH", plugin, {"max_body_bytes": 200})
    assert status(data="x" * 200) == 413
    assert len(gateway.ok("GET", f"{plugin}/webhook-log")) == 2


def test_lists_come_in_pages(gateway, sink):
    sink.answer = lambda _: 410
    plugin, _ = gateway.plugin(sink.url)
    ids = {gateway.emit(plugin) for _ in range(25)}
    gateway.dead(plugin, 25)
    for listing in ["webhook-log", "webhook-dlq"]:
        seen, cursor = [], ""
        while page := gateway.ok("GET", f"{plugin}/{listing}?limit=11{cursor}"):
            seen, cursor = seen + page, f"&cursor={page[-1]['id']}"
        assert sorted(record["event_id"] for record in seen) == sorted(ids)


def test_automation_has_its_own_secret_headers_and_table(gateway, sink):
    sink.answer = lambda _: 425
    secret = gateway.ok("GET", "automation/webhook-secret")["secret"]
    made = gateway.ok("POST", "automation/deliveries", f'{{"url": "{sink.url}", "body": [1,  2]}}')
    [letter] = gateway.dead("automation")
    assert [got.headers["X-RolChat-Attempt"] for got in sink.requests] == list("123456")
    for got in sink.requests:
        assert got.is_signed_by(secret, "X-RolChat-Signature-V2")
        body_only = hmac.digest(secret.encode(), b"[1,  2]", "sha256").hex()
        assert got.headers["X-RolChat-Signature"] == f"sha256={body_only}"
        assert (got.headers["X-RolChat-Delivery-Id"], got.headers["X-RolChat-Nonce"]) == (
            made["id"],
            None,
        )

    new = gateway.ok("POST", "automation/webhook-secret/rotate")["secret"]
    assert gateway.ok("GET", "automation/webhook-secret")["secret"] == new != secret
    gateway.ok("POST", f"automation/webhook-dlq/{letter['id']}/replay")
    assert sink.got(7)[6].is_signed_by(new, "X-RolChat-Signature-V2")
    gateway.ok("POST", "automation/deliveries", {"url": sink.url, "body": "x" * 10**6})
    assert gateway.dead("automation", 2)[1]["reason"] == "body_too_large"


def test_loopback_is_refused_in_every_spelling_without_dev(sqlite, sink):
    port, hosts = sink.server_port, ["127.0.0.1", "0x7f.1", "2130706433", "[::ffff:127.0.0.1]"]
    with Gateway(sqlite, ROLCHAT_ENCRYPTION_KEY=KEY) as gateway:
        assert (
            "must start with https"
            in gateway.ask("POST", "plugins", {"url": sink.url})[1]["message"]
        )
        for host in hosts:
            assert (
                "not global"
                in gateway.ask("POST", "plugins", {"url": f"https://{host}:{port}"})[1]["message"]
            )
        for host in [*hosts, "localhost"]:
            gateway.ok(
                "POST", "automation/deliveries", {"url": f"https://{host}:{port}", "body": {}}
            )
        assert [letter["reason"] for letter in gateway.dead("automation", 5)] == [
            "blocked_address"
        ] * 5
    assert sink.connections == 0


def test_a_url_that_only_dev_allowed_is_refused_afterwards(sqlite, sink):
    with Gateway(sqlite, "--dev", ROLCHAT_ENCRYPTION_KEY=KEY) as gateway:
        plugin, _ = gateway.plugin(sink.url)
    with Gateway(sqlite, "--allow-destination", "127.0.0.1", ROLCHAT_ENCRYPTION_KEY=KEY) as gateway:
        gateway.emit(plugin)
        assert gateway.dead(plugin)[0]["reason"] == "blocked_address"
    assert sink.connections == 0


def test_real_tls_and_no_proxy_from_the_environment(sqlite, sink, tmp_path):
    authority, *certificate = certificates(tmp_path, "ours")
    flags = ["--allow-destination", "127.0.0.1", "--ca-file", authority]
    settings = dict.fromkeys(["HTTPS_PROXY", "https_proxy", "ALL_PROXY"], sink.url)
    settings |= {"NO_PROXY": "", "no_proxy": "", "ROLCHAT_ENCRYPTION_KEY": KEY}
    with (
        Sink(certificate=certificate) as trusted,
        Sink(certificate=certificates(tmp_path, "other")[1:]) as stranger,
        Gateway(sqlite, *flags, **settings) as gateway,
    ):
        (plugin, secret), (other, _) = gateway.plugin(trusted.url), gateway.plugin(stranger.url)
        gateway.emit(plugin)
        gateway.emit(other)
        assert trusted.got()[0].is_signed_by(secret)
        [attempt] = until(lambda: gateway.ok("GET", f"{other}/webhook-log")[0]["attempts"])
        assert "certificate" in attempt["response"]
    assert (sink.connections, stranger.requests) == (0, [])


def test_sigterm_lets_an_attempt_finish(sqlite):
    started, release = threading.Event(), threading.Event()
    with (
        Sink(lambda _: started.set() or (release.wait(60) and 200)) as slow,
        Gateway(sqlite, *FAST) as gateway,
    ):
        gateway.emit(gateway.plugin(slow.url)[0])
        assert started.wait(60)
        gateway.process.terminate()
        until(lambda: not gateway.is_ready())
        release.set()
        assert gateway.process.wait(60) == 0
        assert gateway.start().wait().gauge("backlog") == 0
