"""The values in a server's JSON, which need not be of the types that its manual promises."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)
_MOST_TOKENS = 10**9


def text_of(value: object) -> str:
    """Text that can be stored. A reply that is cut off may end in half an emoji."""
    if not isinstance(value, str):
        raise TypeError("not text")
    return value.encode(errors="replace").decode()


def tokens_of(value: object) -> int:
    """A count of tokens. Servers leave out a count of 0, or give it as null."""
    if not isinstance(value, int | float | str | None):
        raise TypeError("not a number")
    if not 0 <= (count := float(str(value or 0))) <= _MOST_TOKENS:
        raise ValueError("not a count")
    return int(count)


def if_sound(read: Callable[[], Value]) -> Value | None:
    """For what stands beside an answer: a fault in it must not lose what was paid for."""
    try:
        return read()
    except MISSHAPEN:
        return None
