"""A model call as plain data."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Task = TypeVar("Task")


@dataclass(frozen=True)
class Call(Generic[Task]):
    """One question to a model, as plain data."""

    key: str  # hash of all that shapes the answer
    task: Task
    at_most_usd: float
    name: str  # for messages
    size: int = 0  # bytes that travel with it
