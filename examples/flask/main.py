"""Receiving in Flask."""

import os

from flask import Flask

from rolchat_webhooks import Event, Receiver

receiver = Receiver(
    os.environ["ROLCHAT_WEBHOOK_SECRET"],
    name="example",
    store=os.environ.get("ROLCHAT_STORE", "sqlite:webhooks.db"),
)


@receiver.on("conversation.created")
def created(event: Event) -> None:
    print(event.id, "is about", repr(event.data["subject"]), flush=True)


app = Flask(__name__)
app.add_url_rule("/webhooks/rolchat", view_func=receiver.flask)
