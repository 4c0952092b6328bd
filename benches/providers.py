"""Twilio's and Stripe's signatures, beside their own SDKs."""

import time
from urllib.parse import parse_qsl, urlencode

import stripe
from twilio.request_validator import RequestValidator

from rolchat_webhooks.providers import Stripe, Twilio
from tests.harness.deliveries import SECRET

from .measure import USUAL_HEADERS, body_of, calling, in_node, race, table

URL = "https://hooks.example.com/webhooks/twilio"


def twilio_request(size):
    fields = {
        f"{end}{name}": "SAN FRANCISCO"
        for end in ("From", "To")
        for name in ("City", "State", "Zip", "Country")
    }
    fields |= dict.fromkeys(
        ["MessageSid", "SmsSid", "SmsMessageSid", "AccountSid"], "SM" + "0f" * 16
    )
    fields |= {
        "From": "+12025550142",
        "To": "+12025550100",
        "NumMedia": "0",
        "SmsStatus": "received",
    }
    line = "Is my order, no. 7, on its way? "
    fields["Body"] = line * ((size - len(urlencode(fields))) // len(urlencode({"": line})))
    signature = RequestValidator(SECRET).compute_signature(URL, fields)
    return urlencode(fields), USUAL_HEADERS | {"x-twilio-signature": signature}


def stripe_request(size):
    body, now = body_of(size).decode(), int(time.time())
    mac = stripe.WebhookSignature._compute_signature(f"{now}.{body}", SECRET)
    return body, USUAL_HEADERS | {"stripe-signature": f"t={now},v1={mac}"}


def rows(label, size):
    (form, form_headers), (event, event_headers) = twilio_request(size), stripe_request(size)
    count, ours, theirs = (
        max(5, 4_000_000 // (size + 2000)),
        Twilio(SECRET),
        RequestValidator(SECRET),
    )
    body, fields, proof = form.encode(), dict(parse_qsl(form)), form_headers["x-twilio-signature"]
    assert theirs.validate(URL, fields, proof)
    yield (
        f"Python, Twilio, {label}",
        race(
            {
                "ours": calling(count, lambda: ours.verify(body, form_headers, url=URL)),
                "SDK": calling(
                    count, lambda: theirs.validate(URL, dict(parse_qsl(body.decode())), proof)
                ),
                "SDK, given parsed input": calling(
                    count, lambda: theirs.validate(URL, fields, proof)
                ),
            }
        ),
    )
    mine, raw, header = Stripe(SECRET), event.encode(), event_headers["stripe-signature"]
    check = stripe.WebhookSignature.verify_header
    yield (
        f"Python, Stripe, {label}",
        race(
            {
                "ours": calling(count, lambda: mine.verify(raw, event_headers)),
                "SDK": calling(count, lambda: check(raw.decode(), header, SECRET, 300)),
                "SDK, given parsed input": calling(
                    count, lambda: check(event, header, SECRET, 300)
                ),
            }
        ),
    )
    for name, text, headers in [("Twilio", form, form_headers), ("Stripe", event, event_headers)]:
        given = {"provider": name, "body": text, "headers": headers, "url": URL, "count": count}
        yield f"Node, {name}, {label}", in_node("providers.mjs", **given)


def main():
    sizes = {"1 KiB": 1024, "64 KiB": 65_536}
    table("Providers", dict(row for size in sizes.items() for row in rows(*size)))
