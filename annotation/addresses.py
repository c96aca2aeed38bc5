"""The address and the port of a server for raters."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from venire._util.errors import InputError
from venire._util.redaction import holds_secret


def checked_url(url: str, flag: str) -> str:
    """The address without its last slash. It is never quoted back: it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        plain = not holds_secret(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and plain:
            return url.strip().rstrip("/")
    fix = "Write it like https://labels.example.org, with no password or query."
    raise InputError("This is not a server's address.", flag, fix)


def listen(port: int | None, first: int) -> socket.socket:
    """On this port of loopback, or without one on the first that is free."""
    for one in [port] if port else range(first, first + 100):
        with suppress(OSError, OverflowError):
            return socket.create_server(("127.0.0.1", one))
    fix = "Stop what uses it, or pass another with --port; the raters' links then change."
    raise InputError(f"The port {port or first} is not free.", fix=fix)
