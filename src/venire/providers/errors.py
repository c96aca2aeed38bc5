"""What a call to a model is, and how one that got no answer tells the runner what to do.

Beside these errors, a `StoppedError` from a call ends the run resumably and at no cost.
"""


class BusyError(Exception):
    """The service turned the call away and charged nothing. Wait, and send it again."""

    def __init__(self, reason: str, wait: float | None = None, too_fast: bool = False) -> None:
        super().__init__(reason, wait, too_fast)
        self.reason = reason
        self.wait = wait  # seconds, if the service named a delay
        self.too_fast = too_fast  # a rate limit, so every call should slow down

    def __str__(self) -> str:
        return self.reason


class LostError(Exception):
    """The call went out and no answer came. It counts as spent, and is sent again."""


class GoneError(Exception):
    """The service knows no batch job of this id."""
