"""Verify, deduplicate and handle RolChat webhooks."""

from ._core import (
    Delivery,
    Event,
    Outcome,
    RetryPolicy,
    Secret,
    Signer,
    Verifier,
    __version__,
    generate_secret,
)
from ._errors import StoreError, VerificationError
from ._receiver import Receiver
from ._types import DeadLetter, Decision, Explanation, Health

__all__ = [
    "DeadLetter",
    "Decision",
    "Delivery",
    "Event",
    "Explanation",
    "Health",
    "Outcome",
    "Receiver",
    "RetryPolicy",
    "Secret",
    "Signer",
    "StoreError",
    "VerificationError",
    "Verifier",
    "__version__",
    "generate_secret",
]
