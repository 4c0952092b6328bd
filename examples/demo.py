"""Starts a receiver on SQLite, and sends it five deliveries over HTTP."""

import json
import logging
import tempfile
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from rolchat_webhooks import Event, Outcome, Receiver, Signer, generate_secret

secret = generate_secret()
folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
outcomes: list[Outcome] = []
receiver = Receiver(
    secret, name="demo", store=f"sqlite:{folder.name}/webhooks.db", on_outcome=outcomes.append
)


@receiver.on("conversation.created")
def created(event: Event[Any]) -> None:
    print(f"  handler: {event.id} is about {event.data['subject']!r}")


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        outcome = receiver.handle(body, self.headers)
        self.send_response(outcome.status)
        self.end_headers()
        self.wfile.write(outcome.code.encode())

    def log_message(self, *_: object) -> None:
        """The sender below prints each answer."""


def main() -> None:
    logging.getLogger("rolchat_webhooks").disabled = True
    server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"A receiver on SQLite is listening on 127.0.0.1:{server.server_port}.")

    body = json.dumps({"id": "evt_1", "type": "conversation.created", "data": {"subject": "Hello"}})
    signer = Signer(secret)
    first = signer.sign(body)
    for title, sent, headers in [
        ("A genuine delivery", body, first),
        ("A replay of the same request", body, first),
        ("A retry, signed afresh", body, signer.sign(body)),
        ("A tampered body", body.replace("Hello", "Pay me"), signer.sign(body)),
        ("A stale request", body, signer.sign(body, now=time.time() - 600)),
    ]:
        print(f"\n{title}")
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.request("POST", "/webhooks/rolchat", sent, headers)
        response = connection.getresponse()
        print(f"  {response.status} {response.read().decode()}: {outcomes[-1].hint}")
    folder.cleanup()


if __name__ == "__main__":
    main()
