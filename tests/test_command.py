"""The `rolchat-webhooks` command, apart from `serve`."""

import hmac
import json
import os
import subprocess
import time

import pytest

from tests.harness.apps import running
from tests.harness.blackbox import BlackBox, event
from tests.harness.deliveries import SECRET, delivery, post, sign
from tests.harness.gateway import Sink
from tests.vectors import providing


def command(*arguments, given=b"", secret=SECRET):
    """Gives the exit status, and all that was printed."""
    env = os.environ | {"ROLCHAT_WEBHOOK_SECRET": secret}
    words = ["rolchat-webhooks", *map(str, arguments)]
    done = subprocess.run(
        words, input=given, env=env, capture_output=True, timeout=120, check=False
    )
    return done.returncode, (done.stdout + done.stderr).decode()


def values(*arguments, **more):
    status, said = command("--json", *arguments, **more)
    return status, [json.loads(line) for line in said.splitlines()]


def test_secret_sign_and_completions():
    assert len(command("secret")[1].strip()) == len(values("secret")[1][0]["secret"]) == 86
    mac = hmac.digest(SECRET.encode(), b"1700000000.\xff\r\n", "sha256").hex()
    assert (
        f"X-RolChat-Signature: sha256={mac}\n"
        in command("sign", "--now", 1700000000, given=b"\xff\r\n")[1]
    )
    [headers] = values("sign", "--scheme", "automation", "--attempt", 3)[1]
    assert (len(headers), headers["X-RolChat-Attempt"]) == (5, "3")
    for shell in ["bash", "zsh", "fish"]:
        assert "time-scale" in command("completions", shell)[1]


@pytest.mark.parametrize(
    ("arguments", "secret", "message"),
    [
        (["sign"], "", "set ROLCHAT_WEBHOOK_SECRET"),
        (["sign"], "short", "under 16 bytes"),
        (["sign", "no-such-file"], SECRET, "no-such-file"),
        (["sign", "--now", "1700000000000"], SECRET, "milliseconds"),
        (["send", "localhost:8000"], SECRET, "must start with"),
        (["send", "http://127.0.0.1", "--data", "{"], SECRET, "must be JSON"),
        (["inbox", "--name", "n", "--store", "sqlite:no-such.db"], SECRET, "no file"),
        (["other"], SECRET, "unrecognized"),
    ],
)
def test_wrong_use_exits_2(arguments, secret, message):
    status, said = command(*arguments, secret=secret)
    assert (status, message in said) == (2, True), said


def test_a_secrets_file_as_people_save_it(tmp_path):
    body, headers = delivery()
    request = (
        "".join(f"{name}: {value}\n" for name, value in headers.items()).encode() + b"\n" + body
    )
    for text, status in [
        (f"\ufeff {SECRET} \r\n\r\n".encode(), 0),
        (f"# Newest first\n{SECRET[::-1]}\n{SECRET}".encode(), 0),
        (f"ROLCHAT_WEBHOOK_SECRET={SECRET}\n".encode(), 2),
        (SECRET.encode("utf-16"), 2),
    ]:
        (tmp_path / "secret").write_bytes(text)
        assert (
            command("verify", "--secret-file", tmp_path / "secret", given=request, secret="")[0]
            == status
        )


def saved(body, headers, end="\r\n", start="POST /in HTTP/1.1"):
    return (
        end.join([start, *(f"{name}: {value}" for name, value in headers.items()), "", ""]).encode()
        + body
    )


def test_verify_takes_a_request_as_tools_and_editors_save_it():
    body, headers = delivery("é\x1b")
    sized, chunked = (
        headers | {"content-length": len(body)},
        headers | {"Transfer-Encoding": "chunked"},
    )
    for request in [
        saved(body, headers),
        b"\xef\xbb\xbf\n" + saved(body + b"\r\n", sized, "\n", "POST /in HTTP/2"),
        saved(b"3\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:]), chunked),
        saved(body, chunked, " \n", ""),
    ]:
        assert values("verify", given=request) == (
            0,
            [{"valid": True, "events": [{"id": "é\x1b", "type": "conversation.created"}]}],
        )
    assert "\x1b" not in command("verify", given=saved(body, headers))[1]
    assert [
        command("verify", given=text)[0]
        for text in (body, saved(body, headers).decode().encode("utf-16"))
    ] == [2, 2]


def test_verify_explains_a_failure():
    body, headers = delivery()
    status, [report] = values("verify", given=saved(body + b"\n", headers))
    assert (status, report["status"], report["causes"]) == (1, 401, ["trailing_newline"])
    old = saved(body, sign(body, 1700000000))
    assert "pass --now 1700000000" in command("verify", given=old)[1]
    assert command("verify", "--now", 1700000000, given=old)[0] == 0
    sms = providing.twilio({"MessageSid": "SM1"}, Host="hooks.example.com")
    assert (
        command(
            "verify",
            "--scheme",
            "twilio",
            given=saved(sms["body"].encode(), sms["headers"]),
            secret=providing.KEY,
        )[0]
        == 0
    )


@pytest.mark.parametrize(
    ("scheme", "header"), [("plugin", "Event-Id"), ("automation", "Delivery-Id")]
)
def test_send_retries_under_one_id(scheme, header):
    with Sink(lambda _: 200 if len(sink.requests) == 3 else (503, "\x1b[2J")) as sink:
        status, said = command("send", sink.url, "--scheme", scheme)
        assert (status, "would retry" in said, "\x1b" in said) == (1, True, False)
        flags = ["--scheme", scheme, "--retry", "--time-scale", 10**6, "--body", "-"]
        status, attempts = values("send", sink.url, *flags, given=b"{}\n")
    assert (status, [attempt["status"] for attempt in attempts]) == (0, [503, 503, 200])
    assert {(got.body, got.headers[f"X-RolChat-{header}"]) for got in sink.requests[1:]} == {
        (b"{}\n", attempts[0]["id"])
    }


def test_listen_prints_each_event_once():
    with running(".", "rolchat-webhooks listen --json") as app:
        codes = [post(app.port, *delivery(data={"n": 2**70, "a": "\x9b"}))[1] for _ in range(2)]
        assert codes == ["processed", "duplicate"]
        [line] = [line for line in app.log.read_text().split("\n") if line.startswith('{"id"')]
    assert (json.loads(line)["data"], "\x9b" in line) == ({"n": 2**70, "a": "\x9b"}, False)


class TestSidecar(BlackBox):
    @pytest.fixture
    def target(self):
        def backend(request):
            return 200 if request.is_signed_by(SECRET) and request.event["data"] else 404

        with (
            Sink(backend) as self.sink,
            running(".", f"rolchat-webhooks listen --forward {self.sink.url}") as app,
        ):
            yield app.port, "/"

    @pytest.fixture
    def spools(self):
        return False

    def test_a_handler_that_fails_and_a_type_that_has_none(self, target):
        """Every type is passed on, and what the backend refuses is not lost."""
        body = event()
        codes = [
            post(target[0], *request)[1]
            for request in [delivery(), delivery(), (body, sign(body)), (body, sign(body))]
        ]
        assert codes == ["handler_failed", "handler_failed", "processed", "duplicate"]
        assert [got.body for got in self.sink.requests][2:] == [body]


class ByHand:
    """A receiver that follows the protocol's five checks, but for one fault."""

    def __init__(self, fault):
        self.fault, self.nonces, self.ids = fault, set(), {}

    def __call__(self, request):
        stamp, nonce = (
            request.headers["X-RolChat-Timestamp"] or "",
            request.headers["X-RolChat-Nonce"],
        )
        age = time.time() - int(stamp) if stamp.isdigit() else 999
        if (age if self.fault == "one-sided" else abs(age)) > 300:
            return 400
        if self.fault == "parses":
            request = request._replace(
                body=json.dumps(request.event, separators=",:", ensure_ascii=False).encode()
            )
        if not request.is_signed_by(SECRET):
            return (
                500
                if self.fault == "throws"
                and len(request.headers["X-RolChat-Signature"] or "") != 71
                else 401
            )
        if nonce in self.nonces and self.fault != "no nonces":
            return 409
        self.nonces.add(nonce)
        id_ = (
            request.headers["X-RolChat-Event-Id"]
            if self.fault == "trusts the header"
            else request.event["id"]
        )
        is_new = self.ids.setdefault(id_, request) is request
        return 200, "ok" if is_new or self.fault == "silent" else "seen"


@pytest.mark.parametrize(
    ("fault", "failures", "unknown"),
    [
        (None, [], []),
        ("one-sided", ["from the future"], []),
        ("parses", ["tampered", "genuine after its forgery", "unusual spacing", "900 KB"], []),
        ("throws", ["no signature", "short signature", "odd signature"], []),
        ("no nonces", ["replayed"], []),
        ("trusts the header", ["relabelled"], []),
        ("silent", [], ["retried", "relabelled", "retried at once"]),
    ],
)
def test_check_finds_each_fault_of_a_receiver_written_by_hand(fault, failures, unknown):
    with Sink(ByHand(fault)) as sink:
        status, findings = values("check", sink.url)
    found = [
        [row["check"] for row in findings if row["result"] == result and row["fix"]]
        for result in ("fail", "unknown")
    ]
    assert (status, found) == (int(bool(failures)), [failures, unknown])


def test_check_says_when_no_handler_takes_its_events():
    with Sink(lambda _: (200, "ignored")) as sink:
        row = values("check", sink.url)[1][1]
    assert (row["check"], row["result"], "--type" in row["fix"]) == ("handled", "unknown", True)


def test_check_stops_if_a_genuine_delivery_is_refused_and_knows_automation():
    with running(".", "rolchat-webhooks listen --scheme automation") as app:
        url = f"http://127.0.0.1:{app.port}"
        status, said = command("check", url)
        assert (status, "0 passed, 1 failed" in said) == (1, True)
        status, said = command("check", url, "--scheme", "automation", "--strict")
        assert (status, "0 failed, 0 cannot" in said) == (0, True), said


def test_inbox_lists_redrives_and_discards(durable_store, make, name):
    receiver = make(durable_store, lambda _: 1 / 0, mode="inbox", max_attempts=1)
    for number in range(25):
        receiver.handle(*delivery(f"evt_{number}"))
    receiver.drain()

    def inbox(*arguments):
        return values("inbox", *arguments, "--store", durable_store, "--name", name)

    letters = inbox()[1]
    assert (len(letters), letters[0]["error"]) == (25, "ZeroDivisionError: division by zero")
    assert inbox("redrive", "evt_1") == (0, [{"redriven": 1}])
    assert [inbox("discard", "evt_2")[0] for _ in range(2)] == [0, 1]
    assert inbox("redrive", "--all") == (0, [{"redriven": 23}])
    assert inbox("health")[1][0]["backlog"] == 24
