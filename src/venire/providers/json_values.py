"""Checked values from a server's JSON, whose types need not be those that it documents."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

PARSE_ERRORS = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
_MAX_TOKENS = 10**9


def text_of(value: object) -> str:
    """Text that can be stored. A reply that is cut off may end in half an emoji."""
    if not isinstance(value, str):
        raise TypeError("not text")
    return value.encode(errors="replace").decode()


def tokens_of(value: object) -> int:
    """A count of tokens. Servers leave out a count of 0, or give it as null."""
    if not isinstance(value, int | float | str | None):
        raise TypeError("not a number")
    if not 0 <= (count := float(str(value or 0))) <= _MAX_TOKENS:
        raise ValueError("not a count")
    return int(count)


def unless_malformed(read: Callable[[], Value]) -> Value | None:
    """Read a reply's metadata, or give None: a fault there must not lose the paid answer."""
    try:
        return read()
    except PARSE_ERRORS:
        return None
