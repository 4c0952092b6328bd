"""The loops of an inbox worker, and how they stop."""

import asyncio
import contextlib
import math
import signal
import threading
from collections.abc import Iterator

from ._core import Worker
from ._handlers import Handlers
from ._loop import result, uncancellable
from ._threads import Threads


async def work(worker: Worker, handlers: Handlers, stop: threading.Event | None = None) -> None:
    threads = Threads(math.inf)

    async def serve() -> None:
        while (step := await result(worker.next())) is not None:
            running = uncancellable(handlers.run_async(step, threads))
            for finished in (await asyncio.wait([running], timeout=worker.patience))[0]:
                finished.result()

    loops = asyncio.gather(*(serve() for _ in range(worker.concurrency)))
    try:
        # Waking now and then also lets Python see a signal that another thread received.
        while not (loops.done() or (stop and stop.is_set())):
            await asyncio.wait([loops], timeout=0.1)
    finally:
        worker.stop()
        await loops
        threads.close()


@contextlib.contextmanager
def stopped_by_signals(worker: Worker) -> Iterator[None]:
    """SIGTERM and SIGINT stop the worker cleanly. A second Ctrl-C has its usual effect.

    A second SIGTERM does not, since process managers often pass on one that we also got directly.
    """
    is_main = threading.current_thread() is threading.main_thread()
    usual = {n: signal.getsignal(n) for n in (signal.SIGTERM, signal.SIGINT) if is_main}

    def restore(number: signal.Signals) -> None:
        signal.signal(number, usual[number] or signal.SIG_DFL)

    def stop(*_: object) -> None:
        worker.stop()
        restore(signal.SIGINT)

    for number in usual:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in usual:
            restore(number)
