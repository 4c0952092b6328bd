"""Verify, deduplicate and handle RolChat webhooks."""

from ._core import (
    Delivery,
    Event,
    Outcome,
    Secret,
    Signer,
    Verifier,
    __version__,
    generate_secret,
)
from ._errors import StoreError, VerificationError
from ._receiver import Receiver
from ._types import DeadLetter, Explanation, Health

__all__ = [
    "DeadLetter",
    "Delivery",
    "Event",
    "Explanation",
    "Health",
    "Outcome",
    "Receiver",
    "Secret",
    "Signer",
    "StoreError",
    "VerificationError",
    "Verifier",
    "__version__",
    "generate_secret",
]
