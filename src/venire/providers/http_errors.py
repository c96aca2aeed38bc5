"""How every remote provider reports a failed HTTP request."""

from venire.providers.errors import BusyError, LostError

# The model may have done the work before a gateway gave up on it.
TIMED_OUT = (408, 499, 502, 504)
_QUOTED_CHARACTERS = 300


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
