"""The providers: the shared vectors, and generated requests beside the providers' own SDKs."""

import asyncio
import json
import random
from urllib.parse import urlencode

import pytest
import stripe
from twilio.request_validator import RequestValidator
from werkzeug.datastructures import MultiDict

from rolchat_webhooks import Receiver, Signer, VerificationError, Verifier, providers
from tests.harness.apps import ROOT
from tests.harness.deliveries import SECRET
from tests.vectors import providing


def cases(file):
    loaded = json.loads((ROOT / "tests/vectors" / file).read_text())
    return pytest.mark.parametrize("case", loaded, ids=lambda case: case["name"])


def arrival(step):
    return {name: step[name] for name in ("url", "method", "now")}


def accepts(provider, *request, **arrived):
    try:
        return provider.verify(*request, **arrived)
    except VerificationError:
        return None


def check_events(events, expected):
    for event, fields in zip(events, expected, strict=True):
        for name, value in fields.items():
            if name == "data":
                assert {member: event.data[member] for member in value} == value
            elif name == "raw":
                assert value.encode() in event.raw
            else:
                assert getattr(event, name) == value


@cases("providers.json")
def test_verifying_and_signing_again(case):
    provider = getattr(providers, case["provider"].title())(case["secret"])
    request = accepts(provider, case["body"], case["headers"], **arrival(case))
    assert bool(request) == case["valid"]
    for event in request.normalize() if request else []:
        again = Verifier(SECRET).verify(event.raw, Signer(SECRET).sign(event.raw)).event()
        assert (again.id, again.type, again.data) == (event.id, event.type, event.data)
        assert again.occurred_at == event.occurred_at


@cases("provider-receive.json")
@pytest.mark.parametrize("style", ["plain", "async"])
def test_receiving(case, store, name, style):
    receiver, events = Receiver(case["secrets"], name=name, store=store, **case["options"]), []

    @receiver.on("*")
    def handler(event):
        events.append(event)
        assert event.id not in step["fail"]

    for step in case["steps"]:
        events.clear()
        if style == "plain":
            outcome = receiver.handle(step["body"], step["headers"], **arrival(step))
        else:
            handling = receiver.handle_async(step["body"], step["headers"], **arrival(step))
            outcome = asyncio.run(handling)
        assert (outcome.status, outcome.code) == (step["status"], step["code"]), outcome
        assert step["hint"] in outcome.hint
        assert "hunter2" not in outcome.hint
        assert {field: getattr(outcome, field) for field in step["response"]} == step["response"]
        check_events(events, step["events"])


def batch_of(count):
    request = providing.meta({"messages": [{"id": str(n)} for n in range(count)]})
    return request["body"], request["headers"]


def test_metas_largest_batch_goes_through_the_inbox(store, name):
    handled, outcomes = [], []
    options = {"scheme": "meta", "mode": "inbox", "on_outcome": outcomes.append}
    receiver = Receiver(providing.KEY, name=name, store=store, store_timeout=30, **options)
    receiver.on("message.received")(lambda event: handled.append(event.data["message_id"]))
    assert receiver.handle(*batch_of(1000)).code == "queued"
    assert len(outcomes) == receiver.health().backlog == 1000
    assert receiver.handle(*batch_of(1001)).code == "queued"
    assert receiver.drain() == len(set(handled)) == 1001


def test_a_batch_waits_out_one_deadline_when_the_store_is_down(redis, name):
    outcomes = []
    options = {"scheme": "meta", "store_timeout": 0.1, "on_outcome": outcomes.append}
    receiver = Receiver(providing.KEY, name=name, store=redis.url, **options)
    receiver.on("*")(id)
    with redis.frozen():
        assert receiver.handle(*batch_of(1000)).code == "store_unavailable"
    assert len(outcomes) == 1


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: providers.Stripe(" \n"), "is empty"),
        (lambda: providers.Twilio('"hunter2"'), "quotes"),
        (lambda: providers.Twilio("hunter2", public_url="example.com"), "public_url: must be"),
        (lambda: providers.Telnyx("KEY0hunter2"), "public key"),
        (lambda: providers.Telnyx("A" * 43 + "="), "public key"),
        (lambda: providers.Bandwidth("hunter2"), "user:password"),
        (lambda: providers.Meta("hunter2", verify_token=""), "verify_token: is empty"),
        (lambda: providers.Stripe("hunter2", public_url="https://a"), "for another scheme"),
        (lambda: Verifier("hunter2", scheme="stripe"), "is a provider"),
    ],
)
def test_mistakes_are_refused_by_name(make, error):
    with pytest.raises(ValueError, match=error) as raised:
        make()
    assert "hunter2" not in str(raised.value)


def text(dice, letters="aAbB10 _+%&=;'\"\n/é你😀"):
    return "".join(dice.choices(letters, k=dice.randrange(6)))


def test_twilios_sdk_agrees():
    dice, verdicts = random.Random(1), []
    for _ in range(3000):
        key, ports = "k" + text(dice, "abc123"), ["", "", ":443", ":8443"]
        fields = [("F" + text(dice, "aAb10é"), text(dice)) for _ in range(dice.randrange(6))]
        fields += dice.sample(fields, min(len(fields), dice.randrange(2)))
        query = dice.choice(["", "?" + urlencode({"q": text(dice).replace("'", "")})])
        scheme, path = dice.choice(["https", "http"]), dice.choice(["/a", "/a/", "/a%20b"])
        signed = f"{scheme}://h.example{dice.choice(ports)}{path}{query}"
        signature = RequestValidator(key).compute_signature(signed, MultiDict(fields))

        seen = dice.choice([signed, signed, f"https://h.example{dice.choice(ports)}{path}{query}"])
        dice.shuffle(fields)
        fields += [(text(dice, "ab"), text(dice))] * (dice.random() < 0.2)
        theirs = RequestValidator(key).validate(seen, MultiDict(fields), signature)
        request = urlencode(fields), {"X-Twilio-Signature": signature}
        assert bool(accepts(providers.Twilio(key), *request, url=seen)) == theirs, (signed, seen)
        verdicts.append(theirs)
    assert 500 < sum(verdicts) < 2500


def test_stripes_sdk_agrees(monkeypatch):
    dice, verdicts, now = random.Random(1), [], providing.NOW
    monkeypatch.setattr("time.time", lambda: now)
    for _ in range(3000):
        key, body = "whsec_" + text(dice, "abc123"), json.dumps(text(dice), ensure_ascii=False)
        # That SDK takes any time in the future, and we do not.
        time = now - dice.choice([0, 0, 0, -300, 300, 301])
        good = stripe.WebhookSignature._compute_signature(f"{time}.{body}", key)
        items = [f"t={time}", f"v1={good}", f"v1={good[::-1]}", f"v0={good}", "v1=zz", "a=b"]
        header = ",".join(dice.sample(items, dice.randrange(3, 7)))
        body += " " * (dice.random() < 0.1)
        try:
            theirs = stripe.WebhookSignature.verify_header(body, header, key, 300)
        except stripe.SignatureVerificationError:
            theirs = False
        ours = accepts(providers.Stripe(key), body, {"Stripe-Signature": header}, now=now)
        assert bool(ours) == bool(theirs), header
        verdicts.append(bool(theirs))
    assert 500 < sum(verdicts) < 2500
