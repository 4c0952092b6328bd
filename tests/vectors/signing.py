"""The cases of sign.json."""

import hashlib

from .protocol import (
    ATTEMPT,
    AUTOMATION,
    BODY,
    DELIVERY_ID,
    EVENT_ID,
    NONCE,
    NOW,
    OLD,
    SECRET,
    SIGNATURE,
    TIMESTAMP,
    V2,
    mac,
    signature,
)


def cases():
    def sign(name, body, expected, **given):
        defaults = {"secrets": [SECRET], "scheme": "plugin", "id": None, "attempt": None}
        result = {"error": expected} if isinstance(expected, str) else {"headers": expected}
        return (
            {"name": name, "body": body.decode("latin-1"), "now": NOW} | defaults | given | result
        )

    def expect(body, more):
        return {TIMESTAMP: str(NOW), SIGNATURE: signature(body)} | more

    # Header values are regular expressions. The first ten letters of a ULID are its time.
    letters = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
    ulid = "".join(letters[NOW * 1000 >> shift & 31] for shift in range(45, -1, -5))
    ulid += f"[{letters}]{{16}}"
    nonce = {NONCE: "nonce_" + ulid}
    yield sign("the id is the body's", BODY, expect(BODY, nonce | {EVENT_ID: "evt_1"}))
    yield sign("an id is made", b"\xff", expect(b"\xff", nonce | {EVENT_ID: "evt_" + ulid}))
    yield sign("an id is chosen", b"{}", expect(b"{}", nonce | {EVENT_ID: "mine"}), id="mine")
    split = rb'{"id": "a\r\nX: y"}'
    digest = "#" + hashlib.sha256(b"a\r\nX: y").hexdigest()
    yield sign("a body's id cannot add a header", split, expect(split, nonce | {EVENT_ID: digest}))
    yield sign("a chosen id cannot add a header", BODY, "printable", id="a\r\nX: y")
    expired = {"text": OLD, "expires_at": NOW}
    first = expect(BODY, nonce | {EVENT_ID: "evt_1"})
    yield sign("the first live secret signs", BODY, first, secrets=[expired, SECRET, OLD])
    yield sign("no live secret", BODY, "expired", secrets=[expired])
    five = expect(b"12", {V2: signature(b"12"), SIGNATURE: "sha256=" + mac(b"12")})
    yield sign("automation", b"12", five | {DELIVERY_ID: "dlv_" + ulid, ATTEMPT: "1"}, **AUTOMATION)
    retry = five | {DELIVERY_ID: "d", ATTEMPT: "2"}
    yield sign("an automation retry", b"12", retry, id="d", attempt=2, **AUTOMATION)
    yield sign("a body like a canonical string", b"12.{}", "digits and a dot", **AUTOMATION)
