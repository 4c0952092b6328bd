"""Freshness and signature. Each rival checks its own scheme on one body, and parses nothing."""

import base64
import hmac
import time
from datetime import datetime, timezone

import standardwebhooks
import stripe

from rolchat_webhooks import Verifier
from tests.harness.deliveries import SECRET

from .measure import body_of, headers_for, in_node, race, table, timed

SIZES = {"256 B": 256, "1 KiB": 1024, "64 KiB": 65_536, "1 MB": 1_000_000}
KEY = SECRET.encode()
KEYED = hmac.new(KEY, digestmod="sha256")


def by_hand(body, headers):
    timestamp = headers["x-rolchat-timestamp"]
    if abs(time.time() - int(timestamp)) > 300:
        raise ValueError("stale")
    mac = hmac.new(KEY, timestamp.encode() + b"." + body, "sha256").hexdigest()
    if not hmac.compare_digest("sha256=" + mac, headers["x-rolchat-signature"]):
        raise ValueError("forged")


def by_hand_tuned(body, headers):
    """Keyed once, and with no copy of the body."""
    timestamp = headers["x-rolchat-timestamp"]
    if abs(time.time() - int(timestamp)) > 300:
        raise ValueError("stale")
    mac = KEYED.copy()
    mac.update(timestamp.encode() + b".")
    mac.update(body)
    if not hmac.compare_digest("sha256=" + mac.hexdigest(), headers["x-rolchat-signature"]):
        raise ValueError("forged")


def repeats(size):
    return max(10, 20_000_000 // (size + 2000))


def in_python(size):
    body = body_of(size)
    headers, count = headers_for(body), repeats(size)
    standard, now = (
        standardwebhooks.Webhook(base64.b64encode(KEY).decode()),
        datetime.now(timezone.utc),
    )
    standard_headers = headers | {
        "webhook-id": "a",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standard.sign("a", now, body.decode()),
    }
    stripe_header = f"t={headers['x-rolchat-timestamp']},v1={headers['x-rolchat-signature'][7:]}"

    def calling(verify, proof):
        def batch():
            for _ in range(count):
                verify(body, proof)

        return lambda: timed(count, batch)

    return race(
        {
            "ours": calling(Verifier(SECRET).verify, headers),
            "by hand": calling(by_hand, headers),
            "by hand, tuned": calling(by_hand_tuned, headers),
            "standardwebhooks": calling(
                lambda b, h: standard.verify(b, h, json_parse=False), standard_headers
            ),
            "stripe": calling(
                lambda b, h: stripe.WebhookSignature.verify_header(b.decode(), h, SECRET, 300),
                stripe_header,
            ),
        }
    )


def main():
    table("Verifying in Python", {label: in_python(size) for label, size in SIZES.items()})
    bodies = {label: body_of(size) for label, size in SIZES.items()}
    for place, script in {"Node": "verify.mjs", "workerd": "workerd.mjs"}.items():
        rows = {
            label: in_node(
                script, body=body.decode(), headers=headers_for(body), count=repeats(len(body))
            )
            for label, body in bodies.items()
        }
        table(f"Verifying in {place}", rows)
