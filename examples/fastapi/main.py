"""Receiving in FastAPI."""

import os
from typing import TypedDict

from fastapi import FastAPI

from rolchat_webhooks import Event, Receiver

receiver = Receiver(
    os.environ["ROLCHAT_WEBHOOK_SECRET"],
    name="example",
    store=os.environ.get("ROLCHAT_STORE", "sqlite:webhooks.db"),
)


class Conversation(TypedDict):
    subject: str


@receiver.on("conversation.created")
async def created(event: Event[Conversation]) -> None:
    print(event.id, "is about", repr(event.data["subject"]), flush=True)


app = FastAPI()
app.add_route("/webhooks/rolchat", receiver.asgi)
