"""Receiving an Automation rule's requests, as a bare WSGI app.

Give the rule a body with an id that is unique to each run, such as

    {"payment": {"id": "pay_1042", "total": 59}}

That id is signed, unlike the delivery id, so it is the safer one to deduplicate by. The id of
something that can set the rule off twice, such as a contact, would merge the two runs.
"""

import os

from rolchat_webhooks import Event, Receiver

receiver = Receiver(
    os.environ["ROLCHAT_WEBHOOK_SECRET"],
    name="payments",
    store=os.environ.get("ROLCHAT_STORE", "sqlite:webhooks.db"),
    scheme="automation",
    id_path="payment.id",
)


@receiver.on("*")
def paid(event: Event) -> None:
    print(event.id, "came to", repr(event.data["payment"]["total"]), flush=True)


app = receiver.wsgi
