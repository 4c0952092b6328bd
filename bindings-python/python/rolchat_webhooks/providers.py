"""Webhooks from other companies: their own proof, and their payloads as RolChat events.

To deduplicate them and run handlers too, give a Receiver the provider's name as its `scheme`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._core import Provider, ProviderRequest

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._types import Limits, Secrets

__all__ = ["Bandwidth", "Meta", "Provider", "ProviderRequest", "Stripe", "Telnyx", "Twilio"]


class Twilio(Provider):
    """Takes the auth token or a shared key, and behind a proxy the URL that Twilio was given."""

    def __new__(
        cls, secrets: Secrets, *, public_url: str | None = None, **limits: Unpack[Limits]
    ) -> Self:
        return super().__new__(cls, secrets, scheme="twilio", public_url=public_url, **limits)


class Telnyx(Provider):
    """Takes the account's public key."""

    def __new__(cls, secrets: Secrets, **limits: Unpack[Limits]) -> Self:
        return super().__new__(cls, secrets, scheme="telnyx", **limits)


class Bandwidth(Provider):
    """Takes "user:password"."""

    def __new__(cls, secrets: Secrets, **limits: Unpack[Limits]) -> Self:
        return super().__new__(cls, secrets, scheme="bandwidth", **limits)


class Meta(Provider):
    """Takes the app secret, and for the handshake the verify token."""

    def __new__(
        cls, secrets: Secrets, *, verify_token: str | None = None, **limits: Unpack[Limits]
    ) -> Self:
        return super().__new__(cls, secrets, scheme="meta", verify_token=verify_token, **limits)


class Stripe(Provider):
    """Takes the endpoint's secret, with its whsec_."""

    def __new__(cls, secrets: Secrets, **limits: Unpack[Limits]) -> Self:
        return super().__new__(cls, secrets, scheme="stripe", **limits)
