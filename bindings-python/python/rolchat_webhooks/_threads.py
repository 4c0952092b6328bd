"""Threads for plain handlers that are called from asyncio.

The loop's own executor is small, and handlers may need it themselves. Any `ThreadPoolExecutor`
would keep the process from exiting while a handler hangs.
"""

import asyncio
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Threads:
    """Starts a thread whenever none is idle, up to a limit, and keeps it for the next call."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self.reset()

    def reset(self) -> None:
        """Forget the threads, as a forked child must."""
        self._lock = threading.Lock()
        self._calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._started = self._busy = 0

    async def run(self, work: Callable[[], T]) -> T:
        done: Future[T] = Future()
        with self._lock:
            if self._started <= self._busy and self._started < self._limit:
                threading.Thread(target=self._serve, name="rolchat-handler", daemon=True).start()
                self._started += 1
            self._busy += 1
        self._calls.put((contextvars.copy_context(), work, done))
        return await asyncio.wrap_future(done)

    def close(self) -> None:
        for _ in range(self._started):
            self._calls.put(None)

    def _serve(self) -> None:
        for context, work, done in iter(self._calls.get, None):
            try:
                if done.set_running_or_notify_cancel():
                    done.set_result(context.run(work))
            except Exception as error:
                done.set_exception(error)
            with self._lock:
                self._busy -= 1
            del context, work, done


# As many as Starlette gives an application's plain routes.
FOR_REQUESTS = Threads(40)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=FOR_REQUESTS.reset)
