"""Sends events by the protocol's retry rules while processes are killed and the store misbehaves.

`make faults` runs it at full length, and test_faults.py briefly.
"""

import contextlib
import heapq
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from rolchat_webhooks import Receiver

from .harness.deliveries import SECRET, delivery, post
from .harness.peers import Peers
from .harness.servers import Postgres, Redis, Sqlite, until

STORES = {"sqlite": Sqlite, "redis": lambda: Redis(*Redis.DURABLE), "postgres": Postgres}
# RolChat's pauses between attempts, a thousand times as fast.
DELAYS = [seconds / 1000 for seconds in (15, 60, 300, 1800, 7200, 28800, 86400)]
OPTIONS = {"name": "faults", "lease": 3, "lease_cap": 4.5, "retry_delay": 0.05}
# Longer than a lease, and longer than renewal goes on.
STALL, HANG = 4, 9
# Longer than the store's deadline.
FREEZE = 3.5
EVENTS_PER_SECOND = 200
# How long before a handler's first note its claim may have been granted.
SLACK = 1.0


class Sender:
    def __init__(self, ports, plans, seed):
        self.ports, self.plans, self.random = ports, plans, random.Random(seed)
        start = time.time()
        self.due = [(start + n / EVENTS_PER_SECOND, id_, 0) for n, id_ in enumerate(plans)]
        self.lock = threading.Lock()
        self.acknowledged, self.given_up, self.slowest = set(), set(), 0.0

    def run(self):
        with ThreadPoolExecutor(48) as threads:
            attempts = []
            while len(self.acknowledged) + len(self.given_up) < len(self.plans):
                with self.lock:
                    while self.due and self.due[0][0] <= time.time():
                        _, id_, attempt = heapq.heappop(self.due)
                        port = self.random.choice(self.ports)
                        attempts.append(threads.submit(self.attempt, port, id_, attempt))
                # A fault of the test itself must not leave it waiting.
                attempts = [one for one in attempts if not one.done() or one.result()]
                time.sleep(0.005)

    def attempt(self, port, id_, attempt):
        start = time.time()
        try:
            status, _ = post(port, *delivery(id_, self.plans[id_]))
        except (OSError, HTTPException):
            status = None
        assert status is None or status == 200 or status >= 500, f"a genuine event got {status}"
        with self.lock:
            self.slowest = max(self.slowest, time.time() - start)
            if status == 200:
                self.acknowledged.add(id_)
            elif attempt < len(DELAYS):
                heapq.heappush(self.due, (time.time() + DELAYS[attempt], id_, attempt + 1))
            else:
                self.given_up.add(id_)


class Chaos:
    def __init__(self, store, processes, seed):
        self.store, self.processes, self.random = store, processes, random.Random(seed)
        self.killed, self.outages, self.counts = set(), [], Counter()

    def run(self, seconds):
        """Goes through whole rounds, so that even a short run meets every fault."""
        end = time.time() + seconds
        while time.time() < end:
            faults = [self.freeze, self.restart, *[self.kill] * 4]
            self.random.shuffle(faults)
            for fault in faults:
                time.sleep(self.random.uniform(0.3, 1.2))
                fault()
                self.counts[fault.__name__] += 1

    def kill(self, *victims):
        victims = victims or [self.random.choice(self.processes)]
        for victim in victims:
            self.killed.add(victim.process.pid)
            victim.kill()
        for victim in victims:
            victim.start()

    def freeze(self):
        with self.outage(), self.store.frozen():
            time.sleep(FREEZE)

    def restart(self):
        if isinstance(self.store, Sqlite):
            self.kill(*self.processes)
        else:
            with self.outage():
                self.store.restart()

    @contextlib.contextmanager
    def outage(self):
        start = time.time()
        yield
        self.outages.append((start, time.time()))


@dataclass
class Run:
    """One call of a handler."""

    pid: int
    start: float
    result: str = ""
    settled: str = ""
    finish: float = float("inf")


def runs_by_event(notes):
    runs = defaultdict(list)
    for note in notes:
        if note.what == "start":
            runs[note.id].append(Run(note.pid, note.at))
            continue
        field = "result" if note.what in ("end", "fail") else "settled"
        run = next(r for r in runs[note.id] if r.pid == note.pid and not getattr(r, field))
        setattr(run, field, note.what)
        if field == "settled":
            run.finish = note.at
    return runs


def excuse(run, plan, chaos):
    """Why another run may follow this one, going by what the test did to it."""
    if not run.settled and run.pid in chaos.killed:
        return "died"
    in_outage = any(start < run.finish and run.start - SLACK < end for start, end in chaos.outages)
    if in_outage or plan.get("sleep") == HANG:
        return "lease_lost"
    return None


def judge(notes, plans, sender, chaos):
    counts = Counter(lost=0, died=0, lease_lost=0, unexplained=0)
    runs = runs_by_event(notes)
    for id_, plan in plans.items():
        counts["lost"] += id_ in sender.acknowledged and all(r.result != "end" for r in runs[id_])
        unfailed = [run for run in runs[id_] if run.result != "fail"]
        excuses = [why for run in unfailed if (why := excuse(run, plan, chaos))]
        repeats = max(len(unfailed) - 1, 0)
        counts.update((excuses + ["unexplained"] * repeats)[:repeats])
        # Nothing excuses a run that starts after the store has recorded a completion.
        recorded = min((r.finish for r in unfailed if r.settled == "recorded"), default=None)
        counts["unexplained"] += sum(r.start > recorded + SLACK for r in runs[id_] if recorded)
    return counts


def run(kind, mode, events, seed):
    draw = random.Random(seed)
    sleeps = draw.choices([0, 0.05, STALL, HANG], [900, 94, 5, 1], k=events)
    plans = {f"evt_{n}": {"sleep": sleep, "fail": 0.05} for n, sleep in enumerate(sleeps)}

    with contextlib.ExitStack() as stack:
        store = stack.enter_context(STORES[kind]())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        peers = Peers(folder, store=store.url, mode=mode, **OPTIONS)
        receivers = [stack.enter_context(peers.receiver(lang)) for lang in ("python", "node")]
        languages = ("python", "node") if mode == "inbox" else ()
        workers = [stack.enter_context(peers.worker(lang)) for lang in languages]

        sender = Sender([receiver.port for receiver in receivers], plans, seed)
        chaos = Chaos(store, receivers + workers, seed)
        with ThreadPoolExecutor() as threads:
            mischief = threads.submit(chaos.run, events / EVENTS_PER_SECOND)
            sender.run()
            mischief.result()

        watcher = Receiver(SECRET, name=OPTIONS["name"], store=store.url)
        health = until(lambda: (h := watcher.health()).reachable and not h.backlog and h, 300)
        return {
            "acknowledged": len(sender.acknowledged),
            "given_up": len(sender.given_up),
            "dead_letters": health.dead_letters,
            **judge(peers.notes(), plans, sender, chaos),
            "slowest_answer": round(sender.slowest, 1),
            **chaos.counts,
        }


def is_sound(report):
    faultless = report["lost"] == report["unexplained"] == 0
    return faultless and report["slowest_answer"] < HANG + 5


if __name__ == "__main__":
    reports = []
    for kind in STORES:
        for mode in ("inline", "inbox"):
            reports.append(run(kind, mode, 10_000, seed=len(reports)))
            print(kind, mode, reports[-1], flush=True)
    raise SystemExit(not all(map(is_sound, reports)))
