"""Handlers, plain and async, and their leases."""

import asyncio
import contextvars
import gc
import os
import sys
import threading
import time

import pytest

from tests.harness.deliveries import SECRET, delivery, envelope, sign
from tests.harness.servers import until


def handle(receiver, style):
    if style == "plain":
        return receiver.handle(*delivery())
    return asyncio.run(receiver.handle_async(*delivery()))


@pytest.mark.parametrize("style", ["plain", "async"])
@pytest.mark.parametrize("form", ["def", "async def", "wrapped", "object", "forwarding"])
@pytest.mark.parametrize("error", [KeyError("\udcff"), asyncio.CancelledError()])
def test_any_handler_fails_once_then_runs_again(make, caplog, style, form, error):
    errors = [error]

    def plain(_event):
        if errors:
            raise errors.pop()

    async def coroutine(event):
        await asyncio.sleep(0)
        plain(event)

    class Callable:
        async def __call__(self, event):
            await coroutine(event)

    async def forwarding(event):
        return coroutine(event)

    forms = {"def": plain, "async def": coroutine, "object": Callable(), "forwarding": forwarding}
    receiver = make(handler=forms.get(form, lambda event: coroutine(event)))  # noqa: PLW0108
    codes = [handle(receiver, style).code for _ in range(3)]
    assert codes == ["handler_failed", "processed", "duplicate"]
    [record] = caplog.records
    assert (record.levelname, record.exc_info is not None) == ("ERROR", True)


def test_an_interrupt_releases_the_claim_and_goes_on_up(make, tmp_path):
    def interrupted(_event):
        raise KeyboardInterrupt

    store = f"sqlite:{tmp_path}/store.db"
    with pytest.raises(KeyboardInterrupt):
        make(store, interrupted).handle(*delivery())
    assert make(store, lambda _: None).handle(*delivery()).code == "processed"


def test_a_handler_that_could_never_run_is_refused(make):
    def generator(_event):
        yield

    with pytest.raises(TypeError, match="yield"):
        make(handler=generator)
    with pytest.raises(TypeError, match="type of event"):
        make().on(generator)
    wrapped = make(handler=lambda event: generator(event))  # noqa: PLW0108
    assert [handle(wrapped, style).code for style in ("plain", "async")] == ["handler_failed"] * 2


def test_plain_handle_inside_a_loop_says_what_to_use(make, caplog):
    async def main():
        return make(handler=lambda _: asyncio.sleep(0)).handle(*delivery())

    assert asyncio.run(main()).code == "handler_failed"
    assert "handle_async" in caplog.text


def test_two_names_on_one_store_each_get_the_event(make, durable_store, name):
    names = [name, f"{name}-2", name.upper()]
    codes = [make(durable_store, id, name=n).handle(*delivery()).code for n in names]
    assert codes == ["processed", "processed", "duplicate"]


def test_a_lease_is_renewed_while_its_handler_runs(make, store):
    def slow(_event):
        time.sleep(4)
        meanwhile.append(receiver.handle(*delivery()).code)

    meanwhile, receiver = [], make(store, slow, lease=3)
    assert receiver.handle(*delivery()).hint == "the handler ran"
    assert meanwhile == ["in_progress"]


def test_a_hung_handler_loses_its_lease_and_its_late_completion_counts(make, store):
    def handler(event):
        calls.append(event)
        if len(calls) > 1:
            raise RuntimeError("the second run fails")
        until(lambda: receiver.handle(*delivery()).code == "handler_failed")
        time.sleep(2)

    calls, receiver = [], make(store, handler, lease=0.3, lease_cap=0.3)
    outcome = receiver.handle(*delivery())
    assert (outcome.code, "lease was lost" in outcome.hint) == ("processed", True)
    assert receiver.handle(*delivery()).code == "duplicate"


def test_hanging_up_does_not_cancel_the_handler(make, store):
    async def main():
        started, go, done = asyncio.Event(), asyncio.Event(), asyncio.Queue()

        async def handler(_event):
            started.set()
            await go.wait()

        receiver = make(store, handler, on_outcome=done.put_nowait)
        request = asyncio.create_task(receiver.handle_async(*delivery()))
        await started.wait()
        request.cancel()
        await asyncio.wait([request])
        go.set()
        return (await done.get()).code, (await receiver.handle_async(*delivery())).code

    assert asyncio.run(main()) == ("processed", "duplicate")


def test_the_loop_runs_while_the_store_is_silent_and_while_a_plain_handler_blocks(make, redis):
    user, go, seen = contextvars.ContextVar("user"), threading.Event(), []
    receiver = make(redis.url, lambda _: seen.append((user.get(), go.wait(60))), store_timeout=60)

    async def main():
        user.set("ours")
        with redis.frozen():
            request = asyncio.create_task(receiver.handle_async(*delivery(data="x" * 100_000)))
            await asyncio.sleep(0.2)
        await asyncio.sleep(0.2)
        assert not request.done()
        go.set()
        return await request

    assert (asyncio.run(main()).code, seen) == ("processed", [("ours", True)])


def test_other_threads_run_while_the_store_is_silent(make, redis):
    receiver, codes = make(redis.url, id, store_timeout=60), []
    thread = threading.Thread(target=lambda: codes.append(receiver.handle(*delivery()).code))
    with redis.frozen():
        thread.start()
        time.sleep(0.2)
    thread.join()
    assert codes == ["processed"]


def test_the_hook_sees_everything_and_cannot_change_the_answer(make, caplog):
    def hook(outcome):
        seen.append(outcome)
        raise RuntimeError("on purpose")

    seen, now = [], 1_700_000_000
    receiver = make(handler=lambda _: time.sleep(0.05), on_outcome=hook)
    receiver.set_secrets(["a-newer-secret-of-enough-length", SECRET])
    statuses = [
        receiver.handle(envelope(), sign(envelope(), at), now=now).status
        for at in (now - 7, now + 400)
    ]
    assert statuses == [200, 400]
    fields = [(o.code, o.event_id, o.event_type, o.skew, o.secret_index) for o in seen]
    assert fields == [
        ("processed", "evt_1", "conversation.created", 7, 1),
        ("stale_timestamp", None, None, -400, None),
    ]
    assert (seen[0].handler_time >= 0.05, seen[0].store_time > 0) == (True, True)
    assert (seen[1].handler_time, seen[1].store_time) == (None, None)
    assert caplog.messages.count("on_outcome failed") == 2


def test_a_loop_that_cannot_watch_sockets_is_served_too(make, tmp_path):
    class LikeWindows(asyncio.SelectorEventLoop):
        def add_reader(self, *_):
            raise NotImplementedError

    receiver, loop = make(f"sqlite:{tmp_path}/store.db", id), LikeWindows()
    codes = [loop.run_until_complete(receiver.handle_async(*delivery())).code for _ in range(2)]
    loop.close()
    assert codes == ["processed", "duplicate"]


def test_finished_loops_leave_no_socket_open(make, tmp_path):
    def open_files_after(loops):
        for _ in range(loops):
            asyncio.run(receiver.handle_async(*delivery()))
        gc.collect()
        return len(os.listdir("/dev/fd"))

    receiver = make(f"sqlite:{tmp_path}/store.db", id)
    assert open_files_after(1) + 10 > open_files_after(50)


@pytest.mark.parametrize("form", ["def", "wrapped"])
def test_many_handlers_run_at_once_and_leave_the_loops_executor_free(make, form):
    together = threading.Barrier(24, timeout=60)

    async def inner():
        await asyncio.to_thread(time.sleep, 0.01)

    def handler(_event):
        together.wait()
        return inner() if form == "wrapped" else None

    async def main():
        receiver = make(handler=handler)
        requests = (receiver.handle_async(*delivery(number)) for number in range(24))
        return await asyncio.wait_for(asyncio.gather(*requests), 60)

    assert {outcome.code for outcome in asyncio.run(main())} == {"processed"}


def test_a_handler_that_exits_does_not_end_the_loop(make):
    async def exits(_event):
        raise SystemExit

    for handler in [exits, lambda _: sys.exit()]:
        assert handle(make(handler=handler), "async").code == "handler_failed"
