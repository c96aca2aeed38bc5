"""How every remote provider reports a failed HTTP request."""

import re
from dataclasses import dataclass

from venire._util.errors import StoppedError
from venire.providers.errors import BusyError, LostError, RejectedError

# The model may have done the work before a gateway gave up on it.
TIMED_OUT = (408, 499, 502, 504)
_CLOUDFLARE_TIMED_OUT = 524
_QUOTED_CHARACTERS = 300

# In an error's code, type or message. No status tells these apart, and each service has its words.
_MODERATED = re.compile(
    r"content[_ ](filter|policy|management)|invalid_prompt|data_?inspection|\b1301\b|moderation"
    r"|was flagged|high risk|inappropriate content",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(
    r"context[_ ](length|size|window)|too[_ ](long|large|many (tokens|images))|input length"
    r"|(token limit|token count|payload size|image|dimensions?)\b[^.]* exceed|exceeded model token",
    re.IGNORECASE,
)
_UNPAID = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|arrearage|exceeded_current_quota"
    r"|^1113\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ErrorReply:
    """A service's error. No part of it may hold the key."""

    status: int
    message: str
    codes: str = ""  # its code and type
    retry_after: str = ""

    @property
    def summary(self) -> str:
        return summarize(self.status, self.message)


def rejection(error: ErrorReply) -> RejectedError:
    words = f"{error.codes} {error.message}"
    if _MODERATED.search(words):
        return RejectedError(error.summary, "moderated")
    too_large = error.status == 413 or _TOO_LARGE.search(words)
    return RejectedError(error.summary, "too_large" if too_large else None)


def failure(error: ErrorReply, url: str, key_variable: str) -> Exception:
    """What an HTTP error means for the run."""
    status, summary = error.status, error.summary
    if status in (*TIMED_OUT, _CLOUDFLARE_TIMED_OUT):
        return LostError(summary)
    if status == 402 or _UNPAID.search(f"{error.codes} {error.message}"):
        fix = "Add credit to the account, and run the command again."
        return StoppedError(f"The server cannot bill this call: {summary}", url, fix)
    if status == 429 or status >= 500:
        delay = error.retry_after
        wait = float(delay) if delay.replace(".", "", 1).isdecimal() else None
        return BusyError(summary, wait, too_fast=status == 429)
    rejected = rejection(error)
    if status == 401 or (status == 403 and rejected.cause != "moderated"):
        what = f"The server does not accept the key: {summary}"
        return StoppedError(what, url, f"Check {key_variable}.")
    if status in (404, 405) or status < 400:
        fix = "Check the model's name, and any `base_url`, which usually ends in /v1."
        return StoppedError(f"The server has no such model or page: {summary}", url, fix)
    return rejected


def summarize(status: int, message: str) -> str:
    """An error reply in one short line. `message` must not hold the key."""
    return f"HTTP {status}, {' '.join(message.split())[:_QUOTED_CHARACTERS]}"


def transport_error(cause: BaseException | None, service: str, url: str = "") -> Exception:
    """The error for a request without a whole reply. Only one that was never sent is free."""
    import httpx2

    kind = type(cause).__name__
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return BusyError(f"{url or service} cannot be reached ({kind}).")
    if isinstance(cause, httpx2.TimeoutException):
        return LostError(f"{service} took longer than `timeout_seconds`.")
    return LostError(f"{service}'s reply broke off ({kind}).")
