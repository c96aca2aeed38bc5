"""A local model as plain data, so that another machine can load it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from venire.providers.local.weights import Weights

Task = TypeVar("Task")
Asked = TypeVar("Asked", contravariant=True)


class Loaded(Protocol[Asked]):
    """A model that is ready. Any thread may send to it."""

    def send(self, task: Asked, /) -> bytes: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Packed(Generic[Task]):
    load: Callable[[Weights], Loaded[Task]]  # picklable
    weights: Weights  # on the Hub, at a commit: every machine must load the same
