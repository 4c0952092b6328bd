"""Each binding's resident memory through a million receives."""

from concurrent.futures import ThreadPoolExecutor

from tests.harness.servers import Redis, output

from .inputs import fresh
from .measure import Runner, interfaces
from .receive import CONCURRENT, NATIVE

BATCH, TOTAL = 2000, 1_000_000
MARKS = (100_000, 400_000, 700_000, TOTAL)


def _megabytes(interface, runner):
    # workerd is the runner's child.
    which = ["--ppid" if interface == "workerd" else "-p", runner.process.pid]
    lines = output("ps", "-o", "rss=,comm=", *which).splitlines()
    return sum(int(line.split()[0]) for line in lines if "esbuild" not in line) * 1024 / 1e6


def _receiving(interface):
    at_once, sizes = 16 if interface in CONCURRENT else 1, {}
    with (
        Redis() as redis,
        Runner(interface, "receive", store=None if interface == "workerd" else redis.url) as runner,
    ):
        for done in range(BATCH, TOTAL + 1, BATCH):
            runner.run("ours", fresh(BATCH), at_once=at_once)
            redis.cli("FLUSHALL")
            if done in MARKS:
                sizes[f"MB after {done:,}"] = _megabytes(interface, runner)
    return (interface,), sizes


def memory():
    # Nothing is timed, so they can share the machine.
    with ThreadPoolExecutor(4) as threads:
        yield from threads.map(_receiving, interfaces(*NATIVE, "workerd"))
