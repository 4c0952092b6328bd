"""Several processes, in both languages, on one store."""

import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.deliveries import delivery, post
from tests.harness.peers import Peers
from tests.harness.servers import until

IDS = [f"evt_{n}" for n in range(1000)]
LANGUAGES = ["python", "node"]


@pytest.mark.parametrize("mode", ["inline", "inbox"])
def test_four_processes_handle_each_event_once(durable_store, name, mode, tmp_path):
    peers = Peers(tmp_path, store=durable_store, name=name, mode=mode, store_timeout=20)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(8) as threads:
        ports = [stack.enter_context(peers.receiver(language)).port for language in LANGUAGES * 2]
        for language in LANGUAGES * (mode == "inbox"):
            stack.enter_context(peers.worker(language))

        answers = [threads.submit(post, port, *delivery(id_)) for id_ in IDS for port in ports]
        codes = [answer.result()[1] for answer in answers]
        first = {"inline": "processed", "inbox": "queued"}[mode]
        assert codes.count(first) == len(IDS)
        assert set(codes) <= {first, "duplicate", "in_progress"}
        until(lambda: len(peers.ids("recorded")) >= len(IDS))

    assert sorted(peers.ids("start")) == sorted(IDS)
    assert len({note.pid for note in peers.notes()}) > 1


@pytest.mark.parametrize("language", LANGUAGES)
def test_sigterm_lets_running_handlers_finish_and_takes_no_more(language, make, name, tmp_path):
    store = f"sqlite:{tmp_path}/store.db"
    inbox, peers = make(store, mode="inbox"), Peers(tmp_path, store=store, name=name, mode="inbox")
    for id_ in IDS[:20]:
        inbox.handle(*delivery(id_, {"sleep": 2}))
    with peers.worker(language) as worker:
        until(lambda: len(peers.ids("start")) == 8)
        for _ in range(2):
            worker.process.send_signal(signal.SIGTERM)
            time.sleep(0.1)
        assert worker.process.wait(60) == 0
    assert sorted(peers.ids("recorded")) == sorted(peers.ids("start"))
    assert inbox.health().backlog == 12


def test_an_event_that_kills_its_worker_ends_as_a_dead_letter(durable_store, make, name, tmp_path):
    options = {"store": durable_store, "mode": "inbox", "lease": 2, "retry_delay": 0}
    inbox, peers = make(**options), Peers(tmp_path, name=name, max_attempts=3, **options)
    inbox.handle(*delivery("poison", {"crash": True}))
    for language in ["python", "node", "python"]:
        assert peers.worker(language).start().process.wait(60) == -signal.SIGKILL
    with peers.worker("node"):
        [letter] = until(inbox.dead_letters)
    assert (letter.event.id, letter.event.attempt) == ("poison", 3)
    assert "died" in letter.error
    assert peers.ids("start") == ["poison"] * 3
