"""Python's contenders that need no store."""

import base64
import functools
import hmac
import json
import time
import uuid
from datetime import datetime, timezone
from urllib.parse import parse_qsl

import standardwebhooks
import stripe
from nacl.signing import VerifyKey
from twilio.request_validator import RequestValidator

from rolchat_webhooks import Signer, VerificationError, Verifier, providers


def check_by_hand(secret):
    key = secret.encode()

    def check(body, headers):
        timestamp = headers["x-rolchat-timestamp"]
        if abs(time.time() - int(timestamp)) > 300:
            raise ValueError("stale")
        mac = hmac.new(key, timestamp.encode() + b"." + body, "sha256").hexdigest()
        if not hmac.compare_digest("sha256=" + mac, headers["x-rolchat-signature"]):
            raise ValueError("forged")

    return check


def check_tuned(secret):
    """Keyed once, and with no copy of the body."""
    keyed = hmac.new(secret.encode(), digestmod="sha256")

    def check(body, headers):
        timestamp = headers["x-rolchat-timestamp"]
        if abs(time.time() - int(timestamp)) > 300:
            raise ValueError("stale")
        mac = keyed.copy()
        mac.update(timestamp.encode() + b".")
        mac.update(body)
        if not hmac.compare_digest("sha256=" + mac.hexdigest(), headers["x-rolchat-signature"]):
            raise ValueError("forged")

    return check


def require(passed):
    if not passed:
        raise ValueError("refused")


def verify(secret):
    standard = standardwebhooks.Webhook(base64.b64encode(secret.encode()).decode())

    @functools.cache
    def proofs(body):
        now = datetime.now(timezone.utc)
        seconds = int(now.timestamp())
        mac = stripe.WebhookSignature._compute_signature(f"{seconds}.{body.decode()}", secret)
        signature = standard.sign("a", now, body.decode())
        signed = {"webhook-timestamp": str(seconds), "webhook-signature": signature}
        return signed | {"webhook-id": "a"}, f"t={seconds},v1={mac}"

    return {
        "ours": Verifier(secret).verify,
        "by hand": check_by_hand(secret),
        "tuned": check_tuned(secret),
        "standardwebhooks": lambda body, _: standard.verify(
            body, proofs(body)[0], json_parse=False
        ),
        "stripe": lambda body, _: stripe.WebhookSignature.verify_header(
            body.decode(), proofs(body)[1], secret, 300
        ),
    }


def reject(secret):
    right = Verifier(secret)

    def refusing(check):
        def call(body, headers):
            try:
                check(body, headers)
            except (VerificationError, ValueError):
                return
            raise AssertionError("accepted")

        return call

    def accept_and_raise(body, headers):
        right.verify(body, headers)
        raise ValueError("forged")

    return {
        "ours": refusing(Verifier(secret[::-1]).verify),
        "tuned": refusing(check_tuned(secret[::-1])),
        "accepting and raising": refusing(accept_and_raise),
    }


def sign(secret):
    signer, keyed = Signer(secret), hmac.new(secret.encode(), digestmod="sha256")

    def tuned(body, _):
        timestamp, mac = str(int(time.time())), keyed.copy()
        mac.update(timestamp.encode() + b".")
        mac.update(body)
        return {
            "X-RolChat-Timestamp": timestamp,
            "X-RolChat-Signature": "sha256=" + mac.hexdigest(),
            "X-RolChat-Event-Id": "evt_1",
            "X-RolChat-Nonce": f"nonce_{uuid.uuid4().hex}",
        }

    return {"ours": lambda body, _: signer.sign(body, id="evt_1"), "tuned": tuned}


def read(secret):
    verifier = Verifier(secret)

    def parsing(check):
        return lambda body, headers: check(body, headers) or json.loads(body)["data"]

    return {
        "ours": lambda body, headers: verifier.verify(body, headers).event().data,
        "by hand": parsing(check_by_hand(secret)),
        "tuned": parsing(check_tuned(secret)),
    }


def provider(provider, secret, url):
    ours, twilio = getattr(providers, provider)(secret), RequestValidator(secret)
    keyed = hmac.new(secret.encode(), digestmod="sha256")
    basic = "Basic " + base64.b64encode(secret.encode()).decode()
    public = VerifyKey(base64.b64decode(secret)) if provider == "Telnyx" else None

    def fields(body):
        return dict(parse_qsl(body.decode()))

    def by_twilio(read):
        return lambda body, headers: require(
            twilio.validate(url, read(body), headers["x-twilio-signature"])
        )

    def by_stripe(body, headers):
        proof = headers["stripe-signature"]
        stripe.WebhookSignature.verify_header(body.decode(), proof, secret, 300)

    def meta(body, headers):
        mac = keyed.copy()
        mac.update(body)
        require(hmac.compare_digest("sha256=" + mac.hexdigest(), headers["x-hub-signature-256"]))

    def telnyx(body, headers):
        timestamp = headers["telnyx-timestamp"]
        require(abs(time.time() - int(timestamp)) <= 300)
        proof = base64.b64decode(headers["telnyx-signature-ed25519"])
        public.verify(timestamp.encode() + b"|" + body, proof)

    def bandwidth(_, headers):
        require(hmac.compare_digest(basic, headers["authorization"]))

    rivals = {
        "Twilio": {
            "SDK": by_twilio(fields),
            "SDK, form parsed": by_twilio(functools.cache(fields)),
        },
        "Stripe": {"SDK": by_stripe},
        "Meta": {"tuned": meta},
        "Telnyx": {"tuned": telnyx},
        "Bandwidth": {"tuned": bandwidth},
    }
    return {"ours": lambda body, headers: ours.verify(body, headers, url=url)} | rivals[provider]
