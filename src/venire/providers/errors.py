"""The errors with which a provider tells the runner what to do about a failed call.

Beside these, a `StoppedError` from a call ends the run resumably and at no cost.
"""

from typing import Literal


class BusyError(Exception):
    """The service turned the call away and charged nothing. venire waits, and sends it again.

    Args:
        reason: Shown to the user if the service stays busy.
        wait: Seconds, if the service named a delay.
        too_fast: It is a rate limit, so every call should slow down.
    """

    def __init__(self, reason: str, wait: float | None = None, too_fast: bool = False) -> None:
        super().__init__(reason, wait, too_fast)
        self.reason, self.wait, self.too_fast = reason, wait, too_fast

    def __str__(self) -> str:
        return self.reason


class LostError(Exception):
    """The call went out and no answer came. It counts as spent, and is sent again."""


class RejectedError(Exception):
    """The service will not take this request, and charged nothing.

    venire records that against the item and goes on, unless the other requests fare no better.

    Args:
        reason: The service's own words.
        cause: `moderated` or `too_large`, if the service blames this very input.
    """

    def __init__(self, reason: str, cause: Literal["moderated", "too_large"] | None = None) -> None:
        super().__init__(reason, cause)
        self.reason, self.cause = reason, cause

    def __str__(self) -> str:
        return self.reason


class GoneError(Exception):
    """The service knows no batch job of this id."""
