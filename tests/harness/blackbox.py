"""What any receiver of plugin webhooks must do over HTTP, which `rolchat-webhooks check` knows.

A test class inherits this, and supplies two fixtures: `target`, a port and a path; and `spools`,
whether the framework takes in a whole body before it calls any route.
"""

import json
import os
import secrets

from .deliveries import SECRET, envelope, post, sign
from .system import run


def event(**data):
    return envelope(f"evt_{secrets.token_hex(8)}", {"subject": "Hello"} | data)


class BlackBox:
    def test_the_audit_finds_nothing(self, target, spools):
        port, path = target
        flags = ["--json", "--strict", "--type", "conversation.created", *["--spooled"] * spools]
        env = os.environ | {"ROLCHAT_WEBHOOK_SECRET": SECRET}
        said = run("rolchat-webhooks", "check", f"http://127.0.0.1:{port}{path}", *flags, env=env)
        findings = [json.loads(line) for line in said.splitlines()]
        assert findings[0]["got"] == "200 processed"
        assert {finding["result"] for finding in findings} == {"pass"}

    def test_a_handler_that_fails_and_a_type_that_has_none(self, target):
        no_data, other = (
            envelope(secrets.token_hex(8), None),
            envelope(secrets.token_hex(8), kind="other"),
        )
        answers = [
            post(target[0], body, sign(body), path=target[1]) for body in [no_data, no_data, other]
        ]
        assert answers == [(500, "handler_failed"), (500, "handler_failed"), (200, "ignored")]
