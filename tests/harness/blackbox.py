"""What any receiver of plugin webhooks must do over HTTP, whatever it is written in.

A test class inherits this, and supplies two fixtures: `target`, a port and a path; and `spools`,
whether the framework takes in a whole body before it calls any route.
"""

import json
import secrets
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

import pytest

from .deliveries import envelope, post, sign

LIMIT = 5 << 20


def event(**data):
    return envelope(f"evt_{secrets.token_hex(8)}", {"subject": "Hello"} | data)


def in_pieces(target, headers, pieces):
    """Writes raw pieces with pauses between, and reads the answer without closing."""
    port, path = target
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", *(f"{k}: {v}" for k, v in headers)]
    with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in ["\r\n".join([*lines, "", ""]).encode("latin-1"), *pieces]:
            client.sendall(piece)
            time.sleep(0.05)
        response = HTTPResponse(client)
        response.begin()
        return response.status, response.read().decode()


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


class BlackBox:
    @pytest.fixture
    def send(self, target):
        def send(body, headers=None, method="POST"):
            return post(target[0], body, headers or sign(body), method, target[1])

        return send

    def test_a_delivery_its_replay_and_its_retry(self, send):
        body = event()
        headers = sign(body)
        assert send(body, headers) == (200, "processed")
        assert send(body, headers) == (409, "replay")
        assert send(body) == (200, "duplicate")
        assert send(body, sign(body) | {"X-RolChat-Event-Id": "forged"}) == (200, "duplicate")

    def test_requests_that_are_not_fresh_or_not_genuine(self, send):
        body = event()
        assert send(body + b" ", sign(body)) == (401, "bad_signature")
        assert send(body, sign(body) | {"X-RolChat-Signature": "é"}) == (401, "bad_signature")
        assert send(body, sign(body, time.time() - 400)) == (400, "stale_timestamp")
        assert send(body, {"Content-Type": "application/json"}) == (400, "bad_timestamp")
        assert send(body) == (200, "processed")

    def test_a_signature_sent_twice(self, target):
        body = event()
        headers = [*sign(body).items(), ("Content-Length", len(body))]
        twice = ("x-rolchat-signature", sign(body)["X-RolChat-Signature"])
        assert in_pieces(target, [*headers, twice], [body]) == (401, "bad_signature")

    def test_a_handler_that_fails_and_a_type_that_has_none(self, send):
        no_data = envelope(secrets.token_hex(8), None)
        assert [send(no_data), send(no_data)] == [(500, "handler_failed")] * 2
        assert send(envelope(secrets.token_hex(8), kind="other")) == (200, "ignored")

    @pytest.mark.parametrize("body", [b"\xff", b"", b"{"])
    def test_a_genuine_body_that_is_no_event(self, send, body):
        assert send(body) == (400, "bad_payload")

    def test_bytes_that_parsers_would_change(self, send):
        odd = event(n=2**64, pad="PAD").replace(b"PAD", rb"\ud83d\u0000")
        spaced = json.dumps(json.loads(event()), indent=3).replace("\n", "\r\n").encode()
        for body in [b"\xef\xbb\xbf" + event(), odd, spaced + b"\n"]:
            assert send(body) == (200, "processed")

    @pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded"])
    def test_the_content_type_does_not_matter(self, send, kind):
        body = event()
        assert send(body, sign(body) | {"Content-Type": kind}) == (200, "processed")

    @pytest.mark.parametrize("chunked", [False, True])
    def test_a_character_split_between_two_reads(self, target, chunked):
        body = event(pad="é")
        cut = body.index("é".encode()) + 1
        pieces = [body[:cut], body[cut:]]
        framing = ("Transfer-Encoding", "chunked") if chunked else ("Content-Length", len(body))
        pieces = [*map(chunk, pieces), chunk(b"")] if chunked else pieces
        assert in_pieces(target, [*sign(body).items(), framing], pieces) == (200, "processed")

    def test_the_limit_is_ours_and_not_the_frameworks(self, send):
        assert send(event(pad="x" * 200_000)) == (200, "processed")
        assert send(event().ljust(LIMIT)) == (200, "processed")
        assert send(event().ljust(LIMIT + 1)) == (413, "body_too_large")

    def test_a_body_is_refused_before_its_end(self, target, spools):
        start = b" " * (LIMIT + (1 << 16))
        headers = [*sign(b"").items(), ("Content-Length", len(start) if spools else 10 * LIMIT)]
        assert in_pieces(target, headers, [start]) == (413, "body_too_large")

    @pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
    def test_other_methods(self, send, method):
        assert send(b"" if method == "GET" else event(), method=method)[0] == 405

    def test_concurrent_retries_are_handled_once(self, send):
        bodies = [body for body in [event() for _ in range(20)] for _ in range(4)]
        with ThreadPoolExecutor(8) as threads:
            codes = [code for _, code in threads.map(send, bodies)]
        assert codes.count("processed") == 20
        assert set(codes) <= {"processed", "duplicate", "in_progress"}
