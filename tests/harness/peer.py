"""A receiver or worker in a process of its own, which writes all it does to a journal.

Its one argument is JSON: `journal`, `options`, and `port` unless it is to be a worker. An event's
data tells its handler what to do: `sleep` seconds, `fail` with that probability, or `crash`.
peer.mjs is the same in Node.
"""

import json
import os
import random
import signal
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rolchat_webhooks import Receiver

config = json.loads(sys.argv[1])
journal = os.open(config["journal"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(what, event_id):
    os.write(journal, json.dumps([what, event_id, os.getpid(), time.time()]).encode() + b"\n")


def settled(outcome):
    if outcome.handler_time is not None:
        note("recorded" if outcome.hint == "the handler ran" else "unrecorded", outcome.event_id)


receiver = Receiver(config["secret"], on_outcome=settled, **config["options"])


@receiver.on("*")
def handler(event):
    note("start", event.id)
    plan = event.data or {}
    if plan.get("crash"):
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(plan.get("sleep", 0))
    if random.random() < plan.get("fail", 0):
        note("fail", event.id)
        raise RuntimeError("on purpose")
    note("end", event.id)


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        outcome = receiver.handle(
            self.rfile.read(int(self.headers["Content-Length"])), self.headers
        )
        self.send_response(outcome.status)
        self.send_header("Content-Length", len(outcome.code))
        self.end_headers()
        self.wfile.write(outcome.code.encode())


if config["port"]:
    ThreadingHTTPServer.request_queue_size = 256
    ThreadingHTTPServer(("127.0.0.1", config["port"]), Endpoint).serve_forever()
else:
    receiver.work(concurrency=8)
