"""Bodies, headers, secrets and times, in the forms that Python programs have them."""

import json
import pickle
import time
from datetime import datetime, timedelta, timezone
from email.message import Message
from types import MappingProxyType

import pytest

from rolchat_webhooks import Secret, Signer, VerificationError, Verifier, generate_secret
from tests.harness.deliveries import SECRET, delivery, envelope, sign


def message(headers):
    parsed = Message()
    for name, value in headers.items():
        parsed[name] = value
    return parsed


@pytest.mark.parametrize(
    "shape",
    [
        MappingProxyType,
        message,
        lambda headers: [(k.lower().encode(), v.encode()) for k, v in headers.items()],
        lambda headers: {k: [v] for k, v in headers.items()},
        lambda headers: {k: (v.encode(),) for k, v in headers.items()},
        lambda headers: iter(headers.items()),
        lambda headers: headers | {"X-RolChat-Timestamp": int(headers["X-RolChat-Timestamp"])},
        lambda headers: headers | {"x-rolchat-signature": None, 7: object(), "\udc80": ""},
    ],
)
def test_headers_come_in_any_shape(shape):
    body, headers = delivery()
    assert Verifier(SECRET).verify(body, shape(headers)).raw == body


@pytest.mark.parametrize("shape", [bytes, bytearray, memoryview, bytes.decode])
def test_bodies_come_as_bytes_or_text(shape):
    body, headers = delivery(data="é" * 50_000)
    assert Verifier(SECRET).verify(shape(body), headers).event().data == "é" * 50_000


@pytest.mark.parametrize("body", [{"id": "evt_1"}, None, "\udcff", 3])
def test_a_parsed_body_is_our_fault_and_is_retried(make, body):
    outcome = make(handler=print).handle(body, delivery()[1])
    assert (outcome.status, outcome.code) == (500, "body_unavailable")


def test_the_default_limit_is_five_mebibytes(make):
    receiver, body = make(handler=lambda _: None), envelope().ljust(5 << 20)
    assert [receiver.handle(b, sign(b)).status for b in (body + b" ", body)] == [413, 200]


def test_what_was_verified_cannot_change():
    body, headers = delivery()
    buffer = bytearray(body)
    verified = Verifier(SECRET).verify(buffer, headers)
    buffer[:] = envelope("other")
    assert verified.event().id == "evt_1"


def test_times_may_be_datetimes_but_not_naive_ones():
    body, headers = delivery()
    later = datetime.now(timezone.utc) + timedelta(minutes=20)
    verifier = Verifier(Secret(SECRET, expires_at=later), tolerance=timedelta(hours=1))
    assert verifier.verify(body, headers, now=later - timedelta(seconds=1)).raw == body
    with pytest.raises(VerificationError, match="expired"):
        verifier.verify(body, headers, now=later)
    with pytest.raises(ValueError, match="time zone"):
        Secret(SECRET, expires_at=datetime.now())


def test_secrets_are_replaced_while_running(make):
    receiver, new = make(handler=lambda _: None), generate_secret()

    def status(secret):
        return receiver.handle(envelope(), sign(envelope(), secret=secret)).status

    assert status(new) == 401
    receiver.set_secrets(SECRET, rotating_until=time.time() + 600)
    assert status(new) == 503
    receiver.set_secrets([new, SECRET])
    assert (status(new), status(SECRET), status(generate_secret())) == (200, 200, 401)
    with pytest.raises(ValueError, match="secret 1 is empty"):
        receiver.set_secrets(None)
    assert status(new) == 200


def test_nothing_shows_a_secret_a_signature_or_a_payload(make, caplog):
    caplog.set_level("DEBUG")
    body, headers = delivery("a\nb", data="4242")
    receiver, verified = make(handler=lambda _: None), Verifier(SECRET).verify(body, headers)
    with pytest.raises(VerificationError) as raised:
        Verifier(SECRET).verify(body, headers | {"X-RolChat-Signature": "sha256=" + "0" * 64})
    things = [Secret(SECRET), Signer(SECRET), Verifier(SECRET), receiver, vars(receiver), verified]
    things += [verified.event(), raised.value, receiver.handle(body, headers)]
    shown = f"{things!r} {list(map(str, things))} {caplog.text}"
    assert not any(text in shown for text in (SECRET, '"4242', headers["X-RolChat-Signature"][7:]))
    assert caplog.messages == [
        '200 processed id="a\\nb" type="conversation.created": the handler ran'
    ]


def test_a_verification_error_crosses_processes():
    with pytest.raises(VerificationError) as raised:
        Verifier(SECRET).verify(b"", {})
    assert pickle.loads(pickle.dumps(raised.value)).code == "bad_timestamp"


@pytest.mark.parametrize("escaped", [False, True])
def test_long_foreign_text_is_read_whole(escaped):
    data = {"text": 'é注😀"\n' * 10_000, "big": 2**70, "half": 0.5}
    body = json.dumps({"id": "a", "data": data}, ensure_ascii=escaped).encode()
    assert Verifier(SECRET).verify(body, sign(body)).event().data == data
