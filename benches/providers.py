"""Each provider's own check."""

import base64
import hmac
import time
from urllib.parse import urlencode

from nacl.signing import SigningKey
from twilio.request_validator import RequestValidator

from tests.harness.deliveries import SECRET, sign

from .inputs import SIZES, USUAL_HEADERS, body_of
from .measure import Runner, interfaces

URL = "https://hooks.example.com/webhooks/provider"


def _base64(data):
    return base64.b64encode(data).decode()


def twilio(size):
    places = [end + part for end in ("From", "To") for part in ("City", "State", "Zip", "Country")]
    ids = ["MessageSid", "SmsSid", "SmsMessageSid", "AccountSid"]
    fields = dict.fromkeys(places, "SAN FRANCISCO") | dict.fromkeys(ids, "SM" + "0f" * 16)
    fields |= {"From": "+12025550142", "To": "+12025550100", "SmsStatus": "received"}
    line = "Is my order, no. 7, on its way? "
    fields["Body"] = line * ((size - len(urlencode(fields))) // len(urlencode({"": line})))
    signature = RequestValidator(SECRET).compute_signature(URL, fields)
    return SECRET, urlencode(fields).encode(), {"x-twilio-signature": signature}


def stripe(size):
    signed = sign(body_of(size))
    proof = f"t={signed['X-RolChat-Timestamp']},v1={signed['X-RolChat-Signature'][7:]}"
    return SECRET, body_of(size), {"stripe-signature": proof}


def meta(size):
    mac = hmac.digest(SECRET.encode(), body_of(size), "sha256").hex()
    return SECRET, body_of(size), {"x-hub-signature-256": f"sha256={mac}"}


def telnyx(size):
    key, now = SigningKey(bytes(32)), str(int(time.time()))
    proof = _base64(key.sign(f"{now}|".encode() + body_of(size)).signature)
    headers = {"telnyx-timestamp": now, "telnyx-signature-ed25519": proof}
    return _base64(bytes(key.verify_key)), body_of(size), headers


def bandwidth(size):
    secret = f"user:{SECRET}"
    return secret, body_of(size), {"authorization": f"Basic {_base64(secret.encode())}"}


def providers():
    for interface in interfaces("Python", "Node"):
        for make in [twilio, stripe, meta, telnyx, bandwidth]:
            for label in ["1 KiB"] if make is bandwidth else ["1 KiB", "64 KiB"]:
                name, (secret, body, headers) = make.__name__.title(), make(SIZES[label])
                with Runner(interface, "provider", provider=name, secret=secret, url=URL) as runner:
                    request = (body.decode(), USUAL_HEADERS | headers)
                    yield (interface, name, label), runner.repeating(request)
