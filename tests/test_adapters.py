"""Adapters inside real applications, whose middleware gets to the body first."""

from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
from twilio.request_validator import RequestValidator

from tests.harness.apps import running
from tests.harness.blackbox import BlackBox, event
from tests.harness.deliveries import SECRET, post, sign

GUNICORN = 'gunicorn --threads 4 --bind "127.0.0.1:$PORT"'
UVICORN = 'uvicorn --factory --no-proxy-headers --host 127.0.0.1 --port "$PORT"'
APPS = {
    "fastapi": f"{UVICORN} hostile:fastapi_app",
    "flask": f"{GUNICORN} 'hostile:flask_app()'",
    "django": f"{GUNICORN} 'hostile:django_app()'",
    "django, async": f"{UVICORN} hostile:django_async_app",
    **{name: f"node hostile.mjs {name}" for name in ("http", "express", "fastify", "hono")},
    "deno": "deno run -A --no-lock hostile.mjs deno",
    "bun": "bun hostile.mjs bun",
}


@pytest.fixture(scope="module", params=APPS)
def app(request):
    with running("tests/apps", APPS[request.param]) as app:
        app.name = request.param
        yield app


def send(app, path, body, more=None):
    return post(app.port, body, sign(body) | (more or {}), path=path)


class TestUndisturbed(BlackBox):
    @pytest.fixture
    def target(self, app):
        return app.port, "/leaves"

    @pytest.fixture
    def spools(self, app):
        return app.name == "django, async"


def test_middleware_that_parses_and_keeps_the_bytes(app):
    for body in [event(pad="é" * 100_000) + b"\n", b"\xef\xbb\xbf" + event()]:
        assert send(app, "/keeps", body) == (200, "processed")
    assert post(app.port, event(), sign(event()), path="/keeps") == (401, "bad_signature")


def test_middleware_that_uses_the_body_up_gets_a_500_that_names_the_fix(app):
    assert send(app, "/spends", event()) == (500, "body_unavailable")
    assert "put this route before any body parser" in app.log.read_text()


def test_the_peers_address_reaches_the_allowlist(app):
    claim = {"X-Forwarded-For": "192.0.2.1", "CF-Connecting-IP": "192.0.2.1"}
    assert send(app, "/allowed", event()) == (200, "processed")
    assert send(app, "/forbidden", event(), claim) == (403, "forbidden_source")
    assert send(app, "/proxied", event(), claim) == (200, "processed")
    appended = {"X-Forwarded-For": "192.0.2.1, 198.51.100.7"}
    assert send(app, "/proxied", event(), appended) == (403, "forbidden_source")


def test_each_provider_gets_the_answer_that_it_expects(app):
    def ask(method, path, body="", **headers):
        connection = HTTPConnection("127.0.0.1", app.port, timeout=30)
        connection.request(method, path, body, {n.replace("_", "-"): v for n, v in headers.items()})
        with connection.getresponse() as response:
            return response.status, response.read().decode(), response.headers

    fields, form = {"MessageSid": "SM1", "Body": "é +"}, "application/x-www-form-urlencoded"
    for method, path, sent in [
        ("POST", "/twilio?a=%2F+'b", fields),
        ("GET", f"/twilio?{urlencode(fields)}", {}),
    ]:
        proof = RequestValidator(SECRET).compute_signature(f"https://public.example{path}", sent)
        *answer, headers = ask(
            method, path, urlencode(sent), X_Twilio_Signature=proof, Content_Type=form
        )
        assert answer == [200, "<Response></Response>"]
        assert headers["Content-Type"].startswith("text/xml")
    handshake = "/meta?hub.mode=subscribe&hub.verify_token=token&hub.challenge=%C3%A9"
    assert ask("GET", handshake)[:2] == (200, "é")
    status, _, headers = ask("POST", "/bandwidth")
    assert (status, headers["WWW-Authenticate"]) == (401, 'Basic realm="webhooks"')
    assert ask("POST", "/bandwidth", "[]", Authorization="Basic dXNlcjpwYXNzd29yZA==")[0] == 200


def test_fastifys_other_routes_keep_their_parser():
    with running("tests/apps", APPS["fastify"]) as app:
        assert send(app, "/parsed", b'{"id": "read"}') == (200, "read")
