"""The runner for Python, or with an argument, for asyncio."""

import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from . import python_calls, python_stores

THREADS = ThreadPoolExecutor(64)
LOOP = asyncio.new_event_loop()


def in_threads(call, shares):
    def serve(requests):
        for body, headers in requests:
            call(body, headers)

    list((THREADS.map if len(shares) > 1 else map)(serve, shares))


def in_tasks(call, shares):
    async def serve(requests):
        for body, headers in requests:
            await call(body, headers)

    async def together():
        await asyncio.gather(*map(serve, shares))

    LOOP.run_until_complete(together())


def main(is_async):
    settings = json.loads(input())
    work = settings.pop("work") + "_async" * is_async
    contenders = (vars(python_calls) | vars(python_stores))[work](**settings)
    print(json.dumps(list(contenders)), flush=True)
    for message in map(json.loads, sys.stdin):
        if message["requests"]:
            requests = [(body.encode(), headers) for body, headers in message["requests"]]
        at_once = message["atOnce"]
        shares = [requests[first::at_once] * message["repeat"] for first in range(at_once)]
        start = time.perf_counter()
        (in_tasks if is_async else in_threads)(contenders[message["name"]], shares)
        print((time.perf_counter() - start) * 1e6, flush=True)


main(is_async=len(sys.argv) > 1)
