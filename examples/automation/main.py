"""Receiving an Automation rule's requests, as a bare WSGI app.

Give the rule a body with an id that is unique to each run, such as

    {"order": {"id": "A-1042", "total": 59}}

That id is signed, unlike the delivery id, so it is the safer one to deduplicate by.
"""

import os

from rolchat_webhooks import Event, Receiver

receiver = Receiver(
    os.environ["ROLCHAT_WEBHOOK_SECRET"],
    name="orders",
    store=os.environ.get("ROLCHAT_STORE", "sqlite:webhooks.db"),
    scheme="automation",
    id_path="order.id",
)


@receiver.on("*")
def order_paid(event: Event) -> None:
    print(event.id, "came to", repr(event.data["order"]["total"]), flush=True)


app = receiver.wsgi
