"""Timing contenders, each in its own language.

A runner is a program that answers lines of JSON. The first names the work, and the answer lists
its contenders. Each later one has a contender's `name`, how many to run `atOnce`, and how often to
`repeat` the `requests`, or the previous ones. The answer is the microseconds that it took.
"""

import json
import os
import statistics
import subprocess
from pathlib import Path

from tests.harness.deliveries import SECRET

HERE = Path(__file__).parent
ROUNDS = 11
RUNNERS = {
    "Python": ["python", "-m", "runners.python"],
    "asyncio": ["python", "-m", "runners.python", "asyncio"],
    "Node": ["node", "--no-warnings", "runners/node.mjs"],
    "workerd": ["node", "runners/workerd.mjs"],
    "Rust": ["../target/release/runner"],
    "Go": ["../target/bench/bench"],
    "Ruby": ["ruby", "runners/ruby.rb"],
    "PHP": ["php", "-d", "memory_limit=1G", "runners/php.php"],
}


def interfaces(*names):
    """These, or those of them that the variable IN lists."""
    return [name for name in names if name in os.environ.get("IN", name).split()]


class Runner:
    def __init__(self, interface, work, **settings):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(RUNNERS[interface], cwd=HERE, text=True, **pipes)
        # A Worker's clock counts whole milliseconds.
        self.batch_time = 50_000 if interface == "workerd" else 15_000
        self.names = self._ask({"work": work, "secret": SECRET} | settings)

    def _ask(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def run(self, name, requests=None, repeat=1, at_once=1):
        return self._ask({"name": name, "requests": requests, "repeat": repeat, "atOnce": at_once})

    def repeating(self, request):
        """The time of one call, for each contender."""
        self.run(self.names[0], [request])
        counts = {name: self._count(name) for name in self.names}
        return race(self.names, lambda name: self.run(name, repeat=counts[name]) / counts[name])

    def _count(self, name):
        count = 1
        while (time := self.run(name, repeat=count)) < self.batch_time:
            count *= 2
        return max(1, round(count * self.batch_time / time))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()


def race(names, run, rounds=ROUNDS):
    """The median for each. They take turns, so that a slow spell falls on all alike."""
    warm_and_timed = [{name: run(name) for name in names} for _ in range(rounds + 1)]
    return {name: statistics.median(one[name] for one in warm_and_timed[1:]) for name in names}
