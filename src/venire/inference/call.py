"""A priced model call, as the runner and batch jobs take it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

Payload = TypeVar("Payload")


@dataclass(frozen=True)
class Call(Generic[Payload]):
    key: str  # hash of all that shapes the answer
    payload: Payload  # what the service is sent
    at_most_usd: float
    name: str  # for messages


# Takes a call that has just been answered, and gives the calls that its answer leads to.
FollowUp = Callable[[Call[Payload]], Iterable[Call[Payload]]]
