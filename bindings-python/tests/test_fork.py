"""Receivers and signers made before fork(), as under gunicorn --preload."""

import asyncio
import contextlib
import multiprocessing
import sqlite3
import subprocess
import sys
import threading
import time

import pytest

from rolchat_webhooks import Signer
from tests.harness.apps import ROOT
from tests.harness.deliveries import SECRET, delivery

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


def in_children(count, work):
    results = FORK.Queue()
    children = [FORK.Process(target=lambda: results.put(work()), daemon=True) for _ in range(count)]
    for child in children:
        child.start()
    return [results.get(timeout=60) for _ in children]


def test_nonces_differ_between_children():
    signer = Signer(SECRET)
    signer.sign(b"{}")
    assert len(set(in_children(4, lambda: signer.sign(b"{}", now=1)["X-RolChat-Nonce"]))) == 4


def test_children_of_a_busy_parent_share_its_store(make, store):
    receiver, stop, statuses = make(store, id, store_timeout=30), threading.Event(), set()

    def keep_busy():
        while not stop.is_set():
            statuses.add(receiver.handle(*delivery(time.time_ns())).status)
            statuses.add(asyncio.run(receiver.handle_async(*delivery(time.time_ns()))).status)

    def child():
        plain = [receiver.handle(*delivery(f"plain{n}")).code for n in range(10)]
        return [*plain, asyncio.run(receiver.handle_async(*delivery("async"))).code]

    parent = threading.Thread(target=keep_busy)
    parent.start()
    try:
        codes = [code for child_codes in in_children(12, child) for code in child_codes]
    finally:
        stop.set()
        parent.join()
    assert statuses == {200}
    assert set(codes) <= {"processed", "duplicate", "in_progress"}
    assert codes.count("processed") == 11 * (12 if store == "memory:" else 1)


def test_a_child_renews_its_own_leases(make, durable_store):
    def slow(event):
        if event.id == "slow":
            time.sleep(4)
            assert receiver.handle(*delivery("slow")).code == "in_progress"

    receiver = make(durable_store, slow, lease=3)
    receiver.handle(*delivery())
    assert in_children(1, lambda: receiver.handle(*delivery("slow")).code) == ["processed"]


def jobs_seen_from_outside(path):
    query = "import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute(sys.argv[2]))"
    command = [sys.executable, "-c", query, path, "SELECT count(*) FROM jobs"]
    return subprocess.check_output(command, text=True).strip()


def test_a_child_keeps_its_sqlite_writes_after_its_parent_closes(make, tmp_path):
    receivers = [make(f"sqlite:{tmp_path}/store.db", mode="inbox")]
    turn = FORK.Barrier(2, timeout=60)

    def child():
        receivers[0].handle(*delivery("before"))
        turn.wait()
        turn.wait()
        receivers[0].handle(*delivery("after"))

    process = FORK.Process(target=child)
    process.start()
    turn.wait()
    receivers.clear()
    assert jobs_seen_from_outside(tmp_path / "store.db") == "(1,)"
    turn.wait()
    process.join()
    assert jobs_seen_from_outside(tmp_path / "store.db") == "(2,)"


def test_a_look_with_pythons_own_sqlite_loses_nothing(make, tmp_path):
    receiver = make(f"sqlite:{tmp_path}/store.db", mode="inbox")
    receiver.handle(*delivery("before"))
    with contextlib.closing(sqlite3.connect(tmp_path / "store.db")) as db:
        assert db.execute("SELECT count(*) FROM jobs").fetchone() == (1,)
    receiver.handle(*delivery("after"))
    assert jobs_seen_from_outside(tmp_path / "store.db") == "(2,)"


FORK_DURING_FIRST_REQUEST = """
import os, signal, sys, threading
from rolchat_webhooks import Receiver
from tests.harness.deliveries import SECRET, delivery

def children_survive(number):
    receiver = Receiver(SECRET, name=sys.argv[2], store=sys.argv[1], store_timeout=20)
    receiver.on("*")(id)
    threading.Thread(target=receiver.handle, args=delivery(number)).start()
    children = []
    for child in range(4):
        children.append(os.fork())
        if not children[-1]:
            signal.alarm(30)
            os._exit(receiver.handle(*delivery(f"{number}.{child}")).status != 200)
    return all(os.waitpid(child, 0)[1] == 0 for child in children)

for number in range(10):
    if not (parent := os.fork()):
        os._exit(not children_survive(number))
    assert os.waitpid(parent, 0)[1] == 0
"""


def test_a_fork_during_the_very_first_request(store, name):
    command = [sys.executable, "-W", "ignore", "-c", FORK_DURING_FIRST_REQUEST, store, name]
    subprocess.run(command, check=True, cwd=ROOT)
