"""Receiving in Django. A real project has the settings and the URLs in files of their own."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import path

from rolchat_webhooks import Event, Receiver

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1", "localhost"],
    MIDDLEWARE=["django.middleware.csrf.CsrfViewMiddleware"],
)

receiver = Receiver(
    os.environ["ROLCHAT_WEBHOOK_SECRET"],
    name="example",
    store=os.environ.get("ROLCHAT_STORE", "sqlite:webhooks.db"),
)


@receiver.on("conversation.created")
def created(event: Event) -> None:
    print(event.id, "is about", repr(event.data["subject"]), flush=True)


urlpatterns = [path("webhooks/rolchat", receiver.django)]
app = get_wsgi_application()
