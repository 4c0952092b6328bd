"""Starting a web application as the examples are started."""

import contextlib
import os
import tempfile
from http.client import HTTPException
from pathlib import Path

from .deliveries import SECRET, post
from .servers import Process, free_port

ROOT = Path(__file__).parents[2]


class App(Process):
    def __init__(self, folder, command, scratch, settings):
        self.log, port = scratch / "log", free_port()
        env = {
            "ROLCHAT_WEBHOOK_SECRET": SECRET,
            "ROLCHAT_STORE": f"sqlite:{scratch}/store.db",
            "PORT": str(port),
            "DENO_NO_UPDATE_CHECK": "1",
            "DO_NOT_TRACK": "1",
            "GUNICORN_CMD_ARGS": "--no-control-socket",
        }
        base = settings.pop("environment", os.environ)
        command = ["sh", "-c", f"{{ {command}; }} > {self.log} 2>&1"]
        super().__init__(command, port, cwd=ROOT / folder, env=base | env | settings)

    def is_ready(self):
        with contextlib.suppress(OSError, HTTPException):
            return post(self.port, b"", {}, "GET", "/")
        return False


@contextlib.contextmanager
def running(folder, command="sh start", **settings):
    with tempfile.TemporaryDirectory() as scratch:
        app = App(folder, command, Path(scratch), settings)
        try:
            with app:
                yield app
        finally:
            print(app.log.read_text(errors="replace")[-3000:])
