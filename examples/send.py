"""Sends one signed event to a running example: python examples/send.py [PORT]."""

import os
import sys
from http.client import HTTPConnection

from rolchat_webhooks.testing import Sender

sender = Sender(os.environ["ROLCHAT_WEBHOOK_SECRET"])
request = sender.event("conversation.created", {"subject": "Hello"})
connection = HTTPConnection("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000)
connection.request("POST", "/webhooks/rolchat", request.body, request.headers)
response = connection.getresponse()
print(response.status, response.read().decode())
