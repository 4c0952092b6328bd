"""Requests through real servers."""

import json
import os
import subprocess

from tests.harness.deliveries import SECRET
from tests.harness.servers import Process, free_port

from .inputs import fresh
from .measure import HERE, interfaces, race

APPS = {
    "FastAPI": ('uvicorn apps.fastapi_app:app --port "$PORT" --log-level warning', 1500),
    "Express": ("node apps/express.mjs", 4000),
    "workerd": ("node apps/workerd.mjs", 2000),
}


def _serving(command, count):
    port = free_port()

    def post(name):
        command = [
            HERE / "../target/bench/post",
            f"http://127.0.0.1:{port}/{name.replace(' ', '-')}",
        ]
        return (
            float(subprocess.check_output(command, input=json.dumps(fresh(count)).encode())) / count
        )

    env = os.environ | {"PORT": str(port), "ROLCHAT_WEBHOOK_SECRET": SECRET}
    with Process(["sh", "-c", command], port, cwd=HERE, env=env):
        return race(["ours", "by hand"], post)


def servers():
    for name in interfaces(*APPS):
        yield (name,), _serving(*APPS[name])
