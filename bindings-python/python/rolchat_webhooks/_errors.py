"""The package's own exceptions. A mistake in configuration is a ValueError or a TypeError."""

from ._types import Code


class VerificationError(Exception):
    """A request is not a fresh and genuine delivery."""

    args: tuple[int, Code, str]

    @property
    def status(self) -> int:
        """The HTTP status to answer with."""
        return self.args[0]

    @property
    def code(self) -> Code:
        """A stable name for the cause."""
        return self.args[1]

    @property
    def hint(self) -> str:
        """Why, and what to do about it. It is for your log, not for the sender."""
        return self.args[2]

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.hint}"


class StoreError(Exception):
    """The store failed outside a request. During one, the outcome is a 503 instead."""
