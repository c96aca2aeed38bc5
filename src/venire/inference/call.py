"""A priced model call, as the runner and batch jobs take it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

Request = TypeVar("Request")


@dataclass(frozen=True)
class Call(Generic[Request]):
    key: str  # hash of all that shapes the answer
    request: Request
    at_most_usd: float
    name: str  # for messages
    load: Callable[[], Request] | None = None  # gives what is sent, if `request` lacks a part


# Takes a call that has just been answered, and gives the calls that its answer leads to.
FollowUp = Callable[[Call[Request]], Iterable[Call[Request]]]
