"""Our route, and the five checks by hand, in FastAPI. Both remember in memory."""

import json
import os

from fastapi import FastAPI, Request
from fastapi.responses import PlainTextResponse
from runners.python_calls import check_by_hand, require
from runners.python_stores import in_memory

from rolchat_webhooks import Receiver

SECRET = os.environ["ROLCHAT_WEBHOOK_SECRET"]
receiver = Receiver(SECRET, name="bench", store="memory:")
check, (claim, complete) = check_by_hand(SECRET), in_memory(None)


@receiver.on("*")
async def read(event):
    return event.data


app = FastAPI()
app.add_route("/ours", receiver.asgi)


@app.post("/by-hand")
async def by_hand(request: Request):
    body = await request.body()
    check(body, request.headers)
    event = "event:" + json.loads(body)["id"]
    require(claim("nonce:" + request.headers["x-rolchat-nonce"], event))
    complete(event)
    return PlainTextResponse("processed")
