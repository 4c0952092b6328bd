"""The receiver: all five checks, and the handlers."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, TypeVar

from . import _work
from ._core import Claim, Engine, Outcome
from ._handlers import Handler, Handlers
from ._loop import result, uncancellable
from ._types import DeadLetter, Health

if TYPE_CHECKING:
    import threading
    from collections.abc import Callable

    from typing_extensions import Unpack

    from ._types import Body, Headers, ReceiverOptions, Secrets, Time
    from .store import Store

H = TypeVar("H", bound=Handler)


class Receiver:
    """Verifies, deduplicates and handles deliveries. One serves every thread, loop and fork."""

    def __init__(
        self,
        secrets: Secrets,
        *,
        name: str,
        store: str | Store,
        on_outcome: Callable[[Outcome], object] | None = None,
        **options: Unpack[ReceiverOptions],
    ) -> None:
        """Take one secret or a list, a name, and a store such as "sqlite:webhooks.db".

        Receivers with the same name and store handle each event once between them.
        `on_outcome` gets every outcome, a worker's too. Its own failure is only logged.
        """
        self._engine = Engine(secrets, name, store, dict(options))
        self._handlers = Handlers(self._engine, on_outcome)

    def on(self, event_type: str) -> Callable[[H], H]:
        """Decorate the handler for a type of event, or with "*" for all the rest.

        It may be `def` or `async def`. If it raises, the event is tried again later.
        """
        if not isinstance(event_type, str):
            raise TypeError('on() takes the type of event, as in @receiver.on("message.created")')

        def register(handler: H) -> H:
            self._handlers.add(event_type, handler)
            return handler

        return register

    def handle(self, body: Body, headers: Headers, *, now: Time | None = None) -> Outcome:
        """Take a request's raw body and headers, and say how to answer.

        A bad request never raises. `now` stands in for the clock, in tests.
        """
        return self._handlers.run(self._engine.receive(body, headers, now, on_loop=False).wait())

    async def handle_async(
        self, body: Body, headers: Headers, *, now: Time | None = None
    ) -> Outcome:
        """Do as `handle` does, without blocking the loop. Cancelling it spares the handler."""
        call = self._engine.receive(body, headers, now, on_loop=True)

        async def receive() -> Outcome:
            return await self._handlers.run_async(await result(call))

        return await uncancellable(receive())

    def set_secrets(self, secrets: Secrets, *, rotating_until: Time | None = None) -> None:
        """Replace the secrets and `rotating_until` together, while requests go on."""
        self._engine.set_secrets(secrets, rotating_until)

    @property
    def max_body_bytes(self) -> int:
        """The largest body that is accepted."""
        return self._engine.max_body_bytes

    def work(self, *, concurrency: int | None = None, stop: threading.Event | None = None) -> None:
        """Run handlers on the inbox's events, by default four at once.

        On SIGTERM or SIGINT, or once `stop` is set, finish those that are running and return.
        """
        worker = self._engine.worker(concurrency)
        with _work.stopped_by_signals(worker):
            asyncio.run(_work.work(worker, self._handlers, stop))

    async def work_async(self, *, concurrency: int | None = None) -> None:
        """Do as `work` does, on the running loop. Cancel it and await it for a clean stop."""
        await _work.work(self._engine.worker(concurrency), self._handlers)

    def drain(self) -> int:
        """Run what is due in the inbox, one event at a time, and return how many handlers ran."""
        worker, count = self._engine.worker(None), 0
        while (step := worker.due().wait()) is not None:
            count += isinstance(step, Claim)
            self._handlers.run(step)
        return count

    async def drain_async(self) -> int:
        """Do as `drain` does, without blocking the loop."""
        worker, count = self._engine.worker(None), 0
        while (step := await result(worker.due())) is not None:
            count += isinstance(step, Claim)
            await uncancellable(self._handlers.run_async(step))
        return count

    def health(self) -> Health:
        """Report on the store and the inbox. It does not raise."""
        return Health(*self._engine.health().wait())

    async def health_async(self) -> Health:
        """Do as `health` does, without blocking the loop."""
        return Health(*await result(self._engine.health()))

    def dead_letters(
        self, *, limit: int | None = None, after: str | None = None
    ) -> list[DeadLetter]:
        """List up to `limit` dead letters (100 by default), from after the one with this id."""
        return [DeadLetter(*letter) for letter in self._engine.dead_letters(limit, after).wait()]

    def redrive(self, event_id: str | None = None) -> int:
        """Give a dead letter, or all of them, a fresh set of attempts. Return how many."""
        return self._engine.redrive(event_id).wait()

    def discard(self, event_id: str) -> bool:
        """Delete a dead letter for good. Return whether there was one."""
        return self._engine.discard(event_id).wait()
