"""A local model in picklable form, so that another machine can load it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from venire.providers.local.weights import Weights

Task = TypeVar("Task")
Request = TypeVar("Request", contravariant=True)


class LoadedModel(Protocol[Request]):
    """A model in memory. Any thread may send to it."""

    def send(self, task: Request, /) -> bytes: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class PortableModel(Generic[Task]):
    """A model's weights, and the function that loads them."""

    load: Callable[[Weights], LoadedModel[Task]]  # picklable
    weights: Weights  # on the Hub, at a commit: every machine must load the same
