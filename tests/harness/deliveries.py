"""Requests signed with Python's hmac, so that no test rests on our own signer."""

import hmac
import json
import secrets
import time
from http.client import HTTPConnection

SECRET = "a-secret-that-only-these-tests-use"
PATH = "/webhooks/rolchat"


def sign(body, at=None, secret=SECRET):
    timestamp = str(int(at or time.time()))
    mac = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "X-RolChat-Timestamp": timestamp,
        "X-RolChat-Signature": f"sha256={mac.hex()}",
        "X-RolChat-Nonce": f"nonce_{secrets.token_hex(13)}",
    }


def envelope(event_id="evt_1", data=None, kind="conversation.created"):
    return json.dumps({"id": event_id, "type": kind, "data": data}, ensure_ascii=False).encode()


def delivery(*args, **kwargs):
    """A body and its headers. Calling it again with the same id makes a retry."""
    body = envelope(*args, **kwargs)
    return body, sign(body)


def post(port, body, headers, method="POST", path=PATH):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()
