"""Durable deliveries, from the API to an endpoint on loopback, beside a BullMQ worker."""

import contextlib
import statistics
import subprocess
import tempfile
from pathlib import Path

from tests.harness.gateway import TOKEN, Gateway
from tests.harness.servers import Postgres, Process, Redis, Sqlite, free_port

from .measure import body_of

HERE = Path(__file__).parent
EVENTS, ROUNDS, BACKLOG = 10_000, 3, 100_000


def load(program, api, sink, count, *flags):
    """Gives the events each second, from the first post to the last delivery."""
    command = [
        program,
        "-api",
        api,
        "-sink",
        str(sink),
        "-events",
        str(count),
        "-token",
        TOKEN,
        *flags,
    ]
    data = body_of(1024 - 115).decode()
    return float(
        subprocess.check_output(command, input=f'{{"type":"a.b","data":{data}}}', text=True)
    )


@contextlib.contextmanager
def ours(server, sink):
    with (
        server() as store,
        Gateway(store.url, "--dev", "--concurrency", 64, RUST_LOG="warn") as gateway,
    ):
        plugin, _ = gateway.plugin(f"http://127.0.0.1:{sink}/")
        yield gateway, f"{gateway.url}/api/v1/{plugin}/events"


@contextlib.contextmanager
def bullmq(sink):
    port = free_port()
    with (
        Redis(*Redis.DURABLE) as redis,
        Process(["node", HERE / "bullmq.mjs", redis.port, port, sink], port) as node,
    ):
        yield node, f"http://127.0.0.1:{port}/"


def peak_megabytes(process):
    status = Path(f"/proc/{process.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def main():
    contenders = {
        "SQLite": lambda sink: ours(Sqlite, sink),
        "Postgres": lambda sink: ours(Postgres, sink),
        "BullMQ": bullmq,
    }
    with tempfile.TemporaryDirectory() as folder:
        program, rates, memory = f"{folder}/load", {name: [] for name in contenders}, {}
        subprocess.run(["go", "build", "-C", HERE / "go", "-o", program, "./load"], check=True)
        for _ in range(ROUNDS):
            for name, start in contenders.items():
                with start(sink := free_port()) as (_, api):
                    load(program, api, sink, EVENTS // 5)
                    rates[name].append(load(program, api, sink, EVENTS))
        for name in ["SQLite", "Postgres"]:
            with contenders[name](sink := free_port()) as (gateway, api):
                load(program, api, sink, BACKLOG, "-hold")
                memory[name] = f"{peak_megabytes(gateway):.0f}"

    rival = statistics.median(rates["BullMQ"])
    print("\n### The gateway\n\n| | deliveries a second | times BullMQ's | peak MB |")
    print("|---|---|---|---|")
    for name, runs in rates.items():
        rate = statistics.median(runs)
        print(f"| {name} | {rate:,.0f} | {rate / rival:.2f} | {memory.get(name, '')} |", flush=True)
