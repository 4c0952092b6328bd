"""Calling the user's handlers, plain or async, from plain or async code."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from typing import Any

from ._core import Claim, Engine, Event, Outcome
from ._loop import result

Handler = Callable[[Event[Any]], object]

_log = logging.getLogger("rolchat_webhooks")


class Handlers:
    def __init__(self, engine: Engine, hook: Callable[[Outcome], object] | None) -> None:
        if hook is not None and (not callable(hook) or inspect.iscoroutinefunction(hook)):
            raise TypeError("on_outcome must be a plain function that takes the outcome")
        self._engine = engine
        self._hook = hook
        self._by_number: dict[int, tuple[Handler, bool]] = {}

    def add(self, kind: str, handler: Handler) -> None:
        if not callable(handler):
            raise TypeError("a handler must be a function that takes the event")
        forms = (handler, type(handler).__call__)
        if any(inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in forms):
            raise TypeError("a handler cannot yield: calling it would not run it")
        is_async = any(inspect.iscoroutinefunction(form) for form in forms)
        self._by_number[self._engine.on(kind)] = (handler, is_async)

    def run(self, step: Claim | Outcome, loop: asyncio.AbstractEventLoop | None = None) -> Outcome:
        """Finish a step on this thread. If its handler returns an awaitable, `loop` runs that."""
        if isinstance(step, Outcome):
            return self._report(step)
        try:
            returned = self._by_number[step.handler][0](step.event)
            if returned is not None and inspect.isawaitable(returned):
                _block_on(returned, loop)
        except BaseException as error:
            outcome = self._report(step.finish(_describe(error)).wait(), error)
            if not isinstance(error, (Exception, asyncio.CancelledError)):
                raise
            return outcome
        return self._report(step.finish(None).wait())

    async def run_async(self, step: Claim | Outcome, threads: Executor | None = None) -> Outcome:
        """Finish a step without blocking the loop: a plain handler gets a thread."""
        if isinstance(step, Outcome):
            return self._report(step)
        handler, is_async = self._by_number[step.handler]
        if not is_async:
            loop, context = asyncio.get_running_loop(), contextvars.copy_context()
            return await loop.run_in_executor(threads, context.run, self.run, step, loop)
        try:
            await handler(step.event)  # type: ignore[misc]
        except (Exception, asyncio.CancelledError) as error:
            return self._report(await result(step.finish(_describe(error))), error)
        return self._report(await result(step.finish(None)))

    def _report(self, outcome: Outcome, error: BaseException | None = None) -> Outcome:
        _log.log(outcome.log_level, "%s", outcome, exc_info=error)
        if self._hook is not None:
            try:
                self._hook(outcome)
            except Exception:
                _log.exception("on_outcome failed")
        return outcome


def _block_on(awaitable: Awaitable[object], loop: asyncio.AbstractEventLoop | None) -> None:
    async def wait() -> None:
        await awaitable

    if loop is not None:
        asyncio.run_coroutine_threadsafe(wait(), loop).result()
    elif asyncio._get_running_loop() is None:
        asyncio.run(wait())
    else:
        if inspect.iscoroutine(awaitable):
            awaitable.close()
        raise RuntimeError("inside an event loop, an async handler needs `await handle_async()`")


def _describe(error: BaseException) -> str:
    """The error as text that a store can hold, whatever its own `__str__` does."""
    try:
        return f"{type(error).__name__}: {error}".encode(errors="replace").decode()
    except Exception:
        return type(error).__name__
