"""How Python passes results to the sender's rules. The core's tests have the tables."""

from http import HTTPStatus

import pytest

from rolchat_webhooks import RetryPolicy


def test_decisions_and_limits():
    plugin, automation = RetryPolicy(), RetryPolicy("automation")
    assert plugin.decide(1, HTTPStatus.NO_CONTENT) == ("delivered", None, None)
    assert plugin.decide(2, "timeout") == ("retry", 60, None)
    assert plugin.decide(8, 503) == ("dead_letter", None, "attempts_exhausted")
    assert automation.decide(1, "blocked_address").reason == "blocked_address"
    assert (plugin.timeout, plugin.max_attempts, automation.timeout) == (15, 8, 10)
    assert (plugin.max_body_bytes, plugin.max_inbound_bytes) == (10**6, 5 * 10**6)


@pytest.mark.parametrize(("attempt", "result"), [(0, 200), (-1, 200), (1, 0), (1, None), (1, "x")])
def test_what_is_no_attempt_is_refused(attempt, result):
    with pytest.raises(ValueError, match=r"counts from 1|must be an HTTP status"):
        RetryPolicy().decide(attempt, result)
