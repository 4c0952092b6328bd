"""Awaiting the core's calls from asyncio."""

import asyncio
import contextlib
import os
from collections import defaultdict
from collections.abc import Coroutine
from typing import Any, TypeVar

from ._core import Call, Mailbox

T = TypeVar("T")
Letter = tuple[asyncio.Future[Any], object]

# A loop holds its tasks only weakly.
_detached: set[asyncio.Task[Any]] = set()


async def result(call: Call[T]) -> T:
    waiter: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    ready = call.start(_mailbox, waiter)
    return await waiter if ready is None else ready[0]


def uncancellable(work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
    """Run it to its end even if the caller is cancelled, as on a client's hanging up."""
    task = asyncio.create_task(work)
    _detached.add(task)
    task.add_done_callback(_detached.discard)
    return asyncio.shield(task)


def _deliver(letters: list[Letter]) -> None:
    """Runs on one of the core's threads, and wakes each loop once."""
    by_loop = defaultdict(list)
    for letter in letters:
        by_loop[letter[0].get_loop()].append(letter)
    for loop, batch in by_loop.items():
        with contextlib.suppress(RuntimeError):  # The loop is closed, so nobody is waiting.
            loop.call_soon_threadsafe(_resolve, batch)


def _resolve(letters: list[Letter]) -> None:
    for waiter, value in letters:
        if waiter.cancelled():
            continue
        if isinstance(value, BaseException):
            waiter.set_exception(value)
        else:
            waiter.set_result(value)


def _replace_mailbox() -> None:
    """A child has no thread to deliver what its parent's mailbox held."""
    global _mailbox  # noqa: PLW0603
    _mailbox = Mailbox(_deliver)


_mailbox = Mailbox(_deliver)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_mailbox)
